"""From pygame's events to named controls."""

import math
from collections.abc import Iterator
from contextlib import suppress

import pygame
from pygame._sdl2 import controller, sdl2

from engine.ecs.input.controls import MOUSE_BUTTONS, PAD_ANALOG, PAD_BUTTONS, SCANCODES
from engine.ecs.input.input import Input, source_of
from engine.ecs.input.players import PRESENT, own, plain

_APPLICATION = 101
"""The scancode that a PC keyboard's Menu key really sends."""
_KEYS = {code: name for name, code in SCANCODES.items()} | {_APPLICATION: "menu"}
_AXIS_MAX = 32767


class Translator:
    """Follows the keyboard, the mouse and every gamepad."""

    def __init__(self, state: Input) -> None:
        controller.init()
        self._input, self._feed = state, source_of(state)
        self._pads: dict[int, controller.Controller] = {}
        self._axes: dict[int, list[float]] = {}

    def close(self) -> None:
        self._pads.clear()
        self._feed.seats.pads.clear()
        controller.quit()

    def rumble(self) -> None:
        while self._feed.rumbles:
            player, strength, seconds = self._feed.rumbles.popleft()
            for number, pad in self._pads.items():
                if player in self._feed.seats.of_pad(number):
                    pad.rumble(strength, strength, min(max(round(seconds * 1000), 1), 60_000))

    def changes(self, event: pygame.event.Event) -> Iterator[tuple[str, float]]:
        """The controls that an event moves, with their new values. Motion goes straight to the queue."""
        seats = self._feed.seats
        if event.type == pygame.WINDOWFOCUSLOST:
            self._axes.clear()
            yield from [(name, 0.0) for name in self._feed.devices.physical if plain(name) != PRESENT]
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._plug_in(event.device_index)
        else:
            players = seats.of_pad(event.instance_id) if hasattr(event, "instance_id") else seats.keyboard()
            yield from (
                (own(player, name), value) for name, value in self._moves(event) for player in players
            )

    def _moves(self, event: pygame.event.Event) -> Iterator[tuple[str, float]]:
        kind, devices = event.type, self._feed.devices
        if kind in (pygame.KEYDOWN, pygame.KEYUP) and event.scancode in _KEYS:
            yield _KEYS[event.scancode], float(kind == pygame.KEYDOWN)
        elif kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in MOUSE_BUTTONS:
            yield MOUSE_BUTTONS[event.button], float(kind == pygame.MOUSEBUTTONDOWN)
        elif kind == pygame.MOUSEMOTION:
            devices.pointer = (float(event.pos[0]), float(event.pos[1]))
            devices.move(event.rel[0] * self._input.sensitivity, event.rel[1] * self._input.sensitivity)
        elif kind == pygame.MOUSEWHEEL:
            devices.scroll(event.precise_y)
        elif kind in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP) and event.button < len(
            PAD_BUTTONS
        ):
            yield PAD_BUTTONS[event.button], float(kind == pygame.CONTROLLERBUTTONDOWN)
        elif kind == pygame.CONTROLLERAXISMOTION and event.axis < 6:
            axes = self._axes.setdefault(event.instance_id, [0.0] * 6)
            axes[event.axis] = max(event.value / _AXIS_MAX, -1.0)
            yield from self._analog(axes, event.axis)
        elif kind == pygame.CONTROLLERDEVICEREMOVED:
            yield from ((name, 0.0) for name in (*PAD_BUTTONS, *PAD_ANALOG))
            for each in (self._pads, self._axes, self._feed.seats.pads):
                each.pop(event.instance_id, None)
            self._feed.seat()

    def _plug_in(self, index: int) -> None:
        with suppress(pygame.error, sdl2.error, IndexError):  # it has gone already, or may not be opened
            if controller.is_controller(index):
                pad = controller.Controller(index)
                number = pad.as_joystick().get_instance_id()
                self._pads[number] = pad
                self._feed.seats.pads.setdefault(number, None)
                self._feed.seat()

    def _analog(self, axes: list[float], axis: int) -> Iterator[tuple[str, float]]:
        """The dead zone is round, and what lies outside it is stretched to start from zero."""
        is_trigger = axis >= 4
        side = "right" if axis in (2, 3, 5) else "left"
        x, y = (axes[axis], 0.0) if is_trigger else axes[axis & 2 : (axis & 2) + 2]
        size, dead = math.hypot(x, y), self._input.dead_zone
        gain = (min(size, 1) - dead) / (1 - dead) / size if min(size, 1) > dead else 0.0
        ways = (
            {"trigger": x}
            if is_trigger
            else {"stick right": x, "stick left": -x, "stick down": y, "stick up": -y}
        )
        for way, value in ways.items():
            yield f"pad {side} {way}", max(0.0, value * gain)
