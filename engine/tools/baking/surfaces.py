"""The solid surfaces that stand still in a world, as the renderer's sources draw them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_texture
from engine.assets.material import Image, Material
from engine.assets.texture import RenderTexture
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.interpolation import interpolate_poses
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.bodies import body_components
from engine.ecs.spatial.roles import have_role, moved_entities
from engine.ecs.tables import parents_by_row, row_of
from engine.ecs.world import World
from engine.graphics.components.camera import Camera
from engine.graphics.components.mesh import Mesh, deformed_groups
from engine.graphics.render.instances import MATERIAL_NUMBERS, MATRIX, TINT
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.gathering import DrawGatherer, begin_picture
from engine.graphics.render.sources.volumes import CAMERA, CullingVolumes
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

_MOVING_ROLES = (
    "placer",
    "aimer",
    "player",
    "agent",
    "controllable",
    "vehicle",
    "character",
    "limb",
    "mover",
)
_EVERYWHERE = 1e7
"""The metres from the eye within which things are gathered."""
_EMISSIVE = slice(MATERIAL_NUMBERS.start + 4, MATERIAL_NUMBERS.start + 7)
_SHADERS_COLOR = "average_color"
"""The uniform in which a material says what its own shader multiplies the colour by, on average."""
_SAMPLES_ALONG_EDGE = 4
_MAX_SIDE_AVERAGED = 64


class TriangleColors(NamedTuple):
    """The linear colours of a geometry's triangles, before an instance's own."""

    base: Array
    """With alpha."""
    emissive: Array


@dataclass(frozen=True, eq=False)
class StillSurfaces:
    """Copies of one geometry with one material."""

    geometry: Geometry
    triangles: Array
    """The indices of those of its triangles that are shown."""
    material: Material
    matrices: Array
    """For each copy, three rows that give a point's x, y and z in the world, from its (x, y, z, 1)."""
    colors: Array
    emissives: Array
    """These two are linear, and have the material's numbers in them."""
    casts_shadows: Array
    is_ground: Array

    def only(self, chosen: Array) -> "StillSurfaces":
        """Some of the copies."""
        return replace(
            self,
            matrices=self.matrices[chosen],
            colors=self.colors[chosen],
            emissives=self.emissives[chosen],
            casts_shadows=self.casts_shadows[chosen],
            is_ground=self.is_ground[chosen],
        )

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """The low and the high corner around each copy."""
        low = self.geometry.positions.min(axis=0)
        high = self.geometry.positions.max(axis=0)
        axes = self.matrices[:, :, :3]
        centers = axes @ ((low + high) / 2) + self.matrices[:, :, 3]
        half_sizes = np.abs(axes) @ ((high - low) / 2)
        return centers - half_sizes, centers + half_sizes

    @property
    def pictures(self) -> list[Array | None]:
        """The pixels of its material's texture and emissive map."""
        return [_pixels_of(self.material.texture), _pixels_of(self.material.emissive_map)]

    def triangle_colors(self) -> TriangleColors:
        """Each is the average over its triangle."""
        texture, emissive_map = self.pictures
        base = self._averages(texture)
        if self.geometry.colors is not None:
            base = base * to_linear(self.geometry.colors)[self.geometry.indices[self.triangles]].mean(axis=1)
        return TriangleColors(base, self._averages(emissive_map)[:, :3])

    def _averages(self, pixels: Array | None) -> Array:
        shape = len(self.triangles), 4
        if pixels is None:
            return np.ones(shape)
        height, width, _ = pixels.shape
        coarse = pixels[:: max(1, height // _MAX_SIDE_AVERAGED), :: max(1, width // _MAX_SIDE_AVERAGED)]
        whole = np.broadcast_to(to_linear(coarse / 255).mean(axis=(0, 1)), shape)
        if self.material.triplanar or self.geometry.uvs is None:
            return whole
        corners = self.geometry.uvs[self.geometry.indices[self.triangles]] * self.material.tiling
        uvs = _points_in_triangle() @ corners
        uvs = uvs.clip(0, 1 - 1e-6) if self.material.wrap == "clamp" else uvs % 1
        rows = (uvs[..., 1] * height).astype(int).clip(0, height - 1)
        columns = (uvs[..., 0] * width).astype(int).clip(0, width - 1)
        sampled = to_linear(pixels[rows, columns] / 255).mean(axis=1)
        spans_picture = np.ptp(corners, axis=1).min(axis=1) >= 1
        return np.where(spans_picture[:, None], whole, sampled)


def _points_in_triangle() -> Array:
    """Weights of its corners, for points that are spread evenly over it."""
    steps = (np.arange(_SAMPLES_ALONG_EDGE) + 0.5) / _SAMPLES_ALONG_EDGE
    reach, across = (grid.ravel() for grid in np.meshgrid(np.sqrt(steps), steps))
    return np.column_stack([1 - reach, reach * (1 - across), reach * across])


def _pixels_of(image: Image | None) -> Array | None:
    """A picture that changes in play has no one colour, and counts as none."""
    if image is None:
        return None
    texture = resolve_texture(image)
    return None if texture.changing or isinstance(texture, RenderTexture) else texture.pixels


def moving_rows(world: World) -> Array:
    """For each row, whether it or an ancestor is a body, a camera, animated, or moved by a feature."""
    parents = parents_by_row(world)
    in_use = np.arange(column_table(world, Transform).end)
    moves = np.zeros(len(in_use), bool)
    for role in _MOVING_ROLES:
        moves |= have_role(world, in_use, role)
    for entity in moved_entities(world):
        moves[row_of(world, entity)] = True
    for group in deformed_groups(world):
        moves[group.rows] = True
    movers: list[type[object]] = [Camera, *body_components(world)]
    for component in movers:
        for entity, (value,) in world.query(component):
            moves[row_of(world, entity)] |= getattr(value, "kind", None) != "fixed"
    ancestors = parents[in_use]
    while ancestors.any():
        moves |= moves[ancestors]
        ancestors = parents[ancestors]
    return moves


def still_surfaces(
    world: World, moves: Array, eye: V3, layers: tuple[int, ...] | None
) -> list[StillSurfaces]:
    """What a camera would draw that saw all around. Sources show most detail near `eye`."""
    begin_picture(world, moved=interpolate_poses(world))
    volumes = CullingVolumes()
    volumes.eye = eye
    volumes.layers = layers
    volumes.is_bake = True
    volumes.is_parallel = True  # So crowds keep their own geometry.
    volume = volumes.records[CAMERA]
    volume["eye"] = eye
    volume["planes"][:, :3] = np.vstack([np.eye(3), -np.eye(3)])
    volume["planes"][:, 3] = _EVERYWHERE
    volume["faces"] = 1
    gatherer = DrawGatherer()
    gatherer.gather(world, volumes)

    casters = _shadow_casters(gatherer.list)
    found = []
    for draw in gatherer.list.solid:
        if not draw.key.billboard and not draw.key.skinned_part:
            found += _surfaces_of(gatherer.list, draw, moves, casters)
    return found


def _shadow_casters(draw_list: DrawList) -> Array:
    """For each instance, whether the Mesh or the plugin that it is from has it cast shadows."""
    meshes = column_table(draw_list.world, Mesh)
    slots = meshes.slot_of.take(draw_list.rows[: draw_list.used], mode="clip")
    casters: Array = (slots == 0) | meshes["shadows"][slots]
    for run, casts_shadows in draw_list.plugin_shadows:
        casters[run] = casts_shadows
    return casters


def _surfaces_of(draw_list: DrawList, draw: Draw, moves: Array, casters: Array) -> list[StillSurfaces]:
    """One for each set of nodes that the draw's instances hide."""
    key = draw.key
    material = key.material
    rows = draw_list.rows[draw.run]
    matrices = draw_list.placed[draw.run, MATRIX].reshape(-1, 3, 4).astype(float)
    matrices[:, :, 3] += draw_list.volumes.eye
    shaders_color = np.array(dict(material.uniforms).get(_SHADERS_COLOR, 1.0), float).ravel()[:3]
    colors = draw_list.placed[draw.run, TINT][:, :3] * shaders_color
    if "VARIED" in key.defines:  # Each instance carries its own material's numbers.
        emissives = draw_list.extra[draw.run, _EMISSIVE].astype(float)
    else:
        colors *= to_linear(material.color[:3])
        emissives = np.tile(to_linear(material.emissive[:3]) * material.emissive_strength, (len(rows), 1))
    casts_shadows = casters[draw.run] & (not material.unlit)
    is_ground = have_role(draw_list.world, rows, "ground")
    all_triangles = np.arange(len(key.geometry.indices))
    copies = StillSurfaces(
        key.geometry, all_triangles, material, matrices, colors, emissives, casts_shadows, is_ground
    )
    is_kept = ~moves[rows] & matrices[:, :, :3].any(axis=(1, 2))
    if key.sections is None:
        return [copies.only(is_kept)] if is_kept.any() and len(all_triangles) else []

    sections = key.sections.numbers[key.geometry.indices[:, 0]].astype(int).ravel()
    are_hidden = draw_list.are_hidden(draw.run, np.arange(sections.max(initial=0) + 1))
    found = []
    for hidden in np.unique(are_hidden[is_kept], axis=0):
        shown = all_triangles[~hidden[sections]]
        if len(shown):
            found.append(replace(copies.only(is_kept & (are_hidden == hidden).all(axis=1)), triangles=shown))
    return found
