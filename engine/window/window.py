"""The operating system's window, with its OpenGL context."""

import os

import pygame

from engine.errors import EngineError
from engine.render.context import REMEDY
from engine.window import sdl

_ATTRIBUTES = {
    pygame.GL_CONTEXT_MAJOR_VERSION: 3,
    pygame.GL_CONTEXT_MINOR_VERSION: 3,
    pygame.GL_CONTEXT_PROFILE_MASK: pygame.GL_CONTEXT_PROFILE_CORE,
    pygame.GL_CONTEXT_FLAGS: pygame.GL_CONTEXT_FORWARD_COMPATIBLE_FLAG,  # macOS gives 3.3 only with it
    pygame.GL_DEPTH_SIZE: 0,
}
_NO_DISPLAY = (
    "there is no display to open a window on. Use `ecliptic render` or app.screenshot for a picture, "
    "or run under a virtual display with xvfb-run"
)


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        os.environ.setdefault("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1")
        try:
            pygame.display.init()
        except pygame.error:
            raise EngineError(_NO_DISPLAY) from None
        try:
            if pygame.display.get_driver() in ("dummy", "offscreen"):
                raise EngineError(_NO_DISPLAY)
            for attribute, value in _ATTRIBUTES.items():
                pygame.display.gl_set_attribute(attribute, value)
            self._window = pygame.Window(title, size, opengl=True, resizable=True, allow_high_dpi=True)
        except (pygame.error, EngineError) as error:
            pygame.display.quit()
            message = (
                str(error) if isinstance(error, EngineError) else f"can't open a window ({error}). {REMEDY}"
            )
            raise EngineError(message) from None
        sdl.ask_for_vsync()
        pygame.key.stop_text_input()
        self._full_screen = self._captured = False

    @property
    def size(self) -> tuple[int, int]:
        """In the units of the mouse's position."""
        return self._window.size

    @property
    def drawable_size(self) -> tuple[int, int]:
        return sdl.drawable_size()

    def flip(self) -> None:
        self._window.flip()

    def toggle_full_screen(self) -> None:
        self._full_screen = not self._full_screen
        if self._full_screen:
            self._window.set_fullscreen(desktop=True)
        else:
            self._window.set_windowed()

    def capture_mouse(self, captured: bool) -> None:
        if captured != self._captured:
            self._captured = captured
            sdl.set_relative_mouse(captured)

    def close(self) -> None:
        self.capture_mouse(False)
        self._window.destroy()
        pygame.display.quit()
