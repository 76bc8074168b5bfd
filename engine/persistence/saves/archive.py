"""The zip file that holds a save."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from engine.errors import EngineError, require
from engine.maths.vec import Array

if TYPE_CHECKING:
    import zipfile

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
STATE = "state.json"
_FOREIGN = "this is not an Ecliptic saved game"


def write_archive(file: IO[bytes], document: Any, arrays: list[Array], extras: dict[str, bytes]) -> None:
    import zipfile

    members = {**extras, STATE: json.dumps(document, separators=(",", ":")).encode()}
    size = sum(map(len, members.values())) + sum(array.nbytes + 256 for array in arrays)
    require(
        size <= MAX_SAVE_BYTES,
        f"a save holds at most {MAX_SAVE_BYTES >> 30} GiB; mark what it can spare Transient",
    )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=array.nbytes > 1 << 30) as member:
                np.save(member, array, allow_pickle=False)


class Archive:
    """No member is unpacked past the size that it states."""

    def __init__(self, opened: "zipfile.ZipFile") -> None:
        import zipfile

        self._zip = opened
        self.names = opened.namelist()
        require(STATE in self.names, _FOREIGN)
        members = opened.infolist()
        size = sum(member.file_size for member in members)
        require(size <= MAX_SAVE_BYTES, f"it unpacks to over the limit of {MAX_SAVE_BYTES >> 30} GiB")
        usual = all(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members)
        require(usual, "it was packed again with another method than Deflate")

    def read(self, name: str, limit: int = MAX_SAVE_BYTES) -> bytes:
        size = self._zip.getinfo(name).file_size
        require(size <= limit, f"its {name} is over the limit of {limit >> 20} MiB")
        with self._zip.open(name) as member:
            return member.read(size + 1)

    def document(self) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(self.read(STATE))
        require(document.get("ecliptic") == "save", _FOREIGN)
        return document

    def arrays(self) -> dict[str, Array]:
        names = [name for name in self.names if name.endswith(".npy")]
        return {name[:-4]: np.lib.format.read_array(io.BytesIO(self.read(name))) for name in names}


@contextmanager
def opened(file: IO[bytes], where: object) -> Iterator[Archive]:
    """Whatever goes wrong in the block becomes an EngineError that says `where`."""
    import zipfile

    try:
        require(file.read(2) == b"PK", _FOREIGN)
        with zipfile.ZipFile(file) as archive:
            yield Archive(archive)
    except EngineError as error:
        raise EngineError(f"{where}: {error}") from error.__cause__
    except (*DAMAGE, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError) as error:
        raise EngineError(f"{where}: this saved game is damaged or cut short ({error})") from None
