"""Particles. Each is a row of one array, and not an entity."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.assets.material import Image
from engine.assets.texture import Texture
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent
from engine.ecs.effect_gate import EffectGate, SpeculationHooks
from engine.ecs.hierarchy.ancestors import Poses, world_affine
from engine.ecs.hierarchy.poses import poses_by_row
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import Color, Vec3
from engine.ecs.tables import Table, members, table_of
from engine.ecs.world import World
from engine.errors import require
from engine.maths import functions, quat, vec
from engine.maths.vec import V3, Array

MAX_PARTICLES = 200_000
_STYLES_BEFORE_PRUNING = 16
_SEED = 0x5EED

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

# A new particle draws seven random numbers: three for its position, three for its velocity, one for its life.
_RANDOM_POSITION = 0
_RANDOM_VELOCITY = 3
_RANDOM_LIFE = 6
_RANDOM_WIDTH = 7

_SHORTEST_LIFE = 1e-9
_ALPHA_COUNT = 2
"""The pool of `Emitter.alpha` has so many values."""

_BURST = np.dtype(
    [
        ("row", np.int32),
        ("slot", np.int32),
        ("count", np.int32),
        ("from_burst", np.int32),  # how many of them `Emitter.burst` asked for, and not `rate`
        ("look", np.int32),  # its indices in the pools of `texture` and `alpha`, as one number
        ("style", np.int32),
    ],
    align=True,
)
"""The particles that one emitter sends out in one tick."""
_Bursts: TypeAlias = Annotated[Array, ArrayType(_BURST, 1)]
_Colors: TypeAlias = Annotated[Array, ArrayType(np.float32, 2)]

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


@dataclass(eq=False)
class ParticleChance:
    """The resource from which particles draw their chance, so that they leave `world.random` alone."""

    generator: "np.random.Generator" = field(default_factory=lambda: np.random.default_rng(_SEED))


class _OnlineParticles(Particles):
    """The pool during online play. Each machine has its own, which no snapshot holds and no rollback ages."""

    __transient__: ClassVar[bool] = True

    def __init__(self, pool: Particles) -> None:
        super().__init__(pool._rows, pool._styles, pool._dt)
        self._chance = ParticleChance()


class ParticleRollback(SpeculationHooks):
    """Takes the particles out of the state for as long as ticks may be taken back."""

    def __init__(self, world: World) -> None:
        self._internals = internals(world)

    def on_begin(self) -> None:
        resources = self._internals.resources
        resources.pop(ParticleChance, None)
        if Particles in resources:
            resources[Particles] = _OnlineParticles(resources[Particles])

    def on_end(self) -> None:
        resources = self._internals.resources
        if (pool := resources.get(Particles)) is not None:
            resources[Particles] = Particles(pool._rows, pool._styles, pool._dt)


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
    core = internals(world)
    pool = core.resources.get(Particles)
    if core.effects.is_speculating and not isinstance(pool, _OnlineParticles):
        pool = core.resources[Particles] = _OnlineParticles(pool or Particles())
    if pool and not core.effects.is_rolling_back:
        alive = _advance(pool._rows, dt)
        pool._rows = pool._rows[:alive]
    if pool is not None and len(pool._styles) > _STYLES_BEFORE_PRUNING:
        pool._drop_unused_styles()
    if table_of(world, Emitter).count:
        _emit(world, world.resource(Particles), dt)


class _EmitterColumns(NamedTuple):
    """The columns of Emitter, by slot. `texture` and `alpha` hold indices into pools of values."""

    rate: Floats
    burst: Longs
    once: Flags
    lifetime: Floats
    variation: Floats
    velocity: FloatRows
    spread: Floats
    radius: Floats
    gravity: FloatRows
    drag: Floats
    color: _Colors
    end_color: _Colors
    size: Floats
    end_size: Floats
    texture: Ints
    alpha: Ints
    owed: Floats


def _emit(world: World, pool: Particles, dt: float) -> None:
    """Add the particles that are born in this tick."""
    table, entities, rows, slots = members(world, Emitter)
    emitters = table.columns_as(_EmitterColumns)
    bursts = np.empty(slots.size, _BURST)
    old_count = len(pool._rows)
    burst_count, born_count, has_spent = _take_bursts(
        rows, slots, emitters, dt, MAX_PARTICLES - old_count, bursts
    )
    bursts = bursts[:burst_count]
    gate = internals(world).effects
    if born_count and gate.is_speculating:
        bursts = _not_yet_shown(bursts, table, poses_by_row(world), gate)
        born_count = int(bursts["count"].sum())
    if born_count:
        _choose_styles(bursts, pool, table)
        particles = np.empty((old_count + born_count, WIDTH))
        particles[:old_count] = pool._rows
        chance = pool._chance if isinstance(pool, _OnlineParticles) else world.resource(ParticleChance)
        randoms = chance.generator.random((born_count, _RANDOM_WIDTH))
        _launch(bursts, emitters, randoms, poses_by_row(world), particles[old_count:])
        pool._rows = particles
        pool._dt = dt
    if has_spent:
        world.despawn_many(entities[emitters.once[slots]])


def _not_yet_shown(bursts: Array, emitters: Table, poses: Poses, gate: EffectGate) -> Array:
    """The bursts of a tick that may have run before, less the particles that an earlier run sent out."""
    assert gate.speculation
    counts = bursts["count"]
    from_burst = bursts["from_burst"]
    if gate.is_rolling_back:
        counts[:] = from_burst
    for index in from_burst.nonzero()[0].tolist():
        slot = bursts["slot"].item(index)
        _, _, _, place = world_affine(poses, bursts["row"].item(index))
        kind = Emitter, emitters["color"][slot].tobytes(), emitters["end_color"][slot].tobytes()
        if not gate.speculation.is_new(kind, place):
            counts[index] -= from_burst[index]
    return bursts[counts > 0]


def _choose_styles(bursts: Array, pool: Particles, emitters: Table) -> None:
    looks = bursts["look"]
    for look in dict.fromkeys(looks.tolist()):
        texture = emitters.pools["texture"].values[look // _ALPHA_COUNT]
        alpha = emitters.pools["alpha"].values[look % _ALPHA_COUNT]
        bursts["style"][looks == look] = pool._index_of_style((texture, alpha))


@kernel
def _take_bursts(
    rows: Ints, slots: Ints, emitters: _EmitterColumns, dt: float, room: int, bursts: _Bursts
) -> tuple[int, int, bool]:
    """List the emitters that send out particles now, which uses up each `burst`. The first get the `room`.

    Returns how many do, how many particles that makes, and whether any emitter is to despawn.
    """
    burst_count = 0
    born_count = 0
    has_spent = False
    for i, slot in enumerate(slots):
        owed = emitters.owed[slot] + emitters.rate[slot] * dt
        owed = min(owed, MAX_PARTICLES) if owed > 0 else 0.0  # NaN counts as 0.
        from_rate = math.floor(owed + 1e-9)
        emitters.owed[slot] = owed - from_rate
        count = min(from_rate + min(max(emitters.burst[slot], 0), MAX_PARTICLES), room - born_count)
        emitters.burst[slot] = 0
        has_spent |= emitters.once[slot]
        if count > 0:
            burst = bursts[burst_count]
            burst.row = rows[i]
            burst.slot = slot
            burst.count = count
            burst.from_burst = max(count - from_rate, 0)
            burst.look = emitters.texture[slot] * _ALPHA_COUNT + emitters.alpha[slot]
            burst_count += 1
            born_count += count
    return burst_count, born_count, has_spent


@kernel
def _launch(
    bursts: _Bursts, emitters: _EmitterColumns, randoms: FloatRows, poses: Poses, born: FloatRows
) -> None:
    """Put each new particle near its emitter, with its velocity turned into world space."""
    first = 0
    for burst in bursts:
        slot = burst.slot
        _, up, back, origin = world_affine(poses, burst.row)
        rotation = quat.facing(vec.scale(back, -1.0), up, quat.IDENTITY)
        velocity = quat.rotate(vec.load(emitters.velocity, slot), rotation)
        for i in range(first, first + burst.count):
            offset = _point_in_ball(_read_vector(randoms, i, _RANDOM_POSITION), emitters.radius[slot])
            scatter = _point_in_ball(_read_vector(randoms, i, _RANDOM_VELOCITY), emitters.spread[slot])
            life = emitters.lifetime[slot] * (1 - emitters.variation[slot] * randoms[i, _RANDOM_LIFE])
            _write_vector(born, i, POSITION, vec.add(origin, offset))
            _write_vector(born, i, VELOCITY, vec.add(velocity, scatter))
            born[i, AGE] = 0.0
            born[i, LIFE] = life if life > _SHORTEST_LIFE else _SHORTEST_LIFE
            born[i, STYLE] = burst.style
            _copy_settings(emitters, slot, born, i)
        first += burst.count


def _copy_settings(emitters: _EmitterColumns, slot: int, born: Array, i: int) -> None:
    """Give a new particle the fields of its Emitter that it takes as they are."""
    _write_vector(born, i, GRAVITY, vec.load(emitters.gravity, slot))
    born[i, DRAG] = emitters.drag[slot]
    born[i, SIZE] = emitters.size[slot]
    born[i, END_SIZE] = emitters.end_size[slot]
    for channel in range(4):
        born[i, COLOR + channel] = emitters.color[slot, channel]
        born[i, END_COLOR + channel] = emitters.end_color[slot, channel]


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
