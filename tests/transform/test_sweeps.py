"""The matrices that the sweeps store, against those found by walking up from each entity."""

import math

import numpy as np
import pytest

from engine import EngineError, Orbit, Transform
from engine.ecs.hierarchy.interpolation import interpolate_poses
from engine.kernels import rows_of, table_of
from engine.plugin import ChangeDetector
from support import cases, close


def drawn_by_the_sweep(world, entities):
    interpolate_poses(world)
    return table_of(world, Transform)["drawn"][rows_of(world, np.array(entities))].reshape(-1, 4, 3)


def assert_matrices_hold(world, entities):
    close(drawn_by_the_sweep(world, entities), [world.drawn_matrix(e)[:, :3] for e in entities], 1e-9)
    close(world.world_matrices(entities), [world.world_matrix(e) for e in entities], 1e-9)


def crowd(world, count, moving_share, random):
    """Entities at random places, of which some orbit."""
    entities = world.spawn_many(count, Transform.many(position=random.uniform(-5, 5, (count, 3))))
    world.add_many([entity for entity in entities if random.random() < moving_share], Orbit())
    return entities


@cases("moving_share", still=0.0, some_move=0.3, most_move=0.9, all_move=1.0)
@cases("count", one_call=300, shared_out=45_000)
def test_stored_matrices_follow_random_edits(app, world, count, moving_share):
    random = np.random.default_rng(count)
    everyone = crowd(world, count, moving_share, random)
    entities = everyone[:100] + everyone[-100:]
    for _ in range(12):
        moved, scaled, child, parent, doomed = random.choice(entities, 5, replace=False).tolist()
        world.get(moved, Transform).position[2] += 1
        world.get(scaled, Transform).scale[1] *= 1.1
        if not world.children_of(child):
            world.set_parent(child, parent)
        entities.append(world.spawn(Transform((1, 2, 3)), parent=child))
        world.despawn(doomed)
        entities = list(filter(world.exists, entities))
        app.advance(random.choice([0.4, 1.3, 2.1]) / 60)
        assert_matrices_hold(world, entities)


def test_a_child_follows_a_parent_that_it_got_after_the_rows_grew(app, world):
    parent = world.spawn(Transform((1, 0, 0)))
    child = world.spawn(Transform((0, 1, 0)))
    app.step(2)
    world.spawn_many(2000)  # These have no Transform, so its own arrays stay.
    world.set_parent(child, parent)
    app.step()
    close(world.world_matrices([child])[0, 3, :3], (1, 1, 0))


def test_a_pose_that_is_not_finite_is_found_among_many_that_move(app, world):
    entities = world.spawn_many(200, Transform((1, 0, 0)), Orbit())
    app.step(3)
    world.get(entities[100], Transform).scale[0] = math.inf
    with pytest.raises(EngineError, match=f"entity {entities[100]} is not finite"):
        app.step()


def test_a_pose_that_is_not_finite_is_forgotten_with_its_entity(app, world):
    entities = world.spawn_many(200, Transform((1, 0, 0)), Orbit())
    app.step(3)
    world.get(entities[100], Transform).scale[0] = math.inf
    world.despawn(entities.pop(100))
    assert_matrices_hold(world, entities)


def test_a_still_entity_among_many_that_move_is_not_reported_as_moved(app, world):
    entities = world.spawn_many(200, Transform((1, 0, 0)), Orbit())
    world.remove(entities.pop(100), Orbit)
    detectors = [ChangeDetector(world), ChangeDetector(world)]
    for detector in detectors:
        detector.watch_poses()
    for _ in range(3):
        app.step()
        reports = [detector.changed_rows().tolist() for detector in detectors]
    assert reports == [rows_of(world, np.array(entities)).tolist()] * 2


def test_a_still_world_is_not_drawn_anew_until_something_moves(app, world):
    entities = world.spawn_many(200, Transform())
    app.step(2)
    assert interpolate_poses(world)
    assert not interpolate_poses(world)
    world.get(entities[150], Transform).rotation = {"yaw": 1}
    assert interpolate_poses(world)
