"""Long runs of random edits. Set SEEDS for more of them."""

import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from editor_yard import SCENE, open_yard, saved_text, saved_world

from engine import EngineError, Environment, Follow, Mesh, PointLight, Transform, maths
from engine.tools.editor import clipboard
from engine.tools.editor.palette import PRESETS, place_file, place_preset
from engine.tools.editor.prefabs import make_prefab
from engine.tools.editor.surfaces import drop_to_floor


def random_edit(session, dice):
    """Select some entities, and make an edit, which may be refused. The scene stays small, but not empty."""
    keys = list(session.preview.ids)
    session.select(dice.sample(keys, min(len(keys), dice.choice((1, 1, 2, 3)))))
    spot = np.array([dice.uniform(-9, 9) for _ in range(3)])
    key = dice.choice(keys or ["none"])
    has_room = len(keys) < 30

    def move():
        pose = (spot, maths.yaw_pitch_roll(*spot), [dice.uniform(0.5, 2)] * 3)
        session.set_poses("Move", dict.fromkeys(session.movable_selection(), pose))

    def recolor():
        session.set_fields(Mesh, {"color": dice.choice(["red", "white"]), "visible": dice.random() < 0.5})

    edits = [
        lambda: place_preset(session, dice.choice(list(PRESETS)), spot),
        lambda: place_file(session, Path("lamp.toml").absolute(), spot) if "cart" in keys else None,
        move,
        lambda: session.rename(key, dice.choice(["floor", "flag", "lamp", "é ü", "a.b", "cube"])),
        lambda: session.reparent(session.selection, dice.choice([key, None])),
        lambda: session.delete() if len(keys) > 6 else None,
        lambda: clipboard.duplicate(session) if has_room else None,
        lambda: clipboard.paste(session, clipboard.copy(session)) if has_room else None,
        lambda: make_prefab(session, f"made{dice.random()}"),
        lambda: session.add_component(Follow, {"target": session.preview.ids[key]}),
        lambda: session.remove_component(dice.choice([Mesh, Follow, PointLight])),
        recolor,
        lambda: session.set_resource(Environment, {"bloom": dice.random()}),
        lambda: drop_to_floor(session),
        session.undo,
        session.redo,
    ]
    edit = dice.choice(edits if keys else edits[:1])
    with suppress(EngineError):
        edit()


def summary(world):
    """What two worlds that show the same scene agree on, by the entities' names."""

    def name_of(entity):
        return entity and world.exists(entity) and world.name_of(entity)

    entities = {}
    for entity in world.entities():
        matrix = world.world_matrix(entity) if world.has(entity, Transform) else np.eye(4)
        entities[name_of(entity)] = {
            "parent": name_of(world.parent_of(entity)),
            "components": {type(each).__name__ for each in world.components(entity)} - {"Transform"},
            "follows": world.has(entity, Follow) and name_of(world.get(entity, Follow).target),
            "matrix": matrix.round(6).tolist(),
        }
    return entities


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 12))))
def test_random_edits_show_what_they_save_and_undo_to_the_same_bytes(seed):
    first_text = "\ufeff" + SCENE.replace("\n", "\r\n") if seed % 2 else SCENE
    session = open_yard(first_text)
    first_summary = summary(session.world)
    dice = random.Random(seed)
    for step in range(40):
        random_edit(session, dice)
        assert not session.preview.problems, session.document.current.label
        if step % 8 == 7:
            assert summary(saved_world(session)) == summary(session.world)
    last_text = saved_text(session)
    step_count = len(session.document.undo_stack)
    for _ in range(step_count):
        session.undo()
    assert saved_text(session) == first_text
    assert summary(session.world) == first_summary
    for _ in range(step_count):
        session.redo()
    assert saved_text(session) == last_text
