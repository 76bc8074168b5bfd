"""The relay's rules, with no socket, and its command."""

import socket
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.features.net.transport.addresses import NetAddress
from engine.features.net.transport.relay import Relay, RelayLimits
from engine.features.net.transport.relay_protocol import (
    RelayRequest,
    RelayStatus,
    RelayVerb,
    read_reply,
    room_of,
    write_request,
)
from support import ecliptic

HOST, GUEST, OTHER, STRANGER = (NetAddress(f"192.0.2.{number}", 5000) for number in range(1, 5))
KEY = bytes(range(16))
ROOM = room_of(KEY)


def request(verb, subject, cookie=b""):
    return write_request(RelayRequest(verb, bytes(8), cookie, subject))


def cookie_of(relay, sender, now=0.0):
    return read_reply(relay.handle(request(RelayVerb.JOIN, b""), sender, now)[0]).cookie


def ask(relay, sender, verb, subject, now=0.0):
    answer = relay.handle(request(verb, subject, cookie_of(relay, sender, now)), sender, now)
    return answer and read_reply(answer[0]).status


def relay_with_a_room(**limits):
    relay = Relay(RelayLimits(**limits))
    assert ask(relay, HOST, RelayVerb.HOST, KEY) == RelayStatus.ADMITTED
    assert ask(relay, GUEST, RelayVerb.JOIN, ROOM) == RelayStatus.ADMITTED
    return relay


def test_a_host_and_a_guest_reach_each_other():
    relay = relay_with_a_room()
    assert relay.handle(b"\0up", GUEST, 0) == (b"\0up", HOST)
    assert relay.handle(b"\0down", HOST, 0) == (b"\0down", GUEST)


def test_a_guest_reaches_only_the_host_and_only_as_itself():
    relay = relay_with_a_room()
    ask(relay, OTHER, RelayVerb.JOIN, ROOM)
    assert relay.handle(b"\0data", OTHER, 0) == (b"\1data", HOST)


def test_nothing_passes_from_outside_the_room():
    relay = relay_with_a_room()
    ask(relay, OTHER, RelayVerb.HOST, b"another key")
    assert relay.handle(b"\0data", OTHER, 0) is None
    assert relay.handle(b"\0data", STRANGER, 0) is None


def test_a_cookie_admits_only_the_address_that_it_was_sent_to():
    relay = relay_with_a_room()
    packet = request(RelayVerb.JOIN, ROOM, cookie_of(relay, OTHER))
    reply, _ = relay.handle(packet, STRANGER, 0)
    assert read_reply(reply).status == RelayStatus.ASK_AGAIN
    assert relay.handle(b"\1data", HOST, 0) is None


def test_a_cookie_expires():
    relay = Relay()
    packet = request(RelayVerb.HOST, KEY, cookie_of(relay, HOST))
    assert read_reply(relay.handle(packet, HOST, 61)[0]).status == RelayStatus.ASK_AGAIN


def test_an_unproved_address_gets_a_few_short_replies():
    relay = Relay()
    packet = request(RelayVerb.HOST, KEY)
    answers = [answer for _ in range(100) if (answer := relay.handle(packet, STRANGER, 0))]
    assert len(answers) == 20
    assert len(answers[0][0]) < len(packet)
    assert not relay.rooms


def test_a_reply_is_never_answered():
    reply, _ = Relay().handle(request(RelayVerb.HOST, KEY), STRANGER, 0)
    assert Relay().handle(reply, STRANGER, 0) is None


def test_unproved_requests_in_a_members_name_do_not_lock_it_out():
    relay = relay_with_a_room()
    renewal = request(RelayVerb.HOST, KEY, cookie_of(relay, HOST))
    for _ in range(200):
        relay.handle(request(RelayVerb.LEAVE, KEY), HOST, 0)
    assert read_reply(relay.handle(renewal, HOST, 0)[0]).status == RelayStatus.ADMITTED
    assert relay.handle(b"\0up", GUEST, 0) == (b"\0up", HOST)


def test_knowing_the_room_is_not_enough_to_host_or_close_it():
    relay = relay_with_a_room()
    ask(relay, OTHER, RelayVerb.HOST, ROOM)
    ask(relay, OTHER, RelayVerb.LEAVE, ROOM)
    assert relay.handle(b"\0up", GUEST, 0) == (b"\0up", HOST)


def test_a_host_keeps_its_room_at_a_new_address():
    relay = relay_with_a_room()
    ask(relay, OTHER, RelayVerb.HOST, KEY)
    assert relay.handle(b"\0up", GUEST, 0) == (b"\0up", OTHER)
    assert relay.handle(b"\0down", HOST, 0) is None


def test_a_room_ends_when_its_host_leaves():
    relay = relay_with_a_room()
    ask(relay, HOST, RelayVerb.LEAVE, KEY)
    assert ask(relay, GUEST, RelayVerb.JOIN, ROOM) == RelayStatus.NO_ROOM
    assert not relay.members


def test_rooms_are_limited():
    assert ask(relay_with_a_room(rooms=1), OTHER, RelayVerb.HOST, b"key") == RelayStatus.RELAY_FULL


@pytest.mark.parametrize("hosts", [["192.0.2.1"] * 3, ["2001:db8::1", "2001:db8::2", "2001:db8::3"]])
def test_one_network_cannot_take_every_room(hosts):
    relay = Relay(RelayLimits(rooms_per_network=2))
    statuses = [
        ask(relay, NetAddress(host, port), RelayVerb.HOST, bytes([port]))
        for port, host in enumerate(hosts, 1)
    ]
    assert statuses == [RelayStatus.ADMITTED, RelayStatus.ADMITTED, RelayStatus.RELAY_FULL]


def test_guests_are_limited():
    assert ask(relay_with_a_room(guests_per_room=1), OTHER, RelayVerb.JOIN, ROOM) == RelayStatus.ROOM_FULL


def test_a_members_rate_is_limited():
    relay = relay_with_a_room(guest_bytes_per_second=10_000)
    passed = [sum(bool(relay.handle(bytes(1000), GUEST, now)) for _ in range(50)) for now in (0, 0.5)]
    assert passed == [10, 5]


@pytest.mark.parametrize(("leaver", "sender"), [(GUEST, GUEST), (HOST, HOST), (HOST, GUEST)])
def test_leaving_and_coming_back_earns_no_more_bytes(leaver, sender):
    relay = relay_with_a_room(guest_bytes_per_second=10_000, host_bytes_per_second=20_000)
    passed = []
    for _ in range(3):
        passed.append(sum(bool(relay.handle(bytes(1000), sender, 0.0)) for _ in range(50)))
        ask(relay, leaver, RelayVerb.LEAVE, b"")
        assert ask(relay, HOST, RelayVerb.HOST, KEY) == RelayStatus.ADMITTED
        assert ask(relay, GUEST, RelayVerb.JOIN, ROOM) == RelayStatus.ADMITTED
    assert passed == [20 if sender == HOST else 10, 0, 0]


def test_a_long_packet_is_dropped():
    assert relay_with_a_room().handle(bytes(1301), GUEST, 0) is None


def test_a_member_who_stops_asking_is_sent_no_more():
    relay = relay_with_a_room()
    ask(relay, HOST, RelayVerb.HOST, KEY, now=20)
    assert relay.handle(b"\0up", GUEST, 29)
    assert relay.handle(b"\0down", HOST, 31) is None
    assert list(relay.members) == [HOST]


@given(
    st.lists(
        st.tuples(
            st.sampled_from([HOST, GUEST, OTHER]),
            st.sampled_from(RelayVerb),
            st.sampled_from([KEY, ROOM, bytes(16), room_of(bytes(16))]),
            st.sampled_from([1, 20]),
        ),
        max_size=20,
    )
)
def test_the_members_are_always_those_of_the_rooms(steps):
    relay = Relay()
    now = 0
    for sender, verb, subject, wait in steps:
        now += wait
        ask(relay, sender, verb, subject, now)
        in_rooms = [
            each.address for room in relay.rooms.values() for each in (room.host, *room.guests.values())
        ]
        assert sorted(in_rooms) == sorted(relay.members)


def test_the_command_answers_without_aioquic():
    program = "import sys; sys.modules['aioquic'] = None; from engine.tools.cli.main import main; main()"
    command = [sys.executable, "-c", program, "relay", "--address", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as relay:
        try:
            port = int(relay.stdout.readline().split("port ")[1].split(",")[0])
            with socket.socket(type=socket.SOCK_DGRAM) as udp:
                udp.bind(("127.0.0.1", 0))
                udp.settimeout(30)
                udp.sendto(request(RelayVerb.HOST, KEY), ("127.0.0.1", port))
                assert read_reply(udp.recv(100)).status == RelayStatus.ASK_AGAIN
        finally:
            relay.kill()


def test_the_command_says_when_its_port_is_taken():
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        port = str(taken.getsockname()[1])
        result = ecliptic("relay", "--address", "127.0.0.1", "--port", port, status=2)
    assert f"can't listen on UDP port {port}" in result.stderr
