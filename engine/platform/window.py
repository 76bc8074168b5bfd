"""The operating system's window, with its OpenGL context."""

import os
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter

import pygame

from engine.assets.loading import resolve_texture
from engine.assets.material import Image
from engine.errors import EngineError
from engine.languages.phrases import as_read
from engine.platform import sdl
from engine.platform.display import WINDOW_FIELDS, Clipboard, Display
from engine.platform.opengl import REMEDY

_SDL_HINTS = {
    "SDL_WINDOWS_DPI_SCALING": "1",  # Otherwise Windows stretches a blurred picture.
    "SDL_MOUSE_FOCUS_CLICKTHROUGH": "1",  # The click that focuses the window also counts as a click.
    "SDL_IME_SHOW_UI": "1",  # Otherwise Windows hides an input method's candidates.
}
_GL_ATTRIBUTES = {
    pygame.GL_CONTEXT_MAJOR_VERSION: 3,
    pygame.GL_CONTEXT_MINOR_VERSION: 3,
    pygame.GL_CONTEXT_PROFILE_MASK: pygame.GL_CONTEXT_PROFILE_CORE,
    pygame.GL_CONTEXT_FLAGS: pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG,  # macOS gives 3.3 only with this.
    pygame.GL_DEPTH_SIZE: 0,
}
_SYSTEM_CURSORS = {
    "arrow": pygame.SYSTEM_CURSOR_ARROW,
    "hand": pygame.SYSTEM_CURSOR_HAND,
    "crosshair": pygame.SYSTEM_CURSOR_CROSSHAIR,
    "text": pygame.SYSTEM_CURSOR_IBEAM,
}
_SETTINGS = attrgetter(*WINDOW_FIELDS)
_NO_DISPLAY = (
    "there is no display to open a window on. Use `ecliptic render` or app.screenshot for a picture, "
    "or run under a virtual display with xvfb-run"
)


class _DesktopClipboard(Clipboard):
    def read(self) -> str:
        with suppress(pygame.error):  # It may hold a picture, or another program may have it open.
            return pygame.scrap.get_text()
        return ""

    def write(self, text: str) -> None:
        with suppress(pygame.error):
            pygame.scrap.put_text(text)


class Window:
    """An open window, which follows the settings in a Display."""

    def __init__(self, display: Display) -> None:
        _start_video()
        self._window = _open_window(display)
        self._display = display
        display._clipboard = _DesktopClipboard()
        self._is_mouse_captured = False
        self._is_typing = False
        pygame.key.stop_text_input()
        self._applied: dict[str, object] = {"size": display.size, "full_screen": False, "icon": None}
        """The value that each setting had when it was last applied to the window."""
        self._seen_settings: object = None
        """All of the Display's, as they were at the last `update`."""
        self._resize()  # Only now is the size of its frame known.
        self._last_size = self.size
        self.update()

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height, in the units of the mouse's position."""
        return self._window.size

    @property
    def drawable_size(self) -> tuple[int, int]:
        """Its width and height in real pixels."""
        return sdl.drawable_size()

    @property
    def visible_size(self) -> tuple[int, int] | None:
        """As `drawable_size`, or None while it is hidden or has no area."""
        size = sdl.drawable_size()
        return size if min(*self.size, *size) > 0 and not sdl.is_hidden() else None

    @property
    def is_resized(self) -> bool:
        """Whether its size has changed since `note_size` was last called."""
        return self.size != self._last_size

    @property
    def shortest_frame(self) -> float:
        """The fewest seconds that a frame can take, given the frame cap and vertical sync."""
        frame_cap = self._display.frame_cap
        shortest = 1 / frame_cap if frame_cap > 0 else 0.0
        if self._display.vsync and (refresh_rate := sdl.refresh_rate()) > 0:
            shortest = max(shortest, 1 / refresh_rate)
        return shortest

    def flip(self) -> None:
        """Show what has been drawn."""
        self._window.flip()

    def update(self) -> None:
        """Apply the settings that the game has changed in the Display."""
        display = self._display
        if _SETTINGS(display) == self._seen_settings:
            return
        if self._needs_applying("full_screen", display.full_screen):
            if display.full_screen:
                self._window.set_fullscreen(desktop=True)
            else:
                self._window.set_windowed()
        if not display.full_screen and self._needs_applying("size", display.size):
            self._resize()
        title = as_read(display.title)
        if self._needs_applying("title", title):
            self._window.title = title
        if self._needs_applying("vsync", display.vsync):
            sdl.set_vsync(display.vsync)
        if self._needs_applying("icon", display.icon) and display.icon:
            self._window.set_icon(_as_surface(display.icon))
        if self._needs_applying("cursor", (display.cursor, display.hotspot)):
            _set_cursor(display.cursor, display.hotspot)
        self._seen_settings = _SETTINGS(display)

    def note_size(self) -> None:
        """If the player has resized the window, tell the Display."""
        size = self.size
        if size != self._last_size and min(size) > 0 and not self._applied["full_screen"]:
            self._record_size(size)
        self._last_size = size

    def expect_text(self, field: Sequence[float] | None) -> None:
        """Start text input, or stop it if `field` is None.

        `field` is the box that is being typed in, beside which an input method shows its candidates.
        """
        if field is not None and self._needs_applying("text field", tuple(field)):
            pygame.key.set_text_input_rect([round(coordinate) for coordinate in field])
        is_typing = field is not None
        if is_typing == self._is_typing:
            return
        self._is_typing = is_typing
        if is_typing:
            pygame.key.start_text_input()
        else:
            pygame.key.stop_text_input()

    def capture_mouse(self, captured: bool) -> None:
        """A captured pointer is hidden and held in the window, and its motion has no limit."""
        if captured != self._is_mouse_captured:
            self._is_mouse_captured = captured
            with suppress(pygame.error):  # Some systems can't do it.
                pygame.mouse.set_relative_mode(captured)

    def close(self) -> None:
        self._display._clipboard = Clipboard()
        self.capture_mouse(False)
        self._window.destroy()
        pygame.display.quit()

    def _needs_applying(self, setting: str, value: object) -> bool:
        """Whether a setting differs from what was last applied. From now on, it counts as applied."""
        is_new = setting not in self._applied or self._applied[setting] != value
        self._applied[setting] = value
        return is_new

    def _record_size(self, size: tuple[int, int]) -> None:
        """Put the real size in the Display, in such a way that `update` doesn't take it for a request."""
        self._display.size = size
        self._applied["size"] = size
        self._seen_settings = None

    def _resize(self) -> None:
        """Give it the Display's size, or as much of that as fits the desktop, and keep its frame in view."""
        top, left, bottom, right = sdl.borders()
        area = sdl.usable_area()
        room = pygame.Rect(area.x + left, area.y + top, area.w - left - right, area.h - top - bottom)
        size = _shrunk_to_fit(self._display.size, room)
        self._record_size(size)
        if size != self.size:
            self._window.size = size
        rectangle = pygame.Rect(self._window.position, size)
        if min(room.size) > 0 and not room.contains(rectangle):
            with suppress(pygame.error):  # Wayland places windows itself.
                self._window.position = rectangle.clamp(room).topleft


def _start_video() -> None:
    """Start SDL's video, or raise if there is no real display."""
    for name, value in _SDL_HINTS.items():
        os.environ.setdefault(name, value)
    try:
        pygame.display.init()
    except pygame.error:
        raise EngineError(_NO_DISPLAY) from None
    if pygame.display.get_driver() in ("dummy", "offscreen"):
        pygame.display.quit()
        raise EngineError(_NO_DISPLAY)


def _open_window(display: Display) -> pygame.Window:
    """Open a window that fits the desktop, and tell the Display both sizes."""
    try:
        for attribute, value in _GL_ATTRIBUTES.items():
            pygame.display.gl_set_attribute(attribute, value)
        display._desktop_size = pygame.display.get_desktop_sizes()[0]
        display.size = _shrunk_to_fit(display.size, sdl.usable_area())
        return pygame.Window(
            as_read(display.title), display.size, opengl=True, resizable=True, allow_high_dpi=True
        )
    except pygame.error as error:
        pygame.display.quit()
        raise EngineError(f"can't open a window ({error}). {REMEDY}") from None


def _shrunk_to_fit(size: tuple[int, int], room: pygame.Rect) -> tuple[int, int]:
    """The size, scaled down if need be without changing its shape. An empty `room` sets no limit."""
    width, height = size
    scale = min(room.w / width, room.h / height)
    if not 0 < scale < 1:
        return size
    return max(1, round(width * scale)), max(1, round(height * scale))


def _as_surface(image: Image) -> pygame.Surface:
    pixels = resolve_texture(image).pixels
    height, width, _ = pixels.shape
    return pygame.image.frombytes(pixels.tobytes(), (width, height), "RGBA")


def _set_cursor(cursor: Image, hotspot: tuple[float, float]) -> None:
    """`cursor` is "none", the name of a system cursor, or a picture."""
    # This would also release a captured mouse if the window came from `display.set_mode`. Ours doesn't.
    pygame.mouse.set_visible(cursor != "none")
    if cursor == "none":
        return
    with suppress(pygame.error):  # A system that has no such cursor keeps its own.
        if isinstance(cursor, str) and cursor in _SYSTEM_CURSORS:
            pygame.mouse.set_cursor(_SYSTEM_CURSORS[cursor])
        else:
            surface = _as_surface(cursor)
            x = min(max(int(hotspot[0]), 0), surface.width - 1)
            y = min(max(int(hotspot[1]), 0), surface.height - 1)
            pygame.mouse.set_cursor((x, y), surface)
