"""Matching a save's names with classes and plugins' states, while waking as few plugins as possible."""

from collections.abc import Collection, Mapping

from engine.ecs.base_world import internals
from engine.ecs.registry import stored_name
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.migrations.renames import BUILT_IN_PREFIX


class StoredClasses:
    """The names in one save.

    A plugin that is asleep has registered nothing. So a save notes the plugin that owns each of its classes
    and states, and a load wakes that plugin when it meets the name. If that doesn't help, it wakes them all.
    """

    def __init__(self, world: World, owners: Mapping[str, str]) -> None:
        """`owners` is the `plugins` key of the save that is being read."""
        self._internals = internals(world)
        self._registry = self._internals.registry
        self._plugins = self._internals.plugins
        self._owners = owners
        self._classes = self._registry.stored_classes(wake=False)

    # Writing

    def name_of(self, cls: type) -> str:
        """The stored name of a class. Raises unless a load would find this very class by it."""
        name = stored_name(cls)
        if name not in self._classes:
            # The game holds an object of a plugin's class that the world has never been given.
            self._plugins.wake_owner_of(cls)
            self._list_classes()
        if name not in self._classes:
            remedy = f"call world.register({name})"
        elif self._classes[name] is not self._registry.current(cls):
            remedy = "rename one of the two classes of that name"
        else:
            return name
        raise EngineError(f"it holds a {name}, which a save can't name; {remedy}")

    def owners_of(self, class_names: Mapping[type, str], state_names: Collection[str]) -> dict[str, str]:
        """For those of these classes and states that belong to a plugin, its name."""
        owners = {}
        for slot in self._plugins.slots:
            if not slot.is_awake:
                continue
            for cls, name in class_names.items():
                if slot.owns(cls):
                    owners[name] = slot.name
            for name in state_names:
                if self._internals.states[name].rank == slot.rank:
                    owners[name] = slot.name
        return owners

    # Reading

    def find(self, name: str) -> type | None:
        """The class that has a stored name, if any has."""
        if name not in self._classes:
            self._wake_likely_owner(name)
        if name not in self._classes:
            self._plugins.wake_all()
            self._list_classes()
        return self._classes.get(name)

    def __contains__(self, name: object) -> bool:
        return self.find(str(name)) is not None

    def require_state(self, name: str) -> None:
        """Raise unless a plugin of this world keeps a state of this name."""
        if name not in self._internals.states:
            self._wake_likely_owner(name)
        if name not in self._internals.states:
            self._plugins.wake_all()
        if name not in self._internals.states:
            reason = self._why_missing(name, f"the state {name!r}") or self._plugins.why_missing(name)
            raise EngineError(reason or f"it holds the state of {name!r}; add that plugin before loading it")

    def why_class_is_missing(self, saved_name: str) -> str | None:
        """The message for a class that `find` didn't find, if the cause is a plugin that the App lacks."""
        name = saved_name.removeprefix(BUILT_IN_PREFIX)
        if saved_name in self._owners or name == saved_name:
            return self._why_missing(saved_name, name)
        # The save is too old to name its plugins, and a plugin's declaration lists only its public classes.
        if reason := self._plugins.why_missing(name):
            return reason
        if left_out := [f'"{slot.name}"' for slot in self._plugins.slots if slot.install is None]:
            return f"{name} needs one of the plugins that this App leaves out: {', '.join(left_out)}"
        return None

    def _why_missing(self, name: str, description: str) -> str | None:
        owner = self._owners.get(name)
        if owner is None or any(slot.name == owner and slot.is_awake for slot in self._plugins.slots):
            return None
        return (
            f'{description} needs the plugin "{owner}", which this App leaves out; add it to App(plugins=...)'
        )

    def _wake_likely_owner(self, name: str) -> None:
        if name in self._owners:
            for slot in self._plugins.slots:
                if slot.name == self._owners[name]:
                    self._plugins.wake(slot)
        elif name.startswith(BUILT_IN_PREFIX):
            self._plugins.wake_for_names([name.removeprefix(BUILT_IN_PREFIX)])
        self._list_classes()

    def _list_classes(self) -> None:
        """Take in the classes of the plugins that have just woken."""
        self._classes = self._registry.stored_classes(wake=False)
