"""Four processes race `rally` with random input on a bad line, and must end with one checksum.

Each sends with 100 ms of delay, jitter and 5% loss, over loopback. The guests reach the host through a
forwarder here, which cuts one of them off both ways for five seconds. The last guest joins late. At the end,
the host's recording is replayed offline, and must reach that checksum too.
"""

import argparse
import json
import random
import select
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from engine import App
from engine.plugin import TickControl
from game.rally.game import setup

LOOPBACK = "127.0.0.1"
LINE = {"latency": 0.1, "jitter": 0.02, "loss": 0.05}
RATE = 60
CUT_SECONDS = 5
SHORTEST_SECONDS = 15
CUT_AT = 0.2
LATE_JOIN_AT = 0.4
"""These two are shares of the match's length."""
KEY_CHANCES = {"w": 0.8, "s": 0.1, "a": 0.3, "d": 0.3, "space": 0.1, "r": 0.02, "return": 0.05}
"""How likely each key is to be down after a change."""
CHANGES_A_SECOND = 6
LINGER_SECONDS = 30
"""The host plays on for at most so long, until each guest has confirmed the last tick and left."""
FINAL_SECONDS = 5
"""One slow frame may confirm two checks, so the last that all have seen may be a little before the end."""
STARTING_SECONDS = 60
LARGEST_PACKET = 65536


def rally():
    app = App()
    setup(app)
    return app


# A player's process


def is_done(app, seconds):
    net = app.net
    has_guests = net.player == 0 and len(net.players) > 1
    last_tick = (seconds + LINGER_SECONDS if has_guests else seconds) * RATE
    return net.state in ("offline", "lost") or net.stats.checked_tick >= last_tick


def play(app, seconds, seed, after_frame=lambda: None):
    """Play in real time, then print the last checksums and the figures."""
    chance = random.Random(seed)
    checksums = {}
    last = time.perf_counter()
    while not is_done(app, seconds):
        time.sleep(max(last + 1 / RATE - time.perf_counter(), 0))
        now = time.perf_counter()
        # Until play is under way, the keys would work the buttons of the online screen.
        if app.net.stats.checked_tick and chance.random() < CHANGES_A_SECOND * (now - last):
            key = chance.choice(list(KEY_CHANCES))
            app.input.press(key, float(chance.random() < KEY_CHANCES[key]))
        app.advance(now - last)
        last = now
        checksums[app.net.stats.checked_tick] = app.net.stats.checksum
        after_frame()
    final = [(tick, checksums[tick]) for tick in checksums if tick >= (seconds - FINAL_SECONDS) * RATE]
    print(json.dumps({"final": final, "reason": app.net.reason, **asdict(app.net.stats)}), flush=True)


def be_host(options):
    with rally() as app:
        app.net.simulate(**LINE)
        app.record(options.recording)
        print(app.net.host(4, address=f"{LOOPBACK}:{options.public_port}", port=options.port), flush=True)
        has_begun = False

        def start_with_three():
            nonlocal has_begun
            if len(app.net.players) == 3 and not has_begun:
                has_begun = True
                app.net.start()
                print("begun", flush=True)

        play(app, options.seconds, options.seed, start_with_three)


def be_guest(options):
    """It joins when it is given the code."""
    with rally() as app:
        app.net.simulate(**LINE)
        app.net.join(sys.stdin.readline().strip())
        play(app, options.seconds, options.seed)


# The parent


def loopback_socket():
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.bind((LOOPBACK, 0))
    return udp


class Forwarder:
    """Stands between the guests and the host, as a router with a forwarded port does."""

    def __init__(self, host_port, cleanup):
        self.public = cleanup.enter_context(loopback_socket())
        self.is_cutting = False
        """Whether the first guest's packets are dropped."""
        self._host = (LOOPBACK, host_port)
        self._cleanup = cleanup
        self._socket_for = {}

    def forward(self, seconds):
        guest_of = {udp: guest for guest, udp in self._socket_for.items()}
        for udp in select.select([self.public, *guest_of], [], [], seconds)[0]:
            data, sender = udp.recvfrom(LARGEST_PACKET)
            guest = guest_of.get(udp, sender)
            if guest not in self._socket_for:
                self._socket_for[guest] = self._cleanup.enter_context(loopback_socket())
            if self.is_cutting and guest == next(iter(self._socket_for)):
                continue
            if udp is self.public:
                self._socket_for[guest].sendto(data, self._host)
            else:
                self.public.sendto(data, guest)


def start_player(cleanup, options, number, *arguments):
    command = [sys.executable, __file__, f"--seconds={options.seconds}", f"--seed={options.seed + number}"]
    process = subprocess.Popen(
        [*command, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process


def invite(guest, code):
    guest.stdin.write(code)
    guest.stdin.flush()


def run_match(options, recording):
    """Returns each process's report, the host's first."""
    with loopback_socket() as probe:
        port = probe.getsockname()[1]
    with ExitStack() as cleanup:
        forwarder = Forwarder(port, cleanup)
        public_port = forwarder.public.getsockname()[1]
        hosting = [f"--port={port}", f"--public-port={public_port}", f"--recording={recording}"]
        host = start_player(cleanup, options, 0, "--role=host", *hosting)
        guests = [start_player(cleanup, options, number, "--role=guest") for number in (1, 2, 3)]
        code = host.stdout.readline()
        invite(guests[0], code)
        invite(guests[1], code)
        deadline = time.monotonic() + STARTING_SECONDS
        while not select.select([host.stdout], [], [], 0)[0]:
            assert time.monotonic() < deadline, "the match never began"
            forwarder.forward(0.01)
        assert host.stdout.readline() == "begun\n"

        began = time.monotonic()
        late = guests[2]
        while any(process.poll() is None for process in (host, *guests)):
            played = time.monotonic() - began
            assert played < 3 * options.seconds + STARTING_SECONDS, "the match never ended"
            forwarder.is_cutting = 0 <= played - CUT_AT * options.seconds < CUT_SECONDS
            # In a short match it waits for the cut to end, so that each is tried by itself.
            if late and played > LATE_JOIN_AT * options.seconds and not forwarder.is_cutting:
                invite(late, code)
                late = None
            forwarder.forward(0.01)
        return [json.loads(process.stdout.readline()) for process in (host, *guests)]


def soak(options):
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "match.rec")
        reports = run_match(options, recording)
        finals = [dict(report["final"]) for report in reports]
        common_ticks = set.intersection(*map(set, finals))
        assert common_ticks, f"not everyone reached the end: {reports}"
        tick = max(common_ticks)
        offline = rally()
        offline.replay(recording)
        offline.step(tick - offline.tick)
    control = TickControl(offline)
    replayed = control.combined(control.checksums())  # as online, without what is only cosmetic
    for name, report, final in zip(("host", "guest", "guest", "late guest"), reports, finals, strict=True):
        rate = report["bytes_sent"] / options.seconds
        print(
            f"{name}: checksum {final[tick]}, {report['corrections']} corrections, "
            f"{report['repairs']} repairs, delay {report['delay']}, {rate:,.0f} bytes sent a second. "
            f"{report['reason']}"
        )
    print(f"replay: checksum {replayed}, at tick {tick}")
    is_one = {final[tick] for final in finals} == {replayed}
    print("one checksum" if is_one else "THE CHECKSUMS DIFFER")
    return int(not is_one)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help=f"at least {SHORTEST_SECONDS}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--role", choices=("host", "guest"), help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--public-port", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--recording", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.seconds < SHORTEST_SECONDS:
        parser.error(f"the cut and the late joiner need {SHORTEST_SECONDS} seconds")
    return {"host": be_host, "guest": be_guest, None: soak}[options.role](options)


if __name__ == "__main__":
    sys.exit(main())
