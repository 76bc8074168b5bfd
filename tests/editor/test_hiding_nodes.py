"""Ticking a model's nodes in the editor. The positions are those of its panels at 1280x720."""

import tomllib

from rigs import arm
from support import write


def test_ticked_nodes_are_saved_and_another_model_drops_them(window):
    arm()
    level = write("level.toml", '[entities.figure]\nMesh = { model = "arm.gltf", hide = "hand" }\n')

    def saved_mesh():
        window.keys("ctrl+s")
        return tomllib.loads(level.read_text())["entities"]["figure"]["Mesh"]

    window.play("level.toml", command="edit")
    window.keys("ctrl+a")
    window.click(1020, 340)  # the list of nodes
    window.click(951, 459)  # elbow
    window.keys("Escape")
    assert saved_mesh()["hide"] == ["hand", "elbow"]
    window.keys("ctrl+a")
    window.click(1020, 248)  # the list of models
    window.keys(*"cone", "Return")
    assert not saved_mesh().get("hide")
