"""Drawing a tree of widgets on a canvas. Lengths are in the theme's units until `_pixels` converts them."""

import math
from collections.abc import Hashable
from typing import TypeAlias

from engine import World, tr
from engine.plugin import Box, Canvas, Image, Rgba, new_canvas, resolve_texture

from .focus import Focus
from .layout import BUTTON_PICTURE_PADDING, ScreenLayout
from .lettering import Lettering, Wording
from .widget import FIELDS, INSET, READOUT_WIDTH, Widget, content_of

Pieces: TypeAlias = dict[Hashable, Canvas]
"""The picture of each widget without its children, by all that it depends on, apart from the theme."""

_WHITE = (1.0, 1.0, 1.0, 1.0)
_BLACK = (0.0, 0.0, 0.0, 1.0)
_LEFT = 0.0
_MIDDLE = 0.5
_RIGHT = 1.0

_DISABLED_OPACITY = 0.4
_SMALLEST_FIT = 0.4
"""Text that is too long for its control shrinks, but to no less than this share of its size."""
_FOCUS_OUTLINE = 2
_PANEL_ROUNDNESS = 1.6
"""A panel's corners are this many times the theme's radius."""
_SHADOW_SPREADS = (9, 6, 3)
_SHADOW_DROP = 4
_SHADOW_OPACITY = 0.07
_SCROLLBAR_THICKNESS = 7
_SHORTEST_SCROLL_THUMB = 24
_BAR_RADIUS = 7
_KNOB = 20
_TOGGLE_WIDTH = 54
_TOGGLE_HEIGHT = 28
_SLIDER_THICKNESS = 6
_CHEVRON_LENGTH = 13
_CHEVRON_THICKNESS = 3.2


class Painter:
    """Draws the widgets of one screen, once they are laid out."""

    def __init__(self, world: World, layout: ScreenLayout, focus: Focus, earlier_pieces: Pieces) -> None:
        self.pieces: Pieces = {}
        """Those that it has drawn, which spare the next Painter from painting them."""
        self._earlier_pieces = earlier_pieces
        self._world = world
        self._layout = layout
        self._focus = focus
        self._canvas = layout.canvas
        """The piece that is being painted."""
        self._theme = layout.theme
        self._scale = layout.scale
        self._groove_color = _mixed(self._theme.widget, _BLACK, 0.45)
        self._paint_by_kind = {
            "panel": self._paint_panel,
            "scroll": self._paint_scroll,
            "label": self._paint_label,
            "picture": self._paint_picture,
            "bar": self._paint_bar,
            "button": self._paint_button,
            "key": self._paint_button,
            "toggle": self._paint_toggle,
            "slider": self._paint_slider,
            "choice": self._paint_choice,
            "text_field": self._paint_text_field,
        }

    def paint(self, widget: Widget, clip: Box | None = None) -> None:
        """Draw a widget and its children on the layout's canvas, cut to `clip`, which is in pixels."""
        clip = clip or self._layout.canvas.clip
        if widget.kind in self._paint_by_kind:
            focus_look = self._focus.control_look if widget.number == self._focus.number else None
            place = widget.box, widget.wrap, widget.scrolled, widget.content_height, clip, self._scale
            key = content_of(widget), place, focus_look
            piece = self._earlier_pieces.get(key) or self._paint_piece(widget, clip)
            self.pieces[key] = piece
            self._layout.canvas.include(piece)
        if widget.children and self._is_within(widget, clip):
            if widget.kind == "scroll":
                clip = self._narrowed(clip, widget.box)
            for child in widget.children:
                self.paint(child, clip)

    def _paint_piece(self, widget: Widget, clip: Box) -> Canvas:
        self._canvas = new_canvas(self._world)
        self._canvas.clip = clip
        if self._is_within(widget, clip):
            if widget.kind in FIELDS:
                self._paint_field_frame(widget)
            self._paint_by_kind[widget.kind](widget)
        return self._canvas

    def _is_within(self, widget: Widget, clip: Box) -> bool:
        """False if it is scrolled out of view."""
        _, clip_top, _, clip_height = clip
        _, top, _, height = self._pixels(widget.box)
        return not (top > clip_top + clip_height or top + height < clip_top)

    # Containers, and widgets that only show

    def _paint_panel(self, panel: Widget) -> None:
        theme = self._theme
        radius = theme.radius * _PANEL_ROUNDNESS
        if theme.panel_picture:
            self._framed_picture(panel.box, theme.panel_picture)
            return
        x, y, width, height = panel.box
        shadow_color = (0, 0, 0, _SHADOW_OPACITY * theme.panel[3])
        for spread in _SHADOW_SPREADS:
            shadow = x - spread, y - spread + _SHADOW_DROP, width + 2 * spread, height + 2 * spread
            self._shape(shadow, shadow_color, radius + spread)
        self._shape(panel.box, theme.panel, radius)
        self._shape(panel.box, _faded(theme.text, 0.1), radius, outline=1)

    def _paint_scroll(self, scroll: Widget) -> None:
        if scroll.overflows:
            x = scroll.x + scroll.width - _SCROLLBAR_THICKNESS
            height = scroll.height
            thumb_length = max(height * height / scroll.content_height, _SHORTEST_SCROLL_THUMB)
            thumb_top = scroll.y + (height - thumb_length) * scroll.scrolled / (
                scroll.content_height - height
            )
            self._shape((x, scroll.y, _SCROLLBAR_THICKNESS, height), self._groove_color, radius=4)
            self._shape((x, thumb_top, _SCROLLBAR_THICKNESS, thumb_length), self._theme.muted, radius=4)

    def _paint_label(self, label: Widget) -> None:
        color = label.color or self._theme.text
        self._write(label.text, label.box, color, label.font_size, label.align, label.wrap)

    def _paint_picture(self, picture: Widget) -> None:
        assert picture.picture is not None and picture.color is not None
        self._canvas.picture(self._pixels(picture.box), picture.picture, picture.color)

    def _paint_bar(self, bar: Widget) -> None:
        color = bar.color or self._theme.accent
        if bar.text:
            color = _mixed(color, _BLACK, 0.35)  # so that the text can be read on it
        _, _, filled_width, _ = self._pixels((bar.x, bar.y, bar.width * bar.fraction, bar.height))
        self._canvas.bar(
            self._pixels(bar.box), filled_width, color, self._theme.widget, _BAR_RADIUS * self._scale
        )
        self._write(bar.text, bar.box, self._theme.text, bar.font_size)

    # Controls

    def _paint_button(self, button: Widget) -> None:
        theme = self._theme
        has_focus = self._has_focus(button)
        if has_focus and button.enabled:
            fill = _mixed(theme.accent, _BLACK, 0.2) if self._focus.held else theme.accent
            text_color = theme.on_accent
        else:
            fill = theme.widget
            text_color = _dimmed_if_disabled(button, button.color or theme.text)
        self._paint_background(button, fill)
        if has_focus and not button.enabled:
            self._shape(button.box, _dimmed_if_disabled(button, theme.accent), theme.radius, _FOCUS_OUTLINE)

        x, y, width, height = button.box
        if button.picture:
            picture_width, picture_height = button.picture_size
            box = x + (width - picture_width) / 2, y + BUTTON_PICTURE_PADDING, picture_width, picture_height
            self._canvas.picture(self._pixels(box), button.picture, _dimmed_if_disabled(button, _WHITE))
            y = y + picture_height + BUTTON_PICTURE_PADDING
            height = height - picture_height - 1.5 * BUTTON_PICTURE_PADDING
        text = button.text
        if button.kind == "key" and has_focus and self._focus.key_wait:
            text = tr("Press a button") if button.wants_pad else tr("Press a key")
        self._write_to_fit(text, (x + 6, y, width - 12, height), text_color, button.font_size)

    def _paint_field_frame(self, field: Widget) -> None:
        """What all fields have: a background, and their text on the left."""
        theme = self._theme
        has_focus = self._has_focus(field)
        self._paint_background(field, _mixed(theme.widget, theme.text, 0.08) if has_focus else theme.widget)
        if has_focus and not theme.focus_picture:
            self._shape(field.box, theme.accent, theme.radius, _FOCUS_OUTLINE)
        box = field.x + INSET, field.y, field.width, field.height
        self._write(field.text, box, _dimmed_if_disabled(field, theme.text), align=_LEFT)

    def _paint_toggle(self, toggle: Widget) -> None:
        theme = self._theme
        x = toggle.x + toggle.width - INSET - _TOGGLE_WIDTH
        y = toggle.y + toggle.height / 2 - _TOGGLE_HEIGHT / 2
        padding = (_TOGGLE_HEIGHT - _KNOB) / 2
        if toggle.is_on:
            color = _dimmed_if_disabled(toggle, theme.accent)
            knob_color = theme.on_accent
            knob_x = x + (_TOGGLE_WIDTH - _KNOB - padding)
        else:
            color = self._groove_color
            knob_color = theme.muted
            knob_x = x + padding
        self._shape((x, y, _TOGGLE_WIDTH, _TOGGLE_HEIGHT), color, _TOGGLE_HEIGHT / 2)
        self._shape((knob_x, y + padding, _KNOB, _KNOB), _dimmed_if_disabled(toggle, knob_color), _KNOB / 2)

    def _paint_slider(self, slider: Widget) -> None:
        theme = self._theme
        x, y, width, height = slider.value_box
        length = width - READOUT_WIDTH
        filled = length * slider.fraction
        middle = y + height / 2
        radius = _SLIDER_THICKNESS / 2
        top = middle - radius
        self._shape((x, top, length, _SLIDER_THICKNESS), self._groove_color, radius)
        self._shape((x, top, filled, _SLIDER_THICKNESS), _dimmed_if_disabled(slider, theme.accent), radius)
        knob = x + filled - _KNOB / 2, middle - _KNOB / 2, _KNOB, _KNOB
        self._shape(knob, _dimmed_if_disabled(slider, theme.text), _KNOB / 2)
        color = _dimmed_if_disabled(slider, theme.muted)
        self._write(slider.value_text, slider.value_box, color, theme.size * 0.8, _RIGHT)

    def _paint_choice(self, choice: Widget) -> None:
        theme = self._theme
        x, y, width, height = choice.value_box
        color = theme.accent if self._has_focus(choice) else _dimmed_if_disabled(choice, theme.muted)
        self._chevron(x + 6, y + height / 2, -1, color)
        self._chevron(x + width - 6, y + height / 2, 1, color)
        text_box = x + 20, y, width - 40, height
        self._write_to_fit(choice.value_text, text_box, _dimmed_if_disabled(choice, theme.text))

    def _paint_text_field(self, field: Widget) -> None:
        theme = self._theme
        x, y, width, height = field.value_box
        text = field.value_text
        text_color = _dimmed_if_disabled(field, theme.text)
        self._shape((x - 8, y + 6, width + 16, height - 12), self._groove_color, theme.radius * 0.6)
        self._canvas.clip = self._narrowed(self._canvas.clip, (x - 2, y, width + 4, height))
        if not self._has_focus(field):
            self._write(text, field.value_box, text_color, align=_LEFT)
            return

        caret = self._focus.caret
        place = len(text) - caret.letters_after
        before_caret = text[:place] + caret.composing
        caret_x = self._text_width(before_caret)
        x -= max(0, caret_x - width)  # a long text slides left, to keep the caret in view
        self._write(before_caret + text[place:], (x, y, width, height), text_color, align=_LEFT)
        underline_y = y + height - 12
        if caret.composing:
            start = self._text_width(text[:place])
            self._shape((x + start, underline_y, caret_x - start, 2), theme.accent)
        if caret.is_spelling:
            letter_width = self._text_width(before_caret[-1:] or "A")
            self._shape((x + max(caret_x - letter_width, 0), underline_y, letter_width, 3), theme.accent)
        else:
            self._shape((x + caret_x, y + 11, 2, height - 22), theme.accent)

    def _paint_background(self, control: Widget, fill: Rgba) -> None:
        theme = self._theme
        picture = theme.focus_picture if self._has_focus(control) else theme.widget_picture
        if picture:
            self._framed_picture(control.box, picture)
        else:
            self._shape(control.box, _dimmed_if_disabled(control, fill), theme.radius)

    def _has_focus(self, control: Widget) -> bool:
        return control.number == self._focus.number

    # From units to the canvas's pixels

    def _shape(self, box: Box, color: Rgba, radius: float = 0.0, outline: float = 0.0) -> None:
        outline_pixels = max(round(outline * self._scale), 1) if outline else 0
        self._canvas.shape(self._pixels(box), color, radius * self._scale, outline_pixels)

    def _chevron(self, x: float, y: float, direction: int, color: Rgba) -> None:
        """An arrowhead of two slanted strokes. `direction` is -1 for one that points left, or 1 for right."""
        scale = self._scale
        radius = _CHEVRON_THICKNESS / 2
        for side in (-1, 1):
            left = x - _CHEVRON_LENGTH / 2
            top = y + side * 3.6 - radius
            box = left * scale, top * scale, _CHEVRON_LENGTH * scale, _CHEVRON_THICKNESS * scale
            self._canvas.shape(box, color, radius * scale, angle=direction * side * math.pi / 4)

    def _framed_picture(self, box: Box, picture: Image) -> None:
        texture = resolve_texture(picture)
        self._canvas.picture(self._pixels(box), texture, _WHITE, self._theme.border, self._scale)

    def _write(
        self,
        text: Wording,
        box: Box,
        color: Rgba,
        font_size: float | None = None,
        align: float = _MIDDLE,
        wrap: float = 0.0,
    ) -> None:
        if text:
            lettering = Lettering(self._canvas, self._theme, self._scale)
            lettering.write(text, self._pixels(box), color, font_size, align, wrap)

    def _write_to_fit(self, text: Wording, box: Box, color: Rgba, font_size: float | None = None) -> None:
        """As `_write`, but smaller if the text would be wider than the box."""
        text_width, _ = self._layout.text_size(text, font_size, align=_MIDDLE)
        share = min(1, max(box[2] / max(text_width, 1), _SMALLEST_FIT))
        self._write(text, box, color, (font_size or self._theme.size) * share)

    def _text_width(self, text: str) -> float:
        width, _ = self._layout.text_size(text)
        return width

    def _narrowed(self, clip: Box, box: Box) -> Box:
        """The part of a clip, in pixels, that lies in a box."""
        x, y, width, height = self._pixels(box)
        clip_x, clip_y, clip_width, clip_height = clip
        left = max(x, clip_x)
        top = max(y, clip_y)
        right = min(x + width, clip_x + clip_width)
        bottom = min(y + height, clip_y + clip_height)
        return left, top, max(right - left, 0), max(bottom - top, 0)

    def _pixels(self, box: Box) -> Box:
        """Edges lie on whole pixels, so they are sharp at any scale. A thin box keeps at least one pixel."""
        x, y, width, height = box
        scale = self._scale
        return (
            round(x * scale),
            round(y * scale),
            max(round(width * scale), 1) if width > 0 else 0,
            max(round(height * scale), 1) if height > 0 else 0,
        )


def _mixed(color: Rgba, other: Rgba, share: float) -> Rgba:
    """A colour moved some way toward another. It keeps its own opacity."""
    channels = (start + (end - start) * share for start, end in zip(color[:3], other[:3], strict=True))
    return (*channels, color[3])


def _faded(color: Rgba, opacity: float) -> Rgba:
    return (*color[:3], color[3] * opacity)


def _dimmed_if_disabled(control: Widget, color: Rgba) -> Rgba:
    return color if control.enabled else _faded(color, _DISABLED_OPACITY)
