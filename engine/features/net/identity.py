"""Telling whether two machines have the same game, and if not, what differs.

A file is compared if both have it, since a build leaves some out and a developer's folder has more.
"""

import hashlib
import json
import struct
from typing import NamedTuple

from engine import App
from engine.plugin import PeerCodec

MAX_IDENTITY_BYTES = 48 * 1024
_LENGTH = struct.Struct("<H")
_FILE = struct.Struct("<6sI")
"""A hash of a file's name, and the checksum of its contents."""
_MAX_NAMES_LENGTH = 8000
_MOST_NAMED = 3
_SAME_VERSION = "Both players need the same version of the game."


class _GameIdentity(NamedTuple):
    """What `game_identity` holds."""

    engine: str
    version: int
    rate: int
    modules: frozenset[str]
    checksums: dict[bytes, int]
    """By the hash of each file's name."""
    names: dict[bytes, str]
    """Only those of the files that are in use. The names of others may be private."""


def game_identity(app: App) -> bytes:
    """It is the same for a build and its source, on any system, and however the files' lines end."""
    codec = PeerCodec(app)
    records = []
    names: list[str] = []
    room = _MAX_NAMES_LENGTH
    for key, route, checksum, is_in_use in codec.files():  # those in use come first
        records.append(_FILE.pack(hashlib.sha256(key.encode(errors="replace")).digest(), checksum))
        room -= len(json.dumps(route)) + 1
        if is_in_use and room > 0:
            names.append(route)
    header = json.dumps({**codec.versions(), "names": names}, separators=(",", ":")).encode()
    return b"".join([_LENGTH.pack(len(header)), header, *records])


def difference(ours: bytes, theirs: bytes) -> str | None:
    """Why the two can't play together, in words that suit either player, or None if they can."""
    one = _parse(ours)
    other = _parse(theirs)
    if one is None or other is None or one.engine != other.engine:
        return f"The two games were made with different versions of Ecliptic. {_SAME_VERSION}"
    if not _is_same_game(one.modules, other.modules):
        return f"These are two different games. {_SAME_VERSION}"
    if one.version != other.version:
        older, newer = sorted([one.version, other.version])
        return f"One player has version {older} of the game, and the other has {newer}. {_SAME_VERSION}"
    if one.rate != other.rate:
        slower, faster = sorted([one.rate, other.rate])
        return f"One game runs {slower} ticks a second, and the other {faster}. {_SAME_VERSION}"
    differing = [
        key for key, checksum in one.checksums.items() if other.checksums.get(key, checksum) != checksum
    ]
    if differing:
        files = _listed(differing, other.names | one.names)
        return f"The two copies of the game differ in {files}. {_SAME_VERSION}"
    return None


def _is_same_game(modules: frozenset[str], others: frozenset[str]) -> bool:
    """One may have more, such as a developer's tool."""
    return bool(modules) == bool(others) and (modules <= others or others <= modules)


def _listed(files: list[bytes], names: dict[bytes, str]) -> str:
    named = sorted(names[file] for file in files if file in names)[:_MOST_NAMED]
    rest = len(files) - len(named)
    if not named:
        return "one file" if rest == 1 else f"{rest} files"
    return ", ".join(named) + (f" and {rest} more" if rest else "")


def _parse(data: bytes) -> _GameIdentity | None:
    """None if it is not what this engine writes."""
    if len(data) > MAX_IDENTITY_BYTES:
        return None
    try:
        header_end = _LENGTH.size + _LENGTH.unpack_from(data)[0]
        header = json.loads(data[_LENGTH.size : header_end])
        checksums = dict(_FILE.iter_unpack(data[header_end:]))
    except (ValueError, RecursionError, struct.error):
        return None
    match header:
        case {
            "engine": str(engine),
            "version": int(version),
            "rate": int(rate),
            "modules": list(modules),
            "names": list(names),
        } if max(abs(version), abs(rate)).bit_length() < 64:
            by_key = {key: _fit_to_show(name) for key, name in zip(checksums, names, strict=False)}
            return _GameIdentity(engine, version, rate, frozenset(map(str, modules)), checksums, by_key)
    return None


def _fit_to_show(name: object) -> str:
    return "".join(filter(str.isprintable, f"{name!s:.60}"))
