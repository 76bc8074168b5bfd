"""A run of one seat's ticks as bytes. Each run stands alone, so any datagram may be lost.

Each number of a SeatInput becomes a column with a value for each tick: whether the seat is taken, then the
mouse and the screen, each name's axis and flags, and the sizes of the messages, whose bytes come last.
Nothing but whole numbers within SeatInput's limits can be written, so no NaN or infinity can arrive.
"""

from collections.abc import Sequence
from itertools import accumulate

from engine import EngineError, World
from engine.plugin import ActionState, RawInput, SeatInput

from .bit_columns import BitReader, BitWriter
from .errors import PeerError
from .messages import pack_messages, unpack_messages

MAX_RUN_TICKS = 128
MAX_RUN_NAMES = 96
MAX_RUN_BYTES = 1 << 14
MAX_MESSAGE_BYTES = 400
"""For all of one tick's messages."""
MAX_TICK_BYTES = 1050
"""No run of one tick is longer."""

_MOST_MESSAGES = 8
"""More than so many wait for the next tick."""
_MAX_PIXEL_STEPS = SeatInput.MAX_PIXELS * SeatInput.PIXEL_STEPS
_MAX_NOTCH_STEPS = SeatInput.MAX_NOTCHES * SeatInput.NOTCH_STEPS
_HELD_STEPS = SeatInput.AXIS_STEPS // 2
_HELD = 1
_PRESSED = 2
_RELEASED = 4
_AT_REST = ActionState()
_COUNT_ORDER = 3


class InputCodec:
    """Both ends must have the same `names`, which then take a byte or so. Other names are spelt out.

    The table always begins with the standard bindings.
    """

    def __init__(self, world: World, names: Sequence[str] = ()) -> None:
        self._world = world
        self._names = list(dict.fromkeys((*RawInput(world).standard_bindings, *names)))
        self._indices = {name: index for index, name in enumerate(self._names)}

    def encode(self, run: Sequence[SeatInput | None]) -> bytes:
        """Consecutive ticks, with None where the seat is empty. See `encode_within` for their limits."""
        writer = BitWriter()
        writer.count(len(run), _COUNT_ORDER)
        if run:
            writer.column([int(seat is not None) for seat in run])
        seats = [seat for seat in run if seat is not None]
        if seats:
            _write_mouse(writer, seats)
            self._write_actions(writer, seats)
            self._write_messages(writer, seats)
        return writer.finish()

    def encode_within(self, run: Sequence[SeatInput | None], size: int) -> tuple[bytes, int]:
        """As many of a run's first ticks as fit in `size` bytes and the limits, and how many those are.

        It may be none, unless `size` is at least MAX_TICK_BYTES.
        """
        count = min(len(run), MAX_RUN_TICKS)
        while count:
            data = self.encode(run[:count])
            if len(data) <= min(size, MAX_RUN_BYTES) and len(_names_in(run[:count])) <= MAX_RUN_NAMES:
                return data, count
            count = count * 2 // 3
        return self.encode(()), 0

    def decode(self, data: bytes) -> list[SeatInput | None]:
        """The reverse of `encode`. It raises PeerError for anything else."""
        if len(data) > MAX_RUN_BYTES:
            raise PeerError(f"its input has {len(data)} bytes, and the limit is {MAX_RUN_BYTES}")
        reader = BitReader(data)
        length = reader.count(MAX_RUN_TICKS, _COUNT_ORDER)
        is_taken = reader.column(length, 0, 1) if length else []
        seats = iter(self._read_seats(reader, sum(is_taken)) if any(is_taken) else ())
        reader.finish()
        return [next(seats) if taken else None for taken in is_taken]

    def fit_messages(self, messages: tuple[object, ...]) -> tuple[object, ...]:
        """For `RawInput.limit_messages`: the first that fit in a tick, as other machines will get them."""
        for count in range(min(len(messages), _MOST_MESSAGES), 0, -1):
            data = pack_messages(self._world, messages[:count])
            if len(data) <= MAX_MESSAGE_BYTES:
                return unpack_messages(self._world, data)
        raise EngineError(
            f"this {type(messages[0]).__name__} is too large to send online, where a message may take "
            f"{MAX_MESSAGE_BYTES} bytes; send it in parts"
        )

    def _write_actions(self, writer: BitWriter, seats: list[SeatInput]) -> None:
        names = sorted(_names_in(seats))
        writer.count(len(names))
        for name in names:
            self._write_name(writer, name)
            axes: list[int] = []
            surprises = []
            flags = 0
            for seat in seats:
                state = seat.actions.get(name, _AT_REST)
                axis = round(state.axis * SeatInput.AXIS_STEPS)
                expected = _expected_flags(axis, flags if axes else None)
                flags = state.held * _HELD | state.pressed * _PRESSED | state.released * _RELEASED
                axes.append(axis)
                surprises.append(flags ^ expected)
            writer.column(axes)
            writer.column(surprises)

    def _read_actions(self, reader: BitReader, length: int) -> list[dict[str, ActionState]]:
        ticks: list[dict[str, ActionState]] = [{} for _ in range(length)]
        for _ in range(reader.count(MAX_RUN_NAMES)):
            name = self._read_name(reader)
            axes = reader.column(length, -SeatInput.AXIS_STEPS, SeatInput.AXIS_STEPS)
            surprises = reader.column(length, 0, _HELD | _PRESSED | _RELEASED)
            flags = None
            for actions, axis, surprise in zip(ticks, axes, surprises, strict=True):
                flags = _expected_flags(axis, flags) ^ surprise
                if axis or flags:
                    actions[name] = ActionState(
                        axis / SeatInput.AXIS_STEPS,
                        held=flags & _HELD != 0,
                        pressed=flags & _PRESSED != 0,
                        released=flags & _RELEASED != 0,
                    )
        if max(map(len, ticks)) > SeatInput.MAX_ACTIONS:
            raise PeerError(f"its input has more than {SeatInput.MAX_ACTIONS} actions in one tick")
        return ticks

    def _write_name(self, writer: BitWriter, name: str) -> None:
        index = self._indices.get(name)
        writer.flag(index is not None)
        if index is not None:
            writer.count(index, _COUNT_ORDER)
        else:
            text = name.encode()
            writer.count(len(text), _COUNT_ORDER)
            writer.data(text)

    def _read_name(self, reader: BitReader) -> str:
        if reader.flag():
            return self._names[reader.count(len(self._names) - 1, _COUNT_ORDER)]
        try:
            return reader.data(reader.count(SeatInput.MAX_NAME_BYTES, _COUNT_ORDER)).decode()
        except UnicodeDecodeError:
            raise PeerError("a name in its input is not text") from None

    def _write_messages(self, writer: BitWriter, seats: list[SeatInput]) -> None:
        packed = [pack_messages(self._world, seat.messages) if seat.messages else b"" for seat in seats]
        writer.column([len(data) for data in packed])
        writer.data(b"".join(packed))

    def _read_messages(self, reader: BitReader, size: int) -> tuple[object, ...]:
        if not size:
            return ()
        messages = unpack_messages(self._world, reader.data(size))
        # The host packs them again for the other guests, who must not find that too large.
        if len(pack_messages(self._world, messages)) > MAX_MESSAGE_BYTES:
            raise PeerError(f"its messages take more than {MAX_MESSAGE_BYTES} bytes")
        return messages

    def _read_seats(self, reader: BitReader, length: int) -> list[SeatInput]:
        motion_x, pointer_x = _read_mouse_axis(reader, length)
        motion_y, pointer_y = _read_mouse_axis(reader, length)
        wheel = reader.column(length, -_MAX_NOTCH_STEPS, _MAX_NOTCH_STEPS)
        widths = reader.column(length, 1, SeatInput.MAX_PIXELS)
        heights = reader.column(length, 1, SeatInput.MAX_PIXELS)
        actions = self._read_actions(reader, length)
        message_sizes = reader.column(length, 0, MAX_MESSAGE_BYTES)
        return [
            SeatInput(
                actions[tick],
                motion=(motion_x[tick], motion_y[tick]),
                wheel=wheel[tick] / SeatInput.NOTCH_STEPS,
                pointer=(pointer_x[tick], pointer_y[tick]),
                screen=(widths[tick], heights[tick]),
                messages=self._read_messages(reader, message_sizes[tick]),
            )
            for tick in range(length)
        ]


def _names_in(run: Sequence[SeatInput | None]) -> set[str]:
    return {name for seat in run if seat is not None for name in seat.actions}


def _expected_flags(axis: int, flags_before: int | None) -> int:
    """The flags that most often go with an axis. Only the difference from them is sent."""
    is_held = abs(axis) >= _HELD_STEPS
    was_held = is_held if flags_before is None else flags_before & (_HELD | _RELEASED) == _HELD
    if is_held:
        return _HELD if was_held else _HELD | _PRESSED
    return _RELEASED if was_held else 0


def _write_mouse(writer: BitWriter, seats: list[SeatInput]) -> None:
    for side in (0, 1):
        motions = [round(seat.motion[side] * SeatInput.PIXEL_STEPS) for seat in seats]
        places = [round(seat.pointer[side] * SeatInput.PIXEL_STEPS) for seat in seats]
        # A free pointer goes where the motion takes it, so that this is steady. A captured one stays still.
        starts = [place - moved for place, moved in zip(places, accumulate(motions), strict=True)]
        follows_motion = max(starts) - min(starts) < max(places) - min(places)
        writer.column(motions)
        writer.flag(follows_motion)
        writer.column(starts if follows_motion else places)
    writer.column([round(seat.wheel * SeatInput.NOTCH_STEPS) for seat in seats])
    writer.column([seat.screen[0] for seat in seats])
    writer.column([seat.screen[1] for seat in seats])


def _read_mouse_axis(reader: BitReader, length: int) -> tuple[list[float], list[float]]:
    """The motion and the pointer along one side of the screen, in pixels."""
    motions = reader.column(length, -_MAX_PIXEL_STEPS, _MAX_PIXEL_STEPS)
    follows_motion = reader.flag()
    furthest = _MAX_PIXEL_STEPS * (length + 1)
    places = reader.column(length, -furthest, furthest)
    if follows_motion:
        places = [start + moved for start, moved in zip(places, accumulate(motions), strict=True)]
    if max(map(abs, places)) > _MAX_PIXEL_STEPS:
        raise PeerError("the pointer in its input is out of range")
    steps = SeatInput.PIXEL_STEPS
    return [motion / steps for motion in motions], [place / steps for place in places]
