"""The ready-made entities of the Create menu, and standing one of them, or a file, on a spot."""

import re
from pathlib import Path
from typing import NamedTuple

from engine.assets.loading import load_model
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect.kinds import relative_path
from engine.errors import require
from engine.maths.vec import Array
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import RawTable


class EntityPreset(NamedTuple):
    """One item of the Create menu."""

    table: RawTable
    height: float = 0
    """How far above the spot it goes. A mesh is also raised so that it stands on the spot."""


def _solid(model: str) -> RawTable:
    return {"Mesh": {"model": model}, "Collider": {}}


PRESETS = {
    "Floor": EntityPreset(
        {"Transform": {"scale": [20, 1, 20]}, "Mesh": {"model": "plane", "color": "#9aa48c"}, "Collider": {}}
    ),
    **{name.capitalize(): EntityPreset(_solid(name)) for name in PRIMITIVES if name != "plane"},
    "Sun": EntityPreset(
        {"Transform": {"rotation": {"yaw": "40deg", "pitch": "-50deg"}}, "DirectionalLight": {}}, height=5
    ),
    "Daylight": EntityPreset({"Daylight": {}}, height=5),
    "Point light": EntityPreset({"PointLight": {}}, height=2),
    "Spot light": EntityPreset({"Transform": {"rotation": {"pitch": "-90deg"}}, "SpotLight": {}}, height=3),
    "Camera": EntityPreset({"Camera": {}}, height=1.6),
    "First-person player": EntityPreset({"FirstPerson": {}}),
    "Third-person player": EntityPreset(
        {"Mesh": {"model": "capsule", "color": "tomato"}, "ThirdPerson": {"height": 2, "radius": 0.5}}
    ),
    "Invisible wall": EntityPreset({"Collider": {"shape": "box"}}, height=0.5),
    "Empty": EntityPreset({}),
}
"""By their labels in the menu."""


def place_preset(session: EditSession, label: str, spot: Array) -> None:
    preset = PRESETS[label]
    name = "player" if "player" in label else label.lower()
    _place(session, name, preset.table, spot + (0, preset.height, 0))


def place_file(session: EditSession, path: Path, spot: Array) -> None:
    """A scene becomes an instance, and a model becomes a Mesh with a Collider."""
    require(path != session.document.path, "a scene can't be placed inside itself")
    file = relative_path(path, session.choices.folder)
    table = {"prefab": file} if path.suffix.lower() == ".toml" else _solid(file)
    _place(session, path.stem, table, spot)


def _place(session: EditSession, name: str, template: RawTable, spot: Array) -> None:
    origin = spot - (0, _lowest_point(session, template), 0)
    position = [tidy_number(round(float(coordinate), 3)) for coordinate in origin]
    # The file reads best with the prefab first, then the Transform, and then the rest.
    table: RawTable = {}
    if "prefab" in template:
        table["prefab"] = template["prefab"]
    table["Transform"] = {"position": position} | template.get("Transform", {})
    for key, value in template.items():
        table.setdefault(key, value)
    session.create(re.sub(r"[\s#/]+", "_", name), table)


def _lowest_point(session: EditSession, template: RawTable) -> float:
    """The height of the underside of its mesh, from its origin."""
    model = template.get("Mesh", {}).get("model")
    if not model:
        return 0
    source = model if model in PRIMITIVES else session.choices.folder / model
    return float(load_model(source).bounds[0, 1])
