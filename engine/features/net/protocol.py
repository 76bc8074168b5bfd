"""What the host and a guest send each other. Each `decode_` function is pure, and raises only PeerError.

| from | how | what | how often |
| --- | --- | --- | --- |
| guest | message | Hello | once, within HELLO_SECONDS |
| host | message | Seated | then, and whenever a player comes or goes |
| host | message | HostState | when play begins, after a jump, and for a repair |
| guest | message | Drifted | once for each state, at most |
| both | datagram | GuestUpdate, HostUpdate | 20 to 60 a second; MAX_DATAGRAMS_A_SECOND are read |

An update repeats all input that the other side has not acknowledged, so a lost one needs no answer. A goodbye
is the closing of the link, with a reason.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from .errors import PeerError
from .transport import MAX_DATAGRAM, MAX_GUEST_MESSAGE, MAX_HOST_MESSAGE
from .wire import WireReader, WireWriter

VERSION = 1
MAX_SEATS = 4
HELLO_SECONDS = 10.0
MAX_DATAGRAMS_A_SECOND = 240
STAMP_PERIOD = 1 << 14
"""A stamp counts milliseconds, and wraps round at this."""
MAX_TURNS = 1 << 14
"""The limit of a small count of turns, such as the input delay."""
MAX_NAMES = 256
MAX_PARTS = 512
_MAX_TOKEN_BYTES = 16
_MAX_NAME_BYTES = 80
_MAX_CHECKSUM_BYTES = 8
_MAX_REPORT_BYTES = 600
_MAX_BEFORE_BYTES = 8 * 1024
_HELLO = 1
_DRIFTED = 2
_SEATED = 3
_STATE = 4


@dataclass(frozen=True)
class Hello:
    token: bytes
    """The same each time that this App joins this match, so that it gets its seat back."""
    identity: bytes
    held: bytes
    """The large parts of the state that the guest has already."""


@dataclass(frozen=True)
class Drifted:
    """A guest's checksums of a confirmed state, which are not the host's."""

    serial: int
    turn: int
    parts: dict[str, str]
    held: bytes = b""
    """If it is not empty, it replaces the list in the Hello."""


@dataclass(frozen=True)
class Seated:
    seat: int
    taken: tuple[bool, ...]
    """For each seat, whether someone has it."""
    has_begun: bool


@dataclass(frozen=True)
class HostState:
    serial: int
    """Each state that a guest is sent has the next number, from 1."""
    turn: int
    """The turn that begins with it."""
    shared_until: int
    """The turns before this one came before any jump, so the guest may confirm them first."""
    names: tuple[str, ...]
    """The table of the InputCodec."""
    before: bytes
    """Each seat's input in the turn before."""
    report: str
    """What has drifted, if this is a repair."""
    data: bytes


class Stamps(NamedTuple):
    """For measuring the ping."""

    sent: int
    echo: int | None
    """The latest stamp from the other side, with the time for which it has been held added."""


class InputRun(NamedTuple):
    """Some turns of one seat, from InputCodec. With no data, it has none."""

    first: int
    data: bytes


@dataclass(frozen=True)
class GuestUpdate:
    """It names no seat: its input is for the one that its link has."""

    stamps: Stamps
    serial: int
    """That of the last state that the guest has loaded."""
    affordable: int
    """How many ticks it can run again within a frame."""
    acknowledged: tuple[int, ...]
    """For each seat, the first turn that it lacks."""
    run: InputRun


@dataclass(frozen=True)
class HostUpdate:
    stamps: Stamps
    serial: int
    """That of the state from which `confirmed` and `checksum` follow. The guest may not have it yet."""
    turn: int
    confirmed: int
    delay: int
    checksum: int | None
    """That of the last check up to `confirmed`."""
    runs: tuple[InputRun, ...]
    """One for each seat. For the guest's own, the turns before `first` are as it sent them."""


GuestMessage: TypeAlias = Hello | Drifted
HostMessage: TypeAlias = Seated | HostState


def encode_message(message: GuestMessage | HostMessage) -> bytes:
    writer = WireWriter()
    match message:
        case Hello():
            writer.number(_HELLO)
            writer.number(VERSION)
            writer.blob(message.token)
            writer.blob(message.identity)
            writer.blob(message.held)
        case Drifted():
            writer.number(_DRIFTED)
            writer.number(message.serial)
            writer.number(message.turn)
            parts = list(message.parts.items())[:MAX_PARTS]
            writer.number(len(parts))
            for name, checksum in parts:
                writer.text(name, _MAX_NAME_BYTES)
                writer.text(checksum, _MAX_CHECKSUM_BYTES)
            writer.blob(message.held)
        case Seated():
            writer.number(_SEATED)
            writer.number(message.seat)
            writer.blob(bytes(message.taken))
            writer.number(message.has_begun)
        case HostState():
            writer.number(_STATE)
            writer.number(message.serial)
            writer.number(message.turn)
            writer.number(message.shared_until)
            writer.number(len(message.names))
            for name in message.names:
                writer.text(name, _MAX_NAME_BYTES)
            writer.blob(message.before)
            writer.text(message.report, _MAX_REPORT_BYTES)
            writer.blob(message.data)
    return writer.finish()


def decode_guest_message(data: bytes) -> GuestMessage:
    reader = WireReader(data)
    kind = reader.number()
    message: GuestMessage
    if kind == _HELLO:
        if reader.number() != VERSION:
            raise PeerError("it has another version of Ecliptic, and both players need the same")
        message = Hello(
            token=reader.blob(_MAX_TOKEN_BYTES),
            identity=reader.blob(MAX_GUEST_MESSAGE),
            held=reader.blob(MAX_GUEST_MESSAGE),
        )
    elif kind == _DRIFTED:
        serial = reader.number()
        turn = reader.number()
        parts = {}
        for _ in range(reader.number(MAX_PARTS)):
            name = reader.text(_MAX_NAME_BYTES)
            parts[name] = reader.text(_MAX_CHECKSUM_BYTES)
        message = Drifted(serial, turn, parts, held=reader.blob(MAX_GUEST_MESSAGE))
    else:
        raise PeerError("it sent a kind of message that no guest sends")
    reader.finish()
    return message


def decode_host_message(data: bytes) -> HostMessage:
    reader = WireReader(data)
    kind = reader.number()
    message: HostMessage
    if kind == _SEATED:
        message = Seated(
            seat=reader.number(MAX_SEATS - 1),
            taken=tuple(map(bool, reader.blob(MAX_SEATS))),
            has_begun=bool(reader.number(1)),
        )
        if not 0 < message.seat < len(message.taken):
            raise PeerError("it gave this player a seat that no guest can have")
    elif kind == _STATE:
        message = HostState(
            serial=reader.number(),
            turn=reader.number(),
            shared_until=reader.number(),
            names=tuple(reader.text(_MAX_NAME_BYTES) for _ in range(reader.number(MAX_NAMES))),
            before=reader.blob(_MAX_BEFORE_BYTES),
            report=reader.text(_MAX_REPORT_BYTES),
            data=reader.blob(MAX_HOST_MESSAGE),
        )
    else:
        raise PeerError("it sent a kind of message that no host sends")
    reader.finish()
    return message


def encode_guest_update(update: GuestUpdate) -> bytes:
    writer = WireWriter()
    _write_stamps(writer, update.stamps)
    writer.number(update.serial)
    writer.number(update.affordable)
    writer.number(len(update.acknowledged))
    for turn in update.acknowledged:
        writer.number(turn)
    _write_run(writer, update.run)
    return writer.finish()


def decode_guest_update(data: bytes) -> GuestUpdate:
    reader = WireReader(data)
    update = GuestUpdate(
        stamps=_read_stamps(reader),
        serial=reader.number(),
        affordable=reader.number(MAX_TURNS),
        acknowledged=tuple(reader.number() for _ in range(reader.number(MAX_SEATS))),
        run=_read_run(reader),
    )
    reader.finish()
    return update


def encode_host_update(update: HostUpdate) -> bytes:
    writer = WireWriter()
    _write_stamps(writer, update.stamps)
    writer.number(update.serial)
    writer.number(update.turn)
    writer.number(update.turn - update.confirmed)
    writer.number(update.delay)
    _write_optional(writer, update.checksum)
    writer.number(len(update.runs))
    for run in update.runs:
        _write_run(writer, run)
    return writer.finish()


def decode_host_update(data: bytes) -> HostUpdate:
    reader = WireReader(data)
    stamps = _read_stamps(reader)
    serial = reader.number()
    turn = reader.number()
    update = HostUpdate(
        stamps,
        serial,
        turn,
        confirmed=turn - reader.number(turn),
        delay=reader.number(MAX_TURNS),
        checksum=_read_optional(reader, 1 << 32),
        runs=tuple(_read_run(reader) for _ in range(reader.number(MAX_SEATS))),
    )
    reader.finish()
    return update


def _write_optional(writer: WireWriter, value: int | None) -> None:
    writer.number(0 if value is None else value + 1)


def _read_optional(reader: WireReader, end: int) -> int | None:
    """None, or a number below `end`."""
    value = reader.number(end)
    return value - 1 if value else None


def _write_stamps(writer: WireWriter, stamps: Stamps) -> None:
    writer.number(stamps.sent)
    _write_optional(writer, stamps.echo)


def _read_stamps(reader: WireReader) -> Stamps:
    return Stamps(reader.number(STAMP_PERIOD - 1), _read_optional(reader, STAMP_PERIOD))


def _write_run(writer: WireWriter, run: InputRun) -> None:
    writer.number(run.first)
    writer.blob(run.data)


def _read_run(reader: WireReader) -> InputRun:
    return InputRun(reader.number(), reader.blob(MAX_DATAGRAM))
