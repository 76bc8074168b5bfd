"""Where entities came from: the file, the prefab, and their keys in them. It is part of the world's state."""

import copy
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from engine.assets.library import Sources
from engine.core.files import read_text
from engine.errors import EngineError
from engine.input.bindings import Binding
from engine.input.input import Input, feed_of
from engine.plugin import Host, add_state, declare, immutable, service
from engine.reflect.fields import fields_of, shapes_of
from engine.reflect.kinds import File, file_path
from engine.scene.plan import Plan
from engine.scene.settings import scene_resources
from engine.transform.world import World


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


@dataclass
class Origins:
    all: list[Origin] = field(default_factory=list)
    baselines: WeakKeyDictionary[Origin, Baseline] = field(default_factory=WeakKeyDictionary)
    _prune_at: int = 64

    def scenes(self) -> list[tuple[Origin, Baseline]]:
        return [(each, self.baselines[each]) for each in self.all if each.file and each in self.baselines]

    def add(self, world: World, path: Path | None, plan: Plan, replacing: Origin | None = None) -> Origin:
        """Note what a plan has made."""
        origin = Origin(
            path and file_path(path),
            {key: planned.entity for key, planned in plan.entities.items()},
            {key: file_path(prefab) for key, prefab in plan.expansion.placed.items()},
            tuple(map(file_path, plan.files.opened)),
        )
        if replacing:
            self.all[self.all.index(replacing)] = origin
            self.baselines[replacing].watched = None  # a rewind may bring it back
        else:
            if path or len(self.all) >= self._prune_at:
                self._prune(world, origin.file)
            self.all.append(origin)
        if path:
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


def baseline_now(world: World, texts: dict[Path, str], watched: Sources) -> Baseline:
    resources = {}
    for cls, resource in scene_resources(world).items():
        with suppress(EngineError):  # a class whose fields can't be read is refused when the scene is saved
            values = {name: getattr(resource, name) for name in fields_of(cls) if hasattr(resource, name)}
            resources[cls] = {
                n: copy.copy(v) if type(v) in (list, dict, set) else v for n, v in values.items()
            }
    return Baseline(texts, watched, resources, dict(feed_of(world.resource(Input)).given))


def install(app: Host) -> None:
    declare(app.world, Origin, component=False)
    add_state(app.world, "origins", save=_save, restore=_restore, check=_check, in_checksum=False)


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
