"""Fading the picture out, changing the state, and fading in again."""

from dataclasses import dataclass

from engine.ecs.base_world import internals
from engine.ecs.game_state import GameState
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Color
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.canvas_layers import veil_picture


@dataclass
class Fade(Checked):
    goal: str | None
    """The state to enter once the picture is covered; None from then on."""
    seconds: float
    color: Color
    cover: float = 0.0


def fade_to(world: World, state: str, seconds: float = 1.0, color: Color = "black") -> None:
    """Fade to a colour and back over `seconds`, entering `state` halfway, even if it is the present one."""
    require(isinstance(state, str), f"a state is a name, not {state!r}")
    require(0 < seconds < 1e9, f"seconds must be above 0, not {seconds!r}")
    old = internals(world).resources.get(Fade)
    world.add_resource(Fade(state, seconds, color, old.cover if old else 0.0))


def advance_fade(world: World, dt: float) -> None:
    if fade := internals(world).resources.get(Fade):
        fade.cover += (-2 if fade.goal is None else 2) * dt / fade.seconds
        if fade.goal is not None and fade.cover > 1 - 1e-9:
            world.resource(GameState).wanted, fade.goal, fade.cover = fade.goal, None, 1.0
        elif fade.cover < 1e-9:
            del internals(world).resources[Fade]


def draw_fade(world: World, dt: float) -> None:
    if fade := internals(world).resources.get(Fade):
        veil_picture(world, (*fade.color[:3], fade.color[3] * fade.cover))
