"""Drawing a tree of widgets on a canvas."""

import math
from typing import Any

from engine.assets.loading import resolve_texture
from engine.features.ui.focus import READOUT, Focus
from engine.features.ui.layout import FIELDS, INSET, Node, Ruler
from engine.graphics.canvas import Box, Rgba

_WHITE = (1.0, 1.0, 1.0, 1.0)


def _mixed(a: Rgba, b: Rgba, share: float) -> Rgba:
    return (*(x + (y - x) * share for x, y in zip(a[:3], b, strict=False)), a[3])


def _faded(color: Rgba, share: float) -> Rgba:
    return (*color[:3], color[3] * share)


class Painter:
    def __init__(self, ruler: Ruler, focus: Focus) -> None:
        self._ruler, self._focus = ruler, focus
        self._canvas, self._theme, self._scale = ruler.canvas, ruler.theme, ruler.scale
        self._well = _mixed(self._theme.widget, (0, 0, 0), 0.45)

    def paint(self, node: Node) -> None:
        canvas, clip = self._canvas, self._canvas.clip
        _, top, _, height = self._pixels(node.box)
        if top > clip[1] + clip[3] or top + height < clip[1]:
            return
        if node.kind in FIELDS:
            self._field(node)
        if own := getattr(self, f"_paint_{node.kind}", None):
            own(node)
        for child in node.children:
            self.paint(child)
        canvas.clip = clip

    def _paint_panel(self, node: Node) -> None:
        theme = self._theme
        if not theme.panel_picture:
            for spread in (9, 6, 3):
                self._shape(
                    _grown(node.box, spread, 4), (0, 0, 0, 0.07 * theme.panel[3]), theme.radius * 1.6 + spread
                )
        self._surface(node.box, theme.panel_picture, theme.panel, theme.radius * 1.6)
        if not theme.panel_picture:
            self._shape(node.box, _faded(theme.text, 0.1), theme.radius * 1.6, 1)

    def _paint_scroll(self, node: Node) -> None:
        if node.inner > node.h:
            x, length = node.x + node.w - 7, max(node.h * node.h / node.inner, 24)
            self._shape((x, node.y, 7, node.h), self._well, 4)
            top = node.y + (node.h - length) * node.value / (node.inner - node.h)
            self._shape((x, top, 7, length), self._theme.muted, 4)
        self._cut_to(node.box)

    def _paint_label(self, node: Node) -> None:
        self._write(node.text, node.box, node.color or self._theme.text, node.size, node.align, node.wrap)

    def _paint_picture(self, node: Node) -> None:
        self._canvas.picture(self._pixels(node.box), node.picture, node.color)

    def _paint_bar(self, node: Node) -> None:
        color = node.color or self._theme.accent
        self._shape(node.box, self._theme.widget, 7)
        self._shape(
            (node.x, node.y, node.w * node.value, node.h), _mixed(color, (0, 0, 0), 0.35 * bool(node.text)), 7
        )
        self._write(node.text, node.box, self._theme.text, node.size)

    def _paint_button(self, node: Node, text: str | None = None) -> None:
        theme = self._theme
        focused = self._has_focus(node) and node.enabled
        fill = _mixed(theme.accent, (0, 0, 0), 0.2 * bool(self._focus.held)) if focused else theme.widget
        self._widget(node, fill)
        if self._has_focus(node) and not node.enabled:
            self._shape(node.box, self._ink(node, theme.accent), theme.radius, 2)
        x, y, w, h = node.box
        if node.picture:
            width, height = node.value
            box = self._pixels((x + (w - width) / 2, y + 12, width, height))
            self._canvas.picture(box, node.picture, self._ink(node, _WHITE))
            y, h = y + height + 12, h - height - 18
        color = theme.on_accent if focused else self._ink(node, node.color or theme.text)
        self._fitted(node.text if text is None else text, (x + 6, y, w - 12, h), color, node.size)

    def _paint_key(self, node: Node) -> None:
        waits = self._has_focus(node) and self._focus.waiting
        self._paint_button(node, f"Press {'a button' if node.value else 'a key'}" if waits else None)

    def _paint_toggle(self, node: Node) -> None:
        x, y, theme = node.x + node.w - INSET - 54, node.y + node.h / 2 - 14, self._theme
        self._shape((x, y, 54, 28), self._ink(node, theme.accent) if node.value else self._well, 14)
        knob = theme.on_accent if node.value else theme.muted
        self._shape((x + (30 if node.value else 4), y + 4, 20, 20), self._ink(node, knob), 10)

    def _paint_slider(self, node: Node) -> None:
        (x, y, w, h), theme = node.track, self._theme
        length, middle = w - READOUT, y + h / 2
        self._shape((x, middle - 3, length, 6), self._well, 3)
        self._shape((x, middle - 3, length * node.value, 6), self._ink(node, theme.accent), 3)
        self._shape((x + length * node.value - 10, middle - 10, 20, 20), self._ink(node, theme.text), 10)
        self._write(node.shown, node.track, self._ink(node, theme.muted), theme.size * 0.8, 1.0)

    def _paint_choice(self, node: Node) -> None:
        (x, y, w, h), theme = node.track, self._theme
        color = theme.accent if self._has_focus(node) else self._ink(node, theme.muted)
        for at, way in ((x + 6, -1), (x + w - 6, 1)):
            for side in (-1, 1):
                box = [each * self._scale for each in (at - 6.5, y + h / 2 + side * 3.6 - 1.6, 13, 3.2)]
                self._canvas.shape(box, color, 1.6 * self._scale, 0, way * side * math.pi / 4)  # type: ignore[arg-type]
        self._fitted(node.shown, (x + 20, y, w - 40, h), self._ink(node, theme.text), None)

    def _paint_text_field(self, node: Node) -> None:
        (x, y, w, h), theme, line = node.track, self._theme, self._focus.line
        self._shape((x - 8, y + 6, w + 16, h - 12), self._well, theme.radius * 0.6)
        self._cut_to((x - 2, y, w + 4, h))
        cut = len(node.shown) - line.after if self._has_focus(node) else len(node.shown)
        composing = line.composing if self._has_focus(node) else ""
        before = node.shown[:cut] + composing
        caret, letter = (
            self._ruler.lines(each, None).width / self._scale for each in (before, before[-1:] or "A")
        )
        x -= max(0, caret - w) * self._has_focus(node)
        self._write(before + node.shown[cut:], (x, y, w, h), self._ink(node, theme.text), None, 0.0)
        if composing:
            start = self._ruler.lines(node.shown[:cut], None).width / self._scale
            self._shape((x + start, y + h - 12, caret - start, 2), theme.accent)
        if self._has_focus(node) and line.spelling:
            self._shape((x + max(caret - letter, 0), y + h - 12, letter, 3), theme.accent)
        elif self._has_focus(node):
            self._shape((x + caret, y + 11, 2, h - 22), theme.accent)

    def _field(self, node: Node) -> None:
        theme, focused = self._theme, self._has_focus(node)
        self._widget(node, _mixed(theme.widget, theme.text, 0.08 * focused))
        if focused and not theme.focus_picture:
            self._shape(node.box, theme.accent, theme.radius, 2)
        self._write(node.text, (node.x + INSET, *node.box[1:]), self._ink(node, theme.text), None, 0.0)

    def _widget(self, node: Node, fill: Rgba) -> None:
        theme = self._theme
        picture = theme.focus_picture if self._has_focus(node) else theme.widget_picture
        self._surface(node.box, picture, self._ink(node, fill), theme.radius)

    def _has_focus(self, node: Node) -> bool:
        return node.number is not None and node.number == self._focus.number

    def _ink(self, node: Node, color: Rgba) -> Rgba:
        return color if node.enabled else _faded(color, 0.4)

    def _surface(self, box: Box, picture: Any, color: Rgba, radius: float) -> None:
        if picture:
            self._canvas.picture(
                self._pixels(box), resolve_texture(picture), _WHITE, self._theme.border, self._scale
            )
        else:
            self._shape(box, color, radius)

    def _shape(self, box: Box, color: Rgba, radius: float = 0.0, outline: float = 0.0) -> None:
        width = max(round(outline * self._scale), 1) if outline else 0
        self._canvas.shape(self._pixels(box), color, radius * self._scale, width)

    def _fitted(self, text: str, box: Box, color: Rgba, size: float | None) -> None:
        """Smaller if it would not fit."""
        width = self._ruler.lines(text, size, 0, 0.5).width / self._scale
        self._write(text, box, color, (size or self._theme.size) * min(1, max(box[2] / max(width, 1), 0.4)))

    def _write(
        self, text: str, box: Box, color: Rgba, size: float | None, align: float = 0.5, wrap: float = 0.0
    ) -> None:
        if text:
            lines, (x, y, w, h) = self._ruler.lines(text, size, wrap, align), self._pixels(box)
            self._canvas.write(lines, x + (w - lines.width) * align, y + (h - lines.height) / 2, color)

    def _cut_to(self, box: Box) -> None:
        a, b = self._pixels(box), self._canvas.clip
        x, y = max(a[0], b[0]), max(a[1], b[1])
        right, bottom = min(a[0] + a[2], b[0] + b[2]), min(a[1] + a[3], b[1] + b[3])
        self._canvas.clip = x, y, max(right - x, 0), max(bottom - y, 0)

    def _pixels(self, box: Box) -> Box:
        """Edges lie on whole pixels, so they are sharp at any scale."""
        x, y, w, h = (round(each * self._scale) for each in box)
        return x, y, max(w, int(box[2] > 0)), max(h, int(box[3] > 0))


def _grown(box: Box, by: float, down: float) -> Box:
    return box[0] - by, box[1] - by + down, box[2] + 2 * by, box[3] + 2 * by
