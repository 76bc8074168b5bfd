"""Turning pygame's events into changes of named controls, such as "space" or "pad a"."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeAlias

import pygame
from pygame._sdl2 import controller, sdl2

from engine.ecs.devices.controls import MOUSE_BUTTONS, PAD_ANALOG, PAD_BUTTONS, SCANCODES
from engine.ecs.devices.players import PRESENT, with_player, without_player
from engine.ecs.devices.source import InputSource
from engine.ecs.input.input import Input

ControlChange: TypeAlias = tuple[str, float]
"""A control's name and its new value, from 0 to 1."""

_APPLICATION_SCANCODE = 101
"""The scancode that a PC keyboard's Menu key really sends."""
_KEY_NAMES = {code: name for name, code in SCANCODES.items()} | {_APPLICATION_SCANCODE: "menu"}

_AXIS_COUNT = 6
_AXIS_MAX = 32767
_STICK_AXES = {
    "left": (pygame.CONTROLLER_AXIS_LEFTX, pygame.CONTROLLER_AXIS_LEFTY),
    "right": (pygame.CONTROLLER_AXIS_RIGHTX, pygame.CONTROLLER_AXIS_RIGHTY),
}
_TRIGGER_NAMES = {
    pygame.CONTROLLER_AXIS_TRIGGERLEFT: "pad left trigger",
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT: "pad right trigger",
}
_MAX_RUMBLE_MILLISECONDS = 60_000
_INPUT_EVENTS = frozenset(
    {
        *(pygame.KEYDOWN, pygame.KEYUP, pygame.TEXTINPUT, pygame.TEXTEDITING),
        *(pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEWHEEL),
        *(pygame.CONTROLLERAXISMOTION, pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP),
        *(pygame.JOYAXISMOTION, pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP, pygame.JOYHATMOTION),
    }
)


def is_input(event: pygame.event.Event) -> bool:
    """Whether an event comes from the keyboard, the mouse or a pad."""
    return event.type in _INPUT_EVENTS


class EventTranslator:
    """Follows the keyboard, the mouse and every gamepad. A pad is known by SDL's instance id for it."""

    def __init__(self, state: Input, source: InputSource) -> None:
        controller.init()
        self._input = state
        self._source = source
        self._pads: dict[int, controller.Controller] = {}
        self._axes: dict[int, list[float]] = {}
        """The last value of each of a pad's axes, from -1 to 1, since an event moves only one."""

    def close(self) -> None:
        self._pads.clear()
        self._source.seats.pads.clear()
        controller.quit()

    def rumble(self) -> None:
        """Start the rumbles that the game has asked for since the last call."""
        while self._source.rumbles:
            player, strength, seconds = self._source.rumbles.popleft()
            for pad_id, pad in self._pads.items():
                if player in self._source.seats.of_pad(pad_id):
                    # To SDL, a duration of 0 means for ever.
                    milliseconds = min(max(round(seconds * 1000), 1), _MAX_RUMBLE_MILLISECONDS)
                    pad.rumble(strength, strength, milliseconds)

    def changes(self, event: pygame.event.Event) -> Iterator[ControlChange]:
        """The controls that an event changes, named for the players who have its device.

        The mouse's motion and its wheel are not among them: those go straight to the Devices.
        """
        if event.type == pygame.WINDOWFOCUSLOST:
            yield from self._release_everything()
        elif event.type == pygame.CONTROLLERDEVICEADDED:
            self._plug_in(event.device_index)
        else:
            if hasattr(event, "instance_id"):
                players = self._source.seats.of_pad(event.instance_id)
                changes = self._pad_changes(event)
            else:
                players = self._source.seats.keyboard()
                changes = self._keyboard_and_mouse_changes(event)
            for control, value in changes:
                for player in players:
                    yield with_player(player, control), value

    def _release_everything(self) -> list[ControlChange]:
        """A window without the focus is not told when keys come up, so all count as released."""
        self._axes.clear()
        return [
            (control, 0.0) for control in self._source.devices.physical if without_player(control) != PRESENT
        ]

    def _keyboard_and_mouse_changes(self, event: pygame.event.Event) -> Iterator[ControlChange]:
        devices = self._source.devices
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            if event.scancode in _KEY_NAMES:
                yield _KEY_NAMES[event.scancode], float(event.type == pygame.KEYDOWN)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            if event.button in MOUSE_BUTTONS:
                yield MOUSE_BUTTONS[event.button], float(event.type == pygame.MOUSEBUTTONDOWN)
        elif event.type == pygame.MOUSEMOTION:
            sensitivity = self._input.sensitivity
            devices.pointer = (float(event.pos[0]), float(event.pos[1]))
            devices.move(event.rel[0] * sensitivity, event.rel[1] * sensitivity)
        elif event.type == pygame.MOUSEWHEEL:
            devices.scroll(event.precise_y)

    def _pad_changes(self, event: pygame.event.Event) -> Iterator[ControlChange]:
        if event.type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            if event.button < len(PAD_BUTTONS):
                yield PAD_BUTTONS[event.button], float(event.type == pygame.CONTROLLERBUTTONDOWN)
        elif event.type == pygame.CONTROLLERAXISMOTION:
            if event.axis < _AXIS_COUNT:
                axes = self._axes.setdefault(event.instance_id, [0.0] * _AXIS_COUNT)
                axes[event.axis] = max(event.value / _AXIS_MAX, -1.0)
                yield from self._analog_changes(axes, event.axis)
        elif event.type == pygame.CONTROLLERDEVICEREMOVED:
            for control in (*PAD_BUTTONS, *PAD_ANALOG):
                yield control, 0.0
            self._unplug(event.instance_id)

    def _analog_changes(self, axes: list[float], moved_axis: int) -> Iterator[ControlChange]:
        """The new value of a trigger, or those of all four directions of a stick."""
        if moved_axis in _TRIGGER_NAMES:
            pull = axes[moved_axis]
            yield _TRIGGER_NAMES[moved_axis], max(0.0, pull * self._dead_zone_gain(abs(pull)))
            return
        side = "left" if moved_axis in _STICK_AXES["left"] else "right"
        x_axis, y_axis = _STICK_AXES[side]
        x = axes[x_axis]
        y = axes[y_axis]
        gain = self._dead_zone_gain(math.hypot(x, y))
        for direction, value in (("right", x), ("left", -x), ("down", y), ("up", -y)):
            yield f"pad {side} stick {direction}", max(0.0, value * gain)

    def _dead_zone_gain(self, distance: float) -> float:
        """What to scale a stick by, so that it reads 0 at the edge of the round dead zone and at most 1."""
        dead_zone = self._input.dead_zone
        clamped = min(distance, 1)
        if clamped <= dead_zone:
            return 0.0
        return (clamped - dead_zone) / (1 - dead_zone) / distance

    def _plug_in(self, device_index: int) -> None:
        # The pad may have gone again already, or we may lack permission to open it.
        with suppress(pygame.error, sdl2.error, IndexError):
            if controller.is_controller(device_index):
                pad = controller.Controller(device_index)
                pad_id = pad.as_joystick().get_instance_id()
                self._pads[pad_id] = pad
                self._source.seats.pads.setdefault(pad_id, None)
                self._source.seat_players()

    def _unplug(self, pad_id: int) -> None:
        self._pads.pop(pad_id, None)
        self._axes.pop(pad_id, None)
        self._source.seats.pads.pop(pad_id, None)
        self._source.seat_players()
