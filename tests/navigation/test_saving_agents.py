"""Agents in snapshots, saves, scene files and compiled systems."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from walking import ranks, run_until_arrived

from engine import Agent, App, Collider, Obstacle, Random, Terrain, Transform, bake_navigation, find_path
from support import close, python, write
from town import floor, house


def wander(agent: Agent, random: Random, tick: int) -> None:
    if agent.arrived or tick == 0:
        agent.destination = (random.uniform(-45, 45), 0, random.uniform(-45, 45))
    if tick == 400:
        agent.stop()


def move_cart(world, dt):
    world.get(world.find("cart"), Transform).position[2] = world.tick // 7 % 9


def add_rules(app):
    app.each(wander)
    app.add_system(move_cart)


def build_busy_town(world):
    """It has more agents than one tick can find routes for."""
    random = np.random.default_rng(2)
    floor(world, 100)
    for x, z, yaw in random.uniform(-45, 45, (120, 3)).round(1):
        world.spawn(Transform((x, 1, z), {"yaw": yaw}, (5, 2, 2)), Collider())
    world.spawn(Transform(scale=(9, 4, 1)), Obstacle(), name="cart")
    bake_navigation(world)
    starts = random.uniform(-45, 45, (300, 3)) * (1, 0, 1)
    world.spawn_many(300, Transform.many(position=starts), Agent(speed=9))


@pytest.fixture(scope="module", params=[1, 23, 90])
def mid_search(request, new_folder):
    """A snapshot and a save from so many ticks into a busy town, and the checksums of the next 40."""
    with new_folder() as folder, App() as app:
        build_busy_town(app.world)
        add_rules(app)
        app.step(request.param)
        snapshot = app.snapshot()
        save = folder / "town.save"
        app.save_game(save)
        checksums = []
        for _ in range(40):
            app.step()
            checksums.append(app.checksum())
        yield SimpleNamespace(app=app, snapshot=snapshot, save=save, checksums=checksums)


def test_a_rewind_into_a_search_goes_on_the_same_despite_queries(mid_search):
    app = mid_search.app
    app.restore(mid_search.snapshot)
    for checksum in mid_search.checksums:
        find_path(app.world, (0, 0, 0), (9, 0, 9))
        app.step()
        assert app.checksum() == checksum


def test_a_save_made_during_a_search_goes_on_the_same(app, mid_search):
    add_rules(app)
    app.load_game(mid_search.save)
    app.step(40)
    assert app.checksum() == mid_search.checksums[-1]


def test_a_save_made_on_the_stairs_goes_on_the_same(app, world):
    house(world)
    bake_navigation(world)
    world.spawn_many(20, Transform.many(position=ranks(20, 10)), Agent(destination=(0, 3, 0)))
    app.step(130)
    app.save_game("stairs.save")
    with App() as other:
        other.load_game("stairs.save")
        app.step(30)
        other.step(30)
        assert other.checksum() == app.checksum()


@pytest.fixture(scope="module")
def wandered():
    """The columns of agents that `wander` drives: at its start, late in it, and once it has ended."""
    moments = []
    with App() as app:
        build_busy_town(app.world)
        app.each(wander)
        for ticks in (2, 390, 100):
            app.step(ticks)
            with app.world.columns(Agent) as (agents,):
                moment = SimpleNamespace(
                    destination=agents.destination.copy(), velocity=agents.velocity.copy()
                )
            moments.append(moment)
    return moments


def test_a_compiled_system_sends_on_those_who_arrive(wandered):
    early, late, _ = wandered
    assert (late.destination != early.destination).any(axis=1).sum() > 20


def test_a_compiled_system_stops_them(wandered):
    *_, stopped = wandered
    assert np.isinf(stopped.destination).all()
    assert not stopped.velocity.any()


@pytest.fixture
def large_bake(app, world):
    """An agent 100 ticks into its walk, with half a megabyte of history. The bake alone is over 1 MB."""
    land = world.spawn(Terrain(np.zeros((200, 200)), (30, 30)), Collider())
    bake_navigation(world)
    world.despawn(land)
    world.spawn(Agent(destination=(9, 0, 9)))
    app.keep_history(0.5)
    app.step(100)


def test_snapshots_share_the_bake(app, large_bake):
    assert len(app.history) > 90


def test_a_save_carries_the_bake_to_a_new_process(app, large_bake):
    app.save_game("field.save")
    app.step(50)
    code = "import engine; a = engine.App(); a.load_game('field.save'); a.step(50); print(a.checksum())"
    assert python(code).strip() == app.checksum()


@pytest.fixture
def saved_scene(app):
    """A scene with a guard and its dog, which has been played, saved and loaded again."""
    text = """
        resources.Navigation = {}
        entities.ground = { Transform.scale = 20, Mesh.model = "plane", Collider = {} }
        entities.guard = { Agent.destination = [4, 0, 0] }
        entities.dog = { Transform.position = [-3, 0, 0], Agent.target = "guard" }
        """
    app.load_scene(write("walk.toml", text))
    app.step(200)
    app.save_scene("again.toml")
    app.load_scene("again.toml", replace=True)
    return run_until_arrived(app, 60)[-1]


def test_a_saved_scene_keeps_destinations(saved_scene):
    guard, _ = saved_scene
    close(guard, (4, 0, 0), 0.11)


def test_a_saved_scene_keeps_targets(saved_scene):
    guard, dog = saved_scene
    close(math.dist(guard, dog), 0.82, 0.11)


def test_a_saved_scene_keeps_the_lack_of_a_destination(world, saved_scene):
    assert np.isinf(world.get(world.find("dog"), Agent).destination).all()
