"""Where a bake is kept."""

from pathlib import Path

import numpy as np

from engine.assets.paths import PROBES_SUFFIX, locate
from engine.assets.probe_grid import PROBE, ProbeGrid, encode_grid
from engine.ecs.files import replacing
from engine.maths import vec
from engine.persistence.scenes.toml import KeyPath, TomlTable, key_in, table_or_empty

ENTITY_NAME = "probes"
"""That of the entity which a first bake adds to a scene that has no LightProbes."""
_FAR_AWAY = (0.0, -1e7, 0.0)


def file_beside(scene: Path) -> Path:
    """The file for a scene's first bake."""
    return scene.with_suffix(PROBES_SUFFIX)


def write_grid(path: Path, grid: ProbeGrid) -> None:
    with replacing(path) as file:
        file.write(encode_grid(grid))


def summary_of(grid: ProbeGrid, path: Path) -> str:
    x, y, z = grid.counts
    kilobytes = path.stat().st_size / 1000
    return f"{path.name}: {x}x{y}x{z} probes, {grid.spacing:.2g} m apart, in {kilobytes:.0f} kB"


def keys_of_probes(document: TomlTable) -> KeyPath | None:
    """Where a scene's own text has its LightProbes, as the keys were typed."""
    section = key_in(document, "entities")
    for name, entity in table_or_empty(document.get(section)).items():
        components = table_or_empty(entity)
        if key_in(components, "LightProbes") in components:
            return section, name, key_in(components, "LightProbes")
    return None


def replace_missing_bake(document: TomlTable, folder: Path) -> Path | None:
    """If a scene names a bake that isn't there, write one that lights nothing, and return its path.

    Without that, its LightProbes can't be loaded, and so can't be baked.
    """
    keys = keys_of_probes(document)
    if keys is None:
        return None
    fields = document
    for key in keys:
        fields = table_or_empty(fields[key])
    name = fields.get(key_in(fields, "file"))
    if not (isinstance(name, str) and name.lower().endswith(PROBES_SUFFIX)):
        return None
    file = locate(name, folder)
    if file.exists() or not file.parent.is_dir():
        return None
    write_grid(file, ProbeGrid(_FAR_AWAY, 1.0, (2, 2, 2), np.zeros(8, PROBE), vec.ZERO, b""))
    return file
