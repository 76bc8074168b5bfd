"""A record of what the user's `plugin(app)` set up, to compare with what it sets up after an edit."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.game_state import GameState, Timers, Transitions
from engine.ecs.input.input import Input
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.registry import is_data, stored_name
from engine.ecs.spatial.roles import declared_roles
from engine.errors import EngineError
from engine.platform.display import WINDOW_FIELDS
from engine.tools.cli.fingerprints import FieldPrints, RealIds, field_prints, fingerprint
from engine.tools.cli.plugin_entities import (
    HudItem,
    SpawnedEntity,
    hud_items,
    spawned_entities,
    spawned_values,
)

if TYPE_CHECKING:
    from engine.features.ui import MenuSetup

_OPTIONS = {
    "": ("quality",),
    "window": (*WINDOW_FIELDS, "on_close"),
    "clock": ("scale", "paused"),
    "input": ("dead_zone", "capture_mouse", "sensitivity"),
}
"""The attributes that a plugin may set, by the part of the App that has them. "" is the App itself."""


@dataclass
class PluginSetup:
    """Its ids are those of the running world."""

    hud: list[HudItem]
    spawned: list[SpawnedEntity]
    resources: dict[str, FieldPrints]
    """By the stored names of their classes."""
    options: dict[tuple[str, str], Hashable]
    bindings: dict[str, Hashable]
    menus: "MenuSetup | None"
    theme: FieldPrints | None
    enter_hooks: dict[str, Hashable]
    """The code of those of each state."""
    defaults: dict[tuple[str, str], Hashable]
    """Those of the user's classes, by the names of the class and the field."""
    at_launch: dict[str, Hashable]
    """What only a launch can bring about, by the words for it."""


def record_setup(app: App, modules: Iterable[ModuleType], ids: RealIds) -> PluginSetup:
    """Call it as soon as the plugins have been installed."""
    world = app.world
    menus = None
    theme = None
    if has_menus(app):
        from engine.features.ui import menu_setup

        menus = menu_setup(app.screens)
        theme = field_prints(app.screens.theme, ids)
    hooks = service(world, Transitions).hooks
    spawned = spawned_entities(world, ids)
    return PluginSetup(
        hud=hud_items(world, ids),
        spawned=spawned,
        resources={stored_name(type(each)): field_prints(each, ids) for each in editable_resources(app)},
        options={key: fingerprint(value, ids) for key, value in option_values(app).items()},
        bindings=dict(internals(world).input.game_bindings),
        menus=menus,
        theme=theme,
        enter_hooks={state: fingerprint(hooks[way, state], ids) for way, state in hooks if way == "enter"},
        defaults=_defaults(modules),
        at_launch={"the entities that it spawns": (tuple(spawned), spawned_values(world, ids))}
        | _launch_facts(app, ids),
    )


def has_menus(app: App) -> bool:
    """Unlike `app.screens`, this imports nothing."""
    return any(slot.name == "ui" and slot.is_awake for slot in internals(app.world).plugins.slots)


def editable_resources(app: App) -> list[object]:
    """Those whose fields follow an edit."""
    resources = internals(app.world).resources
    return [resource for cls, resource in resources.items() if cls not in (App, Input, GameState, Timers)]


def option_owner(app: App, part: str) -> object:
    """The object that has the options of a part."""
    return getattr(app, part) if part else app


def option_values(app: App) -> dict[tuple[str, str], object]:
    """The app's options, by their part and their name."""
    return {
        (part, name): getattr(option_owner(app, part), name)
        for part, names in _OPTIONS.items()
        for name in names
    }


def _defaults(modules: Iterable[ModuleType]) -> dict[tuple[str, str], Hashable]:
    defaults = {}
    for module in modules:
        for cls in list(vars(module).values()):
            if isinstance(cls, type) and cls.__module__ == module.__name__ and is_data(cls):
                with suppress(EngineError):  # Its annotations can't be read.
                    for name, field in fields_of(cls).items():
                        defaults[cls.__name__, name] = fingerprint(field.default, {})
    return defaults


def _launch_facts(app: App, ids: RealIds) -> dict[str, Hashable]:
    parts = internals(app.world)
    game_state = parts.resources.get(GameState, GameState())
    history = app.runtime.timeline.rewinder.history
    facts = {
        "the first state": game_state.wanted,
        "the events that it emits for later": parts.resources.get(Timers, Timers()).waiting,
        "the seed": parts.reseeded,
        "the players' devices": parts.input.seats.wanted,
        "the length of the history": history.budget if history else 0,
        "the roles that it declares": [
            each for each in declared_roles(app.world) if not is_built_in(each[0])
        ],
        "the plugins that it adds": [slot.name for slot in parts.plugins.slots if slot.names],
        "its esper processors": parts.context.processor_names(),
    }
    return {words: fingerprint(value, ids) for words, value in facts.items()}
