"""Writing a world's state as a save, and reading one back."""

import enum
import io
import os
import sys
import warnings
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from engine.ecs.base_world import internals
from engine.ecs.files import check_format
from engine.ecs.guards import collection_paused
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.reflect.kinds import file_path
from engine.ecs.reflect.outlines import outline_of
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_IDS
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning, require
from engine.maths.vec import Array
from engine.persistence.migrations import save_format_1, shared_chance
from engine.persistence.save_document import FORMAT, SaveDocument
from engine.persistence.saves.archive import Archive, open_archive, write_archive
from engine.persistence.saves.migration import Migration
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.paths import (
    BaseFolders,
    PathEncoder,
    PathResolver,
    base_folders,
    belongs_to_game,
)
from engine.persistence.saves.save_context import SaveContext
from engine.persistence.saves.shape_files import shape_file_checksums
from engine.persistence.saves.state_reader import StateReader
from engine.persistence.saves.state_writer import pack_state
from engine.persistence.saves.stored_classes import StoredClasses
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import Upgrader
from engine.persistence.saves.validation import MissingComponent, check_consistent, missing_components
from engine.persistence.world_state import WorldState, external_objects


class LoadedSave(NamedTuple):
    """A save that has been read and checked, and is safe to restore."""

    state: WorldState
    version: int
    """The version of the game that wrote it."""
    missing: list[MissingComponent]
    """The components to add once it is restored."""
    migration: Migration
    """The game's changes since that version."""
    is_games_file: Callable[[str], bool]
    """Whether a path that it holds may be read as one of the game's scenes."""
    shape_files: list[tuple[str, int]]
    """The checksum that each model and height picture had."""


@dataclass
class SaveFormat:
    """Writes and reads the saves of one world. `path` is where a save is, if it is a file of its own."""

    world: World
    schedule: Schedule
    context: SaveContext

    @collection_paused()
    def write(
        self,
        file: IO[bytes],
        state: WorldState,
        path: Path | None = None,
        left_out: Array = NO_IDS,
        attachments: dict[str, bytes] | None = None,
    ) -> None:
        """`left_out` has the entities that were taken out of `state`. `attachments` go into the zip too."""
        classes = StoredClasses(self.world, {})
        packer = self._packer(classes, path, set(left_out.tolist()))
        document: SaveDocument = {
            "ecliptic": "save",
            "format": FORMAT,
            "version": self.context.version,
            "rate": internals(self.world).rate,
            "own_chance": True,
        }
        document.update(pack_state(self.world, state, packer))
        if path and (checksums := shape_file_checksums(set(map(os.path.abspath, packer.paths)))):
            document["shape_files"] = packer.pack(
                tuple(zip(map(file_path, checksums), checksums.values(), strict=True))
            )
        describe_contents(document, packer, classes)
        write_archive(file, document, packer.arrays, attachments or {})

    @collection_paused()
    def read(self, data: bytes, where: object, path: Path | None = None) -> LoadedSave:
        """It wakes the plugins that the save needs, and changes no state. Errors begin with `where`."""
        with open_archive(io.BytesIO(data), where) as archive:
            document = archive.document()
            check_format(document["format"], FORMAT, "this saved game")
            if document["format"] == 1:
                save_format_1.upgrade_document(document)
                internals(self.world).plugins.wake_all()  # its readers are worked out from the whole schedule
            unpacker = self._unpacker(document, archive, path)
            state = StateReader(self.world, self.schedule, document, unpacker).read()
            check_consistent(state, unpacker.handles)
            self._check_plugin_states(state, unpacker.upgrader.classes)
            state.resources |= shared_chance.missing_resources(self.world, document)
            self._change_rate(state, document.get("rate"))
            missing = missing_components(self.world, state)
            checksums = unpacker.unpack(document["shape_files"]) if "shape_files" in document else ()
            shape_files = [(str(file), int(checksum)) for file, checksum in checksums]
        for warning in unpacker.upgrader.warnings:
            warnings.warn(f"{where}: {warning}", EngineWarning, stacklevel=1)
        is_games_file = partial(belongs_to_game, folders=self._base_folders(path))
        version = int(document["version"])
        return LoadedSave(state, version, missing, unpacker.upgrader.migration, is_games_file, shape_files)

    def encode_messages(self, messages: tuple[object, ...]) -> bytes:
        """The messages of one tick, for a recording. They take the form of a save that holds nothing else."""
        classes = StoredClasses(self.world, {})
        packer = self._packer(classes, None, ())
        try:
            packed = packer.pack(messages)
        except EngineError as error:
            raise EngineError(f"can't record the message {messages[0]!r:.60}: {error}") from None
        document: SaveDocument = {"ecliptic": "save", "version": self.context.version, "values": packed}
        describe_contents(document, packer, classes)
        file = io.BytesIO()
        write_archive(file, document, packer.arrays, {})
        return file.getvalue()

    def decode_messages(self, data: bytes, where: object) -> tuple[object, ...]:
        with open_archive(io.BytesIO(data), where) as archive:
            document = archive.document()
            return tuple(self._unpacker(document, archive, None).unpack(document["values"]))

    def _packer(self, classes: StoredClasses, path: Path | None, left_out: Container[int]) -> Packer:
        encode_path = PathEncoder(self._base_folders(path)).encode
        return Packer(classes.name_of, external_objects(self.world), left_out, encode_path)

    def _unpacker(self, document: SaveDocument, archive: Archive, path: Path | None) -> Unpacker:
        classes = StoredClasses(self.world, document.get("plugins", {}))
        migration = self._migration_from(int(document["version"]))
        upgrader = Upgrader(classes, document["classes"], migration, is_format_1=not document["classes"])
        paths = PathResolver(self._base_folders(path), document.get("landmarks", {}), self.context.home)
        externals = external_objects(self.world)
        return Unpacker(upgrader, paths.resolve, archive.arrays(), document["branches"], externals)

    def _base_folders(self, path: Path | None) -> BaseFolders:
        modules = [vars(sys.modules["__main__"]), *internals(self.world).registry.modules.values()]
        code_files = [Path(module["__file__"]).absolute() for module in modules if module.get("__file__")]
        return base_folders(path, code_files, self.context.scenes)

    def _migration_from(self, saved_version: int) -> Migration:
        """All of the game's changes since a version, in order."""
        latest = self.context.version
        require(
            saved_version <= latest,
            f"it is from version {saved_version} of the game, and this is {latest}; upgrade to open it",
        )
        migration = Migration()
        for version, describe in sorted(self.context.migrations, key=itemgetter(0)):
            if version <= saved_version:
                continue
            try:
                describe(migration)
            except Exception as error:
                raise EngineError(f"the migration to version {version} failed: {error}") from error
        return migration

    def _check_plugin_states(self, state: WorldState, classes: StoredClasses) -> None:
        for name, data in state.plugin_states.items():
            classes.require_state(name)
            if check := internals(self.world).states[name].check:
                check(data)

    def _change_rate(self, state: WorldState, saved_rate: int | None) -> None:
        """What the engine and its plugins count in ticks keeps its seconds. Formats 1 and 2 have no rate."""
        rate = internals(self.world).rate
        if saved_rate is None or saved_rate == rate:
            return
        require(type(saved_rate) is int and saved_rate > 0, f"its rate can't be {saved_rate!r:.40}")
        slots = internals(self.world).plugins.slots
        for cls, resource in state.resources.items():
            # On a game's own class, a method of this name may mean anything.
            if hasattr(resource, "change_rate") and (
                is_built_in(cls) or any(slot.owns(cls) for slot in slots)
            ):
                resource.change_rate(state.tick, rate / saved_rate)


def describe_contents(document: SaveDocument, packer: Packer, classes: StoredClasses) -> None:
    """Add what a load needs to know of the values that have been packed."""
    document["branches"] = packer.branches
    document["classes"] = {}
    for cls, name in packer.class_names.items():
        if not is_built_in(cls) and not issubclass(cls, enum.Enum):
            document["classes"][name] = outline_of(cls)
    state_names = [name for name, _ in document.get("states", ())]
    document["plugins"] = classes.owners_of(packer.class_names, state_names)
