"""A world that is saved as a scene loads again as it was, or else the save is refused."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import engine
from engine import (
    App,
    Boom,
    Camera,
    EngineError,
    Entity,
    Geometry,
    Material,
    Mesh,
    Orbit,
    Text,
    Texture,
    Transform,
)
from game import freelook
from support import cases, close, write


@dataclass
class Note:
    words: str = "x"
    about: Entity | None = None
    limit: float | None = 1.0
    pair: tuple[int, str] = (0, "")


numbers = st.floats(-1e6, 1e6)
vectors = st.tuples(numbers, numbers, numbers)
colors = st.sampled_from(["gold", "#10203040"]) | st.tuples(*[st.floats(0, 1)] * 3)
texts = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)
components = st.one_of(
    st.builds(
        Transform, vectors, st.builds(engine.maths.yaw_pitch_roll, numbers, numbers), numbers | vectors
    ),
    st.builds(
        Mesh,
        st.sampled_from(["torus", Geometry(np.eye(3), colors=["red"] * 3)]),
        colors,
        st.none()
        | st.builds(
            Material, colors, texture=st.just(Texture([[(1, 2, 3)]])), uniforms=st.just({"a": (1.5, 2)})
        ),
        lods=st.just([(9, "cube")]),
    ),
    st.builds(Orbit, numbers, vectors, center=st.none() | st.just(1)),
    st.builds(Boom, st.just(1), vectors, zoom=st.none() | st.just((1, 2))),
    st.builds(Note, texts, st.none() | st.just(1), st.none() | numbers, st.tuples(st.integers(-9, 9), texts)),
    st.builds(Text, texts, color=colors, background=st.none() | colors),
    st.builds(engine.Emitter, numbers, color=colors),
    st.builds(engine.SpotLight, colors),
    st.builds(engine.Collider, st.just("sphere"), ignores=st.just([3, 1])),
    st.builds(Camera, height=st.none() | st.just(2.5)),
)
entities = st.lists(
    st.tuples(
        st.lists(components, unique_by=type, max_size=4), st.none() | texts, st.none() | st.integers(0, 9)
    ),
    max_size=6,
)


def built(specs, **options):
    """An app with the entities that the `entities` strategy drew."""
    app = App(**options)
    app.world.register(Note)
    ids = []
    for number, (parts, name, parent_index) in enumerate(specs):
        unique_name = f"{number}{name}" if name else None
        parent = None
        if ids and parent_index is not None:
            parent = ids[parent_index % len(ids)]
        ids.append(app.world.spawn(*parts, name=unique_name, parent=parent))
    return app


def without_names(specs):
    return [(parts, None, parent_index) for parts, _, parent_index in specs]


def contents(world):
    by_id = {}
    for entity in world.entities():
        parts = list(map(repr, world.components(entity)))
        by_id[entity] = parts, world.name_of(entity), world.parent_of(entity)
    return world.resource(engine.Environment), by_id


@settings(max_examples=60)
@given(entities)
@example([([Transform((-0.0, 0, 0), scale=(0.0, -0.0, 0.0)), Note(limit=-0.0)], None, None)])
def test_a_world_survives_a_round_trip(specs):
    first = built(specs, background="teal")
    second = built([])
    Path("s.toml").unlink(missing_ok=True)
    first.save_scene("s.toml")
    text = Path("s.toml").read_bytes()
    second.load_scene("s.toml")
    assert contents(second.world) == contents(first.world)
    second.save_scene("s.toml")
    assert Path("s.toml").read_bytes() == text


@settings(max_examples=40)
@given(entities, entities)
def test_saving_over_another_world_leaves_nothing_of_it(old, new):
    # Ids follow the file's order, which saving keeps. With no names, the two worlds' keys line up.
    first = built(without_names(new))
    second = built([])
    Path("s.toml").unlink(missing_ok=True)
    built(without_names(old), background="teal").save_scene("s.toml")
    first.save_scene("s.toml")
    second.load_scene("s.toml")
    assert contents(second.world) == contents(first.world)


COMMENTED = """\
    # My level
    background = "CornflowerBlue"  # sky

    [entities.doomed]
    Mesh = {}  # goes

    # The hero
    [entities.hero]
    Transform = { position = [0, 1, 0], rotation = { yaw = "90deg" } }  # start
    mesh.color = "yellow"

    [entities.eye.Camera]
    fov = "45deg"  # the default
    """


@pytest.fixture(scope="module")
def resaved(new_folder):
    """The path of COMMENTED, saved after one entity has gone, one has moved and one has been spawned."""
    with new_folder(), App() as app:
        path = write("s.toml", COMMENTED)
        app.load_scene(path)
        world = app.world
        world.despawn(world.find("doomed"))
        world.get(world.find("hero"), Transform).position[0] = 2.5
        world.spawn(Orbit(center=world.find("hero")), name="new one")
        app.save_scene(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "# My level",
        '"CornflowerBlue"  # sky',
        "# goes",
        "# The hero",
        '{ yaw = "90deg" } }  # start',
        'mesh.color = "yellow"',
        '"45deg"  # the default',
    ],
)
def test_saving_over_a_file_keeps_what_its_author_typed(resaved, text):
    assert text in resaved.read_text()


def test_saving_over_a_file_keeps_the_order_of_its_entities(resaved, app, world):
    app.load_scene(resaved)
    assert list(map(world.name_of, world.entities())) == ["hero", "eye", "new one"]


def test_saving_over_a_file_writes_the_new_values(resaved, app, world):
    app.load_scene(resaved)
    close(world.get(world.find("hero"), Transform).position, (2.5, 1, 0))


@dataclass
class Fuse:
    seconds: float | None = 0.0
    delay: float | None = None
    lit: bool | None = None
    extra: Any = 1


@pytest.mark.parametrize("over", [False, True], ids=["new file", "over a file"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (Fuse(), Fuse(seconds=None)),
        (Fuse(seconds=None), Fuse()),
        (Fuse(delay=0.0), Fuse()),
        (Fuse(lit=False), Fuse()),
        (Fuse(), Fuse(extra=True)),
        (Fuse(extra={"on": [0]}), Fuse(extra={"on": [False]})),
        (Fuse(delay=0.0), Fuse(delay=-0.0)),
        (Fuse(), Fuse(seconds=-0.0)),
        (Note(limit=0.0), Note(limit=None)),
        (Note(limit=0.0), Note(limit=-0.0)),
    ],
)
def test_values_that_python_calls_equal_are_kept_apart(before, after, over):
    def save(value):
        app = App()
        app.world.spawn(value, name="one")
        app.world.add_resource(value)
        app.save_scene("s.toml")

    if over:
        save(before)
    save(after)
    again = App()
    again.world.register(type(after))
    again.load_scene("s.toml")
    assert repr(again.world.get(again.world.find("one"), type(after))) == repr(after)
    assert repr(again.world.resource(type(after))) == repr(after)


def test_a_reversed_vector_keeps_the_sign_of_its_zeros(app, world):
    entity = world.spawn(Transform(), name="one")
    world.get(entity, Transform).position[:2] *= -1
    app.save_scene("s.toml")
    app.load_scene("s.toml", replace=True)
    assert np.signbit(world.get(world.find("one"), Transform).position).tolist() == [True, True, False]


def test_a_saved_sample_draws_the_same_picture(app):
    freelook.setup(app)
    app.save_scene("elsewhere/s.toml")
    again = App()
    again.load_scene("elsewhere/s.toml")
    close(again.screenshot((160, 90)), app.screenshot((160, 90)), 1)


def test_a_value_that_cannot_be_saved_leaves_the_file_alone(app, world):
    path = write("s.toml", "# precious\n")
    world.spawn(Note(words=print), name="odd")
    with pytest.raises(EngineError, match=r"'odd'.*Note.words"):
        app.save_scene(path)
    assert path.read_text() == "# precious\n"
    assert os.listdir() == ["s.toml"]


def test_a_failed_write_leaves_the_file_alone(app, monkeypatch):
    path = write("s.toml", "# precious\n")
    monkeypatch.setattr(os, "fsync", lambda _: os.write(-1, b""))
    with pytest.raises(EngineError, match="can't write"):
        app.save_scene(path)
    assert path.read_text() == "# precious\n"
    assert os.listdir() == ["s.toml"]


@dataclass
class Odd:
    flag: bool | None = True
    note: Note | None = None


class SpecialNote(Note):
    """No annotation names this class."""


@cases(
    ("component", "name"),
    none_where_false_is_a_value=(Odd(flag=None), None),
    subclass_of_the_annotation=(Odd(note=SpecialNote()), None),
    name_that_means_unnamed=(Odd(), "#1"),
)
def test_what_could_not_be_read_back_is_refused(app, world, component, name):
    world.spawn(component, name=name)
    with pytest.raises(EngineError, match="can't save"):
        app.save_scene("s.toml")


def test_another_kind_of_toml_is_not_saved_over(app):
    with pytest.raises(EngineError, match="no scene"):
        app.save_scene(write("pyproject.toml", "[project]"))


def test_a_shake_is_not_baked_in(app, world):
    world.spawn(Transform((1, 2, 3)), engine.Shake(1))
    app.step(3)
    app.save_scene("s.toml")
    assert "Transform = { position = [1.0, 2.0, 3.0] }" in Path("s.toml").read_text()
