"""Real processes, in network namespaces that can't reach each other."""

import sys

import pytest
from namespaces import RELAY_ADDRESS, separated_players

from engine.features.net.transport.codes import read_code
from support import COMMAND, write

pytestmark = [pytest.mark.long, pytest.mark.posix]

PEER = """
import json, sys, time
from engine.features.net.transport import LinkClosed, LinkOpened, MessageCame, connect, listen

role, argument = sys.argv[1:]
if role == "host":
    transport, code = listen(**json.loads(argument))
    print(code, flush=True)
else:
    transport = connect(argument)
deadline = time.monotonic() + 60
while time.monotonic() < deadline:
    for event in transport.receive(time.monotonic()):
        match event:
            case LinkOpened() if role == "host":
                event.link.send_message(bytes(300_000))
            case MessageCame():
                event.link.close(f"{len(event.data)} bytes came")
            case LinkClosed():
                transport.close()
                print(event.reason)
                sys.exit()
    transport.flush(time.monotonic())
    time.sleep(0.01)
"""


@pytest.fixture
def network():
    write("peer.py", PEER)
    with separated_players(2) as network:
        yield network


def host_in(namespace, options):
    host = namespace.start([sys.executable, "peer.py", "host", options])
    return host, host.stdout.readline().strip()


def outcome_of_joining(namespace, code):
    return namespace.start([sys.executable, "peer.py", "guest", code]).stdout.read().strip()


def test_the_default_code_has_the_lan_address_which_only_a_neighbour_reaches(network):
    first, second = network.players
    _, code = host_in(first, "{}")
    assert read_code(code).address == (first.address, 4434)
    assert outcome_of_joining(second, code).startswith(f"The host at {first.address}:4434 doesn't answer.")
    assert outcome_of_joining(network.server, code) == "300000 bytes came"


def test_players_who_cannot_reach_each_other_meet_through_a_relay(network):
    relay = network.server.start([COMMAND, "relay", "--port", "4433"])
    assert "4433" in relay.stdout.readline()
    host, code = host_in(network.players[0], f'{{"relay": "{RELAY_ADDRESS}"}}')
    assert outcome_of_joining(network.players[1], code) == "300000 bytes came"
    assert host.stdout.read().strip() == "300000 bytes came"


def test_a_host_with_a_public_address_answers_from_the_address_that_was_dialled(network):
    """The address is added after the host has begun, and is not the one that its system prefers."""
    _, code = host_in(network.server, '{"address": "10.1.0.9:5000"}')
    network.server.ip("address add 10.1.0.9/24 dev cable1")
    assert outcome_of_joining(network.players[0], code) == "300000 bytes came"
