"""Sockets that never block and never raise once they are open, and name lookups that don't block either."""

import socket
import sys
import threading
from collections import OrderedDict
from contextlib import suppress
from typing import Self

from .addresses import NetAddress, as_ip, is_one_machine

READ_SIZE = 1500
MAX_READS = 256  # in one call, so that a flood can't hold up a frame
BUFFER_SIZE = 1 << 20
MAX_CANDIDATES = 4
IP_PKTINFO = 8  # Linux's number, which Python names only from 3.12
ANCILLARY_SIZE = 64
ARRIVALS_REMEMBERED = 8192


def open_socket(host: str | None, port: int) -> socket.socket:
    """A bound UDP socket. With no host, it has all of this machine's addresses, in both families."""
    if host is not None:
        return _bind(
            socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM), host, port
        )
    try:
        both = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
    except OSError:
        return open_socket("0.0.0.0", port)
    with suppress(OSError):
        both.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    return _bind(both, "::", port)


def _bind(udp: socket.socket, host: str, port: int) -> socket.socket:
    with suppress(OSError):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_SIZE)
    try:
        udp.bind((host, port))
    except OSError:
        udp.close()
        raise
    udp.setblocking(False)
    return udp


def read_packets(udp: socket.socket) -> list[tuple[bytes, NetAddress]]:
    packets = []
    for _ in range(MAX_READS):
        try:
            data, sender = udp.recvfrom(READ_SIZE)
        except BlockingIOError:
            break
        except OSError:
            # Windows reports here that a packet is too long, or that an earlier one met a closed port.
            continue
        packets.append((data, NetAddress(*sender[:2])))
    return packets


def send_packet(udp: socket.socket, data: bytes, address: NetAddress) -> None:
    """A full buffer or a network that is down is one more lost packet."""
    with suppress(OSError):
        udp.sendto(data, address)


class ReplySources:
    """Answers each peer from the address that it sent to.

    A socket at all of a machine's addresses may otherwise answer from another, which routers drop.
    """

    def __init__(self, udp: socket.socket) -> None:
        self._socket = udp
        self._arrivals: OrderedDict[NetAddress, list[tuple[int, int, bytes]]] = OrderedDict()

    @classmethod
    def of(cls, udp: socket.socket) -> Self | None:
        """None if the socket has one address, or if the system can't say where a packet arrived."""
        if sys.platform == "linux" and udp.getsockname()[0] in ("::", "0.0.0.0"):
            with suppress(OSError):
                if udp.family == socket.AF_INET6:
                    udp.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, 1)
                else:
                    udp.setsockopt(socket.IPPROTO_IP, IP_PKTINFO, 1)
                return cls(udp)
        return None

    def read_packets(self) -> list[tuple[bytes, NetAddress]]:
        packets = []
        for _ in range(MAX_READS):
            try:
                data, arrival, _, source = self._socket.recvmsg(READ_SIZE, ANCILLARY_SIZE)
            except OSError:
                break
            sender = NetAddress(*source[:2])
            packets.append((data, sender))
            self._arrivals[sender] = arrival
            self._arrivals.move_to_end(sender)
            if len(self._arrivals) > ARRIVALS_REMEMBERED:
                self._arrivals.popitem(last=False)
        return packets

    def send_packet(self, data: bytes, address: NetAddress) -> None:
        with suppress(OSError):
            self._socket.sendmsg([data], self._arrivals.get(address, []), 0, address)


class NameLookup:
    """`found` is None until the lookup ends. The system's resolver blocks, so a name gets a short thread."""

    def __init__(self, address: NetAddress) -> None:
        self.found: list[NetAddress] | None = None
        if as_ip(address.host) is None:
            threading.Thread(target=self._look_up, args=(address,), name="name lookup", daemon=True).start()
        else:
            self.found = [address]

    def _look_up(self, address: NetAddress) -> None:
        try:
            results = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            results = []
        hosts = dict.fromkeys(str(result[-1][0]) for result in results)
        # Half from each family, since this machine may be able to use only one of them.
        four = [host for host in hosts if ":" not in host and is_one_machine(host)]
        six = [host for host in hosts if ":" in host and is_one_machine(host)]
        chosen = four[: MAX_CANDIDATES // 2] + six[: MAX_CANDIDATES // 2]
        self.found = [NetAddress(host, address.port) for host in chosen]
