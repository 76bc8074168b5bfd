"""`Mesh.hide` and `Mesh.glow`."""

import numpy as np
import pytest

from engine import (
    AmbientLight,
    Animator,
    App,
    Cutaway,
    DirectionalLight,
    EngineError,
    Environment,
    Fog,
    Material,
    Mesh,
    PointLight,
    Texture,
    Transform,
    load_model,
    pick,
    tween,
    world_bounds,
)
from rigs import Document, arm
from support import UNLIT, at, calls_in_a_picture, cases, close, stage, write

NAMES = ("body", "hand", "sword", "shield")
PLACES = {"body": (40, 100), "hand": (80, 100), "sword": (120, 100), "shield": (160, 100)}
"""The pixel of each square of `soldier`, in a view that is 10 m tall."""


def soldier(name="soldier.gltf", names=NAMES, more_copies=0):
    """Four 1 m squares that face +Z, at x = -3, -1, 1 and 3. The third hangs on the second."""
    doc = Document(
        nodes=[
            {"name": names[0], "mesh": 0, "translation": [-3, 0, 0]},
            {"name": names[1], "mesh": 0, "translation": [-1, 0, 0], "children": [2]},
            {"name": names[2], "mesh": 0, "translation": [2, 0, 0]},
            {"name": names[3], "mesh": 0, "translation": [3, 0, 0]},
            *[{"mesh": 0, "translation": [-3, 0, 0]}] * more_copies,
        ]
    )
    corners = doc.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)])
    square = {"attributes": {"POSITION": corners}, "indices": doc.array([0, 1, 2, 0, 2, 3], "u1")}
    doc["meshes"] = [{"primitives": [square]}]
    doc.clip("Stand", (0, "translation", [0, 1], [(-3, 0, 0), (-3, 0, 0)]))
    return doc.save(name)


def shown(app):
    picture = app.screenshot()
    return {name for name, pixel in PLACES.items() if at(picture, pixel).any()}


@pytest.fixture(params=["static", "animated", "instanced"])
def scene(request):
    """An app, and a soldier in it who hides his hand."""
    app = stage(height=10)
    model = soldier(more_copies=1100 if request.param == "instanced" else 0)
    entity = app.world.spawn(Mesh(model, hide="hand"))
    if request.param == "animated":
        app.world.add(entity, Animator("Stand"))
    return app, entity


def test_a_node_is_hidden_with_what_hangs_on_it(scene):
    app, _ = scene
    assert shown(app) == {"body", "shield"}


def test_what_is_hidden_may_change(scene):
    app, entity = scene
    app.screenshot()
    app.world.get(entity, Mesh).hide = ["shield", "sword"]
    assert shown(app) == {"body", "hand"}


def test_a_capture_and_a_pick_pass_through_what_is_hidden(scene):
    app, entity = scene
    entities = app.capture(size=(200, 200), channels=("entity",))["entity"]
    assert [at(entities, pixel) for pixel in PLACES.values()] == [entity, 0, 0, entity]
    assert [bool(pick(app.world, pixel, meshes=True)) for pixel in PLACES.values()] == [1, 0, 0, 1]


def test_bounds_leave_out_what_is_hidden(scene):
    app, entity = scene
    app.world.get(entity, Mesh).hide = "shield"
    close(world_bounds(app.world, entity), [(-3.5, -0.5, 0), (1.5, 0.5, 0)], 1e-6)


def test_a_mesh_that_hides_everything_is_a_point():
    world = App().world
    entity = world.spawn(Transform((1, 2, 3)), Mesh(soldier(), hide=NAMES))
    close(world_bounds(world, entity), [(1, 2, 3)] * 2)


@cases("animated", static=False, animated=True)
def test_a_hidden_joint_takes_its_skin_with_it(animated):
    app = stage(height=10)
    app.world.spawn(Mesh(arm(), hide="elbow"), *[Animator("Bend")] * animated)
    rows, _ = np.nonzero(app.screenshot()[..., 0])
    close([rows.min(), rows.max()], [80, 99], 1)


def test_a_level_of_detail_hides_the_nodes_that_it_has():
    app = stage(height=10)
    simpler = soldier("simpler.gltf", names=("shield", "b", "c", "d"))
    app.world.spawn(Mesh(soldier(), lods=[(10_000, simpler)], hide=("shield", "sword")))
    assert shown(app) == {"hand", "sword", "shield"}  # Its own shield is where the other's body is.


@cases("light", sun=DirectionalLight, lamp=lambda: PointLight(intensity=300, range=30, shadows=True))
def test_a_shadow_follows_what_is_hidden(light):
    app = stage(height=10, position=(0, 0, 1))  # The soldier is behind the camera.
    world = app.world
    world.spawn(Transform(scale=20), Mesh("quad"), AmbientLight(intensity=0))
    world.spawn(Transform((0, 0, 20)), light())
    first = world.spawn(Transform((0, 0, 1.5)), Mesh(soldier(), hide="hand"))
    second = world.spawn(Transform((0, 3, 1.5)), Mesh(soldier(), hide="body"))
    assert shown(app) == {"hand", "sword"}
    world.get(first, Mesh).hide = "body"
    world.get(second, Mesh).hide = "hand"
    assert shown(app) == {"body"}


def draw_calls(app):
    app.screenshot()
    return app.stats.draw_calls


@cases("animated", static=False, animated=True)
def test_a_crowd_with_mixed_equipment_and_glows_shares_its_draw_calls(animated):
    app = stage(height=10)
    crowd = app.world.spawn_many(80, Mesh(soldier()), *[Animator("Stand")] * animated)
    alike = draw_calls(app)
    for number, entity in enumerate(crowd):
        mesh = app.world.get(entity, Mesh)
        mesh.hide = [name for bit, name in enumerate(NAMES) if number >> bit & 1]
        mesh.glow = (number % 3 / 2, 0, 0)
    assert draw_calls(app) == alike


def test_an_unknown_name_is_an_error_that_suggests_one_even_out_of_view():
    app = stage()
    app.world.spawn(Transform((0, 0, 900)), Mesh(soldier(), hide="Sheild"), name="guard")
    with pytest.raises(EngineError, match=r"Mesh.hide of .*guard.*no node 'Sheild'; did you mean 'shield'"):
        app.screenshot()


def test_only_names_can_be_hidden():
    with pytest.raises(EngineError, match=r"Mesh\.hide: expected the names"):
        Mesh(hide=(1, 2))


def test_a_scene_refuses_an_unknown_name():
    soldier()
    path = write("level.toml", '[entities.guard]\nMesh = { model = "soldier.gltf", hide = ["swrd"] }')
    with pytest.raises(EngineError, match=r"(?s)level.toml.*did you mean 'sword'"):
        App().load_scene(path)


def test_a_scene_holds_both_fields_and_takes_a_lone_name():
    soldier()
    text = '[entities.guard]\nMesh = { model = "soldier.gltf", hide = "sword", glow = "red" }'
    first = App()
    first.load_scene(write("level.toml", text))
    first.save_scene("again.toml")
    second = App()
    second.load_scene("again.toml")
    mesh = second.world.get(second.world.find("guard"), Mesh)
    assert (mesh.hide, tuple(mesh.glow)) == (("sword",), (1, 0, 0, 1))


def test_a_restore_brings_back_what_was_shown():
    app = stage(height=10)
    entity = app.world.spawn(Mesh(soldier(), hide="hand"))
    snapshot = app.snapshot()
    app.world.get(entity, Mesh).hide = "body"
    app.screenshot()
    app.restore(snapshot)
    assert shown(app) == {"body", "shield"}


def test_a_compiled_system_sets_both_fields():
    app = stage(height=10)
    app.world.spawn(Mesh(soldier(), "black", UNLIT))

    @app.each
    def hit(mesh: Mesh) -> None:
        mesh.glow = "red"
        mesh.hide = "hand"

    app.step()
    assert shown(app) == {"body", "shield"}


UNARMED = ("hand", "shield")


def test_a_compiled_system_assigns_and_tests_tuples_of_names():
    app = stage(height=10)
    mesh = app.world.get(app.world.spawn(Mesh(soldier())), Mesh)

    @app.each
    def change(mesh: Mesh) -> None:
        if mesh.hide == ():
            mesh.hide = UNARMED
        elif "hand" in mesh.hide:
            mesh.hide = ("shield", "body")
        else:
            mesh.hide = ()

    seen = []
    for _ in range(3):
        app.step()
        seen.append(mesh.hide)
    assert seen == [UNARMED, ("shield", "body"), ()]


DARK = Texture(np.zeros((1, 1, 3), np.uint8))


@cases(
    "material, others",
    lit=(None, 0),
    unlit=(UNLIT, 0),
    in_a_crowd=(None, 70),
    with_an_emissive_map=(Material(emissive="white", emissive_map=DARK, roughness=1), 0),
)
def test_a_glow_lights_one_entity_in_its_own_colour(material, others):
    app = stage()
    app.world.spawn(AmbientLight(intensity=0), DirectionalLight(intensity=0))
    app.world.spawn(Transform((-1, 0, 0)), Mesh("cube", "black", material, glow="#ff8020"))
    app.world.spawn_many(1 + others, Transform((1, 0, 0)), Mesh("cube", "black", material))
    picture = app.screenshot()
    close([at(picture, (50, 100)), at(picture, (150, 100))], [(255, 128, 32), (0, 0, 0)], 1)


def test_a_glow_adds_to_materials_that_share_a_draw_call():
    app = stage(height=10)
    app.world.spawn(AmbientLight(intensity=0), DirectionalLight(intensity=0))
    for x in range(10):
        material = Material("black", emissive=(0, 0, 1 - x / 20), roughness=1)
        app.world.spawn(Transform((x, 0, 0)), Mesh("quad", material=material, glow="red"))
    close(at(app.screenshot(), (100, 100)), (255, 0, 255), 1)


def test_a_glow_ends_in_a_still_scene():
    app = stage()
    entity = app.world.spawn(Mesh("cube", "black", UNLIT, glow="red"))
    for _ in range(3):
        app.screenshot()
    app.world.get(entity, Mesh).glow[0] = 0
    assert not app.screenshot().any()


def test_every_option_of_a_surface_fits_in_one_shader():
    """A software renderer passes the lights as inputs too, of which a shader may have only so many."""
    app = stage(quality="high")
    world = app.world
    for number in range(4):
        world.spawn(Transform(rotation={"yaw": number}), DirectionalLight(intensity=0.001))
    world.spawn(AmbientLight(intensity=0))
    world.resource(Environment).fog = Fog(start=20, end=200)
    shader = write("plain.glsl", "void surface(inout Surface s) { s.color.rgb *= values.rgb; }")
    material = Material("gray", shader=shader, texture=DARK, emissive="#000001", tiling=(2, 2))
    entity = world.spawn(Transform((3, 0, 0)), Mesh(soldier(), material=material, hide="hand", glow="red"))
    world.add(world.find("camera"), Cutaway(entity))
    close(at(app.screenshot(), (100, 100)), (255, 0, 0), 3)


def test_a_glow_can_be_tweened():
    app = stage()
    entity = app.world.spawn(Mesh("cube", "black", UNLIT, glow="red"))
    tween(app.world, entity, Mesh, glow="black", seconds=0.5)
    app.step(15)
    close(at(app.screenshot(), (100, 100)), (128, 0, 0), 10)


def test_a_saved_game_holds_both_fields():
    app = App()
    entity = app.world.spawn(Mesh(soldier(), hide="hand", glow="red"))
    app.save_game("slot.save")
    app.world.add(entity, Mesh())
    app.load_game("slot.save")
    mesh = app.world.get(entity, Mesh)
    assert (mesh.hide, tuple(mesh.glow)) == (("hand",), (1, 0, 0, 1))


def test_names_follow_a_model_that_is_loaded_again():
    app = stage(height=10)
    path = soldier()
    app.world.spawn(Mesh(path, hide="body"))
    app.screenshot()
    soldier(names=("a", "b", "c", "body"))
    load_model(path)
    assert shown(app) == {"body", "hand", "sword"}


@cases(
    "file, clip, name",
    knight=("Knight.glb", "Idle", "2H_Sword"),
    robot=("RobotExpressive.glb", "Idle", "Head"),
    character=("character.glb", "idle", "antenna"),
)
def test_the_picture_of_a_stock_character_fills_its_bounds(shared, file, clip, name):
    app = stage(height=5, position=(9, 2.4, 0), rotation={"yaw": np.pi / 2})
    entity = app.world.spawn(Mesh(shared / "animation/characters" / file), Animator(clip))
    whole = app.capture(size=(200, 200), channels=("depth",))["depth"]
    app.world.get(entity, Mesh).hide = name
    depth = app.capture(size=(200, 200), channels=("depth",))["depth"]
    assert (depth > whole).any()
    rows, columns = np.nonzero(np.isfinite(depth))
    (_, _, back), (_, top, front) = world_bounds(app.world, entity)
    close(
        [columns.min(), columns.max(), rows.min()], [100 - 40 * front, 100 - 40 * back, 196 - 40 * top], 2.5
    )


def test_hiding_adds_little_for_the_models_that_hide_nothing():
    def calls(hide):
        app = stage(height=10)
        for number in range(20):
            app.world.spawn(Mesh(soldier(f"{number}.gltf")))
        app.world.spawn(Mesh(soldier(), hide=hide), Animator("Stand"))
        return calls_in_a_picture(app)

    assert calls("hand") < calls(()) + 20 * 10
