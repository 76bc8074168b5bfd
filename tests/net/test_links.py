"""What every kind of link does: in memory, over QUIC on loopback, and through a relay."""

from contextlib import closing
from functools import partial
from random import Random

import pytest
from wires import Wires

from engine import EngineError
from engine.features.net.transport import MAX_DATAGRAM, MAX_GUEST_MESSAGE, LineQuality
from engine.features.net.transport.line import SimulatedLine
from engine.features.net.transport.memory import MemoryNetwork


@pytest.fixture(params=["memory", "direct", "relayed"])
def wires(request):
    network = MemoryNetwork(1)
    wires = Wires(network.listen, network.connect) if request.param == "memory" else Wires()
    if request.param == "relayed":
        wires.host = partial(wires.host, relay=wires.relay())
    with closing(wires):
        yield wires


def test_datagrams_of_any_allowed_size_go_both_ways(wires):
    host, guest = wires.pair()
    sent = [b"", b"a", bytes(MAX_DATAGRAM)]
    for data in sent:
        wires.link(host).send_datagram(data)
        wires.link(guest).send_datagram(data)
    wires.run(0.1)
    assert wires.datagrams(host) == wires.datagrams(guest) == sent


def test_messages_come_once_and_in_order_on_a_bad_line(wires):
    line = LineQuality()
    host, guest = wires.pair(line, line)
    line.latency = 0.05
    line.jitter = 0.04
    line.loss = 0.2
    sent = [bytes([number]) * number * 50 for number in range(30)] + [bytes(MAX_GUEST_MESSAGE)]
    for message in sent:
        wires.link(guest).send_message(message)
        wires.frame()
    wires.run_until(lambda: len(wires.messages(host)) >= len(sent))
    assert wires.messages(host) == sent


def test_what_is_too_large_is_refused_by_its_sender(wires):
    _, guest = wires.pair()
    with pytest.raises(EngineError, match="too large"):
        wires.link(guest).send_datagram(bytes(MAX_DATAGRAM + 1))
    with pytest.raises(EngineError, match="too large"):
        wires.link(guest).send_message(bytes(MAX_GUEST_MESSAGE + 1))


def test_each_guest_has_a_link_of_its_own(wires):
    host, code = wires.host()
    guests = []
    for number in range(3):
        guests.append(wires.join(code))
        wires.run_until(lambda: wires.links(guests[-1]))
        wires.links(host)[number].send_message(bytes([number]))
    wires.run(0.1)
    assert [wires.messages(guest) for guest in guests] == [[b"\0"], [b"\1"], [b"\2"]]


def test_both_ends_learn_why_a_link_was_closed(wires):
    host, guest = wires.pair()
    wires.link(host).close("The game is\x1b full.")
    assert wires.reason(guest) == "The game is  full."
    assert len(wires.reasons(host)) == 1


def test_a_guest_learns_at_once_that_the_host_has_left(wires):
    host, guest = wires.pair(LineQuality(latency=0.1))
    host.close()
    wires.run(0.1)
    assert wires.reasons(guest) == ["The host has left."]


def test_a_quiet_link_stays_open(wires):
    host, guest = wires.pair()
    wires.run(70, frame=0.5)
    wires.link(guest).send_message(b"still here")
    wires.run(0.1)
    assert wires.messages(host) == [b"still here"]


def test_a_link_outlives_a_cut_of_five_seconds_with_no_stale_datagrams(wires):
    line = LineQuality(latency=0.1)
    host, guest = wires.pair(LineQuality(latency=0.1), line)
    line.loss = 1
    wires.link(guest).send_message(b"during")
    for _ in range(100):
        wires.link(guest).send_datagram(b"stale" * 200)
        wires.frame(0.05)
    wires.run(0.15)
    line.loss = 0
    wires.link(guest).send_datagram(b"fresh")
    wires.run(0.15)
    assert wires.datagrams(host) == [b"fresh"]
    assert wires.run_until(lambda: wires.messages(host)) < 1


def test_a_longer_cut_closes_both_ends(wires):
    line = LineQuality()
    host, guest = wires.pair(guest_line=line)
    line.loss = 1
    wires.run(9, frame=0.1)
    assert wires.reasons(host) == wires.reasons(guest) == []
    wires.run(2, frame=0.1)
    assert wires.reasons(guest) == ["The connection to the host was lost: nothing came for 10 seconds."]
    assert wires.reasons(host) == ["The connection to the player was lost: nothing came for 10 seconds."]


def test_latency_delays_only_what_this_machine_sends(wires):
    host, guest = wires.pair(LineQuality(latency=0.2))
    wires.link(host).send_datagram(b"slow")
    wires.link(guest).send_datagram(b"quick")
    wires.run(0.18)
    assert (wires.datagrams(host), wires.datagrams(guest)) == ([b"quick"], [])
    wires.run(0.08)
    assert wires.datagrams(guest) == [b"slow"]


def test_the_simulated_line_loses_its_share_and_keeps_within_its_jitter():
    line = SimulatedLine(LineQuality(latency=10, jitter=2, loss=0.25), Random(1))
    delays = []
    for now in range(2000):
        line.put(now, now)
        delays += [now - sent for sent in line.take_due(now)]
    assert len(delays) == pytest.approx(1500, abs=60)
    assert set(delays) == {9, 10, 11, 12}


def test_a_memory_network_cuts_one_machine_for_a_while():
    network = MemoryNetwork()
    wires = Wires(network.listen, network.connect)
    host, guest = wires.pair()
    network.cut(guest, 2)
    wires.link(host).send_message(b"late")
    assert wires.run_until(lambda: wires.messages(guest)) == pytest.approx(2, abs=0.1)
