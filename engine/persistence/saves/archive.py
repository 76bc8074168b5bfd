"""The zip file that holds a save: one JSON document, a .npy file for each array, and any attachments."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, TYPE_CHECKING

import numpy as np

from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.persistence.save_document import SaveDocument

if TYPE_CHECKING:
    import zipfile

STATE = "state.json"
"""The member that holds the document."""
MAX_SAVE_BYTES = 2 << 30
DAMAGE_ERRORS = (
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

_ARRAY_SUFFIX = ".npy"
_ARRAY_HEADER_BYTES = 256
_ZIP64_FROM_BYTES = 1 << 30
_ZIP_SIGNATURE = b"PK"
_NOT_A_SAVE = "this is not an Ecliptic saved game"


def write_archive(
    file: IO[bytes], document: SaveDocument, arrays: list[Array], attachments: dict[str, bytes]
) -> None:
    """`attachments` are more members by name, such as a thumbnail."""
    import zipfile

    members = {**attachments, STATE: json.dumps(document, separators=(",", ":")).encode()}
    size = sum(map(len, members.values()))
    size += sum(array.nbytes + _ARRAY_HEADER_BYTES for array in arrays)
    require(
        size <= MAX_SAVE_BYTES,
        f"a save holds at most {MAX_SAVE_BYTES >> 30} GiB; mark what it can spare Transient",
    )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        for number, array in enumerate(arrays):
            is_huge = array.nbytes > _ZIP64_FROM_BYTES
            with archive.open(f"{number}{_ARRAY_SUFFIX}", "w", force_zip64=is_huge) as member:
                np.save(member, array, allow_pickle=False)


class Archive:
    """A save that is open for reading. No member is unpacked past its stated size, which stops a zip bomb."""

    def __init__(self, zip_file: "zipfile.ZipFile") -> None:
        import zipfile

        self._zip = zip_file
        self.names = zip_file.namelist()
        require(STATE in self.names, _NOT_A_SAVE)
        members = zip_file.infolist()
        size = sum(member.file_size for member in members)
        require(size <= MAX_SAVE_BYTES, f"it unpacks to over the limit of {MAX_SAVE_BYTES >> 30} GiB")
        methods = {member.compress_type for member in members}
        require(
            methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED},
            "it was packed again with another method than Deflate",
        )

    def read(self, name: str, limit: int = MAX_SAVE_BYTES) -> bytes:
        """One member, which may unpack to at most `limit` bytes."""
        size = self._zip.getinfo(name).file_size
        require(size <= limit, f"its {name} is over the limit of {limit >> 20} MiB")
        with self._zip.open(name) as member:
            return member.read(size + 1)  # reading to the end makes zipfile check the CRC

    def document(self) -> SaveDocument:
        document: SaveDocument = json.loads(self.read(STATE))
        require(document.get("ecliptic") == "save", _NOT_A_SAVE)
        return document

    def arrays(self) -> dict[str, Array]:
        """Every array, by its number as text."""
        arrays = {}
        for name in self.names:
            if name.endswith(_ARRAY_SUFFIX):
                number = name.removesuffix(_ARRAY_SUFFIX)
                arrays[number] = np.lib.format.read_array(io.BytesIO(self.read(name)))
        return arrays


@contextmanager
def open_archive(file: IO[bytes], where: object) -> Iterator[Archive]:
    """Whatever goes wrong in the block becomes an EngineError that begins with `where`."""
    import zipfile

    try:
        require(file.read(len(_ZIP_SIGNATURE)) == _ZIP_SIGNATURE, _NOT_A_SAVE)
        with zipfile.ZipFile(file) as zip_file:
            yield Archive(zip_file)
    except EngineError as error:
        raise EngineError(f"{where}: {error}") from error.__cause__
    except (*DAMAGE_ERRORS, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, TokenError) as error:
        raise EngineError(f"{where}: this saved game is damaged or cut short ({error})") from None
