"""The file of a player's settings: reading all that is valid in it, and changing single values."""

import codecs
import io
import re
from collections.abc import Callable, MutableMapping
from itertools import count
from pathlib import Path
from typing import NamedTuple, TypeAlias

from engine.ecs.devices.bindings import parse_bindings
from engine.ecs.devices.tables import TomlTable
from engine.ecs.files import MAX_TEXT_BYTES, check_format, parse_toml, read_bytes, write_text
from engine.errors import EngineError, require, suggest
from engine.graphics.quality import PRESETS
from engine.languages.codes import standard_code

FORMAT = 1
TABLES = ("volumes", "actions", "axes", "game")
Changes: TypeAlias = dict[tuple[str, ...], object]
"""New values, each under its key, or under its table and key. None takes one away."""

_CASE_SENSITIVE_TABLES = ("volumes", "game")
_MOST_BAD_LINES = 50
_LOCK_SECONDS = 2.0
_HEADING = re.compile(r"\s*\[+\s*(\w+)")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")
"""Those that TOML allows nowhere, not even in a comment."""


def _is_whole(value: object, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high


def _is_number(value: object, low: float, high: float) -> bool:
    return (type(value) is int or type(value) is float) and low <= value <= high


def _is_size(value: object) -> bool:
    return type(value) is list and len(value) == 2 and all(_is_whole(side, 64, 16384) for side in value)


VALIDATORS: dict[str, Callable[[object], bool]] = {
    "full_screen": lambda value: type(value) is bool,
    "vsync": lambda value: type(value) is bool,
    "size": _is_size,
    "frame_cap": lambda value: _is_whole(value, 1, 10_000),
    "quality": lambda value: str(value).lower() in ("auto", *PRESETS),
    "sensitivity": lambda value: _is_number(value, 0.01, 100),
    "language": lambda value: standard_code(value) is not None,
}
"""The engine's settings at the top of the file, each with the test of its value."""


class SettingsContents(NamedTuple):
    """What could be made of a settings file."""

    text: str
    """Valid TOML, in which the lines that were not have become comments."""
    values: TomlTable
    """Those that are valid, with every table present."""
    faults: list[str]


def empty_values() -> TomlTable:
    return {name: {} for name in TABLES}


def apply_changes(values: TomlTable, changes: Changes) -> None:
    for keys, value in changes.items():
        table = values[keys[0]] if len(keys) == 2 else values
        _set_or_remove(table, keys[-1], value)


def _set_or_remove(table: MutableMapping[str, object], key: str, value: object) -> None:
    if value is None:
        table.pop(key, None)
    else:
        table[key] = value


# Reading


def read_settings(path: Path) -> SettingsContents:
    """It raises only if the file can't be opened, or is from a newer release."""
    values = empty_values()
    faults: list[str] = []
    if not path.exists():
        return SettingsContents("", values, faults)
    text, document = _parse_what_is_valid(read_bytes(path, MAX_TEXT_BYTES), faults)
    for key, value in document.items():
        name = key.lower()
        if name == "format" and type(value) is int and value > FORMAT:
            check_format(value, FORMAT, path)
        if name in TABLES and isinstance(value, dict):
            table = name
            entries = value
        else:
            table = ""
            entries = {name: value}
        for entry_name, entry in entries.items():
            try:
                _add_value(values, table, entry_name, entry)
            except EngineError as error:
                faults.append(str(error))
    return SettingsContents(text, values, faults)


def _add_value(values: TomlTable, table: str, name: str, value: object) -> None:
    """Add one value, or raise if it is not valid. The table "" is the top of the file."""
    if table == "volumes":
        require(_is_number(value, 0, 1), f"volumes.{name} runs from 0 to 1")
    elif table in ("actions", "axes"):
        name = name.lower()
        require(name not in values["actions"] | values["axes"], f"{name} is bound twice")
        parse_bindings({table: {name: value}})
    elif not table and name != "format":
        require(name not in TABLES, f"{name} must be a table: [{name}]")
        require(name in VALIDATORS, f"there is no setting named {name!r}{suggest(name, VALIDATORS)}")
        require(VALIDATORS[name](value), f"{name} can't be {value!r:.40}")
    destination = values[table] if table else values
    destination[name] = value


def _parse_what_is_valid(data: bytes, faults: list[str]) -> tuple[str, TomlTable]:
    """Mend one bad line after another until the text parses. It gives that text and its document."""
    lines = io.StringIO(data.decode("utf-8-sig", "replace"), newline="").readlines()
    if data.decode("utf-8", "ignore").encode() != data:
        faults.append("some of it is not UTF-8 text")
    for _ in range(_MOST_BAD_LINES):
        text = "".join(lines)
        try:
            return text, parse_toml(text, "")
        except EngineError as error:
            message = str(error)
        place = re.search(r"at line (\d+)", message)
        if not place:
            faults.append(message.removeprefix(": "))
            break
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            faults.append("it is UTF-16, and not UTF-8")
            break
        index = _index_of_bad_line(lines, int(place[1]))
        faults.append(f"line {index + 1} is not valid TOML")
        lines[index] = _mended(lines[index])
    return "", {}


def _index_of_bad_line(lines: list[str], reported_number: int) -> int:
    """The line after the longest start that is valid. What is never closed is reported at a later line."""
    for index in range(min(reported_number, len(lines)) - 1, 0, -1):
        if _is_toml("".join(lines[:index])):
            return index
    return 0


def _is_toml(text: str) -> bool:
    try:
        parse_toml(f"#\n{text}", "")
    except EngineError:
        return False
    return True


def _mended(line: str) -> str:
    """A broken heading is closed, so that its keys stay its own. Any other line becomes a comment."""
    heading = _HEADING.match(line)
    if heading and heading[1].lower() in TABLES and line.strip() != f"[{heading[1]}]":
        return f"[{heading[1]}]\n"
    return "# " + _CONTROL_CHARACTERS.sub("", line.rstrip("\r\n")) + "\n"


# Writing


def write_settings(path: Path, changes: Changes) -> None:
    """Change these values in the file as it is now, which another copy of the game may have written."""
    import tomlkit
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock"), timeout=_LOCK_SECONDS):
        contents = read_settings(path)
        if contents.faults:
            _keep_a_copy(path, contents)
        try:
            document = tomlkit.parse(contents.text or f"format = {FORMAT}\n")
        except tomlkit.exceptions.TOMLKitError as error:
            raise EngineError(f"{path}: {error}") from None
        for keys, value in changes.items():
            is_in_table = len(keys) == 2
            table = _table_in(document, keys[0]) if is_in_table else document
            is_exact = is_in_table and keys[0] in _CASE_SENSITIVE_TABLES
            key = keys[-1] if is_exact else _key_as_typed(table, keys[-1])
            _set_or_remove(table, key, value)
        write_text(path, tomlkit.dumps(document))


def _table_in(document: TomlTable, name: str) -> TomlTable:
    """One of a tomlkit document's tables. It is made if it is missing, or is something else."""
    import tomlkit

    heading = _key_as_typed(document, name)
    if not isinstance(document.get(heading), dict):
        document.pop(heading, None)
        document[heading] = tomlkit.table()
    table: TomlTable = document[heading]
    return table


def _key_as_typed(table: TomlTable, name: str) -> str:
    """A key in the letter case that the file has it in."""
    return next((key for key in table if key.lower() == name), name)


def _keep_a_copy(path: Path, contents: SettingsContents) -> None:
    """Copy a damaged file before it is changed. An earlier copy is never replaced."""
    import shutil

    for number in count(1):
        copy = path.with_suffix(".damaged.toml" if number == 1 else f".damaged-{number}.toml")
        if not copy.exists():
            shutil.copyfile(path, copy)
            return
        # One copy is enough of a file whose faults stay in it.
        if contents.text and _faults_in(copy) == contents.faults:
            return


def _faults_in(path: Path) -> list[str] | None:
    """None if it can't be read."""
    try:
        return read_settings(path).faults
    except EngineError:
        return None
