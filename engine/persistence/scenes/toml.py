"""The values of a TOML file, and their text."""

import datetime
import json
import math
import re
from typing import Any

Keys = tuple[str, ...]


def same(one: Any, other: Any) -> bool:
    """Whether two values of a file load alike. `==` would take false for 0, and -0.0 for 0.0."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, list):
        return all(map(same, one, other))
    if isinstance(one, bool) != isinstance(other, bool):
        return False
    return bool(one != 0) or math.copysign(1, one) == math.copysign(1, other)


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def toml_value(value: Any) -> str:
    """One line of TOML. tomlkit could write it, but takes a hundred times as long over a large scene."""
    if isinstance(value, dict):
        return (
            f"{{ {', '.join(f'{toml_key(k)} = {toml_value(v)}' for k, v in value.items())} }}"
            if value
            else "{}"
        )
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, datetime.date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
