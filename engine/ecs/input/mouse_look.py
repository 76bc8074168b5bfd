"""Turning a view with the mouse, for camera rigs and player controllers."""

from typing import Literal, TypeAlias

from engine.ecs.input.reading import PlayerInput

MouseMode: TypeAlias = Literal["drag", "captured", "off"]
"""When the mouse turns a view: while "drag_to_look" is held, always and with the pointer hidden, or never."""


def mouse_turn(state: PlayerInput, mode: MouseMode, sensitivity: float) -> tuple[float, float]:
    """Radians to the left and up that a player's mouse asks for in this tick. "captured" captures it."""
    if mode == "captured":
        state.capture_mouse_for_tick()
    elif mode == "off" or not state.held("drag_to_look"):
        return 0.0, 0.0
    right, down = state.mouse_motion
    return -right * sensitivity, -down * sensitivity
