"""A scene is its author's document: a save changes only the lines that no longer hold."""

import difflib
import os
from dataclasses import dataclass, make_dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import (
    App,
    EngineError,
    Entity,
    LookAt,
    Mesh,
    Orbit,
    PointLight,
    Text,
    Transform,
    Transient,
    spawn_prefab,
)
from support import cases, write

LAMP = """
    [entities.root]
    Mesh = { model = "cylinder" }
    [entities.bulb]
    Transform = { position = [0, 1, 0] }
    PointLight = { intensity = 4 }
    [entities."#moth"]
    parent = "bulb"
    Orbit = { center = "bulb" }
    """
PAIR = """
    [entities.left]
    prefab = "lamp.toml"
    overrides.bulb.PointLight.color = "blue"
    [entities.sign]
    Text = { text = "open" }
    """
STREET = """\
    # The street
    Background = "Navy"   # at night

    [entities.road]  # wet
    mesh = { model = "plane", Color = "gray" }
    Transform.scale = 2e1

    # By the door
    [entities.lamp]
    prefab = 'parts\\lamp.toml'
    Transform = { position = [ 3,0,0 ], rotation = { yaw = "90deg" } }
    overrides.bulb.PointLight = { color = "red" }

    [entities."#shop"]
    prefab = "parts/pair.toml"

    [entities."#rock"]
    parent = "road"
    Transform = { rotation = { yaw = "30deg" } }

    [entities.camera]
    LookAt = { target = "lamp/bulb" }
    """


def street(newline="\n", start=""):
    """An app that has loaded STREET, and the file's path. `start` may be a byte-order mark."""
    write("parts/lamp.toml", LAMP)
    write("parts/pair.toml", PAIR)
    path = write("street.toml", STREET)
    path.write_bytes((start + path.read_text().replace("\n", newline)).encode())
    app = App()
    app.load_scene(path)
    return app, path


def reopened(path):
    app = App()
    app.load_scene(path)
    return app


def changed_lines(app, path):
    """Save the scene, and return the lines that this removed and added."""
    before = path.read_text().splitlines()
    app.save_scene(path)
    return [line for line in difflib.ndiff(before, path.read_text().splitlines()) if line[0] in "+-"]


def label(world, entity):
    """Ids may differ after a load, so an entity goes by its name, or else by its place in the tree."""
    if not entity:
        return entity
    if not world.exists(entity):
        return "gone"
    return world.name_of(entity) or f"under {label(world, world.parent_of(entity))}"


def component_text(world, entity, component):
    if isinstance(component, Orbit):
        return f"Orbit {component.speed} {label(world, component.center)}"
    if isinstance(component, LookAt):
        return f"LookAt {label(world, component.target)}"
    is_aimed = world.has(entity, LookAt) and world.exists(world.get(entity, LookAt).target)
    if is_aimed and type(component) is Transform:  # a LookAt works out the rotation again after a load
        return repr(Transform(component.position, scale=component.scale))
    return repr(component)


def described(world):
    """A world's entities, in a form that doesn't depend on their ids."""
    descriptions = []
    for entity in world.entities():
        components = sorted(component_text(world, entity, part) for part in world.components(entity))
        parent = label(world, world.parent_of(entity))
        descriptions.append(repr((label(world, entity), parent, components)))
    return sorted(descriptions)


ENCODINGS = cases(("newline", "start"), plain=("\n", ""), windows=("\r\n", "\ufeff"))


@ENCODINGS
def test_an_untouched_file_stays_byte_for_byte(newline, start):
    app, path = street(newline, start)
    before = path.read_bytes()
    app.save_scene(path)
    assert path.read_bytes() == before


@ENCODINGS
def test_one_edit_changes_one_number(newline, start):
    app, path = street(newline, start)
    before = path.read_bytes()
    app.save_scene(path)
    app.world.get(app.world.find("lamp"), Transform).position[2] = 1.5
    app.save_scene(path)
    assert path.read_bytes() == before.replace(b"[ 3,0,0 ]", b"[ 3,0,1.5 ]")


def edit_the_lamp(world):
    world.get(world.find("lamp/bulb"), PointLight).range = 3
    world.remove(world.find("lamp"), Mesh)


def test_an_instance_is_written_as_its_overrides():
    app, path = street()
    edit_the_lamp(app.world)
    assert changed_lines(app, path) == [
        '- overrides.bulb.PointLight = { color = "red" }',
        '+ overrides.bulb.PointLight = { color = "red", range = 3.0 }',
        "+ Mesh = false",
    ]


@pytest.fixture
def copied_street():
    """The world of a copy that was saved with a spare lamp and a bulb gone, before the prefab changed."""
    app, path = street()
    edit_the_lamp(app.world)
    app.save_scene(path)
    spawn_prefab(app.world, "parts/lamp.toml", Transform((1, 0, 0)), name="spare")
    app.world.despawn(app.world.find("lamp/bulb"))
    app.save_scene("elsewhere/copy.toml")
    write("parts/lamp.toml", LAMP.replace("intensity = 4", "intensity = 12"))
    return reopened("elsewhere/copy.toml").world


def test_a_saved_instance_follows_its_prefab(copied_street):
    assert copied_street.get(copied_street.find("spare/bulb"), PointLight).intensity == 12


def test_a_despawned_part_stays_out_of_its_instance(copied_street):
    assert not copied_street.children_of(copied_street.find("lamp"))


EDITS = ["move", "paint", "add", "remove", "despawn", "spawn", "reparent", "place", "aim", "save", "rewind"]


def edit(app, path, what, entity, other, number):
    world = app.world
    match what:
        case "move":
            world.add(entity, Transform((number, 1, 0)))
        case "paint":
            world.add(entity, Mesh("cone", "teal"))
        case "add":
            world.add(entity, PointLight(range=number + 1))
        case "remove":
            for cls in (Mesh, PointLight, Orbit, Text):
                if world.has(entity, cls):
                    world.remove(entity, cls)
                    break
        case "despawn":
            world.despawn(entity)
        case "spawn":
            name = f"new {len(world)} {entity}" if number % 2 else None
            world.spawn(Text("new"), parent=entity, name=name)
        case "reparent":
            world.set_parent(entity, other if number % 3 else None)
        case "place":
            prefab = "parts/pair.toml" if number % 2 else "parts/lamp.toml"
            spawn_prefab(world, prefab, parent=entity)
        case "aim":
            world.add(entity, LookAt(other))
        case "save":
            app.save_scene(path)
        case "rewind":
            app.save_game("slot.save")
            app.load_game("slot.save")


IDS_BY_TABLE = {"road": [1], "lamp": [2, 3, 4], '"#shop"': [5, 6, 7, 8, 9], '"#rock"': [10], "camera": [11]}
"""The entities that each table of STREET makes."""
CAMERAS_TARGET = 3


def states_by_table(world):
    def state(entity):
        if not world.exists(entity):
            return None
        return world.parent_of(entity), repr(world.components(entity))

    return {key: list(map(state, ids)) for key, ids in IDS_BY_TABLE.items()}


def make_edits(app, path, edits):
    """Returns the keys of the tables whose entities any of the edits touched."""
    world = app.world
    original = states_by_table(world)
    touched = set()
    for what, one, other, number in edits:
        entities = world.entities() or [world.spawn()]
        try:
            edit(app, path, what, entities[one % len(entities)], entities[other % len(entities)], number)
        except EngineError as error:
            assert "cycle" in str(error) or "itself" in str(error) or "descendant" in str(error), error
        touched |= {key for key, state in states_by_table(world).items() if state != original[key]}
        if not world.exists(CAMERAS_TARGET):
            touched.add("camera")
    return touched


def text_of_table(text, key):
    header = f"[entities.{key}]"
    after_header = text.split(header)[1]
    return header + after_header.split("\n\n")[0].rstrip()


small_numbers = st.integers(0, 30)


@settings(max_examples=120)
@given(st.lists(st.tuples(st.sampled_from(EDITS), small_numbers, small_numbers, small_numbers), max_size=6))
def test_a_save_after_random_edits_changes_just_what_it_must(edits):
    app, path = street()
    original = path.read_text()
    touched = make_edits(app, path, edits)
    app.save_scene(path)
    saved = path.read_text()

    assert described(reopened(path).world) == described(app.world)
    for key in IDS_BY_TABLE.keys() - touched:
        assert text_of_table(original, key) in saved
    for comment in ("# The street", "# at night", "# wet", "# By the door"):
        assert comment in saved
    for saver in (app, reopened(path)):
        saver.save_scene(path)
        assert path.read_text() == saved


def test_a_resources_spelling_stays(app, world):
    world.register(make_dataclass("Wind", [("heading", float, 0.0), ("speed", float, 0.0)]))
    path = write("level.toml", '[resources]\nWind = { heading = "45deg" }\n')
    app.load_scene(path)
    assert not changed_lines(app, path)


def test_a_scene_too_large_to_load_is_not_written(app, world):
    for _ in range(33):
        world.spawn(Text("a" * (1 << 20)))
    with pytest.raises(EngineError, match="32 MiB"):
        app.save_scene("book.toml")
    assert not os.listdir()


@dataclass
class Chaser:
    prey: None | Entity = None  # noqa: RUF036


@pytest.fixture
def hunt(app):
    """A saved and loaded world, with other ids, where a fox chases a hare and a moth a Transient spark."""
    hare = app.world.spawn(name="hare")
    app.world.spawn(Chaser(hare), name="fox")
    spark = app.world.spawn(Transient(), name="spark")
    app.world.spawn(Chaser(spark), name="moth")
    app.save_scene("level.toml")
    other = App()
    other.world.register(Chaser)
    other.world.spawn()
    other.load_scene("level.toml")
    return other.world


def test_a_reference_is_written_by_name(hunt):
    assert hunt.get(hunt.find("fox"), Chaser).prey == hunt.find("hare")


def test_a_reference_to_an_entity_that_is_not_saved_loads_as_gone(hunt):
    assert not hunt.exists(hunt.get(hunt.find("moth"), Chaser).prey)


def test_a_file_that_is_no_scene_is_left_alone(app):
    write("pyproject.toml", "[project]\n")
    with pytest.raises(EngineError, match="no scene"):
        app.save_scene("pyproject.toml")
    assert Path("pyproject.toml").read_text() == "[project]\n"
