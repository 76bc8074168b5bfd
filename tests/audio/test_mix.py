"""The mix, with no device."""

import math
import subprocess
import wave
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pytest

from engine import App, Audio, Camera, Commands, EngineError, Listener, Sound, Transform, play_sound
from engine.plugin import RawInput
from support import cases, ecliptic, write

RATE = 44100
LEVEL = 4000 / 32768
"""The amplitude of a `tone`."""


def app_with_ears():
    app = App()
    app.world.spawn(Camera())
    return app


@pytest.fixture
def app():
    return app_with_ears()


def tone(pitch, seconds=1.0, rate=RATE):
    """Write a sine wave, and return the file's name."""
    samples = 4000 * np.sin(2 * np.pi * pitch * np.arange(int(rate * seconds)) / rate)
    with wave.open(f"{pitch}.wav", "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return f"{pitch}.wav"


def spectrum(heard):
    """The level of each whole frequency in the left ear, with 1 for a `tone` at full volume."""
    return np.abs(np.fft.rfft(heard[:, 0], RATE)) / (len(heard) / 2) / LEVEL


@pytest.mark.parametrize(("pitch", "rate"), [(1, RATE), (2, RATE), (0.5, 22050), (1.5, 48000)])
def test_pitch_multiplies_the_frequency(app, world, pitch, rate):
    world.spawn(Sound(tone(440, rate=rate), pitch=pitch, loop=True))
    levels = spectrum(app.listen(1))
    assert levels.argmax() == 440 * pitch
    assert levels.max() == pytest.approx(0.5**0.5, abs=0.01)


@pytest.mark.parametrize(("speed", "wanted"), [(34.3, 1000 / 0.9), (-34.3, 1000 / 1.1)])
def test_motion_bends_the_pitch(app, world, speed, wanted):
    entity = world.spawn(Transform((0, 0, -60)), Sound(tone(1000), loop=True, near=200, far=400))
    app.add_system(lambda world, dt: world.get(entity, Transform).move((0, 0, speed * dt)))
    assert spectrum(app.listen(1.2)[-RATE:]).argmax() == pytest.approx(wanted, abs=1.5)


@pytest.fixture(scope="module")
def changing_tone():
    """The left ear's samples of a tone of 101 Hz that is changed each half second, with 1 for full volume."""
    app = app_with_ears()
    sound = Sound(tone(101), loop=True, fade=0.4)
    app.world.spawn(sound)
    heard = [app.listen(0.5)]
    for owner, name, value in (
        (sound, "volume", 0.1),
        (sound, "volume", 1),
        (app.clock, "paused", True),
        (app.clock, "paused", False),
        (sound, "playing", False),
    ):
        setattr(owner, name, value)
        heard.append(app.listen(0.5))
    return np.concatenate(heard)[:, 0] / LEVEL / 0.5**0.5


def test_no_change_to_a_sound_makes_a_click(changing_tone):
    steepest_step_of_the_tone = 2 * np.pi * 101 / RATE
    assert np.abs(np.diff(changing_tone)).max() < 1.1 * steepest_step_of_the_tone


@cases(
    "tenth_of_a_second, level",
    fading_in=(0, 0.33),
    faded_in=(4, 1),
    turned_down=(9, 0.1),
    turned_up=(14, 1),
    paused=(19, 0),
    resumed=(24, 1),
    fading_out=(27, 0.75),
    faded_out=(29, 0.03),
)
def test_a_sounds_level_follows_each_change(changing_tone, tenth_of_a_second, level):
    peaks = np.abs(changing_tone).reshape(30, -1).max(axis=1)
    assert peaks[tenth_of_a_second] == pytest.approx(level, abs=0.07)


@pytest.fixture(scope="module")
def two_tunes():
    """Six seconds of a half-second tune at 300 Hz, and then what follows a change to one at 500 Hz."""
    app = app_with_ears()
    audio = app.world.resource(Audio)
    audio.music = tone(300, 0.5)
    audio.fade = 1.0
    first = app.listen(6)
    audio.music = tone(500)
    return SimpleNamespace(first=first, second=app.listen(1.5))


def test_music_loops_for_longer_than_is_decoded_at_once(two_tunes):
    assert spectrum(two_tunes.first[-RATE:])[300] == pytest.approx(1, abs=0.01)


def test_a_cross_fade_keeps_its_power(two_tunes):
    halfway = two_tunes.second[RATE * 45 // 100 : RATE * 55 // 100]
    assert spectrum(halfway)[[300, 500]] == pytest.approx([0.71, 0.71], abs=0.05)


def test_a_cross_fade_ends_with_the_new_music_alone(two_tunes):
    assert spectrum(two_tunes.second[-RATE // 5 :])[[300, 500]] == pytest.approx([0, 1], abs=0.01)


@pytest.mark.parametrize(("distance", "wait"), [(90, 0.2), (500, 0)])
def test_the_least_audible_sound_yields_its_voice(app, world, distance, wait):
    world.spawn_many(200, Transform((0, 0, -distance)), Sound(tone(300), loop=True))
    app.listen(wait)
    world.spawn(Transform((0, 0, -1)), Sound(tone(1500, 0.5)))
    heard = app.listen(1)
    assert spectrum(heard[: RATE // 2])[1500] == pytest.approx(0.5**0.5, abs=0.01)
    assert spectrum(heard[RATE // 2 :])[1500] < 0.01


def test_a_sound_out_of_earshot_keeps_its_time(app, world):
    entity = world.spawn(Transform((0, 0, -500)), Sound(tone(700)))
    app.listen(0.7)
    world.teleport(entity, (0, 0, -1))
    assert np.flatnonzero(app.listen(1)[:, 0]).max() / RATE == pytest.approx(0.3, abs=0.02)


def test_a_sound_that_first_comes_while_listening_is_heard_whole(app, world):
    file = tone(700, 0.25)
    app.add_system(lambda world, dt: play_sound(world, file), when=lambda world: world.tick == 30)
    sounding = np.flatnonzero(app.listen(1)[:, 0])
    assert np.ptp(sounding) / RATE == pytest.approx(0.25, abs=0.001)


def beep(transform: Transform, tick: int, commands: Commands):
    if tick == 3 and transform.position[0]:
        commands.play_sound("700.wav", transform.position)
        commands.play_sound(Sound("300.wav", volume=transform.position[0] / -4))
        transform.position[0] = 500


@pytest.mark.parametrize("compiled", [True, False])
def test_an_each_system_plays_sounds_as_a_plain_call_does(compiled):
    tone(700, 0.2)
    tone(300, 0.2)

    def beep_plainly(world, dt):
        play_sound(world, "700.wav", (-2, 0, 0))
        play_sound(world, Sound("300.wav", volume=0.5))

    plain = app_with_ears()
    plain.add_system(beep_plainly, when=lambda world: world.tick == 3)
    app = app_with_ears()
    app.world.spawn(Transform((-2, 0, 0)))
    app.each(beep, compiled=compiled)
    heard = app.listen(0.4)
    assert heard.any()
    assert np.array_equal(heard, plain.listen(0.4))


def test_a_rewind_does_not_play_an_each_systems_sound_again(app, world):
    tone(700, 0.05)
    tone(300, 0.05)
    world.spawn(Transform((-2, 0, 0)))
    app.each(beep)
    app.keep_history()
    assert app.listen(0.3).any()
    app.rewind(2)
    assert not app.listen(0.2).any()


def test_an_each_systems_sound_says_that_the_plugin_was_left_out():
    app = App(plugins=[])
    app.world.spawn(Transform((-2, 0, 0)))
    app.each(beep)
    with pytest.raises(EngineError, match=r"play_sound.*audio.*in the system beep"):
        app.step(4)


def test_a_file_that_is_no_sound_is_named(app, world):
    play_sound(world, write("bad.ogg", "not a sound"))
    with pytest.raises(EngineError, match=r"bad.ogg.*WAV"):
        app.listen(0.1)


def test_an_mp4_has_its_sound():
    scene = write(
        "s.toml", f'[entities.ears]\nCamera = {{}}\nSound = {{ file = "{tone(440)}", loop = true }}'
    )
    ecliptic("render", scene, "--ticks", 72, "--size", "64x36", "--fps", 10, "-o", "a.mp4")
    raw = subprocess.check_output(
        [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-i", "a.mp4", "-f", "f32le", "-"]
    )
    heard = np.frombuffer(raw, "f4").reshape(-1, 2)
    assert len(heard) / RATE == pytest.approx(1.2, abs=0.05)
    assert spectrum(heard[:RATE])[440] == pytest.approx(0.71, abs=0.03)


def test_a_sound_that_carries_for_ever_still_falls_with_distance(app, world):
    world.spawn(Transform((0, 0, -20)), Sound(tone(440), loop=True, near=2, far=math.inf))
    far_off = np.abs(app.listen(0.3)[-4000:]).max()
    close_by = app_with_ears()
    close_by.world.spawn(Transform((0, 0, -2)), Sound(tone(440), loop=True, near=2, far=math.inf))
    assert far_off == pytest.approx(np.abs(close_by.listen(0.3)[-4000:]).max() / 10, rel=0.02)


@cases("ears", cameras=Camera, listeners=Listener)
@pytest.mark.parametrize("seat", [0, 1])
def test_online_a_machine_hears_from_where_its_own_player_is(ears, seat):
    app = App()
    for player in (0, 1):
        app.world.spawn(Transform((500 * player, 0, 0)), ears(player=player))
    app.world.spawn(Transform((500, 0, -1)), Sound(tone(440)))
    RawInput(app.world).own_seat = seat
    assert app.listen(0.1).any() == (seat == 1)
