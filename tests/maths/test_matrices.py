import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import EngineError, Geometry, load_model, maths
from engine.maths import axis_angle, combine, pose_matrix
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
def test_reference_matrices(name, ours):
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


def test_direct3d_matrices_follow_their_published_formulas():
    tall = 1 / math.tan(0.4)
    close(
        maths.perspective_matrix(0.8, 2, 1, 100, handedness="left", depth="direct3d"),
        [[tall / 2, 0, 0, 0], [0, tall, 0, 0], [0, 0, 100 / 99, 1], [0, 0, -100 / 99, 0]],
    )
    close(
        maths.orthographic_matrix(4, 2, 1, 11, handedness="left", depth="direct3d"),
        [[0.25, 0, 0, 0], [0, 0.5, 0, 0], [0, 0, 0.1, 0], [0, 0, -0.1, 1]],
    )
    close((1, 2, 0, 1) @ maths.look_at_matrix((0, 0, -5), (0, 0, 0), handedness="left"), (1, 2, 5, 1))


def test_up_and_forward_in_each_system():
    close(maths.convert_points([(0, 0, 1), (0, 1, 0)], "right-z-up"), [(0, 1, 0), (0, 0, -1)])
    close(maths.convert_points((1, 2, 3), "left-y-up"), (1, 2, -3))
    close(maths.convert_points((1, 2, 3), "left-z-up"), (1, 3, 2))
    with pytest.raises(EngineError, match="did you mean 'left-y-up'"):
        maths.convert_points((1, 2, 3), "left-yup")


@given(points, points, rotations, SYSTEMS, SYSTEMS)
def test_converting_commutes_with_moving(point, position, rotation, source, target):
    turned, converted = maths.rotate(point, rotation), maths.convert_points(point, source, target)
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


def test_tracing_a_vertex():
    view, projection = (
        maths.look_at_matrix((0, 0, 5), (0, 0, 0)),
        maths.perspective_matrix(math.pi / 2, 2, 1, 9),
    )
    trace = maths.trace_vertex((1, 1, 0), pose_matrix((1, 0, 1)), view, projection, (200, 100))
    close([trace.world, trace.view], [(2, 1, 1), (2, 1, -4)])
    close(trace.clip, (1, 1, 2.75, 4))
    close(trace.pixel, (125, 37.5))
    assert not trace.clipped
    assert maths.trace_vertex((0, 0, 4.5), np.eye(4), view, projection, (200, 100)).clipped
