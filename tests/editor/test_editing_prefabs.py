"""Making prefabs in the editor, overriding their parts, and renaming those parts."""

import tomllib
from pathlib import Path

import pytest
from editor_yard import (
    SCENE,
    changed_lines,
    component,
    matrix,
    new_app,
    open_file,
    open_yard,
    saved_entities,
    saved_world,
)

from engine import EngineError, Follow, Orbit, PointLight
from engine.tools.editor.prefabs import make_prefab, overrides_of
from support import close


@pytest.mark.parametrize(
    ("selection", "cart", "flag"),
    [(["cart"], "cart", "cart/flag"), (["cart", "lamp"], "kit/cart", "kit/flag")],
)
def test_an_instance_takes_the_place_of_the_selection(selection, cart, flag):
    session = open_yard()
    before = matrix(session.world, "flag")
    session.select(selection)
    make_prefab(session, "parts/kit")
    world = saved_world(session)
    close(matrix(world, flag), before, 1e-9)
    assert component(world, "the camera", Follow).target == world.find(cart)
    assert "flag" in tomllib.loads(Path("parts/kit.toml").read_text())["entities"]


def test_a_new_prefab_overwrites_no_file():
    session = open_yard()
    session.select(["cart"])
    with pytest.raises(EngineError, match="already"):
        make_prefab(session, "lamp")


def test_a_prefab_of_several_children_stays_under_their_parent():
    session = open_yard(
        SCENE + '[entities.pole]\nparent = "cart"\nTransform.position = [1, 0, 0]\nMesh = {}\n'
    )
    matrices = {name: matrix(session.world, name) for name in ("flag", "pole")}
    session.select(matrices)
    make_prefab(session, "mast")
    world = saved_world(session)
    assert world.parent_of(world.find("mast")) == world.find("cart")
    for name, before in matrices.items():
        assert matrix(world, f"mast/{name}") == pytest.approx(before, abs=1e-3)


def test_a_prefab_of_entities_with_different_parents_leaves_each_on_its_own():
    session = open_yard()
    before = matrix(session.world, "flag")
    session.select(["flag", "floor"])
    make_prefab(session, "set")
    world = saved_world(session)
    assert world.parent_of(world.find("set/flag")) == world.find("cart")
    assert matrix(world, "set/flag") == pytest.approx(before)


@pytest.fixture
def edited_lamp():
    """A session in which the lamp's bulb has the default intensity, and its shade has been deleted."""
    session = open_yard()
    session.select(["lamp/bulb"])
    session.set_fields(PointLight, {"intensity": PointLight().intensity})
    session.select(["lamp/shade"])
    session.delete()
    return session


def lamp_overrides(session):
    return dict(overrides_of(session.document.current.entities["lamp"]))


def test_edits_of_an_instances_parts_become_overrides(edited_lamp):
    assert list(lamp_overrides(edited_lamp).values()) == ["red", 10, False]
    assert len(saved_world(edited_lamp)) == 6


def test_overrides_can_be_reverted(edited_lamp):
    edited_lamp.revert("lamp", *lamp_overrides(edited_lamp))
    assert changed_lines(edited_lamp) == ['- overrides.bulb.PointLight = { color = "red" }']
    assert component(edited_lamp.world, "lamp/bulb", PointLight).intensity == 4


def open_yard_after_renaming_the_bulb(scene=SCENE):
    open_yard(scene).document.close()
    lamp = open_file("lamp.toml")
    lamp.rename("bulb", "glass")
    lamp.rename("glass", "globe")
    assert lamp.document.save()
    return open_file("yard.toml")


def test_a_level_still_reaches_a_part_that_was_renamed_in_its_prefab():
    moth = '[entities.moth]\nparent = "lamp/bulb"\nOrbit.center = "lamp/bulb"\n'
    session = open_yard_after_renaming_the_bulb(SCENE + moth)
    assert not session.preview.problems
    session.rename("lamp", "post")
    world = saved_world(session)
    globe = world.find("post/globe")
    assert world.get(globe, PointLight).color[:3].tolist() == [1, 0, 0]
    assert world.parent_of(world.find("moth")) == globe
    assert component(world, "moth", Orbit).center == globe


def test_an_edit_of_a_renamed_part_joins_its_old_override():
    session = open_yard_after_renaming_the_bulb()
    session.select(["lamp/globe"])
    session.set_fields(PointLight, {"intensity": 9.0})
    overrides = saved_entities(session)["lamp"]["overrides"]
    assert overrides == {"globe": {"PointLight": {"color": "red", "intensity": 9}}}


def test_saving_a_level_keeps_its_override_of_a_renamed_part():
    open_yard_after_renaming_the_bulb()
    app = new_app()
    app.load_scene("yard.toml")
    app.save_scene("yard.toml")
    later = new_app()
    later.load_scene("yard.toml")
    assert component(later.world, "lamp/globe", PointLight).color[:3].tolist() == [1, 0, 0]


def test_a_rename_keeps_the_former_name_in_a_game_that_has_saves():
    Path("main.py").write_text("app.screens.add_saves()")
    session = open_yard()
    session.rename("cart", "wagon")
    assert saved_entities(session)["wagon"]["formerly"] == ["cart"]
