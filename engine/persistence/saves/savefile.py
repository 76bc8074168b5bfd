"""A world's state as a file: a zip of one JSON document and some .npy arrays."""

import enum
import io
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent
from engine.ecs.files import check_format
from engine.ecs.guards import collection_paused
from engine.ecs.input.frame import frame_from_json, frame_to_json
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.reflect.kinds import VEC2
from engine.ecs.reflect.outlines import outline_of
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_IDS
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning, require
from engine.maths.vec import Array
from engine.persistence.migrations import renames, save_format_1
from engine.persistence.replay.snapshot import StoredTable, WorldState, describe_state, fixtures_of
from engine.persistence.saves.archive import Archive, opened, write_archive
from engine.persistence.saves.migration import Migration
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.paths import Describer, Finder, Landmarks, landmarks_of
from engine.persistence.saves.pending import pack_pending, unpack_pending
from engine.persistence.saves.tables import pack_table, table_of, unpack_table
from engine.persistence.saves.transient import unmet_requirements
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import Fitter
from engine.persistence.saves.validation import check_sound

FORMAT = 3


class Loaded(NamedTuple):
    """A state that is safe to restore, the game's version in it, and the components that it lacks."""

    state: WorldState
    version: int
    unmet: list[tuple[Array, type]]


@dataclass
class SaveFormat:
    """Writes and reads the saves of one world."""

    world: World
    schedule: Schedule
    version: int = 1
    """The game's own."""
    migrations: list[tuple[int, Callable[[Migration], object]]] = field(default_factory=list)
    scenes: dict[str, Path] = field(default_factory=dict)
    """The folder of each scene that has been loaded, by the name of its file."""
    home: Path = field(default_factory=Path.cwd)
    """The folder of the scene that the game started with. Paths in format 1 count from it."""

    @collection_paused()
    def write(
        self,
        file: IO[bytes],
        saved: WorldState,
        path: Path | None = None,
        left_out: Array = NO_IDS,
        extras: dict[str, bytes] | None = None,
    ) -> None:
        world, packer = self.world, self._packer(set(left_out.tolist()), path)

        def entry(what: type | str, value: Any, *entity: int) -> list[Any]:
            try:
                name = what if isinstance(what, str) else packer.name(what)
                if isinstance(value, StoredTable):
                    return [name, *pack_table(value, packer)]
                return [name, *entity, packer.pack(value)]
            except EngineError as error:
                raise EngineError(f"can't save {describe_state(world, what, *entity)}: {error}") from None

        document = {
            "ecliptic": "save",
            "format": FORMAT,
            "version": self.version,
            "rate": internals(world).rate,
            "tick": saved.tick,
            "last_id": saved.last_id,
            "entities": packer.array(saved.entities),
            "parents": packer.array(saved.parents),
            "names": list(saved.names.items()),
            "tables": [entry(*pair) for pair in saved.tables.items()],
            "components": [
                entry(cls, value, e) for cls, each in saved.components.items() for e, value in each.items()
            ],
            "resources": [entry(*pair) for pair in saved.resources.items()],
            **pack_pending(saved.pending, packer, entry),
            "random": saved.random,
            "input": frame_to_json(saved.input),
            "states": [entry(*pair) for pair in saved.custom.items()],
            "waiting": [(n, packer.pack(each) if n == "message" else each) for n, each in saved.waiting],
        }
        self._finish(file, document, packer, extras or {})

    def written_values(self, values: tuple[Any, ...]) -> bytes:
        """Some objects alone, in the same form."""
        packer, file = self._packer(set(), None), io.BytesIO()
        try:
            document = {"ecliptic": "save", "version": self.version, "values": packer.pack(values)}
        except EngineError as error:
            raise EngineError(f"can't record the message {values[0]!r:.60}: {error}") from None
        self._finish(file, document, packer, {})
        return file.getvalue()

    def read_values(self, data: bytes, where: object) -> tuple[Any, ...]:
        with opened(io.BytesIO(data), where) as archive:
            document = archive.document()
            return tuple(self._unpacker(document, archive, None).unpack(document["values"]))

    def _packer(self, left_out: set[int], path: Path | None) -> Packer:
        registry = internals(self.world).registry
        describe = Describer(self._landmarks(path))
        return Packer(
            registry.stored_classes(), fixtures_of(self.world), registry.current, left_out, describe
        )

    def _unpacker(self, document: dict[str, Any], archive: Archive, path: Path | None) -> Unpacker:
        classes = internals(self.world).registry.stored_classes()
        fitter = Fitter(classes, document["classes"], self._since(int(document["version"])))
        find = Finder(self._landmarks(path), document.get("landmarks", {}), self.home)
        return Unpacker(fitter, find, archive.arrays(), document["branches"], fixtures_of(self.world))

    def _finish(
        self, file: IO[bytes], document: dict[str, Any], packer: Packer, extras: dict[str, bytes]
    ) -> None:
        document["branches"] = packer.branches
        own = {
            cls: name
            for cls, name in packer.names.items()
            if not (is_built_in(cls) or issubclass(cls, enum.Enum))
        }
        document["classes"] = {name: outline_of(cls) for cls, name in own.items()}
        write_archive(file, document, packer.arrays, extras)

    @collection_paused()
    def read(self, data: bytes, where: object, path: Path | None = None) -> Loaded:
        """The world is not touched."""
        with opened(io.BytesIO(data), where) as archive:
            document = archive.document()
            check_format(document["format"], FORMAT, "this saved game")
            if document["format"] == 1:
                save_format_1.upgrade_document(document)
            unpacker = self._unpacker(document, archive, path)
            saved = self._state(document, unpacker)
            check_sound(saved, unpacker.handles)
            self._check_states(saved)
            self._change_rate(saved, document.get("rate"))
            unmet = unmet_requirements(self.world, saved)
        for loss in unpacker.fitter.losses:
            warnings.warn(f"{where}: {loss}", EngineWarning, stacklevel=1)
        return Loaded(saved, int(document["version"]), unmet)

    def _since(self, version: int) -> Migration:
        require(
            version <= self.version,
            f"it is from version {version} of the game, and this is {self.version}; upgrade to open it",
        )
        migration = Migration()
        for to, describe in sorted(self.migrations, key=lambda pair: pair[0]):
            try:
                if to > version:
                    describe(migration)
            except Exception as error:
                raise EngineError(f"the migration to version {to} failed: {error}") from error
        return migration

    def _landmarks(self, path: Path | None) -> Landmarks:
        modules = [vars(sys.modules["__main__"]), *internals(self.world).registry.modules.values()]
        files = [Path(each["__file__"]).absolute() for each in modules if each.get("__file__")]
        return landmarks_of(path, files, self.scenes)

    def _state(self, document: dict[str, Any], unpacker: Unpacker) -> WorldState:
        fitter, tables = unpacker.fitter, {}
        components: dict[type, dict[int, Any]] = {}
        for name, *packed in document["tables"]:
            found = unpack_table(unpacker, name, packed, document["classes"].get(name, {}))
            if isinstance(found, StoredTable):
                tables[fitter.cls(name)] = found
            elif found:
                components.setdefault(fitter.cls(name), {}).update(found)
        for name, entity, packed in document["components"]:
            value = unpacker.unpack(packed)
            if cls := fitter.cls(name):
                components.setdefault(cls, {})[int(entity)] = value
        for cls in [cls for cls in components if issubclass(cls, ColumnComponent)]:
            require(cls not in tables, f"a migration makes two classes into {cls.__name__}")
            tables[cls] = table_of(cls, dict(sorted(components.pop(cls).items())))
        resources = {fitter.cls(name): unpacker.unpack(packed) for name, packed in document["resources"]}
        pending = unpack_pending(document, unpacker, self.schedule)
        custom = self._plugin_states(document, unpacker)
        readers: dict[str, Any] = {"motion": VEC2.check, "message": unpacker.unpack}
        np.random.PCG64(0).state = document["random"]
        return WorldState(
            int(document["tick"]),
            int(document["last_id"]),
            unpacker.ids(document["entities"]),
            unpacker.ids(document["parents"]),
            {int(entity): str(name) for entity, name in document["names"]},
            tables,
            components,
            {cls: each for cls, each in resources.items() if cls},
            pending,
            document["random"],
            frame_from_json(document["input"]),
            [(str(c), readers.get(c, float)(v)) for c, v in document["waiting"]],
            custom,
        )

    def _plugin_states(self, document: dict[str, Any], unpacker: Unpacker) -> dict[str, object]:
        """The data of each plugin's state under its present name, without those that a migration drops."""
        states: dict[str, object] = {}
        for saved_name, packed in document["states"]:
            data = unpacker.unpack(packed)
            name = unpacker.fitter.route(renames.current_state(saved_name, internals(self.world).states)).name
            if name:
                states[name] = data
        if document["format"] == 1:
            save_format_1.upgrade_states(states)
        return states

    def _change_rate(self, saved: WorldState, saved_rate: int | None) -> None:
        """What the engine counts in ticks keeps its seconds. Formats 1 and 2 don't say what the rate was."""
        rate = internals(self.world).rate
        if saved_rate is None or saved_rate == rate:
            return
        require(type(saved_rate) is int and saved_rate > 0, f"its rate can't be {saved_rate!r:.40}")
        for resource in saved.resources.values():
            if is_built_in(type(resource)) and hasattr(resource, "change_rate"):
                resource.change_rate(saved.tick, rate / saved_rate)

    def _check_states(self, saved: WorldState) -> None:
        states = internals(self.world).states
        for name, data in saved.custom.items():
            require(name in states, f"it holds the state of {name!r}; add that plugin before loading it")
            if check := states[name].check:
                check(data)
