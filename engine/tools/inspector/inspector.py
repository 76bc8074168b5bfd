"""The inspector as the window's loop sees it: its switch, its share of the input, and its free camera."""

import math
from dataclasses import replace

import numpy as np
import pygame

from engine import App, Input, Transform, View, camera_view
from engine.ecs.devices.devices import Devices
from engine.ecs.devices.source import InputSource
from engine.features.camera import FreeLook, steer
from engine.graphics.picking import pick_mesh
from engine.graphics.render.gpu import Gpu
from engine.maths.matrices import perspective_matrix
from engine.persistence.replay.timeline import Timeline
from engine.platform.events import EventTranslator
from engine.tools.inspector.backend import ImguiBackend
from engine.tools.inspector.panels import InspectorPanels

_MOUSE_EVENTS = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
_FLYING_EVENTS = (*_MOUSE_EVENTS, pygame.KEYDOWN, pygame.KEYUP, pygame.WINDOWFOCUSLOST)
_WINDOW_HOTKEYS = (pygame.K_F1, pygame.K_F3, pygame.K_F11)
"""These always reach the window's loop, even while the user is typing."""
_MAX_CLICK_PIXELS = 4
"""If the pointer moves further while the button is down, that is a drag."""
_FREE_CAMERA_FOV = math.pi / 3
_FREE_CAMERA_BOOST = 4
_MAX_FLYING_STEP_SECONDS = 0.1


class Inspector:
    """The loop's `Overlay`. While open it takes the mouse, and the keyboard too while typing or flying."""

    def __init__(self, app: App, timeline: Timeline, gpu: Gpu) -> None:
        self.is_open = False
        self._app = app
        self._backend = ImguiBackend(gpu)
        self._panels = InspectorPanels(app, timeline)
        self._pressed_at: tuple[int, int] | None = None
        self._free_camera: Transform | None = None
        # The free camera has an Input of its own, so that neither the game nor a recording sees its keys.
        self._input_source = InputSource()
        self._input = Input(self._input_source)
        self._translator = EventTranslator(self._input, self._input_source)

    def toggle(self) -> None:
        self.is_open = not self.is_open
        self._backend.set_focus(self.is_open)
        self._panels.set_open(self.is_open)
        self._free_camera = None
        self._app.runtime.input.devices.release_all()

    def close(self) -> None:
        self._backend.close()

    def takes(self, event: pygame.event.Event) -> bool:
        """Respond to an event, and return whether to keep it from the game."""
        if not self.is_open or getattr(event, "key", None) in _WINDOW_HOTKEYS:
            return False
        self._backend.feed(event)
        if self._is_for_a_panel(event):
            return True
        if self._free_camera is not None and event.type in _FLYING_EVENTS:
            for control, value in self._translator.changes(event):
                self._input_source.devices.set(control, value)
        self._select_on_click(event)
        if event.type == pygame.KEYDOWN:
            return self._free_camera is not None and event.key != pygame.K_ESCAPE
        return event.type in _MOUSE_EVENTS

    def _is_for_a_panel(self, event: pygame.event.Event) -> bool:
        if event.type == pygame.KEYDOWN:
            return self._backend.wants_text
        # A button that went down in the scene must be seen to come up, wherever the pointer is by then.
        if event.type in _MOUSE_EVENTS and event.type != pygame.MOUSEBUTTONUP:
            return self._backend.wants_mouse
        return False

    def _select_on_click(self, event: pygame.event.Event) -> None:
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pressed_at = event.pos
        elif event.type == pygame.MOUSEBUTTONUP and self._pressed_at:
            if math.dist(self._pressed_at, event.pos) <= _MAX_CLICK_PIXELS:
                world = self._app.world
                view = self.view(self._app.runtime.input.devices.screen) or camera_view(world)
                hit = pick_mesh(world, *view.screen_to_ray(event.pos))
                self._panels.select(hit.entity if hit else None)
            self._pressed_at = None

    def update(self, size: tuple[int, int], drawable: tuple[int, int]) -> None:
        """Lay out the panels, and move the free camera."""
        if not self.is_open:
            return
        seconds = self._app.stats.frame_seconds
        with self._backend.frame(size, drawable, seconds):
            self._panels.draw(size)
        if not self._panels.time.uses_free_camera:
            self._free_camera = None
        elif self._free_camera is None:
            self._start_flying()
        else:
            self._fly(self._free_camera, min(seconds, _MAX_FLYING_STEP_SECONDS))

    def _start_flying(self) -> None:
        game_view = camera_view(self._app.world)
        self._free_camera = Transform(game_view.position, game_view.rotation)
        self._input_source.devices = Devices()
        self._app.runtime.input.devices.release_all()

    def _fly(self, camera: Transform, seconds: float) -> None:
        self._input_source.frame = self._input_source.devices.deal()
        rig = FreeLook(self._panels.time.flying_speed, boost=_FREE_CAMERA_BOOST)
        steer(rig, camera, self._input, seconds)

    def view(self, size: tuple[int, int]) -> View | None:
        """The free camera's view, or None while the game's cameras are shown."""
        if self._free_camera is None:
            return None
        game_view = camera_view(self._app.world, size=size)
        width, height = size
        return replace(
            game_view,
            camera=None,
            position=np.array(self._free_camera.position),
            rotation=np.array(self._free_camera.rotation),
            projection=perspective_matrix(_FREE_CAMERA_FOV, width / height, game_view.near, game_view.far),
            rect=(0, 0, width, height),
        )

    def draw(self, size: tuple[int, int]) -> None:
        if self.is_open:
            self._backend.draw(size)
