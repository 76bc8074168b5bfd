"""Which entities an `each` function runs for, and what its parameters get."""

import sys
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

import rules
from engine import App, Commands, EngineError, Entity, Input, Others, Random, Transform, systems
from rules import Ball, Burst, Fuse, Rules, Tag
from support import close

both_ways = pytest.mark.parametrize("compiled", [True, False])


def hits(world):
    return [ball.hits for _, (ball,) in world.query(Ball)]


def count(ball: Ball):
    ball.hits += 1


def double(ball: Ball):
    ball.hits *= 2


@both_ways
def test_filters_choose_the_entities(app, world, compiled):
    for extras in ([], [Tag()], [Tag(), Fuse()], [Fuse()]):
        world.spawn(Ball(), *extras)
    app.each(count, having=[Tag], without=[Fuse], compiled=compiled)
    app.step()
    assert hits(world) == [0, 1, 0, 0]


@both_ways
def test_each_returns_its_function(app, compiled):
    assert app.each(double, compiled=compiled) is double


@both_ways
def test_it_takes_the_keywords_of_add_system(app, world, compiled):
    world.spawn(Ball())
    app.each(double, compiled=compiled, after=systems.run_esper_processors)
    app.each(count, before=double, when=lambda world: world.tick < 2, compiled=compiled)
    app.step(3)
    assert hits(world) == [12]


@both_ways
def test_its_function_names_it_for_removal(app, world, compiled):
    world.spawn(Ball(hits=3))
    app.each(double, compiled=compiled)
    app.step()
    app.remove_system(double)
    app.step()
    assert hits(world) == [6]


def test_it_keeps_up_as_the_world_grows_and_shrinks(app, world):
    app.each(count, having=[Tag])
    app.step()
    few = world.spawn_many(3, Ball(), Tag())
    app.step()
    crowd = world.spawn_many(50_000, Ball())
    app.step()
    world.add_many(crowd[::2], Tag())
    app.step()
    world.despawn_many([few[0], *crowd[2:]])
    app.step(2)
    assert hits(world) == [5, 5, 3, 0]


def test_a_step_inside_a_columns_block_is_seen_there(app, world):
    world.despawn(world.spawn_many(4, Ball())[1])
    app.each(count)
    with world.columns(Ball) as (balls,):
        balls.hits += 10
        app.step()
        assert balls.hits.tolist() == [11] * 3


@pytest.fixture
def ring(world):
    """Three balls, each of which is the friend of the next."""
    return world.spawn_many(
        3, Transform.many(position=np.eye(3)), Ball.many(hits=[1, 2, 3], friend=[3, 1, 2])
    )


@both_ways
def test_others_are_as_they_were_when_the_system_began(app, world, ring, compiled):
    @app.each(compiled=compiled)
    def copy_friend(transform: Transform, ball: Ball, balls: Others[Ball]):
        ball.hits = balls[ball.friend].hits
        transform.position = balls.position(ball.friend)

    app.step()
    assert hits(world) == [3, 1, 2]
    close(world.get(ring[0], Transform).position, (0, 0, 1))


@both_ways
def test_others_hold_only_the_other_entities(app, world, ring, compiled):
    @app.each(compiled=compiled)
    def look_for_too_many(entity: Entity, ball: Ball, balls: Others[Ball]):
        ball.lit = entity in balls or 0 in balls or 99 in balls or len(balls) != 2

    app.step()
    assert [world.get(entity, Ball).lit for entity in ring] == [False, False, False]


@pytest.fixture
def rows_out_of_order(app, world):
    """The balls 3, 4, 5 and 6, of which the last two have the first rows."""
    world.despawn_many(world.spawn_many(4, Ball())[:2])
    app.step()
    world.spawn_many(2, Ball())


@both_ways
def test_events_are_sent_in_id_order_with_the_values_that_they_had(app, world, rows_out_of_order, compiled):
    @app.each(compiled=compiled)
    def burst(entity: Entity, ball: Ball, commands: Commands):
        commands.emit(Burst(entity, ball.velocity))
        ball.velocity[0] = 5

    app.step()
    events = [(event.source, event.at.tolist()) for event in world.events(Burst)]
    assert events == [(entity, [0, 0, 0]) for entity in (3, 4, 5, 6)]


@both_ways
def test_commands_are_carried_out_in_id_order_when_it_ends(app, world, rows_out_of_order, compiled):
    @app.each(compiled=compiled)
    def meddle(entity: Entity, ball: Ball, commands: Commands):
        if entity % 2:
            commands.add(3, Tag)
            commands.remove(4, Tag)
        else:
            commands.remove(3, Tag)
            commands.add(4, Tag)
            commands.despawn(entity - 1 if entity == 6 else 0)

    app.step()
    assert world.entities() == [3, 4, 6]
    assert [entity for entity, _ in world.query(Tag)] == [4]


@both_ways
def test_a_lone_entitys_commands_keep_their_order(app, world, compiled):
    def rule(entity: Entity, ball: Ball, commands: Commands):
        commands.remove(entity, Tag)
        commands.add(entity, Tag)
        commands.add(entity, Ball)
        commands.add(entity, Fuse)
        commands.remove(entity, Fuse)

    entity = world.spawn(Ball(hits=3))
    app.each(rule, compiled=compiled)
    app.step()
    assert (world.has(entity, Tag), world.has(entity, Fuse), hits(world)) == (True, False, [3])


@both_ways
def test_a_players_input_takes_its_name_as_a_keyword(app, world, compiled):
    ball = world.get(world.spawn(Ball(lit=True)), Ball)

    @app.each(compiled=compiled)
    def listen(ball: Ball, keys: Input):
        ball.lit = keys.player(1).held(name="space")

    app.step()
    assert not ball.lit


def test_print_works_in_id_order(app, world, capsys):
    world.spawn_many(2, Ball((1, 2, 3)))

    @app.each
    def tell(entity: Entity, ball: Ball):
        print(f"ball {entity}:", ball.velocity, ball.mood, ball.word, sep=" | ")

    app.step()
    assert capsys.readouterr().out.splitlines() == [f"ball {e}: | [1. 2. 3.] | Mood.CALM | a" for e in (1, 2)]


def test_uncompiled_it_takes_plain_components(app, world):
    @dataclass
    class Bag:
        items: list

    entity = world.spawn(Bag([]))
    world.add_resource(Rules())

    @app.each(compiled=False)
    def collect(bag: Bag, rules: Rules):
        bag.items.append(rules.most)

    app.step(2)
    assert world.get(entity, Bag).items == [3, 3]


def test_uncompiled_it_still_cannot_change_a_resource(app, world):
    world.spawn(Ball())
    world.add_resource(Rules())

    @app.each(compiled=False)
    def cheat(ball: Ball, rules: Rules):
        ball.hits += 1
        rules.most = 0

    with pytest.raises(EngineError, match=r"read-only.*in the system cheat, for entity 1"):
        app.step()
    assert hits(world) == [1]


SAMPLES = 20_000


def random_balls(seed=0, ticks=1, extra=0, rule=rules.chance):
    """The fields that a rule gave to the first SAMPLES of some balls."""
    app = App(seed=seed)
    app.world.spawn_many(SAMPLES + extra, Ball())
    app.each(rule)
    app.step(ticks)
    with app.world.columns(Ball) as (balls,):
        return SimpleNamespace(
            velocity=balls.velocity[:SAMPLES].copy(),
            bounce=balls.bounce[:SAMPLES].copy(),
            hits=balls.hits[:SAMPLES].copy(),
        )


@pytest.fixture(scope="module")
def drawn():
    return random_balls()


def test_uniform_numbers_are_spread_evenly(drawn):
    speeds = np.linalg.norm(drawn.velocity, axis=1)
    close(np.percentile(speeds, (0, 25, 50, 100)), (1, 1.5, 2, 3), 0.03)


def test_directions_are_spread_evenly(drawn):
    directions = drawn.velocity / np.linalg.norm(drawn.velocity, axis=1, keepdims=True)
    close(np.cov(directions.T), np.eye(3) / 3, 0.01)


def test_a_normal_plus_a_uniform_number_has_the_right_moments(drawn):
    close(drawn.bounce.mean(), 0.5, 0.04)
    close(drawn.bounce.var(), 1 + 1 / 12, 0.04)


def test_consecutive_entities_get_unrelated_numbers(drawn):
    close(np.corrcoef(drawn.bounce[1:], drawn.bounce[:-1])[0, 1], 0, 0.04)


def test_whole_numbers_are_spread_evenly(drawn):
    close(np.bincount(drawn.hits + 3) / SAMPLES, [1 / 12] * 12, 0.01)


def test_random_does_not_depend_on_the_other_entities(drawn):
    assert np.array_equal(drawn.bounce, random_balls(extra=30_000).bounce)


def chance_by_another_name(ball: Ball, random: Random):
    rules.chance(ball, random)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"ticks": 2}, {"rule": chance_by_another_name}], ids=["seed", "tick", "system"]
)
def test_every_random_number_changes_with(drawn, change):
    assert not (drawn.bounce == random_balls(**change).bounce).any()


def test_a_save_goes_on_the_same_way_under_another_seed():
    saved = rules.populated(seed=1)
    loaded = rules.populated(seed=2)
    saved.each(rules.chance)
    loaded.each(rules.chance)
    saved.save_game("game.save")
    loaded.load_game("game.save")
    saved.step(2)
    loaded.step(2)
    assert saved.checksum() == loaded.checksum()


def test_nothing_that_it_reads_goes_stale(app, world, monkeypatch):
    ball = world.get(world.spawn(Ball()), Ball)
    world.add_resource(Rules())
    captured = 0

    @app.each
    def read(ball: Ball, resource: Rules):
        from_globals = rules.clamp(rules.GRAVITY, high=100) + rules.UP[1]
        ball.bounce = from_globals + resource.most + len(resource.heights) + captured

    def next_result():
        app.step()
        return ball.bounce

    close(next_result(), 19.81)
    monkeypatch.setattr(rules, "GRAVITY", 2)
    close(next_result(), 12)
    monkeypatch.setattr(rules, "UP", (0, 10.5))
    close(next_result(), 21.5)
    monkeypatch.setattr(rules, "clamp", lambda value, high: -value)
    close(next_result(), 17.5)
    world.add_resource(Rules(most=0.25, heights=[1]))
    close(next_result(), 9.75)
    captured = 100
    close(next_result(), 109.75)


CELL = """
from engine import *
class Clock2(ColumnComponent):
    count: int = 0
@app.each
def advance(clock: Clock2):
    clock.count += {}
"""


def test_running_a_notebook_cell_again_replaces_the_system(app, world, monkeypatch):
    cell = ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", cell)
    cell.app = app
    for number, step in enumerate((1, 10, 10)):
        exec(compile(CELL.format(step), f"<cell {number}>", "exec"), vars(cell))
        if number == 0:
            entity = world.spawn(cell.Clock2())
        app.step()
    assert world.get(entity, cell.Clock2).count == 21
