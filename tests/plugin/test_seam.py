"""Hooks, custom state and declarations, as a plugin uses them."""

from dataclasses import dataclass
from pathlib import Path

import esper
import numpy as np
import pytest

from engine import App, ColumnComponent, EngineError, Transform, spawn_prefab
from engine.plugin import (
    add_state,
    declare,
    immutable,
    is_repeating,
    on_add,
    on_remove,
    on_scene_save,
    service,
)
from support import write


class Heat(ColumnComponent):
    degrees: float = 20.0


@dataclass
class Label:
    text: str = ""


@dataclass
class Weather:
    rain: float = 0.0


class Solver:
    data = None


def with_solver(**options):
    app = App()
    add_state(
        app.world,
        "solver",
        save=lambda world: service(world, Solver).data,
        restore=lambda world, data: setattr(service(world, Solver), "data", data),
        **options,
    )
    return app


@pytest.mark.parametrize("cls", [Heat, Label])
def test_hooks_fire_for_every_call_while_the_values_can_be_read(app, world, cls):
    log = []
    on_add(world, cls, lambda world, ids: log.append(("+", [e for e in ids.tolist() if world.has(e, cls)])))
    on_remove(
        world, cls, lambda world, ids: log.append(("-", [e for e in ids.tolist() if world.has(e, cls)]))
    )

    def heard(action):
        log.clear()
        action()
        return log

    assert heard(lambda: world.spawn(cls())) == [("+", [1])]
    assert heard(lambda: world.spawn_many(3, cls(), parent=1)) == [("+", [2, 3, 4])]
    assert heard(lambda: esper.create_entity(cls())) == [("+", [5])]
    assert heard(lambda: world.add(5, cls())) == [("-", [5]), ("+", [5])]
    assert heard(lambda: world.remove(5, cls)) == [("-", [5])]
    assert heard(lambda: world.add_many([5, 4], cls())) == [("-", [4]), ("+", [4, 5])]
    assert heard(lambda: world.remove_many([5, 3, 99], cls)) == [("-", [3, 5])]
    assert heard(lambda: esper.remove_component(4, cls)) == [("-", [4])]
    saved = app.snapshot()
    assert heard(lambda: world.despawn(1)) == [("-", [1, 2])]
    assert heard(lambda: app.restore(saved)) == []
    assert heard(world.clear) == [("-", [1, 2])]


def test_an_add_hook_sees_the_whole_of_a_spawn_or_of_a_scene(app, world):
    seen = []
    on_add(
        world,
        Label,
        lambda world, ids: seen.extend((world.name_of(e), world.parent_of(e), len(world)) for e in ids),
    )
    world.spawn(Label(), name="a", parent=world.spawn())
    app.load_scene(write("s.toml", '[entities.b]\nLabel = {}\nparent = "c"\n[entities.c]'))
    spawn_prefab(world, write("p.toml", "[entities.root]\nLabel = {}\n[entities.part]"), name="d", parent=1)
    assert seen == [("a", 1, 2), ("b", 4, 4), ("d", 1, 6)]


def test_a_hook_may_spawn_and_despawn(world):
    on_add(world, Heat, lambda world, ids: world.spawn_many(len(ids), Label("smoke"), parent=ids))
    on_remove(world, Label, lambda world, ids: world.despawn_many([world.parent_of(e) for e in ids]))
    first, second = world.spawn_many(2, Heat())
    world.despawn(world.children_of(first)[0])
    assert world.entities() == [second, *world.children_of(second)] == [2, 4]


def test_a_hook_that_fails_does_not_keep_an_entity_alive(world):
    on_remove(world, Heat, lambda world, ids: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        world.despawn(world.spawn(Heat()))
    world.despawn(world.spawn())
    assert len(world) == 0


def test_custom_state_is_in_the_checksum():
    app = with_solver()
    solver = service(app.world, Solver)
    checksums = {app.checksum()}
    solver.data = {"cells": np.arange(3.0)}
    checksums.add(app.checksum())
    solver.data["cells"] += 1
    checksums.add(app.checksum())
    assert len(checksums) == 3


def test_a_snapshot_holds_its_own_copy_of_custom_state():
    app = with_solver()
    solver = service(app.world, Solver)
    solver.data = {"cells": np.arange(3.0)}
    saved = app.snapshot()
    checksum = app.checksum()
    for _ in range(2):
        solver.data["cells"] += 1
        assert app.checksum() != checksum
        app.restore(saved)
        assert solver.data["cells"].tolist() == [0, 1, 2]


def test_a_snapshot_from_before_there_was_custom_state_clears_it():
    app = with_solver()
    empty = app.snapshot()
    service(app.world, Solver).data = {"cells": np.arange(3.0)}
    app.restore(empty)
    assert service(app.world, Solver).data is None


def test_custom_state_is_checked_before_the_world_is_touched():
    def check(data):
        raise ValueError(f"{data} is out of range")

    first = with_solver()
    second = with_solver(check=check)
    service(first.world, Solver).data = 7
    first.save_game("a.save")
    kept = second.world.spawn()
    with pytest.raises(EngineError, match=r"a\.save: .*7 is out of range"):
        second.load_game("a.save")
    assert second.world.entities() == [kept]


def test_custom_state_that_is_not_data_cannot_be_saved():
    app = with_solver()
    service(app.world, Solver).data = print
    with pytest.raises(EngineError, match="can't save the state 'solver'"):
        app.save_game("b.save")


def test_two_states_cannot_have_one_name():
    with pytest.raises(EngineError, match="added twice"):
        add_state(with_solver().world, "solver", save=print, restore=print)


def test_declared_traits_reach_scenes_and_checksums(app, world):
    @dataclass
    class Dust:
        grains: int = 0

    declare(world, Heat)
    declare(world, Label, in_scenes=False, in_checksum=False)
    declare(world, Weather, component=False, scene_settings=True)
    declare(world, Dust, component=False, in_scenes=False, per_level=True)
    on_scene_save(world, Heat, lambda world, entity, heat: Heat(round(heat.degrees)))
    app.load_scene(write("s.toml", "rain = 0.5\n[entities.a]\nHeat = { degrees = 30.25 }"))
    before = app.checksum()
    world.add(1, Label("new"))
    assert app.checksum() == before
    world.resource(Dust).grains = 5
    app.save_scene("t.toml")
    assert Path("t.toml").read_text() == "format = 1\nrain = 0.5\n\n[entities.a]\nHeat = { degrees = 30.0 }\n"
    app.load_scene("t.toml", replace=True)
    assert (world.resource(Dust).grains, world.resource(Weather).rain) == (0, 0.5)


def test_an_immutable_value_is_shared_by_snapshots_and_saved_as_its_arguments(app, world):
    @immutable
    class Table:
        def __init__(self, size: int):
            self.size = size
            self.squares = lambda n: n * n

    declare(world, Table, component=False)
    entity = world.spawn(Label(table := Table(4)))
    app.restore(app.snapshot())
    assert world.get(entity, Label).text is table
    app.save_game("a.save")
    app.load_game("a.save")
    assert world.get(entity, Label).text.squares(world.get(entity, Label).text.size) == 16


def test_a_system_can_tell_that_a_rewind_repeats_it(app, world):
    log = []
    world.spawn(Transform())
    app.add_system(lambda world, dt: log.append((world.tick, is_repeating(world))))
    app.keep_history()
    app.step(3)
    app.rewind(1)
    assert log == [(0, False), (1, False), (2, False), (0, True), (1, True)]


@pytest.mark.parametrize("call", ["despawn", "despawn_many", "remove_many", "esper"])
@pytest.mark.parametrize("meddling", ["add on add", "add on remove", "remove on remove", "despawn"])
def test_hooks_that_meddle_still_hear_each_gain_and_loss_once(world, call, meddling):
    class A: ...

    class B: ...

    heard = []
    bystander = world.spawn()

    def listen(cls, other):
        def gained(world, entities):
            heard.extend((cls, entity, 1) for entity in entities.tolist() if world.get(entity, cls))
            if meddling == "add on add" and cls is A:
                world.add_many(entities, B())

        def lost(world, entities):
            heard.extend((cls, entity, -1) for entity in entities.tolist() if world.get(entity, cls))
            if meddling == "add on remove" and cls is B:
                world.add_many(entities, A())
            elif meddling == "remove on remove":
                world.remove_many(entities, other)
            elif meddling == "despawn":
                world.despawn(bystander)

        on_add(world, cls, gained)
        on_remove(world, cls, lost)

    listen(A, B)
    listen(B, A)
    ids = [world.spawn(B()) if meddling == "add on remove" else world.spawn(A(), B()) for _ in range(2)]
    if call in ("despawn", "esper"):
        for entity in ids:
            (world.despawn if call == "despawn" else esper.delete_entity)(entity)
        esper.clear_dead_entities()
    elif call == "despawn_many":
        world.despawn_many(ids)
    else:
        world.remove_many(ids, A, B, A)
    for cls in (A, B):
        for entity in ids:
            assert [change for *about, change in heard if about == [cls, entity]] == [1, -1]
    assert world.exists(bystander) == (meddling != "despawn")


def test_a_despawn_in_one_hook_waits_for_the_others(world):
    seen = []
    on_add(world, Label, lambda world, entities: world.despawn_many(entities))
    on_add(world, Heat, lambda world, entities: seen.append(world.has(entities[0], Heat)))
    assert (world.exists(world.spawn(Label(), Heat())), seen) == (False, [True])
