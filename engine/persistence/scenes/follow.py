"""Bringing a saved game that has just been restored up to date with its scenes' files.

For each origin there are three versions: the scene as it was, the world, and the scene as it is now. `past`
plans the first, `played` finds where the world differs from it, and `patch` applies the rest of the edits.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.saves.migration import Migration
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.entity_keys import is_unnamed
from engine.persistence.scenes.load import add_instance
from engine.persistence.scenes.origins import LostEntity, Origin, OriginTracker
from engine.persistence.scenes.past import PastFiles, PastPlan
from engine.persistence.scenes.patch import EntityPatch, Versions, patch_resources
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.scene_file import SceneFiles
from engine.persistence.scenes.texts import SceneTexts


class _Returning(NamedTuple):
    """An entity that a file has gained, and that the world has had before, from this scene or another."""

    former_key: str
    origin: Origin
    lost: LostEntity
    is_in_file: bool = False
    """Whether the save's copy of that origin still has it, so that no patch has moved it."""


class SceneFollower:
    """Follows the scenes and the spawned prefabs of one load. `migration` has the game's changes since."""

    def __init__(self, world: World, migration: Migration) -> None:
        self.warnings: dict[str, None] = {}
        """What to warn of, as an ordered set."""
        self._world = world
        self._migration = migration
        self._tracker = service(world, OriginTracker)
        self._names: dict[int, str] = {}
        self._waiting: list[Origin] = []
        """The edited origins that have yet to be followed."""
        self._taken_over: set[int] = set()
        """The entities that have returned in this load, and so are no longer any waiting origin's."""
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
        self._waiting = [origin for origin in edited if origin.file]
        for origin in edited:
            if origin.file:
                self._waiting.remove(origin)
            try:
                versions = self._versions(origin)
            except EngineError as error:
                self.warnings[not_followed([origin], error)] = None
                with suppress(EngineError):
                    self._tracker.note_unapplied_edits(origin)
                continue
            has_patched |= self._patch(origin, versions)
        if has_patched:
            self._give_names()
            for hook in internals(self._world).on_reload:
                hook(self._world)
            settle()

    def _versions(self, origin: Origin) -> Versions:
        """The scene as it was and as it is. An entity has the same id in both, even if it was renamed."""
        old = self._past_plan(origin, origin.texts, origin.entities, origin.outside or {})
        old_ids = {key: entity for key, entity in origin.entities.items() if entity not in self._taken_over}
        new = self._present_plan(origin, old_ids)
        ids = _under_present_keys(old_ids, new)
        returning = self._returning(origin, new, ids)
        ids |= {key: each.lost.entity for key, each in returning.items()}
        if ids != old_ids:
            new = self._present_plan(origin, ids)
        new.report.raise_if_any()
        # A spawned prefab is planned without its overrides, and may always have been incomplete without them.
        for place, message in new.report.ignored.items():
            if place not in old.report.ignored:
                raise EngineError(message)

        past_plans: dict[SceneTexts, PastPlan] = {}
        for key, (former_key, owner, lost, is_in_file) in returning.items():
            old_ids[key] = lost.entity
            if lost.texts and self._world.exists(lost.entity):
                if lost.texts not in past_plans:
                    past_plans[lost.texts] = self._past_plan(
                        owner, lost.texts, lost.ids or {}, lost.ids or {}
                    )
                old.take_entity(key, past_plans[lost.texts], former_key, lost.entity)
                if not is_in_file:
                    old.place_as_patches_left(key, lost)
        returned = {each.lost.entity for each in returning.values()}
        self._taken_over |= returned
        return Versions(old, new, old_ids, returned)

    def _returning(self, origin: Origin, new: ScenePlan, ids: Mapping[str, int]) -> dict[str, _Returning]:
        """By their present keys. `ids` has the entities that the origin had already."""
        gained = new.entities.keys() - ids.keys()
        if not gained:
            return {}
        returning = {}
        scenes = [other for other in self._tracker.origins if other.file] if origin.file else []
        for other in [*scenes, origin]:
            if other.lost and not other.is_unloaded(self._world):
                for former_key, lost in other.lost.items():
                    key = new.expansion.current_key(former_key)
                    if key in gained and (other is origin or not is_unnamed(key)):
                        returning[key] = _Returning(former_key, other, lost)
        if returning:  # another scene may have taken one over in an earlier load
            in_scenes = {entity for scene in scenes for entity in scene.entities.values()}
            returning = {key: each for key, each in returning.items() if each.lost.entity not in in_scenes}
        for other in self._waiting if origin.file else ():
            returning |= self._moving_from(other, gained)
        return returning

    def _moving_from(self, other: Origin, gained: set[str]) -> dict[str, _Returning]:
        """Those of a scene's gained entities that a scene which is followed later is about to lose."""
        keys = [key for key in _named(other.entities) if key in gained]
        if not keys:
            return {}
        try:
            staying = self._present_plan(other, other.entities, lenient=True).entities
        except EngineError:
            return {}
        ids = (other.outside or {}) | other.entities
        return {
            key: _Returning(key, other, LostEntity(ids[key], other.texts, ids), is_in_file=True)
            for key in keys
            if key not in staying
        }

    def _past_plan(
        self, origin: Origin, texts: SceneTexts | None, ids: Mapping[str, int], outside_ids: Mapping[str, int]
    ) -> PastPlan:
        files = PastFiles(texts.by_path(origin.first_file) if texts else {}, self._migration)
        plan = PastPlan(self._world, files, ids, outside_ids, lenient=True)
        self._fill(plan, origin)
        return plan

    def _present_plan(self, origin: Origin, ids: Mapping[str, int], *, lenient: bool = False) -> ScenePlan:
        outside_ids = self._ids | (origin.outside or {})
        for key, entity in origin.entities.items():
            if outside_ids.get(key) == entity and entity not in self._taken_over:
                del outside_ids[key]
        plan = ScenePlan(self._world, SceneFiles(), ids, outside_ids, lenient=lenient or not origin.file)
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

    def _patch(self, origin: Origin, versions: Versions) -> bool:
        """Returns whether the edits bear on the world, which one to a comment doesn't."""
        world = self._world
        old = versions.old
        new = versions.new
        patch = EntityPatch(world, origin, versions, self._derived)
        with internals(world).entities.announcing_at_end():
            has_edits = patch.apply()
        self._names |= patch.names
        if origin.file:
            with self._tracker.applying_settings(world, reloading=origin):
                patch_resources(world, old.settings, new.settings)
        from_code = {new.expansion.current_key(key): names for key, names in (origin.from_code or {}).items()}
        path = Path(origin.file) if origin.file else None
        patched = self._tracker.add(world, path, new, origin, from_code=from_code, lost=patch.lost)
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
