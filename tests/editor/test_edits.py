"""The editor's steps, with no window. What it saves is read by tomllib, and loaded as a game would."""

import difflib
import math
import os
import random
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from engine import (
    App,
    Camera,
    EngineError,
    Entity,
    Environment,
    Fog,
    Follow,
    LookAt,
    Material,
    Mesh,
    Orbit,
    Physics,
    PointLight,
    RigidBody,
    Transform,
    maths,
    world_bounds,
)
from engine.tools.editor import copies, prefabs
from engine.tools.editor.camera import Eye
from engine.tools.editor.document import Document
from engine.tools.editor.edits import Edits
from engine.tools.editor.handles import Drag, Handles, Snap
from engine.tools.editor.palette import THINGS, place_file, place_thing
from engine.tools.editor.surfaces import drop_to_floor
from support import close, write

SCENE = """\
# A yard.
format = 1
background = "navy"  # night

[resources]
Goal = { entity = "cart" }

# The ground.
[entities.floor]
Transform = { scale = 30 }
mesh = { model = "plane" }

# It is pushed about.
[entities.cart]
Transform = { position = [1.0, 0.5, -2], rotation = { yaw = "90deg" }, scale = 2 }  # by the wall
Mesh = { model = "cube", color = "Tomato", material = { roughness = 0.30 } }

[entities.flag]
parent = "cart"
Transform.position = [0, 1, 0]  # on top
Mesh = { model = "cone" }

[entities."the camera"]
Camera = { fov = "50deg" }
Follow = { target = "cart" }

[entities.lamp]
prefab = "lamp.toml"
Transform = { position = [4, 0, 0] }
overrides.bulb.PointLight = { color = "red" }
"""
LAMP = """
[entities.root]
Mesh = { model = "cylinder" }
[entities.bulb]
Transform = { position = [0, 1, 0] }
PointLight = { intensity = 4 }
LookAt = { target = "cart" }
[entities.shade]
parent = "bulb"
Mesh = { model = "cone" }
"""


@dataclass
class Goal:
    entity: Entity | None = None


def new_app():
    app = App()
    app.world.register(Goal)
    return app


def opened(text=SCENE):
    write("lamp.toml", LAMP)
    if text is not None:
        Path("yard.toml").write_bytes(text.encode())
    return Edits(Document(Path("yard.toml").absolute()), new_app().world)


def saved(edits):
    assert edits.document.save()
    return Path("yard.toml").read_bytes().decode()


def changes(edits):
    lines = difflib.ndiff(SCENE.splitlines(), saved(edits).splitlines())
    return [line for line in lines if line[0] in "+-"]


def loaded(edits):
    saved(edits)
    app = new_app()
    app.load_scene("yard.toml")
    return app.world


def matrix(world, name):
    return world.world_matrix(world.find(name))


def pull(edits, tool, kind, axis, start, end, *, local=False, snap=None):
    """Drag a handle from where one point of the world shows to where another does."""
    view = Eye(yaw=0.6).view((0, 0, 800, 600))
    handles = Handles(edits.world, [edits.stage.ids[key] for key in edits.placed()], view, tool, local=local)
    part = next(part for part in handles.parts if part[:2] == (kind, axis))
    drag = Drag(handles, part, view.world_to_screen(handles.pivot + start))
    drag.follow(view.world_to_screen(handles.pivot + end), snap)
    poses = dict(zip(edits.placed(), drag.poses(), strict=True))
    drag.put_back()
    edits.set_poses(tool, poses)


def test_moving_one_entity_changes_one_number_on_one_line():
    edits = opened()
    edits.select(["cart"])
    pull(edits, "move", "arrow", 2, (0, 0, 1), (0, 0, 2.3004))
    old = next(line for line in SCENE.splitlines() if "by the wall" in line)
    assert changes(edits) == [f"- {old}", f"+ {old.replace('-2]', '-0.7]')}"]


@pytest.mark.parametrize("scale", ["2", "[-2, 2, 2]", "[1, 2, 3]"])
def test_handles_are_right_under_a_turned_and_scaled_parent(scale):
    edits = opened(SCENE.replace('"90deg" }, scale = 2', f'"30deg", roll = "20deg" }}, scale = {scale}'))
    edits.select(["flag"])
    before = matrix(edits.world, "flag")
    pull(edits, "move", "plane", 1, (0.5, 0, 0.5), (2.5, 0, -0.5))
    close(matrix(loaded(edits), "flag")[3, :3], before[3, :3] + (2, 0, -1), 1e-3)
    if scale != "[1, 2, 3]":  # no pose can turn rigidly under an uneven scale
        pull(edits, "turn", "ring", 1, (1, 0, 0), (0, 0, -1))
        close(
            matrix(loaded(edits), "flag")[:3, :3], before[:3, :3] @ [[0, 0, -1], [0, 1, 0], [1, 0, 0]], 1e-3
        )
    before = matrix(edits.world, "flag")
    up = before[1, :3] / np.linalg.norm(before[1, :3])
    if scale != "[1, 2, 3]":
        pull(edits, "scale", "stretch", 1, up, up * 1.5, local=True)
        close(matrix(loaded(edits), "flag")[:3, :3], before[:3, :3] * [[1], [1.5], [1]], 1e-3)


def test_snapping_lands_on_the_grid_and_several_turn_about_their_middle():
    edits = opened(SCENE.replace("[1.0, 0.5, -2]", "[1.1, 0.5, 0]"))
    edits.select(["cart"])
    pull(edits, "move", "arrow", 0, (1, 0, 0), (1.8, 0, 0), snap=Snap())
    assert "position = [2, 0.5, 0]" in saved(edits)
    edits.select(["cart", "flag", "lamp"])
    pull(edits, "turn", "ring", 1, (1, 0, 0), (0.05, 0, -1), snap=Snap())
    entities = tomllib.loads(saved(edits))["entities"]
    assert entities["lamp"]["Transform"] == {"position": [3, 0, -1], "rotation": {"yaw": "90deg"}}
    assert entities["cart"]["Transform"]["position"] == [3, 0.5, 1]
    assert entities["flag"]["Transform"] == {"position": [0, 1, 0]}


def test_a_rename_stays_in_place_and_carries_every_reference():
    edits = opened()
    edits.rename("cart", "old wagon")
    assert [line for line in changes(edits) if line[0] == "+"] == [
        '+ Goal = { entity = "old wagon" }',
        '+ [entities."old wagon"]',
        '+ parent = "old wagon"',
        '+ Follow = { target = "old wagon" }',
        '+ overrides.bulb.LookAt = { target = "old wagon" }',
    ]
    world = loaded(edits)
    assert (
        world.resource(Goal).entity
        == world.get(world.find("the camera"), Follow).target
        == world.find("old wagon")
    )
    for key, name in ("floor", "lamp"), ("floor", " "), ("lamp/bulb", "x"), ("floor", "a/b"):
        with pytest.raises(EngineError):
            edits.rename(key, name)


def test_a_deleted_name_can_be_taken_by_another():
    edits = opened()
    edits.select(["cart"])
    edits.delete()
    edits.rename("floor", "cart")
    world = loaded(edits)
    assert world.get(world.find("cart"), Mesh).model == "plane"
    assert not world.exists(world.get(world.find("the camera"), Follow).target)
    assert "flag" not in saved(edits)


def test_fields_are_written_as_people_type_them():
    edits = opened()
    edits.select(["the camera"])
    edits.set_fields(Camera, {"fov": math.radians(72.5), "far": 250.0})
    edits.select(["cart"])
    edits.set_fields(Mesh, {"material": Material(roughness=0.3, metallic=1), "color": (1, 0, 128 / 255, 1)})
    edits.add_component(RigidBody, {})
    edits.set_resource(Environment, {"fog": Fog(5, 60)})
    edits.set_resource(Physics, {"gravity": (0, -1.6, 0)})
    assert [line[2:] for line in changes(edits) if line[0] == "+"] == [
        "fog = { start = 5, end = 60 }",
        "Physics = { gravity = [0, -1.6, 0] }",
        'Mesh = { model = "cube", color = "#ff0080", material = { roughness = 0.30, metallic = 1 } }',
        "RigidBody = {}",
        'Camera = { fov = "72.5deg", far = 250 }',
    ]


def test_a_refused_value_changes_nothing_and_a_gesture_is_one_step():
    edits = opened()
    edits.select(["the camera"])
    with pytest.raises(EngineError, match="near < far"):
        edits.set_fields(Camera, {"far": 0.01})
    with pytest.raises(EngineError, match="needs Transform"):
        edits.remove_component(Transform)
    assert not edits.document.past
    assert edits.world.get(edits.world.find("the camera"), Camera).far == 1000
    edits.gesture = object()
    for far in (900.0, 800.0, 700.0):
        edits.set_fields(Camera, {"far": far})
    edits.undo()
    assert not edits.document.is_unsaved


def test_one_number_of_a_vector_reaches_all_that_are_selected():
    edits = opened()
    edits.select(["cart", "lamp"])
    edits.set_fields(Transform, {"position": np.array([4.0, 3.0, 0.0])})
    close([matrix(loaded(edits), name)[3, :3] for name in ("cart", "lamp")], [(1, 3, -2), (4, 3, 0)])


def test_reparenting_keeps_the_place_and_refuses_a_cycle():
    edits = opened()
    before = matrix(edits.world, "lamp/shade")
    edits.reparent(["lamp"], "flag")
    world = loaded(edits)
    assert world.parent_of(world.find("lamp")) == world.find("flag")
    close(matrix(world, "lamp/shade"), before, 1e-4)
    with pytest.raises(EngineError, match="descendant"):
        edits.reparent(["cart"], "lamp/bulb")


def test_copies_refer_to_each_other_and_paste_into_another_folder():
    edits = opened()
    edits.select(["cart", "the camera", "lamp"])
    copies.duplicate(edits)
    world = loaded(edits)
    assert edits.selection == ["cart2", "the camera2", "lamp2"]
    assert (
        world.parent_of(world.find("flag2"))
        == world.get(world.find("the camera2"), Follow).target
        == world.find("cart2")
    )
    edits.select(["lamp", "cart"])
    other = Edits(Document(Path("levels/two.toml").absolute()), new_app().world)
    copies.paste(other, copies.copied(edits))
    other.document.save()
    assert 'prefab = "../lamp.toml"' in Path("levels/two.toml").read_text()
    App().load_scene("levels/two.toml")
    with pytest.raises(EngineError, match="no entities"):
        copies.paste(other, "a shopping list")


@pytest.mark.parametrize(("chosen", "cart"), [(["cart"], "cart"), (["cart", "lamp"], "kit/cart")])
def test_a_prefab_is_made_of_the_selection_and_nothing_moves(chosen, cart):
    edits = opened()
    before = matrix(edits.world, "flag")
    edits.select(chosen)
    prefabs.make_prefab(edits, "parts/kit")
    world = loaded(edits)
    close(matrix(world, f"{cart.split('/')[0]}/flag"), before, 1e-9)
    assert world.get(world.find("the camera"), Follow).target == world.find(cart)
    assert "flag" in tomllib.loads(Path("parts/kit.toml").read_text())["entities"]
    with pytest.raises(EngineError, match="already"):
        prefabs.make_prefab(edits, "lamp")


def test_parts_of_an_instance_get_overrides_which_can_be_reverted():
    edits = opened()
    edits.select(["lamp/bulb"])
    edits.set_fields(PointLight, {"intensity": PointLight().intensity})
    edits.select(["lamp/shade"])
    edits.delete()
    listed = dict(prefabs.overrides_of(edits.document.now.entities["lamp"]))
    assert [*listed.values()] == ["red", 10, False]
    assert len(loaded(edits)) == 6
    edits.revert("lamp", *listed)
    assert changes(edits) == ['- overrides.bulb.PointLight = { color = "red" }']
    assert edits.world.get(edits.world.find("lamp/bulb"), PointLight).intensity == 4


def test_things_drop_onto_what_is_under_them():
    edits = opened(SCENE.replace('Mesh = { model = "cone" }', ""))
    place_thing(edits, "Sphere", np.array((1.0, 7, -1.3)))
    drop_to_floor(edits)
    close(world_bounds(edits.world, edits.world.find("sphere"))[0, 1], 1.5, 1e-4)
    edits.select(["cart"])
    drop_to_floor(edits)
    assert "[1.0, 1, -2]" in saved(edits)


def test_what_it_does_not_know_is_kept():
    odd = SCENE.replace(
        'parent = "cart"', 'parent = "cart"\nFlutter = { since = 2020-01-02, to = "x" }  # ours'
    )
    edits = opened(odd)
    assert "Flutter" in edits.stage.problems["flag"][0]
    edits.select(["flag"])
    edits.add_component(Orbit, {})
    copies.duplicate(edits)
    assert saved(edits).count('Flutter = { since = 2020-01-02, to = "x" }') == 2


def touch(text):
    Path("yard.toml").write_text(text)
    os.utime("yard.toml", ns=(0, len(text)))


def test_a_change_on_disk_is_loaded_unless_both_have_changed():
    edits = opened()
    document = edits.document
    touch(SCENE.replace("scale = 30", "scale = 400"))
    document.poll()
    edits.catch_up()
    assert (matrix(edits.world, "floor")[0, 0], document.is_unsaved, document.in_conflict) == (
        400,
        False,
        False,
    )
    edits.rename("flag", "banner")
    touch(SCENE)
    document.poll()
    assert document.in_conflict
    assert not document.save()
    assert Path("yard.toml").read_text() == SCENE
    document.reload()
    edits.undo()
    assert "banner" in saved(edits)


def test_unsaved_work_outlives_a_crash():
    edits = opened()
    edits.rename("flag", "banner")
    edits.document.keep_draft()
    second = opened(None).document
    assert not second.recover()  # the draft's editor is still open
    second.discard_draft()
    edits.document.close()
    again = opened(None).document
    assert again.recover()
    assert not again.in_conflict
    again.close()
    touch(SCENE + "# later\n")
    third = opened(None).document
    assert third.recover()
    assert third.in_conflict
    third.save(overwrite=True)
    assert Path("yard.toml").read_text() == SCENE.replace("entities.flag", "entities.banner")
    assert not opened(None).document.recover()


def random_step(edits, dice):
    keys = [*edits.stage.ids]
    edits.select(dice.sample(keys, min(len(keys), dice.choice((1, 1, 2, 3)))))
    spot, key = np.array([dice.uniform(-9, 9) for _ in range(3)]), dice.choice(keys or ["none"])
    turn = maths.yaw_pitch_roll(*spot)
    steps = [
        lambda: place_thing(edits, dice.choice([*THINGS]), spot),
        lambda: place_file(edits, Path("lamp.toml").absolute(), spot) if "cart" in keys else None,
        lambda: edits.set_poses(
            "Move", dict.fromkeys(edits.placed(), (spot, turn, [dice.uniform(0.5, 2)] * 3))
        ),
        lambda: edits.rename(key, dice.choice(["floor", "flag", "lamp", "é ü", "a.b", "cube"])),
        lambda: edits.reparent(edits.selection, dice.choice([key, None])),
        lambda: edits.delete() if len(keys) > 6 else None,
        lambda: copies.duplicate(edits) if len(keys) < 30 else None,
        lambda: copies.paste(edits, copies.copied(edits)) if len(keys) < 30 else None,
        lambda: prefabs.make_prefab(edits, f"made{dice.random()}"),
        lambda: edits.add_component(Follow, {"target": edits.stage.ids[key]}),
        lambda: edits.remove_component(dice.choice([Mesh, Follow, PointLight])),
        lambda: edits.set_fields(
            Mesh, {"color": dice.choice(["red", "white"]), "visible": dice.random() < 0.5}
        ),
        lambda: edits.set_resource(Environment, {"bloom": dice.random()}),
        lambda: drop_to_floor(edits),
        edits.undo,
        edits.redo,
    ]
    try:
        dice.choice(steps if keys else steps[:1])()
    except EngineError:
        return


def summary(world):
    def name(entity):
        return entity and world.exists(entity) and world.name_of(entity)

    return {
        name(entity): (
            name(world.parent_of(entity)),
            sorted({type(each).__name__ for each in world.components(entity)} - {"Transform"}),
            world.has(entity, Follow) and name(world.get(entity, Follow).target),
            (world.world_matrix(entity) if world.has(entity, Transform) else np.eye(4)).round(6).tolist(),
        )
        for entity in world.entities()
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_random_edits_show_what_they_save_and_undo_to_the_same_bytes(seed):
    first = "\ufeff" + SCENE.replace("\n", "\r\n") if seed % 2 else SCENE
    edits, dice = opened(first), random.Random(seed)
    start = summary(edits.world)
    for step in range(40):
        random_step(edits, dice)
        assert not edits.stage.problems, edits.document.now.label
        if step % 8 == 7:
            assert summary(loaded(edits)) == summary(edits.world)
    last, steps = saved(edits), len(edits.document.past)
    for _ in range(steps):
        edits.undo()
    assert (saved(edits), summary(edits.world)) == (first, start)
    for _ in range(steps):
        edits.redo()
    assert saved(edits) == last


def test_a_prefab_of_several_children_stays_under_their_parent():
    edits = opened(SCENE + '[entities.pole]\nparent = "cart"\nTransform.position = [1, 0, 0]\nMesh = {}\n')
    before = {name: matrix(edits.world, name) for name in ("flag", "pole")}
    edits.select(before)
    prefabs.make_prefab(edits, "mast")
    world = loaded(edits)
    assert world.parent_of(world.find("mast")) == world.find("cart")
    for name, was in before.items():
        assert matrix(world, f"mast/{name}") == pytest.approx(was, abs=1e-3)


def test_a_prefab_of_entities_with_different_parents_leaves_each_on_its_own():
    edits = opened()
    before = matrix(edits.world, "flag")
    edits.select(["flag", "floor"])
    prefabs.make_prefab(edits, "set")
    world = loaded(edits)
    assert world.parent_of(world.find("set/flag")) == world.find("cart")
    assert matrix(world, "set/flag") == pytest.approx(before)


def test_pasting_what_was_cut_mends_the_references_to_it():
    edits = opened()
    edits.select(["cart"])
    text = copies.cut(edits)
    edits.rename("the camera", "eye")
    copies.paste(edits, text)
    copies.paste(edits, text)
    world = loaded(edits)
    cart = world.find("cart")
    assert world.get(world.find("eye"), Follow).target == cart
    assert world.get(world.find("lamp/bulb"), LookAt).target == cart
    assert world.resource(Goal).entity == cart


def test_a_child_that_is_pasted_without_its_parent_keeps_its_place():
    edits = opened()
    before = matrix(edits.world, "flag")
    edits.select(["flag"])
    text = copies.copied(edits)
    other = Edits(Document(Path("other.toml").absolute()), new_app().world)
    copies.paste(other, text)
    assert matrix(other.world, "flag") == pytest.approx(before, abs=1e-4)


def with_its_bulb_renamed(scene=SCENE):
    opened(scene).document.close()
    lamp = Edits(Document(Path("lamp.toml").absolute()), new_app().world)
    for old, new in ("bulb", "glass"), ("glass", "globe"):
        lamp.rename(old, new)
    assert lamp.document.save()
    return Edits(Document(Path("yard.toml").absolute()), new_app().world)


def test_a_level_still_reaches_a_part_that_was_renamed_in_its_prefab():
    edits = with_its_bulb_renamed(
        SCENE + '[entities.moth]\nparent = "lamp/bulb"\nOrbit.center = "lamp/bulb"\n'
    )
    assert not edits.stage.problems
    edits.rename("lamp", "post")
    world = loaded(edits)
    globe = world.find("post/globe")
    assert world.get(globe, PointLight).color[:3].tolist() == [1, 0, 0]
    assert world.parent_of(world.find("moth")) == world.get(world.find("moth"), Orbit).center == globe


def test_an_edit_of_a_renamed_part_joins_its_old_override():
    edits = with_its_bulb_renamed()
    edits.select(["lamp/globe"])
    edits.set_fields(PointLight, {"intensity": 9.0})
    overrides = tomllib.loads(saved(edits))["entities"]["lamp"]["overrides"]
    assert overrides == {"globe": {"PointLight": {"color": "red", "intensity": 9}}}


def test_saving_a_level_keeps_its_override_of_a_renamed_part():
    with_its_bulb_renamed()
    app = new_app()
    app.load_scene("yard.toml")
    app.save_scene("yard.toml")
    later = new_app()
    later.load_scene("yard.toml")
    assert later.world.get(later.world.find("lamp/globe"), PointLight).color[:3].tolist() == [1, 0, 0]
