"""The widgets for values that are dragged, ticked or picked from a list, as opposed to typed."""

import enum
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.shapes import Shape
from engine.maths import quat


class WidgetResult(NamedTuple):
    """What a widget holds after this frame's input."""

    changed: bool
    value: FieldValue


class _DragStyle(NamedTuple):
    per_pixel: float
    format: str


_DEGREES = _DragStyle(0.5, "%.1f°")
_PLAIN = _DragStyle(0.02, "%.5g")
_INTEGERS_PER_PIXEL = 0.2
_INT32_LIMIT = 1 << 31
_VECTOR_DRAGS: dict[int, Callable[..., tuple[bool, tuple[float, ...]]]] = {
    2: imgui.drag_float2,
    3: imgui.drag_float3,
    4: imgui.drag_float4,
}


def number_widget(name: str, shape: Shape, value: FieldValue) -> WidgetResult | None:
    """Draw the widget for a choice, a flag, a number, a vector or a rotation. Anything else gives None."""
    if shape.form == "choice":
        return _combo(name, list(shape.choices), value)
    if isinstance(value, enum.Enum):
        return _combo(name, list(type(value)), value)
    if shape.kind is kinds.QUAT:
        return _rotation(value)
    if isinstance(value, bool | np.bool_):
        return WidgetResult(*imgui.checkbox(name, bool(value)))
    if _is_int32(shape, value):
        return WidgetResult(*imgui.drag_int(name, int(value), _INTEGERS_PER_PIXEL))
    if isinstance(value, int | float | np.number):
        return _float(name, float(value), is_angle=shape.is_angle)
    if _is_short_vector(shape, value):
        return _vector(name, value)
    return None


def _is_int32(shape: Shape, value: FieldValue) -> bool:
    if not isinstance(value, int | np.integer):
        return False
    return shape.kind in (kinds.INTEGER, None) and abs(int(value)) < _INT32_LIMIT


def _is_short_vector(shape: Shape, value: FieldValue) -> bool:
    if not isinstance(value, tuple | list | np.ndarray) or getattr(value, "ndim", 1) != 1:
        return False
    if len(value) not in _VECTOR_DRAGS:
        return False
    if not all(isinstance(item, int | float | np.floating) for item in value):
        return False
    if shape.kind:
        return bool(shape.kind.width) and shape.kind.dtype is not np.int64
    return all(part.kind is kinds.NUMBER for part in shape.parts)


def _combo(name: str, choices: list[FieldValue], value: FieldValue) -> WidgetResult:
    labels = [str(getattr(choice, "name", choice)) or "(none)" for choice in choices]
    current = choices.index(value) if value in choices else -1
    changed, chosen = imgui.combo(name, current, labels)
    return WidgetResult(changed, choices[chosen])


def _rotation(rotation: FieldValue) -> WidgetResult:
    radians = quat.to_yaw_pitch_roll(quat.of(rotation))
    degrees = [round(math.degrees(angle), 9) + 0.0 for angle in radians]  # adding zero turns -0.0 into 0.0
    changed, degrees = _drag_floats("yaw pitch roll", degrees, _DEGREES)
    return WidgetResult(changed, quat.yaw_pitch_roll(*map(math.radians, degrees)))


def _float(name: str, value: float, *, is_angle: bool) -> WidgetResult:
    unit = math.pi / 180 if is_angle else 1.0
    style = _DEGREES if is_angle else _PLAIN
    changed, shown = imgui.drag_float(name, value / unit, style.per_pixel, format=style.format)
    return WidgetResult(changed, _from_float32(shown) * unit)


def _vector(name: str, vector: FieldValue) -> WidgetResult:
    changed, numbers = _drag_floats(name, [float(number) for number in vector], _PLAIN)
    if isinstance(vector, np.ndarray):
        return WidgetResult(changed, np.array(numbers))
    return WidgetResult(changed, type(vector)(numbers))


def _drag_floats(name: str, values: list[float], style: _DragStyle) -> tuple[bool, list[float]]:
    """ImGui holds float32, so the numbers that the user left alone are taken from `values` again."""
    drag = _VECTOR_DRAGS[len(values)]
    changed, shown = drag(name, tuple(values), style.per_pixel, format=style.format)
    pairs = zip(values, shown, strict=True)
    return changed, [old if np.float32(old) == new else _from_float32(new) for old, new in pairs]


def _from_float32(number: float) -> float:
    """The shortest decimal that gives this float32: 0.1, and not 0.10000000149."""
    return float(str(np.float32(number)))
