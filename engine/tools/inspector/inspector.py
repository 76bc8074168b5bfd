"""The inspector's switch, its share of the input, and its free camera."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pygame

from engine import App
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.devices import Devices
from engine.ecs.input.input import Input
from engine.ecs.input.source import InputSource
from engine.features.camera import FreeLook, steer
from engine.graphics.picking import pick_mesh
from engine.graphics.render.gpu import Gpu
from engine.graphics.view import View, camera_view
from engine.maths.matrices import perspective_matrix
from engine.persistence.replay.timeline import Timeline
from engine.platform.events import Translator

if TYPE_CHECKING:
    from engine.tools.inspector.backend import Backend
    from engine.tools.inspector.panels import Panels

_MOUSE = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL)
_ALWAYS_THE_WINDOWS = (pygame.K_F1, pygame.K_F3, pygame.K_F11)
_CLICK_SLACK = 4


class Inspector:
    """While open, it takes the mouse. It takes the keyboard while typing, or flying its own camera."""

    def __init__(self, app: App, timeline: Timeline, gpu: Gpu) -> None:
        self.is_open = False
        self._app, self._timeline, self._gpu = app, timeline, gpu
        self._ui: tuple[Backend, Panels] | None = None
        self._source = InputSource()
        self._input = Input(self._source)
        self._translator = Translator(self._input, self._source)
        self._camera: Transform | None = None
        self._pressed_at: tuple[int, int] | None = None

    def toggle(self) -> None:
        from engine.tools.inspector.backend import Backend
        from engine.tools.inspector.panels import Panels

        self.is_open = not self.is_open
        self._ui = self._ui or (Backend(self._gpu), Panels(self._app, self._timeline))
        self._ui[0].listen(self.is_open)
        self._ui[1].show(self.is_open)
        self._camera = None
        self._app.runtime.input.devices.release_all()

    def close(self) -> None:
        if self._ui:
            self._ui[0].close()

    def takes(self, event: pygame.event.Event) -> bool:
        if not (self.is_open and self._ui) or getattr(event, "key", None) in _ALWAYS_THE_WINDOWS:
            return False
        backend, panels = self._ui
        backend.feed(event)
        is_key = event.type == pygame.KEYDOWN
        if (is_key and backend.typing) or (
            event.type in _MOUSE and event.type != pygame.MOUSEBUTTONUP and backend.pointing
        ):
            return True
        if self._camera and event.type in (*_MOUSE, pygame.KEYDOWN, pygame.KEYUP, pygame.WINDOWFOCUSLOST):
            for control, value in self._translator.changes(event):
                self._source.devices.set(control, value)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
            self._pressed_at = event.pos
        elif event.type == pygame.MOUSEBUTTONUP and self._pressed_at:
            if math.dist(self._pressed_at, event.pos) <= _CLICK_SLACK:
                view = self.view(self._app.runtime.input.devices.screen) or camera_view(self._app.world)
                hit = pick_mesh(self._app.world, *view.screen_to_ray(event.pos))
                panels.select(hit.entity if hit else None)
            self._pressed_at = None
        return event.type in _MOUSE or (is_key and self._camera is not None and event.key != pygame.K_ESCAPE)

    def update(self, size: tuple[int, int], drawable: tuple[int, int]) -> None:
        if not (self.is_open and self._ui):
            return
        backend, panels = self._ui
        seconds = self._app.stats.frame_seconds
        with backend.frame(size, drawable, seconds):
            panels.draw(size)
        if not panels.detached:
            self._camera = None
        elif self._camera is None:
            view = camera_view(self._app.world)
            self._camera, self._source.devices = Transform(view.position, view.rotation), Devices()
            self._app.runtime.input.devices.release_all()
        else:
            self._source.frame = self._source.devices.deal()
            steer(FreeLook(panels.flying_speed, boost=4), self._camera, self._input, min(seconds, 0.1))

    def view(self, size: tuple[int, int]) -> View | None:
        """The free camera's view, if it is detached."""
        if self._camera is None:
            return None
        own = camera_view(self._app.world, size=size)
        projection = perspective_matrix(math.pi / 3, size[0] / size[1], own.near, own.far)
        pose = np.array(self._camera.position), np.array(self._camera.rotation)
        return replace(
            own, camera=None, position=pose[0], rotation=pose[1], projection=projection, rect=(0, 0, *size)
        )

    def draw(self, size: tuple[int, int]) -> None:
        if self.is_open and self._ui:
            self._ui[0].draw(size)
