"""Seeded random systems that reach beyond their entity, with sums, spawns, searches, scenery and tables.

Each must leave the same world when it is compiled, on any number of threads, as when it runs as Python.
To try many:  python tests/helpers/made_up_rules.py FIRST_SEED COUNT
"""

import enum
import re
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from grammar import Grammar, try_seeds
from threaded import on_threads

import engine
from engine import (
    App,
    Collider,
    ColumnComponent,
    Entity,
    FloatArray,
    IntArray,
    Terrain,
    Transform,
    Vec3,
)

THREAD_COUNTS = (1, 2, 3, 8)
TICKS = 3


class Job(enum.Enum):
    DIG = 1
    GUARD = 2


class Ant(ColumnComponent):
    team: int = 0
    health: float = 10.0
    hits: int = 0
    push: Vec3 = (0.0, 0.0, 0.0)
    target: Entity | None = None
    bag: IntArray = (0,) * 5
    moods: FloatArray = (0.5,) * 3
    job: Job = Job.DIG

    def hurt(self, amount):
        self.health -= amount
        self.hits += 1


class Armour(ColumnComponent):
    strength: float = 1.0


class Crumb(ColumnComponent):
    source: Entity | None = None
    size: float = 1.0
    count: int = 0
    drift: Vec3 = (0.0, 0.0, 0.0)
    seeds: IntArray = (0, 0, 0)
    job: Job = Job.DIG
    label: str = "crumb"
    is_fresh: bool = False


class Young: ...


class Marked: ...


@dataclass
class Note:
    size: float
    count: int = 0
    at: Vec3 = (0.0, 0.0, 0.0)


@dataclass
class Heard:
    what: object
    size: float = 0.0


class Caste(NamedTuple):
    bite: float
    legs: int


def ramp(shape, dtype=float):
    """A grid whose numbers differ."""
    numbers = np.arange(np.prod(shape)) % 7 * 1.3 + 60
    return numbers.reshape(shape).astype(dtype)


@dataclass
class Tribe:
    stores: list[float]
    trail: np.ndarray
    centre: np.ndarray
    score: float = 0.1
    wins: int = 0

    def win(self, amount):
        self.score += amount


class Nest:
    """It has every kind of place for a sum. Some can be reached in two ways."""

    def __init__(self):
        self.food = 0
        self.kills = 0
        self.counts = [0, 5, -2]
        self.mixed = [1, 0.1, 2**40]
        self.long = [0.1] * 20
        repeated_row = [0, 0.1, 0]
        self.rows = [repeated_row, [0, 0.1, 0], repeated_row]
        self.by_job = {Job.DIG: 0, Job.GUARD: 0.1}
        self.by_team = {0: 0.1, 1: 0, 2: 0}
        self.tribes = [Tribe([0.1, 0, 2.5], ramp((3, 6)), ramp(3)) for _ in range(3)]
        self.leader = self.tribes[1]
        self.layers = [ramp((3, 6)) for _ in range(3)]
        self.goals = [ramp(3) for _ in range(3)]
        self.wind = ramp(3)
        self.scent = ramp((6, 6))
        self.smell = self.scent
        self.heat = ramp((6, 6), np.float32).T
        self.flow = ramp((6, 6, 3))
        self.visits = ramp((6, 6), np.int64)
        self.wear = ramp((6, 6), np.int16)
        self.paint = ramp((6, 6), np.uint8)


SHOWN = (Ant, Armour, Crumb, Note, Transform)
CASTES = [Caste(0.7, 6), Caste(1e-3, 4), Caste(1e6 / 3, 8)]
START = """\
def made(
    entity: Entity, transform: Transform, ant: Ant, armour: Armour | None, young: Young | None,
    ants: Others[Ant], nest: Nest, scenery: Scenery, random: Random, commands: Commands, dt: float, tick: int,
):
    here = transform.position
    v = here * 0.5
    a, n = ant.health / 7, ant.hits % 5
    other = ants.nearest(here)
"""
END = """\
    commands.emit(Heard((a, n, other, v, ant.push)))
    v[0] = 0
    ant.push[0] += 0.1
"""

# X is any number, N a whole one, I an index from 0 to 2, T a test and V a vector. E is another ant's id,
# A that ant, G a grid of floats, W one of whole numbers, R a tribe, and C and D components to spawn.
EXPRESSIONS = {
    "X": (
        "a; a; ant.health; 0.1; dt; here[0]; n; 2; ant.moods[1]; nest.food; random.uniform(); entity / 3",
        "N; (X + X); (X * 0.37); (X if T else X); A.health; A.moods[I]; A.push[I]; G[I, I]; R.score;"
        "R.stores[I]; nest.rows[I][I]; nest.by_job[ant.job]; CASTES[I].bite; G[I:4, 1:].max(); G[:, I].sum();"
        "(armour.strength if armour else 0.3); np.interp(X, (0, 1, 5), (3, -1, 0.1)); scenery.height(here);"
        "min(scenery.raycast(here, V), 9.0); random.choice((0.1, 2, 7.5)); random.choice(CASTES).bite",
    ),
    "N": (
        "n; 1; -1; 2; ant.team; tick; ant.bag[1]",
        "(N + N); (N if T else N); A.hits % 4; A.bag[I] % 3; nest.kills % 3; nest.counts[I] % 4; len(ants);"
        "CASTES[I].legs; int(W[I, I]) % 3; int((W[:I, 2:] > 62).sum()); random.choice([1, 3, -2])",
    ),
    "I": ("0; 1; 2; ant.team; ant.team; entity % 3", "int(N) % 3; random.integer(0, 3)"),
    "T": (
        "(entity % 2); (ant.team == 1); (armour is None); (young is not None); ant.target",
        "(X < X); (not T); (T and T); (ant.target in ants); (A.job is Job.DIG); (A.target is None);"
        "scenery.is_clear(here, ants.position(E))",
    ),
    "V": (
        "here; v; ant.push; ant.moods; nest.wind; random.direction()",
        "(V * X); (V + V); A.push; ants.position(E); nest.flow[I, I]; scenery.normal(here); R.centre;"
        "np.array((X, 0.1, X))",
    ),
    "E": (
        "other",
        "(ant.target or other); ants.nearest(here, where=lambda each: each.team != ant.team);"
        "(ants.nearest(here, 3.0, where=lambda each: each.health > a and each.bag[0] < 2) or other)",
    ),
    "A": ("ants[other]", "ants[E]"),
    "G": (
        "nest.scent; nest.smell; nest.heat",
        "R.trail; nest.layers[I]; (nest.scent if T else nest.smell); nest.scent[1:, ::2]",
    ),
    "W": ("nest.visits; nest.wear; nest.paint", "nest.visits[::-1]; nest.wear[1:4]"),
    "R": ("nest.tribes[I]; nest.leader", "nest.tribes[I]; (nest.leader if T else nest.tribes[0])"),
    "C": (
        "Crumb; Crumb(entity, X); Crumb(size=X, count=N, is_fresh=bool(T))",
        "Crumb(ant.target, drift=V, job=ant.job); Crumb(E, seeds=(N, 1, N), label='big' if T else 'small');"
        "Crumb(seeds=ant.bag[:3], job=random.choice(Job)); (Crumb(size=X) if T else Armour(X));"
        "Armour(armour.strength if armour else 2.5); Note(a, N); Note(X, at=V)",
    ),
    "D": (
        "Marked; Marked(); Transform(V); transform",
        "Transform(here, (X, 1, 0, 2), scale=2); Mesh('cube', 'gold' if T else 'red'); Young;"
        "Mesh(color=(entity % 4 / 4, 0, 1))",
    ),
}
OWN_CHANGES = (
    "a = X; n = N; v[I] = X; other = E; ant.health += X; ant.target = E; ant.bag[I] = N; ant.moods = V;"
    "ant.job = random.choice(Job); transform.position[1] = scenery.height(here) + 1"
)
SUMS = (
    "A.health -= X; A.hits += N; A.push += V; A.push[I] -= X; A.bag[I] += N; A.bag += ant.bag; A.moods -= X;"
    "A.moods[1:] += V[:2]; A.hurt(X); nest.food += X; nest.kills -= N; nest.counts[I] += N;"
    "nest.mixed[I] += N; nest.mixed[I] -= X; nest.long[entity % 20] += X; nest.rows[I][I] += X;"
    "nest.by_job[ant.job] += X; nest.by_team[I] -= X; R.score += X; R.wins += N; R.win(X); R.stores[I] += X;"
    "R.centre += V; R.centre[I] -= X; nest.wind += V; nest.wind[I] += X; nest.flow[I, I] += V;"
    "nest.flow[I, :2, I] -= X; G[I, I] += X; G[I][I] -= X; G[I] += X; G[I:3, :I] += X; W[I, I] += N;"
    "W[I, 1:3] -= N; nest.layers[I] += X; nest.goals[I] -= V"
)
COMMANDS = (
    "commands.spawn(C); commands.spawn(C, D); commands.spawn(D, C, parent=entity);"
    "commands.spawn(C, parent=E if T else None); commands.spawn(D, parent=ant.target);"
    "commands.spawn(ant, Marked); commands.spawn(A, D, Armour(2) if T else Note(0.5));"
    "commands.emit(Heard(V, N)); commands.emit(Heard(X, X), after=I * dt); commands.emit(Heard(ant.target));"
    "commands.add(E, Young); commands.add(E, ant);"
    "commands.remove(entity, Armour); commands.add(entity, Armour(X));"
    "commands.add(entity, Note(X, at=V)); commands.add(entity, Crumb(E, drift=V));"
    "commands.despawn(E if entity % 7 == 0 else None)"
)
HEADERS = (
    "if T:; if T:; if entity == 5:; for n in range(I):; for other, place, near in ants.within(here, 2.5):;"
    "if ant.target:; if armour:"
)
NEIGHBOURS = (
    "for _, place, near in ants.within(here, 3.0): near.hurt(place[0] * X);"
    "for _, _, near in ants.within(V, 4.0): near.bag[I] += near.team;"
    "for _, place, near in ants.within(here, 2.0): near.push -= place - here"
)
GRAMMAR = Grammar(EXPRESSIONS, ";".join([OWN_CHANGES, SUMS, COMMANDS, NEIGHBOURS]), HEADERS)


class Trial(NamedTuple):
    """A function's text, and the world and the schedule to try it in."""

    source: str
    ant_count: int
    every: int


def trial_of(seed):
    """With few ants, spawns are made one by one. With many, they are made as arrays."""
    return Trial(START + GRAMMAR.body(seed, 4, 7) + END, (9, 32)[seed % 2], (1, 1, 2, 2)[seed % 4])


def populate(world, count):
    """The ants' rows are out of id order, and some of their targets have gone."""
    dice = np.random.default_rng(count)
    world.add_resource(Nest())
    gone = world.spawn_many(4, Transform(), Ant())
    for number in range(count):
        if number == count // 2:
            world.despawn_many(gone)
        ant = Ant(number % 3, dice.uniform(1, 9), number, dice.normal(size=3), job=Job(number % 2 + 1))
        ant.bag = dice.integers(0, 4, 5)
        ant.target = gone[0] + number * 5 % (number + 4) if number < count // 2 else None
        extras = [Armour(number / 3)] * (number % 2) + [Young()] * (number % 3 == 0)
        world.spawn(Transform(dice.uniform(-4, 4, 3) + (0, 4, 0)), ant, *extras)
    world.spawn(Terrain(dice.uniform(0, 1, (17, 17))))
    world.spawn(Transform((1, 2, 0), scale=(1, 4, 5)), Collider("box"))


def outcome(function, trial, compiled):
    """Everything that the system leaves, as lines of text, or else a line about its error."""
    with App() as app, warnings.catch_warnings(), np.printoptions(floatmode="unique"):
        warnings.simplefilter("ignore", RuntimeWarning)  # numpy's, of overflow
        world = app.world
        populate(world, trial.ant_count)
        lines = []
        app.each(function, compiled=compiled, every=trial.every, without=[Marked])

        @app.system(phase="late")
        def listen(world, dt):
            lines.extend(f"{world.tick} {event}" for event in world.events(Heard))

        try:
            app.step(TICKS)
        except Exception as error:
            return [summary_of(error)]
        for name, value in vars(world.resource(Nest)).items():
            lines.append(f"{name} {value!r}")
        for entity in world.entities():
            components = [world.get(entity, cls) for cls in SHOWN if world.has(entity, cls)]
            lines.append(f"{entity} under {world.parent_of(entity)} {components}")
        return [*lines, f"checksum {app.checksum()}"]


def summary_of(error):
    """What must be the same about an error: its class, and the entity that it names."""
    message = " ".join([str(error), *getattr(error, "__notes__", ())])
    entities = re.findall(r"for entity \d+", message)
    return f"raises {type(error).__name__} {entities or message}"


def difference(expected, actual):
    """Two lines that show where two outcomes first differ, or None if they are the same."""
    for expected_line, line in zip(expected, actual, strict=False):
        if line != expected_line:
            return f"Python:   {expected_line}\ncompiled: {line}"
    return None


def verdict(trial):
    """Returns "same" or "both raise", or else several lines that say what is wrong."""
    names = {name: getattr(engine, name) for name in ("Commands", "Mesh", "Others", "Random", "Scenery")}
    names |= globals()
    exec(compile(trial.source, "made.py", "exec"), names)
    expected = outcome(names["made"], trial, compiled=False)
    for count in THREAD_COUNTS:
        with on_threads(count) as thread_counts:
            actual = outcome(names["made"], trial, compiled=True)
        if found := difference(expected, actual):
            return f"{trial.source}on {count} threads\n{found}"
        if thread_counts[:1] != [count]:
            return f"{trial.source}ran on {thread_counts} threads, and not on {count}: {actual[0]}"
    return "both raise" if expected[0].startswith("raises") else "same"


if __name__ == "__main__":
    try_seeds(lambda seed: verdict(trial_of(seed)))
