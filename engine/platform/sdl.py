"""The calls of SDL that pygame.Window lacks. They act on the window whose OpenGL context is current."""

import ctypes
import sys

from pygame import Rect

from engine.ecs.devices.controls import SCANCODES
from engine.platform.library import SDL

SDL.SDL_GL_GetCurrentWindow.restype = ctypes.c_void_p
_WINDOW_HIDDEN = 0x08
_WINDOW_MINIMIZED = 0x40


class _DisplayMode(ctypes.Structure):
    """SDL_DisplayMode."""

    _fields_ = (
        ("format", ctypes.c_uint32),
        ("width", ctypes.c_int),
        ("height", ctypes.c_int),
        ("refresh_rate", ctypes.c_int),
        ("driver_data", ctypes.c_void_p),
    )


def drawable_size() -> tuple[int, int]:
    """The window's size in real pixels, which a HiDPI screen has more of."""
    width = ctypes.c_int()
    height = ctypes.c_int()
    SDL.SDL_GL_GetDrawableSize(_window(), ctypes.byref(width), ctypes.byref(height))
    return width.value, height.value


def is_hidden() -> bool:
    """Whether the window is hidden or minimised. It keeps its size then, so only its flags can tell."""
    return bool(SDL.SDL_GetWindowFlags(_window()) & (_WINDOW_HIDDEN | _WINDOW_MINIMIZED))


def refresh_rate() -> int:
    """The refresh rate in hertz of the monitor that the window is on, or 0 if it is unknown."""
    mode = _DisplayMode()
    SDL.SDL_GetCurrentDisplayMode(_monitor_index(), ctypes.byref(mode))
    return int(mode.refresh_rate)


def usable_area() -> Rect:
    """The part of the window's monitor that no task bar or dock covers. It is empty if that is unknown."""
    area = (ctypes.c_int * 4)()
    SDL.SDL_GetDisplayUsableBounds(_monitor_index(), area)
    return Rect(*area)


def borders() -> tuple[int, int, int, int]:
    """The thickness of the window's frame at the top, left, bottom and right."""
    sides = [ctypes.c_int() for _ in range(4)]
    SDL.SDL_GetWindowBordersSize(_window(), *map(ctypes.byref, sides))
    top, left, bottom, right = (side.value for side in sides)
    return top, left, bottom, right


def set_vsync(on: bool) -> None:
    """Where the driver has no vertical sync, as under Xvfb, this does nothing."""
    SDL.SDL_GL_SetSwapInterval(int(on))


def wait_for_event(seconds: float) -> None:
    """Sleep until an event comes, which stays in the queue. pygame's own wait wakes in each millisecond."""
    SDL.SDL_WaitEventTimeout(None, max(round(seconds * 1000), 1))


def printed_on(control: str) -> str:
    """The character that the player's keyboard layout has on a key. Any other control keeps its name."""
    if len(control) != 1:
        return control
    code = SDL.SDL_GetKeyFromScancode(SCANCODES[control])
    is_printable = ord(" ") < code < sys.maxunicode
    return chr(code) if is_printable else control


def _window() -> ctypes.c_void_p:
    return ctypes.c_void_p(SDL.SDL_GL_GetCurrentWindow())


def _monitor_index() -> int:
    """The monitor that the window is on. Before there is a window, it is the main one."""
    return max(int(SDL.SDL_GetWindowDisplayIndex(_window())), 0)
