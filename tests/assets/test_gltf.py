"""Reading glTF files."""

import sys
import tracemalloc

import meshopt
import numpy as np
import pytest

from engine import EngineError, Mesh, Transform, load_model, pick, spawn_prefab, world_bounds
from rigs import Document
from support import UNLIT, close, stage

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "f4")
TALL_TRIANGLE = TRIANGLE * (1, 2, 1)
NORMALS = np.array([(0, 0, 1)] * 3, "f4")
FLOAT = 5126


def mesh_document(nodes=({"mesh": 0},), points=TRIANGLE):
    """A document with one mesh."""
    document = Document(nodes=[dict(node) for node in nodes])
    document["meshes"] = [{"primitives": [{"attributes": {"POSITION": document.array(points)}}]}]
    return document


@pytest.mark.parametrize(
    ("data", "normals_offset", "view"),
    [
        pytest.param(np.vstack([TRIANGLE, NORMALS]), 36, {}, id="one after the other"),
        pytest.param(np.hstack([TRIANGLE, NORMALS]), 12, {"byteStride": 24}, id="interleaved"),
    ],
)
def test_two_attributes_may_share_a_buffer_view(data, normals_offset, view):
    document = Document(nodes=[{"mesh": 0}])
    document["bufferViews"] = [{"buffer": document.buffer(data.tobytes()), "byteLength": data.nbytes, **view}]
    accessor = {"bufferView": 0, "componentType": FLOAT, "count": 3, "type": "VEC3"}
    document["accessors"] = [accessor, accessor | {"byteOffset": normals_offset}]
    document["meshes"] = [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1}}]}]
    geometry, _ = load_model(document.save("m.gltf")).parts[0]
    close(geometry.positions, TRIANGLE)
    close(geometry.normals, NORMALS)


@pytest.fixture
def material():
    document = mesh_document()
    document["meshes"][0]["primitives"][0]["material"] = 0
    pbr = {"baseColorFactor": [0.2140, 0, 1, 0.5], "metallicFactor": 0.25}
    document["materials"] = [{"pbrMetallicRoughness": pbr, "alphaMode": "BLEND", "doubleSided": True}]
    _, material = load_model(document.save("m.gltf")).parts[0]
    return material


def test_a_color_arrives_in_srgb(material):
    close(material.color, (0.5, 0, 1, 0.5), 1e-3)


def test_a_material_has_the_settings_in_the_file(material):
    assert material.metallic == 0.25
    assert material.alpha == "blend"
    assert material.double_sided is True


def test_a_setting_that_is_left_out_has_gltfs_default(material):
    assert material.roughness == 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "KHR_texture_basisu.*export it without"),
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "tree"),
    ],
)
def test_what_cannot_be_read_is_named(fault, words):
    document = mesh_document()
    document.update(fault)
    with pytest.raises(EngineError, match=f"bad.gltf.*{words}"):
        load_model(document.save("bad.gltf"))


def test_a_huge_accessor_with_no_data_is_refused():
    document = mesh_document()
    document["accessors"] = [{"componentType": FLOAT, "type": "VEC3", "count": 48_000_000}]
    with pytest.raises(EngineError, match=r"hollow.gltf.*holds none"):
        load_model(document.save("hollow.gltf"))


def test_a_file_is_loaded_once_however_its_path_is_written():
    first = load_model(mesh_document().save("m.gltf"))
    assert load_model("./m.gltf") is first


def test_a_file_is_loaded_again_when_it_changes():
    load_model(mesh_document(points=TALL_TRIANGLE).save("m.gltf"))
    doubled = mesh_document([{"mesh": 0, "scale": [2, 2, 2]}], TALL_TRIANGLE)
    assert load_model(doubled.save("m.gltf")).bounds[1, 1] == 4


@pytest.fixture
def robot(world):
    """The root of a spawned model with two nodes of one name, one of them sheared."""
    sheared = [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    nodes = [
        {"name": "arm", "translation": [5, 0, 0], "children": [1, 2]},
        {"name": "hand", "mesh": 0},
        {"name": "hand", "mesh": 0, "matrix": sheared},
    ]
    path = mesh_document(nodes, TALL_TRIANGLE).save("m.gltf")
    return spawn_prefab(world, path, Transform((0, 1, 0)), name="robot")


def test_a_model_spawns_as_a_tree_of_named_entities(world, robot):
    assert world.parent_of(world.find("robot/hand")) == world.find("robot/arm")


def test_a_spawned_node_keeps_its_shear(world, robot):
    close(world_bounds(world, robot), [(5, 1, 0), (7, 3, 0)])


def test_nodes_that_share_a_mesh_share_its_memory():
    points = np.random.default_rng(0).random((60_000, 3))
    nodes = [{"mesh": 0, "translation": [x, 0, 0]} for x in range(2000)]
    path = mesh_document(nodes, points).save("forest.gltf")
    tracemalloc.start()
    model = load_model(path)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 50e6
    assert model.triangle_count == 2000 * 20_000
    close(model.bounds, [(0, 0, 0), (2000, 1, 1)], 1e-3)


@pytest.fixture(scope="module", params=[3, 3000], ids=["merged", "instanced"])
def instances(request, tmp_path_factory):
    """The (app, entity, count) of a row of GPU instances that are 3 m apart. The second is mirrored."""
    count = request.param
    document = mesh_document([{"mesh": 0, "translation": [0, -0.25, 0]}])
    attributes = {
        "TRANSLATION": document.array([(3 * i, 0, 0) for i in range(count)]),
        "SCALE": document.array([(-1 if i == 1 else 1, 1, 1) for i in range(count)]),
    }
    document["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    path = document.save(tmp_path_factory.mktemp("instances") / "m.gltf")
    with stage(position=(3, 0, 5), height=10) as app:
        entity = app.world.spawn(Mesh(path, material=UNLIT))
        yield app, entity, count


def test_gpu_instances_are_drawn_whether_mirrored_or_not(instances):
    app, _, _ = instances
    reds = app.screenshot()[100, [35, 45, 95, 105, 155, 165], 0]
    assert reds.tolist() == [0, 255, 255, 0, 0, 255]


def test_a_mirrored_gpu_instance_is_picked_where_it_shows(instances):
    app, entity, _ = instances
    assert pick(app.world, (95, 100), meshes=True).entity == entity
    assert pick(app.world, (105, 100), meshes=True) is None


def test_the_bounds_take_in_every_gpu_instance(instances):
    app, entity, count = instances
    close(world_bounds(app.world, entity), [(0, -0.25, 0), (3 * count - 2, 0.75, 0)])


@pytest.fixture
def meshopt_file():
    document = mesh_document()
    packed = bytes(meshopt.encode_vertex_buffer(TRIANGLE))
    compressed_view = {
        "buffer": document.buffer(packed),
        "byteLength": len(packed),
        "byteStride": 12,
        "count": 3,
        "mode": "ATTRIBUTES",
    }
    document["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": compressed_view}
    document["buffers"][0] = {"byteLength": 36}
    document["extensionsRequired"] = ["EXT_meshopt_compression"]
    return document.save("packed.gltf")


def test_a_meshopt_buffer_is_decoded(meshopt_file):
    geometry, _ = load_model(meshopt_file).parts[0]
    close(geometry.positions, TRIANGLE)


def test_a_missing_decoder_names_the_extra_to_install(meshopt_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(EngineError, match=r"packed.gltf.*\[compression\]"):
        load_model(meshopt_file)
