"""Choosing the input that goes into an update."""

from engine.plugin import SeatInput

from .input_codec import MAX_RUN_TICKS, MAX_TICK_BYTES, InputCodec
from .protocol import InputRun
from .seating import SeatedGuest
from .streams import SeatStreams


def run_within(codec: InputCodec, first: int, inputs: list[SeatInput | None], room: int) -> InputRun:
    """As many of the first inputs as fit in `room` bytes."""
    if not inputs:
        return InputRun(first, b"")
    data, count = codec.encode_within(inputs, room)
    return InputRun(first, data if count else b"")


def runs_for(guest: SeatedGuest, streams: SeatStreams, codec: InputCodec) -> tuple[InputRun, ...]:
    """What a guest lacks of each stream. The one in which it is furthest behind gets room first."""
    runs = {}
    room = MAX_TICK_BYTES
    seats = sorted(range(len(streams.of)), key=guest.acknowledged.__getitem__)
    for seat in seats:
        stream = streams.of[seat]
        first = guest.acknowledged[seat]
        stop = min(stream.end, first + MAX_RUN_TICKS)
        if seat == guest.seat:  # it needs to hear only of what the host has filled in
            if first >= guest.filled_until:
                first = stream.end
            stop = min(stop, guest.filled_until)
        runs[seat] = run_within(codec, first, stream.between(first, stop) if first < stop else [], room)
        room -= len(runs[seat].data)
    return tuple(runs[seat] for seat in sorted(runs))
