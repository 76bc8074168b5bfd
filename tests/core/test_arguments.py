"""Which fields of a component its constructor takes, and how."""

from dataclasses import KW_ONLY, dataclass, field

import pytest

from engine import ColumnComponent, EngineError, FirstPerson, Text
from engine.ecs.reflect.fields import parameters_of
from engine.tools.inspector import apply_edits


class Fuse(ColumnComponent):
    seconds: float = 3.0
    _: KW_ONLY
    radius: float = 2.0
    lit: bool = field(default=False, init=False)


class ColoredFuse(Fuse):
    color: str = "red"
    _: "KW_ONLY"
    smoke: float = 0.0


@dataclass
class Spare:
    fuse: Fuse


def lit_fuse():
    fuse = Fuse()
    fuse.lit = True
    return fuse


def test_a_keyword_only_field_is_refused_by_position():
    with pytest.raises(EngineError, match="Fuse takes seconds, radius=, each"):
        Fuse(1, 2)


def test_a_subclass_starts_its_own_positional_fields():
    assert ColoredFuse(1, "blue").color == "blue"
    with pytest.raises(EngineError, match="takes seconds, color, radius=, smoke=, each"):
        ColoredFuse(1, "blue", 2)


def test_keyword_only_parameters_of_a_dataclass_come_last():
    assert list(parameters_of(Text))[:2] == ["text", "size"]


@pytest.mark.parametrize("make", [Fuse, Fuse.many])
def test_an_output_is_not_an_argument(make):
    with pytest.raises(EngineError, match=r"Fuse\.lit is an output"):
        make(lit=True)


def test_an_output_needs_a_default():
    with pytest.raises(EngineError, match="needs a default"):

        class Gauge(ColumnComponent):
            reading: float = field(init=False)


def test_a_scene_keeps_an_output(app, world):
    world.spawn(lit_fuse(), name="it")
    app.save_scene("level.toml")
    app.load_scene("level.toml", replace=True)
    assert world.get(world.find("it"), Fuse).lit


def test_a_save_keeps_the_output_of_a_component_on_no_entity(app, world):
    world.add_resource(Spare(lit_fuse()))
    app.save_game("game.save")
    app.load_game("game.save")
    assert world.resource(Spare).fuse.lit


def test_the_inspector_sets_the_output_of_a_dataclass():
    assert apply_edits(FirstPerson(), {"crouching": True}).crouching
