"""What SDL offers and pygame.Window has no call for."""

import ctypes
import sys

import pygame

from engine.input.controls import SCANCODES

# On Windows, pygame has loaded the DLL by this name. Elsewhere, its own module leads to SDL's symbols.
_sdl = ctypes.CDLL("SDL2.dll" if sys.platform == "win32" else pygame.base.__file__)
_sdl.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p


def drawable_size() -> tuple[int, int]:
    """The window's size in real pixels, which a HiDPI screen has more of."""
    width, height = ctypes.c_int(), ctypes.c_int()
    window = ctypes.c_void_p(_sdl.SDL_GL_GetCurrentWindow())
    _sdl.SDL_GL_GetDrawableSize(window, ctypes.byref(width), ctypes.byref(height))
    return width.value, height.value


def ask_for_vsync() -> None:
    """Where there is none to be had, as under Xvfb, this does nothing."""
    _sdl.SDL_GL_SetSwapInterval(1)


def set_relative_mouse(on: bool) -> None:
    """Hide the pointer, hold it in the window, and report its motion without end."""
    _sdl.SDL_SetRelativeMouseMode(int(on))


def printed_on(control: str) -> str:
    """What the player's keyboard layout has on a key."""
    if len(control) != 1:
        return control
    code = _sdl.SDL_GetKeyFromScancode(SCANCODES[control])
    return chr(code) if 32 < code < sys.maxunicode else control
