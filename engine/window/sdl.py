"""What SDL offers and pygame.Window has no call for."""

import ctypes
import sys

from engine.input.controls import SCANCODES
from engine.window.library import SDL

SDL.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p


def drawable_size() -> tuple[int, int]:
    """The window's size in real pixels, which a HiDPI screen has more of."""
    width, height = ctypes.c_int(), ctypes.c_int()
    window = ctypes.c_void_p(SDL.SDL_GL_GetCurrentWindow())
    SDL.SDL_GL_GetDrawableSize(window, ctypes.byref(width), ctypes.byref(height))
    return width.value, height.value


def set_vsync(on: bool) -> None:
    """Where there is none to be had, as under Xvfb, this does nothing."""
    SDL.SDL_GL_SetSwapInterval(int(on))


def show_cursor(shown: bool) -> None:
    SDL.SDL_ShowCursor(int(shown))


def set_relative_mouse(on: bool) -> None:
    """Hide the pointer, hold it in the window, and report its motion without end."""
    SDL.SDL_SetRelativeMouseMode(int(on))


def printed_on(control: str) -> str:
    """What the player's keyboard layout has on a key."""
    if len(control) != 1:
        return control
    code = SDL.SDL_GetKeyFromScancode(SCANCODES[control])
    return chr(code) if 32 < code < sys.maxunicode else control
