"""What SDL offers and pygame.Window has no call for."""

import ctypes
import sys

from pygame import Rect

from engine.ecs.input.controls import SCANCODES
from engine.platform.library import SDL

SDL.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p
_HIDDEN = 0x08
_MINIMIZED = 0x40


class _DisplayMode(ctypes.Structure):
    _fields_ = (
        ("format", ctypes.c_uint32),
        ("width", ctypes.c_int),
        ("height", ctypes.c_int),
        ("refresh_rate", ctypes.c_int),
        ("driver_data", ctypes.c_void_p),
    )


def drawable_size() -> tuple[int, int]:
    """The window's size in real pixels, which a HiDPI screen has more of."""
    width, height = ctypes.c_int(), ctypes.c_int()
    SDL.SDL_GL_GetDrawableSize(_window(), ctypes.byref(width), ctypes.byref(height))
    return width.value, height.value


def is_hidden() -> bool:
    """A minimised window keeps its size, so only its flags can tell."""
    return bool(SDL.SDL_GetWindowFlags(_window()) & (_HIDDEN | _MINIMIZED))


def refresh_rate() -> int:
    """That of the display which the window is on, or 0 if it is unknown."""
    mode = _DisplayMode()
    SDL.SDL_GetCurrentDisplayMode(_display(), ctypes.byref(mode))
    return int(mode.refresh_rate)


def usable_area() -> Rect:
    """The part of the window's display that no task bar or dock covers. It is empty if that is unknown."""
    area = (ctypes.c_int * 4)()
    SDL.SDL_GetDisplayUsableBounds(_display(), area)
    return Rect(*area)


def borders() -> tuple[int, int, int, int]:
    """The thickness of the window's frame at the top, left, bottom and right."""
    top, left, bottom, right = sides = [ctypes.c_int() for _ in range(4)]
    SDL.SDL_GetWindowBordersSize(_window(), *map(ctypes.byref, sides))
    return top.value, left.value, bottom.value, right.value


def _window() -> ctypes.c_void_p:
    return ctypes.c_void_p(SDL.SDL_GL_GetCurrentWindow())


def _display() -> int:
    """Before there is a window, the main one."""
    return max(int(SDL.SDL_GetWindowDisplayIndex(_window())), 0)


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
