"""A script plays `siege` to each of its endings."""

import pytest

from defender import defend
from engine import App
from game.siege.game import setup
from game.siege.state import WAVES, Attacker, Gate, Night
from support import ecliptic

pytestmark = pytest.mark.long
MINUTE = 3600


def test_a_defender_holds_until_dawn_and_the_recording_replays(app, world):
    setup(app)
    app.record("won.rec")
    most = 0
    while world.state != "over" and app.tick < 15 * MINUTE:
        defend(app)
        most = max(most, world.count(Attacker))
    app.record(None)
    night = world.resource(Night)
    assert (night.ending, app.screens.current) == ("Dawn", "ending")
    assert night.slain == sum(wave.attackers for wave in WAVES)
    assert most > 900 and app.tick > 7 * MINUTE
    assert app.checksum() in ecliptic("run", "siege", "--replay", "won.rec", timeout=1800).stdout


def test_with_no_defence_they_break_a_gate_and_the_keep_is_lost(app, world):
    setup(app)
    app.record("lost.rec")
    while world.state != "over" and app.tick < 5 * MINUTE:
        app.step(60)
    app.record(None)
    assert world.resource(Night).ending in ("The beacon is out", "You have fallen")
    assert [world.name_of(entity) for entity, (gate,) in world.query(Gate) if gate.is_broken] == [
        "north/gate"
    ]
    with App() as again:
        setup(again)
        again.step(again.replay("lost.rec"))
        assert again.checksum() == app.checksum()
