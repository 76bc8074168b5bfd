"""Under Wine, Windows' Python joins a host on Linux. Elsewhere, both are of one system."""

import os
from contextlib import nullcontext

import pytest
from two_systems import CODE_OF_LINUX, hosting_elsewhere, play, rally

from game.rally.race import standings

ON_LINUX = os.environ.get(CODE_OF_LINUX)
pytestmark = [] if ON_LINUX else [pytest.mark.long]
METRES = 30
MOST_TICKS = 3600
"""It takes about 400, unless a busy machine keeps a player's input late."""


def have_both_driven(app):
    return [driver.metres > METRES for driver in standings(app.world)] == [True, True]


def test_a_guest_races_a_host_in_another_process():
    with nullcontext(ON_LINUX) if ON_LINUX else hosting_elsewhere() as code, rally() as app:
        app.net.join(code)
        play(app, until=lambda: have_both_driven(app) or app.tick > MOST_TICKS)
        assert app.net.state == "playing", app.net.reason
        assert have_both_driven(app)
