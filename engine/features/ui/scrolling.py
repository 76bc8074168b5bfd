"""How far down each of a screen's lists is scrolled."""

from engine.plugin import Box

from .widget import Widget, lists_in, walk

_SCROLL_STEP = 60.0
_REVEAL_MARGIN = 30.0
"""A list scrolls this far past the focused control, to show that there is more."""


class Scrolling:
    def __init__(self) -> None:
        self.offsets: dict[int, float] = {}
        """By each list's number."""

    def step(self, scroll: Widget | None, steps: float) -> None:
        if scroll:
            step = min(_SCROLL_STEP, scroll.height / 2)
            self.offsets[scroll.list_number] = self.offsets.get(scroll.list_number, 0.0) + step * steps

    def drag_bar(self, scroll: Widget, y: float) -> None:
        share = (y - scroll.y) / scroll.height
        self.offsets[scroll.list_number] = share * scroll.content_height - scroll.height / 2

    def apply(self, roots: list[Widget], reveal: Widget | None = None, slot: int = 0) -> None:
        """Move each list's children to where it is scrolled, and so far that `reveal` is in view."""
        for scroll in lists_in(roots):
            offset = self.offsets.get(scroll.list_number, 0.0)
            inside = list(walk(scroll.children))
            if reveal and reveal in inside:
                offset = _revealing(scroll, reveal.slot_box(slot) if reveal.grid else reveal.box, offset)
            offset = max(min(offset, scroll.content_height - scroll.height), 0.0)
            scroll.scrolled = offset
            self.offsets[scroll.list_number] = offset
            for widget in inside:
                widget.y -= offset


def _revealing(scroll: Widget, box: Box, offset: float) -> float:
    """The nearest offset at which a box is in view."""
    _, y, _, height = box
    top = y - scroll.y
    margin = min(_REVEAL_MARGIN, (scroll.height - height) / 2)
    return min(max(offset, top + height + margin - scroll.height), top - margin)
