"""Fuzz what a peer sends during a match. The first byte of an input chooses the decoder."""

from contextlib import suppress
from functools import cache

from engine import App
from engine.features.net.errors import PeerError
from engine.features.net.identity import difference, game_identity
from engine.features.net.input_codec import InputCodec
from engine.features.net.messages import pack_messages, unpack_messages
from engine.plugin import ActionState, SeatInput
from fuzz import arena


@cache
def game() -> App:
    return arena.plain()


@cache
def identity() -> bytes:
    return game_identity(game())


def decode_messages(data: bytes) -> None:
    """What is accepted must reach the other guests as it is."""
    world = game().world
    try:
        messages = unpack_messages(world, data)
    except PeerError:
        return
    packed = pack_messages(world, messages)
    assert pack_messages(world, unpack_messages(world, packed)) == packed


def decode_input(data: bytes) -> None:
    codec = InputCodec(game().world, ["fire"])
    with suppress(PeerError):
        run = codec.decode(data)
        codec.encode(run)


def compare_identity(data: bytes) -> None:
    reason = difference(identity(), data)
    assert reason is None or (reason.isprintable() and len(reason) < 400)


DECODERS = (decode_messages, decode_input, compare_identity)


def sample_runs() -> list[list[SeatInput | None]]:
    held = {"fire": ActionState(1.0, held=True, pressed=True), "spelt out": ActionState(-1.0, held=True)}
    busy = SeatInput(held, motion=(3.0, -2.0), wheel=1.0, pointer=(40.0, 50.0), messages=arena.MESSAGES[:1])
    return [[], [None, SeatInput()], [busy, busy.predicted(), busy.let_go(), None]]


def seeds() -> list[bytes]:
    world = game().world
    by_decoder = {
        decode_messages: [pack_messages(world, [message]) for message in arena.MESSAGES],
        decode_input: [InputCodec(world, ["fire"]).encode(run) for run in sample_runs()],
        compare_identity: [identity()],
    }
    return [
        bytes([DECODERS.index(decode)]) + seed for decode, inputs in by_decoder.items() for seed in inputs
    ]


def run(data: bytes) -> None:
    if data:
        DECODERS[data[0] % len(DECODERS)](data[1:])
