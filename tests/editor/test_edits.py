"""Renaming, deleting, reparenting and copying entities, and setting their fields, with no window."""

import math
from pathlib import Path

import numpy as np
import pytest
from editor_yard import (
    SCENE,
    Goal,
    added_lines,
    component,
    matrix,
    open_file,
    open_yard,
    saved_text,
    saved_world,
)

from engine import (
    App,
    Camera,
    ColumnComponent,
    EngineError,
    Environment,
    FloatArray,
    Fog,
    Follow,
    IntArray,
    LookAt,
    Material,
    Mesh,
    Orbit,
    Physics,
    RigidBody,
    Transform,
)
from engine.tools.editor import clipboard
from support import close


@pytest.fixture
def session():
    return open_yard()


def test_a_rename_changes_only_the_lines_that_have_the_name(session):
    session.rename("cart", "old wagon")
    assert added_lines(session) == [
        'Goal = { entity = "old wagon" }',
        '[entities."old wagon"]',
        'parent = "old wagon"',
        'Follow = { target = "old wagon" }',
        'overrides.bulb.LookAt = { target = "old wagon" }',
    ]


def test_references_follow_a_rename(session):
    session.rename("cart", "old wagon")
    world = saved_world(session)
    wagon = world.find("old wagon")
    assert world.resource(Goal).entity == wagon
    assert component(world, "the camera", Follow).target == wagon


@pytest.mark.parametrize(
    ("key", "name"), [("floor", "lamp"), ("floor", " "), ("lamp/bulb", "x"), ("floor", "a/b")]
)
def test_a_bad_rename_is_refused(session, key, name):
    with pytest.raises(EngineError):
        session.rename(key, name)


def test_a_deleted_name_can_be_taken_by_another(session):
    session.select(["cart"])
    session.delete()
    session.rename("floor", "cart")
    world = saved_world(session)
    assert component(world, "cart", Mesh).model == "plane"
    assert not world.exists(component(world, "the camera", Follow).target)
    assert "flag" not in saved_text(session)


def test_fields_are_written_as_people_type_them(session):
    session.select(["the camera"])
    session.set_fields(Camera, {"fov": math.radians(72.5), "far": 250.0})
    session.select(["cart"])
    session.set_fields(Mesh, {"material": Material(roughness=0.3, metallic=1), "color": (1, 0, 128 / 255, 1)})
    session.add_component(RigidBody, {})
    session.set_resource(Environment, {"fog": Fog(5, 60)})
    session.set_resource(Physics, {"gravity": (0, -1.6, 0)})
    assert added_lines(session) == [
        "fog = { start = 5, end = 60 }",
        "Physics = { gravity = [0, -1.6, 0] }",
        'Mesh = { model = "cube", color = "#ff0080", material = { roughness = 0.30, metallic = 1 } }',
        "RigidBody = {}",
        'Camera = { fov = "72.5deg", far = 250 }',
    ]


def test_a_resource_can_be_removed(session):
    session.remove_resource(Goal)
    assert "Goal" not in saved_text(session)


def test_a_refused_value_changes_nothing(session):
    session.select(["the camera"])
    with pytest.raises(EngineError, match="near < far"):
        session.set_fields(Camera, {"far": 0.01})
    assert not session.document.undo_stack
    assert component(session.world, "the camera", Camera).far == 1000


def test_a_component_that_another_needs_cannot_be_removed(session):
    session.select(["the camera"])
    with pytest.raises(EngineError, match="needs Transform"):
        session.remove_component(Transform)
    assert not session.document.undo_stack


def test_a_gesture_is_one_undo_step(session):
    session.select(["the camera"])
    session.gesture = object()
    for far in (900.0, 800.0, 700.0):
        session.set_fields(Camera, {"far": far})
    session.undo()
    assert not session.document.is_unsaved


def test_one_number_of_a_vector_reaches_all_that_are_selected(session):
    session.select(["cart", "lamp"])
    session.set_fields(Transform, {"position": np.array([4.0, 3.0, 0.0])})
    world = saved_world(session)
    close(matrix(world, "cart")[3, :3], (1, 3, -2))
    close(matrix(world, "lamp")[3, :3], (4, 3, 0))


def test_reparenting_keeps_the_place_in_the_world(session):
    before = matrix(session.world, "lamp/shade")
    session.reparent(["lamp"], "flag")
    world = saved_world(session)
    assert world.parent_of(world.find("lamp")) == world.find("flag")
    close(matrix(world, "lamp/shade"), before, 1e-4)


def test_reparenting_refuses_a_cycle(session):
    session.reparent(["lamp"], "flag")
    with pytest.raises(EngineError, match="descendant"):
        session.reparent(["cart"], "lamp/bulb")


def test_an_unknown_component_is_reported_but_kept():
    unknown = 'Flutter = { since = 2020-01-02, to = "x" }'
    session = open_yard(SCENE.replace('parent = "cart"', f'parent = "cart"\n{unknown}  # ours'))
    assert "Flutter" in session.preview.problems["flag"][0]
    session.select(["flag"])
    session.add_component(Orbit, {})
    clipboard.duplicate(session)
    assert saved_text(session).count(unknown) == 2


def test_duplicates_are_selected(session):
    session.select(["cart", "the camera", "lamp"])
    clipboard.duplicate(session)
    assert session.selection == ["cart2", "the camera2", "lamp2"]


def test_duplicates_refer_to_each_other(session):
    session.select(["cart", "the camera", "lamp"])
    clipboard.duplicate(session)
    world = saved_world(session)
    assert world.parent_of(world.find("flag2")) == world.find("cart2")
    assert component(world, "the camera2", Follow).target == world.find("cart2")


def test_pasting_into_another_folder_corrects_paths(session):
    session.select(["lamp", "cart"])
    other = open_file("levels/two.toml")
    clipboard.paste(other, clipboard.copy(session))
    other.document.save()
    assert 'prefab = "../lamp.toml"' in Path("levels/two.toml").read_text()
    App().load_scene("levels/two.toml")


def test_pasting_other_text_is_refused(session):
    with pytest.raises(EngineError, match="no entities"):
        clipboard.paste(session, "a shopping list")


def test_pasting_what_was_cut_restores_the_references_to_it(session):
    session.select(["cart"])
    text = clipboard.cut(session)
    session.rename("the camera", "eye")
    clipboard.paste(session, text)
    clipboard.paste(session, text)
    world = saved_world(session)
    cart = world.find("cart")
    assert component(world, "eye", Follow).target == cart
    assert component(world, "lamp/bulb", LookAt).target == cart
    assert world.resource(Goal).entity == cart


def test_a_child_that_is_pasted_without_its_parent_keeps_its_place(session):
    before = matrix(session.world, "flag")
    session.select(["flag"])
    text = clipboard.copy(session)
    other = open_file("other.toml")
    clipboard.paste(other, text)
    assert matrix(other.world, "flag") == pytest.approx(before, abs=1e-4)


class Hold(ColumnComponent):
    crates: IntArray = (0,) * 5
    weights: FloatArray = (0.0,) * 2


def test_arrays_are_written_as_lists(session):
    session.world.register(Hold)
    session.select(["cart"])
    session.add_component(Hold, {})
    session.set_fields(Hold, {"crates": (1, 0, 0, 0, 2**62 + 1), "weights": np.array([0.5, 2.0])})
    assert added_lines(session) == [f"Hold = {{ crates = [1, 0, 0, 0, {2**62 + 1}], weights = [0.5, 2] }}"]
