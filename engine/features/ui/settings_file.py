"""The file of a player's settings: reading all that is sound in it, and changing single values."""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from engine.ecs.files import MAX_TEXT_BYTES, check_format, parse_toml, read_bytes, write_text
from engine.ecs.input.bindings import parse_bindings
from engine.errors import EngineError, require, suggest
from engine.graphics.quality import PRESETS

FORMAT = 1
TABLES = ("volumes", "actions", "axes", "game")
Changes = dict[tuple[str, ...], Any]
"""New values, each under its key, or its table and key. None takes one away."""
_MOST_BAD_LINES = 50
_LOCK_SECONDS = 2.0


def _within(low: float, high: float, *types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types and low <= value <= high


FITS: dict[str, Callable[[Any], bool]] = {
    "full_screen": _within(0, 1, bool),
    "vsync": _within(0, 1, bool),
    "size": lambda size: type(size) is list and len(size) == 2 and all(map(_within(64, 16384, int), size)),
    "frame_cap": _within(1, 10_000, int),
    "quality": lambda name: str(name).lower() in ("auto", *PRESETS),
    "sensitivity": _within(0.01, 100, int, float),
}
"""The engine's settings at the top of the file, each with its test."""


class Contents(NamedTuple):
    text: str
    """Valid TOML, in which the lines that were not have become comments."""
    values: dict[str, Any]
    """Those that are sound, with every table present."""
    faults: list[str]


def empty_values() -> dict[str, Any]:
    return {name: {} for name in TABLES}


def read_settings(path: Path) -> Contents:
    """Raises if the file can't be opened, or is from a newer release."""
    if not path.exists():
        return Contents("", empty_values(), [])
    faults: list[str] = []
    text, document = _parsed(read_bytes(path, MAX_TEXT_BYTES), faults)
    values = empty_values()
    for key, value in document.items():
        name = key.lower()
        if name == "format" and type(value) is int and value > FORMAT:
            check_format(value, FORMAT, path)
        if name in TABLES and isinstance(value, dict):
            entries = [(name, inner, each) for inner, each in value.items()]
        else:
            entries = [("", name, value)]
        for table, inner, each in entries:
            try:
                _take(values, table, inner, each)
            except EngineError as error:
                faults.append(str(error))
    return Contents(text, values, faults)


def _parsed(data: bytes, faults: list[str]) -> tuple[str, dict[str, Any]]:
    lines = io.StringIO(data.decode("utf-8-sig", "replace"), newline="").readlines()
    if data.decode("utf-8", "ignore").encode() != data:
        faults.append("some of it is not UTF-8 text")
    for _ in range(_MOST_BAD_LINES):
        text = "".join(lines)
        try:
            return text, parse_toml(text, "")
        except EngineError as error:
            place = re.search(r"at line (\d+)", str(error))
            if not place:
                faults.append(str(error).removeprefix(": "))
                break
            # What is never closed is reported at a later line than its own.
            suspects = range(min(int(place[1]), len(lines)) - 1, 0, -1)
            bad = next((number for number in suspects if _is_toml("".join(lines[:number]))), 0)
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                faults.append("it is UTF-16, and not UTF-8")
                break
            faults.append(f"line {bad + 1} is not valid TOML")
            lines[bad] = _mended(lines[bad])
    return "", {}


def _mended(line: str) -> str:
    """A broken heading is closed, so that its keys stay its own. Any other line becomes a comment."""
    heading = re.match(r"\s*\[+\s*(\w+)", line)
    if heading and heading[1].lower() in TABLES and line.strip() != f"[{heading[1]}]":
        return f"[{heading[1]}]\n"
    return "# " + re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", line.rstrip("\r\n")) + "\n"


def _is_toml(text: str) -> bool:
    try:
        parse_toml(f"#\n{text}", "")
    except EngineError:
        return False
    return True


def _take(values: dict[str, Any], table: str, name: str, value: Any) -> None:
    """Add one value, or raise if it is unfit."""
    if table == "volumes":
        require(_within(0, 1, int, float)(value), f"volumes.{name} runs from 0 to 1")
    elif table in ("actions", "axes"):
        name = name.lower()
        require(name not in values["actions"] | values["axes"], f"{name} is bound twice")
        parse_bindings({table: {name: value}})
    elif not table and name != "format":
        require(name not in TABLES, f"{name} must be a table: [{name}]")
        require(name in FITS, f"there is no setting named {name!r}{suggest(name, FITS)}")
        require(FITS[name](value), f"{name} can't be {value!r:.40}")
    (values[table] if table else values)[name] = value


def apply_changes(values: dict[str, Any], changes: Changes) -> None:
    for (*table, name), value in changes.items():
        owner = values[table[0]] if table else values
        if value is None:
            owner.pop(name, None)
        else:
            owner[name] = value


def write_settings(path: Path, changes: Changes) -> None:
    """Change these values in the file as it is now, which another copy of the game may have written."""
    import tomlkit
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS):
        text, _, faults = read_settings(path)
        if faults:
            _keep_a_copy(path)
        try:
            document = tomlkit.parse(text or f"format = {FORMAT}\n")
        except tomlkit.exceptions.TOMLKitError as error:
            raise EngineError(f"{path}: {error}") from None
        for (*table, name), value in changes.items():
            owner: Any = document
            if table:
                heading = _key_as_typed(document, table[0])
                if not isinstance(document.get(heading), dict):
                    document.pop(heading, None)
                    document[heading] = tomlkit.table()
                owner = document[heading]
            key = name if table in (["game"], ["volumes"]) else _key_as_typed(owner, name)
            if value is None:
                owner.pop(key, None)
            else:
                owner[key] = value
        write_text(path, tomlkit.dumps(document))


def _key_as_typed(table: Any, name: str) -> str:
    return next((key for key in table if key.lower() == name), name)


def _keep_a_copy(path: Path) -> None:
    """One copy is enough of a file whose faults stay in it, and an earlier copy is never replaced."""
    for number in count(1):
        copy = path.with_suffix(".damaged.toml" if number == 1 else f".damaged-{number}.toml")
        if not copy.exists():
            import shutil

            shutil.copyfile(path, copy)
            return
        with suppress(EngineError):
            if read_settings(copy).faults == read_settings(path).faults != [] and read_settings(path).text:
                return
