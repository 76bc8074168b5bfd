"""The mouse in the scene: looking around, selecting, and dragging the handles."""

from typing import Any

import numpy as np
from slimgui import imgui

from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.controls import SCANCODES
from engine.graphics.components.gizmos import FrameGizmos, Sketch, Sketches
from engine.graphics.view import View
from engine.maths.vec import Array
from engine.plugin import service
from engine.tools.editor import overlays as marks
from engine.tools.editor.camera import Eye, pixels_of
from engine.tools.editor.edits import Edits
from engine.tools.editor.handles import Drag, Handles, Snap, Tool
from engine.tools.editor.surfaces import first_hit, mesh_corners, spot_at

CLICK_SLACK = 4
LEFT, RIGHT, MIDDLE = imgui.MouseButton.LEFT, imgui.MouseButton.RIGHT, imgui.MouseButton.MIDDLE
_FLYING = [(SCANCODES[on], SCANCODES[off]) for on, off in ("da", "eq", "sw")]


class Viewport:
    def __init__(self, edits: Edits) -> None:
        self.eye, self.snap = Eye(), Snap()
        self.tool: Tool = "move"
        self.is_local, self.shows_grid, self.shows_fog = False, True, False
        self.rect = (0.0, 0.0, 1.0, 1.0)
        self.held: set[int] = set()
        """The scancodes that are down."""
        self.drag: Drag | None = None
        self._edits, self._icons = edits, marks.Icons()
        self._doing, self._button = "", LEFT
        self._pressed_at = self._pointer = np.zeros(2)
        self._is_double = False
        self._chosen: tuple[Any, ...] = None, None, [], [], []

    @property
    def view(self) -> View:
        return self.eye.view(self.rect)

    @property
    def is_busy(self) -> bool:
        return bool(self._doing)

    def spot(self, pixel: Any = None) -> Array:
        """Where something that is put at a pixel goes; by default, at the middle."""
        pixel = np.add(self.rect[:2], np.divide(self.rect[2:], 2)) if pixel is None else pixel
        spot = spot_at(self._edits.world, *self.view.screen_to_ray(pixel), self.eye.distance)
        step = self.snap.metres if self.snap.on and self.snap.metres > 0 else 0.01
        return np.array([round(spot[0] / step) * step, spot[1], round(spot[2] / step) * step])

    def frame(self) -> None:
        """Look at the selection. With none, look at all but the largest things, which are the ground."""
        edits, world = self._edits, self._edits.world
        keys = edits.stage.family(edits.selection) or edits.stage.ids
        if placed := [edits.stage.ids[key] for key in keys if world.has(edits.stage.ids[key], Transform)]:
            corners, points = mesh_corners(world, placed)[1], world.world_matrices(placed)[:, 3, :3]
            if len(corners) > 1 and not edits.selection:
                sizes, points = np.ptp(corners, axis=1).max(axis=1), corners.mean(axis=1)
                corners = corners[sizes <= 4 * max(np.ptp(points, axis=0).max(), sizes.min())]
            points = np.vstack([points, corners.reshape(-1, 3)])
            self.eye.frame(points.min(axis=0), points.max(axis=0))

    def update(self, seconds: float) -> None:
        """Call it in the viewport's own window."""
        io, world, canvas = imgui.get_io(), self._edits.world, imgui.get_window_draw_list()
        last, self._pointer = (
            self._pointer,
            np.array(imgui.get_mouse_pos()) if imgui.is_mouse_pos_valid() else self._pointer,
        )
        is_over = imgui.is_window_hovered() or bool(self._doing)
        self._steer(self._pointer - last, io.mouse_wheel * is_over, seconds)
        view, (selected, placed, _) = self.view, self._selected()
        if self.drag:
            self.drag.follow(self._pointer, self.snap if self.snap.on != io.key_ctrl else None)
        handles = (
            Handles(world, placed, view, self.tool, local=self.is_local)
            if placed and self.tool != "select"
            else None
        )
        hot = self.drag.part if self.drag else handles.part_at(self._pointer) if handles and is_over else None
        self._icons.update(self._edits.stage, view)
        service(world, Sketches).frame = Sketch()
        gizmos = FrameGizmos(world)
        if self.shows_grid:
            marks.draw_grid(gizmos, self.eye)
        marks.draw_outlines(world, gizmos, self._selected()[2], selected)
        self._icons.draw(world, canvas, gizmos, {*selected})
        if handles:
            marks.draw_handles(canvas, handles, hot)
        self._draw_gesture(canvas)
        for button in (LEFT, RIGHT, MIDDLE):
            if is_over and not self._doing and imgui.is_mouse_clicked(button):
                self._button, self._pressed_at, self._is_double = (
                    button,
                    self._pointer,
                    imgui.is_mouse_double_clicked(LEFT),
                )
                self._doing = "fly" if button == RIGHT else "pan" if io.key_shift else "orbit"
                if button == LEFT and not io.key_alt:
                    self._doing, self.drag = (
                        "select",
                        Drag(handles, hot, self._pointer) if handles and hot else None,
                    )
        if self._doing and (
            imgui.is_key_pressed(imgui.Key.KEY_ESCAPE) or not imgui.is_mouse_down(self._button)
        ):
            self._finish(is_cancelled=imgui.is_mouse_down(self._button))

    def _selected(self) -> tuple[list[int], list[int], list[int]]:
        """The entities that are selected, those that a drag moves, and all that move with them."""
        edits = self._edits
        if self._chosen[0] is not edits.selection or self._chosen[1] is not edits.document.now:
            groups = edits.selection, edits.placed(), edits.stage.family(edits.selection)
            self._chosen = (
                edits.selection,
                edits.document.now,
                *([edits.stage.ids[k] for k in keys] for keys in groups),
            )
        return self._chosen[2:]

    def _steer(self, motion: Array, notches: float, seconds: float) -> None:
        self.eye.zoom(notches * (self.drag is None))
        if self._doing == "orbit":
            self.eye.orbit(*motion)
        elif self._doing == "pan":
            self.eye.pan(motion[0], motion[1], self.rect[3])
        elif self._doing == "fly":
            self.eye.look(*motion)
            way = np.array([(on in self.held) - (off in self.held) for on, off in _FLYING])
            self.eye.fly(way * (3 if imgui.get_io().key_shift else 1), min(seconds, 0.2))

    def _draw_gesture(self, canvas: Any) -> None:
        if self.drag:
            canvas.add_rect_filled(
                tuple(self._pointer + (14, 14)),
                tuple(self._pointer + imgui.calc_text_size(self.drag.reading) + 20),
                marks.ink("black", 0.7),
            )
            canvas.add_text(tuple(self._pointer + 17), marks.ink("white"), self.drag.reading)
        elif self._doing == "select":
            box = np.sort([self._pressed_at, self._pointer], axis=0)
            canvas.add_rect_filled(*map(tuple, box), marks.ink(marks.ORANGE, 0.15))
            canvas.add_rect(*map(tuple, box), marks.ink(marks.ORANGE))

    def _finish(self, *, is_cancelled: bool) -> None:
        (doing, drag), self._doing, self.drag = (self._doing, self.drag), "", None
        edits, is_click = self._edits, np.linalg.norm(self._pointer - self._pressed_at) <= CLICK_SLACK
        if drag:
            poses = dict(zip(edits.placed(), drag.poses(), strict=True))
            drag.put_back()
            if not is_cancelled and drag.has_moved:
                edits.set_poses(self.tool.capitalize(), poses)
        elif doing == "select" and not is_cancelled:
            found, io = self._clicked() if is_click else self._boxed(), imgui.get_io()
            if not (io.key_shift or io.key_ctrl):
                edits.select(found)
            elif is_click and found and found[0] in edits.selection:
                edits.select(key for key in edits.selection if key != found[0])
            else:
                edits.select([*edits.selection, *found])

    def _clicked(self) -> list[str]:
        """A prefab's instance, or with a double click, the very part."""
        stage = self._edits.stage
        hit = (
            self._icons.at(self._pointer)
            or (first_hit(stage.world, *self.view.screen_to_ray(self._pointer)) or [0])[0]
        )
        key = stage.keys.get(hit)
        return [] if key is None else [key if self._is_double else stage.owners[key]]

    def _boxed(self) -> list[str]:
        """Whatever lies wholly inside the box, so that the floor stays out of it."""
        stage, (low, high) = self._edits.stage, np.sort([self._pressed_at, self._pointer], axis=0)
        box = (low[0], low[1], high[0] - low[0], high[1] - low[1])
        entities, corners = mesh_corners(stage.world, [*stage.keys])
        pixels, depth = pixels_of(self.view, corners)
        inside = [
            *entities[(marks.within(pixels, box) & (depth > 0)).all(axis=1)],
            *self._icons.entities[marks.within(self._icons.pixels, box)],
        ]
        return [stage.owners[stage.keys[entity]] for entity in sorted(inside)]
