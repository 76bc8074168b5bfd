"""What a retired field means when one file is laid over another. The changelog lists what has changed."""

import pytest

from engine import Environment, RigidBody
from support import write


def test_an_override_of_no_turn_replaces_a_prefabs_retired_lock(app, world):
    write("crate.toml", "[entities.root]\nRigidBody.lock_rotation = true")
    app.load_scene(write("level.toml", '[entities.box]\nprefab = "crate.toml"\nRigidBody.no_turn = "y"'))
    assert world.get(world.find("box"), RigidBody).no_turn == "y"


@pytest.mark.parametrize(
    ("on_top", "curve"),
    [
        ("tone_mapping = true", "soft"),
        ("tone_mapping = false", "none"),
        ("filmic = true", "filmic"),
        ("filmic = false", "none"),
    ],
)
def test_one_retired_flag_on_top_of_another_scene_chooses_the_whole_curve(app, world, on_top, curve):
    app.load_scene(write("below.toml", "tone_mapping = true\nfilmic = true"))
    app.load_scene(write("above.toml", on_top))
    assert world.resource(Environment).tone_mapping == curve
