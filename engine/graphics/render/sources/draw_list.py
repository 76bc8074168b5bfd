"""Everything that one camera, shadow cascade or lamp draws, in order."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.assets.geometry import measures_of
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.storage.arrays import enlarged
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.graphics.render.instances import EXTRA_WIDTH, ID_HALF, MARKS, PLACED_WIDTH, TINT, WINDOW
from engine.graphics.render.sources.crowds import thin_out
from engine.graphics.render.sources.culling import LINEAR, Volume, cull, pack
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.sheets import sheet_of
from engine.maths.vec import Array

_FEW_RUNS = 24
_NO_FLAGS = np.zeros(0, bool)


class Request(NamedTuple):
    volume: Volume
    back: tuple[float, ...] | None = None
    """The camera's +Z. A shadow has none, and takes only what casts one."""
    layers: tuple[int, ...] | None = None
    camera: int | None = None
    spared_row: int = 0
    """That of a lamp, whose own Mesh casts no shadow from it."""

    def sees(self, layer: int) -> bool:
        return self.layers is None or layer in self.layers


class DrawList:
    """Rows of instance data, and the draws over them."""

    world: World
    request: Request

    def __init__(self) -> None:
        self.placed = np.empty((64, PLACED_WIDTH), np.float32)
        self.extra = np.empty((64, EXTRA_WIDTH), np.float32)
        self.rows = np.empty(64, np.int32)
        """Each instance's entity's, or 0."""
        self._slots = self._keys = np.empty(0, np.int64)
        self.lines: list[tuple[Array, tuple[float, ...]]] = []
        self.begin()

    def begin(self) -> None:
        self.used = self.drawn = self.culled = self.texels = 0
        self.poses: list[Array] = []
        """What goes on the shelf, which is so many `texels`."""
        self.draws: list[Draw] = []
        self.solid: list[Draw] = []
        self.decals: list[Draw] = []
        self.see_through: list[Draw] = []

    def reserve(self, count: int) -> int:
        """Room for so many instances. Returns the first."""
        start, self.used = self.used, self.used + count
        if self.used > len(self.placed):
            self.placed, self.extra, self.rows = (
                enlarged(a, 2 * self.used, start) for a in (self.placed, self.extra, self.rows)
            )
        self.rows[start : self.used] = 0
        return start

    def add(self, draw: Draw) -> None:
        """A piece that its model shows in several places gets an instance for each, for each entity."""
        if (places := draw.look.places) is not None:
            first, own = self.reserve(draw.count * len(places)), self.placed[draw.run]
            made = self.placed[first : self.used].reshape(draw.count, len(places), -1, 4)
            made[:, :, :3] = np.einsum("nkj,pij->npki", own[:, :TINT].reshape(-1, 3, 4), places)
            made[:, :, 3] = own[:, None, TINT:]
            for each in (self.rows, *[self.extra] * bool(draw.look.uses)):
                each[first : self.used] = each[draw.run].repeat(len(places), axis=0)
            draw = Draw(draw.look, first, self.used - first)
        self.draws.append(draw)

    def visible(
        self,
        table: ColumnTable,
        flags: tuple[Array, Array],
        looks: tuple[Array, Array, Array],
        spheres: Array,
        limits: Array,
        displacing: Array = _NO_FLAGS,
    ) -> Iterator[tuple[int, slice]]:
        """Pack what the request takes in, and give the key and the run of each group. See `cull`."""
        request, end, color = self.request, table.end, table["color"]
        if request.layers is not None and "layer" in table.columns:
            flags = flags[0][:end] & np.isin(table["layer"][:end], request.layers), flags[1]
        if request.spared_row:
            flags = flags[0][:end] & (table.row_of[:end] != request.spared_row), flags[1]
        if len(self._slots) < end:
            self._slots, self._keys = np.empty((2, 2 * end), np.int64)
        drawn, slots, keys = column_table(self.world, Transform)["drawn"], self._slots[:end], self._keys
        count, culled = cull(
            table.row_of,
            flags,
            looks,
            color,
            drawn,
            spheres,
            limits,
            displacing,
            *request.volume,
            slots,
            keys,
        )
        self.drawn, self.culled = self.drawn + count, self.culled + culled
        if count:
            ordered = np.sort(keys[:count])
            starts, first = _run_starts(ordered), self.reserve(count)
            eye, distinct = request.volume.eye, ordered[starts]
            pack(
                slots[:count],
                table.row_of,
                keys,
                distinct,
                starts + first,
                color,
                drawn,
                eye,
                LINEAR,
                self.placed,
                self.rows,
            )
            edges = [*(starts + first).tolist(), first + count]
            yield from zip(distinct.tolist(), map(slice, edges, edges[1:]), strict=False)

    def arrange(self) -> None:
        """Solid things by kind; then blended ones from far to near; then additive ones."""
        by_alpha: dict[str, list[Draw]] = {name: [] for name in ("opaque", "mask", "decal", "blend", "add")}
        for draw in self.draws:
            by_alpha[draw.look.alpha].append(draw)
        solid = by_alpha["opaque"] + by_alpha["mask"]
        if self.request.back is None:
            self.solid = [draw for draw in solid if not draw.look.material.unlit]
            return
        if not self.request.volume.zoom[
            1
        ]:  # in a parallel view, far things are too coarse to find normals from
            solid = [draw._replace(look=thin_out(draw.look, self.placed[draw.run])) for draw in solid]
        self.solid = sorted(
            solid, key=self._size
        )  # a ground or a backdrop goes last, when most of it is hidden
        self.decals, self.see_through = (
            by_alpha["decal"],
            self._far_to_near(by_alpha["blend"]) + by_alpha["add"],
        )

    def mark_entities(self) -> None:
        ids = internals(self.world).store.rows.ids[self.rows[: self.used]]
        self.extra[: self.used, MARKS + 2], self.extra[: self.used, MARKS + 3] = ids % ID_HALF, ids // ID_HALF

    def fingerprint(self) -> Any:
        """Equal for two lists that give the same shadow. One with a user's shader is like no other."""
        if any("VALUES" in draw.look.uses for draw in self.solid):
            return object()
        looks = [
            (d.look.geometry, d.look.material, d.look.alpha, self.placed[d.run].tobytes()) for d in self.solid
        ]
        return (
            looks,
            [each.tobytes() for each in self.poses],
            [self.extra[d.run].tobytes() for d in self.solid if "VARIED" in d.look.uses],
        )

    def _size(self, draw: Draw) -> float:
        return float(np.abs(self.placed[draw.start, 0:TINT:4]).max() * measures_of(draw.look.geometry).extent)

    def _far_to_near(self, draws: list[Draw]) -> list[Draw]:
        if not draws:
            return []
        source = np.concatenate([np.arange(draw.start, draw.start + draw.count) for draw in draws])
        which = np.arange(len(draws)).repeat([draw.count for draw in draws])
        # Depth is a sum over the twelve numbers of a matrix, so each draw is one product.
        weights = (
            np.outer(self.request.back or (), (*measures_of(d.look.geometry).centre, 1)).ravel()
            for d in draws
        )
        depth = np.concatenate(
            [self.placed[d.run, :TINT] @ w.astype(np.float32) for d, w in zip(draws, weights, strict=True)]
        )
        order = depth.argsort(kind="stable")
        which, source = which[order], source[order]
        if len(_run_starts(which)) > _FEW_RUNS:
            draws, kinds = self._on_one_sheet(draws)
            which = kinds[which]
        first, starts = self.reserve(len(order)), _run_starts(which)
        for each in (self.placed, self.rows, *[self.extra] * any(draw.look.uses for draw in draws)):
            each[first : self.used] = each.take(source, 0)
        runs = zip(
            which[starts].tolist(), starts.tolist(), np.diff(starts, append=len(order)).tolist(), strict=True
        )
        return [Draw(draws[i].look, first + start, count) for i, start, count in runs]

    def _on_one_sheet(self, draws: list[Draw]) -> tuple[list[Draw], Array]:
        """Sprites of several textures that are mingled would take a call for each run."""
        kinds, sprites = np.arange(len(draws)), [i for i, draw in enumerate(draws) if draw.look.billboard]
        sheet, windows = sheet_of([draws[i].look.material.texture for i in sprites])
        joined = [(i, window) for i, window in zip(sprites, windows, strict=True) if window is not None]
        for i, window in joined:
            own = self.extra[draws[i].run]
            if not draws[i].look.uses:
                own[:], own[:, WINDOW : WINDOW + 2] = 0, 1
            own[:, WINDOW : WINDOW + 4] = own[:, WINDOW : WINDOW + 4] * np.tile(window[:2], 2) + (
                0,
                0,
                *window[2:],
            )
            kinds[i] = len(draws)
        if not joined:
            return draws, kinds
        look = draws[joined[0][0]].look
        return [
            *draws,
            Draw(look._replace(material=replace(look.material, texture=sheet), uses=("WINDOWED",)), 0, 0),
        ], kinds


def _run_starts(values: Array) -> Array:
    return np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
