"""Writing values as a person would type them: with few digits, and with angles in degrees."""

import math

from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.maths import quat
from engine.persistence.scenes.encode import Encoder
from engine.tools.editor.tables import RawValue

POSE_DIGITS = 4
ROUNDING_ERROR = 1e-9
"""A difference below this is only what the arithmetic left behind."""
_MAX_WHOLE_NUMBER = 1e15


def tidy_number(number: float, digits: int = POSE_DIGITS) -> int | float:
    """Round to so many decimals, or to so many significant figures if the number is small."""
    is_small = ROUNDING_ERROR <= abs(number) < 0.1
    rounded = float(f"{number:.{digits}g}") if is_small else round(number, digits)
    if rounded == int(rounded) and abs(rounded) < _MAX_WHOLE_NUMBER:
        return int(rounded)
    return rounded


def format_field(encoder: Encoder, cls: type, name: str, value: FieldValue) -> RawValue:
    """What to write in the file for one field of a class."""
    return _tidy(fields_of(cls)[name].shape, value, encoder.field(cls, name, value))


def _tidy(shape: Shape, value: FieldValue, encoded: RawValue) -> RawValue:
    shape = shape.option_for(value)
    if encoded is False or isinstance(encoded, str):
        return encoded
    if shape.is_angle:
        return _in_degrees(encoded)
    if shape.kind is kinds.QUAT:
        return _as_yaw_pitch_roll(encoded)
    if shape.form == "record":
        fields = fields_of(shape.cls)
        return {name: _tidy(fields[name].shape, getattr(value, name), encoded[name]) for name in encoded}
    return _without_point_zero(encoded) if shape.kind else encoded


def _in_degrees(radians: float) -> str:
    return f"{tidy_number(round(math.degrees(radians), 3))}deg"


def _as_yaw_pitch_roll(rotation: RawValue) -> RawValue:
    """Angles of zero are left out. With none left, it is written as the identity quaternion."""
    angles = map(_in_degrees, quat.to_yaw_pitch_roll(quat.of(rotation)))
    named = zip(("yaw", "pitch", "roll"), angles, strict=True)
    table = {name: angle for name, angle in named if angle != "0deg"}
    return table or [0, 0, 0, 1]


def _without_point_zero(encoded: RawValue) -> RawValue:
    if isinstance(encoded, list):
        return [_without_point_zero(item) for item in encoded]
    if isinstance(encoded, float) and encoded.is_integer() and abs(encoded) < _MAX_WHOLE_NUMBER:
        return int(encoded)
    return encoded


def tidy_new_parts(merged: RawValue, encoded: RawValue, formatted: RawValue) -> RawValue:
    """`merged` has some parts as the user typed them, and some that are the very objects of `encoded`.

    Each of the latter is replaced by its counterpart in `formatted`.
    """
    if merged is encoded:
        return formatted
    versions = (merged, encoded, formatted)
    if all(isinstance(version, list) for version in versions):
        return list(map(tidy_new_parts, merged, encoded, formatted))
    if all(isinstance(version, dict) for version in versions):
        table = dict(merged)
        for key in merged.keys() & formatted.keys():
            table[key] = tidy_new_parts(merged[key], encoded[key], formatted[key])
        return table
    return merged
