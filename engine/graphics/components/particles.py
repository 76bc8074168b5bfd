"""Particles. Each is a row of one array, and not an entity."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple, TypeAlias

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
from engine.ecs.tables import Table, members
from engine.ecs.world import World
from engine.errors import require
from engine.maths import functions, quat, vec
from engine.maths.vec import V3, Array

MAX_PARTICLES = 200_000
_STYLES_BEFORE_PRUNING = 16

# The first column of each quantity in a particle's row. Saves hold these rows, so the layout is fixed.
POSITION = 0
VELOCITY = 3
GRAVITY = 6
DRAG = 9
AGE = 10
LIFE = 11
SIZE = 12
END_SIZE = 13
COLOR = 14
END_COLOR = 18
STYLE = 22
WIDTH = 23

_COPIED_VECTORS = {"velocity": VELOCITY, "gravity": GRAVITY, "color": COLOR, "end_color": END_COLOR}
_COPIED_NUMBERS = {"drag": DRAG, "size": SIZE, "end_size": END_SIZE}
"""The fields of an Emitter that a new particle takes as they are, and the columns where they go."""

# A new particle draws seven random numbers: three for its position, three for its velocity, one for its life.
_RANDOM_POSITION = 0
_RANDOM_VELOCITY = 3
_RANDOM_LIFE = 6
_RANDOM_WIDTH = 7

ParticleStyle: TypeAlias = tuple[str | Texture | None, Literal["blend", "add"]]
"""A texture and a way of blending. A particle's STYLE is an index into a list of these."""


class Emitter(Spatial, ColumnComponent):
    """Sends out particles. They are in world space, and live on if the entity is despawned."""

    rate: float = 0.0
    """The particles that it sends out each second."""
    _: KW_ONLY
    burst: int = 0
    """More particles to send out in the next tick, which sets this back to 0."""
    once: bool = False
    """Whether the entity despawns after its burst."""
    lifetime: float = 1.0
    """The most seconds that a particle lives."""
    variation: float = 0.3
    """Each particle's life is shortened at random, by up to this share of `lifetime`."""
    velocity: Vec3 = (0.0, 0.0, 0.0)
    """The velocity at which particles leave, along the entity's own axes."""
    spread: float = 1.0
    """Each gets a random velocity on top of that, of up to this many m/s in any direction."""
    radius: float = 0.0
    """Particles start at random places within this many metres of the entity."""
    gravity: Vec3 = (0.0, 0.0, 0.0)
    """Their acceleration, in world space."""
    drag: float = 0.0
    """The rate at which they lose speed, per second."""
    color: Color = "white"
    """A particle's colour at its birth."""
    end_color: Color = "#ffffff00"
    """The colour that it has reached when it dies."""
    size: float = 0.2
    """A particle's width at its birth, in metres."""
    end_size: float = 0.2
    """The width that it has reached when it dies."""
    texture: Image | None = None
    """The picture on each particle, or None for a soft round spot."""
    alpha: Literal["blend", "add"] = "blend"
    """Whether a particle covers what is behind it ("blend") or adds its light to that ("add")."""
    _owed: float = 0.0
    """The fraction of a particle that `rate` has built up, which carries over to the next tick."""


@dataclass(eq=False)
class Particles:
    """The resource that holds every live particle. Past 200,000, no more are born until some die."""

    _rows: Array = field(default_factory=lambda: np.zeros((0, WIDTH)))
    _styles: list[ParticleStyle] = field(default_factory=list)
    _dt: float = 0.0

    def __post_init__(self) -> None:
        require(self._rows.shape[1:] == (WIDTH,) and self._rows.dtype == float, "the particles are damaged")

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def positions(self) -> Array:
        """Where each is in world space, oldest first."""
        return self._rows[:, POSITION : POSITION + 3].copy()

    def _index_of_style(self, style: ParticleStyle) -> int:
        if style not in self._styles:
            self._styles.append(style)
        return self._styles.index(style)

    def _drop_unused_styles(self) -> None:
        """Forget the styles that no particle has, since each keeps a texture alive."""
        indices = self._rows[:, STYLE].astype(np.int64)
        used = np.bincount(indices, minlength=len(self._styles)) > 0
        if not used.all():
            new_indices = used.cumsum() - 1
            self._rows[:, STYLE] = new_indices[indices]
            self._styles = [style for style, is_used in zip(self._styles, used, strict=True) if is_used]


class ParticleData(NamedTuple):
    """What the renderer needs to draw the particles."""

    rows: Array
    styles: list[ParticleStyle]
    dt: float
    """The length of a tick, for drawing them between two ticks."""


def particles_of(world: World) -> ParticleData | None:
    """The live particles, if there are any."""
    pool = internals(world).resources.get(Particles)
    return ParticleData(pool._rows, pool._styles, pool._dt) if pool else None


def simulate_particles(world: World, dt: float) -> None:
    """Age and move the particles, then let the emitters add theirs."""
    pool = internals(world).resources.get(Particles)
    if pool:
        alive = _advance(pool._rows, dt)
        pool._rows = pool._rows[:alive]
    if pool is not None and len(pool._styles) > _STYLES_BEFORE_PRUNING:
        pool._drop_unused_styles()
    if column_table(world, Emitter).count:
        _emit(world, world.resource(Particles), dt)


def _emit(world: World, pool: Particles, dt: float) -> None:
    """Add the particles that are born in this tick."""
    emitters, entities, rows, slots = members(world, Emitter)
    counts = _take_counts(emitters, slots, dt, room=MAX_PARTICLES - len(pool))
    is_spent = emitters["once"][slots]
    if is_spent.any():
        world.despawn_many(entities[is_spent])
    sources = slots.repeat(counts)  # the slot of each new particle's emitter
    if not len(sources):
        return

    born = _rows_from_emitters(emitters, sources)
    randoms = world.random.random((len(sources), _RANDOM_WIDTH))
    share_of_lifetime = 1 - emitters["variation"][sources] * randoms[:, _RANDOM_LIFE]
    born[:, LIFE] = np.fmax(emitters["lifetime"][sources] * share_of_lifetime, 1e-9)
    _set_styles(born, pool, emitters, sources, counts)
    poses = poses_of(column_table(world, Transform))
    _launch(
        born, rows.repeat(counts), randoms, emitters["radius"][sources], emitters["spread"][sources], poses
    )
    pool._rows = np.concatenate([pool._rows, born])
    pool._dt = dt


def _take_counts(emitters: Table, slots: Array, dt: float, room: int) -> Array:
    """How many particles each emitter sends out now, which uses up its burst. The first get the `room`."""
    owed = emitters["_owed"][slots] + emitters["rate"][slots] * dt
    owed = np.fmin(np.fmax(owed, 0), MAX_PARTICLES)  # unlike `clip`, these turn NaN into 0
    from_rate = np.floor(owed + 1e-9)
    emitters["_owed"][slots] = owed - from_rate
    wanted = from_rate.astype(np.int64) + emitters["burst"][slots].clip(0, MAX_PARTICLES)
    emitters["burst"][slots] = 0
    running_total = np.cumsum(wanted).clip(max=room)
    return np.diff(running_total, prepend=0)


def _rows_from_emitters(emitters: Table, sources: Array) -> Array:
    born = np.zeros((len(sources), WIDTH))
    for name, start in _COPIED_VECTORS.items():
        vectors = emitters[name][sources]
        born[:, start : start + vectors.shape[1]] = vectors
    for name, column in _COPIED_NUMBERS.items():
        born[:, column] = emitters[name][sources]
    return born


def _set_styles(born: Array, pool: Particles, emitters: Table, sources: Array, counts: Array) -> None:
    """Give each new particle its emitter's style."""
    # These two columns hold indices into pools of values, and `alpha` has only two.
    codes = emitters["texture"][sources] * 2 + emitters["alpha"][sources]
    last_of_each_emitter = np.cumsum(counts)[counts > 0] - 1
    for code in dict.fromkeys(codes[last_of_each_emitter].tolist()):
        texture = emitters.pools["texture"].values[code // 2]
        alpha = emitters.pools["alpha"].values[code % 2]
        born[codes == code, STYLE] = pool._index_of_style((texture, alpha))


@kernel
def _launch(
    born: FloatRows, emitter_rows: Ints, randoms: FloatRows, radius: Floats, spread: Floats, poses: Poses
) -> None:
    """Put each new particle near its emitter, and turn its velocity into world space."""
    for i, row in enumerate(emitter_rows):
        _, up, back, origin = world_affine(poses, row)
        rotation = quat.facing(vec.scale(back, -1.0), up, quat.IDENTITY)
        velocity = quat.rotate(_read_vector(born, i, VELOCITY), rotation)
        offset = _point_in_ball(_read_vector(randoms, i, _RANDOM_POSITION), radius[i])
        scatter = _point_in_ball(_read_vector(randoms, i, _RANDOM_VELOCITY), spread[i])
        _write_vector(born, i, POSITION, vec.add(origin, offset))
        _write_vector(born, i, VELOCITY, vec.add(velocity, scatter))


def _point_in_ball(randoms: V3, radius: float) -> V3:
    """Turn three random numbers from 0 to 1 into a point that is equally likely anywhere in a ball."""
    for_height, for_angle, for_distance = randoms
    y = 2 * for_height - 1
    angle = 2 * math.pi * for_angle
    ring = math.sqrt(1 - y * y)
    direction = (ring * functions.cos(angle), y, ring * functions.sin(angle))
    return vec.scale(direction, radius * functions.pow(for_distance, 1 / 3))


def _read_vector(rows: Array, i: int, start: int) -> V3:
    return rows[i, start], rows[i, start + 1], rows[i, start + 2]


def _write_vector(rows: Array, i: int, start: int, vector: V3) -> None:
    rows[i, start], rows[i, start + 1], rows[i, start + 2] = vector


@kernel
def _advance(rows: FloatRows, dt: float) -> int:
    """Age and move each particle. Pack the living ones to the front, and return how many they are."""
    alive = 0
    for i in range(len(rows)):
        rows[i, AGE] += dt
        if rows[i, AGE] >= rows[i, LIFE] - 1e-9:
            continue
        damping = 1 + rows[i, DRAG] * dt
        for axis in range(3):
            speed = (rows[i, VELOCITY + axis] + rows[i, GRAVITY + axis] * dt) / damping
            rows[i, VELOCITY + axis] = speed
            rows[i, POSITION + axis] += speed * dt
        if alive != i:
            for column in range(WIDTH):
                rows[alive, column] = rows[i, column]
        alive += 1
    return alive
