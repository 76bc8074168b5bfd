"""Values as a person would type them: few digits, and angles in degrees."""

import math
from typing import Any

from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.maths import quat
from engine.persistence.scenes.encode import Encoder

POSE_DIGITS = 4


def tidy(number: float, digits: int = POSE_DIGITS) -> int | float:
    """To so many decimals, or so many figures if it is small but more than rounding."""
    rounded = (
        round(number, digits) if abs(number) >= 0.1 or abs(number) < 1e-9 else float(f"{number:.{digits}g}")
    )
    return int(rounded) if rounded == int(rounded) and abs(rounded) < 1e15 else rounded


def spelled(encoder: Encoder, cls: type, name: str, value: Any) -> Any:
    return _tidied(fields_of(cls)[name].shape, value, encoder.field(cls, name, value))


def _tidied(shape: Shape, value: Any, raw: Any) -> Any:
    shape = shape.option_for(value)
    if raw is False or isinstance(raw, str):
        return raw
    if shape.is_angle:
        return _degrees(raw)
    if shape.kind is kinds.QUAT:
        angles = zip(
            ("yaw", "pitch", "roll"), map(_degrees, quat.to_yaw_pitch_roll(quat.of(raw))), strict=True
        )
        return {name: angle for name, angle in angles if angle != "0deg"} or [0, 0, 0, 1]
    if shape.form == "record":
        return {
            name: _tidied(fields_of(shape.cls)[name].shape, getattr(value, name), raw[name]) for name in raw
        }
    return _whole_numbers(raw) if shape.kind else raw


def _degrees(radians: float) -> str:
    return f"{tidy(round(math.degrees(radians), 3))}deg"


def _whole_numbers(raw: Any) -> Any:
    if isinstance(raw, list):
        return [*map(_whole_numbers, raw)]
    return int(raw) if isinstance(raw, float) and raw.is_integer() and abs(raw) < 1e15 else raw
