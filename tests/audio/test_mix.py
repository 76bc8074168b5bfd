"""The mix, with no device."""

import subprocess
import wave

import imageio_ffmpeg
import numpy as np
import pytest

from engine import Audio, Camera, EngineError, Sound, Transform, play_sound
from support import ecliptic, write

RATE, LEVEL = 44100, 4000 / 32768


@pytest.fixture(autouse=True)
def ears(world):
    world.spawn(Camera())


def tone(pitch, seconds=1.0, rate=RATE):
    with wave.open(f"{pitch}.wav", "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(
            (4000 * np.sin(2 * np.pi * pitch * np.arange(int(rate * seconds)) / rate)).astype("<i2").tobytes()
        )
    return f"{pitch}.wav"


def spectrum(heard):
    return np.abs(np.fft.rfft(heard[:, 0], RATE)) / (len(heard) / 2) / LEVEL


@pytest.mark.parametrize(("pitch", "rate"), [(1, RATE), (2, RATE), (0.5, 22050), (1.5, 48000)])
def test_pitch(app, world, pitch, rate):
    world.spawn(Sound(tone(440, rate=rate), pitch=pitch, loop=True))
    levels = spectrum(app.listen(1))
    assert levels.argmax() == 440 * pitch and levels.max() == pytest.approx(0.5**0.5, abs=0.01)


@pytest.mark.parametrize(("speed", "wanted"), [(34.3, 1000 / 0.9), (-34.3, 1000 / 1.1)])
def test_doppler(app, world, speed, wanted):
    entity = world.spawn(Transform((0, 0, -60)), Sound(tone(1000), loop=True, near=200, far=400))
    app.add_system(lambda world, dt: world.get(entity, Transform).move((0, 0, speed * dt)))
    assert spectrum(app.listen(1.2)[-RATE:]).argmax() == pytest.approx(wanted, abs=1.5)


def test_fades_stops_pauses_and_changes_of_volume_make_no_clicks(app, world):
    sound = Sound(tone(101), loop=True, fade=0.4)
    world.spawn(sound)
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
    left = np.concatenate(heard)[:, 0] / LEVEL / 0.5**0.5
    assert (
        np.abs(np.diff(left)).max() < 1.1 * 2 * np.pi * 101 / RATE
    )  # no step is steeper than the tone's own
    peaks = np.abs(left).reshape(30, -1).max(axis=1)
    assert peaks[[0, 4, 9, 14, 19, 24, 27, 29]] == pytest.approx(
        [0.33, 1, 0.1, 1, 0, 1, 0.75, 0.03], abs=0.07
    )


def test_music_cross_fades_streams_and_loops(app, world):
    audio = world.resource(Audio)
    audio.music, audio.fade = tone(300, 0.5), 1.0
    assert spectrum(app.listen(6)[-RATE:])[300] == pytest.approx(1, abs=0.01)
    audio.music = tone(500)
    heard = app.listen(1.5)
    assert spectrum(heard[RATE * 45 // 100 : RATE * 55 // 100])[[300, 500]] == pytest.approx(
        [0.71, 0.71], abs=0.05
    )
    assert spectrum(heard[-RATE // 5 :])[[300, 500]] == pytest.approx([0, 1], abs=0.01)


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
    assert len(heard) / RATE == pytest.approx(1.2, abs=0.05) and spectrum(heard[:RATE])[440] == pytest.approx(
        0.71, abs=0.03
    )
