"""The fuzzers keep up with the decoders: each still runs its seeds, and some random changes to them."""

import random

import pytest
from fuzz import match, packets, state, transport

from engine.features.net.state_transfer import load_state


@pytest.mark.parametrize("target", [packets, transport], ids=lambda target: target.__name__)
def test_a_target_survives_its_seeds_with_a_byte_changed(target):
    chance = random.Random(0)
    seeds = target.seeds()
    assert {seed[0] for seed in seeds} == set(range(len(target.DECODERS)))
    for seed in seeds:
        target.run(seed)
        for _ in range(5):
            changed = bytearray(seed)
            changed[chance.randrange(len(seed))] = chance.randrange(256)
            target.run(bytes(changed))


def test_the_state_target_leaves_its_game_as_it_was():
    for seed in state.seeds()[::6]:
        state.run(seed)
    for guest in map(state.guest_of, range(len(state.GAMES))):
        assert guest.app.checksum() == guest.checksum


def test_a_state_with_no_edits_gets_past_the_envelope():
    app = state.GAMES[0]()
    load_state(app, state.edited(state.guest_of(0).sound_state, b""))
    assert app.tick == 20


def test_a_match_with_no_edits_is_played():
    assert match.play(b"") == ("playing", "playing")
