"""A short match in memory, in which some of what each side receives has been changed on its way."""

import struct
from collections.abc import Callable
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO

from engine import App, Input, World
from engine.features.net.transport import DatagramCame, LinkEvent, MessageCame
from engine.features.net.transport.memory import MemoryNetwork
from engine.features.net.wire import MAX_NUMBER, WireWriter
from fuzz import arena

FRAMES = 24
FRAME_SECONDS = 1 / 30
EDIT = struct.Struct("BBBB")
"""Which packet of the match, where in it, how it is changed, and to what."""
MOST_PACKETS = 48
NUMBERS = (0, 1, 2, 3, 4, 59, 60, 61, 127, 128, 1000, 16383, 16384, 1 << 20, MAX_NUMBER)


def keep_score(world: World, dt: float) -> None:
    scores = world.resource(arena.Scores)
    scores.recent.extend(len(order.what) for order in world.events(arena.Order))
    scores.recent.extend(seat for seat in range(2) if world.resource(Input).player(seat).held("space"))


def play(data: bytes) -> tuple[str, str]:
    """Either side may drop the other, but neither may raise. It returns how each ends up."""
    edits = list(EDIT.iter_unpack(data[: len(data) // EDIT.size * EDIT.size]))
    count = 0

    def tampered(event: LinkEvent) -> list[LinkEvent]:
        nonlocal count
        if not isinstance(event, DatagramCame | MessageCame):
            return [event]
        packets = [event.data]
        for packet, where, how, what in edits:
            if packet % MOST_PACKETS == count and packets:
                packets[:1] = changed(packets[0], where, how, what)
        count += 1
        return [replace(event, data=packet) for packet in packets]

    network = MemoryNetwork(0)
    with App() as host, App() as guest, redirect_stderr(StringIO()):
        for app in (host, guest):
            app.add_system(keep_score)
            app.net._network = network
        guest.net.join(host.net.host(2))
        for app in (host, guest):
            intercept(app, tampered)
        for frame in range(FRAMES):
            for app in (host, guest):
                (app.input.press if frame % 4 else app.input.release)("space")
                if frame % 8 == 7:
                    app.input.send(arena.Order("tower"))
                app.advance(FRAME_SECONDS)
        return host.net.state, guest.net.state


def intercept(app: App, tampered: Callable[[LinkEvent], list[LinkEvent]]) -> None:
    transport = app.net._peer._transport
    receive = transport.receive
    transport.receive = lambda now: [new for event in receive(now) for new in tampered(event)]


def changed(packet: bytes, where: int, how: int, what: int) -> list[bytes]:
    """What arrives in its place."""
    at = where % max(len(packet), 1)
    number = WireWriter()
    number.number(NUMBERS[what % len(NUMBERS)])
    choices = (
        [packet[:at] + bytes([what]) + packet[at + 1 :]],
        [packet[:at] + number.finish() + packet[at + 1 :]],
        [packet[:at] + number.finish() + packet[at + 2 :]],
        [packet[:at]],
        [packet, packet],
        [],
    )
    return choices[how % len(choices)]
