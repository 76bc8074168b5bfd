"""Skins as files hold them."""

import json
import math
from pathlib import Path

import pytest
from figures import write_figure

from engine import Animator, Mesh, load_model, world_bounds
from rigs import Document, arm
from support import cases, close, write


def test_only_the_four_strongest_joints_move_a_vertex(world):
    """Joint k stands at x = k. The four weights that are kept are scaled to sum to 1."""
    joints = [{"translation": [x, 0, 0]} for x in range(8)]
    document = Document(nodes=[{"mesh": 0, "skin": 0, "translation": [0, 99, 0]}, *joints])
    attributes = {"POSITION": document.array([(0, 0, 0), (0, 1, 0), (0, 0, 1)])}
    for k, weights in enumerate([(0.01, 0.4, 0.02, 0.4), (0.03, 0.4, 0.0, 0.8)]):
        attributes[f"JOINTS_{k}"] = document.array([range(4 * k, 4 * k + 4)] * 3, "u1")
        attributes[f"WEIGHTS_{k}"] = document.array([weights] * 3)
    document["meshes"] = [{"primitives": [{"attributes": attributes}]}]
    document["skins"] = [{"joints": list(range(1, 9))}]
    entity = world.spawn(Mesh(document.save("m.gltf")), Animator())
    x = 0.2 * (1 + 3 + 5) + 0.4 * 7
    close(world_bounds(world, entity), [(x, 0, 0), (x, 1, 1)], 1e-6)


@pytest.mark.parametrize("flat", ["itself", "its parent"])
def test_a_skinned_meshs_own_transform_is_ignored(flat):
    """glTF 2.0, section 3.7.3.2."""
    document = json.loads(arm().read_text())
    expected = load_model(write("plain.gltf", json.dumps(document))).bounds
    if flat == "itself":
        document["nodes"][4]["scale"] = [0, 0, 0]
    else:
        document["nodes"].append({"scale": [1, 0, 1], "children": [4]})
    close(load_model(write("flat.gltf", json.dumps(document))).bounds, expected, 1e-6)


@cases("weight", control=0.0, not_a_number=math.nan)
@pytest.mark.filterwarnings("ignore")
def test_a_vertex_with_no_weight_does_not_spoil_a_model(weight):
    """FBX2glTF can write 0/0 for a vertex that no joint moves. It counts as a weight of 0 does."""
    model = load_model(write_figure(Path("figure.gltf"), {}, lost_weight=weight))
    assert model.bounds[:, 1].tolist() == pytest.approx([0, 1.75])


def test_a_vrm_file_loads_as_the_gltf_that_it_is():
    model = load_model(write_figure(Path("figure.VRM"), {}))
    assert model.bounds[:, 1].tolist() == pytest.approx([0, 1.75])
