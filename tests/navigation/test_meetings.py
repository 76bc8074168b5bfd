"""Navigation together with bodies, obstacles, terrain and queries."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from engine import (
    Agent,
    Character,
    Collider,
    Geometry,
    Mesh,
    Navigation,
    NavigationLink,
    Obstacle,
    Terrain,
    Transform,
    bake_navigation,
    box_cast,
    find_path,
    overlap_box,
    overlap_sphere,
    pick,
    random_walkable,
    raycast,
    raycast_many,
    sphere_cast,
    terrain_height,
)
from support import cases, close, place, stage, write
from town import box, floor


def block(half_width):
    """A box 2 m high that stands on its origin."""
    sides = (-half_width, half_width)
    corners = np.array([(x, y, z) for x in sides for y in (0, 2) for z in sides], float)
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return Geometry(corners[quads[:, [0, 1, 2, 0, 2, 3]].ravel()])


@cases("extras", control=[], character=[Character])
def test_an_agent_that_is_also_a_character_goes_to_its_destination(app, world, extras):
    """It doesn't flee from its own body."""
    floor(world, 30)
    bake_navigation(world)
    body = Collider("capsule", (0.8, 1.8, 0.8), (0, 0.9, 0))
    guard = world.spawn(Transform((-3, 0, 0)), Agent(destination=(3, 0, 0)), body, *(cls() for cls in extras))
    app.step(180)
    assert math.dist(place(world, guard), (3, 0, 0)) < 0.2


@cases("start", control=1.6, near_the_wall=-0.3)
def test_an_obstacle_never_puts_an_agent_through_a_wall(app, world, start):
    """A building that goes up where an agent stands moves it aside, within its own room."""
    floor(world, 20)
    box(world, (-1.1, 1.5, 0), (0.2, 3, 20))
    bake_navigation(world)
    worker = world.spawn(Transform((start, 0, 0)), Agent())
    app.step(2)
    world.spawn(Transform((0.5, 1, 0)), Obstacle((3, 2, 3)))
    app.step(10)
    assert place(world, worker)[0] > -1


@cases("has_floor", control=False, over_a_floor=True)
def test_an_obstacle_leaves_an_agent_on_its_own_storey(app, world, has_floor):
    """On a balcony 3 m up, there is room 1.9 m to either side. It doesn't drop to the ground below."""
    box(world, (0, 2.9, 0), (16, 0.2, 2))
    if has_floor:
        floor(world, 20)
    bake_navigation(world)
    guard = world.spawn(Transform((0, 3, 0)), Agent())
    app.step(2)
    world.spawn(Transform((0, 4, 0)), Obstacle((3, 2, 2)))
    app.step(10)
    assert place(world, guard)[1] == pytest.approx(3, abs=0.1)


@cases("on_link", control=False, in_mid_jump=True)
def test_a_teleported_agent_stays_where_it_is_put(app, world, on_link):
    """One that respawns while it crosses a link doesn't snap back to finish the jump."""
    for x in (-5, 5):
        box(world, (x, -0.5, 0), (6, 1, 6))
    world.spawn(Transform((-2.6, 0, 0)), NavigationLink((5.2, 0, 0), arc=1))
    bake_navigation(world)
    jumper = world.spawn(Transform((-4, 0, 0)), Agent(destination=(5, 0, 0)))
    app.step(80 if on_link else 10)
    assert world.get(jumper, Agent).on_link == on_link
    world.teleport(jumper, (-6, 0, 2))
    world.get(jumper, Agent).stop()
    app.step(120)
    assert math.dist(place(world, jumper), (-6, 0, 2)) < 0.5


@cases("has_floor", control=False, over_a_floor=True)
def test_nobody_can_stand_inside_a_hill(world, has_floor):
    """A Terrain has no overhangs, so the part of a floor that it buries is not walkable."""
    z, x = np.mgrid[-12:13, -12:13]
    hill = world.spawn(Terrain((4 - 0.45 * np.hypot(x, z)).clip(-0.5), (24, 24)), Collider())
    if has_floor:
        floor(world, 24)
    bake_navigation(world)
    points = np.array([random_walkable(world) for _ in range(200)])
    is_buried = points[:, 1] < terrain_height(world, hill, points) - 1
    assert is_buried.sum() == 0


@cases("in_place", control=False, edited=True)
def test_new_layers_bake_the_surface_again(app, world, in_place):
    floor(world)
    world.spawn(Transform((0, 1, 0), scale=(1, 2, 10)), Mesh("cube"), Collider(layer=3))
    bake_navigation(world)
    if in_place:
        world.resource(Navigation).layers = (0,)
    else:
        world.add_resource(Navigation(layers=(0,)))
    app.step()
    assert len(find_path(world, (-5, 0, 0), (5, 0, 0))) == 2


@cases(
    "make_shape",
    control=lambda: Collider("box", size=(3, 2, 3), center=(0, 1, 0)),
    fitted_to_its_mesh=lambda: Mesh(block(1.5)),
)
def test_an_agent_walks_around_a_wide_character(app, world, make_shape):
    floor(world)
    bake_navigation(world)
    giant = world.spawn(Transform((0, 0.02, 0)), make_shape(), Character())
    walker = world.spawn(Transform((-6, 0, 0.05)), Agent(destination=(6, 0, 0)))
    least_distance = math.inf
    for _ in range(300):
        app.step()
        dx, _, dz = place(world, walker) - place(world, giant)
        least_distance = min(least_distance, math.hypot(dx, dz))
    assert least_distance > 1.5


@cases(
    "query",
    control=lambda world: sphere_cast(world, (-5, 1, 0), (1, 0, 0), radius=0.2),
    box_cast=lambda world: box_cast(world, (-5, 1, 0), (1, 0, 0), size=0.4),
    overlap_box=lambda world: overlap_box(world, (0, 1, 0), 1),
)
def test_a_query_meets_an_agent(app, world, query):
    floor(world)
    bake_navigation(world)
    world.spawn(Transform(), Agent())
    app.step()
    assert query(world)


@pytest.fixture(scope="module")
def scene():
    """An agent at the origin, 1 m wide and 2 m high, between a camera and a wall."""
    with stage(position=(0, 1, 5)) as app:
        wall = box(app.world, (0, 1, -3), (9, 2, 1))
        agent = app.world.spawn(Agent(radius=0.5, height=2, layer=4))
        yield SimpleNamespace(world=app.world, wall=wall, agent=agent)


def test_a_ray_hits_an_agent_as_a_capsule(scene):
    hit = raycast(scene.world, (0.3, 1, 5), (0, 0, -1))
    assert hit.entity == scene.agent
    close(hit.point, (0.3, 1, 0.4))
    close(hit.normal, (0.6, 0, 0.8))


def test_each_of_many_rays_hits_the_nearest_agent_or_collider(scene):
    origins = [(0, 9, 0), (0.6, 1, 5), (0, 1, -9)]
    directions = [(0, -1, 0), (0, 0, -1), (0, 0, 1)]
    hits = raycast_many(scene.world, origins, directions)
    assert hits.entity.tolist() == [scene.agent, scene.wall, scene.wall]
    close(hits.distance, (7, 7.5, 5.5), 1e-5)


def test_a_swept_ball_touches_the_side_of_an_agent(scene):
    close(sphere_cast(scene.world, (5, 1, 0), (-1, 0, 0), radius=1).point, (0.5, 1, 0))


def test_the_pointer_picks_an_agent(scene):
    assert pick(scene.world, (100, 100)).entity == scene.agent


def test_a_ball_overlaps_the_top_of_an_agent(scene):
    assert overlap_sphere(scene.world, (0, 2.4, 0), 0.5) == [scene.agent]


def test_a_ray_passes_an_ignored_agent(scene):
    assert raycast(scene.world, (0, 1, 5), (0, 0, -1), ignore=scene.agent).entity == scene.wall


def test_a_ray_passes_an_agent_on_another_layer(scene):
    assert raycast(scene.world, (0, 1, 5), (0, 0, -1), layers=[0]).entity == scene.wall


def test_a_short_ray_misses_an_agent(scene):
    assert raycast(scene.world, (0, 1, 5), (0, 0, -1), 4) is None


def test_a_hot_reload_bakes_the_surface_again(window):
    text = """
        resources.Navigation = {}
        entities.floor = { Transform.scale = 40, Mesh.model = "plane", Collider = {} }
        entities.wall = { Transform = { position = [0, 1, Z], scale = [1, 2, 10] }, Collider = {} }
    """
    code = "def report(app): return {'corners': len(find_path(app.world, (-5, 0, 0), (5, 0, 0)))}"
    window.play(write("level.toml", text.replace("Z", "12")), "--size", "64x64", code=code)
    assert window.frames()["corners"] == 2
    write("level.toml", text.replace("Z", "0"))
    assert window.until(lambda state: state["corners"] != 2)["corners"] >= 4
