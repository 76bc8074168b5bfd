"""A save keeps the edits that others made to the file, and writes nothing that the engine worked out."""

import math
import os
import tomllib

import pytest
from save_files import forget_scene_texts

from engine import App, Camera, Collider, EngineError, Environment, Joint, Mesh, RigidBody, Text, Transform
from engine.ecs.base_world import internals
from engine.ecs.reflect.fields import needs_arguments
from engine.persistence.scenes import save
from engine.persistence.scenes.reload import reload_scenes
from support import ROOT, close, place, write

LEVEL = "[entities.floor]\nTransform.scale = 10\n\n[entities.orc]\nTransform.position = [1, 0, 0]\n"
TOWER = "\n[entities.tower]  # mine\nMesh = {}\n"


def move(world, name, position):
    world.get(world.find(name), Transform).position = position


EDITED = LEVEL.replace("10", "20") + TOWER


@pytest.fixture
def edited_level(app):
    """The path of LEVEL, which has become EDITED since it was loaded."""
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    return write(path, EDITED)


def test_edits_made_to_the_file_meanwhile_are_kept(app, world, edited_level):
    for x in (5, 6):
        move(world, "orc", (x, 0, 0))
        app.save_scene(edited_level)
        assert edited_level.read_text() == EDITED.replace("[1,", f"[{x}.0,")


def test_edits_that_a_save_kept_are_reloaded_afterwards(app, world, edited_level):
    for x in (5, 6):
        move(world, "orc", (x, 0, 0))
        app.save_scene(edited_level)
    reload_scenes(world)
    assert world.get(world.find("floor"), Transform).scale[0] == 20
    assert world.has(world.find("tower"), Mesh)


def test_edits_to_a_file_that_was_only_ever_saved_are_kept(app, world):
    world.spawn(Transform(), name="orc")
    path = write("level.toml", "")
    app.save_scene(path)
    write(path, path.read_text() + TOWER)
    move(world, "orc", (5, 0, 0))
    app.save_scene(path)
    assert TOWER in path.read_text()
    assert "5.0" in path.read_text()


def test_a_file_that_is_newer_than_a_loaded_game_that_cannot_follow_it_is_left_alone(app):
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    app.save_game("slot.save")
    forget_scene_texts("slot.save")
    write(path, EDITED)
    later = App()
    later.load_game("slot.save")
    with pytest.raises(EngineError, match="has been edited since the saved game"):
        later.save_scene(path)
    assert path.read_text() == EDITED


def test_a_save_after_a_restore_keeps_an_edit_that_was_reloaded(app, world):
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    before = app.snapshot()
    write(path, EDITED)
    reload_scenes(world)
    app.restore(before)
    app.save_scene(path)
    assert path.read_text() == EDITED


def test_a_value_that_both_have_changed_is_refused_by_name(app, world):
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    theirs = LEVEL.replace("[1,", "[2,")
    write(path, theirs)
    move(world, "orc", (5, 0, 0))
    with pytest.raises(EngineError, match=r"entities\.orc\.Transform\.position has changed both"):
        app.save_scene(path)
    assert path.read_text() == theirs


def test_saving_after_a_restore_undoes_an_earlier_save(app, world):
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    before = app.snapshot()
    world.spawn(Mesh(), name="hut")
    app.save_scene(path)
    app.restore(before)
    app.save_scene(path)
    assert tomllib.loads(path.read_text()) == tomllib.loads(LEVEL)


@pytest.mark.parametrize("way", ["save_scene", "save_game", "record"])
def test_a_read_only_file_is_not_replaced(app, way):
    app.world.spawn(Mesh())
    path = write("level.toml", LEVEL)
    path.chmod(0o444)
    with pytest.raises(EngineError, match="read-only"):
        getattr(app, way)(path)
    assert path.read_text() == LEVEL


EXTRA = """\
background = "red"
actions.fire = "x"
resources.Physics.gravity = [0, -1, 0]
[entities.hat]
parent = "orc"
[entities."#bat"]
Orbit.center = "floor"
"""


@pytest.fixture
def save_both(app):
    """Loads LEVEL and then EXTRA. Gives a function that saves both, and returns their texts."""
    paths = [write("level.toml", LEVEL), write("extra.toml", EXTRA)]
    for path in paths:
        app.load_scene(path)

    def save_both():
        for path in paths:
            app.save_scene(path)
        return [path.read_text() for path in paths]

    return save_both


def test_two_loaded_scenes_are_saved_apart(save_both):
    assert save_both() == [LEVEL, EXTRA]


def test_a_new_child_is_saved_in_the_scene_of_its_parent(world, save_both):
    save_both()
    world.spawn(name="feather", parent=world.find("hat"))
    level, extra = save_both()
    assert "feather" not in level
    assert "feather" in extra


def test_a_scene_takes_the_games_settings_but_not_another_scenes(world, save_both):
    save_both()
    world.resource(Environment).exposure = 2
    level, _ = save_both()
    assert "exposure" in level
    assert "background" not in level


STAGE = f"""\
[resources]
Navigation = {{}}

[entities.floor]
Transform.scale = 20
Mesh.model = "plane"
Collider = {{}}

[entities.figure]
Transform.position = [3, 1, 0]
Mesh.model = "{(ROOT / "assets/figure.glb").as_posix()}"
Animator.clip = "Walk"

[entities.eye]
Camera = {{}}

[entities.it]
Transform.position = [0.1, 2, 0.3]
"""
BUILT_INS = internals(App().world).registry.components()
WITH_DEFAULTS = [
    f"{name} = {{}}" for name, cls in BUILT_INS.items() if cls is not Transform and not needs_arguments(cls)
]
WITH_FIELDS = [
    'Boom.target = "figure"',
    'Follow.target = "figure"',
    'LookAt.target = "figure"',
    'Turntable.target = "figure"\nCamera.height = 3',
    'FirstPerson.camera = "eye"',
    'ThirdPerson.camera = "eye"\nMesh = {}',
    'parent = "figure"\nSocket.joint = "hand.r"',
    'RigidBody = {}\nJoint = { kind = "hinge", a = "it", limits = [0, 1] }',
]


@pytest.mark.parametrize("lines", WITH_DEFAULTS + WITH_FIELDS)
def test_an_untouched_scene_is_saved_as_it_was_after_a_frame(app, lines):
    text = f"{STAGE}{lines}\n"
    path = write("level.toml", text)
    app.load_scene(path)
    app.advance(0)
    app.save_scene(path)
    assert path.read_text() == text


@pytest.mark.parametrize("change", ["lens", "child", "reference"])
def test_a_players_own_camera_is_saved_once_the_game_has_used_it(app, world, change):
    path = write("level.toml", "[entities.player]\nFirstPerson = {}\n")
    app.load_scene(path)
    app.step(0)
    ((camera, (lens,)),) = world.query(Camera)
    if change == "lens":
        lens.fov = 0.5
    elif change == "child":
        world.spawn(Mesh(), parent=camera)
    else:
        world.spawn(Text("Hi", camera=camera))
    app.save_scene(path)
    again = App()
    again.load_scene(path)
    again.step(0)
    assert "#gone" not in path.read_text()
    assert [loaded.fov for _, (loaded,) in again.world.query(Camera)] == [lens.fov]
    assert len(again.world) == len(world)


@pytest.mark.parametrize("way", [1, -1])
def test_a_hinge_that_was_saved_open_keeps_its_limits(app, world, way):
    door = world.spawn(Transform((0.5, 1.1, 0), scale=(1, 2, 0.1)), Collider(), RigidBody(), name="door")
    world.spawn(Transform((0, 1.1, 0)), Joint("hinge", door, limits=(0, 1.5), motor_speed=2), name="hinge")
    app.step(30)
    for _ in range(2):
        app.save_scene("door.toml")
        app.load_scene("door.toml", replace=True)
        app.step(3)
    world.get(world.find("hinge"), Joint).motor_speed = 2 * way
    app.step(90)
    assert world.get(world.find("door"), Transform).yaw == pytest.approx(max(1.5 * way, 0), abs=0.02)


@pytest.mark.parametrize(
    "joint",
    [
        {"kind": "hinge", "axis": (0, 0, 1), "limits": (-0.8, 0.8)},
        {"kind": "slider", "limits": (-1, 0)},
        {"kind": "ball", "axis": (1, 0, 0), "limits": (0, 0.6)},
        {"kind": "spring", "damping": 20},
    ],
    ids=lambda joint: joint["kind"],
)
def test_a_joint_between_bodies_that_have_moved_comes_to_the_same_rest(app, world, joint):
    crane = world.spawn(Transform((0, 5, 0)), RigidBody(kind="kinematic", velocity=(0, 0, 2)), name="crane")
    body = RigidBody(mass=5, drag=3, angular_drag=3)
    load = world.spawn(Transform((2, 5, 0), scale=0.3), Collider(), body, name="load")
    world.spawn(Transform((1, 5, 0)), Joint(a=crane, b=load, **joint))
    app.step(20)
    world.get(crane, RigidBody).velocity = (0, 0, 0)
    app.step()
    app.save_scene("crane.toml")
    again = App()
    again.load_scene("crane.toml")
    app.step(900)
    again.step(900)
    assert math.dist(place(again.world, again.world.find("load")), place(world, load)) < 0.05


def test_an_edit_just_after_a_save_is_reloaded(app, world, monkeypatch):
    def write_and_edit(path, text):
        write(path, text.replace("[1,", "[2,"))

    path = write("level.toml", LEVEL)
    app.load_scene(path)
    world.spawn(Mesh())
    monkeypatch.setattr(save, "write_text", write_and_edit)
    app.save_scene(path)
    reload_scenes(world)
    close(place(world, world.find("orc")), (2, 0, 0))


def test_an_edit_that_leaves_the_files_status_alone_is_reloaded(app, world):
    path = write("level.toml", LEVEL)
    app.load_scene(path)
    status = path.stat()
    write(path, LEVEL.replace("[1,", "[2,"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    reload_scenes(world)
    close(place(world, world.find("orc")), (2, 0, 0))
