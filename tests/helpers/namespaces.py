"""Linux network namespaces, in which players can reach a relay but not each other.

    with separated_players(2) as network:
        relay = network.server.start([COMMAND, "relay"])
        host = network.players[0].start([COMMAND, "play", "rally", "--host", "--relay", RELAY_ADDRESS])

Every device is made inside a namespace, and none has a way out, so the machine's own network is untouched.
"""

import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import pytest

RELAY_ADDRESS = "198.51.100.1"  # from a range that is reserved for documentation


@dataclass
class Namespace:
    name: str
    address: str
    processes: list = field(default_factory=list)

    def command(self, arguments):
        """The command line that runs a program in here."""
        return ["ip", "netns", "exec", self.name, *map(str, arguments)]

    def start(self, arguments, **options):
        """A process with its output in a pipe. It is ended with the namespace."""
        options = {"stdout": subprocess.PIPE, "text": True, **options}
        self.processes.append(subprocess.Popen(self.command(arguments), **options))
        return self.processes[-1]

    def ip(self, arguments):
        subprocess.run(["ip", "-netns", self.name, *arguments.split()], check=True)


@dataclass
class SeparatedPlayers:
    server: Namespace
    players: list


@contextmanager
def new_namespace(address):
    """It skips the test where this user can't make one."""
    namespace = Namespace(f"ecliptic-{secrets.token_hex(4)}", address)
    if not shutil.which("ip"):
        pytest.skip("iproute2 is not here")
    made = subprocess.run(["ip", "netns", "add", namespace.name], capture_output=True, text=True)
    if made.returncode:
        pytest.skip(f"network namespaces can't be made: {made.stderr.strip()}")
    try:
        namespace.ip("link set lo up")
        yield namespace
    finally:
        for process in namespace.processes:
            with process:
                process.kill()
        subprocess.run(["ip", "netns", "delete", namespace.name], check=True)


@contextmanager
def separated_players(count):
    """Each player has a cable to the server, and a route to RELAY_ADDRESS alone."""
    with ExitStack() as stack:
        server = stack.enter_context(new_namespace(RELAY_ADDRESS))
        server.ip(f"address add {RELAY_ADDRESS}/32 dev lo")
        players = []
        for number in range(1, count + 1):
            player = stack.enter_context(new_namespace(f"10.{number}.0.2"))
            server.ip(f"link add cable{number} type veth peer name eth0 netns {player.name}")
            server.ip(f"address add 10.{number}.0.1/24 dev cable{number}")
            server.ip(f"link set cable{number} up")
            player.ip(f"address add {player.address}/24 dev eth0")
            player.ip("link set eth0 up")
            player.ip(f"route add {RELAY_ADDRESS}/32 via 10.{number}.0.1")
            players.append(player)
        yield SeparatedPlayers(server, players)
