"""The icons that show lights, cameras, sounds, players and whatever else has a pose and no Mesh or Tiles."""

import math
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from engine import (
    Camera,
    Collider,
    DirectionalLight,
    FirstPerson,
    Gizmos,
    Mesh,
    PointLight,
    Sound,
    SpotLight,
    ThirdPerson,
    Tiles,
    Transform,
    View,
    World,
)
from engine.ecs.base_world import internals
from engine.maths.vec import Array
from engine.tools.editor import colors
from engine.tools.editor.camera import in_rect, project
from engine.tools.editor.overlays import Pixel, draw_wireframes
from engine.tools.editor.preview import ScenePreview

_MAX_ICONS = 150
_RADIUS_PIXELS = 10


class _IconShape(NamedTuple):
    color: str
    strokes: list[list[Pixel]]
    """Polylines, in pixels from the icon's middle."""
    has_wireframe: bool = False
    """Whether the entity's volume is drawn even while it isn't selected."""


def _sun_rays() -> list[list[Pixel]]:
    rays = []
    for index in range(8):
        angle = index * math.pi / 4
        inner_radius = 3.5 if index % 2 else 1.5
        rays.append([(radius * math.cos(angle), radius * math.sin(angle)) for radius in (inner_radius, 7.5)])
    return rays


_LIGHT = _IconShape(colors.LIGHT, _sun_rays())
_CAMERA = _IconShape(
    colors.CAMERA, [[(2, -1), (7, -4), (7, 4), (2, 1), (2, 4), (-6, 4), (-6, -4), (2, -4), (2, -1)]]
)
_SOUND = _IconShape(
    colors.SOUND,
    [[(-6, -2), (-3, -2), (1, -6), (1, 6), (-3, 2), (-6, 2), (-6, -2)], [(4, -4), (6, 0), (4, 4)]],
)
_PLAYER = _IconShape(
    colors.SOLID, [[(0, -7), (0, 2), (-3, 7)], [(0, 2), (3, 7)], [(-5, -2), (5, -2)]], has_wireframe=True
)
_COLLIDER = _IconShape(colors.SOLID, [[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)]], has_wireframe=True)
_EMPTY = _IconShape(colors.EMPTY, [[(-5, 0), (5, 0)], [(0, -5), (0, 5)]])

_SHAPES_BY_COMPONENT: dict[type, _IconShape] = {
    DirectionalLight: _LIGHT,
    PointLight: _LIGHT,
    SpotLight: _LIGHT,
    FirstPerson: _PLAYER,
    ThirdPerson: _PLAYER,
    Camera: _CAMERA,
    Sound: _SOUND,
}
"""An entity with one of these has an icon even if it has a Mesh. The first that it has decides which."""


class SceneIcons:
    """The icons that are in view, nearest first."""

    def __init__(self) -> None:
        self.entities: Array = np.zeros(0, np.int64)
        self.pixels: Array = np.zeros((0, 2))
        self._candidates = self.entities
        """All the entities that have an icon, in view or not."""
        self._listed_for: object = None

    def update(self, preview: ScenePreview, view: View, hidden: frozenset[int]) -> None:
        world = preview.world
        structure = (world, internals(world).store.structure(), hidden)
        if structure != self._listed_for:
            self._candidates = _entities_with_icons(preview, hidden)
            self._listed_for = structure
        positions = np.zeros((0, 3))
        if len(self._candidates):
            positions = world.world_matrices(self._candidates)[:, 3, :3]
        pixels, depths = project(view, positions)
        in_view = np.flatnonzero((depths > view.near) & in_rect(pixels, view.rect))
        nearest = in_view[depths[in_view].argsort()[:_MAX_ICONS]]
        self.entities = self._candidates[nearest]
        self.pixels = pixels[nearest]

    def entities_at(self, pixel: Array) -> list[int]:
        is_hit = np.linalg.norm(self.pixels - pixel, axis=1) <= _RADIUS_PIXELS + 1
        entities: list[int] = self.entities[is_hit].tolist()
        return entities

    def draw(self, world: World, canvas: imgui.DrawList, gizmos: Gizmos, selected: set[int]) -> None:
        farthest_first = zip(self.entities[::-1].tolist(), self.pixels[::-1].tolist(), strict=True)
        for entity, (x, y) in farthest_first:
            shape = _shape_of(world, entity)
            canvas.add_circle_filled((x, y), _RADIUS_PIXELS, colors.packed("#10141c", 0.6))
            for stroke in shape.strokes:
                points = [(x + dx, y + dy) for dx, dy in stroke]
                canvas.add_polyline(points, colors.packed(shape.color), imgui.DrawFlags.NONE, 1.5)
            if entity in selected:
                canvas.add_circle((x, y), _RADIUS_PIXELS + 1, colors.packed(colors.SELECTED), 0, 2)
            elif shape.has_wireframe:
                draw_wireframes(world, gizmos, entity)


def _entities_with_icons(preview: ScenePreview, hidden: frozenset[int]) -> Array:
    world = preview.world
    select = internals(world).select
    entities = set()
    for entity in select((Transform,), (Mesh, Tiles)).entities.tolist():
        key = preview.keys.get(entity)
        if key is None or preview.is_part(key):
            continue
        # One that only groups its children is seen through them.
        if world.has(entity, Collider) or not world.children_of(entity):
            entities.add(entity)
    for cls in _SHAPES_BY_COMPONENT:
        entities.update(select((cls,)).entities.tolist())
    return np.array(sorted((entities - hidden) & preview.keys.keys()), np.int64)


def _shape_of(world: World, entity: int) -> _IconShape:
    for cls, shape in _SHAPES_BY_COMPONENT.items():
        if world.has(entity, cls):
            return shape
    return _COLLIDER if world.has(entity, Collider) else _EMPTY
