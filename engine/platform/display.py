"""How the window should be. It holds no window, so a game can set it with or without one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from engine.assets.material import Image
from engine.ecs.input.devices import Devices
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Vec2
from engine.errors import require

WINDOW_FIELDS = ("title", "size", "full_screen", "vsync", "frame_cap", "icon", "cursor", "hotspot")


@dataclass
class Display(Checked):
    """`app.window`. Each field may be set at any time.

    `frame_cap` is the most frames a second. `cursor` is a name, or a picture with its point at `hotspot`.
    With `on_close`, the close button and the quit keys call that in place of quitting.
    """

    _devices: Devices
    title: str = "Ecliptic"
    full_screen: bool = False
    vsync: bool = True
    frame_cap: int = 360
    icon: Image | None = None
    cursor: Literal["arrow", "hand", "crosshair", "text", "none"] | Image = "arrow"
    hotspot: Vec2 = (0.0, 0.0)
    on_close: Callable[[], object] | None = None

    def __post_init__(self) -> None:
        self._size, self._desktop = self._devices.screen, (1920, 1080)

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height when it is not full screen. It follows the player's resizing."""
        return self._size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self._size = checked_size(size)
        if not self._devices.live:
            self._devices.screen = self._size


def desktop_of(display: Display) -> tuple[int, int]:
    return display._desktop


def checked_size(size: Any) -> tuple[int, int]:
    fits = (
        isinstance(size, tuple | list)
        and len(size) == 2
        and all(hasattr(n, "__index__") and n > 0 for n in size)
    )
    require(fits, f"a size is (width, height) in whole pixels, not {size!r}")
    return int(size[0]), int(size[1])
