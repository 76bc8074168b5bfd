"""The sky, the air, and the look of the whole picture."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from engine.assets.material import Image
from engine.ecs.reflect.checks import Checked, check_fields
from engine.ecs.reflect.kinds import Angle, Color, File
from engine.ecs.reflect.shapes import immutable
from engine.errors import require


@immutable
@dataclass(frozen=True)
class Sky:
    """A gradient, with a sun where the main directional light comes from.

    `sun_size` is its radius in radians; 0 hides it.
    """

    zenith: Color = "#3f7ad0"
    horizon: Color = "#cfe2f3"
    ground: Color = "#7b8794"
    _: KW_ONLY
    sun_size: Angle = 0.025

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Skybox:
    """Six square images of one size, each upright as seen from inside.

    `front` is toward -Z. `up` and `down` are as seen by tilting the head from `front`.
    """

    front: Image
    back: Image
    left: Image
    right: Image
    up: Image
    down: Image

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Panorama:
    """One picture of all directions, twice as wide as it is tall, with -Z in its middle.

    It may be an .hdr, and it lights the scene too. `yaw` turns it to the left, in radians.
    """

    file: File
    _: KW_ONLY
    intensity: float = 1.0
    yaw: Angle = 0.0

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Fog:
    """Thickens evenly from `start` to `end` metres. With no `color`, it takes the horizon's."""

    start: float = 20.0
    end: float = 200.0
    _: KW_ONLY
    color: Color | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.start < self.end, f"fog must start before it ends, not at {self.start} and {self.end}")


@dataclass
class Environment(Checked):
    """The resource that holds a scene's background and effects.

    With a number for `sky_light`, the background lights the scene at that strength, and is reflected.
    "auto" is 1 for a Panorama, and 0 for any other background.
    `occlusion` shades corners and creases, within that many metres.
    `tone_mapping` rolls off highlights on lit surfaces, after multiplying them by `exposure`. "soft" leaves
    colours below 0.7 alone. "filmic" has more contrast, and room for much brighter light.
    `bloom` is the strength of the glow around whatever is brighter than white.
    """

    background: Color | Sky | Skybox | Panorama = Sky()
    fog: Fog | None = None
    _: KW_ONLY
    sky_light: float | Literal["auto"] = "auto"
    occlusion: float = 0.0
    exposure: float = 1.0
    tone_mapping: Literal["none", "soft", "filmic"] = "none"
    bloom: float = 0.0
