"""Small helpers over ImGui that all the panels share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from slimgui import imgui


class Rect(NamedTuple):
    """A part of the window, in pixels from its top left."""

    left: float
    top: float
    width: float
    height: float


@contextmanager
def panel(title: str, rect: Rect, flags: imgui.WindowFlags = imgui.WindowFlags.NONE) -> Iterator[None]:
    """An ImGui window that the user can neither move nor resize."""
    imgui.set_next_window_pos((rect.left, rect.top))
    imgui.set_next_window_size((rect.width, rect.height))
    imgui.begin(title, flags=flags | imgui.WindowFlags.NO_RESIZE | imgui.WindowFlags.NO_MOVE)
    yield
    imgui.end()


@contextmanager
def id_scope(name: str) -> Iterator[None]:
    """Keep the widgets inside apart from others with the same labels."""
    imgui.push_id(name)
    try:
        yield
    finally:
        imgui.pop_id()


def open_header(title: str) -> bool:
    """Draw a header that starts open, and return whether it still is."""
    is_open, _ = imgui.collapsing_header(title, flags=imgui.TreeNodeFlags.DEFAULT_OPEN)
    return is_open
