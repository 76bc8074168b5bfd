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
from support import write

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
    write("parts/lamp.toml", LAMP)
    write("parts/pair.toml", PAIR)
    path = write("street.toml", STREET)
    path.write_bytes((start + path.read_text().replace("\n", newline)).encode())
    app = App()
    app.load_scene(path)
    return app, path


def reopened(path):
    (app := App()).load_scene(path)
    return app


def changed_lines(app, path):
    before = path.read_text().splitlines()
    app.save_scene(path)
    return [line for line in difflib.ndiff(before, path.read_text().splitlines()) if line[0] in "+-"]


def described(world):
    """Ids may differ after a load, so an entity goes by its name, or else by its place in the tree."""

    def label(entity):
        if not (entity and world.exists(entity)):
            return entity and "gone"
        return world.name_of(entity) or f"under {label(world.parent_of(entity))}"

    def text(component):
        if isinstance(component, Orbit):
            return f"Orbit {component.speed} {label(component.center)}"
        return f"LookAt {label(component.target)}" if isinstance(component, LookAt) else repr(component)

    def components(entity):
        """A LookAt works out its entity's rotation again after a load."""
        is_aimed = world.has(entity, LookAt) and world.exists(world.get(entity, LookAt).target)
        for each in world.components(entity):
            yield Transform(each.position, scale=each.scale) if is_aimed and type(each) is Transform else each

    return sorted(
        repr((label(e), label(world.parent_of(e)), sorted(map(text, components(e)))))
        for e in world.entities()
    )


@pytest.mark.parametrize(("newline", "start"), [("\n", ""), ("\r\n", "\ufeff")])
def test_an_untouched_file_stays_byte_for_byte_and_one_edit_is_one_line(newline, start):
    app, path = street(newline, start)
    before = path.read_bytes()
    app.save_scene(path)
    assert path.read_bytes() == before
    app.world.get(app.world.find("lamp"), Transform).position[2] = 1.5
    app.save_scene(path)
    assert path.read_bytes() == before.replace(b"[ 3,0,0 ]", b"[ 3,0,1.5 ]")


def test_an_instance_is_written_as_its_overrides_and_follows_its_prefab():
    app, path = street()
    world = app.world
    world.get(world.find("lamp/bulb"), PointLight).range = 3
    world.remove(world.find("lamp"), Mesh)
    assert changed_lines(app, path) == [
        '- overrides.bulb.PointLight = { color = "red" }',
        '+ overrides.bulb.PointLight = { color = "red", range = 3.0 }',
        "+ Mesh = false",
    ]
    spawn_prefab(world, "parts/lamp.toml", Transform((1, 0, 0)), name="spare")
    world.despawn(world.find("lamp/bulb"))
    app.save_scene("elsewhere/copy.toml")
    write("parts/lamp.toml", LAMP.replace("intensity = 4", "intensity = 12"))
    world = reopened("elsewhere/copy.toml").world
    assert world.get(world.find("spare/bulb"), PointLight).intensity == 12
    assert not world.children_of(world.find("lamp"))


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
                    return world.remove(entity, cls)
        case "despawn":
            world.despawn(entity)
        case "spawn":
            world.spawn(Text("new"), parent=entity, name=f"new {len(world)} {entity}" if number % 2 else None)
        case "reparent":
            world.set_parent(entity, other if number % 3 else None)
        case "place":
            spawn_prefab(world, f"parts/{'pair' if number % 2 else 'lamp'}.toml", parent=entity)
        case "aim":
            world.add(entity, LookAt(other))
        case "save":
            app.save_scene(path)
        case "rewind":
            app.save_game("slot.save")
            app.load_game("slot.save")


@settings(max_examples=120)
@given(st.lists(st.tuples(st.sampled_from(EDITS), *[st.integers(0, 30)] * 3), max_size=6))
def test_random_edits_survive_a_save_and_leave_the_other_lines_alone(edits):
    app, path = street()
    world, text = app.world, path.read_text()
    keys = dict(zip(("road", "lamp", '"#shop"', '"#rock"', "camera"), (1, 2, 5, 10, 11), strict=True))
    spans = {key: range(first, [*keys.values(), 12][n + 1]) for n, (key, first) in enumerate(keys.items())}

    def states():
        def state(entity):
            return world.exists(entity) and (world.parent_of(entity), repr(world.components(entity)))

        return {key: [*map(state, span)] for key, span in spans.items()}

    first, touched = states(), set()
    for what, one, other, number in edits:
        entities = world.entities() or [world.spawn()]
        try:
            edit(app, path, what, entities[one % len(entities)], entities[other % len(entities)], number)
        except EngineError as error:
            assert "cycle" in str(error) or "itself" in str(error) or "descendant" in str(error), error
        touched |= {key for key, state in states().items() if state != first[key]}
        touched |= set() if world.exists(3) else {"camera"}
    app.save_scene(path)
    saved = path.read_text()
    assert described(reopened(path).world) == described(world)
    for key in keys.keys() - touched:
        assert f"[entities.{key}]" + text.split(f"[entities.{key}]")[1].split("\n\n")[0].rstrip() in saved
    assert all(comment in saved for comment in ("# The street", "# at night", "# wet", "# By the door"))
    for each in (app, reopened(path)):
        each.save_scene(path)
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


def test_a_reference_is_written_by_name_or_as_gone(app, world):
    @dataclass
    class Chaser:
        prey: None | Entity = None  # noqa: RUF036

    world.spawn(Chaser(world.spawn(name="hare")), name="fox")
    world.spawn(Chaser(world.spawn(Transient(), name="spark")), name="moth")
    app.save_scene("level.toml")
    world = (other := App()).world
    world.register(Chaser)
    world.spawn()
    other.load_scene("level.toml")
    assert world.get(world.find("fox"), Chaser).prey == world.find("hare")
    assert not world.exists(world.get(world.find("moth"), Chaser).prey)


def test_a_file_that_is_no_scene_is_left_alone(app):
    write("pyproject.toml", "[project]\n")
    with pytest.raises(EngineError, match="no scene"):
        app.save_scene("pyproject.toml")
    assert Path("pyproject.toml").read_text() == "[project]\n"
