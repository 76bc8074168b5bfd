"""Navigation together with bodies, obstacles, terrain and queries."""

import math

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
    random_walkable,
    sphere_cast,
    terrain_height,
)
from support import cases, place, write
from town import box, floor


def block(half):
    corners = np.array([(x, y, z) for x in (-half, half) for y in (0, 2) for z in (-half, half)], float)
    faces = [
        0,
        1,
        3,
        0,
        3,
        2,
        4,
        6,
        7,
        4,
        7,
        5,
        0,
        4,
        5,
        0,
        5,
        1,
        2,
        3,
        7,
        2,
        7,
        6,
        0,
        2,
        6,
        0,
        6,
        4,
        1,
        5,
        7,
        1,
        7,
        3,
    ]
    return Geometry(corners[faces])


@cases("solid", control=[], character=[Character])
def test_an_agent_that_is_also_a_character_goes_to_its_destination(app, solid):
    """It doesn't flee from its own body."""
    world = app.world
    world.spawn(Transform(scale=30), Mesh("plane"), Collider())
    bake_navigation(world)
    body = Collider("capsule", (0.8, 1.8, 0.8), (0, 0.9, 0))
    guard = world.spawn(Transform((-3, 0, 0)), Agent(destination=(3, 0, 0)), body, *(cls() for cls in solid))
    app.step(180)
    assert math.dist(place(world, guard), (3, 0, 0)) < 0.2, f"it is at {place(world, guard).round(1)}"


@cases("start", control=1.6, near_the_wall=-0.3)
def test_an_obstacle_never_puts_an_agent_through_a_wall(app, start):
    """A building that goes up where an agent stands moves it aside, within its own room."""
    world = app.world
    world.spawn(Transform(scale=20), Mesh("plane"), Collider())
    box(world, (-1.1, 1.5, 0), (0.2, 3, 20))
    bake_navigation(world)
    worker = world.spawn(Transform((start, 0, 0)), Agent())
    app.step(2)
    world.spawn(Transform((0.5, 1, 0)), Obstacle((3, 2, 3)))
    app.step(10)
    assert place(world, worker)[0] > -1, f"it is beyond the wall, at {place(world, worker).round(1)}"


@cases("has_floor", control=False, over_a_floor=True)
def test_an_obstacle_leaves_an_agent_on_its_own_storey(app, has_floor):
    """On a balcony 3 m up, there is room 1.9 m to either side. It doesn't drop to the ground below."""
    world = app.world
    box(world, (0, 2.9, 0), (16, 0.2, 2))
    if has_floor:
        world.spawn(Transform(scale=20), Mesh("plane"), Collider())
    bake_navigation(world)
    guard = world.spawn(Transform((0, 3, 0)), Agent())
    app.step(2)
    world.spawn(Transform((0, 4, 0)), Obstacle((3, 2, 2)))
    app.step(10)
    assert place(world, guard)[1] == pytest.approx(3, abs=0.1)


@cases("on_link", control=False, in_mid_jump=True)
def test_a_teleported_agent_stays_where_it_is_put(app, on_link):
    """One that respawns while it crosses a link doesn't snap back to finish the jump."""
    world = app.world
    for x in -5, 5:
        box(world, (x, -0.5, 0), (6, 1, 6))
    world.spawn(Transform((-2.6, 0, 0)), NavigationLink((5.2, 0, 0), arc=1))
    bake_navigation(world)
    jumper = world.spawn(Transform((-4, 0, 0)), Agent(destination=(5, 0, 0)))
    app.step(80 if on_link else 10)
    assert world.get(jumper, Agent).on_link == on_link
    world.teleport(jumper, (-6, 0, 2))
    world.get(jumper, Agent).stop()
    app.step(120)
    assert math.dist(place(world, jumper), (-6, 0, 2)) < 0.5, f"it is at {place(world, jumper).round(1)}"


@cases("has_floor", control=False, over_a_floor=True)
def test_nobody_can_stand_inside_a_hill(app, has_floor):
    """A Terrain has no overhangs, so the part of a floor that it buries is not walkable."""
    world, (z, x) = app.world, np.mgrid[-12:13, -12:13]
    hill = world.spawn(Terrain((4 - 0.45 * np.hypot(x, z)).clip(-0.5), (24, 24)), Collider())
    if has_floor:
        world.spawn(Transform(scale=24), Mesh("plane"), Collider())
    bake_navigation(world)
    points = np.array([random_walkable(world) for _ in range(200)])
    buried = int((points[:, 1] < terrain_height(world, hill, points) - 1).sum())
    assert buried == 0, f"{buried} of 200 places are under the ground"


@cases("in_place", control=False, edited=True)
def test_new_layers_bake_the_surface_again(app, in_place):
    world = app.world
    floor(world)
    world.spawn(Transform((0, 1, 0), scale=(1, 2, 10)), Mesh("cube"), Collider(layer=3))
    bake_navigation(world)
    if in_place:
        world.resource(Navigation).layers = (0,)  # a new `radius` does bake again
    else:
        world.add_resource(Navigation(layers=(0,)))
    app.step()
    assert len(find_path(world, (-5, 0, 0), (5, 0, 0))) == 2


@cases(
    "shape",
    control=lambda: [Collider("box", size=(3, 2, 3), center=(0, 1, 0))],
    fitted_to_its_mesh=lambda: [Mesh(block(1.5))],
)
def test_an_agent_walks_around_a_wide_character(app, shape):
    world = app.world
    floor(world)
    bake_navigation(world)
    giant = world.spawn(Transform((0, 0.02, 0)), *shape(), Character())
    walker, nearest = world.spawn(Transform((-6, 0, 0.05)), Agent(destination=(6, 0, 0))), math.inf
    for _ in range(300):
        app.step()
        nearest = min(nearest, np.linalg.norm((place(world, walker) - place(world, giant))[::2]))
    assert nearest > 1.5


@cases(
    "ask",
    control=lambda world: sphere_cast(world, (-5, 1, 0), (1, 0, 0), radius=0.2),
    box_cast=lambda world: box_cast(world, (-5, 1, 0), (1, 0, 0), size=0.4),
    overlap_box=lambda world: overlap_box(world, (0, 1, 0), 1),
)
def test_a_query_meets_an_agent(app, ask):
    floor(app.world)
    bake_navigation(app.world)
    app.world.spawn(Transform(), Agent())
    app.step()
    assert ask(app.world)


@cases("count", control=4, crush=60)
def test_agents_at_a_door_stay_out_of_each_other(app, count):
    """They are 0.8 m wide. A squeeze to half of that is let pass."""
    world, nearest = app.world, math.inf
    floor(world)
    for side in (-1, 1):
        world.spawn(Transform((0, 1, side * 10.8), scale=(1, 2, 20)), Mesh("cube"), Collider())
    bake_navigation(world)
    rows = [(i // 8, i % 8 - 4) for i in range(count)]
    ids = np.array(
        [world.spawn(Transform((-5 - x, 0, z)), Agent(destination=(10 + x, 0, z))) for x, z in rows]
    )
    for _ in range(600):
        app.step()
        feet = world.world_matrices(ids)[:, 3, :3]
        nearest = min(nearest, (np.linalg.norm(feet[:, None] - feet, axis=2) + 9 * np.eye(count)).min())
    assert nearest > 0.4


def test_a_hot_reload_bakes_the_surface_again(window):
    scene = """
        resources.Navigation = {}
        entities.floor = { Transform.scale = 40, Mesh.model = "plane", Collider = {} }
        entities.wall = { Transform = { position = [0, 1, Z], scale = [1, 2, 10] }, Collider = {} }
    """
    code = "def report(app): return {'corners': len(find_path(app.world, (-5, 0, 0), (5, 0, 0)))}"
    window.play(write("level.toml", scene.replace("Z", "12")), "--size", "64x64", code=code)
    assert window.frames()["corners"] == 2
    write("level.toml", scene.replace("Z", "0"))
    assert window.until(lambda state: state["corners"] != 2)["corners"] >= 4


def test_agents_that_are_spawned_on_one_point_spread_out(app):
    floor(app.world)
    bake_navigation(app.world)
    crowd = np.array([app.world.spawn(Transform(), Agent()) for _ in range(200)])
    app.step(400)
    feet = app.world.world_matrices(crowd)[:, 3, :3]
    assert (np.linalg.norm(feet[:, None] - feet, axis=2) + 9 * np.eye(200)).min() > 0.4
