"""What a Model offers, whether it comes from a file, a primitive or a Geometry."""

import gc
import weakref

import numpy as np
import pytest

from engine import EngineError, Geometry, Mesh, load_model
from rigs import arm
from support import close, write

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0)], "f4")
SIZE_AND_VOLUME = {
    "cube": ((1, 1, 1), 1),
    "sphere": ((1, 1, 1), np.pi / 6),
    "cylinder": ((1, 1, 1), np.pi / 4),
    "cone": ((1, 1, 1), np.pi / 12),
    "capsule": ((1, 2, 1), np.pi * 5 / 12),
    "torus": ((1, 0.25, 1), 2 * np.pi**2 * 0.375 / 64),
    "plane": ((1, 0, 1), 0),
}


@pytest.mark.parametrize("name", SIZE_AND_VOLUME)
def test_a_primitive_has_its_size(name):
    size, _ = SIZE_AND_VOLUME[name]
    close(load_model(name).bounds, np.outer((-0.5, 0.5), size), 1e-6)


@pytest.mark.parametrize("name", SIZE_AND_VOLUME)
def test_a_primitives_triangles_enclose_its_volume(name):
    _, volume = SIZE_AND_VOLUME[name]
    geometry, _ = load_model(name).parts[0]
    signed_volume = np.linalg.det(geometry.positions[geometry.indices]).sum() / 6
    assert signed_volume == pytest.approx(volume, rel=0.025)


@pytest.mark.parametrize("name", SIZE_AND_VOLUME)
def test_a_primitives_normals_face_the_way_that_its_triangles_do(name):
    geometry, _ = load_model(name).parts[0]
    a, b, c = geometry.positions[geometry.indices.T]
    face_normals = np.cross(b - a, c - a)
    assert (np.einsum("tk,tvk->tv", face_normals, geometry.normals[geometry.indices]) > 0).all()


@pytest.mark.parametrize(
    "bad", [{"indices": [0, 1, 3]}, {"indices": [0, 1]}, {"uvs": [(0, 0)]}, {"colors": np.full((3, 3), 255)}]
)
def test_bad_arrays_are_refused(bad):
    with pytest.raises(EngineError):
        Geometry(TRIANGLE, **bad)


def test_a_geometrys_model_is_freed_with_it():
    geometry = Geometry(TRIANGLE)
    model = weakref.ref(load_model(geometry))
    assert model() is load_model(geometry)
    del geometry
    gc.collect()
    assert model() is None


@pytest.fixture
def converted():
    """An upright triangle that faces its author, from a file that is Z-up and in centimetres."""
    corners = "vertex 0 0 0\nvertex 50 0 0\nvertex 0 0 100\n"
    path = write(
        "m.stl", f"solid s\nfacet normal 0 -1 0\nouter loop\n{corners}endloop\nendfacet\nendsolid s\n"
    )
    return load_model(path, axes="right-z-up", unit=0.01)


def test_import_settings_stand_a_model_upright_in_metres(converted):
    close(converted.bounds, [(0, 0, 0), (0.5, 1, 0)], 1e-6)


def test_import_settings_turn_the_normals(converted):
    geometry, _ = converted.parts[0]
    close(geometry.normals[0], (0, 0, 1), 1e-6)


def test_the_bounding_sphere_reaches_the_farthest_vertex(converted):
    _, radius = converted.bounding_sphere
    close(radius, np.hypot(0.25, 0.5), 1e-6)


def test_a_mesh_keeps_a_models_import_settings(converted):
    assert load_model(Mesh(converted).model) is converted


# What a plugin needs in order to animate a model itself.


@pytest.fixture
def rigged():
    arm("arm.gltf")
    return load_model("arm.gltf")


def node_named(model, name):
    return next(node for node in model.nodes if node.name == name)


def test_a_node_knows_its_parent_by_index(rigged):
    assert rigged.nodes[node_named(rigged, "hand").parent].name == "elbow"


def test_a_skin_knows_its_joints_by_index(rigged):
    (skin,) = rigged.skins
    assert [rigged.nodes[joint].name for joint in skin.joints[:2]] == ["base", "elbow"]


def test_each_clip_has_its_keyframes(rigged):
    assert rigged.clips
    assert {name: clip.seconds for name, clip in rigged.animations.items()} == rigged.clips
    for clip in rigged.animations.values():
        for channel in clip.channels:
            assert len(channel.times) == len(channel.values)
            assert channel.times[-1] <= clip.seconds


def test_public_members_are_enough_to_pose_a_skin(rigged):
    model_matrices = []
    for node in rigged.nodes:
        matrix = node.matrix.copy()
        if node.name == "elbow":
            matrix[3, 0] += 2
        if node.parent >= 0:
            matrix = matrix @ model_matrices[node.parent]
        model_matrices.append(matrix)
    strip = node_named(rigged, "strip")
    joint_matrices = strip.skin.inverse_bind_matrices @ np.array(model_matrices)[strip.skin.joints]
    (part,) = strip.skinned_parts
    posed = part.posed(joint_matrices, np.zeros(len(strip.morph_weights)))
    close(posed.positions - part.geometry.positions, [(0, 0, 0)] * 4 + [(2, 0, 0)] * 4, 1e-6)


def test_a_shared_models_records_are_read_only(rigged):
    with pytest.raises(AttributeError):
        rigged.nodes[0].name = "other"
    with pytest.raises(TypeError):
        rigged.animations["other"] = None
    with pytest.raises(TypeError):
        node_named(rigged, "strip").morph_weights["Long"] = 1


def test_a_shared_models_arrays_are_read_only(rigged):
    clip = next(iter(rigged.animations.values()))
    for array in (rigged.nodes[0].matrix, rigged.skins[0].joints, clip.channels[0].values):
        assert not array.flags.writeable
