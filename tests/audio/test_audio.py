"""Sound in a real window. SDL's "disk" driver writes what would be heard to a file."""

import subprocess
import wave

import imageio_ffmpeg
import numpy as np
import pytest

from support import cases, write

RATE = 44100
AMPLITUDE = 4000
PITCHES = {"left": 300, "right": 500, "far": 700, "beyond": 900, "quiet": 1100, "music": 1300, "once": 1500}
TO_DISK = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": "heard.raw"}
NEAR_EAR = np.cos(0.15 * np.pi / 4)
FAR_EAR = np.sin(0.15 * np.pi / 4)
CENTER = 0.5**0.5


def tone(name, suffix="wav", seconds=4.0):
    """Write a sine wave of one of the PITCHES, and return the file's name."""
    samples = AMPLITUDE * np.sin(np.arange(int(RATE * seconds)) * 2 * np.pi * PITCHES[name] / RATE)
    with wave.open(f"{name}.wav", "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    if suffix != "wav":
        ffmpeg = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error"]
        subprocess.run([*ffmpeg, "-i", f"{name}.wav", "-b:a", "96k", f"{name}.{suffix}"], check=True)
    return f"{name}.{suffix}"


def listen(window, seconds):
    """Play until the device has been given this much, then quit, and return the pairs of samples."""
    path = window.folder / "heard.raw"
    window.until(lambda _: path.exists() and path.stat().st_size > 4 * RATE * seconds)
    window.quit()
    return np.fromfile(path, "<i2").reshape(-1, 2)


@pytest.fixture(scope="module")
def levels(new_window):
    """Each frequency's gain in each ear, with every one of the PITCHES playing at once."""
    with new_window() as window:
        scene = f"""
            [resources.Audio]
            music = "{tone("music", "ogg")}"
            volumes = {{ voices = 0.5, music = 0.25 }}
            [entities.ears]
            Camera = {{}}
            [entities.left]
            Transform.position = [-2, 0, 0]
            Sound = {{ file = "{tone("left")}", loop = true }}
            [entities.right]
            Transform.position = [2, 0, 0]
            Sound = {{ file = "{tone("right", "ogg")}", loop = true }}
            [entities.far]
            Transform.position = [0, 0, -8]
            Sound = {{ file = "{tone("far", "mp3")}", loop = true }}
            [entities.beyond]
            Transform.position = [0, 0, -101]
            Sound = {{ file = "{tone("beyond")}", loop = true }}
            [entities.quiet]
            Transform.position = [0, 0, -2]
            Sound = {{ file = "{tone("quiet")}", loop = true, group = "voices" }}
        """
        code = f"def prepare(app):\n    play_sound(app.world, '{tone('once')}', (-4, 0, 0))"
        window.play(write("s.toml", scene), "--size", "64x64", code=code, **TO_DISK)
        heard = listen(window, seconds=3)
    start = np.flatnonzero(heard.any(axis=1))[0] + RATE // 2
    return np.abs(np.fft.rfft(heard[start : start + RATE], axis=0)) / (RATE / 2) / AMPLITUDE


@cases(
    "name, gains",
    a_wav_on_the_left=("left", (NEAR_EAR, FAR_EAR)),
    an_ogg_on_the_right=("right", (FAR_EAR, NEAR_EAR)),
    an_mp3_four_times_as_far=("far", (CENTER / 4, CENTER / 4)),
    out_of_earshot=("beyond", (0, 0)),
    in_a_group_at_half_volume=("quiet", (CENTER / 2, CENTER / 2)),
    music=("music", (0.25, 0.25)),
    with_no_entity=("once", (NEAR_EAR / 2, FAR_EAR / 2)),
)
def test_each_ear_gets_its_share_of_a_sound(levels, name, gains):
    assert levels[PITCHES[name]] == pytest.approx(gains, abs=0.03)


def test_a_first_sound_in_mid_game_opens_the_device_without_being_cut(window):
    code = f"""
        def prepare(app):
            beep = lambda world, dt: play_sound(world, '{tone("once", seconds=0.1)}')
            app.add_system(beep, when=lambda world: world.tick == 20)
    """
    window.play(write("s.toml", "format = 1"), "--size", "64x64", code=code, **TO_DISK)
    path = window.folder / "heard.raw"
    window.until(lambda _: path.exists() and np.fromfile(path, np.uint8).any())
    heard = listen(window, seconds=path.stat().st_size / 4 / RATE + 0.2)
    assert np.ptp(np.flatnonzero(heard[:, 0])) / RATE == pytest.approx(0.1, abs=0.001)


def test_with_no_device_it_plays_on_after_one_warning(window):
    window.play(write("s.toml", f'[entities.a]\nSound.file = "{tone("left")}"'), SDL_AUDIODRIVER="none-such")
    window.frames(10)
    window.quit()
    assert window.errors.count("no audio device") == 1
