"""`world.seed`."""

import numpy as np
import pytest

from engine import App, EngineError, Random, Transform


def jitter(transform: Transform, random: Random) -> None:
    transform.position[0] = random.uniform()


def jittering_app(seed, compiled=True):
    app = App(seed=seed)
    app.world.spawn(Transform())
    app.each(jitter, compiled=compiled)
    return app


def next_numbers(app):
    numbers = []
    for _ in range(3):
        app.step()
        numbers += [app.world.get(1, Transform).position[0], app.world.random.random()]
    return numbers


def test_the_generator_is_numpys_with_that_seed(app):
    held = app.world.random
    app.world.seed(7)
    assert held.random(3).tolist() == np.random.default_rng(7).random(3).tolist()


@pytest.mark.parametrize("compiled", [True, False])
def test_chance_goes_on_as_in_a_new_world(compiled):
    app = jittering_app(0, compiled)
    app.step(10)
    app.world.seed(7)
    assert next_numbers(app) == next_numbers(jittering_app(7, compiled))


def test_a_restore_undoes_it():
    app = jittering_app(3)
    start = app.snapshot()
    checksum = app.checksum()
    app.world.seed(7)
    app.restore(start)
    assert app.checksum() == checksum
    assert next_numbers(app) == next_numbers(jittering_app(3))


def test_a_save_keeps_it():
    app = jittering_app(0)
    app.step(4)
    app.world.seed(2**100)
    app.save_game("seeded.save")
    loaded = jittering_app(0)
    loaded.load_game("seeded.save")
    assert next_numbers(loaded) == next_numbers(jittering_app(2**100))


def test_a_recording_repeats_one_between_ticks():
    with jittering_app(0) as app:
        app.record("seeded.rec")
        app.step(2)
        app.world.seed(7)
        app.step(2)
    again = jittering_app(0)
    again.step(again.replay("seeded.rec"))
    assert again.checksum() == app.checksum()


@pytest.mark.parametrize("wrong", [-1, 0.5, "7", None])
def test_it_takes_only_a_whole_number_from_0(app, wrong):
    with pytest.raises(EngineError, match="a seed is a whole number"):
        app.world.seed(wrong)
