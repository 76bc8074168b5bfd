"""The viewport tool that shapes and paints a Terrain."""

import math
import time
from collections.abc import Sequence
from functools import partial

import numpy as np
from slimgui import imgui

from engine import Terrain, TerrainPaint
from engine.assets.loading import SUFFIXES
from engine.assets.primitives import PRIMITIVES
from engine.ecs.spatial.solids import FAR, Ray, solids_of
from engine.features.terrain import MAX_PAINTS
from engine.maths import affine, vec
from engine.maths.vec import Array
from engine.plugin import all_heightfields
from engine.tools.editor import colors, terrain_edits
from engine.tools.editor.brush_strokes import BrushStroke, HeightStroke, PaintStroke
from engine.tools.editor.brushes import BrushDab
from engine.tools.editor.camera import project
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.viewport_tool import ToolCanvas, ToolContext, ToolPointer, ViewportTool
from engine.tools.inspector import UNCHANGED, FieldEditor, id_scope

_BRUSHES = ("Raise", "Lower", "Smooth", "Flatten", "Paint")
_WITH_SHIFT = {"Raise": "Lower", "Lower": "Raise"}
_LEAST_SIZE = 0.5
_MOST_SIZE = 500.0
_SIZE_STEP = 1.2
_DAB_SPACING = 0.125
"""A moving brush leaves a dab after each such share of its size."""
_MAX_DABS = 64
"""In one frame."""
_DAB_SECONDS = 0.04
"""A click, and each dab along the way, acts for this long, so that a quick stroke shows too."""
_LONGEST_FRAME_SECONDS = 0.25
_RING_ANGLES = np.linspace(0, math.tau, 65)
_SWATCH_PIXELS = 34
_LABEL_WIDTH = 130
_GAP = 4


class TerrainTool(ViewportTool):
    """Brushes, the list of paints, and adding scattering."""

    label = "Shape and paint"
    component = Terrain
    hint = "Drag to brush. Shift lowers, or rubs paint off. 1 to 5: brushes. Ctrl+wheel or [ ]: size."

    def __init__(self, context: ToolContext) -> None:
        super().__init__(context)
        self.brush = _BRUSHES[0]
        self.size = 16.0
        """The brush's width in metres."""
        self.strength = 0.5
        self.paint = 0
        """The number of the chosen paint."""
        self._stroke: BrushStroke | None = None
        self._last_point: Array | None = None
        self._last_time = 0.0
        self._field_editor: FieldEditor
        """It is made on entering, since it belongs to one world."""

    @property
    def _terrain(self) -> Terrain:
        return self.world.get(self.entity, Terrain)

    def create_commands(self) -> Sequence[MenuCommand]:
        return [MenuCommand("Terrain", self._create)]

    def _create(self) -> None:
        terrain_edits.create_terrain(self.session, self.context.drop_point())
        self.context.frame_selection()  # From near by, it would fill the view with one flat colour.
        self.context.show_message("Press B to shape and paint it, and to scatter models over it.")

    def enter(self) -> None:
        self._field_editor = FieldEditor(self.session.choices, self._report, live=False)
        self.context.show_message("")  # so that the hint shows

    def _report(self, error: Exception) -> None:
        self.context.show_message(str(error))

    def commands(self) -> Sequence[MenuCommand]:
        return [
            *map(self._brush_command, _BRUSHES),
            MenuCommand("Smaller brush", partial(self._resize, -1), "Left Bracket"),
            MenuCommand("Larger brush", partial(self._resize, 1), "Right Bracket"),
        ]

    def _brush_command(self, brush: str) -> MenuCommand:
        key = str(_BRUSHES.index(brush) + 1)
        return MenuCommand(brush, partial(setattr, self, "brush", brush), key, lambda: self.brush == brush)

    def _resize(self, steps: float) -> None:
        self.size = min(max(self.size * _SIZE_STEP**steps, _LEAST_SIZE), _MOST_SIZE)

    def wheel(self, pointer: ToolPointer, notches: float) -> bool:
        if pointer.ctrl:
            self._resize(notches)
        return pointer.ctrl

    # Strokes

    def press(self, pointer: ToolPointer) -> bool:
        if self._point_under(pointer) is None:
            return False
        if self.brush == "Paint":
            self._stroke = PaintStroke(self.session, self.key, self._chosen_paint(), erases=pointer.shift)
        else:
            brush = _WITH_SHIFT.get(self.brush, self.brush) if pointer.shift else self.brush
            radius = self.size / 2 / vec.length(self._matrix()[1])
            self._stroke = HeightStroke(self.session, self.key, brush, radius)
        self._last_point = None
        self.drag(pointer)
        return True

    def drag(self, pointer: ToolPointer) -> None:
        point = self._point_under(pointer)
        now = time.monotonic()
        if self._stroke and point is not None:
            self._stroke.apply(self._dabs_to(point, min(now - self._last_time, _LONGEST_FRAME_SECONDS)))
        self._last_point = point
        self._last_time = now

    def release(self, pointer: ToolPointer) -> None:
        stroke = self._stroke
        self._stroke = None
        if stroke:
            stroke.finish()

    def cancel(self) -> None:
        self._stroke = None

    def _dabs_to(self, point: Array, seconds: float) -> list[BrushDab]:
        """From the last frame's point, so that a quick stroke has no gaps."""
        start = self._last_point
        if start is None:
            return [self._dab_at(point, _DAB_SECONDS)]
        up = np.array(vec.normalize(self._matrix()[1]))
        across = np.cross(point - start, up)  # The ground that rises under a still brush doesn't count.
        steps = float(np.linalg.norm(across)) / (self.size * _DAB_SPACING)
        count = min(max(math.ceil(steps), 1), _MAX_DABS)
        each = (seconds + min(steps, _MAX_DABS) * _DAB_SECONDS) / count
        return [self._dab_at(place, each) for place in np.linspace(start, point, count + 1)[1:]]

    def _dab_at(self, point: Array, seconds: float) -> BrushDab:
        matrix = self._matrix()
        width, depth = self._terrain.size
        x, _, z = affine.inverse_transform_point(matrix, vec.of(point))
        u_radius = self.size / 2 / (width * vec.length(matrix[0]))
        v_radius = self.size / 2 / (depth * vec.length(matrix[2]))
        return BrushDab(x / width + 0.5, z / depth + 0.5, u_radius, v_radius, self.strength * seconds)

    def _matrix(self) -> affine.Affine:
        return affine.of(self.world.world_matrix(self.entity))

    def _point_under(self, pointer: ToolPointer) -> Array | None:
        """Where the pointer is on this Terrain, through whatever stands on it."""
        ray = Ray(vec.of(pointer.origin), vec.of(pointer.direction), FAR)
        for solids in solids_of(self.world):
            hit = solids.cast_drawn(self.world, ray)
            if hit and hit.entity == self.entity:
                return hit.point
        return None

    def _ring_around(self, middle: Array) -> Array:
        """Points of the ground, in the world, along the rim of the brush."""
        dab = self._dab_at(middle, 0)
        u = dab.u + dab.u_radius * np.cos(_RING_ANGLES)
        v = dab.v + dab.v_radius * np.sin(_RING_ANGLES)
        ground = all_heightfields(self.world)[self.entity]
        width, depth = ground.size
        local = np.column_stack([(u - 0.5) * width, ground.heights_at(u, v), (v - 0.5) * depth])
        matrix = self.world.world_matrix(self.entity)
        return np.asarray(local @ matrix[:3, :3] + matrix[3, :3])

    def draw(self, canvas: ToolCanvas) -> None:
        """A ring that lies on the ground, with a dot in its middle."""
        middle = self._point_under(canvas.pointer) if canvas.pointer else None
        if middle is None:
            return
        ring = self._ring_around(middle)
        pixels, depths = project(canvas.view, np.vstack([middle, ring]))
        points = [(x, y) for x, y in pixels.tolist()]
        color = colors.packed(colors.HOVERED)
        for index in range(1, len(ring)):
            if min(depths[index], depths[index + 1]) > 0:
                canvas.draw_list.add_line(points[index], points[index + 1], colors.packed("black", 0.35), 4)
                canvas.draw_list.add_line(points[index], points[index + 1], color, 2)
        canvas.draw_list.add_circle_filled(points[0], 2.5, color)

    # The panel

    def draw_panel(self) -> None:
        width = (imgui.get_content_region_avail()[0] + _GAP) / len(_BRUSHES) - _GAP
        for index, brush in enumerate(_BRUSHES):
            if index:
                imgui.same_line(spacing=_GAP)
            imgui.push_style_color(
                imgui.Col.BUTTON, colors.ACTIVE_BUTTON if self.brush == brush else colors.BUTTON
            )
            if imgui.button(brush, (width, 0)):
                self.brush = brush
            imgui.pop_style_color()
        imgui.push_item_width(-_LABEL_WIDTH)
        clamped = imgui.SliderFlags.ALWAYS_CLAMP
        _, self.size = imgui.slider_float(
            "size", self.size, _LEAST_SIZE, _MOST_SIZE, "%.1f m", clamped | imgui.SliderFlags.LOGARITHMIC
        )
        _, self.strength = imgui.slider_float("strength", self.strength, 0.01, 1, "%.2f", clamped)
        self._draw_scatter_button()
        imgui.separator_text("Paints")
        self._draw_paints()
        imgui.pop_item_width()

    def _draw_scatter_button(self) -> None:
        if imgui.button("Scatter a model over it...", (-1, 0)):
            imgui.open_popup("scatter")
        imgui.set_next_window_size((300, 280))
        if not imgui.begin_popup("scatter"):
            return
        choices = self.session.choices
        files = [(path.relative_to(choices.folder).as_posix(), str(path)) for path in choices.files(SUFFIXES)]
        model = self._field_editor.search_list([*files, *((name, name) for name in PRIMITIVES)])
        imgui.end_popup()
        if model is not UNCHANGED:
            self.context.defer(partial(terrain_edits.add_scatter, self.session, self.key, model))

    def _chosen_paint(self) -> int:
        return min(self.paint, len(self._terrain.paints) - 1)

    def _draw_paints(self) -> None:
        """A swatch for each, and then the fields of the chosen one."""
        defer = self.context.defer
        paints = self._terrain.paints
        chosen = self._chosen_paint()
        for number, paint in enumerate(paints):
            if number:
                imgui.same_line(spacing=_GAP)
            if _draw_swatch(number, paint, is_chosen=number == chosen):
                self.paint = number
                self.brush = "Paint"
        imgui.begin_disabled(len(paints) == MAX_PAINTS)
        if imgui.button("Add a paint"):
            defer(self._add_paint)
        imgui.end_disabled()
        imgui.same_line()
        if imgui.button(f"Remove paint {chosen}###remove"):
            defer(partial(terrain_edits.remove_paint, self.session, self.key, chosen))
        with id_scope(f"paint {chosen}"):
            if values := self._field_editor.edit(paints[chosen]):
                defer(partial(terrain_edits.change_paint, self.session, self.key, chosen, values))

    def _add_paint(self) -> None:
        terrain_edits.add_paint(self.session, self.key)
        self.paint = len(self._terrain.paints) - 1
        self.brush = "Paint"


def _draw_swatch(number: int, paint: TerrainPaint, *, is_chosen: bool) -> bool:
    """Returns whether it was clicked."""
    red, green, blue, _ = paint.color
    is_light = red + green + blue > 1.6
    for part in imgui.Col.BUTTON, imgui.Col.BUTTON_HOVERED, imgui.Col.BUTTON_ACTIVE:
        imgui.push_style_color(part, (red, green, blue, 1))
    imgui.push_style_color(imgui.Col.TEXT, (0, 0, 0, 1) if is_light else (1, 1, 1, 1))
    was_clicked = imgui.button(f"{number}##paint", (_SWATCH_PIXELS, _SWATCH_PIXELS))
    imgui.pop_style_color(4)
    if is_chosen:
        corners = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        imgui.get_window_draw_list().add_rect(*corners, colors.packed(colors.HOVERED), thickness=3)
    return was_clicked
