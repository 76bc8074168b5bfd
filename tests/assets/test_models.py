import base64
import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import (
    EngineError,
    Geometry,
    Material,
    Mesh,
    Texture,
    Transform,
    load_model,
    spawn_prefab,
    world_bounds,
)
from support import at, close, stage, write

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0)], "f4")


def expected(shared):
    return json.loads((shared / "models/expected.json").read_text())


def gltf(name, data, accessors, views, attributes, **extra):
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, **extra.pop("primitive", {})}]}],
        "accessors": [
            {"componentType": 5126, "count": 3, "type": "VEC3", **accessor} for accessor in accessors
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data), **view} for view in views],
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
    }
    return write(name, json.dumps(document | extra))


def triangle_gltf(name, **extra):
    return gltf(name, TRIANGLE.tobytes(), [{"bufferView": 0}], [{}], {"POSITION": 0}, **extra)


def test_public_models_have_their_triangles_and_bounds_whole_and_as_entities(shared, world):
    for name, facts in expected(shared).items():
        if facts.get("fbx_version") == 6100:
            with pytest.raises(EngineError, match=r"FBX 6100.*export it again"):
                load_model(shared / "models" / name)
            continue
        model, bounds = load_model(shared / "models" / name), np.array(facts["bounds_metres_y_up"])
        assert model.triangle_count == facts["triangles"], name
        close(model.bounds, bounds, 1e-4 * np.ptp(bounds))
        assert (
            any(geometry.colors is not None for geometry, _ in model.parts) == facts["has_vertex_colours"]
        ), name
        if not facts.get("embedded_textures"):
            assert len({material.texture for _, material in model.parts} - {None}) == facts["textures"] - (
                "spider" in name
            ), name  # it never uses one
        low, high = world_bounds(world, spawn_prefab(world, shared / "models" / name))
        assert (low <= bounds[0] + 1e-3).all() and (high >= bounds[1] - 1e-3).all(), name


def test_an_embedded_fbx_texture_loads(shared):
    model = load_model(
        shutil.copy(shared / "models/fbx/blender_293_embedded_textures_7400_binary.fbx", "a.fbx")
    )
    assert isinstance(model.parts[0][1].texture, Texture)


def test_public_models_cut_short_never_crash(shared):
    refused = 0
    for number, name in enumerate(expected(shared)):
        data = (shared / "models" / name).read_bytes()
        for share in (0, 0.05, 0.3, 0.5, 0.8, 0.97):
            path = Path(f"{number}-{share}{Path(name).suffix}")
            path.write_bytes(data[: int(share * len(data))])
            try:
                with warnings.catch_warnings(action="ignore"):
                    model = load_model(path)
                # Some cuts leave a valid file: an OBJ cut between faces, or an FBX that lost only its footer.
                assert model.triangle_count == expected(shared)[name]["triangles"] or path.suffix == ".obj", (
                    name,
                    share,
                )
            except EngineError as error:
                assert path.name in str(error)
                refused += 1
    assert refused > 150


def test_interleaved_and_packed_gltf_give_one_mesh():
    normals, both = np.array([(0, 0, 1)] * 3, "f4"), {"POSITION": 0, "NORMAL": 1}
    apart = gltf(
        "a.gltf",
        TRIANGLE.tobytes() + normals.tobytes(),
        [{"bufferView": 0}, {"bufferView": 0, "byteOffset": 36}],
        [{}],
        both,
    )
    mixed = gltf(
        "b.gltf",
        np.hstack([TRIANGLE, normals]).tobytes(),
        [{"bufferView": 0}, {"bufferView": 0, "byteOffset": 12}],
        [{"byteStride": 24}],
        both,
    )
    for path in (apart, mixed):
        geometry = load_model(path).parts[0][0]
        close([geometry.positions, geometry.normals], [TRIANGLE, normals])


def test_gltf_materials_arrive_in_srgb():
    pbr = {"baseColorFactor": [0.2140, 0, 1, 0.5], "metallicFactor": 0.25}
    path = triangle_gltf(
        "m.gltf",
        primitive={"material": 0},
        materials=[{"pbrMetallicRoughness": pbr, "alphaMode": "BLEND", "doubleSided": True}],
    )
    material = load_model(path).parts[0][1]
    close(material.color, (0.5, 0, 1, 0.5), 1e-3)
    assert (material.metallic, material.roughness, material.alpha, material.double_sided) == (
        0.25,
        1,
        "blend",
        True,
    )


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ({"extensionsRequired": ["KHR_texture_basisu"]}, "KHR_texture_basisu.*export it without"),
        ({"nodes": [{"children": [0]}], "scenes": [{"nodes": [0]}]}, "tree"),
    ],
)
def test_what_gltf_cannot_be_read_is_named(extra, words):
    with pytest.raises(EngineError, match=f"bad.gltf.*{words}"):
        load_model(triangle_gltf("bad.gltf", **extra))


def test_a_model_spawns_as_named_entities_even_with_shear(world):
    sheared = [1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    nodes = [
        {"name": "arm", "translation": [5, 0, 0], "children": [1, 2]},
        {"name": "hand", "mesh": 0},
        {"name": "hand", "mesh": 0, "matrix": sheared},
    ]
    root = spawn_prefab(world, triangle_gltf("m.gltf", nodes=nodes), Transform((0, 1, 0)), name="robot")
    assert world.parent_of(world.find("robot/hand")) == world.find("robot/arm")
    close(world_bounds(world, root), [(5, 1, 0), (7, 3, 0)])


def test_an_obj_with_gaps_lines_and_a_byte_order_mark():
    Path("m.OBJ").write_bytes(
        b"\xef\xbb\xbfv 0 0 0\r\nv 1 0 0\r\nv 0 1 0\r\no caf\xe9\r\nvt 1 0.25\r\nvn 0 0 1\r\n"
        b"f 1/1/1 2/1/1 3/1/1\r\nl 1 2\r\nf 1 3 2"
    )
    geometry = load_model("m.OBJ").parts[0][0]
    close(geometry.normals[geometry.indices[:, 0]], [(0, 0, 1), (0, 0, -1)])
    close(geometry.uvs[geometry.indices[0]], [(1, 0.75)] * 3)
    assert len(geometry.uvs) == len(geometry.positions)
    with pytest.raises(EngineError, match=r"cut.obj.*cut short"):
        load_model(write("cut.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nf 1 2"))


def test_a_model_saved_z_up_in_centimetres_stands_upright():
    path = write(
        "m.stl",
        (
            "solid s\nfacet normal 0 -1 0\nouter loop\nvertex 0 0 0\nvertex 50 0 0\n"
            "vertex 0 0 100\nendloop\nendfacet\nendsolid s\n"
        ),
    )
    model = load_model(path, axes="right-z-up", unit=0.01)
    close(model.bounds, [(0, 0, 0), (0.5, 1, 0)], 1e-6)
    close(model.parts[0][0].normals[0], (0, 0, 1), 1e-6)
    close(model.bounding_sphere[1], np.hypot(0.25, 0.5), 1e-6)
    assert load_model(Mesh(model).model) is model


@pytest.mark.parametrize(
    "written", ["C:\\Users\\Ann\\Textures\\My Skin.PNG", ".\\textures\\my skin.png", "my skin.png"]
)
def test_every_kind_loads_from_an_awkward_folder_and_textures_are_found(written):
    folder = Path("资源/é x")
    (folder / "textures").mkdir(parents=True)
    Image.new("RGB", (2, 2), "lime").save(folder / "textures/my skin.png")
    write(folder / "my mat.mtl", f"\ufeffnewmtl m\nKe 0 0 0\nmap_Kd {written}\n")
    write(
        folder / "m.obj", "mtllib My Mat.MTL\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"
    )
    write(
        folder / "m.ply",
        (
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
            "property float z\nelement face 1\nproperty list uchar int vertex_indices\n"
            "end_header\n0 0 -9\n1 0 -9\n0 1 -9\n3 0 1 2\n"
        ),
    )
    triangle_gltf(folder / "m.gltf", nodes=[{"mesh": 0, "translation": [0, 0, -9]}])
    app = stage()
    app.load_scene(
        write(
            folder / "s.toml",
            "".join(f'[entities.{kind}]\nMesh.model = "M.{kind}"\n' for kind in ("obj", "ply", "gltf")),
        )
    )
    red, green, blue = at(app.screenshot(), (100, 100))
    assert green > 150 and max(red, blue) < 60


def test_a_file_loads_once_until_it_changes():
    first = load_model(triangle_gltf("m.gltf"))
    assert load_model("./m.gltf") is first
    assert load_model(triangle_gltf("m.gltf", nodes=[{"mesh": 0, "scale": [2, 2, 2]}])).bounds[1, 1] == 4


@pytest.mark.parametrize(
    ("name", "volume", "size"),
    [
        ("cube", 1, (1, 1, 1)),
        ("sphere", np.pi / 6, (1, 1, 1)),
        ("cylinder", np.pi / 4, (1, 1, 1)),
        ("cone", np.pi / 12, (1, 1, 1)),
        ("capsule", np.pi * 5 / 12, (1, 2, 1)),
        ("torus", 2 * np.pi**2 * 0.375 / 64, (1, 0.25, 1)),
        ("plane", 0, (1, 0, 1)),
    ],
)
def test_primitives_have_their_size_and_face_outward(name, volume, size):
    model = load_model(name)
    corners = model.parts[0][0].positions[model.parts[0][0].indices]
    close(model.bounds, np.outer((-0.5, 0.5), size), 1e-6)
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=0.025)
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert (np.einsum("tk,tvk->tv", faces, model.parts[0][0].normals[model.parts[0][0].indices]) > 0).all()


@pytest.mark.parametrize(
    "bad", [{"indices": [0, 1, 3]}, {"indices": [0, 1]}, {"uvs": [(0, 0)]}, {"colors": np.full((3, 3), 255)}]
)
def test_bad_arrays_are_refused(bad):
    with pytest.raises(EngineError):
        Geometry(TRIANGLE, **bad)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("RGB", "png"),
        ("RGBA", "png"),
        ("P", "png"),
        ("L", "png"),
        ("LA", "png"),
        ("1", "png"),
        ("I;16", "png"),
        ("RGBA", "tga"),
        ("RGB", "bmp"),
    ],
)
def test_a_five_by_three_texture_shows_exact_colours(mode, suffix):
    pixels = np.random.default_rng(1).integers(0, 256, (3, 5, 4), np.uint8)
    pixels[..., 3] = np.where(np.arange(5) == 2, 0, 255)
    image = (
        Image.fromarray(pixels).quantize()
        if mode == "P"
        else Image.fromarray(pixels).convert(mode.replace("I;16", "L"))
    )
    (Image.fromarray(np.array(image).astype(np.uint16) * 257) if mode == "I;16" else image).save(
        f"t.{suffix}"
    )
    app = stage("#0000ff", height=3)
    app.world.spawn(
        Transform(scale=(5, 3, 1)),
        Mesh("quad", material=Material(texture=f"t.{suffix}", unlit=True, filter="nearest")),
    )
    wanted = np.array(image.convert("RGBA"))
    close(app.screenshot((100, 60))[10::20, 10::20], np.where(wanted[..., 3:], wanted[..., :3], (0, 0, 255)))


def test_a_broken_or_missing_texture_is_named():
    write("t.png", "not a picture")
    for name in ("t.png", "missing.png"):
        app = stage()
        app.world.spawn(Mesh("cube", material=Material(texture=name)))
        with pytest.raises(EngineError, match=name):
            app.screenshot()
