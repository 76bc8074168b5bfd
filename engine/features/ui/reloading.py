"""Putting the screens of a plugin's edited code in place of those of its last version."""

from collections.abc import Callable
from dataclasses import dataclass

from engine import World

from .screens import Screens
from .stack import ScreenDefinition


@dataclass
class MenuSetup:
    """The screens and HUDs that a game has been given, and the options of the ready-made ones."""

    definitions: dict[str, ScreenDefinition]
    huds: list[ScreenDefinition]
    first: str | None
    slot_count: int
    summarize: Callable[[World], str] | None


def menu_setup(screens: Screens) -> MenuSetup:
    """What it has now."""
    stack = screens._stack
    huds = [hud.definition for hud in stack.huds]
    saves = screens._saves
    return MenuSetup(dict(stack.definitions), huds, stack.first, saves.slot_count, saves.summarize)


def menu_parts(screens: Screens) -> list[object]:
    """The objects that screens refer to, and that each app has its own of."""
    return [screens, screens._stack, screens._saves, screens.theme]


def swap_menus(screens: Screens, old: MenuSetup | None, new: MenuSetup) -> None:
    """An open screen stays open, with its focus, unless `new` lacks it. Others are left alone."""
    old = old or MenuSetup({}, [], None, 0, None)
    stack = screens._stack
    for name, definition in new.definitions.items():
        stack.define(name, definition)
    stack.undefine(old.definitions.keys() - new.definitions.keys())
    stack.huds = [hud for hud in stack.huds if not any(hud.definition is each for each in old.huds)]
    for definition in new.huds:
        stack.add_hud(definition)
    if new.first != old.first:
        stack.first = new.first
    if new.slot_count or old.slot_count:
        screens._saves.slot_count = new.slot_count
        screens._saves.summarize = new.summarize
