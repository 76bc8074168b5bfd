"""Showing the scene's splines, and shaping one with the mouse."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from engine import Fence, FollowSpline, Road, Spline, View, World, spline_length, spline_nearest, spline_point
from engine.ecs.hierarchy.placement import family_of
from engine.errors import require
from engine.maths.vec import V3, Array
from engine.tools.editor import colors, spline_edits
from engine.tools.editor.camera import metres_per_pixel, project
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.marks import unseen
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.overlays import as_pixel
from engine.tools.editor.surfaces import first_hit
from engine.tools.editor.tables import RawTable
from engine.tools.editor.viewport_tool import ToolCanvas, ToolContext, ToolPointer, ViewportTool

_CURVE_COLOR = "#40e0e0"
_OUTLINE_COLOR = "#101820"
_HANDLE_PIXELS = 6
_GRAB_PIXELS = 11
_DRAG_PIXELS = 4
"""A press that moves less than this only selects its point."""
_SAMPLES_PER_POINT = 16
_LINE_LIFT = 0.05
"""A curve is drawn so many metres high, so that a floor that it lies on doesn't hide it."""
_DIGITS = 2
_NEW_LENGTH = 12.0
_PROBE_HEIGHT = 50.0
_FURTHEST_PLANE = 2000.0
_NEW_ENTITIES: dict[str, RawTable] = {
    "Spline": {},
    "Road": {"Road": {}, "Collider": {}},
    "Fence": {"Fence": {}, "Collider": {}},
}


class _DrawnCurve(NamedTuple):
    """Places at even steps along a Spline."""

    metres: Array
    points: Array


class _Grab(NamedTuple):
    """A point that the mouse is holding."""

    label: str
    """The name of its undo step."""
    pixel: Array
    offset: Array
    """From the pointer to the point, in pixels."""
    position: Array
    """Where the point was in the world."""


def _drawn_curve(world: World, entity: int) -> _DrawnCurve:
    count = max(len(world.get(entity, Spline).points), 1) * _SAMPLES_PER_POINT
    metres = np.linspace(0, spline_length(world, entity), count + 1)
    return _DrawnCurve(metres, spline_point(world, entity, metres))


class SplineTool(ViewportTool):
    """A press grabs a point, or else makes one and grabs that. Its release is the undo step."""

    label = "Shape spline"
    component = Spline
    hint = (
        "Click to add a point, or on the curve to insert one. Drag moves, Shift+drag lifts. Delete. C closes."
    )

    def __init__(self, context: ToolContext) -> None:
        super().__init__(context)
        self.selected: int | None = None
        """The index of the point that was last pressed."""
        self._grab: _Grab | None = None
        self._has_moved = False
        self._followers_placed_for: object = None

    @property
    def _spline(self) -> Spline:
        return self.world.get(self.entity, Spline)

    def _world_points(self) -> Array:
        matrix = self.world.world_matrix(self.entity)
        return np.asarray(np.reshape(self._spline.points, (-1, 3)) @ matrix[:3, :3] + matrix[3, :3])

    def _local(self, position: Array) -> V3:
        """It is rounded to about a centimetre of the world."""
        matrix = self.world.world_matrix(self.entity)
        require(np.linalg.det(matrix) != 0, f"{self.key} has a scale of 0, so its points can't be placed")
        digits = _DIGITS + max(round(np.log10(np.linalg.norm(matrix[:3, :3], axis=1).max())), 0)
        x, y, z, _ = (np.append(position, 1) @ np.linalg.inv(matrix)).round(digits).tolist()
        return x + 0.0, y + 0.0, z + 0.0

    # Making one

    def create_commands(self) -> Sequence[MenuCommand]:
        return [MenuCommand(label, partial(self._create, label)) for label in _NEW_ENTITIES]

    def _create(self, label: str) -> None:
        start = self.context.drop_point()
        above_end = start + np.array([_NEW_LENGTH, _PROBE_HEIGHT, 0])
        ground = first_hit(self.world, above_end, np.array([0.0, -1.0, 0.0]))
        rise = float(ground.point[1] - start[1]) if ground else 0.0
        table = {
            "Transform": {"position": [tidy_number(round(number, _DIGITS)) for number in start.tolist()]},
            "Spline": {
                "points": [[0, 0, 0], [tidy_number(_NEW_LENGTH), tidy_number(round(rise, _DIGITS)), 0]]
            },
            **{name: dict(fields) for name, fields in _NEW_ENTITIES[label].items()},
        }
        self.session.create(label.lower(), table)
        self.wants_to_enter = True

    # Keys and buttons

    def enter(self) -> None:
        self.selected = None
        self._grab = None

    def commands(self) -> Sequence[MenuCommand]:
        return [
            MenuCommand("Delete the point", self.delete_point, "Delete, Backspace"),
            MenuCommand("Closed", self.toggle_closed, "C", lambda: self._spline.closed),
        ]

    def _selected_index(self) -> int | None:
        """An undo may have taken the selected point away."""
        is_there = self.selected is not None and self.selected < len(self._spline.points)
        return self.selected if is_there else None

    def delete_point(self) -> None:
        """The one before it is then selected, so that pressing again takes back a row of clicks."""
        index = self._selected_index()
        points = list(self._spline.points)
        require(index is not None, "click on a point first, or press Esc to delete the whole entity")
        require(len(points) > 2, "a Spline keeps two points; press Esc to delete the whole entity")
        assert index is not None
        del points[index]
        self.commit("Delete point", {"points": points})
        self.selected = max(index - 1, 0)

    def toggle_closed(self) -> None:
        self.commit(
            "Open spline" if self._spline.closed else "Close spline", {"closed": not self._spline.closed}
        )

    def draw_panel(self) -> None:
        spline = self._spline
        imgui.text(f"{len(spline.points)} points, {spline_length(self.world, self.entity):.1f} m")
        index = self._selected_index()
        if index is not None:
            imgui.text(f"Point {index + 1} is {self._metres_of_points()[index]:.1f} m along")
        if imgui.button("Open (C)" if spline.closed else "Close (C)"):
            self.context.defer(self.toggle_closed)
        imgui.same_line()
        if imgui.button("Delete point"):
            self.context.defer(self.delete_point)
        imgui.separator_text("Along it")
        is_road = self.world.has(self.entity, Road)
        if imgui.button("Add a fence on each side" if is_road else "Add a fence", (-1, 0)):
            self.context.defer(partial(spline_edits.add_fences, self.session, self.key))
        if imgui.button("Add a flying camera", (-1, 0)):
            self.context.defer(partial(spline_edits.add_camera, self.session, self.key))

    # The mouse

    def _point_under(self, pointer: ToolPointer) -> int | None:
        return _nearest_on_screen(pointer, self._world_points())

    def _curve_under(self, pointer: ToolPointer) -> float | None:
        """The metres along the curve of the place that the pointer is on."""
        curve = _drawn_curve(self.world, self.entity)
        pixels, depths = project(pointer.view, curve.points)
        chords = np.diff(pixels, axis=0)
        shares = ((pointer.pixel - pixels[:-1]) * chords).sum(axis=1) / ((chords**2).sum(axis=1) + 1e-9)
        shares = shares.clip(0, 1)
        gaps = np.linalg.norm(pixels[:-1] + chords * shares[:, None] - pointer.pixel, axis=1)
        gaps[(depths[:-1] <= 0) | (depths[1:] <= 0)] = np.inf
        index = int(gaps.argmin())
        if gaps[index] > _GRAB_PIXELS:
            return None
        return float(curve.metres[index] + shares[index] * (curve.metres[index + 1] - curve.metres[index]))

    def _metres_of_points(self) -> list[float]:
        """Each is sought from the one before, since a curve may pass the same place twice."""
        length = spline_length(self.world, self.entity)
        metres = [0.0]
        for point in self._world_points()[1:]:
            metres.append(
                spline_nearest(self.world, self.entity, point, between=(min(metres[-1], length), length))
            )
        return metres

    def press(self, pointer: ToolPointer) -> bool:
        index = self._point_under(pointer)
        self._has_moved = False
        label = "Move point"
        if index is None:
            index, position = self._new_point(pointer)
            points = list(self._spline.points)
            points.insert(index, self._local(position))
            self._spline.points = points
            label = "Add point"
        self.selected = index
        position = self._world_points()[index]
        self._grab = _Grab(
            label, pointer.pixel, project(pointer.view, position).pixels - pointer.pixel, position
        )
        return True

    def _new_point(self, pointer: ToolPointer) -> tuple[int, Array]:
        """Its index and its position. Off the curve, it goes on from the end, or from a selected start."""
        points = self._world_points()
        metres = self._curve_under(pointer) if len(points) > 1 else None
        if metres is not None:
            return self._index_at(metres), spline_point(self.world, self.entity, metres)
        last = points[-1] if len(points) else self.world.world_matrix(self.entity)[3, :3]
        position = self._ground_under(pointer.view, pointer.pixel, last)
        if self._spline.closed and len(points) > 2:
            return self._index_at(spline_nearest(self.world, self.entity, position)), position
        is_at_start = self._selected_index() == 0 and len(points) > 1
        return (0 if is_at_start else len(points)), position

    def _index_at(self, metres: float) -> int:
        return max(int(np.searchsorted(self._metres_of_points(), metres)), 1)

    def _ground_under(self, view: View, pixel: Array, former: Array) -> Array:
        """What a pixel shows without this road, or else the place there at the height of `former`."""
        if self.world.has(self.entity, Road):  # The preview is rebuilt when the stroke ends.
            road = self.world.get(self.entity, Road)
            if road.ground == "level":
                road.ground = "follow"
        origin, direction = view.screen_to_ray(as_pixel(pixel))
        position = self._surface_along(origin, direction)
        if position is None:
            position = _on_level_plane(view, origin, direction, former)
        snap = self.context.snap
        if snap.on and snap.metres > 0:
            position[::2] = (position[::2] / snap.metres).round() * snap.metres
        return position

    def _surface_along(self, origin: Array, direction: Array) -> Array | None:
        """It passes what moves with the Spline: its own Road, its fences, and whatever follows it."""
        world = self.world
        followers = [entity for entity, (rider,) in world.query(FollowSpline) if rider.spline == self.entity]
        riders = [entity for follower in followers for entity in family_of(world, follower)]
        fences = [entity for entity, (fence,) in world.query(Fence) if fence.spline == self.entity]
        with unseen(world, [self.entity, *riders, *fences]):
            hit = first_hit(world, origin, direction)
        return np.array(hit.point) if hit else None

    def drag(self, pointer: ToolPointer) -> None:
        grab = self._grab
        if grab is None or self.selected is None:
            return
        self._has_moved |= bool(np.linalg.norm(pointer.pixel - grab.pixel) >= _DRAG_PIXELS)
        if not self._has_moved:
            return
        if pointer.shift:
            depth = float(project(pointer.view, grab.position).depths)
            rise = (grab.pixel[1] - pointer.pixel[1]) * metres_per_pixel(pointer.view, depth)
            position = grab.position + np.array([0, rise, 0])
        else:
            position = self._ground_under(pointer.view, pointer.pixel + grab.offset, grab.position)
        points = list(self._spline.points)
        points[self.selected] = self._local(position)
        if tuple(points) != self._spline.points:
            self._spline.points = points

    def release(self, pointer: ToolPointer) -> None:
        self.drag(pointer)
        grab = self._grab
        self._grab = None
        if grab:
            self.commit(grab.label, {"points": self._spline.points})

    def cancel(self) -> None:
        self._grab = None

    # Drawing

    def _place_followers(self) -> None:
        """After each edit, and while a point is held."""
        preview = self.session.preview
        if self._grab or self._followers_placed_for != (preview, preview.version):
            self._followers_placed_for = (preview, preview.version)
            spline_edits.place_followers(self.world)

    def draw_always(self, canvas: ToolCanvas) -> None:
        """A selected curve shows through the scene, and the others are hidden by it."""
        world = self.world
        self._place_followers()
        selected = self.session.preview.entities_of(self.session.selection)
        for entity, _ in world.query(Spline):
            if entity in self.session.hidden_entities:
                continue
            points = _drawn_curve(world, entity).points
            if entity in selected:
                _draw_over_scene(canvas, points)
            elif not world.has(entity, Road):
                lifted = points + np.array([0, _LINE_LIFT, 0])
                canvas.gizmos.lines(np.stack([lifted[:-1], lifted[1:]], axis=1), _CURVE_COLOR)

    def draw(self, canvas: ToolCanvas) -> None:
        hovered = self._point_under(canvas.pointer) if canvas.pointer else None
        pixels, depths = project(canvas.view, self._world_points())
        for index in np.flatnonzero(depths > 0).tolist():
            color = "#ffffff"
            if index == self.selected:
                color = colors.SELECTED
            elif index == hovered:
                color = colors.HOVERED
            _draw_handle(canvas, pixels[index], _HANDLE_PIXELS + 2 * (index == 0), color)
        if canvas.pointer and hovered is None and self._grab is None:
            metres = self._curve_under(canvas.pointer)
            if metres is not None:
                pixel = project(canvas.view, spline_point(self.world, self.entity, metres)).pixels
                _draw_handle(canvas, pixel, _HANDLE_PIXELS - 2, colors.HOVERED)


def _nearest_on_screen(pointer: ToolPointer, points: Array) -> int | None:
    pixels, depths = project(pointer.view, points)
    gaps = np.where(depths > 0, np.linalg.norm(pixels - pointer.pixel, axis=1), np.inf)
    return int(gaps.argmin()) if len(gaps) and gaps.min() <= _GRAB_PIXELS else None


def _on_level_plane(view: View, origin: Array, direction: Array, point: Array) -> Array:
    """Where a ray meets a point's height. One that doesn't, as in a side view, keeps the point's depth."""
    distance = (point[1] - origin[1]) / direction[1] if direction[1] else -1.0
    if not 0 < distance < _FURTHEST_PLANE:
        back = view.matrix[:3, 2]
        distance = abs((point - origin) @ back / (direction @ back))
    return np.array(origin + direction * distance)


def _draw_over_scene(canvas: ToolCanvas, points: Array) -> None:
    pixels, depths = project(canvas.view, points)
    is_ahead = depths > 0
    color = colors.packed(_CURVE_COLOR)
    for index in np.flatnonzero(is_ahead[:-1] & is_ahead[1:]).tolist():
        canvas.draw_list.add_line(as_pixel(pixels[index]), as_pixel(pixels[index + 1]), color, 2.0)


def _draw_handle(canvas: ToolCanvas, pixel: Array, radius: float, color: str) -> None:
    canvas.draw_list.add_circle_filled(as_pixel(pixel), radius + 1.5, colors.packed(_OUTLINE_COLOR))
    canvas.draw_list.add_circle_filled(as_pixel(pixel), radius, colors.packed(color))
