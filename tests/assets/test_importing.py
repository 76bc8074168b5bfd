"""Files as exporters really write them."""

import json
import struct
import sys
import tracemalloc
import zlib
from pathlib import Path

import meshopt
import numpy as np
import pytest

from engine import Animator, Collider, EngineError, Mesh, Texture, load_model, pick, world_bounds
from rigs import Document
from support import UNLIT, close, stage, write

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
PLY = "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
PLY += "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
U = np.array([(0, 0, 0), (3, 0, 0), (3, 3, 0), (2, 3, 0), (2, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)])


def area(model):
    corners = np.concatenate([shape.positions[shape.indices] for shape, _ in model.parts]).astype(float)
    return (
        np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1).sum()
        / 2
    )


def with_mesh(nodes, points=TRIANGLE):
    doc = Document(nodes=nodes)
    doc["meshes"] = [{"primitives": [{"attributes": {"POSITION": doc.array(points)}}]}]
    return doc


def fbx(name, objects, links):
    header = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\n FBXVersion: 7400\n}\n"
    unit = 'GlobalSettings: {\n Properties70: {\n P: "UnitScaleFactor", "double", "Number", "",100\n}\n}\n'
    connections = "".join(f'C: "OO",{child},{parent}\n' for child, parent in links)
    return write(name, f"{header}{unit}Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n")


def fbx_node(number, visibility=1):
    seen = f'P: "Visibility", "Visibility", "", "A",{visibility}'
    return (
        f'Model: {number}, "Model::n{number}", "Mesh" {{\n Version: 232\n Properties70: {{\n{seen}\n}}\n}}\n'
    )


def fbx_mesh(number, points, corners):
    arrays = {"Vertices": np.ravel(points), "PolygonVertexIndex": corners}
    body = "".join(f"{k}: *{len(v)} {{\n a: {','.join(map(str, v))}\n}}\n" for k, v in arrays.items())
    return f'Geometry: {number}, "Geometry::", "Mesh" {{\n{body}}}\n'


def test_more_public_models_have_their_triangles_area_and_bounds(shared):
    for name, facts in json.loads((shared / "models/more/expected.json").read_text()).items():
        model, bounds = load_model(shared / "models/more" / name), np.array(facts["bounds_metres_y_up"])
        assert model.triangle_count == facts["triangles"], name
        if "slime" in name and sys.version_info < (3, 12):  # with no skin, as its notes give them
            bounds = np.array([(-0.32977, 0.00138, -0.32824), (0.32977, 0.64293, 0.32962)])
        close(model.bounds, bounds, facts.get("tolerance_metres", 1e-4 * np.ptp(bounds)))
        assert area(model) == pytest.approx(facts.get("area_square_metres", area(model)), rel=1e-3), name
        assert sum(isinstance(material.texture, Texture) for _, material in model.parts) == facts["textures"]


@pytest.mark.parametrize("size", [1, 0.001])
@pytest.mark.parametrize("suffix", ["obj", "fbx", "ply", "binary.ply"])
def test_a_concave_polygon_keeps_its_area(size, suffix):
    lines = [" ".join(map(str, point)) + "\n" for point in U * size]
    write("u.obj", "".join(f"v {line}" for line in lines) + "f 1 2 3 4 5 6 7 8\n")
    write("u.ply", "\n \n" + PLY.format(8) + "".join(lines) + "8 0 1 2 3 4 5 6 7\n")
    body = (U * size).astype(">f4").tobytes() + struct.pack(">B8i", 8, *range(8))
    Path("u.binary.ply").write_bytes(PLY.format(8).replace("ascii", "binary_big_endian").encode() + body)
    fbx("u.fbx", fbx_node(1) + fbx_mesh(2, U * size, [*range(7), ~7]), [(1, 0), (2, 1)])
    assert area(load_model(f"u.{suffix}")) == pytest.approx(7 * size**2, rel=1e-4)


def test_hidden_fbx_nodes_and_loose_edges_are_left_out():
    objects = (
        fbx_node(1) + fbx_mesh(2, TRIANGLE, [0, ~1, 0, 1, ~2]) + fbx_node(3, 0) + fbx_mesh(4, U, [0, 1, ~2])
    )
    model = load_model(fbx("m.fbx", objects, [(1, 0), (2, 1), (3, 0), (4, 3)]))
    assert (model.triangle_count, area(model)) == (1, pytest.approx(0.5))


def test_a_file_with_no_mesh_loads_and_shows_nothing():
    scene = '<visual_scene id="s"><node name="hips"/></visual_scene>'
    scenes = f"<library_visual_scenes>{scene}</library_visual_scenes>"
    dae = write(
        "m.dae",
        f'<COLLADA version="1.4.1">{scenes}<scene><instance_visual_scene url="#s"/></scene></COLLADA>',
    )
    for path in (dae, fbx("m.fbx", fbx_node(1), [(1, 0)]), Document(nodes=[{"name": "hips"}]).save("m.gltf")):
        app = stage()
        entity = app.world.spawn(Mesh(path))
        app.world.spawn(Mesh(path), Animator())
        app.step()
        assert load_model(path).triangle_count == 0 and not app.screenshot().any()
        assert pick(app.world, (100, 100), meshes=True) is None
        app.world.add(entity, Collider())
        with pytest.raises(EngineError, match="no triangles"):
            app.step()


def test_nodes_that_share_a_mesh_share_its_memory():
    points = np.random.default_rng(0).random((60_000, 3))
    path = with_mesh([{"mesh": 0, "translation": [x, 0, 0]} for x in range(2000)], points).save("forest.gltf")
    tracemalloc.start()
    model = load_model(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.triangle_count == 2000 * 20_000 and peak < 50e6
    close(model.bounds, [(0, 0, 0), (2000, 1, 1)], 1e-3)


@pytest.mark.parametrize("count", [3, 3000])
def test_gpu_instances_are_drawn_and_picked_mirrored_or_not(count):
    doc = with_mesh([{"mesh": 0, "translation": [0, -0.25, 0]}])
    given = {"TRANSLATION": doc.array([(3 * i, 0, 0) for i in range(count)])}
    given["SCALE"] = doc.array([(-1 if i == 1 else 1, 1, 1) for i in range(count)])
    doc["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": given}}
    app = stage(position=(3, 0, 5), height=10)
    entity = app.world.spawn(Mesh(doc.save("m.gltf"), material=UNLIT))
    assert app.screenshot()[100, [35, 45, 95, 105, 155, 165], 0].tolist() == [0, 255, 255, 0, 0, 255]
    assert pick(app.world, (95, 100), meshes=True).entity == entity
    assert pick(app.world, (105, 100), meshes=True) is None
    close(world_bounds(app.world, entity), [(0, -0.25, 0), (3 * count - 2, 0.75, 0)])


def test_meshopt_buffers_load_or_name_the_extra(monkeypatch):
    doc, points = with_mesh([{"mesh": 0}]), np.array(TRIANGLE, "f4")
    packed = bytes(meshopt.encode_vertex_buffer(points))
    view = {
        "buffer": doc.buffer(packed),
        "byteLength": len(packed),
        "byteStride": 12,
        "count": 3,
        "mode": "ATTRIBUTES",
    }
    doc["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": view}
    doc["buffers"][0], doc["extensionsRequired"] = {"byteLength": 36}, ["EXT_meshopt_compression"]
    close(load_model(doc.save("m.gltf")).parts[0][0].positions, TRIANGLE)
    monkeypatch.setitem(sys.modules, "meshopt", None)
    with pytest.raises(EngineError, match=r"other.gltf.*\[compression\]"):
        load_model(doc.save("other.gltf"))


def test_a_huge_accessor_with_no_data_is_refused():
    doc = with_mesh([{"mesh": 0}])
    doc["accessors"] = [{"componentType": 5126, "type": "VEC3", "count": 48_000_000}]
    with pytest.raises(EngineError, match=r"hollow.gltf.*holds none"):
        load_model(doc.save("hollow.gltf"))


def test_an_empty_solid_in_an_stl_is_skipped():
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
    assert (
        load_model(write("p.stl", f"solid a\nendsolid a\nsolid b\n{facet}endsolid b\n")).triangle_count == 1
    )


@pytest.mark.parametrize(("width", "loads"), [(16_384, True), (16_385, False)])
def test_a_png_loads_up_to_the_stated_size(app, width, loads):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, rows = struct.pack(">2I5B", width, 5500, 1, 0, 0, 0, 0), bytes((1 + -(-width // 8)) * 5500)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    Path("map.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    scene = write("level.toml", '[entities.map]\nSprite.texture = "map.png"\n')
    if loads:
        app.load_scene(scene)
        assert len(app.world) == 1
    else:
        with pytest.raises(EngineError, match="at most 16384"):
            app.load_scene(scene)
