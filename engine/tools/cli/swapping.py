"""Carrying an edit to `plugin(app)` over to the running app.

The edited code is installed in a scratch app. What differs between that and the last version's setup is the
edit. A value takes its new form unless play has changed it, and whatever must stay as it is gets a note.
"""

from collections.abc import Hashable
from copy import copy
from functools import partial
from types import ModuleType

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.extensions import describe, service
from engine.ecs.game_state import Transitions
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.reflect.fields import is_built_in, needs_arguments
from engine.ecs.registry import stored_name
from engine.errors import require
from engine.persistence.scenes.reload import remove_components
from engine.tools.cli.fingerprints import FieldPrints, field_prints, field_values, fingerprint, is_frozen
from engine.tools.cli.plugin_entities import HudItem, hud_items, match_hud, match_spawned, spawned_entities
from engine.tools.cli.plugin_setup import (
    PluginSetup,
    editable_resources,
    has_menus,
    option_owner,
    option_values,
    record_setup,
)
from engine.tools.cli.rebinding import Rebinder
from engine.tools.cli.registrations import Registration, registered_since, users_registrations

_ABSENT = object()
"""Stands for a field or a binding that isn't there."""
_BYTES_IN_A_MEGABYTE = 1e6


class SetupSwap:
    """One edit. Making this changes nothing in the running app, and raises if the edit can't be applied."""

    def __init__(self, app: App, scratch: App, modules: list[ModuleType], old: PluginSetup) -> None:
        self._app = app
        self._scratch = scratch
        self._modules = modules
        self._old = old
        self._ids = match_spawned(old.spawned, spawned_entities(scratch.world, {}))
        self._scratch_hud = hud_items(scratch.world, {})
        self._ids |= match_hud(old.hud, hud_items(scratch.world, self._ids))
        self._require_free_names()
        self._rebinder = Rebinder(scratch, app, modules, self._ids)
        self._has_changed_world = False
        self.notes: list[str] = []
        """What the edit would have changed, but stays as it is."""

    def apply(self, systems: list[ScheduledSystem], registrations: list[Registration]) -> PluginSetup:
        """Change the running app. `systems` are the new ones, and `registrations` is brought up to date."""
        self._wake_plugins()
        added = self._add_and_remove_hud_entities()
        new = record_setup(self._scratch, self._modules, self._ids)
        new_resources = self._pair_parts()
        self._swap_registrations(registrations)
        self._fill_new_hud_entities(added)
        self._merge_hud(new)
        self._merge_resources(new, new_resources)
        self._merge_options(new)
        self._merge_bindings(new)
        self._swap_menus(new)
        for module in self._modules:
            self._rebinder.rebind_module(module)
        for entry in systems:
            self._rebinder.rebind_system(entry)
        self._note_what_stays(new)
        self._restart_history()
        return new

    def _require_free_names(self) -> None:
        named = internals(self._app.world).store.named
        for item in self._scratch_hud:
            is_taken = item.entity not in self._ids and item.name in named
            require(not is_taken, f"there is an entity named {item.name!r} already; rename the new HUD item")

    def _wake_plugins(self) -> None:
        """Give the running app the features that the new code uses, and the scratch app the old code's."""
        loader = internals(self._app.world).plugins
        scratch_loader = internals(self._scratch.world).plugins
        if self._old.menus is not None:
            scratch_loader.wake_for_names(["Screens"])
        awake = {slot.name for slot in scratch_loader.slots if slot.is_awake}
        for slot in loader.slots:
            if slot.name in awake and slot.names:
                loader.wake(slot)
        for resource in editable_resources(self._app):  # One that is no longer set goes back to its defaults.
            cls = type(resource)
            if is_built_in(cls) and stored_name(cls) in self._old.resources and not needs_arguments(cls):
                self._scratch.world.resource(cls)

    def _pair_parts(self) -> list[object]:
        """Tell the rebinder which objects stand for which. Returns the resources that are new."""
        world = self._app.world
        parts = internals(world)
        scratch_parts = internals(self._scratch.world)
        for cls, table in scratch_parts.store.tables.items():
            for entity, component in list(table.objects.items()):
                if entity in self._ids and world.has(self._ids[entity], cls):
                    self._rebinder.pair(component, world.get(self._ids[entity], cls))
        for cls, instance in scratch_parts.services.items():
            if cls in parts.services or not is_built_in(cls):
                self._rebinder.pair(instance, parts.services.setdefault(cls, instance))
        if has_menus(self._scratch):
            from engine.features.ui import menu_parts

            for pair in zip(menu_parts(self._scratch.screens), menu_parts(self._app.screens), strict=True):
                self._rebinder.pair(*pair)
        lacking = []
        for cls, resource in scratch_parts.resources.items():
            if parts.entities.latest(cls) not in parts.resources:
                lacking.append(resource)
            elif not is_frozen(resource):
                self._rebinder.pair(resource, world.resource(cls))
        return lacking

    def _swap_registrations(self, registrations: list[Registration]) -> None:
        for registration in registrations:
            registration.remove()
        others = users_registrations(self._app)
        for registration in users_registrations(self._scratch):
            registration.add_to(self._app, self._rebinder.rebind)
        registrations[:] = registered_since(self._app, others)

        service(self._app.world, Transitions).named |= service(self._scratch.world, Transitions).named
        registry = internals(self._app.world).registry
        scratch_registry = internals(self._scratch.world).registry
        for cls, traits in scratch_registry.declared.items():
            if not is_built_in(cls):
                registry.declared[registry.add(cls, component=scratch_registry.is_component(cls))] = traits

    # The HUD

    def _add_and_remove_hud_entities(self) -> list[int]:
        """The new ones have no components yet. Returns their ids in the scratch world."""
        world = self._app.world
        staying = set(self._ids.values())
        removed = [item.entity for item in self._old.hud if item.entity not in staying]
        world.despawn_many([entity for entity in removed if world.exists(entity)])
        added = [item for item in self._scratch_hud if item.entity not in self._ids]
        for item in added:
            self._ids[item.entity] = world.spawn(name=item.name)
        self._has_changed_world |= bool(added or removed)
        return [item.entity for item in added]

    def _fill_new_hud_entities(self, added: list[int]) -> None:
        for entity in added:
            self._add_components(self._ids[entity], self._scratch.world.components(entity))

    def _add_components(self, entity: int, components: list[object]) -> None:
        world = self._app.world
        for component in components:
            self._rebinder.rebind_fields(component)
        world.add(entity, *map(copy, components))
        for component in components:
            self._rebinder.pair(component, world.get(entity, type(component)))
        self._has_changed_world = True

    def _merge_hud(self, new: PluginSetup) -> None:
        world = self._app.world
        old_items = {item.entity: item for item in self._old.hud}
        for in_scratch, item in zip(self._scratch_hud, new.hud, strict=True):
            before = old_items.get(item.entity)
            if not world.exists(item.entity):
                if item != before:
                    self.notes.append("A HUD item that was edited stays away, since play has despawned it.")
                continue
            if before:
                self._merge_hud_item(before, item, self._scratch.world.components(in_scratch.entity))
            has_new_parent = item.parent != (before.parent if before else None)
            if has_new_parent and (item.parent is None or world.exists(item.parent)):
                world.set_parent(item.entity, item.parent)
                self._has_changed_world = True

    def _merge_hud_item(self, before: HudItem, after: HudItem, components: list[object]) -> None:
        world = self._app.world
        entity = after.entity
        dropped = before.components.keys() - after.components.keys()
        if dropped:
            classes = [type(each) for each in world.components(entity) if type(each).__name__ in dropped]
            remove_components(world, entity, classes)
            self._has_changed_world = True
        for component in components:
            name = type(component).__name__
            if name not in before.components:
                self._add_components(entity, [component])
            elif world.has(entity, type(component)):
                live = world.get(entity, type(component))
                label = f"{name}.{{}} of {describe(world, entity)}"
                old_fields = before.components[name]
                self._has_changed_world |= self._merge_fields(live, component, old_fields, label)

    # Values

    def _merge_fields(self, live: object, edited: object, old: FieldPrints, label: str) -> bool:
        """Returns whether any field was set. `label` has braces for a field's name."""
        live_values = field_values(live)
        has_changed = False
        for name, value in field_values(edited).items():
            is_edited = fingerprint(value, self._ids) != old.get(name, _ABSENT)
            if is_edited and self._is_untouched(
                live_values.get(name, _ABSENT), old.get(name, _ABSENT), value, label.replace("{}", name)
            ):
                assign = partial(object.__setattr__, live) if is_frozen(live) else partial(setattr, live)
                assign(name, self._rebinder.rebind(value))
                has_changed = True
        return has_changed

    def _is_untouched(self, live: object, old: Hashable, new: object, label: str) -> bool:
        """Whether an edited value is still as the last version set it. If not, this notes that it stays."""
        if old is _ABSENT or live is _ABSENT:
            return True
        live_print = fingerprint(live, {})
        if live_print not in (old, fingerprint(new, self._ids)):
            self.notes.append(f"{label} keeps its value, since play or the scene has changed it.")
        return live_print == old

    def _merge_resources(self, new: PluginSetup, lacking: list[object]) -> None:
        world = self._app.world
        for resource in editable_resources(self._scratch):
            cls = type(resource)
            old = self._old.resources.get(stored_name(cls))
            if old is None:
                old = {} if needs_arguments(cls) else field_prints(cls(), {})
            if any(resource is each for each in lacking):
                world.add_resource(self._rebinder.rebind(resource))
                self._has_changed_world |= not is_built_in(cls)
            elif isinstance(resource, tuple):
                if old != new.resources[stored_name(cls)]:
                    world.add_resource(self._rebinder.rebind(resource))
                    self._has_changed_world = True
            else:
                label = f"{cls.__name__}.{{}}"
                self._has_changed_world |= self._merge_fields(world.resource(cls), resource, old, label)

    def _merge_options(self, new: PluginSetup) -> None:
        live_values = option_values(self._app)
        for key, value in option_values(self._scratch).items():
            part, name = key
            old = self._old.options[key]
            label = ".".join(word for word in ("app", part, name) if word)
            if callable(value):  # Though its code is the same, its closure is new.
                is_due = fingerprint(live_values[key], {}) == old or new.options[key] != old
            else:
                is_due = new.options[key] != old and self._is_untouched(live_values[key], old, value, label)
            if is_due:
                setattr(option_owner(self._app, part), name, self._rebinder.rebind(value))

    def _merge_bindings(self, new: PluginSetup) -> None:
        source = internals(self._app.world).input
        edited = internals(self._scratch.world).input.game_bindings
        for name in self._old.bindings | new.bindings:
            old = self._old.bindings.get(name)
            if old == new.bindings.get(name):
                continue
            label = f"The binding {name!r}"
            if not self._is_untouched(source.game_bindings.get(name), old, edited.get(name), label):
                continue
            if name in edited:
                source.bind({name: edited[name]})
            else:
                source.unbind(name)
            if name in source.player_bindings:
                self.notes.append(f"{label} keeps the keys that the player has chosen.")

    def _swap_menus(self, new: PluginSetup) -> None:
        if new.menus is None:
            return
        from engine.features.ui import Theme, swap_menus

        screens = self._app.screens
        new.menus = self._rebinder.rebind(new.menus)
        swap_menus(screens, self._old.menus, new.menus)
        old_theme = self._old.theme or field_prints(Theme(), {})
        self._merge_fields(screens.theme, self._scratch.screens.theme, old_theme, "Theme.{}")
        old_first = self._old.menus.first if self._old.menus else None
        if new.menus.first not in (None, old_first, screens.current):
            self.notes.append(f"The screen {new.menus.first!r} comes first from the next launch on.")

    # What stays

    def _note_what_stays(self, new: PluginSetup) -> None:
        old = self._old
        for words, value in new.at_launch.items():
            if value != old.at_launch[words]:
                self.notes.append(
                    f"The game in play is kept. Restart it to see the plugin's edit to {words}."
                )
        state = self._app.world.state
        if (new.enter_hooks.get(state) or ()) != (old.enter_hooks.get(state) or ()):
            self.notes.append(f"The edit to on_enter({state!r}) shows when that state next begins.")
        parts = internals(self._app.world)
        in_use = {cls.__name__ for cls, table in parts.store.tables.items() if table.count}
        in_use |= {cls.__name__ for cls in parts.resources if stored_name(cls) not in new.resources}
        for key, default in new.defaults.items():
            cls, field = key
            if cls in in_use and old.defaults.get(key, default) != default:
                self.notes.append(
                    f"{cls}.{field} has its new default only in a {cls} that is made from now on."
                )

    def _restart_history(self) -> None:
        """The earlier ticks lack ids and values that the new code needs, so it can't run them again."""
        history = self._app.runtime.timeline.rewinder.history
        if history is not None and self._has_changed_world:
            self._app.keep_history(0)
            self._app.keep_history(history.budget / _BYTES_IN_A_MEGABYTE)
            self.notes.append(
                "The edit changed the HUD or a resource, so a rewind goes back no further than it."
            )
