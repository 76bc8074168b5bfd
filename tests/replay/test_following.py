"""A saved game follows the edits that its scenes have had since."""

import random
import shutil
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from save_files import editing_save, forget_scene_texts

from engine import (
    Animator,
    App,
    Collider,
    ColumnComponent,
    EngineWarning,
    Entity,
    Environment,
    Mesh,
    Physics,
    PointLight,
    RigidBody,
    Tiles,
    Transform,
    Transient,
    bake_navigation,
    find_path,
    load_model,
    raycast,
    scatter_matrices,
    spawn_prefab,
)
from engine.persistence.scenes.reload import reload_scenes
from support import ROOT, close, write

SLOT = "slot.save"


@dataclass
class Chest:
    gold: int = 0
    lock: int = 0


class Dial(ColumnComponent):
    gold: int = 0
    lock: int = 0


@dataclass
class Lever:
    opens: Entity | None = None


@dataclass
class Guard:
    most: int = 10
    health: int = field(init=False)

    def __post_init__(self):
        self.health = self.most


def game():
    app = App()
    app.world.register(Chest, Dial, Lever, Guard)
    return app


def started(text, **prefabs):
    for name, prefab in prefabs.items():
        write(f"{name}.toml", prefab)
    app = game()
    app.load_scene(write("level.toml", text))
    return app


def edit(old, new, file="level.toml"):
    text = Path(file).read_text()
    assert old in text
    write(file, text.replace(old, new))


def continued(app=None):
    """Another run of the game, which has loaded the save of this one, or else the last save."""
    if app:
        app.save_game(SLOT)
    later = game()
    later.load_game(SLOT)
    return later


def get(app, name, cls):
    return app.world.get(app.world.find(name), cls)


def names(app):
    return {app.world.name_of(entity) for entity in app.world.entities()}


def where(app, name):
    return get(app, name, Transform).world_position


# The table, against a model. A level is {name: {class: {field: value}}}.


def random_entity(chance):
    classes = chance.sample([Chest, Dial], chance.randint(1, 2))
    return {cls: {"gold": chance.randrange(3), "lock": chance.randrange(3)} for cls in classes}


def copy_of(level):
    return {name: {cls: dict(fields) for cls, fields in parts.items()} for name, parts in level.items()}


def text_of(level):
    lines = ["format = 1"]
    for name, components in level.items():
        lines.append(f"[entities.{name}]")
        for cls, fields in components.items():
            given = ", ".join(f"{key} = {value}" for key, value in fields.items() if value)
            lines.append(f"{cls.__name__} = {{ {given} }}")
    return "\n".join(lines)


def level_of(app):
    level = {}
    for name in names(app):
        components = app.world.components(app.world.find(name))
        level[name] = {type(each): {"gold": each.gold, "lock": each.lock} for each in components}
    return level


def randomly_changed(level, chance, prefix):
    changed = copy_of(level)
    for name in sorted(level):
        cls = chance.choice([Chest, Dial])
        action = chance.randrange(7)
        if action == 0 and name != "keeper":
            del changed[name]
        elif action == 1 and cls in changed[name]:
            del changed[name][cls]
        elif action <= 4:
            fields = changed[name].setdefault(cls, {"gold": 0, "lock": 0})
            fields[chance.choice(["gold", "lock"])] = chance.randrange(3)
    return changed | {f"{prefix}{number}": random_entity(chance) for number in range(chance.randrange(3))}


def play_until(app, level):
    world = app.world
    for name in names(app) - level.keys():
        world.despawn(world.find(name))
    for name, components in level.items():
        entity = world.find(name) if name in names(app) else world.spawn(name=name)
        for cls in (Chest, Dial):
            if cls in components:
                world.add(entity, cls(**components[cls]))
            elif world.has(entity, cls):
                world.remove(entity, cls)
    app.step(2)


def by_the_table(was, saved, now, depth=0):
    """The same five rows hold for a level's entities and for an entity's components."""
    if depth == 2:
        return {name: now[name] if value == was[name] else value for name, value in saved.items()}
    result = {name: value for name, value in now.items() if name not in was}  # gained
    for name, value in saved.items():
        if name in was and name in now:
            result[name] = by_the_table(was[name], value, now[name], depth + 1)
        elif value != was.get(name):  # play made it, or changed what the file has lost
            result[name] = value
    return result


@pytest.mark.parametrize("seed", range(12))
def test_random_play_and_random_patches_give_each_row_of_the_table(seed):
    chance = random.Random(seed)
    was = {name: random_entity(chance) for name in ["keeper", *"abcdefghijklmno"]}
    app = started(text_of(was))
    for patch in range(3):
        saved = randomly_changed(level_of(app), chance, f"made{patch}_")
        play_until(app, saved)
        app.save_game(SLOT)
        now = randomly_changed(was, chance, f"new{patch}_")
        write("level.toml", text_of(now))
        app = continued()
        assert level_of(app) == by_the_table(was, saved, now)
        was = now


# Files

CHEST = "[entities.chest]\nChest = { gold = 5 }\n"
KEY = "[entities.key]\nChest = {}\n"


def test_an_edit_to_a_comment_leaves_the_load_bit_for_bit():
    app = started(YARD)
    app.step(5)
    app.save_game(SLOT)
    edit("[entities.floor]", "# The floor.\n[entities.floor]")
    later = continued()
    app.step(20)
    later.step(20)
    assert later.checksum() == app.checksum()


def test_a_save_opens_whole_without_its_scene():
    app = started(CHEST)
    app.save_game(SLOT)
    Path("level.toml").unlink()
    assert continued().checksum() == app.checksum()


def test_a_save_without_its_scenes_text_opens_as_it_was():
    started(CHEST).save_game(SLOT)
    forget_scene_texts(SLOT)
    edit("5", "6")
    assert get(continued(), "chest", Chest).gold == 5


@pytest.mark.parametrize("mistake", ["Chest = {", "Chest = { glod = 1 }", 'prefab = "missing.toml"'])
def test_a_broken_scene_leaves_the_save_whole_and_warns(mistake):
    app = started(CHEST)
    write("level.toml", CHEST.replace("5", "6") + f"[entities.bad]\n{mistake}")
    with pytest.warns(EngineWarning, match="as it was saved, without the later edits to level.toml"):
        later = continued(app)
    assert later.checksum() == app.checksum()


def test_a_hot_reload_brings_in_a_scene_that_was_broken_at_the_load():
    app = started(CHEST)
    write("level.toml", CHEST.replace("5", "6") + "[entities.bad]\nChest = { glod = 1 }")
    with pytest.warns(EngineWarning):
        later = continued(app)
    edit("glod", "gold")
    reload_scenes(later.world)
    assert get(later, "chest", Chest).gold == 6


def test_a_patch_that_the_played_world_refuses_is_undone():
    app = started(YARD)
    app.step(1)
    edit("RigidBody = {}", "RigidBody = { mass = -1 }")
    with pytest.warns(EngineWarning, match="mass must be above 0"):
        later = continued(app)
    app.step(5)
    later.step(5)
    assert later.checksum() == app.checksum()


def test_a_damaged_copy_of_the_scene_warns():
    started(CHEST).save_game(SLOT)
    with editing_save(SLOT) as (document, _):
        dict(document["states"])["origins"][1][2]["texts"][2]["packed"] = ["bytes", 0]
    with pytest.warns(EngineWarning, match="copy of it is damaged"):
        assert get(continued(), "chest", Chest).gold == 5


def test_a_save_cannot_name_a_scene_outside_the_game(monkeypatch):
    outside = Path(write("private/notes.toml", KEY)).absolute()
    Path("a/b/c").mkdir(parents=True)
    monkeypatch.chdir("a/b/c")
    started(CHEST).save_game(SLOT)
    with editing_save(SLOT) as (document, _):
        origin = dict(document["states"])["origins"][1][2]
        origin["file"] = ["file", {"current": f"../../../private/{outside.name}"}]
        origin["sources"] = ["tuple", origin["file"]]
    assert names(continued()) == {"chest"}


def test_an_update_in_another_folder_is_followed_though_it_lacks_the_old_files():
    write("old/a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    write("old/rock.toml", '[entities.root]\nMesh = { model = "a.obj" }')
    app = game()
    app.load_scene(write("old/level.toml", '[entities.rock]\nprefab = "rock.toml"'))
    app.save_game(SLOT)
    shutil.rmtree("old")
    later = game()
    later.load_scene(write("new/level.toml", '[entities.rock]\nMesh = { model = "sphere" }'))
    later.load_game(SLOT)
    assert get(later, "rock", Mesh).model == "sphere"


def test_a_migration_renames_the_old_scene_too():
    @dataclass
    class Purse:
        coins: int = 0

    app = App()
    app.world.register(Purse)
    app.load_scene(write("level.toml", "[entities.chest]\nPurse = { coins = 5 }"))
    app.save_game(SLOT)
    write("level.toml", CHEST.replace("5", "6"))
    later = App(version=2)
    later.world.register(Chest)
    later.saves.migration(2)(lambda save: (save.rename("Purse", "Chest"), save.rename("Chest.coins", "gold")))
    later.load_game(SLOT)
    assert get(later, "chest", Chest).gold == 6


def test_a_followed_scene_can_be_saved_unchanged():
    app = started(CHEST)
    write("level.toml", CHEST + KEY)
    continued(app).save_scene("level.toml")
    assert Path("level.toml").read_text() == CHEST + KEY


def test_a_recording_replays_the_state_that_it_holds_whatever_the_file_says():
    app = started(CHEST)
    app.step(1)
    app.record("run.rec")
    app.step(3)
    app.record(None)
    later = started(CHEST)
    edit("5", "6")
    later.step(later.replay("run.rec"))
    assert later.checksum() == app.checksum()


def test_a_recording_of_a_load_replays_the_same_after_the_next_patch():
    started(CHEST).save_game(SLOT)
    edit("5", "6")
    app = game()
    app.record("run.rec")
    app.load_game(SLOT)
    app.step(3)
    app.record(None)
    edit("6", "7")
    later = game()
    later.step(later.replay("run.rec"))
    assert get(later, "chest", Chest).gold == 6


def test_a_rewind_after_a_load_keeps_the_patch():
    app = started(CHEST)
    app.save_game(SLOT)
    write("level.toml", CHEST + KEY)
    app.keep_history()
    app.load_game(SLOT)
    app.step(10)
    app.rewind(10)
    assert names(app) == {"chest", "key"}


def test_a_load_from_a_system_follows():
    app = started(CHEST)
    app.save_game(SLOT)
    write("level.toml", KEY)
    app.add_system(lambda world, dt: app.load_game(SLOT))
    app.step(1)
    assert names(app) == {"key"}


def test_gained_entities_get_the_next_ids_in_the_files_order():
    app = started(CHEST)
    last = app.world.spawn()
    write("level.toml", KEY + CHEST + "[entities.map]")
    later = continued(app)
    assert [later.world.find(name) for name in ("key", "map")] == [last + 1, last + 2]


# Values


def test_what_a_constructor_works_out_follows_unless_play_changed_it():
    app = started("[entities.a]\nGuard = { most = 5 }\n[entities.b]\nGuard = { most = 5 }")
    get(app, "b", Guard).health = 2
    edit("5", "9")
    later = continued(app)
    assert [get(later, name, Guard).health for name in "ab"] == [9, 2]


def test_resources_and_settings_follow_field_by_field():
    app = started(f"bloom = 0.1\nexposure = 2\n{CHEST}")
    app.world.resource(Environment).exposure = 3
    write("level.toml", f"bloom = 0.7\nexposure = 4\n[resources]\nPhysics.gravity = [0, -2, 0]\n{CHEST}")
    world = continued(app).world
    assert (world.resource(Environment).bloom, world.resource(Environment).exposure) == (0.7, 3)
    close(world.resource(Physics).gravity, (0, -2, 0))


def test_a_reference_follows_to_a_gained_entity():
    app = started(CHEST + '[entities.lever]\nLever = { opens = "chest" }\n')
    edit('"chest" }\n', '"key" }\n' + KEY)
    later = continued(app)
    assert get(later, "lever", Lever).opens == later.world.find("key")


def test_a_scene_may_refer_to_what_play_has_despawned_in_another():
    app = started(CHEST + KEY)
    app.load_scene(write("wing.toml", '[entities.lever]\nLever = { opens = "chest" }\nChest = { gold = 1 }'))
    app.world.despawn(app.world.find("chest"))
    edit("1", "2", "wing.toml")
    assert get(continued(app), "lever", Chest).gold == 2


def test_an_entity_may_move_to_an_earlier_scene():
    app = started(CHEST)
    app.load_scene(write("wing.toml", KEY + "[entities.map]"))
    write("level.toml", CHEST + KEY)
    edit(KEY, "", "wing.toml")
    assert names(continued(app)) == {"chest", "key", "map"}


@pytest.mark.parametrize(("source", "target"), [("wing.toml", "level.toml"), ("level.toml", "wing.toml")])
def test_entities_that_move_to_another_scene_keep_what_play_did(source, target):
    moving = CHEST + KEY
    texts = {"level.toml": "[entities.hall]\n", "wing.toml": "[entities.map]\n"}
    app = game()
    for file, text in texts.items():
        app.load_scene(write(file, text + moving if file == source else text))
    get(app, "chest", Chest).gold = 0
    app.world.despawn(app.world.find("key"))
    write(source, texts[source])
    write(target, texts[target] + moving.replace("gold = 5", "gold = 6, lock = 2"))
    later = continued(app)
    assert [chest for _, (chest,) in later.world.query(Chest)] == [Chest(gold=0, lock=2)]


def test_a_changed_entity_that_is_lost_and_put_back_is_the_same_one():
    app = started(CHEST + KEY)
    get(app, "chest", Chest).lock = 1
    chest = app.world.find("chest")
    for text in (KEY, KEY + "[entities.map]", KEY + CHEST.replace("5", "6")):
        write("level.toml", text)
        app = continued(app)
    assert app.world.get(chest, Chest) == Chest(gold=6, lock=1)
    assert len(app.world) == 2


def test_a_despawned_entity_that_is_lost_and_put_back_stays_gone():
    app = started(CHEST + KEY)
    app.world.despawn(app.world.find("chest"))
    for text in (KEY, CHEST + KEY):
        write("level.toml", text)
        app = continued(app)
    assert names(app) == {"key"}


def test_each_load_of_a_scene_follows():
    app = started('[entities."#1"]\nChest = { gold = 5 }')
    app.load_scene("level.toml")
    edit("5", "6")
    assert [chest.gold for _, (chest,) in continued(app).world.query(Chest)] == [6, 6]


def test_a_scene_that_was_cleared_away_gains_nothing():
    app = started(CHEST)
    app.world.clear()
    write("level.toml", CHEST + KEY)
    assert not names(continued(app))


def test_a_scene_whose_entities_play_has_all_despawned_gains_an_entity():
    app = started(CHEST)
    app.load_scene(write("other.toml", "[entities.door]"))
    app.world.despawn(app.world.find("chest"))
    write("level.toml", CHEST + KEY)
    assert set(names(continued(app))) == {"door", "key"}


@pytest.mark.parametrize("replace", [False, True])
def test_a_scene_that_made_way_for_another_gains_nothing(replace):
    app = started(CHEST)
    app.world.despawn(app.world.find("chest"))
    app.load_scene(write("other.toml", "[entities.door]"), replace=replace)
    write("level.toml", CHEST + KEY)
    assert set(names(continued(app))) == {"door"}


def test_a_gained_entity_whose_name_is_taken_is_there_without_it():
    app = started(CHEST)
    mine = app.world.spawn(name="key")
    write("level.toml", CHEST + KEY)
    with pytest.warns(EngineWarning, match="named 'key' already"):
        later = continued(app)
    assert (later.world.find("key"), later.world.count(Chest)) == (mine, 2)


# Prefabs

LAMP = """[entities.root]
Mesh = { model = "cube" }
[entities.bulb]
Transform = { position = [0, 1, 0] }
PointLight = { intensity = 4 }
"""
STREET = '[entities.lamp]\nprefab = "lamp.toml"\nTransform = { position = [3, 0, 0] }\n' + CHEST


def test_an_edited_prefab_reaches_an_unedited_scene():
    app = started(STREET, lamp=LAMP)
    write("lamp.toml", LAMP.replace("4", "8") + "[entities.shade]")
    later = continued(app)
    assert get(later, "lamp/bulb", PointLight).intensity == 8
    assert later.world.parent_of(later.world.find("lamp/shade")) == later.world.find("lamp")


def test_a_spawned_prefab_follows_in_all_but_what_code_gave_it():
    app = started(CHEST, lamp=LAMP)
    overrides = {"bulb": {"PointLight": {"intensity": 4}}}
    spawn_prefab(app.world, "lamp.toml", Mesh("cube"), name="own", overrides=overrides)
    spawn_prefab(app.world, "lamp.toml", name="plain")
    spawn_prefab(app.world, "lamp.toml", name="dark", overrides={"bulb": False})
    for intensity in (8, 9):
        write("lamp.toml", LAMP.replace("4", str(intensity)).replace("cube", "sphere"))
        app = continued(app)
        assert [get(app, f"{name}/bulb", PointLight).intensity for name in ("own", "plain")] == [4, intensity]
        assert [get(app, name, Mesh).model for name in ("own", "plain")] == ["cube", "sphere"]
        assert "dark/bulb" not in names(app)


def test_a_prefab_that_was_spawned_and_saved_into_the_scene_gains_a_part_once():
    app = started(CHEST, lamp=LAMP)
    spawn_prefab(app.world, "lamp.toml", name="lamp")
    app.save_scene("level.toml")
    write("lamp.toml", LAMP + "[entities.shade]")
    assert len(continued(app).world) == 4


def test_a_save_holds_a_prefabs_text_once():
    app = started(CHEST, lamp=LAMP)
    for _ in range(5):
        spawn_prefab(app.world, "lamp.toml")
    app.save_game(SLOT)
    with zipfile.ZipFile(SLOT) as archive:
        assert archive.read("state.json").count(b'"packed"') == 2


def test_a_renamed_part_keeps_its_id_and_what_play_did():
    app = started(STREET, lamp=LAMP)
    get(app, "lamp/bulb", PointLight).intensity = 1
    edit("[entities.bulb]", '[entities.glass]\nformerly = ["bulb"]', "lamp.toml")
    later = continued(app)
    assert later.world.find("lamp/glass") == app.world.find("lamp/bulb")
    assert get(later, "lamp/glass", PointLight).intensity == 1


def test_a_despawned_instance_gains_no_part_in_this_patch_or_the_next():
    app = started(STREET, lamp=LAMP)
    app.world.despawn(app.world.find("lamp"))
    for parts in ("[entities.shade]", "[entities.shade]\nChest = {}"):
        write("lamp.toml", LAMP + parts)
        app = continued(app)
        assert names(app) == {"chest"}


# Hierarchies


def test_a_lost_entity_that_play_moved_keeps_its_children():
    app = started(STREET, lamp=LAMP)
    get(app, "lamp", Transform).position = (9, 0, 0)
    write("level.toml", CHEST)
    assert names(continued(app)) == {"chest", "lamp", "lamp/bulb"}


def test_a_changed_child_outlives_its_lost_parent_in_the_same_place():
    app = started(STREET, lamp=LAMP)
    get(app, "lamp/bulb", PointLight).intensity = 1
    write("level.toml", CHEST)
    later = continued(app)
    assert names(later) == {"chest", "lamp/bulb"}
    close(where(later, "lamp/bulb"), (3, 1, 0))


def test_a_changed_child_goes_back_under_a_parent_that_is_put_back():
    app = started(STREET, lamp=LAMP)
    get(app, "lamp/bulb", PointLight).intensity = 1
    for text in (CHEST, STREET.replace("3", "7")):
        write("level.toml", text)
        app = continued(app)
    assert app.world.parent_of(app.world.find("lamp/bulb")) == app.world.find("lamp")
    close(where(app, "lamp/bulb"), (7, 1, 0))


def test_a_lost_entity_stays_if_play_gave_it_a_child():
    app = started(STREET, lamp=LAMP)
    app.world.spawn(name="moth", parent=app.world.find("lamp"))
    write("level.toml", CHEST)
    assert names(continued(app)) == {"chest", "lamp", "lamp/bulb", "moth"}


PAIR = """[entities.shelf]
Transform = { position = [10, 0, 0] }
[entities.jar]
Transform = { position = [1, 0, 0] }
"""


@pytest.mark.parametrize(("played", "expected"), [(1, 11), (5, 5)])
def test_a_new_parent_moves_only_what_play_has_not(played, expected):
    app = started(PAIR)
    get(app, "jar", Transform).position = (played, 0, 0)
    write("level.toml", PAIR + 'parent = "shelf"')
    later = continued(app)
    assert later.world.parent_of(later.world.find("jar")) == later.world.find("shelf")
    close(where(later, "jar"), (expected, 0, 0))


def test_a_new_parent_that_would_make_a_cycle_is_passed_over():
    app = started(PAIR)
    app.world.set_parent(app.world.find("shelf"), app.world.find("jar"))
    write("level.toml", PAIR + 'parent = "shelf"')
    assert continued(app).checksum() == app.checksum()


# Physics and navigation

YARD = """[entities.floor]
Transform = { position = [0, -0.5, 0] }
Collider = { shape = "box", size = [20, 1, 20] }
[entities.table]
Transform = { position = [0, 0.5, 0] }
Collider = { shape = "box", size = [2, 1, 2] }
[entities.crate]
Transform = { position = [0, 1.6, 0] }
Collider = { shape = "box" }
RigidBody = {}
"""


def settled(text=YARD):
    app = started(text)
    app.step(180)
    return app


def test_a_body_that_only_settled_moves_with_the_file():
    app = settled()
    edit("[0, 1.6, 0]", "[5, 0.5, 0]")
    later = continued(app)
    later.step(10)
    close(where(later, "crate"), (5, 0.5, 0), 0.02)


def test_a_body_that_was_pushed_stays_where_it_is():
    app = settled()
    get(app, "crate", RigidBody).apply_impulse((2, 0, 0))
    app.step(60)
    edit("[0, 1.6, 0]", "[5, 0.5, 0]")
    close(where(continued(app), "crate"), where(app, "crate"))


@pytest.mark.parametrize("body", ["", 'RigidBody = { kind = "fixed" }\n'])
@pytest.mark.parametrize("patch", [("[0, 0.5, 0]", "[6, 0.5, 0]"), ("size = [2, 1, 2]", "sensor = true")])
def test_a_sleeping_body_falls_when_the_patch_takes_its_support(patch, body):
    app = settled(YARD.replace("[entities.crate]", body + "[entities.crate]"))
    edit(*patch)
    later = continued(app)
    later.step(60)
    close(where(later, "crate"), (0, 0.5, 0), 0.02)


def test_a_sleeping_body_falls_when_its_support_is_lost():
    app = settled()
    write("level.toml", YARD[: YARD.index("[entities.table]")] + YARD[YARD.index("[entities.crate]") :])
    later = continued(app)
    later.step(60)
    close(where(later, "crate"), (0, 0.5, 0), 0.02)


def test_a_door_and_its_hinge_move_together():
    door = """[entities.door]
Transform = { position = [5.5, 3, 0] }
Collider = { shape = "box" }
RigidBody = {}
[entities.hinge]
Transform = { position = [5, 3, 0] }
Joint = { kind = "hinge", a = "door" }
"""
    app = settled(door)
    edit("3, 0]", "3, 4]")
    later = continued(app)
    later.step(30)
    close(where(later, "door"), (5.5, 3, 4), 0.02)


@pytest.mark.parametrize(
    "thing",
    [
        'Collider = { shape = "box" }\nRigidBody = {}',
        "FirstPerson = {}",
        "ThirdPerson = {}",
        "Agent = {}",
        'Mesh = { model = "cube", color = [0.1, 0.2, 0.3], material = { roughness = 0.3 } }',
        'Camera = {}\nBoom = { target = "table" }',
    ],
)
def test_what_the_engine_does_by_itself_is_not_play(thing):
    height = 0.7 if "RigidBody" in thing else 0.2
    app = started(f"{YARD}[entities.thing]\nTransform = {{ position = [5, {height}, 5] }}\n{thing}")
    app.step(90)
    write("level.toml", YARD)
    assert names(continued(app)) == {"floor", "table", "crate"}


def test_a_wheel_is_mounted_where_the_file_has_moved_it():
    car = '[entities.car]\nTransform = { position = [6, 0.7, 6] }\nCollider.shape = "box"\nVehicle = {}\n'
    for number, (x, z) in enumerate([(-0.8, -1), (0.8, -1), (-0.8, 1), (0.8, 1)]):
        car += f'[entities.wheel{number}]\nparent = "car"\nWheel = {{}}\n'
        car += f"Transform.position = [{x}, -0.4, {z}]\n"
    app = settled(YARD + car)
    edit("[0.8, -0.4, 1]", "[1.2, -0.4, 1]")
    later = continued(app)
    later.step(5)
    close(get(later, "wheel3", Transform).position[0], 1.2)


def test_a_lost_figure_that_only_idled_is_gone():
    shutil.copy(ROOT / "assets/figure.glb", ".")
    app = started(CHEST + '[entities.idler]\nMesh.model = "figure.glb"\nAnimator.clip = "Idle"')
    app.step(5)
    assert get(app, "idler", Animator).time > 0
    write("level.toml", CHEST)
    assert names(continued(app)) == {"chest"}


def test_the_navmesh_is_baked_again():
    app = started("[resources]\nNavigation = {}\n" + YARD)
    app.step(1)
    assert len(find_path(app.world, (-5, 0, 5), (5, 0, 5))) == 2
    edit("size = [2, 1, 2]", "size = [2, 1, 14]")
    assert len(find_path(continued(app).world, (-5, 0, 5), (5, 0, 5))) > 2


def with_transient_wing():
    """A yard with more floor to its east, up to x = 30, which saves leave out."""
    app = started("[resources]\nNavigation = {}\n" + YARD)
    app.world.spawn(Transform((20, -0.5, 0)), Collider("box", size=(20, 1, 20)), Transient())
    bake_navigation(app.world)
    return app


def test_a_new_bake_keeps_the_transient_scenery_through_several_patches():
    app = with_transient_wing()
    for old, new in [("[2, 1, 2]", "[2, 1, 3]"), ("[2, 1, 3]", "[2, 1, 14]")]:
        edit(old, new)
        app = continued(app)
    path = find_path(app.world, (-5, 0, 5), (25, 0, 5))
    assert len(path) > 2
    close(path[-1], (25, 0, 5), 0.1)


def test_the_games_own_bake_drops_the_transient_scenery_that_it_has_not_built_again():
    app = with_transient_wing()
    edit("[2, 1, 2]", "[2, 1, 3]")
    world = continued(app).world
    bake_navigation(world)
    assert find_path(world, (-5, 0, 5), (25, 0, 5)) is None


# Models and pictures


def write_heights(rows):
    Image.fromarray(np.array(rows, np.uint8)).save("heights.png")


HILL = """[resources]
Navigation = {}
[entities.ground]
Terrain = { heights = "heights.png", size = [16, 8], height = 2.55 }
Collider = {}
[entities.crate]
Transform = { position = [0, 0.6, 0] }
Collider = { shape = "box" }
RigidBody = {}
"""


@pytest.mark.parametrize("shape", [(3, 5), (4, 4)])
def test_a_patched_height_picture_reaches_physics_and_navigation(shape):
    write_heights(np.zeros((3, 5)))
    settled(HILL).save_game(SLOT)
    write_heights(np.full(shape, 200))
    later = continued()
    later.step(60)
    close(where(later, "crate"), (0, 2.5, 0), 0.05)
    close(find_path(later.world, (-4, 2, 2), (4, 2, 2))[:, 1], 2, 0.1)


def test_bodies_rise_with_the_ground_though_physics_starts_from_the_components():
    write_heights(np.full((3, 5), 10))
    app = settled(HILL)
    app.world.spawn(Transform((40, 0, 0)), Collider(), Transient())
    edit("2.55", "51")
    later = continued(app)
    later.step(60)
    close(where(later, "crate"), (0, 2.5, 0), 0.05)


def test_a_patched_height_picture_lifts_what_stood_on_it_though_a_collider_was_transient():
    write_heights(np.zeros((3, 5)))
    app = settled(HILL)
    app.world.spawn(Transform((40, 0, 0)), Collider(), Transient())
    app.world.spawn(Transform((4, -5, 0)), Collider(), RigidBody(), name="in_a_cave")
    app.save_game(SLOT)
    write_heights(np.full((3, 5), 200))
    later = continued()
    later.step(60)
    close(where(later, "crate"), (0, 2.5, 0), 0.05)
    assert where(later, "in_a_cave")[1] < -5


def test_a_save_with_an_unedited_height_picture_goes_on_bit_for_bit():
    write_heights([[0, 9, 30, 2, 0], [5, 0, 1, 20, 0], [0, 3, 0, 0, 40]])
    app = started(HILL)
    app.step(20)
    later = continued(app)
    app.step(20)
    later.step(20)
    assert later.checksum() == app.checksum()


def write_slabs(**heights):
    """A model with a node for each slab, of 4 m square."""
    lines = []
    for number, (name, y) in enumerate(heights.items()):
        lines += [f"o {name}", *(f"v {x} {y} {z}" for x, z in [(-2, -2), (-2, 2), (2, 2), (2, -2)])]
        lines.append("f " + " ".join(str(4 * number + corner) for corner in (1, 2, 3, 4)))
    write("slabs.obj", "\n".join(lines))


def test_a_patched_model_reaches_its_collider():
    write_slabs(floor=0)
    settled('[entities.floor]\nMesh.model = "slabs.obj"\nCollider.shape = "mesh"').save_game(SLOT)
    write_slabs(floor=3)
    close(raycast(continued().world, (0, 9, 0), (0, -1, 0)).point, (0, 3, 0), 0.01)


@pytest.mark.parametrize("is_spawned", [False, True])
def test_the_nodes_of_a_placed_model_follow_its_file(is_spawned):
    write_slabs(cellar=0, floor=1, loft=2)
    app = started(CHEST if is_spawned else '[entities.house]\nprefab = "slabs.obj"')
    if is_spawned:
        spawn_prefab(app.world, "slabs.obj", name="house")
    app.world.despawn(app.world.find("house/loft"))
    get(app, "house/cellar", Mesh).color = "red"  # it goes all the same, since it has no shape left
    app.save_game(SLOT)
    write_slabs(floor=1, loft=2, roof=3)
    later = continued()
    assert names(later) - {"chest", "house", "house/node"} == {"house/floor", "house/roof"}
    assert load_model("slabs.obj").nodes[get(later, "house/floor", Mesh).model.node].name == "floor"


# Tiles, splines and scattering


def ground_at(app, x, z):
    hit = raycast(app.world, (x, 20, z), (0, -1, 0))
    return hit.point[1] if hit else None


def corridor(length):
    """Blocks in a row along X, with a wall of two more on the second."""
    cells = [[x, 0, 0, 0, 0] for x in range(length)] + [[1, 1, 0, 0, 0], [1, 2, 0, 0, 0]]
    return f"""[resources]
Navigation = {{}}
[entities.floor]
Transform.scale = 4
Tiles = {{ kit = ["cube"], cells = {cells} }}
Collider = {{}}
"""


def test_a_wall_that_play_opened_leads_to_the_room_that_a_patch_added():
    app = started(corridor(3))
    app.step(1)
    for storey in (1, 2):
        get(app, "floor", Tiles).erase(1, storey, 0)
    write("level.toml", corridor(5))
    later = continued(app)
    close([ground_at(later, x, 0) for x in (4, 16)], 2, 0.01)
    close(find_path(later.world, (0, 2, 0), (16, 2, 0))[-1], (16, 2, 0), 0.1)


def test_a_patched_piece_of_a_kit_reaches_physics():
    write_slabs(floor=0)
    level = '[entities.floor]\nTiles = { kit = ["slabs.obj"], cells = [[0, 0, 0, 0, 0]] }\nCollider = {}'
    started(level).save_game(SLOT)
    write_slabs(floor=3)
    close(ground_at(continued(), 0, 0), 3, 0.01)


TRACK = """[resources]
Navigation = {}
[entities.ground]
Terrain = { heights = "heights.png", size = [40, 40] }
Collider = {}
[entities.track]
Spline.points = [[-20, 1, -10], [20, 1, -10]]
Road = { shoulder = 3 }
Collider = {}
[entities.crate]
Transform.position = [0, 0.6, 10]
Collider.shape = "box"
RigidBody = {}
[entities.wood]
Scatter = { density = 0.3 }
"""


@pytest.fixture
def moved_track():
    write_heights(np.zeros((41, 41)))
    app = started(TRACK)
    app.step(30)
    app.save_game(SLOT)
    edit("-10]", "10]")
    return continued()


def test_a_patched_track_reaches_physics_and_navigation(moved_track):
    moved_track.step(60)
    close([ground_at(moved_track, 8, z) for z in (-10, 10)], (0, 1), 0.1)
    close(where(moved_track, "crate"), (0, 1.5, 10), 0.1)
    close(find_path(moved_track.world, (-8, 1, 10), (8, 1, 10))[:, 1], 1, 0.15)


def test_a_scatter_keeps_clear_of_a_patched_track(moved_track):
    z = scatter_matrices(moved_track.world, moved_track.world.find("wood"))[:, 3, 2]
    assert (abs(z + 10) < 3).any()
    assert not (abs(z - 10) < 3).any()
