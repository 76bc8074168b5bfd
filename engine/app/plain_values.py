"""Turning what a game gives as a setting into what a TOML file can hold."""

import numpy as np


def plain_value(value: object) -> object:
    """A numpy number, or a member of an IntEnum or a StrEnum, as the built-in type that it stands for."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    if isinstance(value, str):
        return "".join(value)  # `str` would give the name of a member of some enums, not its text
    for kind in (bool, int, float):
        if isinstance(value, kind):
            return kind(value)
    return value
