"""What a player hears through a rollback."""

import wave

import numpy as np
import pytest
from guessing import Guesser, at_ticks

from engine import App, Audio, Camera, Commands, Sound, Transform, play_sound

RATE = 44100
FRAME = 1 / 60
CLICK_LEVEL = 0.02


@pytest.fixture
def guesser():
    app = App()
    app.world.spawn(Camera())
    return Guesser(app)


def wav(name, samples):
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.asarray(samples).astype("<i2").tobytes())
    return name


def click(name="click.wav"):
    """A short pulse, and then half a second of silence."""
    return wav(name, [8000] * 200 + [0] * (RATE // 2))


def ramp():
    """A second that grows steadily louder, so that its level says how far it has played."""
    return wav("ramp.wav", np.linspace(2000, 30000, RATE))


def heard_through_correction(guesser, frames=8):
    """The left ear. After so many frames, every tick is run again, and later once more."""
    before = guesser.app.listen(frames * FRAME)
    guesser.correct()
    between = guesser.app.listen(2 * FRAME)
    guesser.roll_back()
    return np.concatenate([before, between, guesser.app.listen(12 * FRAME)])[:, 0]


def count_clicks(heard):
    is_loud = heard > CLICK_LEVEL
    return np.count_nonzero(is_loud[1:] & ~is_loud[:-1])


WAYS_TO_PLAY = {
    "play_sound": lambda world: play_sound(world, click(), (0, 0, -1)),
    "spawned": lambda world: world.spawn(Transform((0, 0, -1)), Sound(click())),
}


@pytest.mark.parametrize("way", WAYS_TO_PLAY)
@pytest.mark.parametrize(
    ("guessed", "corrected", "clicks"),
    [
        pytest.param([3], [3], 1, id="the same"),
        pytest.param([], [3], 1, id="only when corrected"),
        pytest.param([3], [5], 1, id="later"),
        pytest.param([5], [3], 1, id="sooner"),
        pytest.param([6], [10], 1, id="after the present"),
        pytest.param([3], [3, 5], 2, id="one more"),
        pytest.param([2, 4], [3, 5], 2, id="two"),
        pytest.param([1], [14], 2, id="much later"),
    ],
)
def test_a_sound_plays_once(guesser, way, guessed, corrected, clicks):
    at_ticks(guesser, WAYS_TO_PLAY[way], guessed, corrected)
    assert count_clicks(heard_through_correction(guesser)) == clicks


@pytest.mark.parametrize(("metres", "clicks"), [(0.5, 1), (10, 2)])
def test_a_sound_a_little_elsewhere_is_the_same_one(guesser, metres, clicks):
    def play(world):
        play_sound(world, Sound(click(), near=50), (0, 0, -metres if guesser.is_corrected else 0))

    at_ticks(guesser, play, [3], [3])
    assert count_clicks(heard_through_correction(guesser)) == clicks


def test_another_file_is_another_sound(guesser):
    at_ticks(guesser, lambda world: play_sound(world, click(f"{guesser.is_corrected}.wav")), [3], [3])
    assert count_clicks(heard_through_correction(guesser)) == 2


def test_a_compiled_system_s_sound_plays_once(guesser):
    click()
    world = guesser.app.world

    def ring(transform: Transform, commands: Commands):
        if transform.position[1] > 0:
            transform.position[1] = 0
            commands.play_sound("click.wav")

    bell = world.spawn(Transform())
    at_ticks(guesser, lambda world: world.get(bell, Transform).move((0, 1, 0)), [3], [4])
    guesser.app.each(ring)
    assert count_clicks(heard_through_correction(guesser)) == 1


def test_a_sound_that_a_tick_replaces_during_rollbacks_starts_again(guesser):
    entity = guesser.app.world.spawn(Transform())
    at_ticks(guesser, lambda world: world.add(entity, Sound(click())), [2], [2, 7])
    assert count_clicks(heard_through_correction(guesser)) == 2


def is_unbroken(heard):
    playing = heard[np.argmax(heard > 0) :]
    return len(playing) > RATE / 5 and np.diff(playing).min() > -1e-3


def test_a_loop_on_an_entity_that_is_spawned_again_with_another_id_plays_on(guesser):
    at_ticks(guesser, lambda world: world.spawn(Transform()), corrected=[1])
    at_ticks(guesser, lambda world: world.spawn(Sound(ramp(), loop=True)), [3], [3])
    assert is_unbroken(heard_through_correction(guesser))


def test_a_loop_that_the_correction_starts_later_is_not_cut(guesser):
    at_ticks(guesser, lambda world: world.spawn(Sound(ramp(), loop=True)), [6], [11])
    assert is_unbroken(heard_through_correction(guesser))


def test_a_loop_that_was_only_a_guess_stops(guesser):
    at_ticks(guesser, lambda world: world.spawn(Sound(ramp(), loop=True)), [6])
    assert not heard_through_correction(guesser)[-1000:].any()


def test_a_sound_that_was_wrongly_stopped_goes_on_where_it_would_be(guesser):
    entity = guesser.app.world.spawn(Sound(ramp()))
    at_ticks(guesser, lambda world: world.despawn(entity), [4])
    heard = heard_through_correction(guesser)
    wanted = (2000 + 28000 * len(heard) / RATE) / 32768 * 0.5**0.5
    assert heard[-1] == pytest.approx(wanted, rel=0.03)


def set_music(world):
    world.resource(Audio).music = ramp()


def test_music_that_was_only_a_guess_never_plays(guesser):
    at_ticks(guesser, set_music, [3])
    heard = heard_through_correction(guesser)
    guesser.confirm()
    assert not heard.any()
    assert guesser.app.world.resource(Audio).music is None


def test_music_starts_when_its_tick_is_confirmed_and_no_rollback_restarts_it(guesser):
    at_ticks(guesser, set_music, [1], [1])
    guesser.play(3)
    guesser.confirm()
    assert is_unbroken(heard_through_correction(guesser))
