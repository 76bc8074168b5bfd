"""The window's settings. They are plain data, so a game can set them whether or not a window is open."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from engine.assets.material import Image
from engine.ecs.devices.devices import Devices
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Vec2
from engine.errors import EngineError

WINDOW_FIELDS = ("title", "size", "full_screen", "vsync", "frame_cap", "icon", "cursor", "hotspot")
"""The members of a Display that change the real window."""


class Clipboard:
    """Text that was copied. An open window puts the desktop's clipboard in place of this one."""

    text = ""

    def read(self) -> str:
        return self.text

    def write(self, text: str) -> None:
        self.text = text


@dataclass
class Display(Checked):
    """The window's settings, as `app.window`. Each field may be set at any time."""

    _devices: Devices
    title: str = "Ecliptic"
    """The text in the title bar."""
    full_screen: bool = False
    """Whether the window fills the desktop, at the desktop's resolution."""
    vsync: bool = True
    """Whether each frame waits for the monitor's refresh."""
    frame_cap: int = 360
    """The most frames a second. 0 means no limit."""
    icon: Image | None = None
    """The picture in the title bar and the task bar."""
    cursor: Literal["arrow", "hand", "crosshair", "text", "none"] | Image = "arrow"
    """The mouse pointer: "arrow", "hand", "crosshair", "text", "none", or a picture."""
    hotspot: Vec2 = (0.0, 0.0)
    """The pixel of a `cursor` picture that does the pointing, counted from its top left."""
    on_close: Callable[[], object] | None = None
    """If it is set, the close button and the quit keys call it in place of quitting."""

    def __post_init__(self) -> None:
        self._size = self._devices.screen
        self._desktop_size = (1920, 1080)
        self._clipboard = Clipboard()

    @property
    def size(self) -> tuple[int, int]:
        """Its width and height when it is not full screen. It follows the player's resizing."""
        return self._size

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self._size = checked_size(size)
        if not self._devices.live:
            self._devices.screen = self._size

    @property
    def desktop_size(self) -> tuple[int, int]:
        """The width and height of the main desktop. Until a window has opened, it is (1920, 1080)."""
        return self._desktop_size

    @property
    def clipboard(self) -> str:
        """The desktop's copied text, for a menu to read or set. With no window, it is the App's own."""
        return self._clipboard.read()

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._clipboard.write(str(text))


def checked_size(size: object) -> tuple[int, int]:
    """`size` as two ints. It raises unless that is a width and a height in whole pixels."""
    if isinstance(size, tuple | list) and len(size) == 2:
        width, height = size
        if all(hasattr(length, "__index__") and length > 0 for length in (width, height)):
            return int(width), int(height)
    raise EngineError(f"a size is (width, height) in whole pixels, not {size!r}")
