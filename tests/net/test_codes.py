"""Codes and addresses as people paste and type them, and the framing of messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import EngineError
from engine.features.net.errors import PeerError
from engine.features.net.transport.addresses import NetAddress, choose_lan_address, split_address
from engine.features.net.transport.codes import JoinCode, read_code, write_code
from engine.features.net.transport.framing import MessageReader, frame_message


def code_for(host, room=None, port=4434):
    return JoinCode(NetAddress(host, port), bytes(range(12)), bytes(range(20, 32)), room)


CODE = code_for("192.0.2.7")
TEXT = write_code(CODE)


@pytest.mark.parametrize("host", ["192.0.2.7", "2001:db8::1", "relay.example.org", "abcd"])
@pytest.mark.parametrize("room", [None, bytes(10)])
def test_a_code_holds_all_its_parts(host, room):
    assert read_code(write_code(code_for(host, room))) == code_for(host, room)


def test_a_code_fits_on_a_line():
    assert len(TEXT) < 64


@pytest.mark.parametrize(
    "pasted",
    [
        TEXT.lower(),
        f'  "{TEXT}".\r\n',
        f"\ufeff\u201c{TEXT}\u201d",
        f"**`{TEXT}`**",
        TEXT.replace("-", " "),
        TEXT.replace("-", "\u2013\n> \u200b"),
        TEXT.replace("0", "O").replace("1", "l"),
    ],
)
def test_a_code_survives_a_chat_program(pasted):
    assert read_code(pasted) == CODE


def test_every_wrong_or_missing_letter_is_noticed():
    digits = TEXT.replace("-", "")
    for index, digit in enumerate(digits):
        for wrong in {"", "2", "Z", "U", "é", digit * 2} - {digit}:
            with pytest.raises(EngineError, match="typo"):
                read_code(digits[:index] + wrong + digits[index + 1 :])


@pytest.mark.parametrize("text", ["", "hello", None, "A" * 10_000])
def test_what_is_no_code_is_refused(text):
    with pytest.raises(EngineError, match="typo"):
        read_code(text)


@pytest.mark.parametrize("host", ["0.0.0.0", "224.0.0.1", "255.255.255.255", "ff02::1", "a b", "a/b", "1234"])
def test_a_code_names_one_machine(host):
    with pytest.raises(EngineError):
        read_code(write_code(code_for(host)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Example.ORG. ", ("example.org", None)),
        ("example.org:5000", ("example.org", 5000)),
        ("bücher.example", ("xn--bcher-kva.example", None)),
        ("localhost:1", ("127.0.0.1", 1)),
        ("2001:DB8:0::1", ("2001:db8::1", None)),
        ("[::1]:65535", ("::1", 65535)),
    ],
)
def test_an_address_is_read_as_typed(text, expected):
    assert split_address(text, "relay") == expected


@pytest.mark.parametrize("text", ["", "a:", "a:0", "a:65536", "udp://a:1", "192.0.2.300", "0.0.0.0", "a..b"])
def test_a_wrong_address_names_its_argument(text):
    with pytest.raises(EngineError, match="relay can't be"):
        split_address(text, "relay")


@pytest.mark.parametrize(
    ("found", "routed", "expected"),
    [
        ([("lo", "127.0.0.1"), ("eth0", "fe80::1")], set(), "127.0.0.1"),
        ([("docker0", "172.17.0.1"), ("wlan0", "192.168.1.5")], set(), "192.168.1.5"),
        ([("Hyper-V Virtual Ethernet Adapter", "172.20.0.1"), ("Wi-Fi", "10.0.0.5")], set(), "10.0.0.5"),
        ([("eth0", "10.0.0.5"), ("eth1", "10.9.0.5")], {"eth1"}, "10.9.0.5"),
        ([("tun0", "10.8.0.2"), ("eth0", "fd00::5"), ("eth0", "10.0.0.5")], {"tun0"}, "10.0.0.5"),
        ([("eth0", "169.254.3.4"), ("eth1", "fd00::5")], set(), "fd00::5"),
    ],
)
def test_the_lan_address_is_a_real_adapters(found, routed, expected):
    assert choose_lan_address(found, routed) == expected


@given(st.lists(st.binary(max_size=20), max_size=5), st.integers(1, 30))
def test_messages_come_whole_however_the_stream_is_cut(messages, size):
    stream = b"".join(map(frame_message, messages))
    reader = MessageReader(20)
    read = []
    for start in range(0, len(stream), size):
        reader.feed(stream[start : start + size])
        read += iter(reader.next_message, None)
    assert read == messages


def test_a_long_message_is_refused_before_its_body_comes():
    reader = MessageReader(20)
    reader.feed(b"\0\0\0\x15")
    with pytest.raises(PeerError, match="21 bytes"):
        reader.next_message()
