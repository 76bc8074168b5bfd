"""Reading model files as exporters really write them."""

import json
import shutil
import struct
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import (
    Animator,
    Collider,
    EngineError,
    Mesh,
    Texture,
    load_model,
    pick,
    spawn_prefab,
    world_bounds,
)
from rigs import Document
from support import at, close, stage, write

TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
U_SHAPE = np.array([(0, 0, 0), (3, 0, 0), (3, 3, 0), (2, 3, 0), (2, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)])
U_AREA = 7


def area(model):
    corners = np.concatenate([geometry.positions[geometry.indices] for geometry, _ in model.parts])
    a, b, c = corners.astype(float).swapaxes(0, 1)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def ply_header(vertex_count, encoding="ascii"):
    return (
        f"ply\nformat {encoding} 1.0\n"
        f"element vertex {vertex_count}\nproperty float x\nproperty float y\nproperty float z\n"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
    )


def write_fbx(name, objects, links):
    """A text FBX file in metres. Each link is (child, parent)."""
    header = "; FBX 7.4.0 project file\nFBXHeaderExtension: {\n FBXVersion: 7400\n}\n"
    unit = 'GlobalSettings: {\n Properties70: {\n P: "UnitScaleFactor", "double", "Number", "",100\n}\n}\n'
    connections = "".join(f'C: "OO",{child},{parent}\n' for child, parent in links)
    return write(name, f"{header}{unit}Objects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n")


def fbx_node(number, visibility=1):
    properties = f'Properties70: {{\nP: "Visibility", "Visibility", "", "A",{visibility}\n}}'
    return f'Model: {number}, "Model::n{number}", "Mesh" {{\n Version: 232\n {properties}\n}}\n'


def fbx_mesh(number, points, corners):
    body = ""
    for name, values in (("Vertices", np.ravel(points)), ("PolygonVertexIndex", corners)):
        body += f"{name}: *{len(values)} {{\n a: {','.join(map(str, values))}\n}}\n"
    return f'Geometry: {number}, "Geometry::", "Mesh" {{\n{body}}}\n'


# Models from the wild, with what other readers found in them.


def known_facts(folder):
    """What is known of each model in a folder, by its path."""
    facts_by_name = json.loads((folder / "expected.json").read_text())
    return {folder / name: facts for name, facts in facts_by_name.items()}


@pytest.fixture(scope="module")
def public_models(shared):
    """The (path, Model, facts) of each model that can be read."""
    readable = []
    for path, facts in known_facts(shared / "models").items():
        if facts.get("fbx_version") != 6100:
            readable.append((path, load_model(path), facts))
    return readable


@pytest.fixture(scope="module")
def awkward_models(shared):
    """The same for the second set, of which more is known."""
    return [(path, load_model(path), facts) for path, facts in known_facts(shared / "models/more").items()]


def test_public_models_have_their_triangles(public_models, awkward_models):
    for path, model, facts in public_models + awkward_models:
        assert model.triangle_count == facts["triangles"], path


def test_public_models_have_their_bounds(public_models):
    for _, model, facts in public_models:
        bounds = np.array(facts["bounds_metres_y_up"])
        close(model.bounds, bounds, 1e-4 * np.ptp(bounds))


def test_public_models_have_their_vertex_colors(public_models):
    for path, model, facts in public_models:
        has_colors = any(geometry.colors is not None for geometry, _ in model.parts)
        assert has_colors == facts["has_vertex_colours"], path


def test_public_models_have_their_texture_files(public_models):
    for path, model, facts in public_models:
        if facts.get("embedded_textures"):
            continue
        expected = facts["textures"]
        if "spider" in path.name:  # It names one that it never uses.
            expected -= 1
        textures = {material.texture for _, material in model.parts} - {None}
        assert len(textures) == expected, path


def test_public_models_fill_their_bounds_as_entities(public_models, world):
    for path, _, facts in public_models:
        expected_low, expected_high = np.array(facts["bounds_metres_y_up"])
        low, high = world_bounds(world, spawn_prefab(world, path))
        assert (low <= expected_low + 1e-3).all(), path
        assert (high >= expected_high - 1e-3).all(), path


def test_awkward_models_have_their_bounds(awkward_models):
    for path, model, facts in awkward_models:
        bounds = np.array(facts["bounds_metres_y_up"])
        if "slime" in path.name and sys.version_info < (3, 12):  # Its notes give these for it with no skin.
            bounds = np.array([(-0.32977, 0.00138, -0.32824), (0.32977, 0.64293, 0.32962)])
        close(model.bounds, bounds, facts.get("tolerance_metres", 1e-4 * np.ptp(bounds)))


def test_awkward_models_have_their_area(awkward_models):
    for path, model, facts in awkward_models:
        if "area_square_metres" in facts:
            assert area(model) == pytest.approx(facts["area_square_metres"], rel=1e-3), path


def test_awkward_models_have_their_embedded_textures(awkward_models):
    for path, model, facts in awkward_models:
        embedded = [material for _, material in model.parts if isinstance(material.texture, Texture)]
        assert len(embedded) == facts["textures"], path


def test_an_fbx_that_is_too_old_is_refused_with_advice(shared):
    for path, facts in known_facts(shared / "models").items():
        if facts.get("fbx_version") == 6100:
            with pytest.raises(EngineError, match=r"FBX 6100.*export it again"):
                load_model(path)


def test_an_embedded_fbx_texture_loads_with_no_file_beside_it(shared):
    copy = shutil.copy(shared / "models/fbx/blender_293_embedded_textures_7400_binary.fbx", "a.fbx")
    _, material = load_model(copy).parts[0]
    assert isinstance(material.texture, Texture)


def test_public_models_cut_short_never_crash(shared):
    refusals = 0
    for number, (original, facts) in enumerate(known_facts(shared / "models").items()):
        data = original.read_bytes()
        for fraction in (0, 0.05, 0.3, 0.5, 0.8, 0.97):
            path = Path(f"{number}-{fraction}{original.suffix}")
            path.write_bytes(data[: int(fraction * len(data))])
            try:
                with warnings.catch_warnings(action="ignore"):
                    model = load_model(path)
            except EngineError as error:
                assert path.name in str(error)
                refusals += 1
                continue
            # Some cuts leave a valid file: an OBJ cut between faces, or an FBX that lost only its footer.
            assert model.triangle_count == facts["triangles"] or path.suffix == ".obj", (original, fraction)
    assert refusals > 150


# Polygons, lines and hidden nodes.


def write_polygon(file_format, points):
    """A file that holds one polygon of eight corners."""
    lines = [" ".join(map(str, point)) + "\n" for point in points]
    if file_format == "obj":
        return write("u.obj", "".join(f"v {line}" for line in lines) + "f 1 2 3 4 5 6 7 8\n")
    if file_format == "fbx":
        return write_fbx("u.fbx", fbx_node(1) + fbx_mesh(2, points, [*range(7), ~7]), [(1, 0), (2, 1)])
    if file_format == "text ply":
        return write("u.ply", "\n \n" + ply_header(8) + "".join(lines) + "8 0 1 2 3 4 5 6 7\n")
    body = points.astype(">f4").tobytes() + struct.pack(">B8i", 8, *range(8))
    Path("u.ply").write_bytes(ply_header(8, "binary_big_endian").encode() + body)
    return "u.ply"


@pytest.mark.parametrize("size", [1, 0.001])
@pytest.mark.parametrize("file_format", ["obj", "fbx", "text ply", "binary ply"])
def test_a_concave_polygon_keeps_its_area(size, file_format):
    model = load_model(write_polygon(file_format, U_SHAPE * size))
    assert area(model) == pytest.approx(U_AREA * size**2, rel=1e-4)


@pytest.mark.parametrize("size", [1, 0.01])
def test_a_concave_polygon_in_a_directx_file_keeps_its_area(size):
    """These are left to Assimp, which is right unless the polygon is only a few millimetres across."""
    vertices = ",".join(f"{x};{y};{z};" for x, y, z in U_SHAPE * size)
    path = write("u.x", f"xof 0303txt 0032\nMesh u {{\n8;\n{vertices};\n1;\n8;0,1,2,3,4,5,6,7;;\n}}\n")
    assert area(load_model(path)) == pytest.approx(U_AREA * size**2, rel=1e-4)


def test_an_fbx_shows_neither_hidden_nodes_nor_loose_edges():
    edge_and_triangle = fbx_node(1) + fbx_mesh(2, TRIANGLE, [0, ~1, 0, 1, ~2])
    hidden = fbx_node(3, visibility=0) + fbx_mesh(4, U_SHAPE, [0, 1, ~2])
    model = load_model(write_fbx("m.fbx", edge_and_triangle + hidden, [(1, 0), (2, 1), (3, 0), (4, 3)]))
    assert model.triangle_count == 1
    assert area(model) == pytest.approx(0.5)


# Files with no mesh.


@pytest.fixture(params=["dae", "fbx", "gltf"])
def meshless_file(request):
    if request.param == "fbx":
        return write_fbx("m.fbx", fbx_node(1), [(1, 0)])
    if request.param == "gltf":
        return Document(nodes=[{"name": "hips"}]).save("m.gltf")
    scene = '<visual_scene id="s"><node name="hips"/></visual_scene>'
    library = f"<library_visual_scenes>{scene}</library_visual_scenes>"
    instance = '<scene><instance_visual_scene url="#s"/></scene>'
    return write("m.dae", f'<COLLADA version="1.4.1">{library}{instance}</COLLADA>')


def test_a_file_with_no_mesh_loads(meshless_file):
    assert load_model(meshless_file).triangle_count == 0


def test_a_file_with_no_mesh_is_neither_drawn_nor_picked(meshless_file):
    app = stage()
    app.world.spawn(Mesh(meshless_file))
    app.world.spawn(Mesh(meshless_file), Animator())
    app.step()
    assert not app.screenshot().any()
    assert pick(app.world, (100, 100), meshes=True) is None


def test_a_file_with_no_mesh_cannot_shape_a_collider(app, meshless_file):
    entity = app.world.spawn(Mesh(meshless_file))
    app.step()
    app.world.add(entity, Collider())
    with pytest.raises(EngineError, match="no triangles"):
        app.step()


# OBJ and STL.


@pytest.fixture
def untidy_obj():
    """The geometry of a file with a byte order mark, a Latin-1 name, a line, and a face with bare corners."""
    Path("m.OBJ").write_bytes(
        b"\xef\xbb\xbfv 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\no caf\xe9\r\nvt 1 0.25\r\nvn 0 0 1\r\n"
        b"f 1/1/1 2/1/1 3/1/1\r\nl 1 2\r\nf 1 3 2"
    )
    geometry, _ = load_model("m.OBJ").parts[0]
    return geometry


def test_an_obj_face_with_no_normals_is_given_them(untidy_obj):
    close(untidy_obj.normals[untidy_obj.indices[:, 0]], [(0, 0, 1), (0, 0, -1)])


def test_obj_uvs_count_from_the_top(untidy_obj):
    close(untidy_obj.uvs[untidy_obj.indices[0]], [(1, 0.75)] * 3)


def test_an_obj_face_with_no_uvs_is_given_them(untidy_obj):
    assert len(untidy_obj.uvs) == len(untidy_obj.positions)


def test_an_obj_that_stops_in_mid_face_is_refused():
    with pytest.raises(EngineError, match=r"cut.obj.*cut short"):
        load_model(write("cut.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2"))


def test_an_empty_solid_in_an_stl_is_skipped():
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
    path = write("p.stl", f"solid a\nendsolid a\nsolid b\n{facet}endsolid b\n")
    assert load_model(path).triangle_count == 1


# Paths from another system.


@pytest.mark.parametrize(
    "texture_path", ["C:\\Users\\Ann\\Textures\\My Skin.PNG", ".\\textures\\my skin.png", "my skin.png"]
)
def test_a_texture_is_found_when_every_reader_loads_from_an_awkward_folder(texture_path):
    folder = Path("资源/é x")
    (folder / "textures").mkdir(parents=True)
    Image.new("RGB", (2, 2), "lime").save(folder / "textures/my skin.png")
    write(folder / "my mat.mtl", f"\ufeffnewmtl m\nKe 0 0 0\nmap_Kd {texture_path}\n")
    textured_triangle = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"
    write(folder / "m.obj", "mtllib My Mat.MTL\n" + textured_triangle)
    write(folder / "m.ply", ply_header(3) + "0 0 -9\n1 0 -9\n0 1 -9\n3 0 1 2\n")
    document = Document(nodes=[{"mesh": 0, "translation": [0, 0, -9]}])
    document["meshes"] = [{"primitives": [{"attributes": {"POSITION": document.array(TRIANGLE)}}]}]
    document.save(folder / "m.gltf")
    entities = [f'[entities.{suffix}]\nMesh.model = "M.{suffix}"\n' for suffix in ("obj", "ply", "gltf")]

    app = stage()
    app.load_scene(write(folder / "s.toml", "".join(entities)))
    red, green, blue = at(app.screenshot(), (100, 100))
    assert green > 150
    assert max(red, blue) < 60
