"""What a peer may not do. A test plays the part of one, on the network in memory."""

from dataclasses import replace

import pytest

from engine import Transform
from engine.features.net import protocol
from engine.features.net.identity import game_identity
from engine.features.net.input_codec import InputCodec
from engine.features.net.protocol import Drifted, GuestUpdate, Hello, HostState, InputRun, Stamps
from engine.features.net.transport import LineQuality, LinkClosed, MessageCame
from engine.plugin import ActionState, SeatInput
from matches import FRAME, Said, Table, tally, walkers

JUMP = SeatInput({"jump": ActionState(1.0, held=True, pressed=True)})


class Impostor:
    """A guest that has the code, and sends whatever it is told to."""

    def __init__(self, table, *, says_hello=True):
        self.table = table
        self.transport = table.network.connect(table.code)
        (self.link,) = self.transport.links
        self.states = []
        self.reason = None
        self.now = 0.0
        self.run(3 * FRAME)
        if says_hello:
            self.say(Hello(b"token", game_identity(walkers()), b""))
            self.run(3 * FRAME)

    def say(self, message):
        self.link.send_message(protocol.encode_message(message))

    def update(self, first=0, inputs=(), **changes):
        data = InputCodec(self.table.host.world).encode(inputs) if inputs else b""
        stamps = Stamps(round(self.now * 1000), None)
        update = GuestUpdate(stamps, len(self.states), 100, (0, 0), InputRun(first, data))
        self.link.send_datagram(protocol.encode_guest_update(replace(update, **changes)))

    def run(self, seconds, each_frame=lambda: None):
        for _ in range(round(seconds / FRAME)):
            self.now += FRAME
            each_frame()
            self.transport.flush(self.now)
            self.table.run(FRAME)
            for event in self.transport.receive(self.now):
                if isinstance(event, LinkClosed):
                    self.reason = event.reason
                elif isinstance(event, MessageCame):
                    message = protocol.decode_host_message(event.data)
                    self.states += [message] if isinstance(message, HostState) else []


@pytest.fixture
def impostor():
    impostor = Impostor(Table(guests=0))
    impostor.update()
    impostor.run(3 * FRAME)
    return impostor


def test_a_guests_input_goes_to_its_own_seat(impostor):
    impostor.update(0, [JUMP])
    impostor.run(0.1)
    assert tally(impostor.table.host).jumps == [0, 1, 0, 0]


def test_a_guest_cannot_change_input_that_it_has_sent(impostor):
    impostor.update(0, [SeatInput()])
    impostor.run(0.1)
    impostor.update(0, [JUMP, SeatInput()])
    impostor.run(0.1)
    assert tally(impostor.table.host).jumps == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("offend", "why"),
    [
        (lambda guest: guest.update(200, [JUMP]), "too far ahead"),
        (lambda guest: guest.update(0, [None]), "an empty seat"),
        (lambda guest: guest.update(serial=2), "a state that it was never sent"),
        (lambda guest: guest.update(acknowledged=(500, 0)), "input that it was never sent"),
        (lambda guest: guest.update(acknowledged=(0,)), "wrong number of seats"),
        (lambda guest: guest.say(Hello(b"", b"", b"")), "out of turn"),
        (lambda guest: guest.say(guest.states[0]), "no guest sends"),
        (lambda guest: [guest.say(Drifted(1, 0, {})) for _ in range(2)], "asked twice"),
        (lambda guest: guest.link.send_datagram(b"\x01"), "cut short"),
    ],
)
def test_a_guest_that_breaks_a_rule_is_dropped_and_the_host_plays_on(impostor, offend, why):
    offend(impostor)
    impostor.run(0.1)
    assert why in impostor.reason
    assert (impostor.table.host.net.state, impostor.table.host.net.players) == ("playing", [0])


def test_a_flood_of_input_is_decoded_once_a_frame(impostor, monkeypatch):
    decoded = []
    decode = InputCodec.decode

    def counting(codec, data):
        decoded.append(data)
        return decode(codec, data)

    monkeypatch.setattr(InputCodec, "decode", counting)
    for _ in range(20):
        impostor.update(0, [JUMP])
    impostor.run(0.1)
    assert len(decoded) == 1
    assert tally(impostor.table.host).jumps == [0, 1, 0, 0]


def test_a_guest_gets_at_most_one_state_a_second(impostor):
    asked = set()

    def ask():
        impostor.update()
        if len(impostor.states) not in asked:
            asked.add(len(impostor.states))
            impostor.say(Drifted(len(impostor.states), 0, {}))

    impostor.run(2.5, ask)
    assert len(impostor.states) == 3


def test_joining_again_and_again_earns_no_more_states():
    table = Table(guests=0)
    assert sum(len(Impostor(table).states) for _ in range(5)) == 1


def test_a_guests_report_cannot_write_to_the_terminal(impostor):
    impostor.run(2, impostor.update)
    impostor.say(Drifted(1, 60, {"\x1b[2J": "0"}))
    impostor.run(0.1)
    report = impostor.table.host.net.stats.last_repair
    assert ("[2J" in report, report.isprintable()) == (True, True)


def test_one_who_never_says_hello_is_dropped():
    impostor = Impostor(Table(guests=0), says_hello=False)
    impostor.run(10.1)
    assert "never asked for a seat" in impostor.reason


def test_a_guest_leaves_a_host_that_sends_nonsense():
    table = Table()
    (link,) = table.network.transports[0].links
    link.send_message(protocol.encode_message(HostState(2, table.host.tick, 0, (), b"", "", b"nonsense")))
    table.run(0.2)
    assert (table.guest.net.state, "state was refused" in table.guest.net.reason) == ("lost", True)


def test_reading_and_recording_between_frames_is_no_jump(tmp_path):
    table = Table(line=(0.1, 0, 0))
    table.run(0.5, restless=True)
    (link,) = table.network.transports[0].links
    sent = []
    link.send_message = sent.append
    for app in table.apps:
        list(app.world.query(Transform, Said))
        app.checksum()
    table.run(0.3, restless=True)
    table.host.record(tmp_path / "match.rec")
    table.run(0.3, restless=True)
    assert sent == []


def test_the_host_of_an_earlier_match_cannot_take_a_players_seat():
    table = Table(3, guests=0)
    player = table.add_machine()
    earlier_host, earlier_code = table.network.listen(None, None, None, LineQuality())
    player.net.join(earlier_code)
    came = []
    for frame in range(10):
        table.run(FRAME)
        came += [event for event in earlier_host.receive(frame * FRAME) if isinstance(event, MessageCame)]
        earlier_host.flush(frame * FRAME)
    player.net.leave()
    player.net.join(table.code)
    table.run_until(lambda: player.net.player == 1)

    impostor = Impostor(table, says_hello=False)
    impostor.say(protocol.decode_guest_message(came[0].data))
    impostor.run(0.2)
    assert player.net.player == 1
    assert table.host.net.players == [0, 1, 2]
