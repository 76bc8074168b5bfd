import json
import math

import numpy as np
import pytest

from engine import (
    Animator,
    App,
    Camera,
    DirectionalLight,
    Material,
    Mesh,
    Transform,
    load_model,
    pick,
    world_bounds,
)
from rigs import Document, arm
from support import UNLIT, at, close, srgb, stage, write


def columns_lit(picture):
    return np.flatnonzero(picture.any(axis=(0, 2)))


@pytest.mark.parametrize("color", ["white", (1, 1, 1, 0.5)])
def test_a_crowd_in_different_poses_is_one_draw_call(color):
    app = stage(position=(0, 0, 5), height=200)
    places = [(x * 10 - 95, y * 10 - 95, (x + y) % 3) for y in range(20) for x in range(20)]
    tall = np.random.default_rng(1).integers(0, 2, 400)
    app.world.spawn_many(
        400,
        Transform.many(position=places, scale=(10, 2, 1)),
        Mesh(arm(), color, UNLIT),
        Animator.many(clip="Grow", time=tall * 1.0),
    )
    assert (app.screenshot()[::-1][10::10, 5::10, 0] > 0).ravel().tolist() == tall[:380].astype(bool).tolist()
    assert app.stats.draw_calls == 1


def test_it_is_drawn_between_ticks():
    app = App(rate=2, background="black", size=(200, 200))
    app.world.spawn(Transform((0, 0, 5)), Camera(height=20))
    app.world.spawn(Mesh(arm(), material=UNLIT), Animator("Slide"))
    for seconds, x in ((0.625, 1), (0.25, 3), (0.5, 7), (0.25, 1)):
        app.advance(seconds)
        close(columns_lit(app.screenshot()).mean(), 99.5 + 10 * x, 0.6)


def test_a_mesh_carried_far_from_its_rest_is_drawn_picked_and_casts_its_shadow():
    app = stage(position=(8, 1, 5), height=4)
    entity = app.world.spawn(Mesh(arm()), Animator("Slide", loop=False, time=1))
    app.world.spawn(Transform((8, 1, -1), scale=9), Mesh("quad", material=Material(roughness=1)))
    app.world.spawn(Transform(rotation={"yaw": math.pi / 4}), DirectionalLight())
    picture = app.screenshot()
    assert at(picture, (50, 100)).max() < at(picture, (150, 100)).max() - 60
    hit = pick(app.world, (100, 100), meshes=True)
    assert hit.entity == entity
    close(hit.point, (8, 1, 0), 1e-6)
    app.world.get(entity, Animator).time = 0
    assert pick(app.world, (100, 100), meshes=True).entity != entity
    close(at(app.screenshot(), (50, 100)), at(picture, (150, 100)), 1)


def test_normals_follow_a_joint_that_turns_under_an_uneven_scale():
    write("normal.glsl", "void surface(inout Surface s) { s.color = vec4(abs(s.normal), 1.0); }")
    write("still.glsl", "vec3 displace(vec3 p, vec3 n, vec2 uv) { return p + n * 0.5; }")
    wanted = np.array([1, 0, 2]) / math.sqrt(5)
    for vertex, shift in ((None, 0), ("still.glsl", 0.5 * wanted[0])):
        app = stage(position=(shift, 1, 5), height=2)
        material = Material(unlit=True, shader="normal.glsl", vertex_shader=vertex)
        app.world.spawn(Mesh(arm(), material=material), Animator("Tilt"))
        close(at(app.screenshot(), (100, 80)), srgb(wanted), 1.5)
        close(columns_lit(app.screenshot()).mean(), 99.5, 0.6)


def test_a_level_of_detail_plays_the_same_clip():
    app = stage(height=20)
    lods = [(1000, arm("far.gltf", clips=False))]
    app.world.spawn(Mesh(arm(), material=UNLIT, lods=lods), Animator("Slide", time=0.5))
    close(columns_lit(app.screenshot()).mean(), 139.5, 0.6)


def test_of_many_joints_the_strongest_four_are_kept_and_normalised(world):
    doc = Document(
        nodes=[{"mesh": 0, "skin": 0, "translation": [0, 99, 0]}]
        + [{"translation": [x, 0, 0]} for x in range(8)]
    )
    attributes = {"POSITION": doc.array([(0, 0, 0), (0, 1, 0), (0, 0, 1)])}
    for k, weights in enumerate([(0.01, 0.4, 0.02, 0.4), (0.03, 0.4, 0.0, 0.8)]):
        attributes[f"JOINTS_{k}"] = doc.array([range(4 * k, 4 * k + 4)] * 3, "u1")
        attributes[f"WEIGHTS_{k}"] = doc.array([weights] * 3)
    doc |= {
        "meshes": [{"primitives": [{"attributes": attributes}]}],
        "skins": [{"joints": list(range(1, 9))}],
    }
    x = 0.2 * (1 + 3 + 5) + 0.4 * 7
    close(
        world_bounds(world, world.spawn(Mesh(doc.save("m.gltf")), Animator())), [(x, 0, 0), (x, 1, 1)], 1e-6
    )


@pytest.mark.parametrize("flat", ["itself", "its parent"])
def test_a_skinned_meshs_own_transform_is_ignored(flat):
    """glTF 2.0, section 3.7.3.2."""
    document = json.loads(arm().read_text())
    expected = load_model(write("plain.gltf", json.dumps(document))).bounds
    if flat == "itself":
        document["nodes"][4]["scale"] = [0, 0, 0]
    else:
        document["nodes"].append({"scale": [1, 0, 1], "children": [4]})
    close(load_model(write("flat.gltf", json.dumps(document))).bounds, expected, 1e-6)
