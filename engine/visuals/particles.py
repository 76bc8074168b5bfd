"""Particles: rows of one array, with no entity each."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from engine.assets.material import Image
from engine.assets.texture import Texture
from engine.core.component import ColumnComponent
from engine.core.kinds import Color, Vec3
from engine.errors import require
from engine.maths import quat, vec
from engine.maths.jit import kernel
from engine.maths.vec import Array
from engine.transform.chain import Poses, poses_of, world_map
from engine.transform.transform import Spatial
from engine.transform.world import World

MAX_PARTICLES = 200_000
# Where each quantity starts in a particle's row.
POSITION, VELOCITY, GRAVITY, DRAG, AGE, LIFE, SIZE, COLOR, END_COLOR, STYLE, WIDTH = (
    0,
    3,
    6,
    9,
    10,
    11,
    12,
    14,
    18,
    22,
    23,
)


class Emitter(Spatial, ColumnComponent):
    """Sends out `rate` particles a second, and `burst` more in the next tick.

    They leave at `velocity` (in the entity's space) plus up to `spread` m/s in any direction, from
    within `radius`. Each lives for `lifetime` seconds, less up to the share `variation`, while its
    colour goes from `color` to `end_color` and its size from `size` to `end_size`. `drag` is the
    rate at which it loses speed, per second. Particles live on in world space if the entity goes.
    With `once`, the entity despawns after its burst.
    """

    rate: float = 0.0
    burst: int = 0
    lifetime: float = 1.0
    variation: float = 0.3
    velocity: Vec3 = (0.0, 0.0, 0.0)
    spread: float = 1.0
    radius: float = 0.0
    gravity: Vec3 = (0.0, 0.0, 0.0)
    drag: float = 0.0
    color: Color = "white"
    end_color: Color = "#ffffff00"
    size: float = 0.2
    end_size: float = 0.2
    texture: Image | None = None
    alpha: Literal["blend", "add"] = "blend"
    once: bool = False
    _owed: float = 0.0


@dataclass(eq=False)
class Particles:
    """The resource that holds every live particle. Past 200,000, no more are born until some die."""

    _rows: Array = field(default_factory=lambda: np.zeros((0, WIDTH)))
    _styles: list[tuple[str | Texture | None, Literal["blend", "add"]]] = field(default_factory=list)
    _dt: float = 0.0

    def __post_init__(self) -> None:
        require(self._rows.shape[1:] == (WIDTH,) and self._rows.dtype == float, "the particles are damaged")

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def positions(self) -> Array:
        """Where each is in world space, oldest first."""
        return self._rows[:, POSITION : POSITION + 3].copy()


def simulate_particles(world: World, dt: float) -> None:
    """Age and move the particles, then let the emitters add theirs."""
    pool = world._resources.get(Particles)
    if pool:
        pool._rows = pool._rows[: _advance(pool._rows, dt)]
    if world._table(Emitter).count:
        _emit(world, world.resource(Particles), dt)


def _emit(world: World, pool: Particles, dt: float) -> None:
    table, rows = world._table(Emitter), world._rows_with(Emitter)
    owed = table["_owed"][rows] + table["rate"][rows] * dt
    owed = np.fmin(np.fmax(owed, 0), MAX_PARTICLES)
    steady = np.floor(owed + 1e-9)
    table["_owed"][rows] = owed - steady
    counts = steady.astype(np.int64) + table["burst"][rows].clip(0, MAX_PARTICLES)
    counts = np.diff(np.cumsum(counts).clip(max=MAX_PARTICLES - len(pool)), prepend=0)
    table["burst"][rows] = 0
    for entity in world._rows.ids[rows[table["once"][rows]]].tolist():
        world.despawn(entity)
    sources = rows.repeat(counts)
    if not len(sources):
        return
    born = np.zeros((len(sources), WIDTH))
    for start, name in (
        (VELOCITY, "velocity"),
        (GRAVITY, "gravity"),
        (COLOR, "color"),
        (END_COLOR, "end_color"),
    ):
        born[:, start : start + table[name].shape[1]] = table[name][sources]
    chance = world.random.random((len(sources), 7))
    for at, name in ((DRAG, "drag"), (SIZE, "size"), (SIZE + 1, "end_size")):
        born[:, at] = table[name][sources]
    born[:, LIFE] = np.fmax(
        table["lifetime"][sources] * (1 - table["variation"][sources] * chance[:, 6]), 1e-9
    )
    codes = table["texture"][sources] * 2 + table["alpha"][sources]
    for code in dict.fromkeys(codes[np.cumsum(counts)[counts > 0] - 1].tolist()):
        style = table.pools["texture"].values[code // 2], table.pools["alpha"].values[code % 2]
        if style not in pool._styles:
            pool._styles.append(style)
        born[codes == code, STYLE] = pool._styles.index(style)
    _launch(born, sources, chance, table["radius"], table["spread"], poses_of(world._transforms))
    pool._rows, pool._dt = np.concatenate([pool._rows, born]), dt


@kernel
def _launch(born: Array, sources: Array, chance: Array, radius: Array, spread: Array, poses: Poses) -> None:
    """position = emitter + a point in a ball; velocity = turned velocity + a point in a ball."""
    for i, row in enumerate(sources):
        m = world_map(poses, row)
        facing = quat.looking(vec.mul(m[2], -1.0), m[1], quat.IDENTITY)
        velocity = quat.rotate(facing, (born[i, VELOCITY], born[i, VELOCITY + 1], born[i, VELOCITY + 2]))
        for start, base, reach in ((POSITION, m[3], radius[row]), (VELOCITY, velocity, spread[row])):
            y, angle = 2 * chance[i, start] - 1, 2 * math.pi * chance[i, start + 1]
            ring = math.sqrt(1 - y * y)
            way = (ring * math.cos(angle), y, ring * math.sin(angle))
            point = vec.add(base, vec.mul(way, reach * chance[i, start + 2] ** (1 / 3)))
            born[i, start], born[i, start + 1], born[i, start + 2] = point


@kernel
def _advance(rows: Array, dt: float) -> int:
    """v = (v + gravity dt) / (1 + drag dt); p += v dt. Packs the living to the front, and counts them."""
    alive = 0
    for i in range(len(rows)):
        rows[i, AGE] += dt
        if rows[i, AGE] >= rows[i, LIFE] - 1e-9:
            continue
        for k in range(3):
            rows[i, VELOCITY + k] = (rows[i, VELOCITY + k] + rows[i, GRAVITY + k] * dt) / (
                1 + rows[i, DRAG] * dt
            )
            rows[i, POSITION + k] += rows[i, VELOCITY + k] * dt
        if alive != i:
            for k in range(WIDTH):
                rows[alive, k] = rows[i, k]
        alive += 1
    return alive
