"""The SDL library that pygame has loaded, for calling through ctypes what pygame doesn't wrap."""

import ctypes
import sys

import pygame

# On Windows, pygame has loaded the DLL by this name. Elsewhere, its own module leads to SDL's symbols.
SDL = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.base.__file__)
