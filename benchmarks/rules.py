"""Whole games in `App.each`, beside the same rules in C. They run on one thread, and must agree."""

import ctypes
from dataclasses import dataclass

import numpy as np
import scenery
from compiled import in_c, library_of, system_ms
from timing import medians, once

from engine import App, ColumnComponent, Commands, Entity, Mesh, Terrain, Transform, Vec3, maths
from engine.ecs.base_world import internals
from engine.ecs.each.random import random_key
from game.colony import game, state

DT = 1 / 60
_VECTOR = (np.float64, 3)
_ANT = np.dtype(
    [("position", *_VECTOR), ("velocity", *_VECTOR), ("rotation", np.float64, 4)]
    + [(name, np.float64) for name in ("health", "heading", "scent", "cooldown")]
    + [(name, np.int64) for name in ("id", "team", "caste", "crumbs", "target")]
)
_ACID = np.dtype([("position", *_VECTOR), ("velocity", *_VECTOR), ("damage", float), ("target", np.int64)])
_PILE = np.dtype([("position", *_VECTOR), ("scale", float), ("id", np.int64), ("crumbs", np.int64)])


def records_of(world, cls, dtype, room):
    """The entities with a component, as C's structs, in an array with room for more."""
    records = np.zeros(room, dtype)
    with world.columns(Transform, cls) as (poses, columns):
        used = records[: len(columns.entities)]
        for name in set(dtype.names) - {"id", "scale"}:
            used[name] = getattr(poses if name in ("position", "rotation") else columns, name)
        if "id" in dtype.names:
            used["id"] = columns.entities
    return records


class ColonyInC:
    """A copy of a game of `colony`, which goes on in colony.c."""

    def __init__(self, world):
        colonies = world.resource(state.Colonies)
        self.ants = records_of(world, state.Ant, _ANT, 1 << 16)
        self._arrays = [
            self.ants,
            records_of(world, state.Acid, _ACID, 1 << 16),
            records_of(world, state.Pile, _PILE, 64),
            colonies.scent.copy(),
            np.array(world.get(world.find("land"), Terrain).heights, np.float32),
        ]
        counts = [world.count(cls) for cls in (state.Ant, state.Acid, state.Pile)]
        last_id = internals(world).store.rows.directory.last_id
        nests = [entity for entity, _ in world.query(state.Nest)]
        totals = [*colonies.ants, *colonies.crumbs, *colonies.losses]
        addresses = [array.ctypes.data for array in self._arrays]
        self.game = np.array([*addresses, *counts, last_id, colonies.most_ants, *nests, *totals], np.int64)
        self._library = library_of("colony.c")
        self._library.begin(ctypes.c_void_p(self.game.ctypes.data))

    def next_tick(self, world):
        """A call that runs the tick which the world is about to run."""
        keys = np.array([random_key(world, name) for name in ("steer", "hand_out", "hatch")], np.int64)
        fading = 1 - maths.damping(game.SCENT_HALF_LIFE, DT * game.FADING_TICKS)
        arguments = [ctypes.c_void_p(self.game.ctypes.data), ctypes.c_long(world.tick), keys.tobytes()]
        return lambda: self._library.tick(*arguments, ctypes.c_double(DT), ctypes.c_double(fading))

    def check_against(self, world):
        colonies = world.resource(state.Colonies)
        assert self.game[-6:].tolist() == [*colonies.ants, *colonies.crumbs, *colonies.losses]
        ants = np.sort(self.ants[: world.count(state.Ant)], order="id")
        expected = records_of(world, state.Ant, _ANT, len(ants))
        for name in ("id", "position", "health", "crumbs"):
            assert np.allclose(ants[name], expected[name]), name


def colony_times(ticks=240):
    """The whole tick, its rules alone and C, after 15 seconds of play, when the fighting is at its height."""
    app = App()
    game.setup(app)
    app.step(900)
    twin = ColonyInC(app.world)
    times = []
    for _ in range(ticks):
        in_plain_c = once(twin.next_tick(app.world))
        whole = once(app.step)
        rules = sum(entry.seconds for entry in app.schedule if entry.phase == "update") * 1000
        times.append((whole, rules, in_plain_c))
    twin.check_against(app.world)
    return times


def colony():
    return medians([(whole, in_plain_c) for whole, _, in_plain_c in colony_times()])


def colony_rules():
    return medians([(rules, in_plain_c) for _, rules, in_plain_c in colony_times()])


@dataclass
class Ground:
    wear: np.ndarray


def mark(transform: Transform, ground: Ground, dt: float):
    ground.wear[int(transform.position[0]), int(transform.position[2])] += dt


def sums():
    app = App()
    places = np.random.default_rng(0).uniform(0, state.CELLS, (20_000, 3))
    app.world.spawn_many(len(places), Transform.many(position=places))
    ground = app.world.add_resource(Ground(np.zeros((state.CELLS, state.CELLS))))
    app.each(mark)
    wear = ground.wear.copy()
    plain = in_c("mark", len(places), places, wear, DT, source="colony.c")
    times = [(system_ms(app, mark), once(plain)) for _ in range(500)]
    assert np.array_equal(ground.wear, wear)
    return medians(times[2:])


class Gun(ColumnComponent):
    aim: Vec3 = (0.0, 0.0, -20.0)


class Shot(ColumnComponent):
    source: Entity | None = None
    velocity: Vec3 = (0.0, 0.0, 0.0)


def shoot(entity: Entity, transform: Transform, gun: Gun, commands: Commands):
    commands.spawn(Transform(transform.position), Shot(entity, gun.aim), Mesh("sphere", "gold"))


def shoot_in_bulk(world, dt):
    with world.columns(Transform, Gun) as (poses, guns):
        places = Transform.many(position=poses.position)
        shots = Shot.many(source=guns.entities, velocity=guns.aim)
        world.spawn_many(len(guns.entities), places, shots, Mesh("sphere", "gold"))


def clear_shots(world, dt):
    with world.columns(Shot) as (shots,):
        world.despawn_many(shots.entities)


def _beside_plain(rule, plain_system, *first):
    """A rule over 1,000 guns, against a plain system that does the same."""
    compiled = App()
    plain = App()
    places = np.random.default_rng(0).uniform(0, 100, (1000, 3))
    for app in (compiled, plain):
        app.world.spawn_many(len(places), Transform.many(position=places), Gun())
        for system in first:
            app.add_system(system)
    compiled.each(rule)
    plain.add_system(plain_system)
    times = [(system_ms(compiled, rule), system_ms(plain, plain_system)) for _ in range(300)]
    assert compiled.checksum() == plain.checksum()
    return medians(times[2:])


def spawns():
    return _beside_plain(shoot, shoot_in_bulk, clear_shots)


@dataclass
class Fired:
    gun: Entity
    aim: Vec3


def announce(entity: Entity, gun: Gun, commands: Commands):
    commands.emit(Fired(entity, gun.aim))


def announce_plainly(world, dt):
    for entity, (gun,) in world.query(Gun):
        world.emit(Fired(entity, gun.aim))


def events():
    return _beside_plain(announce, announce_plainly)


def rays():
    times = scenery.rays()
    return {"measured": times["scenery"], "against": times["raycast_many"]}


def heights():
    times = scenery.heights()
    return {"measured": times["scenery"], "against": times["c"]}


def rules(case):
    return globals()[case]()
