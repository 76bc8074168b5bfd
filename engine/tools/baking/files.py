"""Where a bake is kept."""

from pathlib import Path

from engine.assets.paths import PROBES_SUFFIX
from engine.assets.probe_grid import ProbeGrid, encode_grid
from engine.ecs.files import replacing

ENTITY_NAME = "probes"
"""That of the entity which a first bake adds to a scene that has no LightProbes."""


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
