"""What can be put into a scene, and standing it on a spot."""

import re
from pathlib import Path

from engine.assets.loading import load_model
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect.kinds import relative_path
from engine.errors import require
from engine.maths.vec import Array
from engine.tools.editor.document import Table
from engine.tools.editor.edits import Edits
from engine.tools.editor.formatting import tidy

THINGS: dict[str, tuple[float, Table]] = {
    "Floor": (
        0,
        {"Transform": {"scale": [20, 1, 20]}, "Mesh": {"model": "plane", "color": "#9aa48c"}, "Collider": {}},
    ),
    **{
        name.capitalize(): (0, {"Mesh": {"model": name}, "Collider": {}})
        for name in PRIMITIVES
        if name != "plane"
    },
    "Sun": (5, {"Transform": {"rotation": {"yaw": "40deg", "pitch": "-50deg"}}, "DirectionalLight": {}}),
    "Point light": (2, {"PointLight": {}}),
    "Spot light": (3, {"Transform": {"rotation": {"pitch": "-90deg"}}, "SpotLight": {}}),
    "Camera": (1.6, {"Camera": {}}),
    "First-person player": (0, {"FirstPerson": {}}),
    "Third-person player": (0, {"Mesh": {"model": "capsule", "color": "tomato"}, "ThirdPerson": {}}),
    "Invisible wall": (0.5, {"Collider": {"shape": "box"}}),
    "Empty": (0, {}),
}
"""Each with its height above the spot. A mesh stands on it."""


def place_thing(edits: Edits, label: str, spot: Array) -> None:
    lift, table = THINGS[label]
    _place(edits, "player" if "player" in label else label.lower(), table, spot + (0, lift, 0))


def place_file(edits: Edits, path: Path, spot: Array) -> None:
    """A scene becomes an instance, and a model a solid Mesh."""
    require(path != edits.document.path, "a scene can't be placed inside itself")
    file, is_prefab = relative_path(path, edits.offers.folder), path.suffix.lower() == ".toml"
    _place(
        edits, path.stem, {"prefab": file} if is_prefab else {"Mesh": {"model": file}, "Collider": {}}, spot
    )


def _place(edits: Edits, name: str, table: Table, spot: Array) -> None:
    model = table.get("Mesh", {}).get("model")
    foot = (
        load_model(model if model in PRIMITIVES else edits.offers.folder / model).bounds[0, 1] if model else 0
    )
    position = [tidy(round(float(each), 3)) for each in spot - (0, foot, 0)]
    start = {key: table[key] for key in table if key == "prefab"}
    pose = {"Transform": {"position": position} | table.get("Transform", {})}
    edits.create(re.sub(r"[\s#/]+", "_", name), start | pose | table | pose)
