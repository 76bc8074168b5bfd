"""Fuzz what a peer sends during a match. The first byte of an input chooses the decoder."""

from contextlib import suppress
from functools import cache

from engine import App
from engine.features.net import protocol
from engine.features.net.errors import PeerError
from engine.features.net.identity import difference, game_identity
from engine.features.net.input_codec import InputCodec
from engine.features.net.messages import pack_messages, unpack_messages
from engine.plugin import ActionState, SeatInput
from fuzz import arena, match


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


def decode_protocol(data: bytes) -> None:
    for decode in (
        protocol.decode_guest_message,
        protocol.decode_host_message,
        protocol.decode_guest_update,
        protocol.decode_host_update,
    ):
        with suppress(PeerError):
            decode(data)


DECODERS = (decode_messages, decode_input, compare_identity, decode_protocol, match.play)


def sample_packets() -> list[bytes]:
    messages = (
        protocol.Hello(b"token", identity(), b""),
        protocol.Drifted(1, 60, {"Transform": "0badc0de"}),
        protocol.Seated(1, (True, True, False), has_begun=True),
        protocol.HostState(1, 60, 60, ("fire",), b"before", "report", b"state"),
    )
    stamps = protocol.Stamps(5, 3)
    inputs = protocol.InputRun(60, b"input")
    return [
        *map(protocol.encode_message, messages),
        protocol.encode_guest_update(protocol.GuestUpdate(stamps, 1, 8, (60, 61), inputs)),
        protocol.encode_host_update(protocol.HostUpdate(stamps, 1, 70, 60, 2, 7, (inputs, inputs))),
    ]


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
        decode_protocol: sample_packets(),
        match.play: [bytes([9, 3, 1, 10])],
    }
    return [
        bytes([DECODERS.index(decode)]) + seed for decode, inputs in by_decoder.items() for seed in inputs
    ]


def run(data: bytes) -> None:
    if data:
        DECODERS[data[0] % len(DECODERS)](data[1:])
