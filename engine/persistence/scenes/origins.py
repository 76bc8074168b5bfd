"""Where entities came from: the file, the prefab, and their keys in them. It is part of the world's state."""

import copy
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from engine.ecs.extensions import add_state, declare, service
from engine.ecs.files import PathLike, read_text
from engine.ecs.input.bindings import Binding
from engine.ecs.input.input import Input, source_of
from engine.ecs.reflect.fields import fields_of, shapes_of
from engine.ecs.reflect.kinds import File, file_path
from engine.ecs.reflect.shapes import immutable
from engine.ecs.watching import Sources
from engine.ecs.world import World
from engine.errors import EngineError, require

if TYPE_CHECKING:
    from engine.persistence.scenes.plan import Plan

_UNSET: Any = object()


@immutable
@dataclass(frozen=True, eq=False)
class Origin:
    """What one load of a scene made, or one `spawn_prefab`, which has no `file`."""

    file: File | None
    entities: dict[str, int]
    prefabs: dict[str, File]
    """What each entity that places a prefab places."""
    sources: tuple[File, ...]
    """Every scene file that it was made from."""
    checksum: int = 0
    """Of the file's text. It is 0 in saves of formats 1 and 2."""


@dataclass
class Baseline:
    """How things stood when a scene was loaded. An edit is whatever differs from this. No save holds it."""

    texts: dict[Path, str]
    watched: Sources | None
    """None if the files must be read again to know whether they have changed."""
    resources: dict[type, dict[str, Any]]
    bindings: dict[str, Binding]
    error: str = ""
    """What is wrong with the files as they are now."""
    covered: dict[type, dict[str, tuple[Any, Any]]] = field(default_factory=dict)
    """Fields of resources that other scenes have set since, each with its value before and after.

    Bindings are under Input.
    """

    def inherit_covered(self, earlier: "Baseline") -> None:
        """For the baseline of a file that has just been saved without what other scenes have set."""
        self.covered = earlier.covered
        self.resources = {cls: self.uncovered(cls, values) for cls, values in self.resources.items()}
        self.bindings = self.uncovered(Input, self.bindings)

    def uncovered(self, cls: type, values: dict[str, Any]) -> dict[str, Any]:
        """The values, with each that is still another scene's put back to what it was."""
        own = dict(values)
        for name, (before, after) in self.covered.get(cls, {}).items():
            if is_as_it_was(own.get(name, _UNSET), after):
                own[name] = before
        return {name: value for name, value in own.items() if value is not _UNSET}


@dataclass
class KnownText:
    """A file as the world last read or wrote it, and those of its entities that the world had then."""

    text: str
    keys: set[str]
    lineage: set[int] = field(default_factory=set)
    """The checksums of this text, and of the earlier ones that only the world's own saves lie between."""


@dataclass
class Origins:
    all: list[Origin] = field(default_factory=list)
    baselines: WeakKeyDictionary[Origin, Baseline] = field(default_factory=WeakKeyDictionary)
    known: dict[str, KnownText] = field(default_factory=dict)
    """By real path. Unlike a baseline, this is of the disk, so a rewind leaves it alone."""
    _prune_at: int = 64

    def scenes(self) -> list[tuple[Origin, Baseline]]:
        return [(each, self.baselines[each]) for each in self.all if each.file and each in self.baselines]

    def load_of(self, path: PathLike) -> tuple[Origin | None, Baseline | None]:
        """The latest load of this file."""
        for origin, baseline in reversed(self.scenes()):
            if os.path.realpath(str(origin.file)) == os.path.realpath(path):
                return origin, baseline
        return None, None

    def note_text(self, path: Path, plan: "Plan", saved_from: KnownText | None = None) -> None:
        text = plan.files.opened[path].text
        lineage = {_checksum(text)} | (saved_from.lineage if saved_from else set())
        self.known[os.path.realpath(path)] = KnownText(text, set(plan.entities), lineage)

    def text_behind(self, path: Path) -> KnownText | None:
        """The version of a file that the world was made from. What has changed since is the user's."""
        known = self.known.get(os.path.realpath(path))
        origin, baseline = self.load_of(path)
        if not (origin and baseline) or (known and origin.checksum in known.lineage):
            return known
        text = baseline.texts.get(path, "")
        require(
            origin.checksum in (0, _checksum(text)),
            f"{path} has been edited since the saved game loaded it, so it was left alone; "
            "save under another name",
        )
        return KnownText(text, set(origin.entities), {_checksum(text)})

    @contextmanager
    def covering(self, world: World, own: Origin | None = None) -> Iterator[None]:
        """The block applies one scene's settings, which the other scenes must not save as theirs."""
        others = [baseline for origin, baseline in self.scenes() if origin is not own]
        before = _settings_now(world) if others else {}
        yield
        for cls, values in _settings_now(world).items() if others else ():
            for name, value in values.items():
                was = before.get(cls, {}).get(name, _UNSET)
                if is_as_it_was(value, was):
                    continue
                for baseline in others:
                    original = baseline.uncovered(cls, {name: was}).get(name, _UNSET)
                    baseline.covered.setdefault(cls, {})[name] = original, value

    def add(self, world: World, path: Path | None, plan: "Plan", replacing: Origin | None = None) -> Origin:
        """Note what a plan has made."""
        origin = Origin(
            path and file_path(path),
            {key: planned.entity for key, planned in plan.entities.items()},
            {key: file_path(prefab) for key, prefab in plan.expansion.placed.items()},
            tuple(map(file_path, plan.files.opened)),
            _checksum(plan.files.opened[path].text) if path else 0,
        )
        if replacing:
            self.all[self.all.index(replacing)] = origin
            self.baselines[replacing].watched = None  # a rewind may bring it back
        else:
            if path or len(self.all) >= self._prune_at:
                self._prune(world, origin.file)
            self.all.append(origin)
        if path:
            self.note_text(path, plan)
            texts = {each: source.text for each, source in plan.files.opened.items()}
            self.baselines[origin] = baseline_now(world, texts, plan.files.watched)
        return origin

    def _prune(self, world: World, file: File | None) -> None:
        """Forget the prefabs that have no entity left, and so a load of this file."""
        self.all = [
            each
            for each in self.all
            if each.file not in (None, file) or any(map(world.exists, each.entities.values()))
        ]
        self._prune_at = max(64, 2 * len(self.all))


def _checksum(text: str) -> int:
    return 1 + zlib.crc32(text.encode())


def baseline_now(world: World, texts: dict[Path, str], watched: Sources) -> Baseline:
    resources = _settings_now(world)
    bindings = resources.pop(Input)
    return Baseline(texts, watched, resources, bindings)


def _settings_now(world: World) -> dict[type, dict[str, Any]]:
    """The fields of each resource that a scene may hold, and under Input, the game's bindings."""
    from engine.persistence.scenes.settings import scene_resources

    settings: dict[type, dict[str, Any]] = {}
    for cls, resource in scene_resources(world).items():
        with suppress(EngineError):  # a class whose fields can't be read is refused when the scene is saved
            settings[cls] = values_of(resource)
    settings[Input] = dict(source_of(world.resource(Input)).given)
    return settings


def values_of(resource: Any) -> dict[str, Any]:
    """Lists, dicts and sets are copied, since they may be edited in place."""
    values = {name: getattr(resource, name) for name in fields_of(type(resource)) if hasattr(resource, name)}
    return {
        name: copy.copy(each) if type(each) in (list, dict, set) else each for name, each in values.items()
    }


def is_as_it_was(value: Any, was: Any) -> bool:
    if type(value) in (list, dict, set) and type(value) is type(was):
        from engine.persistence.scenes.toml import same

        with suppress(ValueError):  # arrays in it don't compare
            return same(value, was)
    return value is was


def install_origins(world: World) -> None:
    declare(world, Origin, component=False)
    add_state(world, "origins", save=_save, restore=_restore, check=_check, in_checksum=False)


def _save(world: World) -> list[Origin] | None:
    return service(world, Origins).all or None


def _check(saved: Any) -> None:
    shapes = shapes_of(Origin)
    for origin in saved:
        if not all(shape.fits(getattr(origin, name)) for name, shape in shapes.items()):
            raise ValueError("an origin has the wrong type")


def _restore(world: World, saved: list[Origin] | None) -> None:
    """A saved game is taken as it stands. Only later edits to its scenes reach it."""
    origins = service(world, Origins)
    origins.all = saved or []
    for origin in origins.all:
        if origin.file and origin not in origins.baselines:
            watched, texts = Sources(), {}
            with suppress(EngineError):
                for path in map(Path, origin.sources):
                    watched.add(path)
                    texts[path] = read_text(path)
                origins.baselines[origin] = baseline_now(world, texts, watched)
