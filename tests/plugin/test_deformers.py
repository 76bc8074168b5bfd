"""Skeletal animation as an outsider would write it, in an App that leaves the engine's own out."""

import math

import numpy as np
import pytest

from engine import (
    App,
    Camera,
    ColumnComponent,
    EngineError,
    Geometry,
    Mesh,
    Transform,
    load_model,
    maths,
    pick,
    world_bounds,
)
from engine.kernels import table_of
from engine.plugin import MeshPose, add_deformer, add_draws, declare, skinned_mesh
from rigs import arm
from support import UNLIT, close

# The plugin


class Bend(ColumnComponent):
    """Turns the joint "elbow" about Z."""

    angle: float = 0.0


def joint_matrices(model, angle):
    in_model = []
    for node in model.nodes:
        matrix = node.matrix
        if node.name == "elbow":
            matrix = maths.pose_matrix(rotation=maths.axis_angle((0, 0, 1), angle)) @ matrix
        if node.parent >= 0:
            matrix = matrix @ in_model[node.parent]
        in_model.append(matrix)
    skin = skinned_mesh(model).skin
    return skin.inverse_bind_matrices @ np.array(in_model)[skin.joints]


def bent_pose(world, rows, model, alpha):
    bends = table_of(world, Bend)
    angles = bends["angle"][bends.slots(rows)]
    return MeshPose(np.array([joint_matrices(model, angle) for angle in angles]))


def bending(app):
    declare(app.world, Bend)
    add_deformer(app.world, Bend, reach=lambda world, rows, model: 2.1, pose=bent_pose)


# Its tests. The arm stands 2 m tall with its elbow at 1 m, and a metre is 20 pixels.

QUARTER_TURN = math.pi / 2
UPRIGHT = [(-0.2, 0), (0.2, 2)]
BENT_LEFT = [(-1, 0), (0.2, 1.2)]


def staged(*plugins):
    app = App(plugins=plugins, background="black", size=(200, 200))
    app.world.spawn(Transform((0, 0, 5)), Camera(height=10))
    return app


def drawn_bounds(picture):
    """The lowest and highest corners, in metres, of all that is not black."""
    rows, columns = np.nonzero(picture.any(axis=2))
    pixels = [(columns.min(), 199 - rows.max()), (columns.max() + 1, 200 - rows.min())]
    return (np.array(pixels) - 100) / 20


def test_a_plugin_skins_a_model_on_the_gpu():
    app = staged(bending)
    app.world.spawn(Mesh(arm(), material=UNLIT), Bend(QUARTER_TURN))
    close(drawn_bounds(app.screenshot()), BENT_LEFT, 0.06)


def test_entities_in_different_poses_are_one_draw_call():
    app = staged(bending)
    app.world.spawn_many(2, Mesh(arm(), material=UNLIT), Bend.many(angle=[QUARTER_TURN, -QUARTER_TURN]))
    close(drawn_bounds(app.screenshot()), [(-1, 0), (1, 1.2)], 0.06)
    assert app.stats.draw_calls == 1


def test_a_mesh_that_loses_the_component_is_drawn_at_rest():
    app = staged(bending)
    entity = app.world.spawn(Mesh(arm(), material=UNLIT), Bend(QUARTER_TURN))
    app.screenshot()
    app.screenshot()
    app.world.remove(entity, Bend)
    close(drawn_bounds(app.screenshot()), UPRIGHT, 0.06)


def test_only_the_entities_whose_reach_is_in_view_are_posed():
    posed = []

    def noting_pose(world, rows, model, alpha):
        posed.append(len(rows))
        return bent_pose(world, rows, model, alpha)

    app = staged()
    add_deformer(app.world, Bend, reach=lambda world, rows, model: 2.1, pose=noting_pose)
    app.world.spawn_many(2, Transform.many(position=[(5.9, 0, 0), (50, 0, 0)]), Mesh(arm()), Bend())
    app.screenshot()
    assert posed == [1]  # once, for the camera and the shadows alike


def test_bounds_follow_the_pose():
    world = staged(bending).world
    entity = world.spawn(Mesh(arm()), Bend(QUARTER_TURN))
    close(world_bounds(world, entity)[:, :2], BENT_LEFT, 1e-6)


def test_picking_follows_the_pose():
    world = staged(bending, "camera").world
    entity = world.spawn(Mesh(arm()), Bend(QUARTER_TURN))
    assert pick(world, (85, 80), meshes=True).entity == entity
    assert pick(world, (100, 65), meshes=True) is None


def test_a_source_of_draws_gives_joint_matrices_and_morph_weights():
    model = load_model(arm())
    pose = MeshPose(joint_matrices(model, QUARTER_TURN)[None], morph_weights=np.array([[1.0]]))
    app = staged()
    add_draws(app.world, lambda draws: draws.mesh(model, [np.eye(4)], material=UNLIT, pose=pose))
    close(drawn_bounds(app.screenshot()), [(-2, 0), (0.2, 1.2)], 0.06)


def test_a_pose_with_too_few_joints_is_refused():
    app = staged()
    add_deformer(app.world, Bend, reach=lambda *_: 1.0, pose=lambda *_: MeshPose(np.eye(4)[None, None]))
    app.world.spawn(Mesh(arm()), Bend())
    with pytest.raises(EngineError, match=r"arm.gltf.*joint_matrices of the shape \(1, 2, 4, 4\)"):
        app.screenshot()


def test_a_source_may_cull_its_own_geometries():
    def draw_triangles_in_view(draws):
        triangles = []
        for x in (0, 2, 50):
            corners = np.array([(x, 0, 0), (x + 1, 0, 0), (x + 1, 1, 0)])
            depths = (corners - draws.eye) @ draws.planes[:, :3].T + draws.planes[:, 3]
            if (depths.max(axis=0) >= 0).all():
                triangles.append(Geometry(corners, [(0, 1, 2)]))
        draws.geometries(triangles, np.eye(4), UNLIT)

    app = staged()
    add_draws(app.world, draw_triangles_in_view)
    close(drawn_bounds(app.screenshot()), [(0, 0), (3, 1)], 0.06)
    assert app.stats.draw_calls == 2


def test_the_lines_of_a_steady_source_stay_in_a_still_scene():
    app = staged()
    app.world.spawn(Transform((50, 0, 0)), Mesh())
    add_draws(app.world, lambda draws: draws.lines([[(0, 0, 0), (1, 1, 0)]]), steady=True)
    assert all(app.screenshot().any() for _ in range(4))
