"""One agent, or a few: walking, following, links, doors, and being drawn."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from walking import positions, run_until_arrived

from engine import (
    Agent,
    App,
    Character,
    Collider,
    EngineError,
    NavigationLink,
    Obstacle,
    Transform,
    bake_navigation,
    draw_navigation,
    find_path,
    maths,
    nearest_walkable,
)
from support import close, place, stage
from town import box, floor, house, length, wall_with_door


@pytest.fixture
def walker(app, world):
    """An agent that is about to walk around a wall, at 2 m/s."""
    floor(world)
    box(world, (0, 1, 0), (1, 2, 10))
    bake_navigation(world)
    entity = world.spawn(Transform((-5, 0, 0)), Agent(speed=2, destination=(5, 0, 1)))
    return SimpleNamespace(agent=world.get(entity, Agent), pose=world.get(entity, Transform))


@pytest.fixture
def rested(app, walker):
    """The same, half a second after it has arrived."""
    run_until_arrived(app, 660)
    app.step(30)
    return walker


def test_it_walks_at_its_speed(app, walker):
    app.step(60)
    close(maths.length(walker.agent.velocity), 2, 0.01)


def test_it_faces_its_velocity(app, walker):
    app.step(60)
    close(walker.pose.forward, walker.agent.velocity / 2, 0.01)


def test_it_takes_as_long_as_its_path_needs(app, world, walker):
    run_until_arrived(app, 660)
    path = find_path(world, (-5, 0, 0), (5, 0, 1))
    assert app.tick / 60 == pytest.approx(length(path) / 2, rel=0.05)


def test_it_comes_to_rest_at_its_destination(rested):
    close(rested.pose.position, (5, 0, 1), 0.1)
    close(rested.agent.velocity, 0, 0.1)


def test_a_new_destination_clears_arrived(app, rested):
    rested.agent.destination = (5, 0, 9)
    app.step(30)
    assert not rested.agent.arrived


def test_stop_halts_it_where_it_is(app, rested):
    rested.agent.destination = (5, 0, 9)
    app.step(30)
    rested.agent.stop()
    app.step(30)
    close(rested.pose.position[2], 2, 0.15)
    close(rested.agent.velocity, 0, 0.15)


@pytest.fixture(scope="module")
def climb():
    """An agent under a moved, turned and scaled parent, which has walked up the stairs of a house."""
    with App() as app:
        world = app.world
        house(world)
        bake_navigation(world)
        parent = world.spawn(Transform((1, 1, 0), {"yaw": 1}, 2))
        entity = world.spawn(Transform((0, -0.5, 0)), Agent(destination=(0, 3, 0)), parent=parent)
        track = []
        for _ in range(500):
            app.step()
            track.append(place(world, entity))
        yield SimpleNamespace(world=world, entity=entity, track=np.array(track))


def test_it_climbs_to_the_floor_above(climb):
    close(climb.track[-1], (0, 3, 0), 0.1)


def test_it_faces_its_way_under_a_turned_parent(climb):
    close(climb.world.world_matrix(climb.entity)[2, :3], (2, 0, 0), 0.3)


def test_it_eases_up_each_stair(climb):
    assert abs(np.diff(climb.track[:, 1])).max() < 0.13


def test_it_stays_on_the_stairs(climb):
    assert max(math.dist(point, nearest_walkable(climb.world, point)) for point in climb.track) < 0.2


@pytest.fixture
def passed(app, world):
    """An agent that has walked past a Character at the origin."""
    floor(world)
    hero = world.spawn(Transform((0, 0.92, 0)), Collider("capsule", (0.8, 1.8, 0.8)), Character())
    bake_navigation(world)
    entity = world.spawn(Transform((-5, 0, 0)), Agent(destination=(5, 0, 0)))
    return SimpleNamespace(hero=hero, entity=entity, track=run_until_arrived(app, 300)[:, 0])


@pytest.fixture
def followed(app, world, passed):
    """The same agent, once it has followed that Character for 12 m."""
    world.get(passed.entity, Agent).target = passed.hero
    world.get(passed.hero, Character).walk((0, 0, -2))
    app.step(360)
    world.get(passed.hero, Character).walk((0, 0, 0))
    app.step(60)
    return passed


def test_it_goes_around_a_character(passed):
    assert maths.length(passed.track).min() > 0.75


def test_it_arrives_against_its_target(world, followed):
    assert world.get(followed.entity, Agent).arrived
    assert 0.75 < math.dist(place(world, followed.entity), (0, 0, -12)) < 1.1


def test_it_returns_to_its_destination_when_its_target_has_gone(app, world, followed):
    world.despawn(followed.hero)
    close(run_until_arrived(app, 400)[-1, 0], (5, 0, 0), 0.11)


@pytest.fixture
def shut_out(app, world):
    """An agent that was on its way when the only door was shut."""
    floor(world)
    wall_with_door(world)
    door = box(world, (0, 1, 0), (0.2, 2, 2), Obstacle(active=False))
    bake_navigation(world)
    entity = world.spawn(Transform((-8, 0, 6)), Agent(destination=(6, 0, 0)))
    app.step(30)
    world.get(door, Obstacle).active = True
    app.step(300)
    return SimpleNamespace(door=door, entity=entity, agent=world.get(entity, Agent))


def test_it_waits_at_a_shut_door(world, shut_out):
    assert shut_out.agent.blocked
    assert not shut_out.agent.arrived
    close(place(world, shut_out.entity)[0], -0.5, 0.12)


def test_it_goes_on_when_the_door_has_gone(app, world, shut_out):
    world.despawn(shut_out.door)
    close(run_until_arrived(app, 200)[-1, 0], (6, 0, 0), 0.11)
    assert not shut_out.agent.blocked


def test_one_that_is_built_over_steps_out(app, world):
    floor(world)
    bake_navigation(world)
    entity = world.spawn(Transform((0.5, 0, 0)), Agent())
    app.step()
    world.spawn(Transform(scale=4), Obstacle())
    app.step()
    close(place(world, entity), (2.4, 0, 0), 1e-3)


def test_one_that_is_spawned_in_the_air_is_put_on_the_surface(app, world):
    floor(world)
    bake_navigation(world)
    entity = world.spawn(Transform((9, 7, 9)), Agent())
    app.step(2)
    close(place(world, entity), (9, 0, 9), 1e-3)


@pytest.fixture
def jumped(app, world):
    """Three agents that have crossed a gap by a link that goes one way."""
    for x in (-4, 4):
        box(world, (x, -0.5, 0), (5, 1, 5))
    world.spawn(Transform((-2, 0, 0)), NavigationLink((4, 0, 0), both_ways=False, arc=1.5))
    bake_navigation(world)
    starts = [(-5, 0, z) for z in (-1, 0, 1)]
    entities = world.spawn_many(3, Transform.many(position=starts), Agent(destination=(5, 0, 0)))
    return SimpleNamespace(first=world.get(int(entities[0]), Agent), track=run_until_arrived(app, 600))


def test_they_cross_a_link_in_its_arc(jumped):
    close(jumped.track[..., 1].max(axis=0), 1.5, 0.02)


def test_a_one_way_link_is_no_way_back(app, world, jumped):
    jumped.first.destination = (-5, 0, 0)
    app.step(200)
    assert jumped.first.blocked
    assert positions(world)[:, 0].min() > 1.89


def test_it_follows_a_route_with_more_corners_than_it_holds(app, world):
    floor(world, 70)
    for i in range(14):
        box(world, (2 * i - 13, 1, 32 * (-1) ** i), (0.4, 2, 66))
    bake_navigation(world)
    world.spawn(Transform((-16, 0, 0)), Agent(destination=(16, 0, 0)))
    track = run_until_arrived(app, 1500)[:, 0]
    assert length(track) < 1.1 * length(find_path(world, (-16, 0, 0), (16, 0, 0)))


@pytest.fixture(scope="module")
def picture():
    """`draw_navigation` from above, with an agent that is walking toward +X."""
    with stage(position=(0, 9, 0), rotation={"pitch": -math.pi / 2}, height=10) as app:
        app.world.spawn(Transform((0, -0.5, 0)), Collider("box", (8, 1, 8)))
        bake_navigation(app.world)
        app.world.spawn(Transform((-2, 0, 1)), Agent(destination=(3, 0, 1)))
        app.add_system(draw_navigation, "frame")
        app.step()
        return app.screenshot((200, 200)).astype(int)


def test_the_edge_of_the_surface_is_drawn(picture):
    blue = picture[..., 2]
    assert blue[60, 170:174].max() > 120


def test_a_route_is_drawn_only_ahead_of_its_agent(picture):
    red = picture[..., 0]
    assert red[118:122, 130].max() > 120
    assert red[118:122, 40].max() < 120


def test_an_agent_needs_a_bake_only_once_it_has_a_destination(app, world):
    floor(world)
    entity = world.spawn(Agent())
    app.step()
    world.get(entity, Agent).destination = (1, 0, 0)
    with pytest.raises(EngineError, match="bake_navigation"):
        app.step()


def test_an_agent_with_a_negative_speed_is_named(app, world):
    floor(world)
    entity = world.spawn(Agent(destination=(1, 0, 0)), name="guard")
    bake_navigation(world)
    world.get(entity, Agent).speed = -1
    with pytest.raises(EngineError, match=r"guard.*negative"):
        app.step()


@pytest.mark.parametrize("field", ["reach", "height", "turn_speed"])
@pytest.mark.parametrize("value", [-1.0, float("nan")])
def test_a_setting_that_is_negative_or_no_number_is_refused(app, world, field, value):
    world.spawn(Transform((0, -0.5, 0), scale=(8, 1, 8)), Collider())
    bake_navigation(world)
    world.spawn(Transform(), Agent(destination=(2, 0, 2), **{field: value}))
    with pytest.raises(EngineError, match="negative or not finite"):
        app.step()
