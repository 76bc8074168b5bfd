"""The names of the curves that a tween can follow, for any feature that stores one."""

from typing import Literal, TypeAlias, get_args

Easing: TypeAlias = Literal[
    "linear",
    "in", "out", "in_out",
    "sine_in", "sine_out", "sine_in_out",
    "cubic_in", "cubic_out", "cubic_in_out",
    "expo_in", "expo_out", "expo_in_out",
    "back_in", "back_out", "back_in_out",
    "elastic_in", "elastic_out", "elastic_in_out",
    "bounce_in", "bounce_out", "bounce_in_out",
]  # fmt: skip
"""A field that holds the name of an easing."""
EASINGS: tuple[str, ...] = get_args(Easing)
"""Each Easing. Saves hold a tween's as an index into this, so a new one must go at the end."""
