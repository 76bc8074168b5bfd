import math

import numpy as np
import pytest

from engine import (
    Agent,
    App,
    Character,
    Collider,
    EngineError,
    NavigationLink,
    Obstacle,
    Random,
    Terrain,
    Transform,
    bake_navigation,
    draw_navigation,
    find_path,
    maths,
    nearest_walkable,
    overlap_sphere,
    pick,
    raycast,
    raycast_many,
    sphere_cast,
)
from support import close, place, python, stage, write
from town import box, floor, house, length, wall_with_door


def crowd(world):
    with world.columns(Transform, Agent) as (poses, agents):
        return poses.position.copy(), agents.arrived.copy()


def play(app, most):
    """Everyone's places in each tick, until all have arrived."""
    places = []
    while not places or not crowd(app.world)[1].all():
        assert len(places) < most
        app.step()
        places.append(crowd(app.world)[0])
    return np.array(places)


def nearest_others(points):
    return (np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(len(points))).min(axis=1)


def ranks(count, x):
    i, j = np.divmod(np.arange(count), 10)
    return np.column_stack([x + np.sign(x) * i, 0 * i, j - 4.5])


def test_it_walks_its_path_at_its_speed_facing_forward_and_stops(app, world):
    floor(world)
    box(world, (0, 1, 0), (1, 2, 10))
    bake_navigation(world)
    entity = world.spawn(Transform((-5, 0, 0)), Agent(speed=2, destination=(5, 0, 1)))
    agent, pose = world.get(entity, Agent), world.get(entity, Transform)
    app.step(60)
    close((maths.length(agent.velocity), *pose.forward), (2, *agent.velocity / 2), 0.01)
    play(app, 600)
    assert app.tick / 60 == pytest.approx(length(find_path(world, (-5, 0, 0), (5, 0, 1))) / 2, rel=0.05)
    app.step(30)
    close((*pose.position, *agent.velocity), (5, 0, 1, 0, 0, 0), 0.1)
    agent.destination = (5, 0, 9)
    app.step(30)
    assert not agent.arrived
    agent.stop()
    app.step(30)
    close((pose.position[2], *agent.velocity), (2, 0, 0, 0), 0.15)


def test_up_the_stairs_to_the_floor_above_under_a_turned_parent(app, world):
    house(world)
    bake_navigation(world)
    parent = world.spawn(Transform((1, 1, 0), {"yaw": 1}, 2))
    entity = world.spawn(Transform((0, -0.5, 0)), Agent(destination=(0, 3, 0)), parent=parent)
    places = np.array([(app.step(), place(world, entity))[1] for _ in range(500)])
    close(places[-1], (0, 3, 0), 0.1)
    close(world.world_matrix(entity)[2, :3], (2, 0, 0), 0.3)
    assert abs(np.diff(places[:, 1])).max() < 0.13
    assert max(math.dist(point, nearest_walkable(world, point)) for point in places) < 0.2


def test_two_pass_head_on_keeping_right(app, world):
    floor(world)
    bake_navigation(world)
    ends = np.array([(-5.0, 0, 0), (5, 0, 0)])
    world.spawn_many(2, Transform.many(position=ends), Agent.many(destination=-ends))
    places = play(app, 240)
    assert maths.distance(places[:, 0], places[:, 1]).min() > 0.76 and places[:, 0, 2].min() >= 0


@pytest.mark.parametrize("shared", [False, True])
def test_two_hundred_go_through_a_door_from_both_sides(app, world, shared):
    floor(world, 60)
    wall_with_door(world, 2)
    bake_navigation(world)
    starts = np.vstack([ranks(100, -4), ranks(100, 4)])
    goals = np.sign(starts) * (-14.0, 0, 0) if shared else starts * (-1, 1, 1)
    world.spawn_many(200, Transform.many(position=starts), Agent.many(destination=goals))
    places = play(app, 75 * 60)
    assert maths.distance(places[-1], goals).max() < (8 if shared else 2)  # a huddle of 100 is 8 m wide
    from_wall = np.hypot((abs(places[..., 0]) - 0.2).clip(0), (1 - abs(places[..., 2])).clip(0))
    assert from_wall.min() > 0.398 and np.percentile([*map(nearest_others, places[::30])], 1) > 0.4


def test_a_crowd_settles_around_a_shared_goal_and_stands_still(app, world):
    floor(world)
    bake_navigation(world)
    world.spawn_many(150, Transform.many(position=ranks(150, -3)), Agent(destination=(10, 0, 0)))
    play(app, 1200)
    app.step(180)
    before, arrived = crowd(world)
    app.step(60)
    close(crowd(world)[0], before, 1e-3)
    assert (
        arrived.all() and nearest_others(before).min() > 0.7 and maths.distance(before, (10, 0, 0)).max() < 9
    )


def test_those_spawned_on_one_spot_spread_out(app, world):
    floor(world)
    bake_navigation(world)
    world.spawn_many(30, Agent())
    app.step(240)
    assert nearest_others(crowd(world)[0]).min() > 0.65


def test_they_go_around_a_character_and_follow_one(app, world):
    floor(world)
    hero = world.spawn(Transform((0, 0.92, 0)), Collider("capsule", (0.8, 1.8, 0.8)), Character())
    bake_navigation(world)
    entity = world.spawn(Transform((-5, 0, 0)), Agent(destination=(5, 0, 0)))
    assert maths.length(play(app, 300)[:, 0]).min() > 0.75
    agent = world.get(entity, Agent)
    agent.target = hero
    world.get(hero, Character).walk((0, 0, -2))
    app.step(360)
    world.get(hero, Character).walk((0, 0, 0))
    app.step(60)
    assert agent.arrived and 0.75 < math.dist(place(world, entity), (0, 0, -12)) < 1.1
    world.despawn(hero)
    close(play(app, 400)[-1, 0], (5, 0, 0), 0.11)


def test_it_waits_at_a_shut_door_and_goes_on_when_that_opens(app, world):
    floor(world)
    wall_with_door(world)
    door = box(world, (0, 1, 0), (0.2, 2, 2), Obstacle(active=False))
    bake_navigation(world)
    entity = world.spawn(Transform((-8, 0, 6)), Agent(destination=(6, 0, 0)))
    app.step(30)
    world.get(door, Obstacle).active = True
    app.step(300)
    agent = world.get(entity, Agent)
    assert (agent.blocked, agent.arrived) == (True, False)
    close(place(world, entity)[0], -0.5, 0.12)
    world.despawn(door)
    close(play(app, 200)[-1, 0], (6, 0, 0), 0.11)
    assert not agent.blocked


def test_one_that_is_built_over_or_dropped_from_above_gets_on_the_surface(app, world):
    floor(world)
    bake_navigation(world)
    first, second = world.spawn(Transform((0.5, 0, 0)), Agent()), world.spawn(Transform((9, 7, 9)), Agent())
    app.step()
    world.spawn(Transform(scale=4), Obstacle())
    app.step()
    close([place(world, first), place(world, second)], [(2.4, 0, 0), (9, 0, 9)], 1e-3)


def test_they_jump_a_link_in_its_arc_and_only_its_way(app, world):
    for x in (-4, 4):
        box(world, (x, -0.5, 0), (5, 1, 5))
    world.spawn(Transform((-2, 0, 0)), NavigationLink((4, 0, 0), both_ways=False, arc=1.5))
    bake_navigation(world)
    starts = [(-5, 0, z) for z in (-1, 0, 1)]
    entities = world.spawn_many(3, Transform.many(position=starts), Agent(destination=(5, 0, 0)))
    close(play(app, 600)[..., 1].max(axis=0), 1.5, 0.02)
    agent = world.get(int(entities[0]), Agent)
    agent.destination = (-5, 0, 0)
    app.step(200)
    assert agent.blocked and crowd(world)[0][:, 0].min() > 1.89


def test_a_throng_does_not_jam_at_the_start_of_a_link(app, world):
    for x in (-9, 9):
        box(world, (x, -0.5, 0), (15, 1, 15))
    world.spawn(Transform((-3, 0, 0)), NavigationLink((6, 0, 0), both_ways=False, arc=1.5))
    bake_navigation(world)
    starts = [(-14 + x, 0, z - 5) for x in range(8) for z in range(10)]
    world.spawn_many(80, Transform.many(position=starts), Agent(destination=(12, 0, 0)))
    app.step(1500)
    assert crowd(world)[0][:, 0].min() > 0


def test_a_route_longer_than_an_agent_holds(app, world):
    floor(world, 70)
    for i in range(14):
        box(world, (2 * i - 13, 1, 32 * (-1) ** i), (0.4, 2, 66))
    bake_navigation(world)
    world.spawn(Transform((-16, 0, 0)), Agent(destination=(16, 0, 0)))
    places = play(app, 1500)[:, 0]
    assert length(places) < 1.1 * length(find_path(world, (-16, 0, 0), (16, 0, 0)))


def test_rays_balls_and_the_pointer_meet_agents():
    world = stage(position=(0, 1, 5)).world
    wall = box(world, (0, 1, -3), (9, 2, 1))
    entity = world.spawn(Agent(radius=0.5, height=2, layer=4))
    hit = raycast(world, (0.3, 1, 5), (0, 0, -1))
    close((hit.entity, *hit.point, *hit.normal), (entity, 0.3, 1, 0.4, 0.6, 0, 0.8))
    hits = raycast_many(world, [(0, 9, 0), (0.6, 1, 5), (0, 1, -9)], [(0, -1, 0), (0, 0, -1), (0, 0, 1)])
    close([hits.entity, hits.distance], [(entity, wall, wall), (7, 7.5, 5.5)], 1e-5)
    close(sphere_cast(world, (5, 1, 0), (-1, 0, 0), radius=1).point, (0.5, 1, 0))
    assert pick(world, (100, 100)).entity == entity and overlap_sphere(world, (0, 2.4, 0), 0.5) == [entity]
    for rule in ({"ignore": entity}, {"layers": [0]}):
        assert raycast(world, (0, 1, 5), (0, 0, -1), **rule).entity == wall
    assert raycast(world, (0, 1, 5), (0, 0, -1), 4) is None


def wander(agent: Agent, random: Random, tick: int) -> None:
    if agent.arrived or tick == 0:
        agent.destination = (random.uniform(-45, 45), 0, random.uniform(-45, 45))
    if tick == 400:
        agent.stop()


def busy_town(app):
    world, random = app.world, np.random.default_rng(2)
    floor(world, 100)
    for x, z, yaw in random.uniform(-45, 45, (120, 3)).round(1):
        world.spawn(Transform((x, 1, z), {"yaw": yaw}, (5, 2, 2)), Collider())
    world.spawn(Transform(scale=(9, 4, 1)), Obstacle(), name="cart")
    bake_navigation(world)
    world.spawn_many(
        300, Transform.many(position=random.uniform(-45, 45, (300, 3)) * (1, 0, 1)), Agent(speed=9)
    )


def rules(app):
    app.each(wander)

    @app.system
    def cart(world, dt):
        world.get(world.find("cart"), Transform).position[2] = world.tick // 7 % 9


@pytest.mark.parametrize("ticks", [1, 23, 90])
def test_it_rewinds_and_saves_in_the_middle_of_a_search(app, world, ticks):
    busy_town(app)
    rules(app)
    app.step(ticks)
    moment = app.snapshot()
    app.save_game("town.save")
    sums = [(app.step(), app.checksum())[1] for _ in range(40)]
    app.restore(moment)
    assert [
        (find_path(world, (0, 0, 0), (9, 0, 9)), app.step(), app.checksum())[2] for _ in range(40)
    ] == sums
    with App() as other:
        rules(other)
        other.load_game("town.save")
        other.step(40)
        assert other.checksum() == sums[-1]


def test_a_save_made_on_the_stairs_goes_on_the_same(app, world):
    house(world)
    bake_navigation(world)
    world.spawn_many(20, Transform.many(position=ranks(20, 10)), Agent(destination=(0, 3, 0)))
    app.step(130)
    app.save_game("stairs.save")
    with App() as other:
        other.load_game("stairs.save")
        assert [(each.step(30), each.checksum())[1] for each in (app, other)].count(app.checksum()) == 2


def test_a_compiled_system_sends_them_and_stops_them(app, world):
    busy_town(app)
    app.each(wander)
    app.step(2)
    with world.columns(Agent) as (agents,):
        first = agents.destination.copy()
    app.step(390)
    with world.columns(Agent) as (agents,):
        assert (agents.destination != first).any(axis=1).sum() > 20
    app.step(100)
    with world.columns(Agent) as (agents,):
        assert np.isinf(agents.destination).all() and not agents.velocity.any()


def test_snapshots_share_the_bake_and_a_save_opens_in_a_new_process(app, world):
    world.spawn(Terrain(np.zeros((200, 200)), (30, 30)))
    world.add(land := world.entities()[0], Collider())
    bake_navigation(world)
    world.despawn(land)
    world.spawn(Agent(destination=(9, 0, 9)))
    app.keep_history(0.5)  # the bake alone is over 1 MB
    app.step(100)
    assert len(app.history) > 90
    app.save_game("field.save")
    app.step(50)
    code = "import engine; a = engine.App(); a.load_game('field.save'); a.step(50); print(a.checksum())"
    assert python(code).strip() == app.checksum()


def test_agents_in_a_scene_file_and_back(app, world):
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
    guard, dog = play(app, 60)[-1]
    close((*guard, math.dist(guard, dog)), (4, 0, 0, 0.82), 0.11)
    assert np.isinf(world.get(world.find("dog"), Agent).destination).all()


def test_the_surface_and_the_routes_are_drawn():
    app = stage(position=(0, 9, 0), rotation={"pitch": -math.pi / 2}, height=10)
    app.world.spawn(Transform((0, -0.5, 0)), Collider("box", (8, 1, 8)))
    bake_navigation(app.world)
    app.world.spawn(Transform((-2, 0, 1)), Agent(destination=(3, 0, 1)))
    app.add_system(draw_navigation, "frame")
    app.step()
    picture = app.screenshot((200, 200)).astype(int)
    assert (
        picture[60, 170:174, 2].max() > 120
        and picture[118:122, 130, 0].max() > 120 > picture[118:122, 40, 0].max()
    )


def test_mistakes_are_named(app, world):
    floor(world)
    entity = world.spawn(Agent(), name="guard")
    app.step()
    world.get(entity, Agent).destination = (1, 0, 0)
    with pytest.raises(EngineError, match="bake_navigation"):
        app.step()
    bake_navigation(world)
    world.get(entity, Agent).speed = -1
    with pytest.raises(EngineError, match=r"guard.*negative"):
        app.step()
