"""Joining, admission and limits over real sockets on loopback."""

import socket
import statistics
import sys
import threading
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest
from wires import FRAME, Wires

from engine import EngineError
from engine.features.net.transport import LineQuality, connect, listen, quic, quic_link, udp
from engine.features.net.transport.addresses import NetAddress
from engine.features.net.transport.codes import read_code, write_code
from engine.features.net.transport.framing import frame_message

LOOPBACK = "127.0.0.1"


@pytest.fixture
def wires():
    with closing(Wires()) as wires:
        yield wires


@pytest.fixture
def bystander():
    """A socket of the test's own, which answers nothing."""
    with udp.open_socket(LOOPBACK, 0) as bound:
        yield bound


@pytest.fixture
def handshakes(monkeypatch):
    """The connections that hosts have made."""
    made = []

    class Counted(quic.QuicConnection):
        def __init__(self, **options):
            super().__init__(**options)
            if not self.configuration.is_client:
                made.append(self)

    monkeypatch.setattr(quic, "QuicConnection", Counted)
    return made


def edited(code, **changes):
    return write_code(replace(read_code(code), **changes))


def address_of(bound):
    return NetAddress(*bound.getsockname())


def first_packet_of_a_guest(code, bystander):
    with closing(connect(edited(code, address=address_of(bystander)))) as guest:
        guest.receive(0)
        guest.flush(0)
    return udp.read_packets(bystander)[0][0]


class Bottleneck:
    """Stands between a guest and a host, as a slow uplink with a deep queue."""

    def __init__(self, bound, host, bytes_per_second):
        self.socket = bound
        self.host = host
        self.guest = None
        self.rate = bytes_per_second
        self.queue = deque()
        self.free_at = 0
        self.waits = []

    def pump(self, now):
        for data, sender in udp.read_packets(self.socket):
            if sender == self.host:
                self.free_at = max(self.free_at, now) + len(data) / self.rate
                self.queue.append((self.free_at, data))
                self.waits.append(self.free_at - now)
            else:
                self.guest = sender
                self.socket.sendto(data, self.host)
        while self.queue and self.queue[0][0] <= now:
            self.socket.sendto(self.queue.popleft()[1], self.guest)


def test_a_large_state_comes_in_a_few_seconds_and_holds_up_no_datagram(wires):
    host, guest = wires.pair(LineQuality(0.1, 0.01, 0.05), LineQuality(0.1, 0.01, 0.05))
    state = Random(1).randbytes(2_000_000)
    wires.link(host).send_message(state)
    ages = []
    for frame in range(300):
        wires.link(host).send_datagram(frame.to_bytes(60))
        wires.frame()
        ages += [frame - int.from_bytes(data) for data in wires.datagrams(guest)[len(ages) :]]
    assert wires.messages(guest) == [state]
    assert len(ages) > 250
    assert max(ages) * FRAME < 0.14


def test_a_state_does_not_flood_a_slow_uplink(wires, bystander):
    host, code = wires.host(line=LineQuality(latency=0.05))
    uplink = Bottleneck(bystander, read_code(code).address, 200_000)
    wires.relays.append(uplink)
    guest = wires.join(edited(code, address=address_of(bystander)))
    wires.run_until(lambda: wires.links(guest))
    wires.link(host).send_message(bytes(1_000_000))
    assert wires.run_until(lambda: wires.messages(guest)) < 6.5
    assert statistics.median(uplink.waits) < 0.1


@pytest.mark.parametrize("frames_between", [1, 2])
def test_a_datagram_costs_few_more_bytes_than_it_holds(wires, frames_between):
    host, guest = wires.pair()
    wires.run(0.5)
    link = wires.link(guest)
    before = link.bytes_sent
    for _ in range(100):
        link.send_datagram(bytes(20))
        wires.link(host).send_datagram(bytes(20))
        wires.run(frames_between * FRAME)
    assert 20 + 16 < (link.bytes_sent - before) / 100 < 20 + 33
    assert wires.link(host).bytes_received == pytest.approx(link.bytes_sent, abs=60)


def test_ipv6_works(wires):
    host, guest = wires.pair(address="::1")
    assert len(wires.links(host)) == len(wires.links(guest)) == 1


def test_a_wrong_secret_is_told_so_and_starts_no_handshake(wires, handshakes):
    host, code = wires.host()
    guest = wires.join(edited(code, secret=bytes(12)))
    assert "Ask for a new one" in wires.reason(guest)
    assert handshakes == wires.events[host] == []


def test_a_token_without_the_secret_opens_no_link(wires, monkeypatch):
    host, code = wires.host()
    token = quic.make_token(read_code(code).secret)
    monkeypatch.setattr(quic, "make_token", lambda secret: token)
    guest = wires.join(edited(code, secret=bytes(12)))
    assert "a secret that is not this game's" in wires.reason(guest)
    assert wires.events[host] == []


def test_a_host_with_another_fingerprint_is_not_sent_the_secret(wires, monkeypatch):
    framed = []
    monkeypatch.setattr(quic_link, "frame_message", lambda data: framed.append(data) or frame_message(data))
    host, code = wires.host()
    guest = wires.join(edited(code, fingerprint=bytes(12)))
    assert "not the host that made this code" in wires.reason(guest)
    wires.run(0.2)
    assert framed == wires.events[host] == []


def test_a_first_packet_does_not_hold_the_secret(wires, bystander):
    _, code = wires.host()
    assert read_code(code).secret not in first_packet_of_a_guest(code, bystander)


def test_a_first_packet_that_is_repeated_later_starts_no_second_handshake(wires, bystander, handshakes):
    _, code = wires.host()
    packet = first_packet_of_a_guest(code, bystander)
    for _ in range(2):
        bystander.sendto(packet, read_code(code).address)
        wires.run(12, frame=1)
    assert len(handshakes) == 1


def test_half_open_connections_are_limited_and_expire(wires, bystander, handshakes):
    _, code = wires.host()
    for packet in [first_packet_of_a_guest(code, bystander) for _ in range(12)]:
        bystander.sendto(packet, read_code(code).address)
        wires.frame(0.5)
    assert len(handshakes) == 8
    guest = wires.join(code)
    assert wires.run_until(lambda: wires.links(guest)) > 4


def test_noise_gets_no_answer_and_disturbs_no_link(wires, bystander, handshakes):
    host, guest = wires.pair()
    random = Random(1)
    for size in [0, 1, 5, 30, 1200, 1400, 4000] * 20:
        bystander.sendto(random.randbytes(size), host.code.address)
    wires.link(guest).send_message(b"hello")
    wires.run(0.2)
    assert wires.messages(host) == [b"hello"]
    assert udp.read_packets(bystander) == []
    assert len(handshakes) == 1


def test_one_read_is_bounded_and_outlasts_windows_resets():
    class Busy:
        reads = 0

        def recvfrom(self, size):
            self.reads += 1
            if self.reads % 2:
                raise ConnectionResetError
            return b"data", (LOOPBACK, 1)

    assert len(udp.read_packets(Busy())) == udp.MAX_READS // 2


@pytest.mark.parametrize(
    ("stream", "data", "reason"),
    [
        (0, b"\0\1\0\1", "65,537 bytes is over the limit"),
        (4, b"data", "outside the stream of messages"),
        (0, frame_message(b"") * 2100, "more than 500 messages a second"),
    ],
    ids=["size", "stream", "rate"],
)
def test_a_guest_that_breaks_a_limit_is_dropped(wires, stream, data, reason):
    host, guest = wires.pair()
    guest._quic.send_stream_data(stream, data)
    assert reason in wires.reason(host)
    assert reason in wires.reason(guest)


def test_a_guest_that_takes_nothing_cannot_fill_the_hosts_memory(wires):
    host, _ = wires.pair()
    for _ in range(5):
        wires.link(host).send_message(bytes(16 << 20))
    assert wires.reason(host) == "The connection is too slow for this game."


def test_a_silent_host_is_named(wires, bystander):
    _, code = wires.host()
    guest = wires.join(edited(code, address=address_of(bystander)))
    assert wires.reason(guest).startswith(f"The host at {address_of(bystander)} doesn't answer.")


def test_a_typo_opens_no_socket(wires, monkeypatch):
    _, code = wires.host()
    monkeypatch.setattr(socket, "socket", None)
    with pytest.raises(EngineError, match="typo"):
        connect(code[:-1])


def test_a_slow_lookup_holds_up_no_frame_and_any_of_its_addresses_may_answer(wires, monkeypatch):
    may_answer = threading.Event()

    def look_up(name, port, **options):
        assert may_answer.wait(30)
        return [(0, 0, 0, "", (host, port)) for host in ("::1", LOOPBACK)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    _, code = wires.host()
    guest = wires.join(edited(code, address=NetAddress("host.test", read_code(code).address.port)))
    wires.run(0.5)
    assert wires.events[guest] == []
    may_answer.set()
    wait_for_lookups()
    assert wires.run_until(lambda: wires.links(guest)) < 0.5


def wait_for_lookups():
    while any(thread.name == "name lookup" for thread in threading.enumerate()):
        time.sleep(0.001)


def test_an_unknown_name_is_named(wires, monkeypatch):
    def look_up(*arguments, **options):
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    host, code = wires.host(relay="relay.test")
    guest = wires.join(code)
    wait_for_lookups()
    assert wires.reason(guest).startswith("The name relay.test was not found.")
    assert host.problem == wires.reason(guest)


def test_a_forwarded_port_may_differ_from_the_one_listened_on(wires):
    _, code = wires.host(address="localhost:5000", port=0)
    assert read_code(code).address == (LOOPBACK, 5000)


def test_a_port_that_is_taken_is_named(bystander):
    port = address_of(bystander).port
    with pytest.raises(EngineError, match=f"UDP port {port}"):
        listen(LOOPBACK, port)


def test_two_hosts_on_one_machine_get_different_ports(wires):
    first, second = (read_code(wires.host(port=None)[1]).address for _ in range(2))
    assert first != second


@pytest.mark.parametrize("options", [{"port": -1}, {"port": "80"}, {"relay": LOOPBACK, "port": 1}])
def test_wrong_options_are_refused(options):
    with pytest.raises(EngineError, match="port"):
        listen(**options)


def test_hosting_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "aioquic", None)
    with pytest.raises(EngineError, match=r"pip install 'ecliptic\[online\]'"):
        listen(LOOPBACK, 0)


def test_a_silent_relay_is_the_hosts_problem(wires, bystander):
    host, _ = wires.host(relay=str(address_of(bystander)))
    assert wires.run_until(lambda: host.problem) < 8
    assert f"The relay at {address_of(bystander)} doesn't answer." in host.problem


def test_a_full_relay_is_the_hosts_problem_until_it_has_space(wires):
    relay = wires.relay(rooms=1)
    first, _ = wires.host(relay=relay)
    second, _ = wires.host(relay=relay)
    wires.run(0.1)
    assert "is full" in second.problem
    first.close()
    wires.run(0.5)
    assert second.problem is None


def test_a_guest_learns_that_a_relayed_game_is_over(wires):
    host, code = wires.host(relay=wires.relay())
    wires.run(0.1)
    host.close()
    assert "has no such game" in wires.reason(wires.join(code))


def test_a_game_goes_on_when_its_relay_restarts(wires):
    host, guest = wires.pair(relay=wires.relay())
    old = wires.relays.pop()
    old.socket.close()
    wires.relay(old.port)
    wires.link(guest).send_message(b"after")
    assert wires.run_until(lambda: wires.messages(host)) < 4


def test_a_relay_carries_nothing_that_it_can_read(wires):
    address = wires.relay()
    relay = wires.relays[0].relay
    seen = []
    handle = relay.handle
    relay.handle = lambda packet, *rest: seen.append(packet) or handle(packet, *rest)
    host, guest = wires.pair(relay=address)
    wires.link(guest).send_message(b"a private message")
    wires.link(guest).send_datagram(b"a private datagram")
    wires.run_until(lambda: wires.messages(host) and wires.datagrams(host))
    assert b"private" not in b"".join(seen)
    assert host.code.secret not in b"".join(seen)
