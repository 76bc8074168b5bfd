"""Agents of several sizes in one world."""

import math
from importlib import import_module

import numpy as np
import pytest
from walking import positions, ranks, run_until_arrived

from engine import (
    Agent,
    App,
    Character,
    Collider,
    EngineError,
    Navigation,
    NavigationArea,
    NavigationLink,
    Obstacle,
    Transform,
    bake_navigation,
    draw_navigation,
    find_path,
    is_walk_clear,
    nearest_walkable,
    random_walkable,
)
from support import close, stage, write
from town import box, floor, house, wall_with_door

RAT = {"radius": 0.15, "height": 0.25}
GIANT = {"radius": 1.0, "height": 3.5}
WEST = (-4, 0, 0)
EAST = (4, 0, 0)
WALLS = ((-8, -6), (-5.5, -0.6), (0.6, 4), (7, 8))
"""Along Z. They leave a rat's door at -5.75, a person's at 0, and a giant's at 5.5."""


def three_doors(world):
    floor(world, 16)
    for low, high in WALLS:
        box(world, (0, 2, (low + high) / 2), (0.4, 4, high - low))
    bake_navigation(world)


def one_door(world, width, lintel=None, **settings):
    floor(world, 12)
    wall_with_door(world, width)
    if lintel:
        box(world, (0, lintel + 1, 0), (0.4, 2, width))
    bake_navigation(world, **settings)


def walk(app, size, start=WEST, end=EAST):
    """Where a new agent is after each tick, until it has arrived."""
    app.world.spawn(Transform(start), Agent(speed=6, destination=end, **size))
    return run_until_arrived(app, 600)[:, -1]


def door_taken(track):
    """Where along Z it passes the wall."""
    return track[abs(track[:, 0]).argmin(), 2]


@pytest.fixture
def bakes(monkeypatch):
    """It gains an item for each surface that is baked."""
    made = []
    package, _, _ = bake_navigation.__module__.rpartition(".")  # It may be a copy, outside the engine.
    surface_class = import_module(f"{package}.solver.surface").Surface
    make = surface_class.__init__

    def counted(surface, *arguments):
        made.append(surface)
        make(surface, *arguments)

    monkeypatch.setattr(surface_class, "__init__", counted)
    return made


@pytest.mark.parametrize(("size", "door"), [(RAT, -5.75), ({}, 0), (GIANT, 5.5)])
def test_each_size_takes_the_nearest_door_that_it_fits(app, world, size, door):
    three_doors(world)
    close(door_taken(walk(app, size, (-4, 0, -6), (4, 0, -6))), door, 0.6)


def test_a_giant_keeps_its_radius_from_the_walls(app, world):
    three_doors(world)
    x, _, z = walk(app, GIANT).T
    for low, high in WALLS:
        assert np.hypot(x - x.clip(-0.2, 0.2), z - z.clip(low, high)).min() > 0.999


@pytest.mark.parametrize("radius", [0.1, 0.25, 0.6, 1.0, 2.0])
@pytest.mark.parametrize(("share", "fits"), [(0.98, False), (1.26, True)])
def test_a_door_must_be_wider_than_the_agent(world, radius, share, fits):
    one_door(world, 2 * radius * share)
    assert (find_path(world, (-3, 0, 0), (3, 0, 0), radius=radius) is not None) == fits


@pytest.mark.parametrize("height", [0.2, 1.0, 2.5, 3.5])
@pytest.mark.parametrize(("share", "fits"), [(0.95, False), (1.05, True)])
def test_a_lintel_must_be_higher_than_the_agent(world, height, share, fits):
    one_door(world, 2, height * share)
    assert is_walk_clear(world, WEST, EAST, height=height) == fits


def test_no_radius_comes_nearer_to_a_wall_than_itself_or_keeps_a_third_farther(world):
    one_door(world, 0.01)
    for radius in np.random.default_rng(1).uniform(0.2, 1.5, 30):
        gap = -0.2 - nearest_walkable(world, (-0.25, 0, 2), radius=radius)[0]
        assert radius <= gap < radius * 4 / 3 + 0.1


@pytest.mark.parametrize("size", [{"radius": 0.1, "height": 0.15}, {"radius": 0.8, "height": 3}])
def test_every_size_climbs_the_same_stairs(app, world, size):
    house(world)
    bake_navigation(world)
    close(walk(app, size, (11, 0, 0), (0, 3, 0))[-1], (0, 3, 0), 0.11)


def test_a_rat_gets_past_a_shelf_that_it_could_step_on_to_or_go_under(app, world):
    floor(world, 12)
    box(world, (0, 0.3, 0), (1, 0.06, 12))
    bake_navigation(world)
    close(walk(app, RAT)[-1], EAST, 0.11)


def test_a_rat_takes_a_hole_that_is_lower_than_a_step(app, world):
    one_door(world, 0.45, 0.3)
    close(door_taken(walk(app, RAT, (-3, 0, 2), (3, 0, 2))), 0, 0.08)


def test_a_giant_does_not_take_a_link_into_a_closet(world):
    one_door(world, 0.01)
    box(world, (1.6, 2, 0), (0.4, 4, 12))
    bake_navigation(world)
    world.spawn(Transform((-3, 0, 0)), NavigationLink(end=(4, 0, 0)))
    assert find_path(world, WEST, (1, 0, 0)) is not None
    assert find_path(world, WEST, EAST, **GIANT) is None


def test_an_agent_that_grows_on_a_link_finishes_crossing_it(app, world):
    one_door(world, 0.01)
    world.spawn(Transform((-0.7, 0, 0)), NavigationLink(end=(1.4, 0, 0), arc=4))
    agent = world.get(world.spawn(Transform((-0.8, 0, 0)), Agent(destination=EAST)), Agent)
    app.step(30)
    assert agent.on_link
    agent.radius = 1
    close(run_until_arrived(app, 300)[-1, 0], EAST, 0.11)


@pytest.mark.parametrize("depth", [0.8, 4])
def test_a_giant_with_no_way_through_stops_at_the_wall_and_is_blocked(app, world, depth):
    one_door(world, 1.2)
    giant = world.spawn(Transform(WEST), Agent(destination=(depth, 0, 3), **GIANT))
    box(world, (3.9, 2, 0), (4, 4, 12))  # It leaves a passage behind the wall, too narrow for the giant.
    bake_navigation(world)
    app.step(150)
    assert world.get(giant, Agent).blocked
    assert not world.get(giant, Agent).arrived
    close(positions(world)[0], (-1.2, 0, 3), 0.25)


def test_a_giant_arrives_at_a_corner_that_it_cannot_quite_stand_in(app, world):
    three_doors(world)
    close(walk(app, GIANT, end=(-0.65, 0, -7.55))[-1], (-1.2, 0, -7), 0.25)


def test_an_agent_that_grows_gives_up_the_door_that_it_was_making_for(app, world):
    three_doors(world)
    entity = world.spawn(Transform(WEST), Agent(speed=6, destination=EAST))
    app.step(10)
    world.get(entity, Agent).radius = 1
    close(door_taken(run_until_arrived(app, 600)[:, 0]), 5.5, 0.6)


def test_a_blocked_giant_that_shrinks_goes_through(app, world):
    one_door(world, 1.2)
    entity = world.spawn(Transform(WEST), Agent(speed=6, destination=EAST, radius=1))
    app.step(90)
    world.get(entity, Agent).radius = 0.4
    close(run_until_arrived(app, 200)[-1, 0], EAST, 0.11)


def test_an_agent_that_grows_in_a_closet_stays_there_and_is_blocked(app, world):
    one_door(world, 0.01)
    box(world, (1.6, 2, 0), (0.4, 4, 12))
    bake_navigation(world)
    entity = world.spawn(Transform((0.8, 0, 3)), Agent(destination=WEST, **GIANT))
    app.step(5)
    close(positions(world)[0], (0.8, 0, 3))
    assert world.get(entity, Agent).blocked


def test_a_giant_that_physics_moves_takes_the_wide_door(app, world):
    three_doors(world)
    body = Collider("capsule", (2, 3.5, 2))
    world.spawn(Transform((-4, 1.8, 0)), body, Character(), Agent(speed=6, destination=EAST, **GIANT))
    close(door_taken(run_until_arrived(app, 600)[:, 0]), 5.5, 0.6)


def test_a_giant_and_a_rat_that_meet_go_around_each_other(app, world):
    floor(world, 16)
    bake_navigation(world)
    world.spawn(Transform(WEST), Agent(destination=EAST, **GIANT))
    world.spawn(Transform(EAST), Agent(destination=WEST, **RAT))
    track = run_until_arrived(app, 400)
    assert np.linalg.norm(track[:, 0] - track[:, 1], axis=1).min() > 1.0


def test_an_obstacle_can_narrow_a_door_for_a_giant_alone(world):
    three_doors(world)
    assert find_path(world, WEST, EAST, **GIANT) is not None
    world.spawn(Transform((0, 1, 4.75), scale=(1, 2, 1.5)), Obstacle())
    assert find_path(world, WEST, EAST, **GIANT) is None
    assert is_walk_clear(world, (-4, 0, 6.25), (4, 0, 6.25))


def test_a_giant_crosses_a_link(app, world):
    one_door(world, 0.01)
    world.spawn(Transform((-0.7, 0, 0)), NavigationLink(end=(1.4, 0, 0), arc=4))
    assert walk(app, GIANT)[:, 1].max() > 3.9


def test_a_giant_goes_around_mud(world):
    floor(world, 16)
    bake_navigation(world)
    world.spawn(NavigationArea(cost=20, size=4))
    assert abs(find_path(world, WEST, EAST, **GIANT)[:, 2]).max() > 1.9


def test_a_new_bake_is_for_every_size(world):
    three_doors(world)
    assert find_path(world, WEST, EAST, **GIANT) is not None
    box(world, (0, 2, 5.5), (0.4, 4, 3))
    bake_navigation(world)
    assert find_path(world, WEST, EAST, **GIANT) is None


def test_a_giants_random_places_are_on_its_side_of_the_door(world):
    one_door(world, 1.2)
    assert max(random_walkable(world, WEST, **GIANT)[0] for _ in range(50)) < -0.9


@pytest.mark.parametrize("size", [{"radius": -1}, {"radius": math.inf}, {"height": math.nan}])
def test_a_query_refuses_a_size_that_makes_no_sense(world, size):
    one_door(world, 1.2)
    with pytest.raises(EngineError, match=next(iter(size))):
        find_path(world, WEST, EAST, **size)


@pytest.mark.parametrize(("least", "most", "count"), [(0.3, 0.4, 1), (0.35, 0.45, 2), (0.85, 1, 2)])
def test_a_crowd_whose_radii_vary_shares_its_bakes(app, world, bakes, least, most, count):
    floor(world)
    bake_navigation(world)
    radii = np.linspace(least, most, 50)
    world.spawn_many(50, Transform.many(position=ranks(50, 3)), Agent.many(radius=radii))
    app.step(3)
    assert len(bakes) == count


def test_an_agent_with_no_size_of_its_own_has_the_navigations(app, world):
    one_door(world, 0.6, 1.2, radius=0.2, height=1)
    close(walk(app, {})[-1], EAST, 0.11)


@pytest.mark.parametrize("size", [{"radius": 0.4}, {"height": 1.8}])
def test_a_persons_size_counts_when_it_is_given_also_through_a_scene(app, world, size):
    one_door(world, 0.6, 1.2, radius=0.2, height=1)
    world.spawn(Transform(WEST), Agent(destination=EAST, **size), name="person")
    app.save_scene("level.toml")
    app.load_scene("level.toml", replace=True)
    app.step(5)
    assert world.get(world.find("person"), Agent).blocked


def test_with_one_size_a_giant_takes_the_usual_door(app, world):
    three_doors(world)
    world.resource(Navigation).one_size = True
    close(door_taken(walk(app, GIANT)), 0, 0.3)


def test_a_scenes_giant_keeps_its_distance(app, world):
    text = """
        resources.Navigation = {}
        entities.ground = { Transform.scale = 20, Mesh.model = "plane", Collider = {} }
        entities.giant = { Agent = { radius = 2, speed = 9, destination = [9.5, 0, 0] } }
        """
    app.load_scene(write("giant.toml", text))
    close(run_until_arrived(app, 200)[-1, 0], (8, 0, 0), 0.25)


def swap_sizes(world, dt):
    if world.tick % 15 == 0:
        with world.columns(Agent) as (agents,):
            agents.radius[:] = np.roll(agents.radius, 1)


@pytest.fixture
def mixed_crowd(app, world):
    """Its agents swap sizes in the tick after this, and again later."""
    three_doors(world)
    agents = Agent.many(radius=[0.15, 0.4, 1.0] * 3, destination=EAST)
    world.spawn_many(9, Transform.many(position=ranks(9, -4)), agents)
    app.add_system(swap_sizes)
    app.step(15)


def test_a_rewind_goes_on_the_same(app, mixed_crowd):
    snapshot = app.snapshot()
    app.step(40)
    expected = app.checksum()
    app.restore(snapshot)
    app.step(40)
    assert app.checksum() == expected


def test_a_save_goes_on_the_same(app, mixed_crowd):
    app.save_game("mixed.save")
    app.step(40)
    with App() as other:
        other.add_system(swap_sizes)
        other.load_game("mixed.save")
        other.step(40)
        assert other.checksum() == app.checksum()


def test_a_recording_plays_back_the_same(app, mixed_crowd):
    app.record("mixed.rec")
    app.step(40)
    app.record(None)
    with App() as other:
        other.add_system(swap_sizes)
        other.step(other.replay("mixed.rec"))
        assert other.checksum() == app.checksum()


def test_the_edge_of_a_giants_surface_is_drawn_in_a_colour_of_its_own():
    with stage(position=(0, 9, 0), rotation={"pitch": -math.pi / 2}, height=10) as app:
        app.world.spawn(Transform((0, -0.5, 0)), Collider("box", (8, 1, 8)))
        bake_navigation(app.world)
        app.world.spawn(Agent(**GIANT))
        app.add_system(draw_navigation, "frame")
        app.step()
        one_metre_in = app.screenshot((200, 200)).astype(int)[60, 158:162]
    assert (one_metre_in[:, 1] - one_metre_in[:, 2]).max() > 40


def test_rats_hardly_push_a_giant(app, world):
    floor(world)
    bake_navigation(world)
    giant = world.spawn(Transform(), Agent(**GIANT))
    for k in range(8):
        world.spawn(Transform((-3 - 0.4 * k, 0, 0.05 * (k % 3))), Agent(destination=(0.3, 0, 0), **RAT))
    app.step(200)
    assert np.linalg.norm(world.get(giant, Transform).position) < 0.1


def test_a_giant_walks_straight_through_a_pack_of_rats(app, world):
    floor(world)
    bake_navigation(world)
    for k in range(30):
        world.spawn(Transform((0.4 * (k % 5), 0, 0.4 * (k // 5) - 1)), Agent(**RAT))
    giant = world.spawn(Transform((-4, 0, 0)), Agent(destination=(5, 0, 0), **GIANT))
    swerves = []
    for _ in range(240):  # With nobody in the way, it takes 190.
        app.step()
        swerves.append(abs(world.get(giant, Transform).position[2]))
    assert world.get(giant, Agent).arrived
    assert max(swerves) < 0.5
