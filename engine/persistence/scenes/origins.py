"""Where entities came from: the file, the prefab, and their keys in them. It is part of the world's state."""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, cast
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from engine.ecs.base_world import internals
from engine.ecs.extensions import add_state, declare, service
from engine.ecs.files import PathLike, read_text
from engine.ecs.reflect.fields import shapes_of
from engine.ecs.reflect.kinds import File, file_path
from engine.ecs.reflect.shapes import immutable
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.scenes.baseline import SceneBaseline, current_settings
from engine.persistence.scenes.texts import SceneTexts, pack_texts
from engine.persistence.world_state import WorldState

if TYPE_CHECKING:
    from engine.persistence.scenes.plan import ScenePlan

ORIGINS_STATE = "origins"
_NO_CHECKSUM = 0
_FIRST_PRUNE_COUNT = 64
"""Origins that have no entity left are dropped when there are this many, or twice as many as last time."""


@immutable
@dataclass(frozen=True, eq=False)
class LostEntity:
    """One that a patch took out of its file after play had changed or despawned it. It may be put back."""

    entity: int
    texts: SceneTexts | None = None
    """The last version of the scene that had it. It is None if the entity had been despawned."""
    ids: dict[str, int] | None = None
    """By their keys in that version, this entity and those that its components name."""
    parent: int | None = None
    """The one that its file gave it, or that a patch did by taking that one away."""
    pose: dict[str, tuple[float, ...]] | None = None
    """The fields of its Transform under that parent, were it not for play."""


@immutable
@dataclass(frozen=True, eq=False)
class Origin:
    """What one load of a scene made, or one `spawn_prefab`. Saves hold it, under these names."""

    file: File | None
    """None for `spawn_prefab`."""
    entities: dict[str, int]
    """The id of each entity, by its key."""
    prefabs: dict[str, File]
    """The prefab of each instance, by its key."""
    sources: tuple[File, ...]
    """Every scene file that it was made from."""
    checksum: int = _NO_CHECKSUM
    """That of the file's text. Saves of formats 1 and 2 have none."""
    texts: SceneTexts | None = None
    """Those of `sources`, and its models' outlines. Without them it isn't followed, as once it's unloaded."""
    outside: dict[str, int] | None = None
    """The entities of the world that its files named, and that were not its own."""
    from_code: dict[str, tuple[str, ...]] | None = None
    """By key, each "Class" that the caller of `spawn_prefab` gave, and each "Class.field" it overrode."""
    lost: dict[str, LostEntity] | None = None
    """By the key that each last had."""

    @property
    def first_file(self) -> Path:
        """The scene, or the prefab that was spawned."""
        return Path(self.file or next(iter(self.prefabs.values())))

    def saved_texts(self) -> dict[Path, str]:
        """Its `texts`, under the paths that those files have on this machine."""
        return self.texts.by_path(self.first_file) if self.texts else {}

    def is_unloaded(self, world: World) -> bool:
        """A spawned prefab goes with its last entity. A scene stays until it is replaced or cleared away."""
        return not (self.file and self.texts) and self.is_emptied(world)

    def is_emptied(self, world: World) -> bool:
        """Whether it had entities, and none is left."""
        entities = chain(self.entities.values(), (lost.entity for lost in (self.lost or {}).values()))
        return bool(self.entities) and not any(map(world.exists, entities))


@dataclass
class FileVersion:
    """A scene file as the world last read or wrote it."""

    text: str
    entity_keys: set[str]
    """The keys of those of its entities that the world had then."""
    lineage: set[int]
    """The checksums of this text, and of the earlier ones that only the world's own saves lie between."""


class OriginTracker:
    """The service that remembers what each scene and prefab has put into a world."""

    def __init__(self) -> None:
        self.origins: list[Origin] = []
        """From the oldest. Snapshots and saves hold this list, and nothing else here."""
        self.baselines: WeakKeyDictionary[Origin, SceneBaseline] = WeakKeyDictionary()
        """Each lasts as long as its origin does, in this list or in any snapshot."""
        self.foreign: WeakSet[Origin] = WeakSet()
        """Those that came from a save and name a file that is not the game's, which is never read."""
        self.stand_ins: dict[Path, str] = {}
        """The unsaved texts that the editor's Play has loaded. In this run they count as the files' own."""
        self._texts: WeakValueDictionary[tuple[tuple[Path, str], ...], SceneTexts] = WeakValueDictionary()
        """So that a save holds a prefab's text once, however often it was spawned."""
        self._versions: dict[str, FileVersion] = {}
        """By real path. Unlike a baseline, this is about the disk, so a rewind leaves it alone."""
        self._prune_count = _FIRST_PRUNE_COUNT
        self._followed_installs: set[Callable[[], object]] = set()
        """The functions that `follow_sleeping_plugins` has put in the plugins' slots."""

    def scenes(self) -> list[tuple[Origin, SceneBaseline]]:
        """Each loaded scene, apart from any whose files could not be read when a saved game was loaded."""
        loaded = [origin for origin in self.origins if origin.file and origin in self.baselines]
        return [(origin, self.baselines[origin]) for origin in loaded]

    def latest_load(self, path: PathLike) -> tuple[Origin | None, SceneBaseline | None]:
        """Both are None if the file isn't loaded."""
        for origin, baseline in reversed(self.scenes()):
            if os.path.realpath(str(origin.file)) == os.path.realpath(path):
                return origin, baseline
        return None, None

    def note_foreign(self, saved: WorldState, is_games_file: Callable[[str], bool]) -> None:
        """A save may come from anyone, so it must not have the engine read just any file as its scene."""
        is_foreign = cache(lambda file: os.path.exists(file) and not is_games_file(file))
        paths_of = cache(lambda texts, first_file: list(texts.by_path(first_file)))
        for origin in cast("list[Origin]", saved.plugin_states.get(ORIGINS_STATE, [])):
            files: list[PathLike] = [*origin.sources]
            if origin.texts:
                files.append(origin.first_file)
                with suppress(EngineError):  # a damaged copy is reported when it is followed
                    files += paths_of(origin.texts, origin.first_file)
            if any(is_foreign(str(file)) for file in files):
                self.foreign.add(origin)

    def edited_origins(self, world: World) -> list[Origin]:
        """Those that a load should follow, since their files are there and no longer as the save has them."""
        in_scenes = [set(origin.entities.values()) for origin in self.origins if origin.file]
        are_edited: dict[object, bool] = {}
        edited = []
        for origin in self.origins:
            if origin.texts is None or origin in self.foreign:
                continue
            version = origin.texts, origin.sources, origin.first_file
            if version not in are_edited:
                are_edited[version] = not self._is_stand_in(origin) and _is_edited(origin)
            if not are_edited[version]:
                continue
            entities = origin.entities.values()
            is_saved_into_scene = not origin.file and any(not ids.isdisjoint(entities) for ids in in_scenes)
            if not (origin.is_unloaded(world) or is_saved_into_scene):
                edited.append(origin)
        return edited

    def _is_stand_in(self, origin: Origin) -> bool:
        """Whether it has the text that is being played, which the file on disk must not undo."""
        text = self.stand_ins.get(origin.first_file)
        try:
            return text is not None and origin.saved_texts().get(origin.first_file) == text
        except EngineError:
            return False

    def unload_scenes(self, is_gone: Callable[[Origin], bool]) -> None:
        """Have saves no longer follow some scenes."""
        for index, origin in enumerate(self.origins):
            if origin.file and origin.texts and is_gone(origin):
                unloaded = replace(origin, texts=None)
                self.origins[index] = unloaded
                if origin in self.baselines:
                    self.baselines[unloaded] = self.baselines[origin]
                if origin in self.foreign:
                    self.foreign.add(unloaded)

    def note_unapplied_edits(self, origin: Origin) -> None:
        """A load could not follow this scene. Once it is mended, a hot reload starts from the save's text."""
        if origin in self.baselines:
            self.baselines[origin].texts = origin.saved_texts()

    def note_version(self, path: Path, plan: "ScenePlan", saved_from: FileVersion | None = None) -> None:
        """Remember the text of a file that the world has just read or written."""
        text = plan.files.opened[path].text
        lineage = {_checksum(text)}
        if saved_from:
            lineage |= saved_from.lineage
        self._versions[os.path.realpath(path)] = FileVersion(text, set(plan.entities), lineage)

    def base_version(self, path: Path) -> FileVersion | None:
        """The version of a file that the world was made from. Whatever has changed in it since is an edit."""
        latest = self._versions.get(os.path.realpath(path))
        origin, baseline = self.latest_load(path)
        if origin is None or baseline is None:
            return latest
        if latest and origin.checksum in latest.lineage:
            return latest
        # The world comes from a saved game, or has been rewound to before a hot reload.
        text = baseline.texts.get(path, "")
        require(
            origin.checksum in (_NO_CHECKSUM, _checksum(text)),
            f"{path} has been edited since the saved game loaded it, so it was left alone; "
            "save under another name",
        )
        return FileVersion(text, set(origin.entities), {_checksum(text)})

    @contextmanager
    def applying_settings(self, world: World, reloading: Origin | None = None) -> Iterator[None]:
        """The block applies one scene's settings, which the other scenes must not save as theirs."""
        others = [baseline for origin, baseline in self.scenes() if origin is not reloading]
        if not others:
            yield
            return
        before = current_settings(world)
        yield
        after = current_settings(world)
        for baseline in others:
            baseline.note_foreign_changes(before, after)

    def follow_sleeping_plugins(self, world: World) -> None:
        """Have each plugin that wakes later tell the baselines what it sets, which is no edit to a scene."""
        for slot in internals(world).plugins.slots:
            if slot.install and not slot.is_awake and slot.install not in self._followed_installs:
                slot.install = partial(self._install_and_note_settings, world, slot.install)
                self._followed_installs.add(slot.install)

    def _install_and_note_settings(self, world: World, install: Callable[[], object]) -> None:
        before = current_settings(world)
        install()
        after = current_settings(world)
        for baseline in self.baselines.values():
            baseline.note_plugin_settings(before, after)

    def add(
        self,
        world: World,
        path: Path | None,
        plan: "ScenePlan",
        replacing: Origin | None = None,
        *,
        from_code: dict[str, tuple[str, ...]] | None = None,
        lost: dict[str, LostEntity] | None = None,
    ) -> Origin:
        """Record what a plan has made. `path` is None for `spawn_prefab`."""
        texts = {opened_path: file.text for opened_path, file in plan.files.opened.items()}
        with_models = texts | plan.files.model_outlines
        entities = {key: planned.entity for key, planned in plan.entities.items()}
        if lost is None and replacing:
            lost = replacing.lost
        origin = Origin(
            file=file_path(path) if path else None,
            entities=entities,
            prefabs={key: file_path(prefab) for key, prefab in plan.expansion.prefab_paths.items()},
            sources=tuple(map(file_path, plan.files.opened)),
            checksum=_checksum(plan.files.opened[path].text) if path else _NO_CHECKSUM,
            texts=self._packed(with_models) if with_models else None,
            outside=plan.outside_references or None,
            from_code=_shared(tuple(from_code.items())) if from_code else None,
            lost=_still_lost(world, lost, entities) if lost else None,
        )
        if replacing:
            self.origins[self.origins.index(replacing)] = origin
            if replacing in self.baselines:
                self.baselines[replacing].watched = None  # a rewind may bring it back
        else:
            if path or len(self.origins) >= self._prune_count:
                self._prune(world, origin.file)
            self.origins.append(origin)
        if path:
            self.note_version(path, plan)
            self.baselines[origin] = SceneBaseline(texts, plan.files.watched, current_settings(world))
            self.follow_sleeping_plugins(world)
        return origin

    def _packed(self, texts: dict[Path, str]) -> SceneTexts:
        key = tuple(texts.items())
        packed = self._texts.get(key) or pack_texts(texts)
        self._texts[key] = packed
        return packed

    def _prune(self, world: World, file: File | None) -> None:
        """Forget the spawned prefabs, and the earlier loads of this file, that have no entity left."""
        remaining = []
        for origin in self.origins:
            is_other_scene = origin.file not in (None, file)
            if is_other_scene or any(map(world.exists, origin.entities.values())):
                remaining.append(origin)
        self.origins = remaining
        self._prune_count = max(_FIRST_PRUNE_COUNT, 2 * len(remaining))


def _still_lost(
    world: World, by_key: dict[str, LostEntity], entities: dict[str, int]
) -> dict[str, LostEntity]:
    """Those that are not back among `entities`. One that has been despawned no longer needs its text."""
    back = set(entities.values())
    still_lost = {}
    for key, lost in by_key.items():
        if key not in entities and lost.entity not in back:
            still_lost[key] = lost if world.exists(lost.entity) else LostEntity(lost.entity)
    return still_lost


@lru_cache(maxsize=256)
def _shared(items: tuple[tuple[str, tuple[str, ...]], ...]) -> dict[str, tuple[str, ...]]:
    """One dict for all the prefabs that were spawned alike, which a save then writes only once."""
    return dict(items)


def _is_edited(origin: Origin) -> bool:
    """A prefab that is missing is an edit, but a scene that is missing is none."""
    if not os.path.isfile(origin.first_file):
        return False
    try:
        saved = origin.saved_texts()
        models = list(saved)[len(origin.sources) :]
        return [*map(read_text, origin.sources), *map(_present_outline, models)] != list(saved.values())
    except EngineError:
        return True


def _present_outline(path: Path) -> str:
    from engine.assets.loading import load_model
    from engine.persistence.scenes.models import outline_of_model

    return outline_of_model(load_model(path))


def _checksum(text: str) -> int:
    """It is never `_NO_CHECKSUM`."""
    return 1 + zlib.crc32(text.encode())


def install_origins(world: World) -> None:
    """Have snapshots and saves hold the world's origins."""
    declare(world, Origin, LostEntity, SceneTexts, component=False)
    add_state(world, ORIGINS_STATE, save=_save, restore=_restore, check=_check, in_checksum=False)
    internals(world).on_clear.append(_unload_all)


def _unload_all(world: World) -> None:
    service(world, OriginTracker).unload_scenes(lambda origin: True)


def _save(world: World) -> list[Origin] | None:
    return service(world, OriginTracker).origins or None


def _fits(record: object, cls: type) -> bool:
    return all(shape.fits(getattr(record, name)) for name, shape in shapes_of(cls).items())


def _check(saved: list[Origin]) -> None:
    for origin in saved:
        if not (
            _fits(origin, Origin) and all(_fits(lost, LostEntity) for lost in (origin.lost or {}).values())
        ):
            raise ValueError("an origin has the wrong type")
        if origin.texts and not (isinstance(origin.texts.packed, bytes) and (origin.file or origin.prefabs)):
            raise ValueError("an origin has texts of no file")


def _restore(world: World, saved: list[Origin] | None) -> None:
    """The state is taken as it stands. Only a load of a saved game goes on to follow its scenes' edits."""
    tracker = service(world, OriginTracker)
    tracker.origins = saved or []
    for origin in tracker.origins:
        if origin.file and origin not in tracker.baselines and origin not in tracker.foreign:
            with suppress(EngineError):
                tracker.baselines[origin] = _baseline_from_disk(world, origin)
                tracker.follow_sleeping_plugins(world)


def _baseline_from_disk(world: World, origin: Origin) -> SceneBaseline:
    watched = Sources()
    texts = {}
    for path in map(Path, origin.sources):
        watched.add(path)
        texts[path] = read_text(path)
    return SceneBaseline(texts, watched, current_settings(world))
