"""The whole state of a world, for another machine that has the same game."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.devices.players import without_player
from engine.ecs.devices.source import BINDINGS, MESSAGE
from engine.ecs.guards import collection_paused
from engine.errors import EngineError, require
from engine.persistence.peers import limits
from engine.persistence.peers.envelope import Envelope, seal, unseal
from engine.persistence.peers.game_classes import PeerClasses
from engine.persistence.peers.game_folders import GameFolders
from engine.persistence.peers.pieces import DIGEST_BYTES, large_pieces
from engine.persistence.peers.shared_attributes import SharedValues, pack_shared, read_shared, take_up_shared
from engine.persistence.peers.strict_unpacking import StrictUnpacker
from engine.persistence.replay.restore import restore_state
from engine.persistence.replay.tick_runner import TickRunner
from engine.persistence.save_document import FORMAT, SaveDocument
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.save_format import describe_contents
from engine.persistence.saves.state_reader import StateReader
from engine.persistence.saves.state_writer import pack_state
from engine.persistence.saves.validation import check_consistent, missing_components
from engine.persistence.scenes.origins import ORIGINS_STATE
from engine.persistence.world_state import WorldState, external_objects

_MAX_REASON_LENGTH = 300


def envelope_of(runner: TickRunner) -> Envelope:
    """It leaves out this machine's own waiting input, and the scenes' texts, which no tick depends on."""
    world = runner.world
    state = runner.state_to_write()
    is_online = runner.source.own_seat is not None
    plugin_states = {name: data for name, data in state.plugin_states.items() if name != ORIGINS_STATE}
    state = replace(state, plugin_states=plugin_states, queued_input=state.queued_input if is_online else [])
    _check_counts(state)
    folders = GameFolders(world, runner.save_context.scenes)
    classes = PeerClasses(world, {}, folders)
    packer = Packer(classes.name_of, external_objects(world), (), folders.routes_to)
    document: SaveDocument = {"format": FORMAT, **pack_state(world, state, packer)}
    document["shared"] = pack_shared(world, packer)
    describe_contents(document, packer, classes)
    document["checked"] = _checked_states(runner)
    return Envelope(document, packer.arrays)


@collection_paused()
def pack_peer_state(runner: TickRunner, held: bytes) -> bytes:
    """`held` has the digests of the pieces that the other machine has, end to end."""
    digests = {held[start : start + DIGEST_BYTES] for start in range(0, len(held), DIGEST_BYTES)}
    try:
        return seal(envelope_of(runner), digests)
    except EngineError as error:
        raise EngineError(f"the game's state can't be sent to other players: {error}") from None


@collection_paused()
def large_parts(runner: TickRunner) -> dict[bytes, bytes]:
    """By their digests, the largest pieces of the present state's arrays. There may be none."""
    try:
        arrays = envelope_of(runner).arrays
    except EngineError:
        return {}
    pieces = dict(piece for array in arrays for piece in large_pieces(array.tobytes()))
    return dict(sorted(pieces.items(), key=lambda item: -len(item[1]))[: limits.MAX_HELD_PIECES])


@collection_paused()
def load_peer_state(runner: TickRunner, data: bytes, held: Mapping[bytes, bytes]) -> None:
    """If it raises, the state is as it was. Plugins that the App has may have woken."""
    runner.require_between_ticks("a system can't load another machine's state")
    with refusing_damage():
        envelope = unseal(data, held)
        state, shared = _read(runner, envelope)
    before = runner.snapshot()
    try:
        with refusing_damage():
            restore_state(runner.world, runner.schedule, state)
            # A plugin may start afresh from a state that it can't read. That suits a save, but not a peer.
            if lost := set(envelope.document["checked"]).difference(_checked_states(runner)):
                raise ValueError(f"its {min(lost)} can't be read")
            runner.checksums()
    except EngineError:
        runner.restore(before)
        raise
    take_up_shared(runner.world, shared)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Whatever goes wrong in the block becomes an EngineError, whose text is short and fit to print.

    A peer's values reach the game's own classes and native code, so no list of errors would be complete.
    """
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a library that is written in Rust is no Exception
        reason = str(error) if isinstance(error, EngineError) else f"it is damaged ({error})"
        printable = [letter if letter.isprintable() else " " for letter in reason[:_MAX_REASON_LENGTH]]
        raise EngineError("".join(printable)) from error


def _read(runner: TickRunner, envelope: Envelope) -> tuple[WorldState, SharedValues]:
    world = runner.world
    document = envelope.document
    require(document["format"] == FORMAT and "journal" in document, "it is in another format")
    is_shared = all(kind == BINDINGS or without_player(kind) == MESSAGE for kind, _ in document["waiting"])
    require(is_shared, "it holds input for this machine")
    unpacker = StrictUnpacker(world, envelope, GameFolders(world, runner.save_context.scenes))
    _check_tables(envelope, unpacker)
    state = StateReader(world, runner.schedule, document, unpacker).read()
    shared = read_shared(world, document["shared"], unpacker)
    _check_counts(state)
    check_consistent(state, unpacker.handles)
    require(not missing_components(world, state), "an entity lacks a component that another requires")
    _check_events(state)

    for cls, table in state.tables.items():
        unpacker.guard.check_files(cls, table.pools)
    unpacker.guard.check_files_again()
    require(ORIGINS_STATE not in state.plugin_states, "it holds the text of a scene")
    for name, data in state.plugin_states.items():
        unpacker.upgrader.classes.require_state(name)
        unpacker.guard.weigh([data])
        if check := internals(world).states[name].check:
            check(data)
    if runner.source.own_seat is None:
        state.queued_input = runner.source.waiting()
    return state, shared


def _checked_states(runner: TickRunner) -> list[str]:
    """The plugins' states that have a part in the checksum now."""
    states = internals(runner.world).states
    return [name for name, state in states.items() if state.fingerprint(runner.world) is not None]


def _check_counts(state: WorldState) -> None:
    require(state.entities.size <= limits.MAX_ENTITIES, f"it has over {limits.MAX_ENTITIES:,} entities")
    pending = state.pending
    counters = [state.tick, state.last_id, pending.tick_began, pending.tick_ended]
    for reader in pending.readers.values():
        counters += [reader.since, reader.tick, reader.first_unseen]
    require(max(map(abs, counters)) <= limits.MAX_COUNTER, "its ticks or its ids have run out")


def _check_tables(envelope: Envelope, unpacker: StrictUnpacker) -> None:
    """Each has exactly its class's columns. A save's would be filled in or converted, which takes memory."""
    for name, entities, columns, pools in envelope.document["tables"]:
        cls = unpacker.upgrader.current_class(name)
        assert cls
        count = len(envelope.arrays[int(str(entities))])
        pooled = {field for field, column in cls.__columns__.items() if column.pooled}
        fits = columns.keys() == cls.__columns__.keys() and pools.keys() == pooled
        require(fits and unpacker.upgrader.is_unchanged(name, cls, columns), f"its {name} has other fields")
        for field, column in cls.__columns__.items():
            values = envelope.arrays[int(str(columns[field]))]
            if column.pooled:
                fits = values.dtype.kind == "i" and values.min() >= 0 and values.max() < len(pools[field])
            else:
                fits = values.dtype == column.dtype
            require(fits and values.shape == (count, *column.shape), f"its {name}.{field} has another type")


def _check_events(state: WorldState) -> None:
    for (happening, cls), entries in state.pending.entries.items():
        if happening == "sent" and not all(type(event) is cls for _, event in entries):
            raise ValueError(f"what it holds as a {cls.__name__} is none")
