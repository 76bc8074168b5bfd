"""A snapshot as a file: a zip of one JSON document and some .npy arrays."""

import io
import json
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from engine.core.fields import REQUIRED
from engine.core.files import check_format
from engine.core.kinds import VEC2
from engine.core.table import Column
from engine.errors import EngineError, require
from engine.input.frame import frame_from_json, frame_to_json
from engine.maths.vec import Array
from engine.physics.physics import check_physics_state
from engine.replay.packing import Packer, Unpacker
from engine.replay.snapshot import Snapshot, StoredTable, describe_state, fixtures_of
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


def write_save(file: IO[bytes], saved: Snapshot, world: World, home: Path) -> None:
    packer = Packer(world._store.registry.stored_classes(), home, fixtures_of(world))

    def entry(cls: type, value: Any, *entity: int) -> list[Any]:
        try:
            if not isinstance(value, StoredTable):
                return [packer.name(cls), *entity, packer.pack(value)]
            columns = {name: packer.array(values) for name, values in value.columns.items()}
            pools = {name: list(map(packer.pack, values)) for name, values in value.pools.items()}
            return [packer.name(cls), packer.array(value.entities), columns, pools]
        except (EngineError, RecursionError) as error:
            raise EngineError(f"can't save {describe_state(world, cls, *entity)}: {error}") from None

    document = {
        "ecliptic": "save",
        "format": FORMAT,
        "tick": saved.tick,
        "last_id": saved._last_id,
        "entities": packer.array(saved._entities),
        "parents": packer.array(saved._parents),
        "names": list(saved._names.items()),
        "tables": [entry(*pair) for pair in saved._tables.items()],
        "components": [
            entry(cls, value, e) for cls, each in saved._components.items() for e, value in each.items()
        ],
        "resources": [entry(*pair) for pair in saved._resources.items()],
        "events": [entry(*pair) for pair in saved._events.items()],
        "random": saved._random,
        "input": frame_to_json(saved._input),
        "waiting": saved._waiting,
        "physics": packer.pack(saved._physics),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("state.json", json.dumps(document))
        for number, array in enumerate(packer.arrays):
            with archive.open(f"{number}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def read_save(data: bytes, where: object, world: World, home: Path) -> Snapshot:
    """A snapshot that is safe to restore, or an error. The world is not touched."""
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
            arrays = {name[:-4]: np.lib.format.read_array(io.BytesIO(archive.read(name))) for name in names}
        return _snapshot(
            document, Unpacker(world._store.registry.stored_classes(), home, arrays, fixtures_of(world))
        )
    except EngineError as error:
        raise EngineError(f"{where}: {error}") from None
    except (*DAMAGE, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError) as error:
        raise EngineError(f"{where}: this saved game is damaged or cut short ({error})") from None


def _snapshot(document: dict[str, Any], unpacker: Unpacker) -> Snapshot:
    tables = {unpacker.cls(entry[0]): _table(unpacker, *entry) for entry in document["tables"]}
    components: dict[type, dict[int, Any]] = {}
    for name, entity, packed in document["components"]:
        components.setdefault(unpacker.cls(name), {})[int(entity)] = unpacker.unpack(packed)
    resources = {unpacker.cls(name): unpacker.unpack(packed) for name, packed in document["resources"]}
    events = {
        unpacker.cls(n): [(int(at), e) for at, e in unpacker.unpack(packed)]
        for n, packed in document["events"]
    }
    np.random.PCG64(0).state = document["random"]
    entities, parents = (
        unpacker.array(document[key]).astype(np.int64, casting="safe") for key in ("entities", "parents")
    )
    saved = Snapshot(
        int(document["tick"]),
        int(document["last_id"]),
        entities,
        parents,
        {int(entity): str(name) for entity, name in document["names"]},
        tables,
        components,
        resources,
        events,
        document["random"],
        frame_from_json(document["input"]),
        [(str(c), VEC2.check(value) if c == "motion" else float(value)) for c, value in document["waiting"]],
        bytes(memoryview(unpacker.unpack(document["physics"]))),
    )
    _check(saved, unpacker)
    check_physics_state(saved._physics)
    return saved


def _table(
    unpacker: Unpacker, name: str, entities: int, columns: dict[str, int], pools: dict[str, Any]
) -> StoredTable:
    cls = unpacker.cls(name)
    shared = {field: [unpacker.unpack(value) for value in values] for field, values in pools.items()}
    stored = StoredTable(unpacker.array(entities).astype(np.int64, casting="safe"), {}, {})
    count = len(stored.entities)
    column: Column
    for field, column in cls.__columns__.items():
        if field in columns:
            values = unpacker.array(columns[field]).astype(column.dtype, casting="same_kind")
            fits = values.shape == (count, *column.shape) and column.pooled == (field in shared)
            require(fits, f"{name}.{field} has another type than when it was saved")
        else:
            require(
                column.field.default is not REQUIRED,
                f"{name} has gained the field {field}; give it a default",
            )
            shared[field] = [cls.__defaults__[field]]
            values = np.full(
                (count, *column.shape), 0 if column.pooled else shared[field][0] or 0, column.dtype
            )
        stored.columns[field] = values
        if column.pooled:
            used, stored.columns[field] = np.unique(values, return_inverse=True)
            stored.pools[field] = [cls._check(field, shared[field][index]) for index in used.tolist()]
    return stored


def _check(saved: Snapshot, unpacker: Unpacker) -> None:
    """Kernels trust the hierarchy, so a file's must be a true forest of living entities."""

    def known(entities: Any, among: Array = saved._entities) -> bool:
        return bool(np.isin(np.asarray(entities, np.int64), among).all())

    def ascending(ids: Array) -> bool:
        return ids.ndim == 1 and bool((np.diff(ids, prepend=0) > 0).all())

    def having(cls: type) -> Array:
        ids = saved._tables[cls].entities if cls in saved._tables else list(saved._components.get(cls, ()))
        return np.asarray(ids, np.int64)

    ids, linked = saved._entities, saved._parents != 0
    sound = (
        ascending(ids)
        and ids.max(initial=0) <= saved._last_id < 1 << 52
        and saved.tick >= 0
        and saved._parents.shape == ids.shape
        and all(ascending(table.entities) and len(table.entities) for table in saved._tables.values())
        and known(list(saved._names))
        and known([*ids[linked], *saved._parents[linked]], having(Transform))
        and all(known(having(cls)) for cls in (*saved._tables, *saved._components))
        and all(
            known(having(c), having(n))
            for c in (*saved._tables, *saved._components)
            for n in getattr(c, "__requires__", ())
        )
        and all(
            isinstance(v, cls) and not hasattr(cls, "__columns__")
            for cls, each in saved._components.items()
            for v in each.values()
        )
        and all(isinstance(value, cls) for cls, value in saved._resources.items())
        and all(known([ref.entity], having(ref.cls)) for ref in unpacker.handles)
    )
    if sound:  # jump twice as far each round: in a forest, every walk soon leaves by a root
        above = np.append(np.where(linked, ids.searchsorted(saved._parents), len(ids)), len(ids))
        for _ in range(len(ids).bit_length()):
            above = above[above]
        sound = bool((above == len(ids)).all())
    if not sound:
        raise ValueError("its entities don't add up")
