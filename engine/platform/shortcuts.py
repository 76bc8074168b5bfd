"""Which letter a key press means in a shortcut, whatever the keyboard's layout."""

from string import ascii_lowercase, digits

import pygame

from engine.ecs.devices.controls import SCANCODES

_US_LETTERS = {SCANCODES[letter]: ord(letter) for letter in ascii_lowercase}
_US_DIGITS = {SCANCODES[digit]: ord(digit) for digit in digits}
_LAST_ASCII = 127


def shortcut_key(event: pygame.event.Event) -> int:
    """The key code that a key event counts as in a shortcut.

    A Latin letter is itself, wherever the layout puts it. A letter of another script is the letter that a
    US keyboard has there. The digit row is always digits, even on AZERTY, where those need Shift.
    """
    key = int(event.key)
    if event.scancode in _US_DIGITS:
        return _US_DIGITS[event.scancode]
    # The codes from Caps Lock's upward are those of keys that type nothing.
    is_other_script = key == pygame.K_UNKNOWN or _LAST_ASCII < key < pygame.K_CAPSLOCK
    if is_other_script:
        return _US_LETTERS.get(event.scancode, key)
    return key


def is_command(event: pygame.event.Event) -> bool:
    """Whether a key went down with Ctrl or Cmd. AltGr, which Windows reports as Ctrl and Alt, is typing."""
    if event.type != pygame.KEYDOWN or event.mod & (pygame.KMOD_ALT | pygame.KMOD_MODE):
        return False
    return bool(event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI))
