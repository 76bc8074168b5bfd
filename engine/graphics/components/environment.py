"""The sky, the air, and the look of the whole picture."""

from dataclasses import dataclass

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
    color: Color | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        require(self.start < self.end, f"fog must start before it ends, not at {self.start} and {self.end}")


@dataclass
class Environment(Checked):
    """The resource that holds a scene's background and effects.

    `tone_mapping` rolls off highlights on lit surfaces, after multiplying them by `exposure`.
    `bloom` is the strength of the glow around whatever is brighter than white.
    `filmic` is a tone curve with more contrast, and room for much brighter light.
    With `sky_light`, the background lights the scene at that strength, and is reflected; a Panorama's is 1.
    `occlusion` shades corners and creases, within that many metres.
    """

    background: Color | Sky | Skybox | Panorama = Sky()
    fog: Fog | None = None
    tone_mapping: bool = False
    exposure: float = 1.0
    bloom: float = 0.0
    filmic: bool = False
    sky_light: float | None = None
    occlusion: float = 0.0
