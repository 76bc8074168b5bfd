"""Who a function of one entity runs for, and what it gets."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest

import rules
from engine import App, Commands, EngineError, Entity, Others, Random, Transform, systems
from rules import Ball, Burst, Fuse, Rules, Tag
from support import close

both_ways = pytest.mark.parametrize("compiled", [True, False])


def hits(world):
    return [ball.hits for _, (ball,) in world.query(Ball)]


def count(ball: Ball):
    ball.hits += 1


@both_ways
def test_filters_and_the_keywords_of_add_system(app, world, compiled):
    for extra in ([], [Tag()], [Tag(), Fuse()], [Fuse()]):
        world.spawn(Ball(), *extra)

    def double(ball: Ball):
        ball.hits *= 2

    assert app.each(double, compiled=compiled, after=systems.run_esper_processors) is double
    app.each(count, having=[Tag], without=[Fuse], before=double, when=lambda w: w.tick < 2, compiled=compiled)
    app.step(3)
    app.remove_system(double)
    app.step()
    assert hits(world) == [0, 12, 0, 0]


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


@both_ways
def test_others_are_as_they_were_when_the_system_began(app, world, compiled):
    ring = world.spawn_many(
        3, Transform.many(position=np.eye(3)), Ball.many(hits=[1, 2, 3], friend=[3, 1, 2])
    )

    @app.each(compiled=compiled)
    def pass_on(entity: Entity, transform: Transform, ball: Ball, balls: Others[Ball]):
        ball.hits, transform.position = balls[ball.friend].hits, balls.position(ball.friend)
        ball.lit = entity in balls or 0 in balls or 99 in balls or len(balls) != 2

    app.step()
    assert [(world.get(e, Ball).hits, world.get(e, Ball).lit) for e in ring] == [
        (3, False),
        (1, False),
        (2, False),
    ]
    close(world.get(ring[0], Transform).position, (0, 0, 1))


@both_ways
def test_commands_are_carried_out_in_id_order_when_it_ends(app, world, compiled):
    world.despawn_many(world.spawn_many(4, Ball())[:2])
    app.step()
    world.spawn_many(2, Ball())  # these take the first rows

    @app.each(compiled=compiled)
    def meddle(entity: Entity, ball: Ball, commands: Commands):
        commands.emit(Burst(entity, ball.velocity))
        ball.velocity[0] = 5
        if entity % 2:
            commands.add(3, Tag)
            commands.remove(4, Tag)
        else:
            commands.remove(3, Tag)
            commands.add(4, Tag)
            commands.despawn(entity - 1 if entity == 6 else 0)

    app.step()
    assert [(each.source, each.at.tolist()) for each in world.events(Burst)] == [
        (e, [0, 0, 0]) for e in (3, 4, 5, 6)
    ]
    assert (world.entities(), [e for e, _ in world.query(Tag)]) == ([3, 4, 6], [4])


def test_print_works_in_id_order(app, world, capsys):
    world.spawn_many(2, Ball((1, 2, 3)))

    @app.each
    def tell(entity: Entity, ball: Ball):
        print(f"ball {entity}:", ball.velocity, ball.mood, ball.word, sep=" | ")

    app.step()
    assert capsys.readouterr().out.splitlines() == [f"ball {e}: | [1. 2. 3.] | Mood.CALM | a" for e in (1, 2)]


def test_uncompiled_it_takes_plain_components_and_still_guards_resources(app, world):
    @dataclass
    class Bag:
        items: list

    entity = world.spawn(Bag([]))
    world.add_resource(Rules())

    @app.each(compiled=False)
    def collect(bag: Bag, rules: Rules, tick: int):
        bag.items.append(rules.most)
        if tick:
            rules.most = 0

    with pytest.raises(EngineError, match=r"read-only.*in the system collect, for entity 1"):
        app.step(2)
    assert world.get(entity, Bag).items == [3, 3]


def drawn(seed, ticks=1, extra=0, rule=rules.chance):
    app = App(seed=seed)
    app.world.spawn_many(20_000 + extra, Ball())
    app.each(rule)
    app.step(ticks)
    with app.world.columns(Ball) as (balls,):
        return balls.velocity[:20_000].copy(), balls.bounce[:20_000].copy(), balls.hits[:20_000].copy()


def test_random_has_the_right_distributions():
    velocity, bounce, whole = drawn(0)
    speed = np.linalg.norm(velocity, axis=1)
    close(np.percentile(speed, (0, 25, 50, 100)), (1, 1.5, 2, 3), 0.03)
    close(np.cov((velocity / speed[:, None]).T), np.eye(3) / 3, 0.01)
    close(
        (bounce.mean(), bounce.var(), np.corrcoef(bounce[1:], bounce[:-1])[0, 1]), (0.5, 1 + 1 / 12, 0), 0.04
    )
    close(np.bincount(whole + 3) / 20_000, [1 / 12] * 12, 0.01)


def test_random_depends_on_the_seed_the_tick_the_system_and_the_entity_alone():
    def other(ball: Ball, random: Random):
        rules.chance(ball, random)

    first = drawn(0)[1]
    assert np.array_equal(first, drawn(0, extra=30_000)[1])
    assert not any((first == each[1]).any() for each in (drawn(1), drawn(0, ticks=2), drawn(0, rule=other)))


def test_a_save_goes_on_the_same_way_under_another_seed():
    apps = [rules.populated(seed) for seed in (1, 2)]
    for app in apps:
        app.each(rules.chance)
    apps[0].save_game("game.save")
    apps[1].load_game("game.save")
    for app in apps:
        app.step(2)
    assert apps[0].checksum() == apps[1].checksum()


def test_nothing_that_it_reads_goes_stale(app, world, monkeypatch):
    ball, extra = world.get(world.spawn(Ball()), Ball), 0

    @app.each
    def read(ball: Ball, own: Rules):
        ball.bounce = rules.clamp(rules.GRAVITY, high=100) + rules.UP[1] + own.most + len(own.heights) + extra

    world.add_resource(Rules())
    seen = []
    for change in (
        lambda: None,
        lambda: monkeypatch.setattr(rules, "GRAVITY", 2),
        lambda: monkeypatch.setattr(rules, "UP", (0, 10.5)),
        lambda: monkeypatch.setattr(rules, "clamp", lambda value, high: -value),
        lambda: world.add_resource(Rules(most=0.25, heights=[1])),
    ):
        change()
        app.step()
        seen.append(ball.bounce)
    extra = 100
    app.step()
    close([*seen, ball.bounce], [19.81, 12, 21.5, 17.5, 9.75, 109.75])


CELL = """
from engine import *
class Clock2(ColumnComponent):
    count: int = 0
@app.each
def advance(clock: Clock2):
    clock.count += {}
"""


def test_running_a_notebook_cell_again_replaces_the_system(app, world, monkeypatch):
    cell = type(sys)("notebook")
    monkeypatch.setitem(sys.modules, "notebook", cell)
    cell.app = app
    for number, step in enumerate((1, 10, 10)):
        exec(compile(CELL.format(step), f"<cell {number}>", "exec"), vars(cell))
        entity = 1 if number else world.spawn(cell.Clock2())
        app.step()
    assert world.get(entity, cell.Clock2).count == 21
