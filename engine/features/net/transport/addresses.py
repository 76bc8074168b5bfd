"""Addresses as people type them, and this machine's own."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

from engine import EngineError

LOOPBACK = "127.0.0.1"
MAX_PORT = 65535
MAX_NAME = 253
NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z][a-z0-9_-]{0,62}")
BRACKETED = re.compile(r"\[(?P<host>[^\]]*)\](:(?P<port>.*))?")
VIRTUAL_ADAPTER = re.compile(
    r"^(docker|br-|veth|virbr|bridge|vmnet|vbox|u?tun|tap|wg)|virtual|vmware|vpn", re.I
)


class NetAddress(NamedTuple):
    """A name or an IP address, and a UDP port."""

    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def as_ip(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name. An IPv4 address in IPv6's form is given as IPv4."""
    try:
        ip = ip_address(host)
    except ValueError:
        return None
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        return ip.ipv4_mapped
    return ip


def is_one_machine(host: str) -> bool:
    """Whether it is a well-formed name, or an IP address that is not a group's."""
    ip = as_ip(host)
    if ip is None:
        return len(host) <= MAX_NAME and NAME.fullmatch(host) is not None
    return not (ip.is_unspecified or ip.is_multicast or "%" in host or str(ip) == "255.255.255.255")


def split_address(text: str, what: str) -> tuple[str, int | None]:
    """The host and the port, if any, of "example.org", "192.0.2.1:4433", "::1" or "[::1]:4433"."""
    host = str(text).strip().lower()
    port: str | None = None
    if bracketed := BRACKETED.fullmatch(host):
        host = bracketed["host"]
        port = bracketed["port"]
    elif host.count(":") == 1:
        host, port = host.split(":")
    host = _normal_host(host)
    has_valid_port = port is None or (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) <= MAX_PORT)
    if not (has_valid_port and is_one_machine(host)):
        raise EngineError(
            f"{what} can't be {text!r}: give one machine's name or IP address, with or without a port, "
            "as in 'example.org:4433'"
        )
    return host, None if port is None else int(port)


def _normal_host(host: str) -> str:
    if host == "localhost":
        return LOOPBACK
    if ip := as_ip(host):
        return str(ip)
    try:
        return host.removesuffix(".").encode("idna").decode()
    except UnicodeError:
        return ""


def lan_address() -> str:
    """This machine's address on its local network. It is read from the adapters, so nothing is sent."""
    import ifaddr

    found = [
        (adapter.nice_name, ip.ip if isinstance(ip.ip, str) else ip.ip[0])
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
    ]
    return choose_lan_address(found, _adapters_with_default_route())


def choose_lan_address(found: Iterable[tuple[str, str]], routed: set[str]) -> str:
    """Of some adapters' names and addresses, the address that a neighbour is likeliest to reach."""
    ranked = []
    for adapter, host in found:
        ip = as_ip(host)
        if ip is None or ip.is_loopback or not is_one_machine(host) or (ip.is_link_local and ip.version == 6):
            continue
        is_virtual = VIRTUAL_ADAPTER.search(adapter) is not None
        drawbacks = (ip.is_link_local, is_virtual, adapter not in routed, ip.version, not ip.is_private)
        ranked.append((drawbacks, str(ip)))
    if not ranked:
        return LOOPBACK
    return min(ranked, key=lambda entry: entry[0])[1]


def _adapters_with_default_route() -> set[str]:
    """Only Linux lists them in a file."""
    try:
        rows = [line.split() for line in Path("/proc/net/route").read_text("utf-8", "replace").splitlines()]
    except OSError:
        return set()
    return {row[0] for row in rows if row[1:2] == ["00000000"]}
