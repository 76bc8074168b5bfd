"""Drawing a tree of widgets on a canvas. Lengths are in the theme's units."""

import math
from collections.abc import Hashable
from typing import TypeAlias

from engine import World, tr
from engine.plugin import Box, Canvas, Rgba, new_canvas

from .brush import BLACK, LEFT, RIGHT, WHITE, Brush, faded, inset, mixed
from .caret import runs_leftward
from .focus import Focus
from .layout import BUTTON_PICTURE_PADDING, BUTTON_TEXT_MARGIN, ScreenLayout
from .marks import LineMark, PictureMark, ShapeMark, TextMark
from .slot_painting import paint_slots
from .widget import FIELDS, INSET, READOUT_WIDTH, Widget, content_of

Pieces: TypeAlias = dict[Hashable, Canvas]
"""The picture of each widget without its children, by all that it depends on, apart from the theme."""

_DISABLED_OPACITY = 0.4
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
_TEXT_GAP = 14
"""The least gap between a field's text and its value."""
_TAB_INSET = 4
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
        self.clips: dict[Widget, Box] = {}
        """Each widget that it has come to, with the pixels that it was cut to."""
        self._earlier_pieces = earlier_pieces
        self._world = world
        self._layout = layout
        self._focus = focus
        self._ruler = Brush(layout.canvas, layout.theme, layout.scale)
        """It only converts boxes to pixels."""
        self._brush = self._ruler
        """That of the piece that is being painted."""
        self._theme = layout.theme
        self._scale = layout.scale
        self._groove_color = mixed(self._theme.widget, BLACK, 0.45)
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
            "tabs": self._paint_tabs,
            "slots": self._paint_slots,
            "area": self._paint_area,
        }

    def paint(self, widget: Widget, clip: Box | None = None) -> None:
        """Draw a widget and its children on the layout's canvas, cut to `clip`, which is in pixels."""
        clip = clip or self._layout.canvas.clip
        self.clips[widget] = clip
        if widget.kind in self._paint_by_kind:
            shows_focus = self._has_focus(widget) and widget.kind not in ("slots", "area")
            focus_look = self._focus.control_look if shows_focus else None
            place = widget.box, widget.wrap, widget.scrolled, widget.content_height, clip, self._scale
            key = content_of(widget), place, focus_look
            piece = self._earlier_pieces.get(key) or self._paint_piece(widget, clip)
            self.pieces[key] = piece
            self._layout.canvas.include(piece)
        if widget.children and self._ruler.is_within(widget.box, clip):
            if widget.kind == "scroll":
                clip = self._ruler.narrowed(clip, widget.box)
            for child in widget.children:
                self.paint(child, clip)

    def _paint_piece(self, widget: Widget, clip: Box) -> Canvas:
        """Each is painted as if from left to right, and the brush mirrors that."""
        brush = Brush(new_canvas(self._world), self._theme, self._scale)
        brush.canvas.clip = clip
        if widget.is_mirrored and widget.kind not in ("slots", "area"):
            brush.mirror = widget.center[0]
        self._brush = brush
        if brush.is_within(widget.box, clip):
            if widget.kind in FIELDS:
                self._paint_field_frame(widget)
            self._paint_by_kind[widget.kind](widget)
        return brush.canvas

    # Containers, and widgets that only show

    def _paint_panel(self, panel: Widget) -> None:
        theme = self._theme
        radius = theme.radius * _PANEL_ROUNDNESS
        if theme.panel_picture:
            self._brush.framed_picture(panel.box, theme.panel_picture)
            return
        x, y, width, height = panel.box
        shadow_color = (0, 0, 0, _SHADOW_OPACITY * theme.panel[3])
        for spread in _SHADOW_SPREADS:
            shadow = x - spread, y - spread + _SHADOW_DROP, width + 2 * spread, height + 2 * spread
            self._brush.shape(shadow, shadow_color, radius + spread)
        self._brush.shape(panel.box, theme.panel, radius)
        self._brush.shape(panel.box, faded(theme.text, 0.1), radius, outline=1)

    def _paint_scroll(self, scroll: Widget) -> None:
        if scroll.overflows:
            x = scroll.x + scroll.width - _SCROLLBAR_THICKNESS
            height = scroll.height
            thumb_length = max(height * height / scroll.content_height, _SHORTEST_SCROLL_THUMB)
            thumb_top = scroll.y + (height - thumb_length) * scroll.scrolled / (
                scroll.content_height - height
            )
            self._brush.shape((x, scroll.y, _SCROLLBAR_THICKNESS, height), self._groove_color, radius=4)
            self._brush.shape((x, thumb_top, _SCROLLBAR_THICKNESS, thumb_length), self._theme.muted, radius=4)

    def _paint_label(self, label: Widget) -> None:
        color = label.color or self._theme.text
        font_size = (label.font_size or self._theme.size) * label.font_share
        self._brush.write(label.text, label.box, color, font_size, label.align, label.wrap)

    def _paint_picture(self, picture: Widget) -> None:
        assert picture.picture is not None and picture.color is not None
        self._brush.picture(picture.box, picture.picture, picture.color)

    def _paint_bar(self, bar: Widget) -> None:
        color = bar.color or self._theme.accent
        if bar.text:
            color = mixed(color, BLACK, 0.35)  # so that the text can be read on it
        self._brush.shape(bar.box, self._theme.widget, _BAR_RADIUS)
        self._brush.shape((bar.x, bar.y, bar.width * bar.fraction, bar.height), color, _BAR_RADIUS)
        self._brush.write_to_fit(bar.text, bar.box, self._theme.text, bar.font_size)

    # Controls

    def _paint_button(self, button: Widget) -> None:
        theme = self._theme
        has_focus = self._has_focus(button)
        if has_focus and button.enabled:
            fill = mixed(theme.accent, BLACK, 0.2) if self._focus.held else theme.accent
            text_color = theme.on_accent
        else:
            fill = theme.widget
            text_color = _dimmed_if_disabled(button, button.color or theme.text)
        self._paint_background(button, fill)
        if has_focus and not button.enabled:
            self._brush.shape(
                button.box, _dimmed_if_disabled(button, theme.accent), theme.radius, _FOCUS_OUTLINE
            )

        x, y, width, height = button.box
        if button.picture:
            picture_width, picture_height = button.picture_size
            box = x + (width - picture_width) / 2, y + BUTTON_PICTURE_PADDING, picture_width, picture_height
            self._brush.picture(box, button.picture, _dimmed_if_disabled(button, WHITE))
            y = y + picture_height + BUTTON_PICTURE_PADDING
            height = height - picture_height - 1.5 * BUTTON_PICTURE_PADDING
        text = button.text
        if button.kind == "key" and has_focus and self._focus.key_wait:
            text = tr("Press a button") if button.wants_pad else tr("Press a key")
        text_box = x + BUTTON_TEXT_MARGIN, y, width - 2 * BUTTON_TEXT_MARGIN, height
        self._brush.write_to_fit(text, text_box, text_color, button.font_size)

    def _paint_field_frame(self, field: Widget) -> None:
        """What all fields have: a background, and their text on the left."""
        theme = self._theme
        has_focus = self._has_focus(field)
        self._paint_background(field, mixed(theme.widget, theme.text, 0.08) if has_focus else theme.widget)
        if has_focus and not theme.focus_picture:
            self._brush.shape(field.box, theme.accent, theme.radius, _FOCUS_OUTLINE)
        value_width = _TOGGLE_WIDTH if field.kind == "toggle" else field.value_box[2]
        box = field.x + INSET, field.y, field.width - 2 * INSET - value_width - _TEXT_GAP, field.height
        self._brush.write_to_fit(field.text, box, _dimmed_if_disabled(field, theme.text), align=LEFT)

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
        self._brush.shape((x, y, _TOGGLE_WIDTH, _TOGGLE_HEIGHT), color, _TOGGLE_HEIGHT / 2)
        self._brush.shape(
            (knob_x, y + padding, _KNOB, _KNOB), _dimmed_if_disabled(toggle, knob_color), _KNOB / 2
        )

    def _paint_slider(self, slider: Widget) -> None:
        theme = self._theme
        x, y, width, height = slider.value_box
        length = width - READOUT_WIDTH
        filled = length * slider.fraction
        middle = y + height / 2
        radius = _SLIDER_THICKNESS / 2
        top = middle - radius
        self._brush.shape((x, top, length, _SLIDER_THICKNESS), self._groove_color, radius)
        self._brush.shape(
            (x, top, filled, _SLIDER_THICKNESS), _dimmed_if_disabled(slider, theme.accent), radius
        )
        knob = x + filled - _KNOB / 2, middle - _KNOB / 2, _KNOB, _KNOB
        self._brush.shape(knob, _dimmed_if_disabled(slider, theme.text), _KNOB / 2)
        color = _dimmed_if_disabled(slider, theme.muted)
        self._brush.write(slider.value_text, slider.value_box, color, theme.size * 0.8, RIGHT)

    def _paint_choice(self, choice: Widget) -> None:
        theme = self._theme
        x, y, width, height = choice.value_box
        color = theme.accent if self._has_focus(choice) else _dimmed_if_disabled(choice, theme.muted)
        self._chevron(x + 6, y + height / 2, -1, color)
        self._chevron(x + width - 6, y + height / 2, 1, color)
        text_box = x + 20, y, width - 40, height
        self._brush.write_to_fit(choice.chosen, text_box, _dimmed_if_disabled(choice, theme.text))

    def _paint_text_field(self, field: Widget) -> None:
        theme = self._theme
        x, y, width, height = field.value_box
        text = field.value_text
        text_color = _dimmed_if_disabled(field, theme.text)
        self._brush.shape((x - 8, y + 6, width + 16, height - 12), self._groove_color, theme.radius * 0.6)
        canvas = self._brush.canvas
        canvas.clip = self._brush.narrowed(canvas.clip, (x - 2, y, width + 4, height))
        # What is typed runs in its own direction, whichever the screen's is.
        x, _, _, _ = field.reflected(field.value_box)
        self._brush.mirror = x + width / 2 if runs_leftward(text, field.is_mirrored) else None
        if not self._has_focus(field):
            self._brush.write(text, (x, y, width, height), text_color, align=LEFT)
            return

        caret = self._focus.caret
        place = len(text) - caret.letters_after
        before_caret = text[:place] + caret.composing
        caret_x = self._text_width(before_caret)
        x -= max(0, caret_x - width)  # a long text slides left, to keep the caret in view
        self._brush.write(before_caret + text[place:], (x, y, width, height), text_color, align=LEFT)
        underline_y = y + height - 12
        if caret.composing:
            start = self._text_width(text[:place])
            self._brush.shape((x + start, underline_y, caret_x - start, 2), theme.accent)
        if caret.is_spelling:
            letter_width = self._text_width(before_caret[-1:] or "A")
            self._brush.shape(
                (x + max(caret_x - letter_width, 0), underline_y, letter_width, 3), theme.accent
            )
        else:
            self._brush.shape((x + caret_x, y + 11, 2, height - 22), theme.accent)

    def _paint_tabs(self, tabs: Widget) -> None:
        theme = self._theme
        self._brush.shape(tabs.box, self._groove_color, theme.radius)
        width = tabs.width / len(tabs.options)
        for index, title in enumerate(tabs.options):
            box = inset((tabs.x + index * width, tabs.y, width, tabs.height), _TAB_INSET)
            color = theme.muted
            if index == tabs.selected:
                is_lit = self._has_focus(tabs) and tabs.enabled
                color = theme.on_accent if is_lit else theme.accent
                picture = theme.focus_picture if is_lit else theme.widget_picture
                if picture:
                    self._brush.framed_picture(box, picture)
                else:
                    self._brush.shape(box, theme.accent if is_lit else theme.widget, theme.radius * 0.7)
            x, y, _, height = box
            text_box = x + _TAB_INSET, y, width - 4 * _TAB_INSET, height
            self._brush.write_to_fit(title, text_box, _dimmed_if_disabled(tabs, color))

    def _paint_slots(self, slots: Widget) -> None:
        paint_slots(self._brush, slots)

    def _paint_area(self, area: Widget) -> None:
        brush = self._brush
        brush.canvas.clip = brush.narrowed(brush.canvas.clip, area.box)
        for mark in area.marks:
            match mark:
                case ShapeMark(box=(x, y, width, height)):
                    brush.shape(
                        (area.x + x, area.y + y, width, height), mark.color, mark.radius, mark.outline
                    )
                case PictureMark(box=(x, y, width, height)):
                    brush.picture((area.x + x, area.y + y, width, height), mark.texture, mark.color)
                case LineMark(start=(x, y), end=(end_x, end_y)):
                    end = area.x + end_x, area.y + end_y
                    brush.line((area.x + x, area.y + y), end, mark.width, mark.color)
                case TextMark(position=(x, y)):
                    spot = area.x + x, area.y + y, 0.0, 0.0
                    brush.write(mark.text, spot, mark.color or self._theme.text, mark.font_size, mark.align)

    def _paint_background(self, control: Widget, fill: Rgba) -> None:
        theme = self._theme
        picture = theme.focus_picture if self._has_focus(control) else theme.widget_picture
        if picture:
            self._brush.framed_picture(control.box, picture)
        else:
            self._brush.shape(control.box, _dimmed_if_disabled(control, fill), theme.radius)

    def _has_focus(self, control: Widget) -> bool:
        return control.number == self._focus.number

    def _chevron(self, x: float, y: float, direction: int, color: Rgba) -> None:
        """An arrowhead of two slanted strokes. `direction` is -1 for one that points left, or 1 for right."""
        for side in (-1, 1):
            angle = direction * side * math.pi / 4
            self._brush.stroke((x, y + side * 3.6), _CHEVRON_LENGTH, _CHEVRON_THICKNESS, angle, color)

    def _text_width(self, text: str) -> float:
        width, _ = self._layout.text_size(text)
        return width


def _dimmed_if_disabled(control: Widget, color: Rgba) -> Rgba:
    return color if control.enabled else faded(color, _DISABLED_OPACITY)
