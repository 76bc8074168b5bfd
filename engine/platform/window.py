"""The operating system's window, with its OpenGL context."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pygame

from engine.assets.loading import resolve_texture
from engine.errors import EngineError
from engine.platform import sdl
from engine.platform.display import Display
from engine.platform.opengl import REMEDY

_ATTRIBUTES = {
    pygame.GL_CONTEXT_MAJOR_VERSION: 3,
    pygame.GL_CONTEXT_MINOR_VERSION: 3,
    pygame.GL_CONTEXT_PROFILE_MASK: pygame.GL_CONTEXT_PROFILE_CORE,
    pygame.GL_CONTEXT_FLAGS: pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG,  # macOS gives 3.3 only with it
    pygame.GL_DEPTH_SIZE: 0,
}
_CURSORS = {
    "arrow": pygame.SYSTEM_CURSOR_ARROW,
    "hand": pygame.SYSTEM_CURSOR_HAND,
    "crosshair": pygame.SYSTEM_CURSOR_CROSSHAIR,
    "text": pygame.SYSTEM_CURSOR_IBEAM,
}
_NO_DISPLAY = (
    "there is no display to open a window on. Use `ecliptic render` or app.screenshot for a picture, "
    "or run under a virtual display with xvfb-run"
)


class Window:
    def __init__(self, wanted: Display) -> None:
        os.environ.setdefault("SDL_WINDOWS_DPI_SCALING", "1")  # or Windows would stretch a blurred picture
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
        os.environ.setdefault("SDL_IME_SHOW_UI", "1")  # or Windows would hide an input method's candidates
        try:
            pygame.display.init()
        except pygame.error:
            raise EngineError(_NO_DISPLAY) from None
        try:
            if pygame.display.get_driver() in ("dummy", "offscreen"):
                raise EngineError(_NO_DISPLAY)
            for attribute, value in _ATTRIBUTES.items():
                pygame.display.gl_set_attribute(attribute, value)
            wanted._desktop_size = pygame.display.get_desktop_sizes()[0]
            wanted.size = _fitted(wanted.size, sdl.usable_area())
            self._window = pygame.Window(
                wanted.title, wanted.size, opengl=True, resizable=True, allow_high_dpi=True
            )
        except (pygame.error, EngineError) as error:
            pygame.display.quit()
            message = (
                str(error) if isinstance(error, EngineError) else f"can't open a window ({error}). {REMEDY}"
            )
            raise EngineError(message) from None
        pygame.key.stop_text_input()
        self._wanted, self._captured, self._typing = wanted, False, False
        self._shown: dict[str, Any] = {"size": wanted.size, "full_screen": False, "icon": None}
        self._resize()  # only now is the size of its frame known
        self._seen_size = self.size
        self.update()

    @property
    def size(self) -> tuple[int, int]:
        """In the units of the mouse's position."""
        return self._window.size

    @property
    def drawable_size(self) -> tuple[int, int]:
        return sdl.drawable_size()

    @property
    def is_visible(self) -> bool:
        return min(*self.size, *self.drawable_size) > 0 and not sdl.is_hidden()

    @property
    def shortest_frame(self) -> float:
        """The fewest seconds that the frame limit and the display's refresh allow a frame."""
        limits = self._wanted.frame_cap, sdl.refresh_rate() if self._wanted.vsync else 0
        return max((1 / limit for limit in limits if limit > 0), default=0.0)

    def flip(self) -> None:
        self._window.flip()

    def update(self) -> None:
        """Follow the Display where the game has changed it."""
        wanted, window = self._wanted, self._window
        if self._changed("full_screen", wanted.full_screen):
            window.set_fullscreen(desktop=True) if wanted.full_screen else window.set_windowed()
        if not wanted.full_screen and self._changed("size", wanted.size):
            self._resize()
        if self._changed("title", wanted.title):
            window.title = wanted.title
        if self._changed("vsync", wanted.vsync):
            sdl.set_vsync(wanted.vsync)
        if self._changed("icon", wanted.icon) and wanted.icon:
            window.set_icon(_surface(wanted.icon))
        if self._changed("cursor", (wanted.cursor, wanted.hotspot)):
            _set_cursor(wanted.cursor, wanted.hotspot)

    def note_size(self) -> None:
        """Tell the Display of the player's resizing."""
        was, self._seen_size = self._seen_size, self.size
        if was != self.size and min(self.size) > 0 and not self._shown["full_screen"]:
            self._wanted.size = self._shown["size"] = self.size

    def expect_text(self, field: Sequence[float] | None) -> None:
        """`field` is the box that is being typed in, beside which an input method shows its candidates."""
        if field is not None and self._changed("text field", tuple(field)):
            pygame.key.set_text_input_rect([round(each) for each in field])
        typing = field is not None
        if typing != self._typing:
            self._typing = typing
            (pygame.key.start_text_input if typing else pygame.key.stop_text_input)()

    def _resize(self) -> None:
        """Give it the wanted size, or as much of that as fits the desktop, and keep its frame in view."""
        top, left, bottom, right = sdl.borders()
        area = sdl.usable_area()
        room = pygame.Rect(area.x + left, area.y + top, area.w - left - right, area.h - top - bottom)
        size = _fitted(self._wanted.size, room)
        self._wanted.size = self._shown["size"] = size
        if size != self.size:
            self._window.size = size
        place = pygame.Rect(self._window.position, size)
        if min(room.size) > 0 and not room.contains(place):
            with suppress(pygame.error):  # Wayland places windows itself
                self._window.position = place.clamp(room).topleft

    def _changed(self, name: str, value: Any) -> bool:
        was, self._shown[name] = self._shown.get(name, ...), value
        return bool(was != value)

    def capture_mouse(self, captured: bool) -> None:
        if captured != self._captured:
            self._captured = captured
            sdl.set_relative_mouse(captured)

    def close(self) -> None:
        self.capture_mouse(False)
        self._window.destroy()
        pygame.display.quit()


def _fitted(size: tuple[int, int], room: pygame.Rect) -> tuple[int, int]:
    """It keeps its shape."""
    share = min(room.w / size[0], room.h / size[1])
    if not 0 < share < 1:
        return size
    return max(1, round(size[0] * share)), max(1, round(size[1] * share))


def _surface(image: Any) -> pygame.Surface:
    pixels = resolve_texture(image).pixels
    return pygame.image.frombytes(pixels.tobytes(), pixels.shape[1::-1], "RGBA")


def _set_cursor(cursor: Any, hotspot: tuple[float, float]) -> None:
    sdl.show_cursor(cursor != "none")
    with suppress(pygame.error):  # a system that has no such cursor keeps its own
        if cursor in _CURSORS:
            pygame.mouse.set_cursor(_CURSORS[cursor])
        elif cursor != "none":
            surface = _surface(cursor)
            x, y = (min(max(int(at), 0), side - 1) for at, side in zip(hotspot, surface.size, strict=True))
            pygame.mouse.set_cursor((x, y), surface)
