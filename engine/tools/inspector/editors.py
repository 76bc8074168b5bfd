"""A widget for each field of any component."""

import copy
import enum
import math
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import is_dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from slimgui import imgui

from engine.assets.loading import MODEL, load_model, resolve_texture
from engine.assets.primitives import PRIMITIVES
from engine.assets.texture import Texture
from engine.ecs.files import parse_toml
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import attributes, fields_of, parameters_of
from engine.ecs.reflect.shapes import ANY, Shape
from engine.errors import EngineError, require
from engine.features.animation import Playback
from engine.maths import quat
from engine.persistence.scenes.entity_keys import GONE, GONE_ID
from engine.persistence.scenes.toml import toml_value
from engine.tools.inspector.clips import clip_edits
from engine.tools.inspector.offers import Offers

UNCHANGED: Any = object()
MOST_CHOICES = 200
_DRAGS: dict[int, Any] = {2: imgui.drag_float2, 3: imgui.drag_float3, 4: imgui.drag_float4}


class Form:
    """`refuse` is told of a value that can't be had. With `whole`, attributes show as well as fields."""

    def __init__(self, offers: Offers, refuse: Callable[[Exception], object], *, whole: bool) -> None:
        self._offers, self._refuse, self._whole = offers, refuse, whole
        self._typed = self._search = ""

    def edits_of(self, record: Any) -> dict[str, Any]:
        """Draw an object's fields, and return those that the user has just changed."""
        try:
            shapes = {name: f.shape for name, f in fields_of(type(record)).items() if hasattr(record, name)}
        except EngineError:  # annotations that can't be resolved
            shapes = {}
        shapes |= {name: ANY for name in attributes(record) if self._whole and name not in shapes}
        edits = {}
        if isinstance(record, Playback):
            with suppress(EngineError):  # it has no model with clips yet
                edits = clip_edits(record)
                shapes = {name: shape for name, shape in shapes.items() if name not in ("clip", "time")}
        edits |= {n: self.widget(n, shape, getattr(record, n)) for n, shape in shapes.items() if n[0] != "_"}
        return {name: value for name, value in edits.items() if value is not UNCHANGED}

    def widget(self, name: str, shape: Shape, value: Any) -> Any:
        """Returns the new value, or UNCHANGED."""
        imgui.push_id(name)
        try:
            if shape.allows(kinds.ENTITY) and isinstance(value, int | None):
                return self._entity(name, shape, value)
            is_file = shape.allows(MODEL) or shape.allows(kinds.FILE) or shape.allows(Path)
            if is_file and isinstance(value, str | Path | None):
                return self._file(name, shape, value)
            if shape.optional and shape.options and None not in shape.choices:
                return self._optional(name, shape, value)
            return self._one_of(name, shape, value)
        except (EngineError, ValueError, TypeError) as error:  # a user's class may refuse in any way
            self._refuse(error)
            return UNCHANGED
        finally:
            imgui.pop_id()

    def _optional(self, name: str, shape: Shape, value: Any) -> Any:
        switched = imgui.checkbox(name if value is None else "##given", value is not None)[0]
        if value is None:
            return self._offers.first_value(shape) if switched else UNCHANGED
        imgui.same_line()
        new = self._one_of(name, shape, value)
        return None if switched else new

    def _one_of(self, name: str, shape: Shape, value: Any) -> Any:
        """Where a field takes several kinds of thing, a list chooses among them."""
        own, options = shape.option_for(value), shape.options
        if len(options) > 1 and any(each.form in ("record", "choice") for each in options):
            labels = [
                getattr(each.cls, "__name__", each.kind and each.kind.name) or each.form for each in options
            ]
            changed, at = imgui.combo(f"{name}##kind", options.index(own), labels)
            if changed and options[at] is not own:
                return self._offers.first_value(options[at])
        if is_dataclass(value) and not isinstance(value, type):
            edits = {}
            if imgui.tree_node(name):
                edits = self.edits_of(value)
                imgui.tree_pop()
            return apply_edits(value if self._whole else copy.copy(value), edits) if edits else UNCHANGED
        if own.kind is kinds.COLOR:
            return self._color(name, kinds.rgba(value))
        if isinstance(value, str) and own.form != "choice":
            return self.text(name, value)
        if found := _numbers(name, own, value):
            return found[1] if found[0] else UNCHANGED
        return self._as_toml(name, own, value)

    def _color(self, name: str, channels: Any) -> Any:
        """A swatch that opens a picker, and a field for "#rrggbb" or a name."""
        flags, width = (
            imgui.ColorEditFlags.NO_INPUTS | imgui.ColorEditFlags.ALPHA_BAR,
            imgui.calc_item_width(),
        )
        picked, new = imgui.color_edit4("##swatch", channels, flags)
        imgui.same_line(spacing=4)
        imgui.set_next_item_width(width - imgui.get_frame_height() - 4)
        digits = "".join(f"{round(each * 255):02x}" for each in channels[: 3 if channels[3] == 1 else 4])
        if (typed := self.text(name, f"#{digits}")) is not UNCHANGED:
            return kinds.rgba(f"#{typed}" if re.fullmatch(r"[0-9a-fA-F]{6,8}", typed) else typed)
        return tuple(round(min(max(each, 0), 1) * 255) / 255 for each in new) if picked else UNCHANGED

    def text(self, name: str, value: str) -> Any:
        """It counts once the field is left."""
        changed, typed = imgui.input_text(name, value, imgui.InputTextFlags.AUTO_SELECT_ALL)
        self._typed = typed if changed else self._typed
        return self._typed if imgui.is_item_deactivated_after_edit() else UNCHANGED

    def _as_toml(self, name: str, shape: Shape, value: Any) -> Any:
        """Lists and tables are typed as in a scene file."""
        try:
            require(not hasattr(value, "__len__") or len(value) <= 64, "it is too long")
            text = toml_value(self._offers.encoder.value(shape, value))
        except EngineError:
            imgui.label_text(name, repr(value)[:60])
            return UNCHANGED
        if (typed := self.text(name, text)) is UNCHANGED:
            return UNCHANGED
        return self._offers.decoder.value(shape, parse_toml(f"value = {typed}", name)["value"])

    def _entity(self, name: str, shape: Shape, value: int | None) -> Any:
        shown = self._offers.name_of(value) if value else GONE
        shown = shown if shown != GONE else "(none)" if value in (None, GONE_ID) else f"entity {value}"
        none = [("(none)", None)] * shape.optional
        return self._choose(name, shown, lambda: [*none, *self._offers.named().items()])

    def _file(self, name: str, shape: Shape, value: str | Path | None) -> Any:
        def choices() -> Iterable[tuple[str, Any]]:
            yield from [("(none)", None)] * shape.optional
            yield from ((each, each) for each in PRIMITIVES if shape.allows(MODEL))
            for path in self._offers.files_for(shape, value):
                shown = path.relative_to(self._offers.folder).as_posix()
                yield shown, path if shape.allows(Path) else kinds.file_path(path)

        return self._choose(name, os.path.basename(value or "(none)"), choices)

    def _choose(self, name: str, shown: str, choices: Callable[[], Iterable[tuple[str, Any]]]) -> Any:
        chosen = UNCHANGED
        if imgui.begin_combo(name, shown, imgui.ComboFlags.HEIGHT_LARGE):
            chosen = self.search(choices())
            imgui.end_combo()
        return chosen

    def search(self, choices: Iterable[tuple[str, Any]]) -> Any:
        """In a popup: a list that typing narrows, and whose best match Return takes."""
        if imgui.is_window_appearing():
            self._search = ""
            imgui.set_keyboard_focus_here()
        self._search = imgui.input_text_with_hint("##search", "search", self._search)[1]
        words = self._search.strip().casefold()
        found = [*islice((each for each in choices if words in each[0].casefold()), MOST_CHOICES)]
        found.sort(key=lambda each: (each[0].casefold() != words, not each[0].casefold().startswith(words)))
        clicked = [value for at, (label, value) in enumerate(found) if imgui.selectable(f"{label}##{at}")[0]]
        if found and words and imgui.is_key_pressed(imgui.Key.KEY_ENTER):
            clicked = [found[0][1]]
        if clicked or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            imgui.close_current_popup()
        return clicked[0] if clicked else UNCHANGED


def apply_edits(record: Any, edits: dict[str, Any]) -> Any:
    """The edited object, or a new one if it is frozen. A value that it refuses changes nothing."""
    for name, value in edits.items():
        field = fields_of(type(record)).get(name) if isinstance(value, str) else None
        if field and field.shape.allows(MODEL):
            load_model(value)
        elif field and field.shape.allows(Texture):
            resolve_texture(value)
    if is_dataclass(record) and not isinstance(record, type):
        checked = replace(
            record, **{name: value for name, value in edits.items() if name in parameters_of(type(record))}
        )
        if record.__dataclass_params__.frozen:  # type: ignore[attr-defined]
            return checked
    for name, value in edits.items():
        require(not isinstance(record, tuple), "a named tuple can't be edited")
        setattr(record, name, value)
    return record


def _numbers(name: str, shape: Shape, value: Any) -> tuple[bool, Any] | None:
    """Whether it changed and its new value, for whatever is dragged, ticked or picked."""
    if shape.form == "choice" or isinstance(value, enum.Enum):
        choices = [*(shape.choices if shape.form == "choice" else value.__class__)]
        labels = [str(getattr(each, "name", each)) or "(none)" for each in choices]
        changed, at = imgui.combo(name, choices.index(value) if value in choices else -1, labels)
        return changed, choices[at]
    if shape.kind is kinds.QUAT:
        angles = [round(math.degrees(angle), 9) + 0.0 for angle in quat.to_yaw_pitch_roll(quat.of(value))]
        changed, new = _dragged("yaw pitch roll", angles, 0.5, "%.1f°")
        return changed, quat.yaw_pitch_roll(*map(math.radians, new))
    if isinstance(value, bool | np.bool_):
        return imgui.checkbox(name, bool(value))
    if (
        isinstance(value, int | np.integer)
        and shape.kind in (kinds.INTEGER, None)
        and abs(int(value)) < 1 << 31
    ):
        return imgui.drag_int(name, int(value), 0.2)
    if isinstance(value, int | float | np.number):
        unit, speed, style = (math.pi / 180, 0.5, "%.1f°") if shape.is_angle else (1.0, 0.02, "%.5g")
        changed, number = imgui.drag_float(name, float(value) / unit, speed, format=style)
        return changed, _from_single(number) * unit
    if (
        isinstance(value, tuple | list | np.ndarray)
        and getattr(value, "ndim", 1) == 1
        and len(value) in _DRAGS
        and all(isinstance(v, int | float | np.floating) for v in value)
        and (shape.kind.width if shape.kind else all(p.kind is kinds.NUMBER for p in shape.parts))
    ):
        changed, new = _dragged(name, [*map(float, value)], 0.02, "%.5g")
        return changed, np.array(new) if isinstance(value, np.ndarray) else type(value)(new)
    return None


def _dragged(name: str, values: list[float], speed: float, style: str) -> tuple[bool, list[float]]:
    """ImGui holds float32, so those that were left alone keep their own digits."""
    changed, shown = _DRAGS[len(values)](name, tuple(values), speed, format=style)
    pairs = zip(values, shown, strict=True)
    return changed, [old if np.float32(old) == new else _from_single(new) for old, new in pairs]


def _from_single(number: float) -> float:
    return float(str(np.float32(number)))
