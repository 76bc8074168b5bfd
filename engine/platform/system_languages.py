"""The languages that the user has told their system they read."""

import os
import sys

_LOCALE_VARIABLES = ("LC_ALL", "LC_MESSAGES", "LANG")


def system_languages() -> list[str]:
    """The most wanted first, in the system's own spelling. gettext's variables count on every system."""
    names = os.environ.get("LANGUAGE", "").split(":")
    names.append(next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), ""))
    if sys.platform in ("win32", "darwin"):
        import pygame.system

        for locale in pygame.system.get_pref_locales():
            names.append("_".join(filter(None, (locale["language"], locale["country"]))))
    return [name for name in names if name]
