"""The background, the fog, and the effects that apply to the whole picture."""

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
    """A background that is a gradient, with a sun where the main directional light comes from."""

    zenith: Color = "#3f7ad0"
    """The colour straight up."""
    horizon: Color = "#cfe2f3"
    """The colour at eye level."""
    ground: Color = "#7b8794"
    """The colour straight down."""
    _: KW_ONLY
    sun_size: Angle = 0.025
    """The sun's radius in radians, or 0 to hide it."""

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Skybox:
    """A background of six square images of one size, each upright as seen from inside."""

    front: Image
    """The face toward -Z."""
    back: Image
    """The face toward +Z."""
    left: Image
    """The face toward -X."""
    right: Image
    """The face toward +X."""
    up: Image
    """The face toward +Y, as seen by tilting the head up from `front`."""
    down: Image
    """The face toward -Y, as seen by tilting the head down from `front`."""

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Panorama:
    """A background that is one picture of all directions. By default it lights the scene too."""

    file: File
    """A picture twice as wide as it is tall, with -Z in its middle. It may be an .hdr."""
    _: KW_ONLY
    intensity: float = 1.0
    """Multiplies its brightness, and the light that it gives."""
    yaw: Angle = 0.0
    """Turns it to the left, in radians."""

    def __post_init__(self) -> None:
        check_fields(self)


@immutable
@dataclass(frozen=True)
class Fog:
    """Fog that thickens evenly with the distance from the camera."""

    start: float = 20.0
    """The distance in metres at which it begins."""
    end: float = 200.0
    """The distance in metres at which it hides everything."""
    _: KW_ONLY
    color: Color | None = None
    """Its colour, or None for that of the background at the horizon."""

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.start < self.end, f"fog must start before it ends, not at {self.start} and {self.end}")


@dataclass
class Environment(Checked):
    """The resource that holds a scene's background and effects."""

    background: Color | Sky | Skybox | Panorama = Sky()
    """What shows where nothing is drawn."""
    fog: Fog | None = None
    """The fog, or None for clear air."""
    _: KW_ONLY
    sky_light: float | Literal["auto"] = "auto"
    """How strongly the background lights the scene and is reflected.

    "auto" is 1 for a Panorama, and 0 for any other background.
    """
    occlusion: float = 0.0
    """Ambient occlusion: corners and creases are shaded within this many metres. 0 turns it off."""
    exposure: float = 1.0
    """Multiplies the light from lit surfaces and from a Panorama, before tone mapping."""
    tone_mapping: Literal["none", "soft", "filmic"] = "none"
    """The curve that rolls off highlights on lit surfaces.

    "none" clips them. "soft" leaves colours below 0.7 alone. "filmic" has more contrast, and room for much
    brighter light.
    """
    bloom: float = 0.0
    """The strength of the glow around whatever is brighter than white. 0 turns it off."""
