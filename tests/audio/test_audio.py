"""SDL's "disk" driver writes what would be heard to a file."""

import subprocess
import wave

import imageio_ffmpeg
import numpy as np
import pytest

from support import write

PITCHES = {"left": 300, "right": 500, "far": 700, "beyond": 900, "quiet": 1100, "music": 1300, "once": 1500}


def tone(name, suffix="wav"):
    with wave.open(f"{name}.wav", "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(
            (4000 * np.sin(np.arange(44100 * 4) * 2 * np.pi * PITCHES[name] / 44100)).astype("<i2").tobytes()
        )
    if suffix != "wav":
        subprocess.run(
            [
                imageio_ffmpeg.get_ffmpeg_exe(),
                "-v",
                "error",
                "-i",
                f"{name}.wav",
                "-b:a",
                "96k",
                f"{name}.{suffix}",
            ],
            check=True,
        )
    return f"{name}.{suffix}"


def test_left_right_distance_groups_and_formats(window):
    sources = {
        "left": ("wav", -2, 0, ""),
        "right": ("ogg", 2, 0, ""),
        "far": ("mp3", 0, -8, ""),
        "beyond": ("wav", 0, -101, ""),
        "quiet": ("wav", 0, -2, ', group = "voices"'),
    }
    scene = (
        f'resources.Audio = {{ music = "{tone("music", "ogg")}", volumes = {{ voices = 0.5, '
        f"music = 0.25 }} }}\n[entities.ears]\nCamera = {{}}\n"
    )
    for name, (suffix, x, z, extra) in sources.items():
        scene += (
            f"[entities.{name}]\nTransform.position = [{x}, 0, {z}]\n"
            f'Sound = {{ file = "{tone(name, suffix)}", loop = true{extra} }}\n'
        )
    code = f"def prepare(app):\n    play_sound(app.world, '{tone('once')}', (-4, 0, 0))"
    window.play(
        write("s.toml", scene),
        "--size",
        "64x64",
        code=code,
        SDL_AUDIODRIVER="disk",
        SDL_DISKAUDIOFILE="heard.raw",
    )
    window.until(lambda _: (window.folder / "heard.raw").stat().st_size > 4 * 44100 * 3)
    window.quit()
    heard = np.fromfile("heard.raw", "<i2").reshape(-1, 2)
    start = np.flatnonzero(heard.any(axis=1))[0] + 22050
    levels = np.abs(np.fft.rfft(heard[start : start + 44100], axis=0)) / 22050 / 4000
    near, away, centre = np.cos(0.15 * np.pi / 4), np.sin(0.15 * np.pi / 4), 0.5**0.5
    wanted = {
        "left": (near, away),
        "right": (away, near),
        "far": (centre / 4,) * 2,
        "beyond": (0, 0),
        "quiet": (centre / 2,) * 2,
        "music": (0.25, 0.25),
        "once": (near / 2, away / 2),
    }
    for name, gains in wanted.items():
        assert levels[PITCHES[name]] == pytest.approx(gains, abs=0.03), name


def test_with_no_device_it_warns_once_and_plays_on(window):
    window.play(write("s.toml", f'[entities.a]\nSound.file = "{tone("left")}"'), SDL_AUDIODRIVER="none-such")
    window.frames(10)
    window.quit()
    assert window.errors.count("no audio device") == 1
