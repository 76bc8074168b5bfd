"""No cache goes stale: a world that has been played in and edited equals a fresh one that loads its state.

ECLIPTIC_EDITED_WORLDS sets how many worlds are tried.
"""

import os
import random
from dataclasses import dataclass

import numpy as np
import pytest

from engine import Quality, raycast
from random_edits import RandomEdits, new_app
from support import HAS_SHORT_SWEEPS

WORLDS = int(os.environ.get("ECLIPTIC_EDITED_WORLDS", 1 if HAS_SHORT_SWEEPS else 4))
ROUNDS = 20
EDITS_A_ROUND = 3
SIZE = (160, 90)
RAYS = [(x, 9.0, z) for x in range(-6, 7, 2) for z in range(-6, 7, 2)]


@dataclass
class Observation:
    checksum: str
    picture: np.ndarray
    hits: list


@dataclass
class Round:
    edits: list[str]
    quality: Quality
    save: str
    observations: list[Observation]


def observe(app):
    picture = app.screenshot(SIZE)
    hits = [raycast(app.world, origin, (0, -1, 0)) for origin in RAYS]
    return Observation(app.checksum(), picture, [hit and (hit.entity, hit.distance) for hit in hits])


def observe_now_and_later(app):
    now = observe(app)
    app.step(2)
    return [now, observe(app)]


def play(seed):
    """All rounds come before any fresh app draws, since that could empty the renderer's caches."""
    chance = random.Random(seed)
    app = new_app()
    level = RandomEdits(app, chance)
    edits = []
    waiting = {"update": 0, "late": 0}

    def add_editing_system(phase):
        @app.system(phase=phase)
        def edit_in_tick(world, dt):
            while waiting[phase]:
                waiting[phase] -= 1
                edits.append(f"{phase}: {level.edit(in_system=True)}")

    for phase in waiting:
        add_editing_system(phase)
    observe_now_and_later(app)

    rounds = []
    for number in range(ROUNDS):
        when = chance.choice([*waiting, "between ticks", "between ticks"])
        if when in waiting:
            waiting[when] = EDITS_A_ROUND
            app.step()
        else:
            edits += [level.edit(in_system=False) for _ in range(EDITS_A_ROUND)]
        save = f"{number}.save"
        app.save_game(save)
        rounds.append(Round(edits[-EDITS_A_ROUND:], app.quality, save, observe_now_and_later(app)))
    return rounds


@pytest.mark.parametrize("seed", range(WORLDS))
def test_an_edited_world_equals_a_fresh_one_that_loads_it(seed):
    for played in play(seed):
        fresh = new_app()
        fresh.quality = played.quality
        fresh.load_game(played.save)
        for expected, seen in zip(observe_now_and_later(fresh), played.observations, strict=True):
            assert seen.checksum == expected.checksum, played.edits
            assert seen.hits == expected.hits, played.edits
            assert np.array_equal(seen.picture, expected.picture), played.edits
            assert expected.picture.std() > 0
