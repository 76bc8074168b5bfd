"""Particles: rows of one array, with no entity each."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from engine.assets.material import Image
from engine.assets.texture import Texture
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints
from engine.ecs.base_world import column_table, internals
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Color, Vec3
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.errors import require
from engine.maths import functions, quat, vec
from engine.maths.vec import Array

MAX_PARTICLES = 200_000
_FEW_STYLES = 16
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
    _: KW_ONLY
    burst: int = 0
    once: bool = False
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


class ParticleData(NamedTuple):
    """What is needed to draw them: their rows, each style's texture and blending, and the last step."""

    rows: Array
    styles: list[tuple[str | Texture | None, Literal["blend", "add"]]]
    dt: float


def particles_of(world: World) -> ParticleData | None:
    """The live particles, if there are any."""
    pool = internals(world).resources.get(Particles)
    return ParticleData(pool._rows, pool._styles, pool._dt) if pool else None


def simulate_particles(world: World, dt: float) -> None:
    """Age and move the particles, then let the emitters add theirs."""
    pool = internals(world).resources.get(Particles)
    if pool:
        pool._rows = pool._rows[: _advance(pool._rows, dt)]
    if pool is not None and len(pool._styles) > _FEW_STYLES:
        _drop_unused_styles(pool)
    if column_table(world, Emitter).count:
        _emit(world, world.resource(Particles), dt)


def _drop_unused_styles(pool: Particles) -> None:
    """Each holds on to a texture."""
    styles = pool._rows[:, STYLE].astype(np.int64)
    used = np.bincount(styles, minlength=len(pool._styles)) > 0
    if not used.all():
        pool._rows[:, STYLE] = (used.cumsum() - 1)[styles]
        pool._styles = [style for style, in_use in zip(pool._styles, used, strict=True) if in_use]


def _emit(world: World, pool: Particles, dt: float) -> None:
    table, entities, rows, slots = members(world, Emitter)
    owed = table["_owed"][slots] + table["rate"][slots] * dt
    owed = np.fmin(np.fmax(owed, 0), MAX_PARTICLES)
    steady = np.floor(owed + 1e-9)
    table["_owed"][slots] = owed - steady
    counts = steady.astype(np.int64) + table["burst"][slots].clip(0, MAX_PARTICLES)
    counts = np.diff(np.cumsum(counts).clip(max=MAX_PARTICLES - len(pool)), prepend=0)
    table["burst"][slots] = 0
    if (spent := table["once"][slots]).any():
        world.despawn_many(entities[spent])
    sources = slots.repeat(counts)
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
    _launch(
        born,
        rows.repeat(counts),
        chance,
        table["radius"][sources],
        table["spread"][sources],
        poses_of(column_table(world, Transform)),
    )
    pool._rows, pool._dt = np.concatenate([pool._rows, born]), dt


@kernel
def _launch(
    born: FloatRows, rows: Ints, chance: FloatRows, radius: Floats, spread: Floats, poses: Poses
) -> None:
    """position = emitter + a point in a ball; velocity = turned velocity + a point in a ball."""
    for i, row in enumerate(rows):
        m = world_affine(poses, row)
        facing = quat.facing(vec.scale(m[2], -1.0), m[1], quat.IDENTITY)
        velocity = quat.rotate((born[i, VELOCITY], born[i, VELOCITY + 1], born[i, VELOCITY + 2]), facing)
        for start, base, reach in ((POSITION, m[3], radius[i]), (VELOCITY, velocity, spread[i])):
            y, angle = 2 * chance[i, start] - 1, 2 * math.pi * chance[i, start + 1]
            ring = math.sqrt(1 - y * y)
            way = (ring * functions.cos(angle), y, ring * functions.sin(angle))
            point = vec.add(base, vec.scale(way, reach * functions.pow(chance[i, start + 2], 1 / 3)))
            born[i, start], born[i, start + 1], born[i, start + 2] = point


@kernel
def _advance(rows: FloatRows, dt: float) -> int:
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
