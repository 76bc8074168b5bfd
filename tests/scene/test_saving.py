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
from support import close, write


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
    app, ids = App(**options), []
    app.world.register(Note)
    for number, (parts, name, parent) in enumerate(specs):
        ids.append(
            app.world.spawn(
                *parts,
                name=(name and f"{number}{name}") or None,
                parent=ids[parent % len(ids)] if ids and parent is not None else None,
            )
        )
    return app


def contents(world):
    return world.resource(engine.Environment), {
        e: ([repr(c) for c in world.components(e)], world.name_of(e), world.parent_of(e))
        for e in world.entities()
    }


@settings(max_examples=60)
@given(entities)
@example([([Transform((-0.0, 0, 0), scale=(0.0, -0.0, 0.0)), Note(limit=-0.0)], None, None)])
def test_saving_and_loading_keeps_a_world(specs):
    first, second = built(specs, background="teal"), built([])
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
    old, new = ([(parts, None, parent) for parts, _, parent in specs] for specs in (old, new))
    first, second = built(new), built([])
    Path("s.toml").unlink(missing_ok=True)
    built(old, background="teal").save_scene("s.toml")
    first.save_scene("s.toml")
    second.load_scene("s.toml")
    assert contents(second.world) == contents(first.world)


def test_saving_over_a_file_keeps_comments_and_spellings(app, world):
    path = write(
        "s.toml",
        """\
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
    """,
    )
    app.load_scene(path)
    world.despawn(world.find("doomed"))
    world.get(world.find("hero"), Transform).position[0] = 2.5
    world.spawn(Orbit(center=world.find("hero")), name="new one")
    app.save_scene(path)
    for kept in (
        "# My level",
        '"CornflowerBlue"  # sky',
        "# goes",
        "# The hero",
        '{ yaw = "90deg" } }  # start',
        'mesh.color = "yellow"',
        '"45deg"  # the default',
    ):
        assert kept in path.read_text()
    again = App()
    again.load_scene(path)
    assert [again.world.name_of(e) for e in again.world.entities()] == ["hero", "eye", "new one"]
    close(again.world.get(again.world.find("hero"), Transform).position, (2.5, 1, 0))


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
    for value in (before, after) if over else (after,):
        app = App()
        app.world.spawn(value, name="one")
        app.world.add_resource(value)
        app.save_scene("s.toml")
    again = App()
    again.world.register(type(after))
    again.load_scene("s.toml")
    assert repr(again.world.get(again.world.find("one"), type(after))) == repr(after)
    assert repr(again.world.resource(type(after))) == repr(after)


def test_a_reversed_vector_keeps_the_sign_of_its_zeros(app, world):
    world.get(world.spawn(Transform(), name="one"), Transform).position[:2] *= -1
    app.save_scene("s.toml")
    app.load_scene("s.toml", replace=True)
    assert np.signbit(world.get(world.find("one"), Transform).position).tolist() == [True, True, False]


def test_a_saved_sample_draws_the_same_picture(app):
    freelook.setup(app)
    app.save_scene("elsewhere/s.toml")
    again = App()
    again.load_scene("elsewhere/s.toml")
    close(again.screenshot((160, 90)), app.screenshot((160, 90)), 1)


def test_a_failed_save_loses_nothing(app, world, monkeypatch):
    path = write("s.toml", "# precious\n")
    broken = world.spawn(Note(words=print), name="odd")
    with pytest.raises(EngineError, match=r"'odd'.*Note.words"):
        app.save_scene(path)
    world.despawn(broken)
    monkeypatch.setattr(os, "fsync", lambda _: os.write(-1, b""))
    with pytest.raises(EngineError, match="can't write"):
        app.save_scene(path)
    assert (path.read_text(), os.listdir()) == ("# precious\n", ["s.toml"])


def test_what_could_not_be_read_back_is_refused(app, world):
    @dataclass
    class Odd:
        flag: bool | None = True
        note: Note | None = None

    for component, name in ((Odd(None), None), (Odd(note=type("Sub", (Note,), {})()), None), (Odd(), "#1")):
        entity = world.spawn(component, name=name)
        with pytest.raises(EngineError, match="can't save"):
            app.save_scene("s.toml")
        world.despawn(entity)
    with pytest.raises(EngineError, match="no scene"):
        app.save_scene(write("pyproject.toml", "[project]"))


def test_a_shake_is_not_baked_in(app, world):
    world.spawn(Transform((1, 2, 3)), engine.Shake(1))
    app.step(3)
    app.save_scene("s.toml")
    assert "Transform = { position = [1.0, 2.0, 3.0] }" in Path("s.toml").read_text()
