"""Files that hold retired fields or old names open with the same meaning.

Release 78e503d wrote the save, the recording and the expected values in tests/data/retired/.
"""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from engine import (
    Agent,
    App,
    Character,
    EngineError,
    Environment,
    FirstPerson,
    Joint,
    PointLight,
    RigidBody,
    Transform,
    spawn_prefab,
    tween,
)
from engine.persistence.migrations import renames
from engine.persistence.scenes.reload import reload_scenes
from engine.tools.editor.document import Document
from support import DATA, close, write

BODIES = json.loads((DATA / "retired/expected.json").read_text())
LOCKED_AXES = {name: body["no_turn"] for name, body in BODIES.items()}


@pytest.fixture(autouse=True)
def retired_files(own_folders):
    shutil.copytree(DATA / "retired", ".", dirs_exist_ok=True)


@pytest.fixture(params=["scene", "save"])
def level(request, app):
    if request.param == "scene":
        app.load_scene("level.toml")
    else:
        app.load_game("level.save")
    return app.world


def component(world, name, cls):
    return world.get(world.find(name), cls)


def locked_axes(world):
    return {world.name_of(entity): body.no_turn for entity, (body,) in world.query(RigidBody)}


def world_of(path):
    app = App()
    app.load_scene(path)
    return app.world


def test_lock_rotation_becomes_no_turn(level):
    assert locked_axes(level) == LOCKED_AXES


def test_the_environment_keeps_its_look(level):
    assert level.resource(Environment) == Environment(tone_mapping="filmic", sky_light="auto")


def test_a_character_keeps_its_strength(level):
    assert component(level, "strong", Character).strength is None
    assert component(level, "weak", Character).strength == 40


def test_outputs_keep_their_values(level):
    assert component(level, "snapped", Joint).broken
    assert component(level, "strong", Character).grounded
    assert component(level, "player", FirstPerson).crouching


@pytest.mark.filterwarnings("ignore:.*another build")
def test_bodies_in_a_recording_spin_as_they_did(app, world):
    app.step(app.replay("level.rec"))
    for name, body in BODIES.items():
        close(component(world, name, RigidBody).angular_velocity, body["angular_velocity"], 1e-4)


@pytest.mark.parametrize(
    ("text", "curve"),
    [
        ("tone_mapping = true", "soft"),
        ("tone_mapping = false", "none"),
        ("Filmic = true", "filmic"),
        ("filmic = false", "none"),
        ("filmic = false\ntone_mapping = true", "soft"),
        ("filmic = true\ntone_mapping = false", "filmic"),
        ("filmic = true\n[resources]\nEnvironment.tone_mapping = true", "filmic"),
        ("tone_mapping = true\n[resources]\nEnvironment.filmic = true", "filmic"),
        ('filmic = true\ntone_mapping = "soft"', "soft"),
    ],
)
def test_the_two_flags_become_one_curve(text, curve):
    assert world_of(write("look.toml", text)).resource(Environment).tone_mapping == curve


def test_a_malformed_retired_field_is_reported():
    with pytest.raises(EngineError, match="filmic"):
        world_of(write("look.toml", "filmic = 3"))


def test_overrides_from_code_are_translated(world):
    spawn_prefab(
        world, "crates.toml", name="it", overrides={"hinged": {"RigidBody": {"lock_rotation": False}}}
    )
    assert component(world, "it/hinged", RigidBody).no_turn == "xz"


def test_saving_over_an_old_scene_writes_the_present_fields(app):
    app.load_scene("level.toml")
    app.save_scene("level.toml")
    text = Path("level.toml").read_text()
    assert "lock_rotation" not in text.lower()
    assert 'tone_mapping = "filmic"' in text
    assert "# the look of the level" in text
    assert locked_axes(world_of("level.toml")) == LOCKED_AXES


def test_saving_over_an_old_scene_keeps_the_worlds_changes(app, world):
    app.load_scene("level.toml")
    changes = {"plain": "y", "changed": "xyz", "changed/loose": "", "nested/top/hinged": "xyz"}
    for name, axes in changes.items():
        component(world, name, RigidBody).no_turn = axes
    world.resource(Environment).tone_mapping = "none"
    app.save_scene("level.toml")
    saved = world_of("level.toml")
    assert locked_axes(saved) == LOCKED_AXES | changes
    assert saved.resource(Environment).tone_mapping == "none"


def test_a_new_scene_holds_outputs(app):
    app.load_scene("level.toml")
    app.save_scene("copy.toml")
    saved = world_of("copy.toml")
    assert component(saved, "snapped", Joint).broken
    assert component(saved, "player", FirstPerson).crouching


def test_an_old_override_unlocks_a_prefab_that_was_saved_since(app):
    app.load_scene("crates.toml")
    app.save_scene("crates.toml")
    assert component(world_of("level.toml"), "changed", RigidBody).no_turn == ""


def test_a_hot_reload_translates_the_edit(app, world):
    app.load_scene(write("look.toml", "filmic = true"))
    write("look.toml", "tone_mapping = true\nfilmic = false")
    for _ in range(2):  # a file counts as changed once it has stopped changing
        reload_scenes(world)
    assert world.resource(Environment).tone_mapping == "soft"


def test_the_editor_saves_the_present_fields():
    document = Document(Path("level.toml").absolute())
    assert not document.is_unsaved
    document.save()
    document.close()
    assert "lock_rotation" not in Path("level.toml").read_text().lower()
    assert locked_axes(world_of("level.toml")) == LOCKED_AXES


def save_under_old_names(app, old_names):
    """Write old.save, as a release that had these other names would have."""
    app.save_game("new.save")
    with zipfile.ZipFile("new.save") as new, zipfile.ZipFile("old.save", "w") as old:
        for member in new.namelist():
            data = new.read(member)
            if member == "state.json":
                for name, old_name in old_names.items():
                    assert f'"{name}"'.encode() in data
                    data = data.replace(f'"{name}"'.encode(), f'"{old_name}"'.encode())
            old.writestr(member, data)


@pytest.fixture
def renamed_light(monkeypatch):
    monkeypatch.setitem(renames.SCENE_CLASSES, "Lamp", "Bulb")
    monkeypatch.setitem(renames.SCENE_CLASSES, "Bulb", "PointLight")
    monkeypatch.setitem(renames.FIELDS, "PointLight", {"reach": "range"})


def test_a_scene_opens_after_renames(renamed_light):
    world = world_of(write("lamp.toml", "[entities.it]\nlamp = { Reach = 3 }"))
    assert component(world, "it", PointLight).range == 3


def test_a_saved_tween_goes_on_after_renames(app, world, renamed_light):
    tween(world, world.spawn(PointLight(range=3), name="it"), PointLight, range=5, seconds=1)
    save_under_old_names(app, {"engine.PointLight": "engine.Lamp", "range": "reach"})
    app.load_game("old.save")
    app.step(30)
    close(component(world, "it", PointLight).range, 4)


def state_after_loading(app, path):
    """The checksum, and how far each system has read its events."""
    app.load_game(path)
    app.save_game("again.save")
    with zipfile.ZipFile("again.save") as again:
        return app.checksum(), json.loads(again.read("state.json"))["journal"]


@pytest.mark.parametrize(
    ("table", "line", "old_names"),
    [
        (renames.STATES, ("solver", "physics"), {"physics": "solver"}),
        (renames.SYSTEMS, ("solve", "step_physics"), {"physics/step_physics": "physics/solve"}),
        (renames.FIELDS, ("RigidBody", {"_push": "_force"}), {"_force": "_push"}),
        (renames.SAVED_CLASSES, ("Touches", "Contacts"), {"engine.Contacts": "engine.Touches"}),
    ],
    ids=["state", "system", "private field", "private class"],
)
def test_a_save_is_the_same_after_a_rename(app, world, monkeypatch, table, line, old_names):
    monkeypatch.setitem(table, *line)
    app.load_scene("level.toml")
    app.step(2)
    component(world, "free", RigidBody).apply_force((1, 2, 3))
    save_under_old_names(app, old_names)
    assert state_after_loading(app, "old.save") == state_after_loading(app, "new.save")


def test_a_save_from_before_agents_had_sizes_walks_as_it_did(app, world):
    """The engine that wrote it took this giant through a door 1.2 m wide, and to this place."""
    app.load_game(DATA / "one_size.save")
    app.step(100)
    _, (transform, _) = next(iter(world.query(Transform, Agent)))
    close(transform.position, (1.130362224536745, 0, 0.555723399874213), 1e-9)
