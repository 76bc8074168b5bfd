"""A small game for four, and a table of machines that play it over a network in memory."""

from dataclasses import dataclass, field
from random import Random

from engine import App, Input, Transform
from engine.features.net.transport.memory import MemoryNetwork

FRAME = 1 / 60
SEATS = range(4)


@dataclass
class Walker:
    seat: int = 0


@dataclass
class Jumped:
    seat: int = 0


@dataclass
class Said:
    number: int = 0


@dataclass
class Tally:
    """Every tick's input leaves its mark here."""

    jumps: list[int] = field(default_factory=lambda: [0] * 4)
    said: list[int] = field(default_factory=list)
    arrivals: list[int] = field(default_factory=list)
    departures: list[int] = field(default_factory=list)
    digest: int = 0


def walk(world, dt):
    tally = world.resource(Tally)
    for seat in SEATS:
        player = world.resource(Input).player(seat)
        if player.joined:
            tally.arrivals.append(seat)
            world.spawn(Transform(), Walker(seat), name=f"walker {seat}")
        if player.departed:
            tally.departures.append(seat)
            world.despawn(world.find(f"walker {seat}"))
        if player.pressed("jump"):
            tally.jumps[seat] += 1
            tally.digest += int(world.random.integers(1000))
            world.emit(Jumped(seat))
        tally.digest = (tally.digest * 31 + player.held("right")) % 1_000_003
    for _, (transform, walker) in world.query(Transform, Walker):
        if world.resource(Input).player(walker.seat).held("right"):
            transform.position += (1, 0, 0)
    tally.said += [said.number for said in world.events(Said)]


def walkers(**options):
    app = App("Walkers", **options)
    app.input.bind("jump", "space")
    app.input.bind("right", "d")
    app.world.resource(Tally)
    app.add_system(walk)
    return app


def tally(app):
    return app.world.resource(Tally)


def play_at_random(app, random):
    """One frame of a restless player."""
    for key in ("space", "d"):
        if random.random() < 0.08:
            app.input.press(key)
        elif random.random() < 0.15:
            app.input.release(key)


class Table:
    """A host and its guests. Each frame of the table is a frame of every machine."""

    def __init__(self, seats=2, guests=None, *, line=(0.0, 0.0, 0.0), seed=0, make=walkers):
        """`line` is the latency, jitter and loss. By default the seats are full, and play has begun."""
        self.network = MemoryNetwork(seed)
        self.random = Random(seed)
        self.apps = []
        self._line = line
        self._make = make
        self.host = self.add_machine()
        self.code = self.host.net.host(seats)
        for _ in range(seats - 1 if guests is None else guests):
            self.add_guest()
        if guests is None:
            self.run_until(lambda: all(app.net.state == "playing" for app in self.apps))

    @property
    def guest(self):
        return self.apps[1]

    def add_machine(self, app=None):
        app = app or self._make()
        app.net._network = self.network
        app.net.simulate(*self._line)
        self.apps.append(app)
        return app

    def add_guest(self, app=None):
        app = self.add_machine(app)
        app.net.join(self.code)
        return app

    def cut(self, app, seconds):
        self.network.cut(app.net._peer._transport, seconds)

    def run(self, seconds, *, restless=False, without=()):
        for _ in range(round(seconds / FRAME)):
            for app in self.apps:
                if app not in without:
                    if restless:
                        play_at_random(app, self.random)
                    app.advance(FRAME)

    def run_until(self, is_done, seconds=20):
        for _ in range(round(seconds / FRAME)):
            if is_done():
                return
            self.run(FRAME)
        raise AssertionError([(app.net.state, app.net.reason, app.net.stats) for app in self.apps])

    def agreed(self):
        """Play until all who are online have checked the same later tick. Returns their checksums of it."""
        start = self.host.tick
        online = [app for app in self.apps if app.net.state not in ("offline", "lost")]

        def is_checked():
            ticks = {app.net.stats.checked_tick for app in online}
            return len(ticks) == 1 and start < min(ticks) <= self.host.tick

        self.run_until(is_checked)
        return {app.net.stats.checksum for app in online}
