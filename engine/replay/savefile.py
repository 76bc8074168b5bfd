"""A snapshot as a file: a zip of one JSON document and some .npy arrays."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from engine.core.files import check_format
from engine.core.schedule import Schedule
from engine.core.world import internals
from engine.errors import EngineError, require
from engine.input.frame import frame_from_json, frame_to_json
from engine.maths.vec import Array
from engine.reflect.kinds import VEC2
from engine.replay.layouts import fitted
from engine.replay.packing import Packer, Unpacker
from engine.replay.pending import pack_pending, unpack_pending
from engine.replay.snapshot import StoredTable, WorldState, describe_state, fixtures_of
from engine.transform.transform import Transform
from engine.transform.world import World

FORMAT = 1
MAX_SAVE_BYTES = 2 << 30
DAMAGE = (
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    EOFError,
    MemoryError,
)
"""What reading a damaged document can raise."""
_OWN_KEYS = {
    *("ecliptic", "format", "tick", "last_id", "entities", "parents", "names", "tables", "components"),
    *("resources", "events", "journal", "random", "input", "waiting"),
}
"""Any other key of the document is the name of a feature's own state."""


@dataclass
class SaveFormat:
    """Writes and reads the saves of one world."""

    world: World
    schedule: Schedule
    home: Path
    """The folder that paths count from: the first scene's, if one was loaded."""

    def write(self, file: IO[bytes], saved: WorldState) -> None:
        world, registry = self.world, internals(self.world).registry
        packer = Packer(registry.stored_classes(), self.home, fixtures_of(world), registry.current)

        def entry(what: type | str, value: Any, *entity: int) -> list[Any]:
            try:
                name = what if isinstance(what, str) else packer.name(what)
                if isinstance(value, StoredTable):
                    return [name, *_pack_table(value, packer)]
                return [name, *entity, packer.pack(value)]
            except (EngineError, RecursionError) as error:
                raise EngineError(f"can't save {describe_state(world, what, *entity)}: {error}") from None

        for name in saved.custom.keys() & _OWN_KEYS:
            raise EngineError(f"a save has its own use for the name {name!r}; give that state another")
        document = {
            "ecliptic": "save",
            "format": FORMAT,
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
            "waiting": saved.waiting,
            **{name: entry(name, data)[1] for name, data in saved.custom.items()},
        }
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("state.json", json.dumps(document))
            for number, array in enumerate(packer.arrays):
                with archive.open(f"{number}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)

    def read(self, data: bytes, where: object) -> WorldState:
        """A state that is safe to restore, or an error. The world is not touched."""
        try:
            require(data[:2] == b"PK", "this is not an Ecliptic saved game")
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                require("state.json" in archive.namelist(), "this is not an Ecliptic saved game")
                size = sum(member.file_size for member in archive.infolist())
                require(size <= MAX_SAVE_BYTES, f"it unpacks to over the limit of {MAX_SAVE_BYTES >> 30} GiB")
                document = json.loads(archive.read("state.json"))
                require(document.get("ecliptic") == "save", "this is not an Ecliptic saved game")
                check_format(document["format"], FORMAT, "this saved game")
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                arrays = {n[:-4]: np.lib.format.read_array(io.BytesIO(archive.read(n))) for n in names}
            classes = internals(self.world).registry.stored_classes()
            return self._state(document, Unpacker(classes, self.home, arrays, fixtures_of(self.world)))
        except EngineError as error:
            raise EngineError(f"{where}: {error}") from None
        except (*DAMAGE, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError) as error:
            raise EngineError(f"{where}: this saved game is damaged or cut short ({error})") from None

    def _state(self, document: dict[str, Any], unpacker: Unpacker) -> WorldState:
        tables = {unpacker.cls(entry[0]): _table(unpacker, *entry) for entry in document["tables"]}
        components: dict[type, dict[int, Any]] = {}
        for name, entity, packed in document["components"]:
            components.setdefault(unpacker.cls(name), {})[int(entity)] = unpacker.unpack(packed)
        resources = {unpacker.cls(name): unpacker.unpack(packed) for name, packed in document["resources"]}
        np.random.PCG64(0).state = document["random"]
        entities, parents = (
            unpacker.array(document[key]).astype(np.int64, casting="safe") for key in ("entities", "parents")
        )
        saved = WorldState(
            int(document["tick"]),
            int(document["last_id"]),
            entities,
            parents,
            {int(entity): str(name) for entity, name in document["names"]},
            tables,
            components,
            resources,
            unpack_pending(document, unpacker, self.schedule),
            document["random"],
            frame_from_json(document["input"]),
            [(str(c), VEC2.check(v) if c == "motion" else float(v)) for c, v in document["waiting"]],
            {name: unpacker.unpack(packed) for name, packed in document.items() if name not in _OWN_KEYS},
        )
        _check(saved, unpacker)
        states = internals(self.world).states
        for name, data in saved.custom.items():
            require(name in states, f"it holds the state of {name!r}; add that plugin before loading it")
            if check := states[name].check:
                check(data)
        return saved


def _pack_table(table: StoredTable, packer: Packer) -> list[Any]:
    """A pool keeps only the values that some entity has."""
    columns, pools = dict(table.columns), {}
    for name, values in table.pools.items():
        used = np.bincount(columns[name], minlength=len(values)) > 0
        columns[name] = (used.cumsum(dtype=np.int32) - 1)[columns[name]]
        pools[name] = [packer.pack(value) for value, in_use in zip(values, used, strict=True) if in_use]
    return [packer.array(table.entities), {name: packer.array(each) for name, each in columns.items()}, pools]


def _table(
    unpacker: Unpacker, name: str, entities: int, columns: dict[str, int], pools: dict[str, Any]
) -> StoredTable:
    stored = StoredTable(
        unpacker.array(entities).astype(np.int64, casting="safe"),
        {field: unpacker.array(number) for field, number in columns.items()},
        {field: [unpacker.unpack(value) for value in values] for field, values in pools.items()},
    )
    return fitted(unpacker.cls(name), stored, lambda value: value, strict=True)


def _check(saved: WorldState, unpacker: Unpacker) -> None:
    """Kernels trust the hierarchy, so a file's must be a true forest of living entities."""

    def known(entities: Any, among: Array = saved.entities) -> bool:
        return bool(np.isin(np.asarray(entities, np.int64), among).all())

    def ascending(ids: Array) -> bool:
        return ids.ndim == 1 and bool((np.diff(ids, prepend=0) > 0).all())

    def having(cls: type) -> Array:
        ids = saved.tables[cls].entities if cls in saved.tables else list(saved.components.get(cls, ()))
        return np.asarray(ids, np.int64)

    latest = {(cls.__module__, cls.__qualname__): cls for cls in (*saved.tables, *saved.components)}
    ids, linked = saved.entities, saved.parents != 0
    sound = (
        ascending(ids)
        and ids.max(initial=0) <= saved.last_id < 1 << 52
        and saved.tick >= 0
        and saved.parents.shape == ids.shape
        and all(ascending(table.entities) and len(table.entities) for table in saved.tables.values())
        and known(list(saved.names))
        and known([*ids[linked], *saved.parents[linked]], having(Transform))
        and all(known(having(cls)) for cls in (*saved.tables, *saved.components))
        and all(
            known(having(c), having(n if len(having(n)) else latest.get((n.__module__, n.__qualname__), n)))
            for c in (*saved.tables, *saved.components)
            for n in getattr(c, "__requires__", ())
        )
        and all(
            isinstance(v, cls) and not hasattr(cls, "__columns__")
            for cls, each in saved.components.items()
            for v in each.values()
        )
        and all(isinstance(value, cls) for cls, value in saved.resources.items())
        and all(known([ref.entity], having(ref.cls)) for ref in unpacker.handles)
    )
    if sound:  # jump twice as far each round: in a forest, every walk soon leaves by a root
        above = np.append(np.where(linked, ids.searchsorted(saved.parents), len(ids)), len(ids))
        for _ in range(len(ids).bit_length()):
            above = above[above]
        sound = bool((above == len(ids)).all())
    if not sound:
        raise ValueError("its entities don't add up")
