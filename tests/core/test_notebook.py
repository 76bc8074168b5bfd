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
