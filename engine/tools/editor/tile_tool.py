"""Painting a Tiles in the viewport. `tile_brush.py` has the strokes, and `tile_palette.py` the kit."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np
from slimgui import imgui

from engine import Draws, Tiles, World
from engine.features.tiles import TileCell
from engine.graphics.components.gizmos import BOX_EDGES
from engine.graphics.render.sources.draws import add_draws
from engine.maths import affine, quat, vec
from engine.maths.vec import Array
from engine.tools.editor import colors, overlays, tile_brush
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.menus import MenuCommand, toggle_command
from engine.tools.editor.tile_brush import Square, StoreyBoxes, TileHit
from engine.tools.editor.tile_palette import TilePalette
from engine.tools.editor.transaction import require_invertible
from engine.tools.editor.viewport_tool import ToolCanvas, ToolContext, ToolPointer, ViewportTool

StrokeShape: TypeAlias = Literal["Brush", "Rectangle", "Walls"]

_SHAPE_HELP = {
    "Brush": "Each cell that the pointer crosses",
    "Rectangle": "Drag from corner to corner. Shift+drag does so too.",
    "Walls": "Drag a rectangle, and the piece goes along each of its outer edges",
}
_FARTHEST_CELLS = 500
"""Towards the horizon, the pointer means no cell that is farther than so many from the camera."""
_GRID_REACH = 12
_GRID_LIFT = 0.02
"""As a share of a cell's height. It keeps the lines clear of the floors."""
_GRID_COLOR = "#60c0ff70"
_ERASING_COLOR = "#ff5040"
_GHOST_COLOR = "#ffd8a0b0"
_GHOST_SCALE = (1.01, 1.01, 1.01)
"""It is a little larger, so that it shows over a piece that is there already."""
_ERASER_STEP_PIXELS = 6
_LABEL_OFFSET = 17


@dataclass
class _TileStroke:
    """One drag of the pointer."""

    shape: StrokeShape
    erases: bool
    before: Array
    """The cells as it found them."""
    boxes: StoreyBoxes
    """Those of `before`, so that an eraser which is held still doesn't go on to what was behind."""
    start: Square
    end: Square
    pixel: Array
    touched: set[TileCell] = field(default_factory=set)
    """What a brush has painted or erased."""


class TileTool(ViewportTool):
    label = "Paint tiles"
    component = Tiles
    hint = "Drag: paint. Shift: rectangle. Ctrl: erase. R: turn. Page Up, Page Down: storey. I: pick a piece."

    def __init__(self, context: ToolContext) -> None:
        super().__init__(context)
        self.palette = TilePalette(context, self._tiles, self.commit)
        self.shape: StrokeShape = "Brush"
        self.erases = False
        self.degrees = 0
        self.storey = 0
        self.hides_upper_storeys = True
        self._stroke: _TileStroke | None = None
        self._pointer: ToolPointer | None = None
        self._ghost_square: Square | None = None
        self._drawn_world: World | None = None
        """The one that has been told of the ghost."""
        self._is_being_drawn = False
        """The ghost shows only in the viewport, and never reaches a camera's preview or a bake."""
        self._typed_size: list[float] = []
        self._grid_center: Square = (0, 0)
        self._boxes: tuple[object, StoreyBoxes] | None = None
        """With all that they were made from."""

    def _tiles(self) -> Tiles:
        return self.world.get(self.entity, Tiles)

    def _piece(self) -> int:
        self.palette.chosen = max(0, min(self.palette.chosen, len(self._tiles().kit) - 1))
        return self.palette.chosen

    # Commands and the panel

    def create_commands(self) -> Sequence[MenuCommand]:
        return [MenuCommand("Tiles", self._create)]

    def _create(self) -> None:
        self.session.create("tiles", {"Collider": {}, "Tiles": {}})
        self.storey = 0
        self.context.enter_tool(self)

    def commands(self) -> Sequence[MenuCommand]:
        return [
            MenuCommand("Turn left", partial(self.turn, 90), "R"),
            MenuCommand("Turn right", partial(self.turn, -90), "Shift+R"),
            MenuCommand("Storey above", partial(self.climb, 1), "Page Up"),
            MenuCommand("Storey below", partial(self.climb, -1), "Page Down"),
            MenuCommand("Next piece", partial(self._step_through_kit, 1), "Period"),
            MenuCommand("Previous piece", partial(self._step_through_kit, -1), "Comma"),
            MenuCommand("Pick the piece under the pointer", self._pick, "I"),
            toggle_command("Erase", self, "erases", "X"),
            toggle_command("Hide upper storeys", self, "hides_upper_storeys", "U"),
        ]

    def turn(self, degrees: int) -> None:
        self.degrees = (self.degrees + degrees) % 360

    def climb(self, storeys: int) -> None:
        self.storey += storeys

    def _step_through_kit(self, step: int) -> None:
        self.palette.chosen = (self._piece() + step) % max(len(self._tiles().kit), 1)

    def _pick(self) -> None:
        if self._pointer and (hit := self._hit(self._storey_boxes(), self._pointer, self._pointer.pixel)):
            self.palette.chosen = hit.cell.piece
            self.degrees = hit.cell.degrees
            self.erases = False

    def draw_panel(self) -> None:
        for shape in get_args(StrokeShape):
            if imgui.radio_button(shape, self.shape == shape):
                self.shape = shape
            imgui.set_item_tooltip(_SHAPE_HELP[shape])
            imgui.same_line()
        _, self.erases = imgui.checkbox("Erase", self.erases)
        imgui.set_next_item_width(6 * imgui.get_font_size())
        _, self.storey = imgui.input_int("storey", self.storey)
        imgui.same_line()
        _, self.hides_upper_storeys = imgui.checkbox("hide above", self.hides_upper_storeys)
        imgui.same_line()
        if imgui.button(f"{self.degrees}°###turn"):
            self.turn(90)
        imgui.set_item_tooltip("Turn the piece (R)")
        self._draw_cell_size()
        chosen = self._piece()
        self.palette.draw()
        if self.palette.chosen != chosen:
            self.erases = False

    def _draw_cell_size(self) -> None:
        has_changed, sides = imgui.input_float3("cell size", self._tiles().cell, "%g")
        if has_changed:
            self._typed_size = [tidy_number(side) for side in sides]
        if imgui.is_item_deactivated_after_edit():
            self.context.defer(partial(self.commit, "Set Tiles.cell", {"cell": self._typed_size}))

    # Strokes

    def press(self, pointer: ToolPointer) -> bool:
        tiles = self._tiles()
        square = self._square_under(pointer)
        if not tiles.kit:
            self.context.show_message("The kit is empty: add some models to it, on the right")
        if square is None or not tiles.kit:
            return True
        shape = "Rectangle" if pointer.shift and self.shape == "Brush" else self.shape
        erases = self.erases != pointer.ctrl
        self._stroke = _TileStroke(
            shape, erases, tiles.cells, self._storey_boxes(), square, square, pointer.pixel
        )
        self._apply(self._stroke, pointer, square)
        return True

    def drag(self, pointer: ToolPointer) -> None:
        stroke = self._stroke
        square = self._square_under(pointer)
        if stroke and square and (square != stroke.end or (pointer.pixel != stroke.pixel).any()):
            self._apply(stroke, pointer, square)

    def release(self, pointer: ToolPointer) -> None:
        try:
            self.drag(pointer)
            if self._stroke and not np.array_equal(self._tiles().cells, self._stroke.before):
                self.commit(
                    "Erase tiles" if self._stroke.erases else self.label, {"cells": self._tiles().cells}
                )
        finally:
            self._stroke = None

    def cancel(self) -> None:
        self._stroke = None

    def leave(self) -> None:
        self._stroke = None
        self._pointer = None
        self._boxes = None

    def _apply(self, stroke: _TileStroke, pointer: ToolPointer, square: Square) -> None:
        """Show in the preview what the stroke would do if it ended here."""
        tiles = self._tiles()
        if stroke.shape == "Brush" and stroke.erases:
            steps = math.ceil(np.linalg.norm(pointer.pixel - stroke.pixel) / _ERASER_STEP_PIXELS)
            pixels = np.linspace(pointer.pixel, stroke.pixel, steps + 1)
            stroke.touched.update(
                hit.cell for pixel in pixels if (hit := self._hit(stroke.boxes, pointer, pixel))
            )
            tiles.cells = tile_brush.erased(stroke.before, list(stroke.touched))
        elif stroke.erases:
            tiles.cells = tile_brush.cleared(stroke.before, stroke.start, square, self.storey)
        elif square != stroke.end or tiles.cells is stroke.before:
            tiles.cells = tile_brush.painted(tiles, stroke.before, self._cells_to_paint(stroke, square))
        stroke.end = square
        stroke.pixel = pointer.pixel

    def _cells_to_paint(self, stroke: _TileStroke, square: Square) -> list[TileCell]:
        def cells_at(squares: list[Square]) -> list[TileCell]:
            return [TileCell(x, self.storey, z, self._piece(), self.degrees) for x, z in squares]

        if stroke.shape == "Brush":
            stroke.touched.update(cells_at(tile_brush.line_between(stroke.end, square)))
            return list(stroke.touched)
        squares = tile_brush.rectangle_between(stroke.start, square)
        if stroke.shape == "Walls":
            walls = tile_brush.walls_around(self._tiles(), squares, self.storey, self._piece())
            return tile_brush.on_free_edges(self._tiles(), stroke.before, walls)
        return cells_at(squares)

    # What is under the pointer

    def _local_ray(self, origin: Array, direction: Array) -> tuple[Array, Array]:
        to_world = self.world.world_matrix(self.entity)
        require_invertible(to_world)
        to_local = np.linalg.inv(to_world)
        return origin @ to_local[:3, :3] + to_local[3, :3], direction @ to_local[:3, :3]

    def _square_under(self, pointer: ToolPointer) -> Square | None:
        """Where its ray meets the level of the storey."""
        tiles = self._tiles()
        origin, direction = self._local_ray(pointer.origin, pointer.direction)
        drop = self.storey * tiles.cell[1] - origin[1]
        if drop * direction[1] <= 0:
            return None
        way = direction * (drop / direction[1])
        if abs(way / tiles.cell)[::2].max() > _FARTHEST_CELLS:
            return None
        x, _, z = tiles.cell_at(origin + way)
        return x, z

    def _storey_boxes(self) -> StoreyBoxes:
        made_from = self.session.preview, self.session.preview.version, self.entity, self.storey
        if self._boxes is None or self._boxes[0] != made_from:
            self._boxes = made_from, StoreyBoxes(self._tiles(), self.storey)
        return self._boxes[1]

    def _hit(self, boxes: StoreyBoxes, pointer: ToolPointer, pixel: Array) -> TileHit | None:
        return boxes.first_along(*self._local_ray(*pointer.view.screen_to_ray(pixel)))

    # Drawing

    def draw(self, canvas: ToolCanvas) -> None:
        self._pointer = pointer = canvas.pointer
        square = self._square_under(pointer) if pointer else None
        self._grid_center = square or self._grid_center
        self._draw_grid(canvas)
        stroke = self._stroke
        self._ghost_square = None
        if pointer is None or square is None:
            return
        is_erasing = stroke.erases if stroke else self.erases != pointer.ctrl
        if not (stroke or is_erasing):
            self._ghost_square = square
        color = _ERASING_COLOR if is_erasing else colors.SELECTED
        if stroke and stroke.shape != "Brush":
            self._outline(canvas, stroke.start, square, color)
            width, depth = abs(np.subtract(square, stroke.start)) + 1
            overlays.draw_label(canvas.draw_list, pointer.pixel + _LABEL_OFFSET, f"{width} x {depth}")
        elif is_erasing and self.shape == "Brush" and not (stroke or pointer.shift):
            if hit := self._hit(self._storey_boxes(), pointer, pointer.pixel):
                self._draw_lines(canvas, hit.corners[BOX_EDGES], color)
        else:
            self._outline(canvas, square, square, color)

    def _draw_grid(self, canvas: ToolCanvas) -> None:
        x, z = self._grid_center
        edges = np.arange(-_GRID_REACH, _GRID_REACH + 2) - 0.5
        across = [[(x + edge, z + edges[0]), (x + edge, z + edges[-1])] for edge in edges]
        along = [[(x + edges[0], z + edge), (x + edges[-1], z + edge)] for edge in edges]
        self._draw_lines(canvas, self._on_storey(np.array(across + along)), _GRID_COLOR)

    def _outline(self, canvas: ToolCanvas, start: Square, end: Square, color: str) -> None:
        x0, z0 = np.minimum(start, end) - 0.5
        x1, z1 = np.maximum(start, end) + 0.5
        corners = np.array([(x0, z0), (x1, z0), (x1, z1), (x0, z1)])
        sides = np.stack([corners, np.roll(corners, 1, axis=0)], axis=1)
        self._draw_lines(canvas, self._on_storey(sides, lift=2 * _GRID_LIFT), color)

    def _on_storey(self, squares: Array, lift: float = _GRID_LIFT) -> Array:
        """Points in the entity's space, from an x and a z in cells for each."""
        points: Array = np.insert(squares, 1, self.storey + lift, axis=-1) * self._tiles().cell
        return points

    def _draw_lines(self, canvas: ToolCanvas, segments: Array, color: str) -> None:
        matrix = self.world.world_matrix(self.entity)
        canvas.gizmos.lines(segments @ matrix[:3, :3] + matrix[3, :3], color)

    def _draw_ghost(self, draws: Draws) -> None:
        """It is the piece that a click would place."""
        if not (self._is_being_drawn and self._ghost_square) or draws.for_shadows:
            return
        position = self._on_storey(np.array(self._ghost_square, float), lift=_GRID_LIFT / 4)
        rotation = quat.of({"yaw": math.radians(self.degrees)})
        pose = affine.to_matrix(affine.compose(vec.of(position), rotation, _GHOST_SCALE))
        model = tile_brush.model_of(self._tiles().kit[self._piece()])
        draws.mesh(model, pose @ self.world.world_matrix(self.entity), _GHOST_COLOR)

    @contextmanager
    def as_drawn(self) -> Iterator[None]:
        if self._drawn_world is not self.world:
            self._drawn_world = self.world
            add_draws(self.world, self._draw_ghost)
        tiles = self._tiles()
        cells = tiles.cells
        try:
            self._is_being_drawn = bool(tiles.kit)
            if self.hides_upper_storeys and cells[:, 1].max(initial=self.storey) > self.storey:
                vars(tiles)["cells"] = cells[cells[:, 1] <= self.storey]
            yield
        finally:
            vars(tiles)["cells"] = cells
            self._is_being_drawn = False
