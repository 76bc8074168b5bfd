"""IntArray and FloatArray fields, and `dataclasses.field` in a column component."""

import itertools
import json
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from engine import (
    App,
    ColumnComponent,
    Commands,
    EngineError,
    EngineWarning,
    Entity,
    FloatArray,
    IntArray,
    Others,
    Vec3,
    tween,
)
from support import ecliptic, write

HUGE = 2**62 + 1
"""No float holds it."""


class Pack(ColumnComponent):
    bag: IntArray = (0, 0, 0, 0, 7)
    waits: FloatArray = (0.5,) * 6
    total: int = 0


@dataclass
class Chest:
    slots: IntArray = (0,) * 3
    tally: IntArray = field(default_factory=lambda: np.zeros(2, int))


@dataclass
class Dropped:
    owner: Entity
    items: IntArray


@pytest.fixture
def pack(world):
    return world.get(world.spawn(Pack([1, 2, 3, 4, HUGE]), name="mule"), Pack)


def mule(world):
    return world.get(world.find("mule"), Pack)


def test_a_handle_gives_a_live_view(pack):
    pack.bag[0] += 5
    pack.bag += 1
    pack.waits[1:3] = 2
    assert pack.bag.tolist() == [7, 3, 4, 5, HUGE + 1]
    assert pack.waits.tolist() == [0.5, 2, 2, 0.5, 0.5, 0.5]


def test_an_edit_before_the_spawn_sticks_to_that_component_alone(world):
    pack = Pack()
    pack.bag[0] = 3
    assert world.get(world.spawn(pack), Pack).bag.tolist() == [3, 0, 0, 0, 7]
    assert Pack().bag.tolist() == [0, 0, 0, 0, 7]


def test_what_is_worked_out_from_an_int_array_is_plain(pack):
    assert type(pack.bag.copy()) is type(pack.bag * 2) is type(pack.bag.astype(int)) is np.ndarray
    assert type(pack.bag.sum()) is np.int64


@pytest.mark.parametrize("value", [(1, 2), (1, 2, 3, 4, 5.5), np.ones(5), 3, None, np.zeros((5, 1), int)])
def test_a_value_of_another_length_or_type_is_refused(pack, value):
    with pytest.raises(EngineError, match=r"Pack\.bag: expected"):
        pack.bag = value
    assert pack.bag.tolist() == [1, 2, 3, 4, HUGE]


@pytest.mark.parametrize("index", [0, slice(1, 3)])
def test_a_float_is_not_cut_to_fit(pack, index):
    with pytest.raises(EngineError, match="can't hold a float"):
        pack.bag[index] = 1.5


def test_many_takes_one_array_for_all_or_one_for_each(world):
    world.spawn_many(5, Pack.many(bag=np.eye(5, dtype=int), waits=np.arange(6)))
    with world.columns(Pack) as (packs,):
        assert packs.bag.tolist() == np.eye(5).tolist()
        assert packs.waits.tolist() == [[0, 1, 2, 3, 4, 5]] * 5


def test_many_refuses_floats(world):
    with pytest.raises(EngineError, match="bag"):
        world.spawn_many(2, Pack.many(bag=np.ones((2, 5))))


def test_an_edit_to_scattered_columns_sticks(world, either_way_of_gathering):
    ids = world.spawn_many(3, Pack())
    world.remove(ids[1], Pack)
    with world.columns(Pack) as (packs,):
        packs.bag[:, 4] += (1, 2)
    assert [pack.bag[4] for _, (pack,) in world.query(Pack)] == [8, 9]


def test_an_edit_to_one_number_is_a_change(app, world, pack):
    world.spawn(Pack())
    seen = []
    app.add_system(lambda world, dt: seen.append(list(world.changed(Pack, "bag"))))
    app.step()
    pack.bag[3] = 0
    app.step(2)
    assert seen[1:] == [[world.find("mule")], []]


def test_an_event_keeps_the_numbers_that_it_was_given(world, pack):
    event = Dropped(1, pack.bag)
    world.emit(event)
    pack.bag[0] = 99
    assert event.items[0] == 1


def test_a_tween_rounds_an_int_array(app, world):
    entity = world.spawn(Pack())
    tween(world, entity, Pack, seconds=1.0, bag=(1, 1, 1, 1, 1))
    app.step(45)
    assert world.get(entity, Pack).bag[0] == 1


@pytest.mark.parametrize(
    ("annotation", "defaults", "complaint"),
    [
        (IntArray, {}, "needs a default that gives its length"),
        (FloatArray, {"bag": ()}, "needs a default that gives its length"),
        (IntArray, {"bag": (0,) * 65}, "64 at most"),
        (IntArray, {"bag": (0.5, 1)}, "expected a whole number"),
        (IntArray | None, {"bag": None}, "can't be None"),
    ],
)
def test_an_array_that_no_column_can_hold_is_refused(annotation, defaults, complaint):
    with pytest.raises(EngineError, match=rf"Sack\.bag.*{complaint}"):
        type("Sack", (ColumnComponent,), {"__annotations__": {"bag": annotation}, **defaults})


# Systems


def trade(entity: Entity, pack: Pack, packs: Others[Pack], commands: Commands, dt: float) -> None:
    pack.total = sum(pack.bag)
    for _, _, other in packs:
        pack.total += other.bag.sum() + other.bag[entity]
        pack.bag = other.bag
    pack.bag[entity] += 10
    pack.bag += 1
    pack.waits -= 0.25
    for index, count in enumerate(pack.bag):
        pack.waits[index] += count
    commands.emit(Dropped(entity, pack.bag))


@pytest.mark.parametrize("compiled", [True, False])
def test_a_system_works_on_its_own_arrays_and_reads_others(app, world, compiled):
    first = world.get(world.spawn(Pack((1, 2, 3, 4, 5))), Pack)
    second = world.get(world.spawn(Pack((HUGE, 0, 0, 0, 0))), Pack)
    dropped = []
    app.each(trade, compiled=compiled)
    app.add_system(lambda world, dt: dropped.extend(world.events(Dropped)), "late")
    app.step()
    assert (first.total, second.total) == (HUGE + 15, HUGE + 18)
    assert second.waits.tolist() == [2.25, 3.25, 14.25, 5.25, 6.25, 0.25]
    assert [event.items.tolist() for event in dropped] == [[HUGE + 1, 11, 1, 1, 1], [2, 3, 14, 5, 6]]


def assign_floats(pack: Pack, dt: float) -> None:
    pack.bag = (1, 2, 3, 4, dt)


def add_a_float(pack: Pack, dt: float) -> None:
    pack.bag[0] += dt


def fill_a_slice_with_floats(pack: Pack) -> None:
    pack.bag[1:3] = pack.waits[:2]


def put_a_float_in_either(pack: Pack, dt: float) -> None:
    numbers = pack.bag if dt > 0 else pack.bag.copy()
    numbers[0] = 0.5


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    "system", [assign_floats, add_a_float, fill_a_slice_with_floats, put_a_float_in_either]
)
def test_a_system_may_not_put_a_float_in_an_int_array(app, pack, system, compiled):
    app.each(system, compiled=compiled)
    with pytest.raises(EngineError, match=r"can't hold a float|expected a whole number"):
        app.step()
    assert pack.bag.tolist() == [1, 2, 3, 4, HUGE]


def put_a_float_in_a_copy(pack: Pack) -> None:
    numbers = pack.bag.copy()
    numbers[0] = 8.5
    pack.total = numbers[0]


@pytest.mark.parametrize("compiled", [True, False])
def test_a_copy_of_an_int_array_follows_numpys_rules(app, pack, compiled):
    app.each(put_a_float_in_a_copy, compiled=compiled)
    app.step()
    assert pack.total == 8


# Files and snapshots


def test_a_snapshot_holds_arrays(app, world, pack):
    snapshot = app.snapshot()
    checksum = app.checksum()
    pack.bag[2] = 0
    assert app.checksum() != checksum
    app.restore(snapshot)
    assert mule(world).bag.tolist() == [1, 2, 3, 4, HUGE]


def test_a_save_holds_arrays_and_what_was_taken_from_them(app, world, pack):
    chest = world.spawn(Chest())
    world.get(chest, Chest).tally = np.sort(pack.bag)[:2]
    app.saves.save("slot")
    pack.bag[2] = 0
    app.saves.load("slot")
    assert mule(world).bag.tolist() == [1, 2, 3, 4, HUGE]
    assert world.get(chest, Chest).tally.tolist() == [1, 2]


def test_a_scene_holds_arrays(app, world, pack):
    world.add(world.find("mule"), Chest((4, 5, 6), np.array([8, 9])))
    app.save_scene("mule.toml")
    assert "waits" not in Path("mule.toml").read_text()
    world.despawn(world.find("mule"))
    app.load_scene("mule.toml")
    chest = world.get(world.find("mule"), Chest)
    assert mule(world).bag.tolist() == [1, 2, 3, 4, HUGE]
    assert (chest.slots, chest.tally.tolist()) == ((4, 5, 6), [8, 9])


@pytest.mark.parametrize("line", ["Pack.bag = [1, 2]", "Pack.bag = [1, 2, 3, 4, 0.5]", "Chest.slots = [1]"])
def test_a_scene_with_a_wrong_array_is_refused(app, world, line):
    world.register(Pack, Chest)
    with pytest.raises(EngineError, match="whole number"):
        app.load_scene(write("mule.toml", f"[entities.mule]\n{line}"))


def test_the_schema_has_the_length_and_the_type():
    source = "from engine import *\nclass Sack(ColumnComponent):\n    bag: IntArray = (0, 0)\n"
    write("sack.py", source + "def plugin(app):\n    app.world.register(Sack)\n")
    schema = json.loads(ecliptic("schema", "--plugin", "sack.py").stdout)
    validator = jsonschema.Draft7Validator(schema)
    bags = [[1, 2], [1], [1, 2.5]]
    verdicts = [validator.is_valid({"entities": {"mule": {"Sack": {"bag": bag}}}}) for bag in bags]
    assert verdicts == [True, False, False]


def column_sack(annotation, default):
    return type("Sack", (ColumnComponent,), {"__annotations__": {"bag": annotation}, "bag": default})


def plain_sack(annotation, default):
    return make_dataclass("Sack", [("bag", annotation, default)])


@pytest.fixture(params=[column_sack, plain_sack])
def patched(request):
    """It saves a game whose array holds 1, 2.5 and 3, and loads that with another declaration."""

    def load(annotation, default, saved=(1, 2.5, 3)):
        old = App()
        entity = old.world.spawn(request.param(FloatArray, (0, 0, 0))(saved))
        old.saves.save("slot")
        new = App()
        cls = request.param(annotation, default)
        new.world.register(cls)
        new.saves.load("slot")
        return list(new.world.get(entity, cls).bag)

    return load


def test_an_old_save_fills_a_longer_array_from_its_default(patched):
    assert patched(FloatArray, (9, 9, 9, 8, 7)) == [1, 2.5, 3, 8, 7]


def test_an_old_save_warns_of_what_a_shorter_array_drops(patched):
    with pytest.warns(EngineWarning, match=r"Sack\.bag holds 2 numbers now, and not 3"):
        assert patched(FloatArray, (0, 0)) == [1, 2.5]


def test_an_old_save_turns_whole_floats_into_integers(patched):
    assert patched(IntArray, (0, 0, 0), saved=(1.0, 2.0, 3.0)) == [1, 2, 3]


def test_an_old_save_is_refused_before_it_loses_a_fraction(patched):
    with pytest.raises(EngineError, match=r"Sack\.bag is IntArray\[3\] now"):
        patched(IntArray, (0, 0, 0))


# `field` and `@dataclass`


class Declared(ColumnComponent):
    speed: float = field(default=2.0)
    home: Vec3 = field(default_factory=lambda: np.ones(3))
    bag: IntArray = field(default_factory=lambda: [4] * 2)
    tags: tuple[str, ...] = field(default_factory=tuple, kw_only=True)


def test_a_field_gives_a_default_or_a_factory(world):
    Declared().bag[0] = 9
    (entity,) = world.spawn_many(1, Declared.many())
    expected = "Declared(speed=2.0, home=(1.0, 1.0, 1.0), bag=(4, 4), tags=())"
    assert repr(Declared()) == repr(world.get(entity, Declared)) == expected


def test_a_factory_that_gives_different_values_is_refused():
    with pytest.raises(EngineError, match=r"Ticket\.number has one default for all"):

        class Ticket(ColumnComponent):
            number: int = field(default_factory=itertools.count().__next__)


def test_a_field_with_no_type_is_refused():
    with pytest.raises(EngineError, match=r"Ticket\.number needs a type"):

        class Ticket(ColumnComponent):
            number = field(default=1)


@pytest.mark.parametrize("decorator", [dataclass, dataclass(slots=True)])
def test_dataclass_on_top_is_refused(decorator):
    with pytest.raises(EngineError, match="leave out @dataclass"):
        decorator(column_sack(IntArray, (0, 0)))
