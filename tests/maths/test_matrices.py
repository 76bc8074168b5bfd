"""Rotations, matrices, coordinate systems and the path of a vertex."""

import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import EngineError, Geometry, load_model, maths
from engine.maths import affine, axis_angle, combine, pose_matrix
from support import DATA, close

X, Y, Z = np.eye(3)
REFERENCE = json.loads((DATA / "matrices.json").read_text())
OURS = [
    pose_matrix(rotation=axis_angle(X, 0.5)),
    pose_matrix(rotation=axis_angle([0, 1, 0], 0.5)),
    pose_matrix(rotation=axis_angle(Z, 0.5)),
    pose_matrix(rotation=axis_angle((1, 2, 3), 0.7)),
    pose_matrix(rotation=maths.yaw_pitch_roll(0.3, -0.4, 1.1)),
    pose_matrix((1, 2, 3), axis_angle(Y, 0.5), (2, 3, 4)),
    maths.look_at_matrix((0, 2.5, 4), (1, 2, -3)),
    maths.view_matrix(
        (10, 20, 30),
        combine(axis_angle(X, math.pi / 2), axis_angle(Y, math.pi / 8), axis_angle(Z, -math.pi / 4)),
    ),
]
SYSTEMS = st.sampled_from(["right-y-up", "left-y-up", "right-z-up", "left-z-up"])
points = st.tuples(*[st.floats(-9, 9)] * 3)
rotations = st.builds(maths.yaw_pitch_roll, *[st.floats(-4, 4)] * 3)


@pytest.mark.parametrize(
    ("name", "ours"), list(zip(REFERENCE, OURS, strict=True)), ids=list(range(len(OURS)))
)
def test_a_matrix_matches_the_reference(name, ours):
    close(ours, REFERENCE[name], 2e-5)


@given(st.floats(-7, 7))
def test_axis_angle_is_exact_at_any_size(angle):
    close(axis_angle(X, angle), (math.sin(angle / 2), 0, 0, math.cos(angle / 2)), 3e-16)


@given(rotations, rotations)
def test_combining_rotations_multiplies_their_matrices(a, b):
    close(pose_matrix(rotation=combine(a, b)), pose_matrix(rotation=a) @ pose_matrix(rotation=b))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("angle", [0, 0.02, 0.3, 3])
def test_slerp_takes_the_short_way_whatever_the_sign(sign, angle):
    middle = maths.slerp(axis_angle(Y, 0), sign * axis_angle(Y, angle), 0.25)
    close(maths.rotate(X, middle), (math.cos(angle / 4), 0, -math.sin(angle / 4)), 1e-6)


def test_a_direct3d_perspective_follows_its_published_formula():
    zoom = 1 / math.tan(0.4)
    close(
        maths.perspective_matrix(0.8, 2, 1, 100, handedness="left", depth="direct3d"),
        [[zoom / 2, 0, 0, 0], [0, zoom, 0, 0], [0, 0, 100 / 99, 1], [0, 0, -100 / 99, 0]],
    )


def test_a_direct3d_orthographic_projection_follows_its_published_formula():
    close(
        maths.orthographic_matrix(4, 2, 1, 11, handedness="left", depth="direct3d"),
        [[0.25, 0, 0, 0], [0, 0.5, 0, 0], [0, 0, 0.1, 0], [0, 0, -0.1, 1]],
    )


def test_a_left_handed_view_looks_along_positive_z():
    close((1, 2, 0, 1) @ maths.look_at_matrix((0, 0, -5), (0, 0, 0), handedness="left"), (1, 2, 5, 1))


def test_points_convert_from_each_system():
    close(maths.convert_points([(0, 0, 1), (0, 1, 0)], "right-z-up"), [(0, 1, 0), (0, 0, -1)])
    close(maths.convert_points((1, 2, 3), "left-y-up"), (1, 2, -3))
    close(maths.convert_points((1, 2, 3), "left-z-up"), (1, 3, 2))


def test_a_misspelt_system_gets_a_suggestion():
    with pytest.raises(EngineError, match="did you mean 'left-y-up'"):
        maths.convert_points((1, 2, 3), "left-yup")


@given(points, points, rotations, SYSTEMS, SYSTEMS)
def test_converting_commutes_with_moving(point, position, rotation, source, target):
    turned = maths.rotate(point, rotation)
    converted = maths.convert_points(point, source, target)
    close(
        maths.rotate(converted, maths.convert_rotation(rotation, source, target)),
        maths.convert_points(turned, source, target),
    )
    matrix = maths.convert_matrix(pose_matrix(position, rotation), source, target)
    close((np.append(converted, 1) @ matrix)[:3], maths.convert_points(turned + position, source, target))


@given(SYSTEMS, SYSTEMS)
def test_a_converted_mesh_is_not_inside_out(source, target):
    cube = load_model("cube").parts[0][0].converted(source, target)
    close(np.linalg.det(cube.positions[cube.indices]).sum() / 6, 1, 1e-6)
    close(Geometry(cube.positions, cube.indices).normals, cube.normals, 1e-6)


def trace(vertex, world):
    view = maths.look_at_matrix((0, 0, 5), (0, 0, 0))
    projection = maths.perspective_matrix(math.pi / 2, 2, 1, 9)
    return maths.trace_vertex(vertex, world, view, projection, (200, 100))


def test_a_trace_gives_the_vertex_in_every_space():
    traced = trace((1, 1, 0), pose_matrix((1, 0, 1)))
    close(traced.world, (2, 1, 1))
    close(traced.view, (2, 1, -4))
    close(traced.clip, (1, 1, 2.75, 4))
    close(traced.pixel, (125, 37.5))
    assert not traced.clipped


def test_a_vertex_before_the_near_plane_is_clipped():
    assert trace((0, 0, 4.5), np.eye(4)).clipped


@pytest.mark.parametrize("scale", [(2, 3, 4), (-2, 3, 4), (2, -3, 4), (-2, -3, -4)])
@pytest.mark.parametrize("take_apart", [affine.decompose, affine.nearest_pose])
def test_the_parts_of_a_matrix_compose_to_it(take_apart, scale):
    matrix = pose_matrix((1, 2, 3), axis_angle((1, 2, 3), 0.7), scale)
    close(pose_matrix(*take_apart(affine.of(matrix))), matrix)


def test_decomposing_keeps_the_signs_that_it_is_given():
    matrix = affine.of(pose_matrix(scale=(2, -3, 4)))
    _, _, scale = affine.decompose(matrix, signs=(1, -1, 1))
    assert scale == (2, -3, 4)


@pytest.mark.parametrize("y_axis", [(0.5, 1.0, 0.0), (0.0, 0.0, 0.0)], ids=["sheared", "flat"])
def test_a_matrix_that_is_no_pose_does_not_decompose(y_axis):
    x_axis, _, z_axis, origin = affine.IDENTITY
    assert affine.decompose((x_axis, y_axis, z_axis, origin)) is None
