"""Hosting and joining over UDP. aioquic is imported only here, when it is needed."""

import errno
import secrets
import socket
from importlib.util import find_spec

from engine import EngineError

from .addresses import MAX_PORT, NetAddress, as_ip, lan_address, split_address
from .codes import read_code, write_code
from .link import LineQuality, Transport
from .relay_protocol import RELAY_PORT, ROOM_KEY_SIZE, RelayVerb, room_of
from .routes import DialingRoute, ListeningRoute, PacketRoute, RelayedRoute
from .udp import open_socket

HOST_PORT = 4434  # not the relay's, so that one machine can run both
NOT_THIS_MACHINES = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


def listen(
    address: str | None = None,
    port: int | None = None,
    relay: str | None = None,
    line: LineQuality | None = None,
) -> tuple[Transport, str]:
    """Start to host, and give the code.

    `address` is what guests dial, and by default this machine's address on its LAN. `port` is the UDP port
    to listen on, and 0 takes any. With a `relay`, guests dial that, and this machine listens on no port.
    """
    _require_extra()
    from .quic import HostTransport

    route: PacketRoute
    room = None
    if relay is None:
        udp, dialled = _open_port(address, port)
        route = ListeningRoute(udp)
    elif address is not None or port is not None:
        raise EngineError("With relay=, guests dial the relay, so leave out address= and port=")
    else:
        relay_host, relay_port = split_address(relay, "relay")
        dialled = NetAddress(relay_host, relay_port or RELAY_PORT)
        key = secrets.token_bytes(ROOM_KEY_SIZE)
        room = room_of(key)
        route = RelayedRoute(dialled, RelayVerb.HOST, key)
    host = HostTransport(route, line or LineQuality(), dialled, room)
    return host, write_code(host.code)


def connect(code: str, line: LineQuality | None = None) -> Transport:
    """Start to join. A mistyped code raises EngineError, and contacts nobody."""
    _require_extra()
    from .quic import GuestTransport

    parts = read_code(code)
    route: PacketRoute
    if parts.room is None:
        route = DialingRoute(parts.address)
    else:
        route = RelayedRoute(parts.address, RelayVerb.JOIN, parts.room)
    return GuestTransport(route, line or LineQuality(), parts)


def _require_extra() -> None:
    if not (find_spec("aioquic") and find_spec("ifaddr")):
        raise EngineError("Online play needs the extra `online`: pip install 'ecliptic[online]'")


def _open_port(address: str | None, port: int | None) -> tuple[socket.socket, NetAddress]:
    """The socket, and the address for the code. That keeps its own port, which a router may map to `port`."""
    if port is not None and not (type(port) is int and 0 <= port <= MAX_PORT):
        raise EngineError(f"port can't be {port!r}: give a whole number from 0 to {MAX_PORT}")
    host, public_port = (lan_address(), None) if address is None else split_address(address, "address")
    ports = [port if port is not None else public_port or HOST_PORT]
    ip = as_ip(host)
    if port is None and public_port is None and (address is None or (ip is not None and ip.is_private)):
        ports.append(0)  # No router forwards this port, so any other will do if it is taken.
    for candidate in ports:
        try:
            udp = _bind_for(host, candidate)
        except OSError as error:
            failure = error.strerror
        else:
            return udp, NetAddress(host, public_port or udp.getsockname()[1])
    raise EngineError(f"Can't host on UDP port {ports[0]}: {failure}. Choose another with port=")


def _bind_for(host: str, port: int) -> socket.socket:
    """Listen only at `host` if it is one of this machine's addresses, and otherwise at all of them."""
    if as_ip(host) is not None:
        try:
            return open_socket(host, port)
        except OSError as error:
            if error.errno not in NOT_THIS_MACHINES:
                raise
    return open_socket(None, port)
