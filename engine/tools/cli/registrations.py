"""The functions and objects, besides systems and screens, that a plugin hands to an App to be called."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from engine.app.app import App
from engine.app.runtime import Hotkey
from engine.ecs.base_world import internals
from engine.ecs.devices.interceptor import Interceptor
from engine.ecs.extensions import on_add, on_remove, service
from engine.ecs.game_state import Transitions
from engine.ecs.internals import CustomState
from engine.ecs.plugin_loader import RankedList
from engine.graphics.components.deformers import Deformer, DeformerList, add_deformer

T = TypeVar("T")
_Rebind = Callable[[T], T]


class Registration(NamedTuple):
    """One thing that an app has been given."""

    given: object
    """The function or the object."""
    remove: Callable[[], object]
    """It takes it out of that app."""
    add_to: Callable[[App, _Rebind], object]  # type: ignore[type-arg]
    """It gives another app the same, after passing it through a function that makes it refer to that app."""


def users_registrations(app: App) -> list[Registration]:
    """All but those of the engine, and of plugins that install themselves when they are first used."""
    lazy_slots = [slot for slot in internals(app.world).plugins.slots if slot.package and slot.names]
    found = list(_hotkeys(app))
    for registration in (*_in_lists(app), *_component_hooks(app), *_others(app)):
        given = registration.given
        while isinstance(given, partial):
            given = given.func
        is_engines = str(getattr(given, "__module__", "")).startswith("engine.")
        if not (is_engines or any(slot.owns(given) for slot in lazy_slots)):
            found.append(registration)
    return found


def registered_since(app: App, earlier: list[Registration]) -> list[Registration]:
    """Those of `users_registrations` that an earlier call didn't give."""
    addresses = {id(registration.given) for registration in earlier}
    return [each for each in users_registrations(app) if id(each.given) not in addresses]


def _members(
    app: App,
    list_of: Callable[[App], list[T] | RankedList[T]],
    given: Callable[[T], object] = lambda item: item,
) -> Iterator[Registration]:
    """The members of one of an app's lists. `given` picks a member's function."""

    def add(item: T, other: App, rebind: _Rebind[T]) -> None:
        list_of(other).append(rebind(item))

    def remove(item: T) -> None:
        if item in list_of(app):
            list_of(app).remove(item)

    for item in list_of(app):
        yield Registration(given(item), partial(remove, item), partial(add, item))


def _in_lists(app: App) -> Iterator[Registration]:
    parts = internals(app.world)
    yield from _members(app, lambda app: app.runtime.pictures.passes, lambda staged: staged[1])
    yield from _members(app, lambda app: app.runtime.hooks)
    yield from _members(app, lambda app: internals(app.world).draw_sources, lambda source: source[0])
    yield from _members(app, lambda app: internals(app.world).on_reload)
    yield from _members(app, lambda app: internals(app.world).on_assets_patched)
    yield from _members(app, lambda app: internals(app.world).on_resource_reset)
    yield from _members(app, lambda app: internals(app.world).derived_finders)
    yield from _members(app, lambda app: internals(app.world).input.expected_bindings)
    for transition in list(service(app.world, Transitions).hooks):
        yield from _members(app, partial(_state_hooks, transition))
    for component in parts.scene_rewrites:
        yield from _members(app, partial(_scene_rewrites, component))
    for cls in parts.services:
        if issubclass(cls, RankedList):  # as those of `add_solids` and `add_bodies` are
            yield from _members(app, partial(_listing_service, cls))


def _state_hooks(transition: tuple[str, str], app: App) -> list[Callable[..., object]]:
    return service(app.world, Transitions).hooks[transition]


def _scene_rewrites(component: type, app: App) -> RankedList[Callable[..., object]]:
    parts = internals(app.world)
    return parts.scene_rewrites.setdefault(parts.entities.latest(component), RankedList(parts.plugins))


def _listing_service(cls: type, app: App) -> RankedList[object]:
    parts = internals(app.world)
    listing: RankedList[object] = parts.services.setdefault(cls, cls(parts.plugins))
    return listing


def _component_hooks(app: App) -> Iterator[Registration]:
    entities = internals(app.world).entities

    def add(way: str, cls: type, hook: Callable[..., object], other: App, rebind: _Rebind[object]) -> None:
        register = on_add if way == "on_add" else on_remove
        register(other.world, cls, rebind(hook))  # type: ignore[arg-type]

    def remove(way: str, cls: type, hook: object) -> None:
        table = entities.table(cls)
        setattr(table, way, [other for other in getattr(table, way) if other is not hook])

    for table in entities.hooks.watched:
        for way in ("on_add", "on_remove"):
            for hook in getattr(table, way):
                arguments = way, table.cls, hook
                yield Registration(hook, partial(remove, *arguments), partial(add, *arguments))


def _hotkeys(app: App) -> Iterator[Registration]:
    def add(key: str, hotkey: Hotkey, other: App, rebind: _Rebind[Hotkey]) -> None:
        other.runtime.hotkeys[key] = rebind(hotkey)

    def remove(key: str, hotkey: Hotkey) -> None:
        if app.runtime.hotkeys.get(key) is hotkey:
            del app.runtime.hotkeys[key]

    for key, hotkey in app.runtime.hotkeys.items():
        yield Registration(hotkey.action, partial(remove, key, hotkey), partial(add, key, hotkey))


def _others(app: App) -> Iterator[Registration]:
    parts = internals(app.world)
    for name, state in parts.states.items():
        yield Registration(state.save, partial(_remove_state, app, name), partial(_add_state, name, state))
    deformers = parts.services.get(DeformerList, [])
    for deformer in deformers:
        yield Registration(
            deformer.pose, partial(deformers.remove, deformer), partial(_add_deformer, deformer)
        )
    interceptors = parts.input.devices.interceptors
    for interceptor in reversed(interceptors.members):
        remove = partial(interceptors.remove, interceptor)
        yield Registration(interceptor, remove, partial(_add_interceptor, interceptor))


def _remove_state(app: App, name: str) -> None:
    del internals(app.world).states[name]


def _add_state(name: str, state: CustomState, app: App, rebind: _Rebind[CustomState]) -> None:
    internals(app.world).states[name] = rebind(state)


def _add_deformer(deformer: Deformer, app: App, rebind: _Rebind[Deformer]) -> None:
    deformer = rebind(deformer)
    add_deformer(app.world, deformer.component, reach=deformer.reach, pose=deformer.pose)


def _add_interceptor(interceptor: Interceptor, app: App, rebind: _Rebind[Interceptor]) -> None:
    internals(app.world).input.devices.interceptors.add(rebind(interceptor))
