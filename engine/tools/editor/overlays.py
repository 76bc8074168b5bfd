"""What the editor draws in the scene: the grid, icons for what has no shape, outlines and handles."""

import math
from typing import Any

import numpy as np
from slimgui import imgui

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import rgba
from engine.ecs.world import World
from engine.features.audio import Sound
from engine.features.controllers import FirstPerson, ThirdPerson
from engine.features.navigation.components import NavigationArea, Obstacle
from engine.features.physics.components import Collider
from engine.graphics.components.camera import Camera
from engine.graphics.components.gizmos import BOX_EDGES, Gizmos
from engine.graphics.components.lights import DirectionalLight, PointLight, SpotLight
from engine.graphics.components.mesh import Mesh, box_corners
from engine.graphics.view import View
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array
from engine.tools.editor.camera import Eye, pixels_of
from engine.tools.editor.handles import Handles, Part
from engine.tools.editor.stage import Stage
from engine.tools.editor.surfaces import mesh_corners

MOST_ICONS, MOST_OUTLINES, ICON_PIXELS = 150, 300, 10
ORANGE, GREEN, AXES = "#ffa030", "#50f090", ("#f05050", "#70d040", "#4890ff")
_LIGHTS, _PEOPLE = (DirectionalLight, PointLight, SpotLight), (FirstPerson, ThirdPerson)
_ICONS: dict[type, str] = dict.fromkeys(_LIGHTS, "light") | dict.fromkeys(_PEOPLE, "person")
_ICONS |= {Camera: "camera", Sound: "sound"}
_STROKES: dict[str, tuple[str, list[list[tuple[float, float]]]]] = {
    "light": (
        "#ffe070",
        [
            [(r * math.cos(n * math.pi / 4), r * math.sin(n * math.pi / 4)) for r in (1.5 + n % 2 * 2, 7.5)]
            for n in range(8)
        ],
    ),
    "camera": ("#b0d0ff", [[(2, -1), (7, -4), (7, 4), (2, 1), (2, 4), (-6, 4), (-6, -4), (2, -4), (2, -1)]]),
    "sound": (
        "#e0a0ff",
        [[(-6, -2), (-3, -2), (1, -6), (1, 6), (-3, 2), (-6, 2), (-6, -2)], [(4, -4), (6, 0), (4, 4)]],
    ),
    "person": (GREEN, [[(0, -7), (0, 2), (-3, 7)], [(0, 2), (3, 7)], [(-5, -2), (5, -2)]]),
    "solid": (GREEN, [[(-5, -5), (5, -5), (5, 5), (-5, 5), (-5, -5)]]),
    "empty": ("#d8d8d8", [[(-5, 0), (5, 0)], [(0, -5), (0, 5)]]),
}
_RING = np.array([(math.cos(a), 0, math.sin(a)) for a in np.linspace(0, math.tau, 25)]) / 2
_RING = np.stack([_RING[:-1], _RING[1:]], axis=1)
_BOX = box_corners(np.array([(-0.5,) * 3, (0.5,) * 3]))[BOX_EDGES]
_POSTS = np.stack([_RING[::6, 0] - (0, 0.5, 0), _RING[::6, 0] + (0, 0.5, 0)], axis=1)


def ink(color: Any, alpha: float = 1.0) -> int:
    return imgui.color_convert_float4_to_u32((*rgba(color)[:3], alpha))  # type: ignore[arg-type]


def draw_grid(gizmos: Gizmos, eye: Eye) -> None:
    """Its cells are a power of ten that suits the distance. It lies just under a floor at zero."""
    cell = 10.0 ** math.floor(math.log10(max(eye.distance, abs(eye.position[1])) / 4))
    x, _, z = np.round(eye.focus / cell / 10) * cell * 10
    below = -eye.distance * 0.004
    gizmos.grid((x, below, z), 80 * cell, 80, "#10182830")
    gizmos.grid((x, below, z), 80 * cell, 8, "#10182850")
    gizmos.line((x - 40 * cell, below, 0), (x + 40 * cell, below, 0), AXES[0] + "b0")
    gizmos.line((0, below, z - 40 * cell), (0, below, z + 40 * cell), AXES[2] + "b0")


class Icons:
    """For lights, cameras, sounds and players, and whatever else has a pose and no Mesh."""

    def __init__(self) -> None:
        self.entities, self.pixels = np.zeros(0, np.int64), np.zeros((0, 2))
        self._all, self._structure = self.entities, object()

    def update(self, stage: Stage, view: View) -> None:
        world, inside = stage.world, internals(stage.world)
        if self._structure != (structure := (world, inside.store.structure())):
            bare = inside.select((Transform,), (Mesh,)).entities.tolist()
            own = (e for e in bare if e in stage.keys and stage.owners[stage.keys[e]] == stage.keys[e])
            bare = [each for each in own if world.has(each, Collider) or not world.children_of(each)]
            marked = {*bare, *(each for cls in _ICONS for each in inside.select((cls,)).entities.tolist())}
            self._all, self._structure = np.array(sorted(marked & stage.keys.keys()), np.int64), structure
        places = world.world_matrices(self._all)[:, 3, :3] if len(self._all) else np.zeros((0, 3))
        pixels, depth = pixels_of(view, places)
        shown = np.flatnonzero((depth > view.near) & within(pixels, view.rect))
        shown = shown[depth[shown].argsort()[:MOST_ICONS]]
        self.entities, self.pixels = self._all[shown], pixels[shown]

    def at(self, pixel: Array) -> int | None:
        near = np.flatnonzero(np.linalg.norm(self.pixels - pixel, axis=1) <= ICON_PIXELS + 1)
        return int(self.entities[near[0]]) if len(near) else None

    def draw(self, world: World, canvas: Any, gizmos: Gizmos, selected: set[int]) -> None:
        for entity, (x, y) in zip(self.entities.tolist()[::-1], self.pixels.tolist()[::-1], strict=True):
            plain = "solid" if world.has(entity, Collider) else "empty"
            kind = next((name for cls, name in _ICONS.items() if world.has(entity, cls)), plain)
            color, strokes = _STROKES[kind]
            canvas.add_circle_filled((x, y), ICON_PIXELS, ink("#10141c", 0.6))
            for stroke in strokes:
                canvas.add_polyline(
                    [(x + a, y + b) for a, b in stroke], ink(color), imgui.DrawFlags.NONE, 1.5
                )
            if entity in selected:
                canvas.add_circle((x, y), ICON_PIXELS + 1, ink(ORANGE), 0, 2)
            elif kind in ("solid", "person"):
                _draw_volumes(world, gizmos, entity)


def within(pixels: Array, rect: tuple[float, float, float, float]) -> Array:
    return np.asarray(((pixels >= rect[:2]) & (pixels <= np.add(rect[:2], rect[2:]))).all(axis=-1))


def draw_outlines(world: World, gizmos: Gizmos, family: list[int], selected: list[int]) -> None:
    """A box around each mesh, or one around a multitude; and the reach of the last few."""
    corners = mesh_corners(world, family)[1] if family else np.zeros((0, 8, 3))
    if len(corners) > MOST_OUTLINES:
        corners = box_corners(np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))]))[None]
    outward = corners - corners.mean(axis=1, keepdims=True)
    gizmos.lines(
        (corners + outward * 0.004 + np.sign(outward) * 0.01)[:, BOX_EDGES].reshape(-1, 2, 3), ORANGE
    )
    for entity in (each for each in selected[-8:] if world.has(each, Transform)):
        pose = world.get(entity, Transform)
        here, ahead = pose.world_position, -pose_matrix(rotation=pose.world_rotation)[2, :3]
        _draw_volumes(world, gizmos, entity)
        if world.has(entity, Camera):
            gizmos.frustum(entity, "#b0d0ff", min(world.get(entity, Camera).far, 4))
        if world.has(entity, PointLight):
            gizmos.sphere(here, world.get(entity, PointLight).range, "#ffe07060")
        if world.has(entity, DirectionalLight) or world.has(entity, SpotLight):
            gizmos.arrow(here, here + ahead * 3, "#ffe070")
        if world.has(entity, Sound):
            gizmos.sphere(here, world.get(entity, Sound).near, "#e0a0ff80")


def _draw_volumes(world: World, gizmos: Gizmos, entity: int) -> None:
    matrix = world.world_matrix(entity)

    def draw(lines: Array, size: Any, centre: Any, color: str) -> None:
        gizmos.lines((lines * size + centre) @ matrix[:3, :3] + matrix[3, :3], color)

    post = np.concatenate([_RING - (0, 0.5, 0), _RING + (0, 0.5, 0), _POSTS])
    for own in world.components(entity):
        if isinstance(own, _PEOPLE) and not world.has(entity, Mesh):
            draw(post, (2 * own.radius, own.height, 2 * own.radius), (0, own.height / 2, 0), GREEN)
            return draw(np.array([[(0, 0.5, 0), (0, 0.5, -2)]]), (1, 2 * own.height - 0.3, 0.5), 0, GREEN)
    for own in world.components(entity):
        if isinstance(own, Obstacle | NavigationArea):
            draw(_BOX, own.size, own.center, "#60c0ff")
        elif isinstance(own, Collider) and own.shape == "sphere":
            draw(np.concatenate([np.roll(_RING, n, axis=2) for n in range(3)]), own.size, own.center, GREEN)
        elif isinstance(own, Collider) and own.shape in ("capsule", "cylinder", "cone"):
            draw(post, own.size, own.center, GREEN)
        elif isinstance(own, Collider) and (own.shape == "box" or not (world.has(entity, Mesh) or own.model)):
            draw(_BOX, own.size, own.center, GREEN)


def draw_handles(canvas: Any, handles: Handles, hot: Part | None) -> None:
    for part in handles.parts:
        is_hot = hot is not None and hot[:2] == part[:2]
        color = "#ffe860" if is_hot else "white" if part.kind == "whole" else AXES[part.axis]
        points = [*map(tuple, part.pixels.tolist())]
        canvas.add_polyline(points, ink("black", 0.35), imgui.DrawFlags.NONE, 5)
        canvas.add_polyline(points, ink(color), imgui.DrawFlags.NONE, 3 if is_hot else 2.5)
        tip, along = part.pixels[-1], part.pixels[-1] - part.pixels[0]
        if part.kind == "arrow":
            along = along / max(np.linalg.norm(along), 1e-6)
            side = along[::-1] * (5.5, -5.5)
            canvas.add_triangle_filled(
                *map(tuple, (tip + along * 9, tip - along * 6 + side, tip - along * 6 - side)), ink(color)
            )
        elif part.kind == "stretch":
            canvas.add_rect_filled(tuple(tip - 5), tuple(tip + 5), ink(color))
        elif part.kind != "ring":
            canvas.add_quad_filled(*points[:4], ink(color, 0.45))
