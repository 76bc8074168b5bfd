"""A script plays `siege` to each of its endings."""

from types import SimpleNamespace

import pytest

from defender import defend
from engine import App
from game.siege.game import setup
from game.siege.state import WAVES, Attacker, Gate, Night
from support import ecliptic

pytestmark = pytest.mark.long
MINUTE = 3600
"""In ticks."""


@pytest.fixture(scope="module")
def won(new_folder):
    """A recorded game that a scripted defender has played to its end."""
    with new_folder() as folder, App() as app:
        setup(app)
        app.record("won.rec")
        most_attackers = 0
        while app.world.state != "over" and app.tick < 15 * MINUTE:
            defend(app)
            most_attackers = max(most_attackers, app.world.count(Attacker))
        app.record(None)
        yield SimpleNamespace(app=app, most_attackers=most_attackers, recording=folder / "won.rec")


@pytest.fixture(scope="module")
def lost(new_folder):
    """A recorded game in which nobody has touched a key."""
    with new_folder() as folder, App() as app:
        setup(app)
        app.record("lost.rec")
        while app.world.state != "over" and app.tick < 5 * MINUTE:
            app.step(60)
        app.record(None)
        yield SimpleNamespace(app=app, recording=folder / "lost.rec")


def test_a_defender_holds_until_dawn(won):
    assert won.app.world.resource(Night).ending == "Dawn"
    assert won.app.screens.current == "ending"


def test_a_defender_slays_every_attacker(won):
    assert won.app.world.resource(Night).slain == sum(wave.attackers for wave in WAVES)


def test_a_whole_night_is_long_and_crowded(won):
    assert won.app.tick > 7 * MINUTE
    assert won.most_attackers > 900


def test_a_whole_night_replays_in_another_process(won):
    assert won.app.checksum() in ecliptic("run", "siege", "--replay", won.recording, timeout=1800).stdout


def test_with_no_defence_the_keep_is_lost(lost):
    assert lost.app.world.resource(Night).ending in ("The beacon is out", "You have fallen")


def test_with_no_defence_only_the_north_gate_is_broken(lost):
    world = lost.app.world
    broken = [world.name_of(entity) for entity, (gate,) in world.query(Gate) if gate.is_broken]
    assert broken == ["north/gate"]


def test_a_lost_night_replays(lost, app):
    setup(app)
    app.step(app.replay(lost.recording))
    assert app.checksum() == lost.app.checksum()
