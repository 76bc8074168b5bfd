"""Bringing a saved game that has just been restored up to date with its scenes' files.

For each origin there are three versions: the scene as it was, the world, and the scene as it is now. `past`
plans the first, `played` finds where the world differs from it, and `patch` applies the rest of the edits.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.saves.migration import Migration
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.entity_keys import is_unnamed
from engine.persistence.scenes.load import add_instance
from engine.persistence.scenes.origins import Origin, OriginTracker
from engine.persistence.scenes.past import PastFiles, PastPlan
from engine.persistence.scenes.patch import EntityPatch, patch_resources
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFiles


class SceneFollower:
    """Follows the scenes and the spawned prefabs of one load. `migration` has the game's changes since."""

    def __init__(self, world: World, migration: Migration) -> None:
        self.warnings: dict[str, None] = {}
        """What to warn of, as an ordered set."""
        self._world = world
        self._migration = migration
        self._tracker = service(world, OriginTracker)
        self._names: dict[int, str] = {}
        self._ids: dict[str, int] = dict(internals(world).store.named)
        """What the names in a file may mean. A scene's entity that play has despawned keeps its name here."""
        for origin in reversed(self._tracker.origins):
            if origin.file:
                self._ids = _named(origin.entities) | self._ids

    @cached_property
    def _derived(self) -> DerivedState:
        return DerivedState(self._world)

    def follow(self, edited: list[Origin], settle: Callable[[], object]) -> None:
        """A broken file is passed over. If the world refuses a patch, this raises and leaves it half done."""
        has_patched = False
        for origin in edited:
            try:
                old, new = self._plans(origin)
            except EngineError as error:
                self.warnings[not_followed([origin], error)] = None
                with suppress(EngineError):
                    self._tracker.note_unapplied_edits(origin)
                continue
            has_patched |= self._patch(origin, old, new)
        if has_patched:
            self._give_names()
            for hook in internals(self._world).on_reload:
                hook(self._world)
            settle()

    def _plans(self, origin: Origin) -> tuple[ScenePlan, ScenePlan]:
        """The scene as it was and as it is. An entity has the same id in both, even if it was renamed."""
        files = PastFiles(origin.saved_texts(), self._migration)
        old = PastPlan(self._world, files, origin.entities, origin.outside or {}, lenient=True)
        self._fill(old, origin)
        new = self._present_plan(origin, origin.entities)
        ids = _under_present_keys(origin.entities, new)
        if ids != origin.entities:
            new = self._present_plan(origin, ids)
        new.report.raise_if_any()
        # A spawned prefab is planned without its overrides, and may always have been incomplete without them.
        for place, message in new.report.ignored.items():
            if place not in old.report.ignored:
                raise EngineError(message)
        return old, new

    def _present_plan(self, origin: Origin, ids: Mapping[str, int]) -> ScenePlan:
        outside_ids = self._ids | (origin.outside or {})
        for key, entity in origin.entities.items():
            if outside_ids.get(key) == entity:
                del outside_ids[key]
        plan = ScenePlan(self._world, SceneFiles(), ids, outside_ids, lenient=not origin.file)
        self._fill(plan, origin)
        return plan

    def _fill(self, plan: ScenePlan, origin: Origin) -> None:
        if origin.file:
            plan.add_scene(Path(origin.file))
            return
        key = next(iter(origin.prefabs))
        add_instance(plan, key, origin.first_file, {})
        classes = internals(self._world).registry.components(wake=False)
        given = (origin.from_code or {}).get(key, ())
        plan.expansion.given[key] = [classes[name] for name in given if name in classes]
        plan.build()

    def _patch(self, origin: Origin, old: ScenePlan, new: ScenePlan) -> bool:
        """Returns whether the edits bear on the world, which one to a comment doesn't."""
        world = self._world
        patch = EntityPatch(world, origin, old, new, self._derived)
        with internals(world).entities.announcing_at_end():
            has_edits = patch.apply()
        self._names |= patch.names
        if origin.file:
            with self._tracker.applying_settings(world, reloading=origin):
                patch_resources(world, old.settings, new.settings)
        from_code = {new.expansion.current_key(key): names for key, names in (origin.from_code or {}).items()}
        path = Path(origin.file) if origin.file else None
        patched = self._tracker.add(world, path, new, replacing=origin, from_code=from_code)
        self._ids |= _named(patched.entities)
        return has_edits or repr(old.settings.resources) != repr(new.settings.resources)

    def _give_names(self) -> None:
        """This comes last, since an entity may have moved from one scene to another."""
        store = internals(self._world).store
        names = {entity: name for entity, name in store.names.items() if entity not in self._names}
        taken = set(names.values())
        for entity, key in self._names.items():
            if key in taken:
                message = f"it has an entity named {key!r} already, so the scene's new one has no name"
                self.warnings[message] = None
            elif not is_unnamed(key) and self._world.exists(entity):
                names[entity] = key
                taken.add(key)
        with store.restoring():
            store.reset_names(names)


def not_followed(origins: list[Origin], error: EngineError) -> str:
    """The warning for edits that can't be applied."""
    files = ", ".join(dict.fromkeys(origin.first_file.name for origin in origins))
    return f"it opens as it was saved, without the later edits to {files}, since those fail:\n{error}"


def _named(ids: Mapping[str, int]) -> dict[str, int]:
    return {key: entity for key, entity in ids.items() if not is_unnamed(key)}


def _under_present_keys(ids: Mapping[str, int], plan: ScenePlan) -> dict[str, int]:
    """The ids, with each key that an entity had `formerly` replaced by the one that it has now."""
    present: dict[str, int] = {}
    for key, entity in ids.items():
        current = plan.expansion.current_key(key)
        is_taken = current in ids or current in present
        present[key if is_taken else current] = entity
    return present
