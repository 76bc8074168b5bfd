"""A widget for each field of any component."""

import enum
import math
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
from slimgui import imgui

from engine.animation.animator import Playback
from engine.assets.loading import MODEL, load_model, resolve_texture
from engine.assets.texture import Texture
from engine.errors import EngineError, require
from engine.inspector.clips import clip_edits
from engine.maths import quat
from engine.reflect import kinds
from engine.reflect.fields import attributes, fields_of
from engine.reflect.shapes import ANY, Shape

_DRAGS: dict[int, Any] = {2: imgui.drag_float2, 3: imgui.drag_float3, 4: imgui.drag_float4}
_UNCHANGED = object()


def edits_of(record: Any) -> dict[str, Any]:
    """Draw an object's fields, and return those that the user has just changed."""
    try:
        shapes = {
            name: field.shape for name, field in fields_of(type(record)).items() if hasattr(record, name)
        }
    except EngineError:  # annotations that can't be resolved
        shapes = {}
    shapes |= {name: ANY for name in attributes(record) if name[0] != "_" and name not in shapes}
    own, skipped = (clip_edits(record), ("clip", "time")) if isinstance(record, Playback) else ({}, ())
    shown = {name: shape for name, shape in shapes.items() if name[0] != "_" and name not in skipped}
    edits = {name: _widget(name, shape, getattr(record, name)) for name, shape in shown.items()}
    return own | {name: value for name, value in edits.items() if value is not _UNCHANGED}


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
            record, **{name: value for name, value in edits.items() if name in fields_of(type(record))}
        )
        if record.__dataclass_params__.frozen:  # type: ignore[attr-defined]
            return checked
    for name, value in edits.items():
        require(not isinstance(record, tuple), "a named tuple can't be edited")
        setattr(record, name, value)
    return record


def _widget(name: str, shape: Shape, value: Any) -> Any:
    shape = shape.option_for(value)
    kind, changed, new = shape.kind, False, value
    if is_dataclass(value) and not isinstance(value, type):
        edits = {}
        if imgui.tree_node(name):
            edits = edits_of(value)
            imgui.tree_pop()
        return apply_edits(value, edits) if edits else _UNCHANGED
    if value is None:
        imgui.label_text(name, "None")
    elif shape.form == "choice" or isinstance(value, enum.Enum):
        choices = [*(shape.choices if shape.form == "choice" else value.__class__)]
        changed, at = imgui.combo(
            name,
            choices.index(value) if value in choices else -1,
            [str(getattr(c, "name", c)) for c in choices],
        )
        new = choices[at]
    elif kind is kinds.COLOR:
        changed, new = imgui.color_edit4(name, kinds.rgba(value))  # type: ignore[arg-type]
    elif kind is kinds.QUAT:
        angles = tuple(math.degrees(angle) + 0.0 for angle in quat.to_angles(quat.of(value)))
        changed, new = _DRAGS[3]("yaw pitch roll", angles, 0.5, format="%.1f")
        new = quat.from_angles(*map(math.radians, new))
    elif isinstance(value, bool | np.bool_):
        changed, new = imgui.checkbox(name, bool(value))
    elif isinstance(value, int | np.integer) and kind is not kinds.NUMBER and abs(int(value)) < 1 << 31:
        changed, new = imgui.drag_int(name, int(value), 0.2)
    elif isinstance(value, int | float | np.number):
        changed, new = imgui.drag_float(name, float(value), 0.02, format="%.5g")
    elif isinstance(value, str):
        changed, new = imgui.input_text(name, value, imgui.InputTextFlags.ENTER_RETURNS_TRUE)
    elif (
        isinstance(value, tuple | list | np.ndarray)
        and getattr(value, "ndim", 1) == 1
        and len(value) in _DRAGS
        and all(isinstance(v, int | float | np.floating) for v in value)
    ):
        changed, shown = _DRAGS[len(value)](name, tuple(map(float, value)), 0.02, format="%.5g")
        merged = [
            old if np.float32(old) == part else part for old, part in zip(value, shown, strict=True)
        ]  # keep float64's digits
        new = (
            np.array(merged)
            if isinstance(value, np.ndarray)
            else list(merged)
            if isinstance(value, list)
            else tuple(merged)
        )
    else:
        imgui.label_text(name, repr(value)[:60])
    return new if changed else _UNCHANGED
