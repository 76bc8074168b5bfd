"""Which entities an `each` system runs for: optional parameters and `every`."""

from dataclasses import dataclass

import pytest

from engine import ColumnComponent, EngineError

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])


class Unit(ColumnComponent):
    health: float = 10.0
    turns: int = 0
    last_tick: int = -1


class Shield(ColumnComponent):
    strength: float = 5.0


class Frozen: ...


@dataclass
class Weather:
    cold: float


@both_ways
def test_an_optional_component_does_not_narrow_the_entities(app, world, compiled):
    bare = world.spawn(Unit())
    frozen = world.spawn(Unit(), Frozen())

    @app.each(compiled=compiled)
    def burn(unit: Unit, shield: Shield | None, ice: Frozen | None):
        if shield is not None:
            shield.strength -= 1
        elif not ice:
            unit.health -= 1

    app.step()
    world.add(bare, Shield())
    app.step(2)
    assert (world.get(bare, Unit).health, world.get(bare, Shield).strength) == (9, 3)
    assert world.get(frozen, Unit).health == 10


@both_ways
def test_an_optional_resource_is_none_until_it_is_added(app, world, compiled):
    entity = world.spawn(Unit())

    @app.each(compiled=compiled)
    def chill(unit: Unit, weather: Weather | None):
        unit.health -= weather.cold if weather else 1

    app.step(2)
    world.add_resource(Weather(0.25))
    app.step(2)
    assert world.get(entity, Unit).health == 7.5


@both_ways
def test_with_every_each_entity_has_one_turn_in_so_many_ticks(app, world, compiled):
    world.spawn_many(12, Unit())

    @app.each(every=6, compiled=compiled)
    def think(unit: Unit, tick: int, dt: float):
        unit.turns += 1
        unit.last_tick = tick
        unit.health -= dt

    app.step(12)
    for entity, (unit,) in world.query(Unit):
        assert (unit.turns, unit.last_tick) == (2, 6 + entity % 6)
        assert unit.health == pytest.approx(10 - 12 / 60)


@pytest.mark.parametrize("every", [0, -1, 0.5, True])
def test_every_is_a_count_of_ticks(app, every):
    def think(unit: Unit): ...

    with pytest.raises(EngineError, match="every is a number of ticks"):
        app.each(think, every=every)
