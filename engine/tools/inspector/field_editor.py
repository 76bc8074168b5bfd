"""A widget for each field of any component or resource, chosen by the field's annotation."""

import copy
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
from slimgui import imgui

from engine.assets.geometry import Geometry
from engine.assets.loading import MODEL
from engine.assets.primitives import PRIMITIVES
from engine.assets.texture import RenderTexture, Texture
from engine.ecs.files import parse_toml
from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import FieldValue, Instance
from engine.ecs.reflect.field_values import FIELD_VALUES
from engine.ecs.reflect.fields import attributes, fields_of
from engine.ecs.reflect.kinds import GONE_ID
from engine.ecs.reflect.shapes import ANY, Shape
from engine.errors import EngineError, require
from engine.features.animation import Playback
from engine.graphics.components.mesh import Mesh
from engine.persistence.scenes.entity_keys import GONE
from engine.persistence.scenes.toml import toml_value
from engine.tools.inspector.apply import apply_edits
from engine.tools.inspector.choices import FieldChoices
from engine.tools.inspector.clips import CLIP_FIELDS, edit_clip
from engine.tools.inspector.nodes import HiddenNodesWidget, still_hidden
from engine.tools.inspector.number_widgets import number_widget
from engine.tools.inspector.widgets import id_scope

UNCHANGED: FieldValue = object()
"""What a widget returns in a frame in which the user hasn't changed it. None is a value like any other."""
LabelledValues: TypeAlias = Iterable[tuple[str, FieldValue]]

_NONE_LABEL = "(none)"
_MAX_SEARCH_RESULTS = 200
_MAX_EDITABLE_ITEMS = 64
_MAX_EDITABLE_NUMBERS = 1024
_MAX_REPR_LENGTH = 60
_SWATCH_GAP = 4
_ITEM_LABEL_WIDTH = 2
"""The room beside each line of a list, in font sizes."""


class FieldEditor:
    """Draws an object's fields. Each method that draws one returns its new value, or UNCHANGED.

    `on_error` is told when the user enters a value that is refused. `live` is for the objects of a running
    game: attributes that aren't fields show too, and a nested record is edited in place, not as a copy.
    """

    def __init__(self, choices: FieldChoices, on_error: Callable[[Exception], object], *, live: bool) -> None:
        self._choices = choices
        self._on_error = on_error
        self._is_live = live
        self._hidden_nodes = HiddenNodesWidget()
        self._typed_text = ""
        self._search_text = ""

    def edit(self, record: Instance) -> dict[str, FieldValue]:
        """Draw an object's fields, and return those that the user has just changed."""
        shapes = self._shapes_of(record)
        edits: dict[str, FieldValue] = {}
        if isinstance(record, Playback):
            with suppress(EngineError):  # it has no model with clips yet
                edits = edit_clip(record)
                shapes = {name: shape for name, shape in shapes.items() if name not in CLIP_FIELDS}
        for name, shape in shapes.items():
            if name.startswith("_"):
                continue
            if name == "hide" and isinstance(record, Mesh):
                hidden = self._hidden_nodes.edit(record)
                new_value = UNCHANGED if hidden is None else hidden
            else:
                new_value = self._field(name, shape, getattr(record, name))
            if new_value is not UNCHANGED:
                edits[name] = new_value
        if "model" in edits and isinstance(record, Mesh) and record.hide:
            edits["hide"] = still_hidden(record.hide, edits["model"])
        return edits

    def _shapes_of(self, record: Instance) -> dict[str, Shape]:
        try:
            fields = fields_of(type(record))
        except EngineError:  # its annotations can't be resolved
            fields = {}
        shapes = {name: field.shape for name, field in fields.items() if hasattr(record, name)}
        if self._is_live:
            for name in attributes(record):
                shapes.setdefault(name, ANY)
        return shapes

    def _field(self, name: str, shape: Shape, value: FieldValue) -> FieldValue:
        is_file = shape.allows(MODEL) or shape.allows(kinds.FILE) or shape.allows(Path)
        try:
            with id_scope(name):
                if shape.allows(kinds.ENTITY) and isinstance(value, int | None):
                    return self._entity(name, shape, value)
                if is_file and isinstance(value, str | Path | None):
                    return self._file(name, shape, value)
                if shape.optional and shape.options and None not in shape.choices:
                    return self._optional(name, shape, value)
                return self._union(name, shape, value)
        except (EngineError, ValueError, TypeError) as error:  # a user's class may refuse in any way
            self._on_error(error)
            return UNCHANGED

    def _optional(self, name: str, shape: Shape, value: FieldValue) -> FieldValue:
        """A checkbox switches between None and a value."""
        if value is None:
            was_ticked, _ = imgui.checkbox(name, False)
            return self._choices.initial_value(shape) if was_ticked else UNCHANGED
        was_cleared, _ = imgui.checkbox("##given", True)
        imgui.same_line()
        new_value = self._union(name, shape, value)
        return None if was_cleared else new_value

    def _union(self, name: str, shape: Shape, value: FieldValue) -> FieldValue:
        """Where a field takes several types, a list above the value's own widget chooses among them."""
        current = shape.option_for(value)
        options = shape.options
        if len(options) > 1 and any(option.form in ("record", "choice") for option in options):
            labels = [_type_label(option) for option in options]
            changed, chosen = imgui.combo(f"{name}##kind", options.index(current), labels)
            if changed and options[chosen] is not current:
                return self._choices.initial_value(options[chosen])
            if _is_one_word(current):
                return UNCHANGED
        return self._value(name, current, value)

    def _value(self, name: str, shape: Shape, value: FieldValue) -> FieldValue:
        if shape.kind is FIELD_VALUES:
            return self._as_toml(name, shape, value)
        if (
            _is_list_of_records(shape)
            and isinstance(value, list | tuple)
            and len(value) <= _MAX_EDITABLE_ITEMS
        ):
            return self._records(name, shape.parts[0], value)
        if is_dataclass(value) and not isinstance(value, type):
            return self._nested_record(name, value)
        if shape.kind is kinds.COLOR:
            return self._color(name, kinds.rgba(value))
        if isinstance(value, str) and shape.form != "choice":
            return self.text(name, value)
        result = number_widget(name, shape, value)
        if result is None:
            return self._as_toml(name, shape, value)
        return result.value if result.changed else UNCHANGED

    def _nested_record(self, name: str, record: Instance) -> FieldValue:
        if not imgui.tree_node(name):
            return UNCHANGED
        edits = self.edit(record)
        imgui.tree_pop()
        if not edits:
            return UNCHANGED
        return apply_edits(record if self._is_live else copy.copy(record), edits)

    def _records(self, name: str, item_shape: Shape, records: Sequence[FieldValue]) -> FieldValue:
        """A line of TOML for each. Emptying a line removes its record, and the last line adds one."""
        if not imgui.tree_node(f"{name} ({len(records)})###{name}"):
            return UNCHANGED
        try:
            require(all(map(_is_short, records)), "it is too long")
            lines = [toml_value(self._choices.encoder.value(item_shape, record)) for record in records]
        except EngineError:  # what a scene can't hold is only shown
            for index, record in enumerate(records):
                imgui.label_text(str(index), repr(record)[:_MAX_REPR_LENGTH])
            imgui.tree_pop()
            return UNCHANGED
        imgui.push_item_width(-_ITEM_LABEL_WIDTH * imgui.get_font_size())
        typed_lines = [self.text(str(index), line) for index, line in enumerate(lines)]
        typed_lines.append(self.text("add", ""))
        imgui.pop_item_width()
        imgui.tree_pop()
        for index, typed in enumerate(typed_lines):
            if typed is not UNCHANGED:
                replacement = [self._parsed(name, item_shape, typed)] if typed.strip() else []
                edited = [*records[:index], *replacement, *records[index + 1 :]]
                return tuple(edited) if isinstance(records, tuple) else edited
        return UNCHANGED

    def _color(self, name: str, channels: tuple[float, ...]) -> FieldValue:
        """A swatch that opens a picker, and a field for "#rrggbb" or a name."""
        red, green, blue, alpha = channels
        full_width = imgui.calc_item_width()
        flags = imgui.ColorEditFlags.NO_INPUTS | imgui.ColorEditFlags.ALPHA_BAR
        was_picked, picked = imgui.color_edit4("##swatch", (red, green, blue, alpha), flags)
        imgui.same_line(spacing=_SWATCH_GAP)
        imgui.set_next_item_width(full_width - imgui.get_frame_height() - _SWATCH_GAP)
        shown_channels = channels[:3] if alpha == 1 else channels
        digits = "".join(f"{round(channel * 255):02x}" for channel in shown_channels)
        typed = self.text(name, f"#{digits}")
        if typed is not UNCHANGED:
            lacks_hash = re.fullmatch(r"[0-9a-fA-F]{6,8}", typed)
            return kinds.rgba(f"#{typed}" if lacks_hash else typed)
        if was_picked:
            return tuple(round(min(max(channel, 0), 1) * 255) / 255 for channel in picked)
        return UNCHANGED

    def text(self, name: str, value: str) -> FieldValue:
        """A text field. What is typed counts as a change only once the user leaves it."""
        changed, typed = imgui.input_text(name, value, imgui.InputTextFlags.AUTO_SELECT_ALL)
        if changed:
            self._typed_text = typed
        return self._typed_text if imgui.is_item_deactivated_after_edit() else UNCHANGED

    def _as_toml(self, name: str, shape: Shape, value: FieldValue) -> FieldValue:
        """Lists and tables are typed as in a scene file. What a scene can't hold is only shown."""
        try:
            require(_is_short(value), "it is too long")
            text = toml_value(self._choices.encoder.value(shape, value))
        except EngineError:
            is_table = isinstance(value, np.ndarray) and value.ndim > 1
            imgui.label_text(name, f"{len(value):,} rows" if is_table else repr(value)[:_MAX_REPR_LENGTH])
            return UNCHANGED
        typed = self.text(name, text)
        if typed is UNCHANGED:
            return UNCHANGED
        return self._parsed(name, shape, typed)

    def _parsed(self, name: str, shape: Shape, typed: str) -> FieldValue:
        return self._choices.decoder.value(shape, parse_toml(f"value = {typed}", name)["value"])

    def _entity(self, name: str, shape: Shape, entity: int | None) -> FieldValue:
        def options() -> LabelledValues:
            if shape.optional:
                yield _NONE_LABEL, None
            yield from self._choices.named_entities().items()

        return self._searchable_combo(name, self._entity_label(entity), options())

    def _entity_label(self, entity: int | None) -> str:
        name = self._choices.name_of(entity) if entity else GONE
        if name != GONE:
            return name
        return _NONE_LABEL if entity in (None, GONE_ID) else f"entity {entity}"

    def _file(self, name: str, shape: Shape, file: str | Path | None) -> FieldValue:
        label = os.path.basename(file or _NONE_LABEL)
        return self._searchable_combo(name, label, self._file_options(shape, file))

    def _file_options(self, shape: Shape, file: str | Path | None) -> Iterator[tuple[str, FieldValue]]:
        """This is a generator so that the folder is listed only while the combo is open."""
        if shape.optional:
            yield _NONE_LABEL, None
        if shape.allows(MODEL):
            for primitive in PRIMITIVES:
                yield primitive, primitive
        for path in self._choices.files_for(shape, file):
            label = path.relative_to(self._choices.folder).as_posix()
            yield label, path if shape.allows(Path) else kinds.file_path(path)

    def _searchable_combo(self, name: str, label: str, options: LabelledValues) -> FieldValue:
        if not imgui.begin_combo(name, label, imgui.ComboFlags.HEIGHT_LARGE):
            return UNCHANGED
        chosen = self.search_list(options)
        imgui.end_combo()
        return chosen

    def search_list(self, options: LabelledValues) -> FieldValue:
        """Fill the open popup with a list that typing narrows. Return takes its best match."""
        if imgui.is_window_appearing():
            self._search_text = ""
            imgui.set_keyboard_focus_here()
        _, self._search_text = imgui.input_text_with_hint("##search", "search", self._search_text)
        query = self._search_text.strip().casefold()
        matches = _best_matches(options, query)
        chosen = UNCHANGED
        for index, (label, value) in enumerate(matches):
            was_clicked, _ = imgui.selectable(f"{label}##{index}")
            if was_clicked:
                chosen = value
        if matches and query and imgui.is_key_pressed(imgui.Key.KEY_ENTER):
            _, chosen = matches[0]
        if chosen is not UNCHANGED or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            imgui.close_current_popup()
        return chosen


def _is_short(value: FieldValue) -> bool:
    """Whether it can be written as TOML in every frame. A Texture or a Geometry may take seconds."""
    if isinstance(value, Texture) and not isinstance(value, RenderTexture):
        return _is_short(value.pixels)
    if isinstance(value, Geometry):
        return _is_short(value.positions)
    if isinstance(value, np.ndarray):
        return value.size <= _MAX_EDITABLE_NUMBERS and (not value.ndim or len(value) <= _MAX_EDITABLE_ITEMS)
    if is_dataclass(value) and not isinstance(value, type):
        parts = [getattr(value, name, None) for name in value.__dataclass_fields__]
        return all(_is_short(part) for part in parts if isinstance(part, Texture | Geometry | np.ndarray))
    return not hasattr(value, "__len__") or len(value) <= _MAX_EDITABLE_ITEMS


def _is_list_of_records(shape: Shape) -> bool:
    return shape.form == "items" and not shape.fixed and [part.form for part in shape.parts] == ["record"]


def _is_one_word(option: Shape) -> bool:
    """Such as the "auto" of `float | Literal["auto"]`. Once it is chosen, there is nothing more to edit."""
    return option.form == "choice" and len(option.choices) == 1


def _type_label(option: Shape) -> str:
    if _is_one_word(option):
        return str(option.choices[0])
    kind_name = option.kind.name if option.kind else None
    return getattr(option.cls, "__name__", kind_name) or option.form


def _best_matches(options: LabelledValues, query: str) -> list[tuple[str, FieldValue]]:
    """The options whose labels contain the query: an exact match first, then those that start with it."""

    def rank(option: tuple[str, FieldValue]) -> tuple[bool, bool]:
        label = option[0].casefold()
        return label != query, not label.startswith(query)

    matches = ((label, value) for label, value in options if query in label.casefold())
    return sorted(islice(matches, _MAX_SEARCH_RESULTS), key=rank)
