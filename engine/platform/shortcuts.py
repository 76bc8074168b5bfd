"""Which letter a key press means in a shortcut, whatever the keyboard's layout."""

from string import ascii_lowercase, digits

import pygame

from engine.ecs.input.controls import SCANCODES

_BY_PLACE = {SCANCODES[name]: ord(name) for name in ascii_lowercase + digits}


def shortcut_key(event: pygame.event.Event) -> int:
    """The key's own code if it is a Latin letter, as on AZERTY. Otherwise, what a US keyboard has there."""
    is_other_script = 127 < event.key < pygame.K_CAPSLOCK or not event.key
    is_digit_row = chr(_BY_PLACE.get(event.scancode, 0)).isdigit()
    if is_other_script or is_digit_row:
        return _BY_PLACE.get(event.scancode, int(event.key))
    return int(event.key)


def is_command(event: pygame.event.Event) -> bool:
    """Whether a key went down with Ctrl or Cmd. Windows reports AltGr, which types, as Ctrl and Alt."""
    if event.type != pygame.KEYDOWN or event.mod & (pygame.KMOD_ALT | pygame.KMOD_MODE):
        return False
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
