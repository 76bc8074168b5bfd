"""Fuzz the loading of a host's state.

A checksum and compression would stop a fuzzer that changed its bytes. So an input is a list of edits to the
document and the arrays of a sound state, which is then sealed. Two other modes try the envelope itself.
With ECLIPTIC_FUZZ_TICKS, a state that is accepted is played for so many ticks too.
"""

import json
import os
import struct
import warnings
import zlib
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from engine import App, EngineError, Snapshot
from engine.features.net.errors import PeerError
from engine.features.net.state_transfer import load_state, pack_state
from engine.persistence.peers.envelope import SIGNATURE, Envelope, seal, unseal
from fuzz import arena

GAMES = (arena.plain, arena.physical)
RAW = 0
STREAM = 1
MODES = 16
"""The first byte chooses a game and a mode. All other modes are edits."""
EDIT = struct.Struct("<BHHB")
"""What to do, to which value or array, with what, and one more byte."""
MOST_EDITS = 6
TICKS = int(os.environ.get("ECLIPTIC_FUZZ_TICKS", 0))

NUMBERS = (0, 1, -1, 2, 255, 1000, 1 << 20, (1 << 31) - 1, 1 << 40, (1 << 63) - 1, -(1 << 63))
FLOATS = (0.5, -0.0, 1e-30, 1e9, 1e300, float("inf"), float("nan"))
TEXTS = (
    "",
    "..",
    "/outside.png",
    "../outside.glb",
    "engine.App",
    "engine.Input",
    "__class__",
    "\ud800",
    "\0",
)
TAGGED = (
    *([tag] for tag in ("list", "tuple", "set", "frozenset", "phrase", "mapping")),
    *([tag, 0] for tag in ("again", "branch", "array", "bytes", "scalar", "deque")),
    ["fixture", "world"],
    ["fixture", "App"],
    ["file", {"": "a.png"}],
    ["path", {"top": "../a"}],
    ["handle", "engine.Transform", 1],
    ["gone", "engine.Transform", -1],
    ["number", "float32", 1],
)
VALUES = (None, True, [], {}, 1 << 100, *NUMBERS, *FLOATS, *TEXTS, *TAGGED)
DTYPES = ("?", "u1", "i4", "i8", "u8", "f4", "f8", "U2")


class Guest(NamedTuple):
    """A game that waits for a state."""

    app: App
    start: Snapshot
    checksum: str
    sound_state: bytes


@cache
def guest_of(game: int) -> Guest:
    host = GAMES[game]()
    host.step(20)
    app = GAMES[game]()
    app.step()
    return Guest(app, app.snapshot(), app.checksum(), pack_state(host))


def seeds() -> list[bytes]:
    random = np.random.default_rng(0)
    inputs = []
    for game in range(len(GAMES)):
        inputs.append(bytes([game * MODES + 2]))
        for action in range(len(ACTIONS)):
            inputs += [bytes([game * MODES + 2, action]) + random.bytes(EDIT.size - 1) for _ in range(4)]
    small = pack_state(App(plugins=[]))
    return [*inputs, bytes([RAW]) + small, bytes([STREAM]) + zlib.decompress(small[len(SIGNATURE) :])]


def run(data: bytes) -> None:
    if not data:
        return
    game, mode = divmod(data[0], MODES)
    guest = guest_of(game % len(GAMES))
    if mode == RAW:
        state = data[1:]
    elif mode == STREAM:
        state = SIGNATURE + zlib.compress(data[1:], 0)
    else:
        state = edited(guest.sound_state, data[1:])
    try:
        load_state(guest.app, state)
    except PeerError:
        assert guest.app.checksum() == guest.checksum, "a state that was refused has changed the game"
        return
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # only a crash or a hang counts here
        if TICKS:
            guest.app.step(TICKS)
    guest.app.restore(guest.start)


def edited(state: bytes, edits: bytes) -> bytes:
    envelope = unseal(state, {})
    count = min(len(edits) // EDIT.size, MOST_EDITS)
    for action, where, what, extra in EDIT.iter_unpack(edits[: count * EDIT.size]):
        with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError, LookupError):
            ACTIONS[action % len(ACTIONS)](envelope, where, what, extra)
    try:
        return seal(envelope)
    except EngineError:
        return b""


def places_in(document: object) -> list[tuple[list | dict, int | str]]:
    """Each value's container, and its index or key there."""
    places = []
    containers = [document]
    for container in containers:
        for key in container if isinstance(container, dict) else range(len(container)):
            places.append((container, key))
            if isinstance(container[key], list | dict):
                containers.append(container[key])
    return places


def pick(choices, number):
    return choices[number % len(choices)]


def copy_of(value):
    return json.loads(json.dumps(value))


def replace_value(envelope: Envelope, where: int, what: int, extra: int) -> None:
    container, key = pick(places_in(envelope.document), where)
    container[key] = copy_of(pick(VALUES, what))


def copy_similar_value(envelope: Envelope, where: int, what: int, extra: int) -> None:
    places = places_in(envelope.document)
    container, key = pick(places, where)
    similar = [other[index] for other, index in places if type(other[index]) is type(container[key])]
    container[key] = copy_of(pick(similar, what))


def change_number(envelope: Envelope, where: int, what: int, extra: int) -> None:
    places = [place for place in places_in(envelope.document) if type(place[0][place[1]]) in (int, float)]
    container, key = pick(places, where)
    container[key] = pick(NUMBERS if type(container[key]) is int else FLOATS, what)


def remove_or_repeat_value(envelope: Envelope, where: int, what: int, extra: int) -> None:
    container, key = pick(places_in(envelope.document), where)
    if extra % 2:
        del container[key]
    elif isinstance(container, list):
        container.insert(key, copy_of(container[key]))
    else:
        container[pick(TEXTS, what)] = container.pop(key)


def change_element(envelope: Envelope, where: int, what: int, extra: int) -> None:
    array = pick(envelope.arrays, where)
    if array.size:
        array.flat[what % array.size] = pick(FLOATS if array.dtype.kind == "f" else NUMBERS, extra)


def change_byte(envelope: Envelope, where: int, what: int, extra: int) -> None:
    """Rapier's snapshot is among the arrays of bytes."""
    arrays = [array for array in envelope.arrays if array.dtype == np.uint8 and array.size]
    array = pick(arrays or [np.zeros(1, np.uint8)], where)
    array.flat[what % array.size] = extra


def change_form(envelope: Envelope, where: int, what: int, extra: int) -> None:
    index = where % len(envelope.arrays)
    array = envelope.arrays[index]
    if extra % 2:
        envelope.arrays[index] = array.astype(pick(DTYPES, what))
    else:
        envelope.arrays[index] = np.resize(
            array, pick([(), (0,), (1,), (7,), (2, 3), (0, 3), (3, 3, 3)], what)
        )


ACTIONS = (
    replace_value,
    copy_similar_value,
    change_number,
    remove_or_repeat_value,
    change_element,
    change_byte,
    change_form,
)
