"""A class that is defined again, as when a notebook's cell is run twice, takes the old one's place."""

import sys
import types
from textwrap import dedent

import pytest

from engine import EngineError

PRELUDE = "import enum\nfrom dataclasses import dataclass\nfrom engine import *\n"


@pytest.fixture
def cell(monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", notebook := types.ModuleType("notebook"))

    def run(text):
        exec(PRELUDE + dedent(text), vars(notebook))
        return notebook

    return run


@pytest.mark.parametrize("head", ["@dataclass\nclass Unit:", "class Unit(ColumnComponent):"])
def test_entities_carry_their_values_over_to_the_new_class(app, world, cell, head):
    def define(fields):
        return cell(
            f"class Team(enum.Enum):\n RED = {len(fields)}\n BLUE = 0\n"
            f"{head}\n team: Team = Team.RED\n{fields}"
        )

    book = define(" speed: float = 1.0\n label: str = ''\n old: int = 0")
    first_class, entity = book.Unit, world.spawn(book.Unit(book.Team.BLUE, 4.0, "scout"), name="scout")
    assert len(world.query(book.Unit)) == 1
    saved = app.snapshot()
    book = define(" speed: float = 2.0\n label: int = 5\n armour: int = 7")
    for _ in range(2):
        ((found, (unit,)),) = world.query(book.Unit)
        assert (found, type(unit), unit.team, unit.speed, unit.label, unit.armour) == (
            entity,
            book.Unit,
            book.Team.BLUE,
            4,
            5,
            7,
        )
        assert world.components(entity) == [unit]
        app.save_game("a.save")
        app.save_scene("a.toml")
        app.restore(saved)
    app.load_game("a.save")
    assert world.get(world.spawn(first_class(speed=9)), book.Unit).speed == 9
    assert world.count(first_class) == world.count(book.Unit) == 2


def test_resources_and_pending_events_follow_too(app, world, cell):
    text = "@dataclass\nclass Score:\n points: int = 0\n@dataclass\nclass Won:\n by: int"
    book = cell(text)
    world.resource(book.Score).points = 3
    world.emit(book.Won(2))
    book = cell(text)
    assert (world.resource(book.Score), world.events(book.Won)) == (book.Score(3), [book.Won(2)])


def test_a_new_field_with_no_default_is_named_and_nothing_is_lost(world, cell):
    old = cell("@dataclass\nclass Gun:\n ammo: int").Gun
    entity = world.spawn(old(6))
    with pytest.raises(EngineError, match=r"Gun was defined again.*'range'"):
        world.query(cell("@dataclass\nclass Gun:\n ammo: int\n range: float").Gun)
    assert world.get(entity, cell("@dataclass\nclass Gun:\n ammo: int\n range: float = 9").Gun).ammo == 6


def test_classes_that_a_function_makes_stay_apart(world, cell):
    book = cell("def tag():\n class Tag: ...\n return Tag\nA, B = tag(), tag()")
    entity = world.spawn(book.A())
    assert (world.has(entity, book.B), world.query(book.B), world.has(entity, book.A)) == (False, [], True)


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
    world.get(entity, book.Bag).left, world.get(entity, book.Cold)._since = 3, 5
    book = cell(text)
    bag = world.get(entity, book.Bag)
    assert (bag.items, bag.named, bag.most, bag.left) == ([book.Item(1)], {"a": book.Item(2)}, 9.5, 3)
    assert (world.get(entity, book.Spot).at, world.get(entity, book.Cold)._since) == ((1, 2), 5)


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
    world.spawn(book.A(1, 2), book.B(3, 4))
    assert (world.get(1, book.A), world.get(1, book.B)) == ((1, 2), (3, 4))


def test_a_snapshot_from_before_a_class_changed_its_storage_is_refused(app, world, cell):
    world.spawn(cell("@dataclass\nclass Ammo:\n n: int = 0").Ammo(3))
    saved, ammo = app.snapshot(), cell("class Ammo(ColumnComponent):\n n: int = 0").Ammo
    assert world.get(1, ammo).n == 3
    with pytest.raises(EngineError, match="Ammo has become a ColumnComponent"):
        app.restore(saved)
    assert world.get(1, ammo).n == 3
