"""Scenery follows every edit, is no part of the world's state, and is the same in every kind of code."""

import gc
import math
import os
import weakref

import numpy as np
import pytest

from engine import (
    App,
    Character,
    Collider,
    ColumnComponent,
    EngineError,
    Geometry,
    Mesh,
    RigidBody,
    Scenery,
    Terrain,
    Transform,
    Vec3,
    Vehicle,
    load_model,
    maths,
)
from support import cases, python, write

ORIGIN = (0, 0)
SHAPES = ["box", "sphere", "capsule", "cylinder", "cone", "hull", "mesh", "fit"]


@pytest.fixture
def scenery(world):
    return world.resource(Scenery)


def roof(height):
    return Geometry([(-1, height, -1), (0, height, 1), (1, height, -1)])


# What counts


@cases(
    "components",
    dynamic=[RigidBody()],
    kinematic=[RigidBody("kinematic")],
    character=[RigidBody("fixed"), Character()],
    vehicle=[RigidBody("fixed"), Vehicle()],
)
def test_a_moving_body_and_all_that_it_carries_are_left_out(world, scenery, components):
    body = world.spawn(Collider(), *components)
    world.spawn(Collider(), RigidBody("fixed"), parent=world.spawn(Transform(), parent=body))
    assert math.isnan(scenery.height(ORIGIN))


def test_a_fixed_body_counts_until_it_becomes_dynamic(world, scenery):
    body = world.spawn(RigidBody("fixed"))
    world.spawn(Collider(), parent=body)
    assert scenery.height(ORIGIN) == 0.5
    world.get(body, RigidBody).kind = "dynamic"
    assert math.isnan(scenery.height(ORIGIN))


def test_a_sensor_is_left_out(world, scenery):
    world.spawn(Collider(sensor=True))
    assert math.isnan(scenery.height(ORIGIN))


def test_a_terrains_collider_is_a_box_once_the_terrain_has_gone(world, scenery):
    land = world.spawn(Terrain(np.full((2, 2), -3)), Collider())
    assert scenery.height(ORIGIN) == -3
    world.remove(land, Terrain)
    assert scenery.height(ORIGIN) == 0.5


# Edits


def test_a_write_through_a_raw_view_is_seen(world, scenery):
    parent = world.spawn(Transform())
    world.spawn(Collider(), parent=parent)
    position = world.get(parent, Transform).position
    assert scenery.height(ORIGIN) == 0.5
    position[1] = 4
    assert scenery.height(ORIGIN) == 4.5


@pytest.mark.parametrize("neighbours", [0, 2])
def test_digging_a_terrain_is_seen(world, scenery, neighbours):
    land = world.get(world.spawn(Terrain(np.ones((9, 9)), size=(8, 8))), Terrain)
    for number in range(neighbours):
        world.spawn(Transform((20 + 20 * number, 0, 0)), Terrain(np.ones((9, 9)), size=(8, 8)))
    assert scenery.raycast((0, 5, 0), (0, -1, 0)) == 4
    heights = land.heights.copy()
    heights[4, 4] = -2
    land.heights = heights
    assert scenery.raycast((0, 5, 0), (0, -1, 0)) == 7


def test_each_new_model_is_seen_though_its_pool_gives_out_old_indices(app, world, scenery):
    mesh = world.get(world.spawn(Mesh(), Collider()), Mesh)
    for height in range(600):
        mesh.model = roof(height)
        if height % 7 == 0:
            assert scenery.height(ORIGIN) == height


def test_a_model_that_is_loaded_again_is_seen(world, scenery):
    text = "v -1 {0} -1\nv 0 {0} 1\nv 1 {0} -1\nf 1 2 3\n"
    path = write("roof.obj", text.format(1))
    world.spawn(Collider("mesh", model=path))
    assert scenery.height(ORIGIN) == 1
    write("roof.obj", text.format(25))
    os.utime(path, (1, 1))
    load_model(path)
    assert scenery.height(ORIGIN) == 25


def test_a_restore_is_seen(app, world, scenery):
    crate = world.spawn(Collider())
    saved = app.snapshot()
    world.get(crate, Collider).size = 6
    assert scenery.height(ORIGIN) == 3
    app.restore(saved)
    assert scenery.height(ORIGIN) == 0.5


def test_a_scene_that_replaces_the_world_is_seen(app, world, scenery):
    world.spawn(Collider(size=6))
    assert scenery.height(ORIGIN) == 3
    app.load_scene(write("level.toml", "[entities.crate]\nCollider = {}\n"), replace=True)
    assert scenery.height(ORIGIN) == 0.5


def spawn_anything(world, random):
    pose = Transform(
        random.uniform(-8, 8, 3), maths.normalize(random.normal(size=4)), random.uniform(1, 3, 3)
    )
    return world.spawn(pose, Collider(str(random.choice(SHAPES))), Mesh(str(random.choice(["cube", "cone"]))))


def edit_anything(world, random, entities):
    entity = entities[random.integers(len(entities))]
    match random.integers(8):
        case 0:
            entities.append(spawn_anything(world, random))
        case 1:
            world.despawn(entity)
            entities[:] = filter(world.exists, entities)
        case 2:
            world.get(entity, Transform).position += random.normal(size=3)
        case 3:
            world.get(entity, Collider).shape = str(random.choice(SHAPES))
        case 4:
            world.get(entity, Collider).sensor ^= True
        case 5:
            world.get(entity, Collider).center = random.normal(size=3)
        case 6:
            world.get(entity, Mesh).model = str(random.choice(["capsule", "cylinder", "cube"]))
        case 7:
            world.set_parent(entity, world.spawn(Transform(random.normal(size=3))), keep_world=False)


def answers(world):
    scenery = world.resource(Scenery)
    a, b = np.random.default_rng(0).uniform(-9, 9, (2, 300, 3))
    return np.column_stack(
        [scenery.height(a), scenery.normal(a), scenery.raycast(a, b), scenery.is_clear(a, b)]
    )


@pytest.mark.parametrize("seed", range(3))
def test_after_many_edits_a_fresh_load_gives_the_same_bits(app, world, seed):
    random = np.random.default_rng(seed)
    world.spawn(Terrain(random.uniform(-9, -6, (9, 9)), size=(20, 20)))
    entities = [spawn_anything(world, random) for _ in range(60)]
    for _ in range(3):
        for _ in range(20):
            edit_anything(world, random, entities)
            world.resource(Scenery).height(ORIGIN)
        edited = answers(world)
        app.save_game("edited.save")
        fresh = App()
        fresh.load_game("edited.save")
        assert answers(fresh.world).tobytes() == edited.tobytes()


def test_the_order_of_spawning_does_not_choose_between_two_normals():
    normals = []
    for angles in (0.5, -0.5), (-0.5, 0.5):
        world = App().world
        for angle in angles:
            world.spawn(Transform(rotation=maths.axis_angle((0, 0, 1), angle)), Collider("box"))
        normals.append(world.resource(Scenery).normal(ORIGIN).tolist())
    assert normals[0] == normals[1]


def test_more_colliders_than_a_table_first_had_room_for_are_seen(world, scenery):
    world.spawn(Collider())
    assert scenery.height(ORIGIN) == 0.5
    positions = np.arange(1, 3001)[:, None] * (2, 1, 0)
    world.spawn_many(3000, Transform.many(position=positions), Collider())
    assert (scenery.height(positions) == positions[:, 1] + 0.5).all()


def test_the_few_that_are_left_of_many_are_seen_after_renumbering(app, world, scenery):
    positions = np.arange(1100)[:, None] * (2, 1, 0)
    entities = world.spawn_many(1100, Transform.many(position=positions), Collider())
    assert scenery.height(ORIGIN) == 0.5
    world.despawn_many(entities[:-300])
    app.step(3)
    expected = np.where(positions[:, 1] < 800, math.nan, positions[:, 1] + 0.5)
    np.testing.assert_array_equal(scenery.height(positions), expected)


# No part of the state


def test_asking_changes_no_checksum(app, world, scenery):
    world.spawn(Collider())
    before = app.checksum()
    scenery.height(ORIGIN)
    assert app.checksum() == before


def test_it_keeps_no_world_alive():
    app = App()
    app.world.spawn(Collider("hull", model="cone"))
    app.world.resource(Scenery).height(ORIGIN)
    world = weakref.ref(app.world)
    app.close()
    del app
    App().world.make_current()
    gc.collect()
    assert world() is None


# In `each` systems


class Scout(ColumnComponent):
    target: Vec3 = (0.0, 0.0, 0.0)
    ground: float = 0.0
    normal: Vec3 = (0.0, 0.0, 0.0)
    distance: float = 0.0
    sees: bool = False


def survey(transform: Transform, scout: Scout, scenery: Scenery) -> None:
    scout.ground = scenery.height(transform.position)
    scout.normal = scenery.normal((transform.position[0], transform.position[2]))
    scout.distance = scenery.raycast(transform.position, scout.target, distance=15)
    scout.sees = scenery.is_clear(transform.position, scout.target)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_system_gets_the_bits_that_plain_code_gets_as_the_world_fills(app, world, scenery, compiled):
    random = np.random.default_rng(1)
    a, b = random.uniform(-9, 9, (2, 100, 3))
    world.spawn_many(100, Transform.many(position=a), Scout.many(target=b))
    app.each(survey, compiled=compiled)
    land = Terrain(random.uniform(-6, 0, (7, 9)), size=(15, 20))
    for fill in (
        lambda: None,
        lambda: world.spawn(Transform((1, 2, 3), maths.axis_angle((0, 1, 0), 1), 0.9), land),
        lambda: [spawn_anything(world, random) for _ in range(20)],
    ):
        fill()
        app.step()
        scouts = [scout for _, (scout,) in world.query(Scout)]
        found = np.array([(scout.ground, *scout.normal, scout.distance, scout.sees) for scout in scouts])
        expected = [scenery.height(a), scenery.normal(a), scenery.raycast(a, b, 15), scenery.is_clear(a, b)]
        assert found.tobytes() == np.column_stack(expected).tobytes()


@pytest.mark.parametrize("compiled", [True, False])
def test_a_system_sees_the_scenery_as_it_was_when_it_began(app, world, compiled):
    lift = world.get(world.spawn(Collider(), Scout()), Scout)

    def rise(transform: Transform, scout: Scout, scenery: Scenery) -> None:
        transform.position[1] += 1
        scout.ground = scenery.height(transform.position)

    app.each(rise, compiled=compiled)
    app.step(3)
    assert lift.ground == 2.5


def test_a_system_sees_what_an_earlier_one_moved_in_the_same_tick(app, world):
    crate = world.get(world.spawn(Collider()), Transform)
    scout = world.get(world.spawn(Transform(), Scout()), Scout)
    app.add_system(lambda world, dt: setattr(crate, "position", (0, crate.position[1] + 1, 0)))
    app.each(survey)
    app.step(2)
    assert scout.ground == 2.5


def test_a_collider_that_cannot_be_built_is_named_from_a_system(app, world):
    world.spawn(Transform(), Scout())
    app.each(survey)
    app.step()
    app.add_system(lambda world, dt: world.spawn(Collider("hull"), name="rock"), before=survey)
    with pytest.raises(EngineError, match=r"rock.*needs a model"):
        app.step()


def test_an_edit_in_an_open_block_of_columns_is_seen(world, scenery):
    for x in range(0, 20, 2):
        world.spawn(Transform((x, 0, 0)), Collider(), *([Scout()] if x % 4 == 0 else []))
    assert scenery.height(ORIGIN) == 0.5
    with world.columns(Collider, Transform, having=[Scout]) as (colliders, transforms):
        colliders.size[:] = 1.5
        transforms.position[:, 1] = 2
        assert scenery.height(ORIGIN) == 2.75


GAME = """
import sys
import numpy as np
from engine import *

app = App()
random = np.random.default_rng(1)
app.world.spawn(Terrain(random.uniform(0, 3, (30, 30))))
app.world.spawn_many(30000, Transform.many(position=random.uniform(-40, 40, (30000, 3))), Mesh())

@app.each
def walk(transform: Transform, mesh: Mesh, scenery: Scenery):
    transform.position[1] = scenery.height(transform.position) + 1
    transform.position[0] += min(scenery.raycast(transform.position, (1, 0, 1), 20), 20) / 10

app.step(3)
print(app.checksum(), *{"engine.ecs.each.codegen.translating", "llvmlite", "rapier3d"} & sys.modules.keys())
"""


def test_a_warm_launch_on_more_threads_needs_no_compiler_and_agrees(tmp_path):
    game = write("game.py", GAME)
    cache = str(tmp_path / "cache")
    checksum, *modules = python(game, ECLIPTIC_CACHE=cache, ECLIPTIC_THREADS="1").split()
    assert sorted(modules) == ["engine.ecs.each.codegen.translating", "llvmlite"]
    assert python(game, ECLIPTIC_CACHE=cache, ECLIPTIC_THREADS="3").split() == [checksum]
