"""Baking light in the editor."""

import time
import tomllib
from pathlib import Path

from editor_yard import open_file
from lit_rooms import lamp, room

from engine import LightProbes, Transform
from engine.tools.editor.drag import SnapSettings
from engine.tools.editor.probe_tool import ProbeTool
from engine.tools.editor.viewport_tool import ToolContext
from support import ecliptic, write

LEVEL = room() + lamp((0, 0, 0), 2)
UNBAKED = LEVEL + "[entities.grid]\nLightProbes.spacing = 2\n"
BAKE_BUTTON = (1252, 708)


def tool_for(text):
    write("level.toml", text)
    context = ToolContext(open_file("level.toml"), print, print, SnapSettings(), list, print)
    return ProbeTool(context)


def saved_entities():
    return tomllib.loads(Path("level.toml").read_text())["entities"]


def notice_once_settled(tool):
    while tool.work():
        time.sleep(0.02)
    notice = tool.notice()
    return notice.text if notice else None


def baked(text):
    tool = tool_for(text)
    tool.start()
    assert notice_once_settled(tool) is None
    return tool


def test_a_first_bake_adds_probes_that_the_command_finds_up_to_date():
    tool = baked(LEVEL)
    tool.session.document.save()
    assert saved_entities()["probes"] == {"LightProbes": {"file": "level.probes"}}
    assert "bake" not in ecliptic("check", "level.toml").stdout


def test_only_an_edit_that_bears_on_the_light_puts_it_out_of_date():
    tool = baked(UNBAKED)
    session = tool.session
    session.rename("wall0", "west")
    session.create("eye", {"Camera": {}})
    session.set_hidden({"wall3"})
    assert notice_once_settled(tool) is None
    with session.undo_step("Move") as transaction:
        transaction.set_field("lamp", Transform, "position", (1, 0, 0))
    assert notice_once_settled(tool) == "The baked light is out of date"
    session.undo()
    assert notice_once_settled(tool) is None


def test_a_cancelled_bake_leaves_nothing():
    tool = tool_for(UNBAKED)
    tool.start()
    assert tool.notice().text.startswith("Baking the light")
    tool.notice().action()
    assert notice_once_settled(tool) == "The light is not baked"
    assert not Path("level.probes").exists()


def test_a_scene_whose_file_was_deleted_is_baked_with_its_own_settings():
    tool = baked(UNBAKED + 'LightProbes.file = "gone.probes"\n')
    assert [probes.spacing for _, (probes,) in tool.world.query(LightProbes)] == [2]
    assert not tool.session.preview.problems and not tool.session.document.is_unsaved


def test_the_button_in_the_status_bar_bakes_the_scene(window):
    write("level.toml", UNBAKED)
    window.play("level.toml", command="edit")
    x, y = BAKE_BUTTON
    window.until(lambda state: window.screen()[y - 5 : y + 5, x - 5 : x + 5].max() > 200, 30)  # its label
    window.click(x, y)
    window.until(lambda state: Path("level.probes").exists(), 30)
    window.keys("ctrl+s")
    assert saved_entities()["grid"]["LightProbes"] == {"spacing": 2, "file": "level.probes"}


def test_a_scene_whose_bake_is_missing_is_offered_one():
    tool = tool_for(LEVEL + '[entities.grid]\nLightProbes.file = "level.probes"\n')
    assert notice_once_settled(tool) == "The light is not baked"
