"""Adding frames of input together, as frame systems see several ticks at once."""

from dataclasses import replace

from engine.ecs.devices.frame import InputFrame
from engine.ecs.devices.seat import summed_up


def added_up(earlier: InputFrame, later: InputFrame) -> InputFrame:
    """The presses, releases and motion of two ticks together."""
    total = InputFrame(
        pressed=earlier.pressed | later.pressed,
        released=earlier.released | later.released,
        motion=(earlier.motion[0] + later.motion[0], earlier.motion[1] + later.motion[1]),
        wheel=earlier.wheel + later.wheel,
    )
    if earlier.messages or later.messages:
        return with_messages(total, earlier.sent() + later.sent())
    return total


def seats_added_up(earlier: InputFrame, later: InputFrame) -> InputFrame:
    """As `added_up`, for two ticks of a match."""
    if not earlier.seats:
        return later
    seats = tuple(
        summed_up(first, last) if first and last else last
        for first, last in zip(earlier.seats, later.seats, strict=True)
    )
    total = added_up(earlier, later)
    return replace(total, values=later.values, pointer=later.pointer, screen=later.screen, seats=seats)


def with_messages(frame: InputFrame, earlier: list[tuple[int, object]]) -> InputFrame:
    """A frame with some more messages, each after its sender, ahead of its own."""
    if not earlier:
        return frame
    senders, messages = zip(*earlier, *frame.sent(), strict=True)
    return replace(frame, messages=messages, senders=senders if any(senders) else ())
