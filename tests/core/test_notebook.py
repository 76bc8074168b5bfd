"""A class that is defined again, as when a notebook's cell is run twice, takes the old one's place."""

import sys
import types
from textwrap import dedent, indent

import pytest

from engine import Commands, EngineError, EngineWarning, Entity, Transform
from engine.plugin import ChangeDetector

PRELUDE = "import enum\nfrom dataclasses import dataclass\nfrom engine import *\n"


@pytest.fixture
def cell(monkeypatch):
    """A function that runs a cell's text, and returns the notebook's module."""
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)

    def run(text):
        exec(PRELUDE + dedent(text), vars(notebook))
        return notebook

    return run


def unit_cell(head, red, *fields):
    team = f"class Team(enum.Enum):\n    RED = {red}\n    BLUE = 0\n"
    body = "\n".join(["team: Team = Team.RED", *fields])
    return f"{team}{head}\n{indent(body, '    ')}"


@pytest.fixture(params=["@dataclass\nclass Unit:", "class Unit(ColumnComponent):"], ids=["plain", "columns"])
def redefined(request, app, world, cell):
    """An entity has a Unit. Then Unit gains a field, loses one, and changes the type of another."""
    book = cell(unit_cell(request.param, 1, "speed: float = 1.0", "label: str = ''", "old: int = 0"))
    old_class = book.Unit
    entity = world.spawn(book.Unit(book.Team.BLUE, 4.0, "scout"), name="scout")
    assert len(world.query(book.Unit)) == 1
    snapshot = app.snapshot()
    cell(unit_cell(request.param, 2, "speed: float = 2.0", "label: int = 5", "armour: int = 7"))
    return types.SimpleNamespace(book=book, old_class=old_class, entity=entity, snapshot=snapshot)


def assert_carried_over(world, redefined):
    book = redefined.book
    ((entity, (unit,)),) = world.query(book.Unit)
    assert entity == redefined.entity
    assert type(unit) is book.Unit
    assert (unit.team, unit.speed, unit.label, unit.armour) == (book.Team.BLUE, 4, 5, 7)
    assert world.components(entity) == [unit]


def test_entities_carry_their_values_over_to_the_new_class(world, redefined):
    assert_carried_over(world, redefined)


def test_an_older_snapshot_is_carried_over_too(app, world, redefined):
    world.query(redefined.book.Unit)
    app.restore(redefined.snapshot)
    assert_carried_over(world, redefined)


def test_what_was_carried_over_can_be_saved(app, world, redefined):
    for _ in ("as carried over", "as restored"):
        world.query(redefined.book.Unit)
        app.save_game("a.save")
        app.save_scene("a.toml")
        app.restore(redefined.snapshot)
    app.load_game("a.save")
    assert_carried_over(world, redefined)


def test_the_old_class_stands_for_the_new_one_even_after_a_load(app, world, redefined):
    new_class = redefined.book.Unit
    world.query(new_class)
    app.save_game("a.save")
    app.load_game("a.save")
    entity = world.spawn(redefined.old_class(speed=9))
    assert world.get(entity, new_class).speed == 9
    assert world.count(redefined.old_class) == world.count(new_class) == 2


def test_a_resource_follows_its_class(world, cell):
    text = "@dataclass\nclass Score:\n points: int = 0"
    world.resource(cell(text).Score).points = 3
    book = cell(text)
    assert world.resource(book.Score) == book.Score(3)


def test_a_pending_event_follows_its_class(world, cell):
    text = "@dataclass\nclass Won:\n by: int"
    world.emit(cell(text).Won(2))
    book = cell(text)
    assert world.events(book.Won) == [book.Won(2)]


def test_a_new_field_with_no_default_is_refused_by_name_without_losing_anything(world, cell):
    gun = "@dataclass\nclass Gun:\n ammo: int"
    entity = world.spawn(cell(gun).Gun(6))
    with pytest.raises(EngineError, match=r"Gun was defined again.*'range'"):
        world.query(cell(gun + "\n range: float").Gun)
    assert world.get(entity, cell(gun + "\n range: float = 9").Gun).ammo == 6


def test_classes_that_a_function_makes_stay_apart(world, cell):
    book = cell("def tag():\n class Tag: ...\n return Tag\nA, B = tag(), tag()")
    entity = world.spawn(book.A())
    assert not world.has(entity, book.B)
    assert world.query(book.B) == []
    assert world.has(entity, book.A)


def test_running_an_unchanged_cell_again_changes_nothing(world, cell):
    text = """
        @dataclass
        class Item:
            n: int = 0
        @dataclass
        class Bag:
            items: list[Item]
            named: dict[str, Item]
            most: int = 10
            def __post_init__(self):
                self.left = self.most
        class Spot:
            def __init__(self, x, y):
                self.at = x, y
        class Cold(ColumnComponent):
            _since: int = 0
    """
    book = cell(text)
    entity = world.spawn(book.Bag([book.Item(1)], {"a": book.Item(2)}, 9.5), book.Spot(1, 2), book.Cold())
    world.get(entity, book.Bag).left = 3
    world.get(entity, book.Cold)._since = 5

    book = cell(text)
    bag = world.get(entity, book.Bag)
    assert bag.items == [book.Item(1)]
    assert bag.named == {"a": book.Item(2)}
    assert bag.most == 9.5
    assert bag.left == 3
    assert world.get(entity, book.Spot).at == (1, 2)
    assert world.get(entity, book.Cold)._since == 5


def test_requirements_follow_a_new_definition(app, world, cell):
    book = cell("@dataclass\nclass Fuel:\n left: int = 0\n@dataclass\nclass Engine:\n __requires__ = (Fuel,)")
    entity = world.spawn(book.Engine())
    book = cell("@dataclass\nclass Fuel:\n __requires__ = (Transform,)\n left: int = 0")
    assert world.count(book.Fuel, book.Transform) == 1
    app.save_game("a.save")
    app.load_game("a.save")
    with pytest.raises(EngineError, match="needs its Fuel"):
        world.remove(entity, book.Fuel)


def test_namesakes_that_a_call_makes_stay_apart(world, cell):
    book = cell("from collections import namedtuple\nA, B = (namedtuple('Pair', 'x y') for _ in 'ab')")
    entity = world.spawn(book.A(1, 2), book.B(3, 4))
    assert world.get(entity, book.A) == (1, 2)
    assert world.get(entity, book.B) == (3, 4)


def test_a_snapshot_from_before_a_class_changed_its_storage_is_refused(app, world, cell):
    entity = world.spawn(cell("@dataclass\nclass Ammo:\n n: int = 0").Ammo(3))
    snapshot = app.snapshot()
    ammo = cell("class Ammo(ColumnComponent):\n n: int = 0").Ammo
    assert world.get(entity, ammo).n == 3
    with pytest.raises(EngineError, match="Ammo has become a ColumnComponent"):
        app.restore(snapshot)
    assert world.get(entity, ammo).n == 3


@pytest.mark.parametrize("fields", [(), ("value",), ("value", "old")])
def test_a_change_detector_follows_a_class_to_its_new_definition(world, cell, fields):
    book = cell("class Heat(ColumnComponent):\n    value: float = 0.0\n    old: int = 0")
    entities = world.spawn_many(3, book.Heat())
    detector = ChangeDetector(world)
    detector.watch(book.Heat, *fields)
    detector.changed_rows()
    cell("class Heat(ColumnComponent):\n    value: float = 0.0")
    world.register(book.Heat)
    detector.changed_rows()
    world.get(entities[1], book.Heat).value = 1
    assert len(detector.changed_rows()) == 1


@pytest.fixture(params=["@dataclass\nclass Sack:", "class Sack(ColumnComponent):"], ids=["plain", "columns"])
def sack_cell(request, world, cell):
    """An entity has a Sack of 1, 2 and 3. The function defines Sack again, and gives a way to read it."""
    book = cell(f"{request.param}\n    bag: IntArray = (0, 0, 0)")
    entity = world.spawn(book.Sack((1, 2, 3)))

    def run(declaration):
        cell(f"{request.param}\n    bag: {declaration}")
        world.register(book.Sack)
        return lambda: list(world.get(entity, book.Sack).bag)

    return run


def test_a_longer_array_is_filled_from_its_default(sack_cell):
    assert sack_cell("FloatArray = (9, 9, 9, 0.5)")() == [1, 2, 3, 0.5]


def test_a_shorter_array_warns_of_what_it_drops(sack_cell):
    with pytest.warns(EngineWarning, match=r"Sack\.bag holds 2 numbers now"):
        assert sack_cell("IntArray = (0, 0)")() == [1, 2]


def test_an_older_snapshot_fills_a_longer_array_too(app, sack_cell):
    snapshot = app.snapshot()
    bag = sack_cell("IntArray = (9, 9, 9, 8)")
    app.restore(snapshot)
    assert bag() == [1, 2, 3, 8]


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("count", [2, 20])
def test_an_each_system_spawns_the_new_class_however_many(app, world, cell, compiled, count):
    head = "class Spark(ColumnComponent):\n    heat: float = 0.0\n    size: int = 0\n"
    old = cell(head + "    gone: int = 0").Spark
    world.register(old)
    new = cell(head + "    age: int = 7").Spark
    world.register(new)
    parents = world.spawn_many(count, Transform())

    @app.each(compiled=compiled)
    def throw_sparks(entity: Entity, transform: Transform, commands: Commands):
        commands.spawn(old(heat=entity / 2, size=3, gone=1), parent=entity)

    app.step()
    sparks = [world.get(child, new) for parent in parents for child in world.children_of(parent)]
    assert [(spark.heat, spark.size, spark.age) for spark in sparks] == [(each / 2, 3, 7) for each in parents]
