"""From pygame's events to named controls."""

import math
from collections.abc import Iterator

import pygame
from pygame._sdl2 import controller

from engine.input.controls import MOUSE_BUTTONS, PAD_BUTTONS, SCANCODES
from engine.input.input import Input, feed_of

_KEYS = {code: name for name, code in SCANCODES.items()}
_AXIS_MAX = 32767


class Translator:
    """Follows the keyboard, the mouse and every gamepad. All gamepads act as one."""

    def __init__(self, state: Input) -> None:
        controller.init()
        self._input = state
        self._pads: dict[int, controller.Controller] = {}
        self._axes = [0.0] * 6

    def close(self) -> None:
        self._pads.clear()
        controller.quit()

    def changes(self, event: pygame.event.Event) -> Iterator[tuple[str, float]]:
        """The controls that an event moves, with their new values. Motion goes straight to the queue."""
        kind, devices = event.type, feed_of(self._input).devices
        if kind in (pygame.KEYDOWN, pygame.KEYUP) and event.scancode in _KEYS:
            yield _KEYS[event.scancode], float(kind == pygame.KEYDOWN)
        elif kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in MOUSE_BUTTONS:
            yield MOUSE_BUTTONS[event.button], float(kind == pygame.MOUSEBUTTONDOWN)
        elif kind == pygame.MOUSEMOTION:
            devices.pointer = (float(event.pos[0]), float(event.pos[1]))
            devices.move(*event.rel)
        elif kind == pygame.MOUSEWHEEL:
            devices.scroll(event.precise_y)
        elif kind in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP) and event.button < len(
            PAD_BUTTONS
        ):
            yield PAD_BUTTONS[event.button], float(kind == pygame.CONTROLLERBUTTONDOWN)
        elif kind == pygame.CONTROLLERAXISMOTION and event.axis < len(self._axes):
            self._axes[event.axis] = max(event.value / _AXIS_MAX, -1.0)
            yield from self._analog(event.axis)
        elif kind == pygame.CONTROLLERDEVICEADDED and controller.is_controller(event.device_index):
            pad = controller.Controller(event.device_index)
            self._pads[pad.as_joystick().get_instance_id()] = pad
        elif kind in (pygame.CONTROLLERDEVICEREMOVED, pygame.WINDOWFOCUSLOST):
            unplugged = kind == pygame.CONTROLLERDEVICEREMOVED
            self._pads.pop(event.instance_id if unplugged else -1, None)
            self._axes = [0.0] * 6
            yield from [(name, 0.0) for name in devices.physical if name.startswith("pad ") or not unplugged]

    def _analog(self, axis: int) -> Iterator[tuple[str, float]]:
        """The dead zone is round, and what lies outside it is stretched to start from zero."""
        is_trigger = axis >= 4
        side = "right" if axis in (2, 3, 5) else "left"
        x, y = (self._axes[axis], 0.0) if is_trigger else self._axes[axis & 2 : (axis & 2) + 2]
        size, dead = math.hypot(x, y), self._input.dead_zone
        gain = (min(size, 1) - dead) / (1 - dead) / size if min(size, 1) > dead else 0.0
        ways = (
            {"trigger": x}
            if is_trigger
            else {"stick right": x, "stick left": -x, "stick down": y, "stick up": -y}
        )
        for way, value in ways.items():
            yield f"pad {side} {way}", max(0.0, value * gain)
