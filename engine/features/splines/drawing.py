"""The source of draws for Roads and Fences."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine import Draws, Material, Texture, World
from engine.kernels import Affine, Array, affine, linear
from engine.plugin import drawn_affine_of, service

from .components import Fence, Road, Spline
from .derived import LaidFence, laid_fence, laid_road, placed_grounds, spline_of_fence
from .fence_copies import wooden_fence
from .placed import PlacedCurve, inverted, is_invertible
from .road_mesh import RoadMesh

_SHADER = str(Path(__file__).with_name("road.glsl"))
_DECK = Material("#8a8884", roughness=1, vertex_shader=_SHADER)
_ASPHALT_GRAY = 76
_LINE_GRAY = 225


class _DrawnRoad(NamedTuple):
    entity: int
    road: Road
    mesh: RoadMesh
    matrix: Array


class _DrawnFence(NamedTuple):
    entity: int
    fence: Fence
    matrices: Array
    laid: LaidFence
    frame: Array
    """With `laid`, what its matrices were made from."""


class _DrawnFrame(NamedTuple):
    """A Spline's frame as a picture shows it, and what that was made from."""

    matrix: Array
    placed: PlacedCurve
    drawn: Affine


class _Drawn:
    """A service that holds what is visible, as of the last camera. No tick reads it."""

    def __init__(self) -> None:
        self.roads: list[_DrawnRoad] = []
        self.fences: list[_DrawnFence] = []
        self._frames: dict[int, _DrawnFrame] = {}
        self._last_frames: dict[int, _DrawnFrame] = {}

    def update(self, world: World) -> None:
        last_fences = {drawn.entity: drawn for drawn in self.fences}
        self.roads = []
        self.fences = []
        self._last_frames = self._frames
        self._frames = {}
        roads = [(entity, road) for entity, (road, _) in world.query(Road, Spline) if road.visible]
        fences = [(entity, fence) for entity, (fence,) in world.query(Fence) if fence.visible]
        grounds = placed_grounds(world) if roads or fences else []
        for entity, road in roads:
            mesh, placed = laid_road(world, entity, road, grounds)
            self.roads.append(_DrawnRoad(entity, road, mesh, self._frame_of(world, entity, placed)))
        for entity, fence in fences:
            if spline := spline_of_fence(world, entity, fence):
                laid, placed = laid_fence(world, entity, fence, spline, grounds)
                frame = self._frame_of(world, spline, placed)
                last = last_fences.get(entity)
                if last and last.laid is laid and last.frame is frame:
                    matrices = last.matrices
                else:
                    matrices = linear.matmul(laid.matrices, frame)
                self.fences.append(_DrawnFence(entity, fence, matrices, laid, frame))

    def _frame_of(self, world: World, spline: int, placed: PlacedCurve) -> Array:
        """It is the same array for as long as the Spline stays where it is."""
        if spline not in self._frames:
            drawn = drawn_affine_of(world, spline)
            frame = self._last_frames.get(spline)
            if frame is None or frame.placed is not placed or frame.drawn != drawn:
                frame = _DrawnFrame(_drawn_frame(placed, drawn), placed, drawn)
            self._frames[spline] = frame
        return self._frames[spline].matrix


def _drawn_frame(placed: PlacedCurve, drawn: Affine) -> Array:
    """The frame as this picture shows it, between two ticks."""
    if drawn == placed.matrix or not is_invertible(placed.stretch):
        return affine.to_matrix(placed.frame)
    return affine.to_matrix(affine.combine(inverted(placed.stretch), drawn))


def draw_roads_and_fences(draws: Draws) -> None:
    drawn = service(draws.world, _Drawn)
    for_shadows = draws.for_shadows
    if not for_shadows:  # A camera is asked before its shadows are.
        drawn.update(draws.world)
    for entity, road, (surface, decks), matrix in drawn.roads:
        # A road that is all on the ground has no shadow to cast.
        if surface and (decks or not for_shadows) and draws.sees(road.layer):
            draws.geometries([surface], matrix, _lifted(road.material), entity=entity)
            if decks:
                draws.geometries([decks], matrix, _DECK, entity=entity)
    for entity, fence, matrices, _, _ in drawn.fences:
        if len(matrices) and (fence.shadows or not for_shadows):
            model = fence.model or wooden_fence()
            draws.mesh(
                model,
                matrices,
                fence.color,
                fence.material,
                entity=entity,
                layer=fence.layer,
                shadows=fence.shadows,
            )


@lru_cache(maxsize=32)
def _lifted(material: Material | None) -> Material:
    """A material that has a vertex shader of its own keeps that."""
    material = material or _asphalt()
    return material if material.vertex_shader else replace(material, vertex_shader=_SHADER)


@cache
def _asphalt() -> Material:
    """It has a white line near each edge, and a dashed one down the middle."""
    gray = np.random.default_rng(0).integers(_ASPHALT_GRAY - 5, _ASPHALT_GRAY + 6, (128, 128))
    gray[:, 4:7] = _LINE_GRAY
    gray[:, -7:-4] = _LINE_GRAY
    gray[40:88, 63:65] = _LINE_GRAY
    return Material(texture=Texture(np.dstack([gray, gray, gray + 3]).astype(np.uint8)), roughness=0.95)
