"""Cut-scenes in scene files, and in the tools that read and write those."""

import json
import shutil
import tomllib
from pathlib import Path

import jsonschema
import pytest
from theatre import Answer, Line

from engine import App, Cutscene, EngineError, Step, Transform, spawn_prefab
from engine.persistence.scenes.reload import reload_scenes
from engine.tools.editor.document import Document
from engine.tools.editor.session import EditSession
from game import ASSETS
from support import ROOT, ecliptic, write

SCENE = """\
[entities.door]
Transform = {}

[entities.intro.Cutscene]
start_on = { Answer = { number = 0 } }
steps = [
  { tween.Transform.yaw = "90deg", on = "door", seconds = 0.1 },  # it swings
  { together = [
    { send.Line = { text = "Hello", speaker = "door" } },
    [{ wait = 0.1 }, { sound = "press.wav" }],
  ] },
  { walk = "door", face = [0, 0, 5] },
  { wait_for.ClipEnded.entity = "door" },
]
"""


def new_app():
    app = App()
    app.world.register(Line)
    app.world.register(Answer)
    return app


@pytest.fixture
def app():
    shutil.copy(ASSETS / "press.wav", ".")
    write("level.toml", SCENE)
    return new_app()


def lines_after_starting(app):
    app.step()
    app.world.emit(Answer())
    app.step(7)
    return app.world.events(Line)


def test_a_scenes_steps_name_entities_classes_and_angles(app, world):
    app.load_scene("level.toml")
    assert lines_after_starting(app) == [Line("Hello", world.find("door"))]
    assert world.get(world.find("door"), Transform).forward == pytest.approx((-1, 0, 0))


def test_each_instance_of_a_prefab_names_its_own_entities(app, world):
    for name in ("east", "west"):
        spawn_prefab(world, "level.toml", name=name)
    speakers = [line.speaker for line in lines_after_starting(app)]
    assert speakers == [world.find("east/door"), world.find("west/door")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "{ wait =",
            "{ wiat =",
            r":10: entity 'intro', Cutscene.steps\[1\].together\[1\]\[0\].wiat: .*'wait'",
        ),
        ("send.Line", "send.Lien", r":9: .*send: no class .* 'Lien'.*'Line'"),
        ("send.Line", 'send."os.system"', r":9: .*no class .* 'os.system'"),
        ("text =", "txet =", r":9: .*send.Line.txet: .*'text'"),
        ('on = "door"', 'on = "dor"', r":7: .*no entity is named 'dor'.*'door'"),
        ("seconds = 0.1", 'ease = "inout"', r":7: .*'in_out'"),
        ("seconds = 0.1", "fade = 1", r":7: .*steps\[0\]: fade doesn't go with tween"),
        ("press.wav", "pres.wav", r":10: .*'press.wav'"),
        ("[0, 0, 5]", "[0, 5]", r":12: .*face: .*three numbers"),
        ('{ walk = "door", face = [0, 0, 5] }', '"walk"', r":12: .*steps\[2\]: expected a table"),
    ],
)
def test_a_mistake_is_reported_at_its_steps_line(app, old, new, message):
    write("level.toml", SCENE.replace(old, new))
    with pytest.raises(EngineError, match="level.toml" + message):
        app.load_scene("level.toml")


def test_a_mistake_in_an_array_of_tables_has_its_own_line(app):
    write(
        "level.toml",
        "".join(f"[[entities.a.Cutscene.steps]]\n{key} = 1\n" for key in ("wait", "wiat", "wait")),
    )
    with pytest.raises(EngineError, match=r"level.toml:4: .*steps\[1\].wiat"):
        app.load_scene("level.toml")


def test_check_finds_a_misspelt_clip():
    shutil.copy(ASSETS / "figure.glb", ".")
    write(
        "clip.toml",
        """[entities.hero]
Mesh = { model = "figure.glb" }
Animator = {}
Cutscene = { steps = [{ wait = 9 }, { play = "Wlak", on = "hero" }] }""",
    )
    assert "'Walk'" in str(ecliptic("check", "clip.toml", status=2))


def test_the_schema_takes_it_and_refuses_an_unknown_action():
    schema = json.loads((ROOT / "docs/scene.schema.json").read_text("utf-8"))
    validator = jsonschema.Draft7Validator(schema)
    assert validator.is_valid(tomllib.loads(SCENE))
    assert not validator.is_valid(tomllib.loads(SCENE.replace("{ wait =", "{ wiat =")))


def test_saving_the_scene_changes_no_step(app):
    app.load_scene("level.toml")
    app.step(2)
    app.save_scene("level.toml")
    assert Path("level.toml").read_text() == SCENE


def test_a_new_scene_file_plays_the_same(app):
    app.load_scene("level.toml")
    app.save_scene("copy.toml")
    other = new_app()
    other.load_scene("copy.toml")
    assert lines_after_starting(other) == [Line("Hello", other.world.find("door"))]


def test_another_app_goes_on_from_a_saved_game(app):
    app.load_scene("level.toml")
    lines_after_starting(app)
    app.save_game("middle.save")
    other = new_app()
    other.load_game("middle.save")
    for each in (app, other):
        each.step(40)
    assert other.checksum() == app.checksum()


def test_a_hot_reload_starts_an_edited_one_afresh(app, world):
    text = '[entities.intro]\nCutscene = { steps = [{ send.Line.text = "old" }, { wait = 9 }] }\n'
    write("level.toml", text)
    app.load_scene("level.toml")
    app.step(5)
    write("level.toml", text.replace("old", "newer"))
    reload_scenes(world)
    app.step()
    assert world.events(Line) == [Line("newer")]


def test_the_editor_renames_an_entity_in_every_step(app):
    Path("pyproject.toml").touch()  # so that other tests' folders don't count as part of this game
    session = EditSession(Document(Path("level.toml").absolute()), app.world)
    session.rename("door", "gate")
    assert session.document.save()
    assert Path("level.toml").read_text() == SCENE.replace("door", "gate")


def test_the_editor_keeps_the_spelling_of_steps_that_are_not_edited(app):
    session = EditSession(Document(Path("level.toml").absolute()), app.world)
    session.select(["intro"])
    steps = list(app.world.get(app.world.find("intro"), Cutscene).steps)
    steps[2] = Step(wait=2)
    session.set_fields(Cutscene, {"steps": steps})
    assert session.document.save()
    assert Path("level.toml").read_text() == SCENE.replace('walk = "door", face = [0, 0, 5]', "wait = 2.0")


@pytest.mark.parametrize(
    ("index", "removed", "added", "old", "new"),
    [
        (4, 0, 1, "},\n]\n", "},\n  { wait = 2.0 },\n]\n"),
        (1, 0, 1, "swings\n", "swings\n  { wait = 2.0 },\n"),
        (2, 1, 0, '  { walk = "door", face = [0, 0, 5] },\n', ""),
        (3, 1, 0, '  { wait_for.ClipEnded.entity = "door" },\n', ""),
    ],
)
def test_adding_or_removing_a_step_in_the_editor_changes_one_line(app, index, removed, added, old, new):
    session = EditSession(Document(Path("level.toml").absolute()), app.world)
    session.select(["intro"])
    steps = list(app.world.get(app.world.find("intro"), Cutscene).steps)
    steps[index : index + removed] = [Step(wait=2)] * added
    session.set_fields(Cutscene, {"steps": steps})
    assert session.document.save()
    assert Path("level.toml").read_text() == SCENE.replace(old, new)
