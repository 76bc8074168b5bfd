"""Recordings: a line of JSON for each tick's input, with checksums between them."""

import base64
import io
import json
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from engine.compiler.runtime.build_id import build_id
from engine.ecs.files import PathLike, check_format, read_bytes, replacing
from engine.ecs.input.bindings import Binding, bindings_document, parse_bindings
from engine.ecs.input.frame import InputFrame, frame_from_json, frame_to_json
from engine.errors import EngineError, require
from engine.persistence.saves.archive import DAMAGE
from engine.persistence.saves.paths import Describer, Finder, landmarks_of

FORMAT = 3
CHECK_EVERY = 60
MAX_RECORDING_BYTES = 1 << 30


def header_of(path: PathLike, seed: int, rate: int, options: dict[str, Any]) -> dict[str, Any]:
    """An option that is an absolute path is stored as a save stores one."""
    describe = Describer(landmarks_of(Path(path)))
    files = {
        name: describe(value)
        for name, value in options.items()
        if isinstance(value, str) and Path(value).is_absolute()
    }
    others = {name: value for name, value in options.items() if name not in files}
    return {"engine": build_id(), "seed": seed, "rate": rate, "options": others, "files": files}


class RecordingWriter:
    """Each line reaches the operating system as it is written, so a kill loses at most the last.

    The first lines wait in memory until `begin`, so an older file stays until they are safely on disk.
    """

    def __init__(self, path: PathLike, header: dict[str, Any]) -> None:
        self._path = path
        self._bindings: dict[str, Binding] | None = None
        self._opening = io.BytesIO()
        self._file: IO[bytes] = self._opening
        self.ticks = 0
        self._write({"ecliptic": "recording", "format": FORMAT, **header})

    def begin(self) -> None:
        with replacing(self._path) as file:
            file.write(self._opening.getvalue())
        self._opening.close()
        try:
            self._file = open(self._path, "ab")  # noqa: SIM115
        except OSError as error:
            raise EngineError(f"{self._path}: can't write it: {error.strerror}") from None

    def bindings(self, bindings: dict[str, Binding]) -> None:
        if bindings != self._bindings:
            self._bindings = dict(bindings)
            self._write({"bindings": bindings_document(bindings)})

    def input(self, frame: InputFrame) -> None:
        self.ticks += 1
        self._write({"input": frame_to_json(frame)})

    def state(self, save: bytes) -> None:
        self._write({"state": base64.b64encode(save).decode()})

    def messages(self, packed: bytes) -> None:
        """Those of the input that comes next."""
        self._write({"messages": base64.b64encode(packed).decode()})

    def check(self, sums: dict[str, str]) -> None:
        self._write({"check": sums})

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported already
            self._file.close()

    def _write(self, entry: dict[str, Any]) -> None:
        """After a failure it writes no more, since a recording with a gap would replay wrongly."""
        if self._file.closed:
            return
        try:
            self._file.write(json.dumps(entry, separators=(",", ":")).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            self.close()
            raise EngineError(f"{self._path}: can't write it: {error.strerror}") from None


_READERS: dict[str, Any] = {
    "input": frame_from_json,
    "bindings": parse_bindings,
    "state": base64.b64decode,
    "messages": base64.b64decode,
    "check": dict,
}


class Recording:
    """A recording, read whole. A last line that was cut off is dropped."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.entries: deque[tuple[str, Any]] = deque()
        first, *lines = read_bytes(path, MAX_RECORDING_BYTES).split(b"\n")
        require(b'"recording"' in first[:64], f"{path}: this is not an Ecliptic recording")
        number = 1
        try:
            header = json.loads(first)
            check_format(header["format"], FORMAT, "this recording")
            self.engine = header.get("engine")
            self.seed = int(header["seed"])
            self.rate = int(header["rate"])
            find = Finder(landmarks_of(Path(path)))
            self.options = dict(header["options"])
            self.options |= {name: find(stored) for name, stored in header.get("files", {}).items()}
            for number, line in enumerate(lines, 2):
                if line.strip() and (number <= len(lines) or _is_whole(line)):
                    ((kind, value),) = json.loads(line).items()
                    self.entries.append((kind, _READERS[kind](value)))
        except EngineError as error:
            raise EngineError(f"{path}:{number}: {error}") from None
        except DAMAGE as error:
            raise EngineError(f"{path}:{number}: this recording is damaged ({error})") from None
        self.ticks = sum(kind == "input" for kind, _ in self.entries)


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
