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
ParsedToml: TypeAlias = dict[str, Any]
"""A document as the TOML parser gives it. Whoever reads a value from it checks its type."""

MAX_TEXT_BYTES = 32 << 20
_WRITABLE_BY_SOMEONE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_DRAFT_SUFFIX = ".tmp"
_MAX_QUOTED_CHARACTERS = 70
_ESCAPE_ERROR_WORDS = ("escape", "unicode", "hexadecimal")
"""The parser uses one of these when it takes the backslash in a Windows path for an escape."""

UNSAVED_FILES: dict[str, bytes] = {}
"""What the editor has changed and not yet saved, by absolute path. It is read in place of the disk's, so
the editor's preview and the games that it plays see it."""


def is_file(path: PathLike) -> bool:
    """Whether there is such a file, saved or not."""
    return os.path.isfile(path) or os.fspath(path) in UNSAVED_FILES


def read_bytes(path: PathLike, limit: int) -> bytes:
    """The whole file, unless it is longer than `limit` bytes."""
    if os.fspath(path) in UNSAVED_FILES:
        return UNSAVED_FILES[os.fspath(path)]
    try:
        if os.stat(path).st_size > limit:
            raise EngineError(f"{path}: the file is over the limit of {limit >> 20} MiB")
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise EngineError(f"{path}: can't read it: {getattr(error, 'strerror', error)}") from None


def read_text(path: PathLike) -> str:
    """A UTF-8 file's text, with plain line ends and no byte-order mark."""
    contents = io.BytesIO(read_bytes(path, MAX_TEXT_BYTES))
    try:
        return io.TextIOWrapper(contents, "utf-8-sig").read()
    except UnicodeDecodeError:
        raise EngineError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None


def parse_toml(text: str, path: PathLike) -> ParsedToml:
    """The document that a text holds. `path` is only for errors."""
    if not text.strip():  # as when an editor is halfway through saving it
        raise EngineError(f"{path}: the file is empty")
    try:
        return rtoml.loads(text)  # this is four times as quick as tomllib
    except ValueError as error:
        raise EngineError(f"{path}: this is not valid TOML: {_explain(str(error), text)}") from None


def _explain(message: str, text: str) -> str:
    """The parser's message, with the line that it is about, and advice if a backslash may be the cause."""
    is_about_escape = any(word in message for word in _ESCAPE_ERROR_WORDS)
    if line_number := re.search(r"at line (\d+)", message):
        line = text.split("\n")[int(line_number[1]) - 1]
        message += f": {line[:_MAX_QUOTED_CHARACTERS]!r}"
    if is_about_escape and "\\" in text:
        message += "; write a path with forward slashes, or in 'single quotes'"
    return message


def check_format(version: object, newest: int, path: PathLike) -> None:
    """Refuse a file whose `format` this release doesn't know."""
    if type(version) is not int or version < 1:
        raise EngineError(f"{path}: format must be a whole number, such as {newest}")
    if version > newest:
        raise EngineError(f"{path}: format {version} is from a newer Ecliptic; upgrade to open it")


def write_text(path: PathLike, text: str) -> None:
    """Write a file whole or not at all, as UTF-8 and with the text's own line ends."""
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a draft that takes the place of `path` if the block succeeds. A read-only file is refused."""
    target = Path(path).resolve()
    draft = target.with_name(f"{_draft_prefix(target)}{os.getpid()}{_DRAFT_SUFFIX}")
    try:
        if _is_read_only(target):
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


def _is_read_only(path: Path) -> bool:
    """Renaming over a file needs no right to the file itself, so the system would not refuse it.

    The mode is read as well as the access, since root has access to any file.
    """
    if not path.exists():
        return False
    return not (os.access(path, os.W_OK) and path.stat().st_mode & _WRITABLE_BY_SOMEONE)


def _draft_prefix(target: Path) -> str:
    """A draft's name is this, the id of the process that writes it, and a suffix."""
    return f".{target.name}."


def _remove_stale_drafts(target: Path) -> None:
    """Remove the drafts of processes that died while writing."""
    import glob

    prefix = _draft_prefix(target)
    for draft in target.parent.glob(f"{glob.escape(prefix)}*{_DRAFT_SUFFIX}"):
        process_id = draft.name.removeprefix(prefix).removesuffix(_DRAFT_SUFFIX)
        if not process_id.isdecimal():
            continue
        with suppress(OSError, OverflowError):
            # Windows itself refuses to remove a file that is open.
            if os.name == "nt" or not _is_running(int(process_id)):
                draft.unlink()


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)  # signal 0 only checks that the process exists
    except ProcessLookupError:
        return False
    return True
