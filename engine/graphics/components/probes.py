"""The LightProbes component, which gives a level the light that bounces about it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from engine.assets.paths import PROBES_SUFFIX
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import NUMBER, VEC3, File, Vec3
from engine.errors import require

MIN_PROBE_SPACING = 0.05
MAX_PROBE_SPACING = 1000.0


@dataclass
class LightProbes(Spatial, Checked):
    """A grid of probes that holds bounced light, which replaces the ambient light there. A scene has one.

    `ecliptic bake` or the editor fills it, from the lights and the surfaces that stand still.
    """

    file: File | None = None
    """The .probes file that holds the light. The first bake sets it, and until then nothing changes."""
    _: KW_ONLY
    size: Vec3 | None = None
    """The size in metres of a box around the entity, along the world's axes, or None to fit the level."""
    spacing: float | None = None
    """The metres between probes, or None to suit the box."""
    layers: Sequence[int] | None = None
    """The layers that a bake sees, or None for all."""
    intensity: float = 1.0
    """Multiplies the baked light. Changing it needs no new bake."""

    def __setattr__(self, name: str, value: object) -> None:
        _require_in_range(name, value)
        super().__setattr__(name, value)


def _require_in_range(name: str, value: object) -> None:
    if value is None:
        return
    if name == "file":
        is_bake = str(value).lower().endswith(PROBES_SUFFIX)
        require(is_bake, f"LightProbes.file is a {PROBES_SUFFIX} file from `ecliptic bake`, not {value!r}")
    elif name == "size":
        is_box = all(0 < side < math.inf for side in VEC3.check(value))
        require(is_box, f"LightProbes.size is three lengths above 0, not {value}")
    elif name == "spacing":
        is_spacing = MIN_PROBE_SPACING <= NUMBER.check(value) <= MAX_PROBE_SPACING
        limits = f"from {MIN_PROBE_SPACING} to {MAX_PROBE_SPACING:g} metres"
        require(is_spacing, f"LightProbes.spacing is {limits}, not {value}")
    elif name == "intensity":
        require(0 <= NUMBER.check(value) < math.inf, f"LightProbes.intensity is 0 or more, not {value}")
