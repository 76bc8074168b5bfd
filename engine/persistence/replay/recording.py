"""The file of a recording: a header, then a line of JSON for each tick's input, with other lines between.

| a line's one key | its value |
| --- | --- |
| "input" | one tick's InputFrame |
| "messages" | the messages of the input that comes next, as a small save in base64 |
| "bindings" | the bindings, from here on |
| "state" | a save in base64, to jump to |
| "check" | the checksums that the state must have here |
"""

import base64
import io
import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeAlias

from engine.compiler.runtime.build_id import build_id
from engine.ecs.devices.bindings import Binding, bindings_document, parse_bindings
from engine.ecs.devices.frame import InputFrame, frame_from_json, frame_to_json
from engine.ecs.files import PathLike, check_format, read_bytes, replacing
from engine.errors import EngineError, require
from engine.persistence.replay.checksum import Checksums
from engine.persistence.saves.archive import DAMAGE_ERRORS
from engine.persistence.saves.paths import PathEncoder, PathResolver, base_folders

FORMAT = 3
MAX_RECORDING_BYTES = 1 << 30
_SIGNATURE_BYTES = 64
"""A recording says that it is one within so many bytes."""


class RecordedMessages(NamedTuple):
    """A "messages" line."""

    data: bytes


class RecordedBindings(NamedTuple):
    """A "bindings" line."""

    bindings: dict[str, Binding]


class RecordedState(NamedTuple):
    """A "state" line."""

    save: bytes


class RecordedCheck(NamedTuple):
    """A "check" line."""

    checksums: Checksums


RecordedLine: TypeAlias = InputFrame | RecordedMessages | RecordedBindings | RecordedState | RecordedCheck


class RecordingWriter:
    """Each line reaches the operating system as it is written, so a kill loses at most the last.

    The first lines wait in memory until `begin`, so an older file stays until they are safely on disk.
    """

    def __init__(self, path: PathLike, seed: int, rate: int, options: Mapping[str, object]) -> None:
        """`options` are those that the game was started with."""
        self.ticks = 0
        self._path = path
        self._bindings: dict[str, Binding] | None = None
        self._first_lines = io.BytesIO()
        self._file: IO[bytes] = self._first_lines
        self._write_header(seed, rate, options)

    def begin(self) -> None:
        """Replace any older file with what has been written so far, and write to the file from now on."""
        with replacing(self._path) as file:
            file.write(self._first_lines.getvalue())
        self._first_lines.close()
        try:
            self._file = open(self._path, "ab")  # noqa: SIM115
        except OSError as error:
            raise self._cannot_write(error) from None

    def write_bindings(self, bindings: dict[str, Binding]) -> None:
        """It writes nothing unless they have changed."""
        if bindings != self._bindings:
            self._bindings = dict(bindings)
            self._write_line({"bindings": bindings_document(bindings)})

    def write_input(self, frame: InputFrame) -> None:
        self.ticks += 1
        self._write_line({"input": frame_to_json(frame)})

    def write_state(self, save: bytes) -> None:
        self._write_line({"state": base64.b64encode(save).decode()})

    def write_messages(self, data: bytes) -> None:
        self._write_line({"messages": base64.b64encode(data).decode()})

    def write_check(self, checksums: Checksums) -> None:
        self._write_line({"check": checksums})

    def close(self) -> None:
        with suppress(OSError):  # a failed write has been reported already
            self._file.close()

    def _write_header(self, seed: int, rate: int, options: Mapping[str, object]) -> None:
        """An option that is an absolute path is stored as a save stores one."""
        paths = PathEncoder(base_folders(Path(self._path)))
        files = {}
        other_options = {}
        for name, value in options.items():
            if isinstance(value, str) and Path(value).is_absolute():
                files[name] = paths.encode(value)
            else:
                other_options[name] = value
        self._write_line(
            {
                "ecliptic": "recording",
                "format": FORMAT,
                "engine": build_id(),
                "seed": seed,
                "rate": rate,
                "own_chance": True,
                "options": other_options,
                "files": files,
            }
        )

    def _write_line(self, line: Mapping[str, object]) -> None:
        """After a failure it writes no more, since a recording with a gap would replay wrongly."""
        if self._file.closed:
            return
        try:
            self._file.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            self.close()
            raise self._cannot_write(error) from None

    def _cannot_write(self, error: OSError) -> EngineError:
        return EngineError(f"{self._path}: can't write it: {error.strerror}")


class Recording:
    """A recording, read whole. A last line that was cut off is dropped."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.lines: deque[RecordedLine] = deque()
        header, *texts = read_bytes(path, MAX_RECORDING_BYTES).split(b"\n")
        require(b'"recording"' in header[:_SIGNATURE_BYTES], f"{path}: this is not an Ecliptic recording")
        if texts and not _is_json(texts[-1]):
            texts.pop()
        line_number = 1
        try:
            self._read_header(header)
            for text in texts:
                line_number += 1
                if text.strip():
                    self.lines.append(_parse_line(text))
        except EngineError as error:
            raise EngineError(f"{path}:{line_number}: {error}") from None
        except DAMAGE_ERRORS as error:
            raise EngineError(f"{path}:{line_number}: this recording is damaged ({error})") from None
        self.ticks = sum(isinstance(line, InputFrame) for line in self.lines)

    def _read_header(self, text: bytes) -> None:
        header = json.loads(text)
        check_format(header["format"], FORMAT, "this recording")
        self.header: dict[str, object] = header
        self.engine: str | None = header.get("engine")
        """The id of the build of Ecliptic that recorded it. Formats 1 and 2 don't say."""
        self.seed = int(header["seed"])
        self.rate = int(header["rate"])
        self.options = dict(header["options"])
        paths = PathResolver(base_folders(Path(self.path)))
        for name, stored in header.get("files", {}).items():
            self.options[name] = paths.resolve(stored)


def _parse_line(text: bytes) -> RecordedLine:
    ((key, value),) = json.loads(text).items()
    match key:
        case "input":
            return frame_from_json(value)
        case "messages":
            return RecordedMessages(base64.b64decode(value))
        case "bindings":
            return RecordedBindings(parse_bindings(value))
        case "state":
            return RecordedState(base64.b64decode(value))
        case "check":
            return RecordedCheck(dict(value))
    raise KeyError(key)


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
