"""Fading the picture out, changing the state, and fading in again."""

from dataclasses import dataclass

from engine import Color, World
from engine.plugin import Checked, enter_state, find_resource, remove_resource, require, veil_picture

_MAX_SECONDS = 1e9
_TOLERANCE = 1e-9
"""A cover this near to 0 or 1 has arrived, so that rounding never costs an extra tick."""


@dataclass
class Fade(Checked):
    """The resource that exists while a fade is under way."""

    goal: str | None
    """The state to enter once the picture is covered; None from then on."""
    seconds: float
    """How long it takes to fade out and back in."""
    color: Color
    """What covers the picture."""
    cover: float = 0.0
    """How far the picture is covered, from 0 to 1."""


def fade_to(world: World, state: str, seconds: float = 1.0, color: Color = "black") -> None:
    """Fade to a colour and back over `seconds`, entering `state` halfway, even if it is the present one."""
    require(isinstance(state, str), f"a state is a name, not {state!r}")
    require(0 < seconds < _MAX_SECONDS, f"seconds must be above 0, not {seconds!r}")
    interrupted = find_resource(world, Fade)
    cover = interrupted.cover if interrupted else 0.0
    world.add_resource(Fade(state, seconds, color, cover))


def advance_fade(world: World, dt: float) -> None:
    """Cover the picture until it is time to enter the new state, and then uncover it."""
    fade = find_resource(world, Fade)
    if fade is None:
        return
    step = 2 * dt / fade.seconds  # Each way takes half of the time.
    fade.cover += -step if fade.goal is None else step
    if fade.goal is not None and fade.cover > 1 - _TOLERANCE:
        enter_state(world, fade.goal)
        fade.goal = None
        fade.cover = 1.0
    elif fade.cover < _TOLERANCE:
        remove_resource(world, Fade)


def draw_fade(world: World, dt: float) -> None:
    fade = find_resource(world, Fade)
    if fade:
        red, green, blue, alpha = fade.color
        veil_picture(world, (red, green, blue, alpha * fade.cover))
