"""Everything that one camera or shadow cascade draws, in order."""

from collections.abc import Iterator
from typing import NamedTuple

import moderngl
import numpy as np

from engine.animation.cast import Troupe
from engine.animation.posing import pose
from engine.animation.rig import Rig
from engine.assets.geometry import measures_of
from engine.core.storage.arrays import enlarged
from engine.core.storage.column_table import ColumnTable
from engine.core.world import column_table, internals
from engine.maths.vec import Array
from engine.plugin import service
from engine.render.crowds import thin_out
from engine.render.culling import LINEAR, LODS, MATERIAL, Volume, cull, pack, pack_particles, part_of
from engine.render.gpu import Gpu, GpuMesh, refill
from engine.render.looks import Look, Looks
from engine.render.programs import Program
from engine.render.skins import Shelf, gpu_skin
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.mesh import MAX_LODS, Mesh, Sprite
from engine.visuals.particles import STYLE, particles_of

_SPRITE_SPHERE = np.array([[0.0, 0.0, 0.0, 0.71, 0.71]])


class Draw(NamedTuple):
    look: Look
    start: int
    count: int  # type: ignore[assignment]


class DrawList:
    """Instance data, and the draws over it. If neither the world nor the volume has changed, it is reused."""

    def __init__(self, context: moderngl.Context) -> None:
        self.buffer = context.buffer(reserve=4, dynamic=True)
        self._slots = self._keys = np.empty(0, np.int64)
        self._data = np.empty((64, 16), np.float32)
        self._rows = np.empty(64, np.int32)
        """Each instance's entity's."""
        self._poses = np.zeros((64, 2), np.int32)
        """Where on the shelf each skinned instance's bones and morph weights begin."""
        self._shelf, self._pose_buffer = Shelf(context), context.buffer(reserve=8, dynamic=True)
        self._is_posed = False
        self._used = self.drawn = self.culled = 0
        self._made_for: object = None
        self.solid: list[Draw] = []
        self.see_through: list[Draw] = []

    def gather_casters(self, world: World, volume: Volume) -> None:
        if self._starts_afresh(world, volume):
            draws = self._meshes(world, volume, "shadows")
            self.solid = [
                d for d in draws if d.look.alpha in ("opaque", "mask") and not d.look.material.unlit
            ]
            self._upload(world, volume)

    def gather(self, world: World, volume: Volume, back: Array) -> None:
        """Solid things by kind; then blended ones from far to near along `back`; then additive ones."""
        if not self._starts_afresh(world, volume):
            return
        draws = [
            *self._meshes(world, volume, "visible"),
            *self._sprites(world, volume),
            *self._particles(world, volume),
        ]
        self.solid = [draw for draw in draws if draw.look.alpha in ("opaque", "mask")]
        if not volume.zoom[1]:  # in a parallel view, far things are too coarse to find normals from
            self.solid = [
                d._replace(look=thin_out(d.look, self._data[d.start : d.start + d.count])) for d in self.solid
            ]
        self.solid.sort(key=self._size)  # a ground or a backdrop goes last, when most of it is hidden
        self.see_through = self._far_to_near([draw for draw in draws if draw.look.alpha == "blend"], back)
        self.see_through += [draw for draw in draws if draw.look.alpha == "add"]
        self._upload(world, volume)

    def shape_of(self, gpu: Gpu, look: Look) -> tuple[GpuMesh, list[tuple[str, object]]]:
        """The vertices to draw a look with, and what its shader must know of them."""
        if not look.skin:
            return gpu.mesh(look.geometry, look.welded), [("FACETED", 1)] * look.welded
        skin = gpu_skin(gpu, look.skin, needs_normals=bool(look.material.vertex_shader))
        self._shelf.use("pose_shelf")
        skin.offsets.use("morph_shelf")
        return skin.mesh, skin.defines

    def render(self, mesh: GpuMesh, program: Program, draw: Draw) -> None:
        mesh.draw(program, self.buffer, draw.start, draw.count, self._pose_buffer if draw.look.skin else None)

    def _starts_afresh(self, world: World, volume: Volume) -> bool:
        if self._made_for == _occasion(world, volume):
            return False
        self._made_for, self._used, self.drawn, self.culled = None, 0, 0, 0
        self._is_posed = False
        self._shelf.clear()
        return True

    def _upload(self, world: World, volume: Volume) -> None:
        refill(self.buffer, self._data[: self._used])
        if self._is_posed:
            refill(self._pose_buffer, self._poses[: self._used])
            self._shelf.upload()
        self._made_for = _occasion(world, volume)

    def _size(self, draw: Draw) -> float:
        return float(np.abs(self._data[draw.start, 0:12:4]).max() * measures_of(draw.look.geometry).extent)

    def _meshes(self, world: World, volume: Volume, flag: str) -> Iterator[Draw]:
        table, looks = column_table(world, Mesh), service(world, Looks)
        if table.count:
            flags = table["visible"], table[flag]
            columns = looks.models, table["material"], table["lods"]
            for key, start, count in self._visible(
                world, volume, table, flags, columns, looks.spheres, looks.limits
            ):
                if rig := looks.rig_of(key):
                    self._pose(world, rig, slice(start, start + count))
                yield from (self._placed(Draw(look, start, count)) for look in looks.of_mesh(key))

    def _pose(self, world: World, rig: Rig, run: slice) -> None:
        rows = self._rows[run]
        posed = pose(world, Troupe(rig, rows, rows), rig.body.bones, internals(world).alpha)
        bones = self._shelf.add(posed.rows) + np.arange(len(rows)) * (posed.rows.shape[1] // 4)
        self._poses[run], self._is_posed = bones[:, None] + (0, 3 * posed.bones), True

    def _placed(self, draw: Draw) -> Draw:
        """A piece that its model shows in several places has an instance for each, for each entity."""
        if (places := draw.look.places) is None:
            return draw
        first, own = self._reserve(draw.count * len(places)), self._data[draw.start : draw.start + draw.count]
        made = self._data[first : self._used].reshape(draw.count, len(places), 4, 4)
        made[:, :, :3] = np.einsum("nkj,pij->npki", own[:, :12].reshape(-1, 3, 4), places)
        made[:, :, 3] = own[:, None, 12:]
        return Draw(draw.look, first, self._used - first)

    def _sprites(self, world: World, volume: Volume) -> Iterator[Draw]:
        table, looks = column_table(world, Sprite), service(world, Looks)
        if table.count:
            flags = table["visible"], table["visible"]
            columns = np.zeros(table.end, np.int32), table["texture"], table["alpha"]
            textures, alphas = table.pools["texture"].values, table.pools["alpha"].values
            limits = np.zeros((1 + len(alphas), MAX_LODS + 1))
            for key, start, count in self._visible(
                world, volume, table, flags, columns, _SPRITE_SPHERE, limits
            ):
                yield Draw(
                    looks.of_sprite(textures[part_of(key, MATERIAL)], alphas[part_of(key, LODS)]),
                    start,
                    count,
                )

    def _particles(self, world: World, volume: Volume) -> Iterator[Draw]:
        pool = particles_of(world)
        for number, style in enumerate(pool.styles) if pool else ():
            assert pool
            chosen = np.flatnonzero(pool.rows[:, STYLE] == number)
            if len(chosen):
                start = self._reserve(len(chosen))
                pack_particles(
                    pool.rows,
                    chosen,
                    pool.dt * (1 - internals(world).alpha),
                    volume.eye,
                    LINEAR,
                    self._data[start:],
                )
                yield Draw(service(world, Looks).of_sprite(*style), start, len(chosen))

    def _visible(
        self,
        world: World,
        volume: Volume,
        table: ColumnTable,
        flags: tuple[Array, Array],
        looks: tuple[Array, Array, Array],
        spheres: Array,
        limits: Array,
    ) -> Iterator[tuple[int, int, int]]:
        """Pack what the volume takes in, and give the key, start and count of each group."""
        end, color, drawn = table.end, table["color"], column_table(world, Transform)["drawn"]
        if len(self._slots) < end:
            self._slots, self._keys = np.empty((2, 2 * end), np.int64)
        count, culled = cull(
            table.row_of, flags, looks, color, drawn, spheres, limits, *volume, self._slots[:end], self._keys
        )
        self.drawn, self.culled = self.drawn + count, self.culled + culled
        if not count:
            return iter(())
        ordered = np.sort(self._keys[:count])
        starts = _run_starts(ordered)
        first = self._reserve(count)
        pack(
            self._slots[:count],
            table.row_of,
            self._keys,
            ordered[starts],
            starts + first,
            color,
            drawn,
            volume.eye,
            LINEAR,
            self._data,
            self._rows,
        )
        return zip(
            ordered[starts].tolist(),
            (starts + first).tolist(),
            np.diff(starts, append=count).tolist(),
            strict=True,
        )

    def _far_to_near(self, draws: list[Draw], back: Array) -> list[Draw]:
        if not draws:
            return []
        source = np.concatenate([np.arange(draw.start, draw.start + draw.count) for draw in draws])
        which = np.arange(len(draws)).repeat([draw.count for draw in draws])
        centres = np.array([(*measures_of(draw.look.geometry).centre, 1.0) for draw in draws], np.float32)[
            which
        ]
        depth = np.einsum("nij,nj->ni", self._data[source, :12].reshape(-1, 3, 4), centres) @ back
        order = depth.argsort(kind="stable")
        first, which = self._reserve(len(order)), which[order]
        self._data[first : self._used] = self._data[source[order]]
        if self._is_posed:
            self._poses[first : self._used] = self._poses[source[order]]
        starts = _run_starts(which)
        runs = zip(
            which[starts].tolist(), starts.tolist(), np.diff(starts, append=len(order)).tolist(), strict=True
        )
        return [Draw(draws[i].look, first + start, count) for i, start, count in runs]

    def _reserve(self, count: int) -> int:
        start, self._used = self._used, self._used + count
        if self._used > len(self._data):
            self._data, self._rows, self._poses = (
                enlarged(each, 2 * self._used, start) for each in (self._data, self._rows, self._poses)
            )
        return start


def _occasion(world: World, volume: Volume) -> object:
    return service(world, Looks).moment, volume.eye, volume.planes.tobytes(), volume.zoom


def _run_starts(values: Array) -> Array:
    return np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
