"""Reading and writing users' files, with errors that name them."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import rtoml

from engine.errors import EngineError

PathLike: TypeAlias = str | os.PathLike[str]
MAX_TEXT_BYTES = 32 << 20
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The whole file, unless it is longer than `limit` bytes."""
    try:
        if os.stat(path).st_size > limit:
            raise EngineError(f"{path}: the file is over the limit of {limit >> 20} MiB")
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise EngineError(f"{path}: can't read it: {getattr(error, 'strerror', error)}") from None


def read_text(path: PathLike) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path, MAX_TEXT_BYTES)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise EngineError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None


def parse_toml(text: str, path: PathLike) -> dict[str, Any]:
    if not text.strip():  # as when an editor is halfway through saving it
        raise EngineError(f"{path}: the file is empty")
    try:
        return rtoml.loads(text)  # four times as quick as tomllib
    except ValueError as error:
        line = re.search(r"at line (\d+)", str(error))
        hint = ": " + repr(text.split("\n")[int(line[1]) - 1][:70]) if line else ""
        if "\\" in text and any(word in str(error) for word in ("escape", "unicode", "hexadecimal")):
            hint += "; write a path with forward slashes, or in 'single quotes'"
        raise EngineError(f"{path}: this is not valid TOML: {error}{hint}") from None


def check_format(version: object, newest: int, path: PathLike) -> None:
    """Refuse a file whose `format` this release doesn't know."""
    if type(version) is not int or version < 1:
        raise EngineError(f"{path}: format must be a whole number, such as {newest}")
    if version > newest:
        raise EngineError(f"{path}: format {version} is from a newer Ecliptic; upgrade to open it")


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` whole, or not at all. A read-only one is refused."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        # Renaming over a file needs no right to the file itself, and root has the right to any.
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & _WRITABLE):
            raise PermissionError("it is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("w+b")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
            _remove_stale_drafts(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise EngineError(f"{path}: can't write it: {error.strerror or error}") from None


def write_text(path: PathLike, text: str) -> None:
    """As UTF-8, with its own line ends, whole or not at all."""
    with replacing(path) as file:
        file.write(text.encode())


def _remove_stale_drafts(target: Path) -> None:
    """Those of processes that died while writing. Windows itself refuses to remove one that is open."""
    import glob

    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.tmp"):
        process = draft.name[len(target.name) + 2 : -len(".tmp")]
        with suppress(OSError, OverflowError):
            if process.isdecimal() and (os.name == "nt" or not _is_running(int(process))):
                draft.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True
