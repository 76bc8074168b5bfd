"""Synthesises the samples' sounds and music. Run it from the repository's root, with the video extra."""

import subprocess
import wave
from pathlib import Path

import imageio_ffmpeg
import numpy as np

RATE = 22050
random = np.random.default_rng(11)


def times(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def muffled(signal, cutoff):
    """A low-pass filter that wraps around, so a loop stays seamless."""
    frequencies = np.fft.rfftfreq(len(signal), 1 / RATE)
    return np.fft.irfft(np.fft.rfft(signal) / (1 + (frequencies / cutoff) ** 2), len(signal))


def tone(note, seconds, decay, harmonics=4, attack=0.005):
    t = times(seconds)
    frequency = 440 * 2 ** ((note - 69) / 12)
    wave_form = sum(np.sin(2 * np.pi * frequency * k * t) / k**1.3 for k in range(1, harmonics + 1))
    return wave_form * np.exp(-decay * t) * np.clip(t / attack, 0, 1) * np.clip((seconds - t) / 0.03, 0, 1)


def mix(seconds, *notes):
    """Notes of (start, signal). What runs past the end comes round to the start."""
    track = np.zeros(len(times(seconds)))
    for start, signal in notes:
        np.add.at(track, (round(start * RATE) + np.arange(len(signal))) % len(track), signal)
    return track


def sweep(seconds, high, low, speed, decay):
    t = times(seconds)
    return np.sin(2 * np.pi * np.cumsum(low + (high - low) * np.exp(-speed * t)) / RATE) * np.exp(-decay * t)


def hiss(seconds, cutoff, decay):
    noise = muffled(random.normal(size=len(times(seconds))), cutoff)
    return noise / np.abs(noise).max() * np.exp(-decay * times(seconds))


def music():
    """Sixteen bars in A minor at 112 beats a minute: pad, bass, arpeggio, drums, then a tune."""
    beat = 60 / 112
    notes = []
    chords = [(57, 60, 64), (53, 57, 60), (55, 60, 64), (55, 59, 62)] * 4
    tune = [76, 72, 74, 76, 77, 76, 72, 69, 72, 76, 79, 76, 74, 71, 74, 67]
    for bar, chord in enumerate(chords):
        start = bar * 4 * beat
        root = (45, 41, 48, 43)[bar % 4]
        notes += [(start, 0.12 * tone(note, 4 * beat, 0.3, 3, 0.5)) for note in chord]
        notes += [
            (start + i * beat / 2, 0.4 * tone(root - 12 * (i % 2 == 0), beat / 2, 6, 6)) for i in range(8)
        ]
        notes += [
            (start + i * beat / 4, 0.12 * tone(chord[(0, 1, 2, 1)[i % 4]] + 12, 0.3, 12)) for i in range(16)
        ]
        notes += [(start + i * beat, 0.7 * sweep(0.3, 150, 45, 30, 14)) for i in range(4)]
        notes += [(start + (i + 0.5) * beat, (0.07, 0.16)[i % 2] * hiss(0.15, 9000, 40)) for i in range(4)]
        notes += [
            (start + i * beat, 0.2 * tone(tune[bar % 4 * 4 + i], 1.4 * beat, 2, 3, 0.02))
            for i in range(4)
            if bar >= 8
        ]
    track = mix(64 * beat, *notes)
    return track + 0.25 * np.roll(track, round(0.75 * beat * RATE))


def war_drums():
    """Eight slow bars in D minor: a drone, drums, and a horn in the second half."""
    beat = 60 / 84
    notes = []
    tune = [62, 65, 64, 62, 69, 67, 65, 64]
    for bar, root in enumerate((38, 38, 34, 36) * 2):
        start = bar * 4 * beat
        notes += [(start, 0.3 * tone(root + step, 4.4 * beat, 0.25, 6, 0.8)) for step in (0, 7, 12)]
        for at, level in ((0, 1), (1.5, 0.5), (2, 0.8), (3, 0.4), (3.5, 0.6)):
            notes.append((start + at * beat, level * (sweep(0.7, 130, 52, 25, 7) + 0.3 * hiss(0.7, 500, 14))))
        notes += [(start + i * beat / 2, 0.08 * hiss(0.1, 5000, 45)) for i in range(8)]
        horn = (0.22 * tone(tune[bar % 4 * 2 + i], 2.1 * beat, 0.5, 6, 0.15) for i in range(2 * (bar >= 4)))
        notes += [(start + 2 * i * beat, each) for i, each in enumerate(horn)]
    track = mix(32 * beat, *notes)
    return track + 0.3 * np.roll(track, round(0.5 * beat * RATE))


def write_music(path, signal):
    write(plain := path.with_suffix(".wav"), signal)
    subprocess.run(
        [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", "-i", plain, "-q:a", "3", path], check=True
    )
    plain.unlink()


def siege(folder):
    write(folder / "twang.wav", sweep(0.22, 520, 130, 60, 26) + 0.5 * hiss(0.22, 3500, 45), 0.6)
    write(folder / "hit.wav", sweep(0.14, 260, 80, 50, 30) + 0.6 * hiss(0.14, 900, 50), 0.8)
    calls = ((0, 50, 0.7), (0.6, 57, 1.9))
    write(folder / "horn.wav", mix(2.6, *((at, tone(n, long, 0.5, 9, 0.12)) for at, n, long in calls)), 0.8)
    splinters = [(at, (1 - at) * hiss(0.2, 2500, 35)) for at in random.uniform(0, 0.7, 14)]
    write(folder / "crack.wav", mix(1.4, (0, 2 * sweep(1.4, 110, 35, 9, 4)), *splinters))
    pops = [(at, random.uniform(0.2, 1) * hiss(0.02, 6000, 250)) for at in random.uniform(0, 3, 50)]
    write(folder / "fire.wav", 0.5 * hiss(3, 300, 0) + mix(3, *pops), 0.7)
    t = times(1.2)
    shouts = [
        (at, muffled((f * t * (1 - 0.08 * t)) % 1 - 0.5, 750) * np.sin(t / 1.2 * np.pi) ** 2)
        for at, f in random.uniform((0, 110), (4, 260), (90, 2))
    ]
    write(folder / "roar.wav", mix(4, *shouts) + hiss(4, 600, 0))
    write_music(folder / "drums.ogg", war_drums())


def write(path, signal, level=1.0):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((signal / np.abs(signal).max() * 28000 * level).astype("<i2").tobytes())


def main():
    folder = Path("assets/flight")
    t = times(2)
    hum = sum(np.sin(2 * np.pi * f * t) / k for k, f in enumerate((55, 110.5, 165, 221, 880), 1))
    write(folder / "engine.wav", 0.25 * hum + hiss(2, 700, 0))
    write(folder / "shot.wav", sweep(0.2, 1900, 240, 22, 24) + 0.4 * hiss(0.2, 4000, 60))
    write(
        folder / "explosion.wav",
        hiss(1.5, 350, 3.5) + 0.5 * hiss(1.5, 3000, 12) + 0.7 * sweep(1.5, 120, 32, 7, 5),
    )
    write(
        folder / "win.wav",
        mix(1.6, *((0.12 * i, tone(note, 1, 4)) for i, note in enumerate((69, 73, 76, 81, 85)))),
    )
    write("examples/collector/ding.wav", mix(0.6, (0, tone(88, 0.1, 8, 2)), (0.07, tone(93, 0.5, 9, 2))))
    write("assets/move.wav", tone(84, 0.06, 60, 1), 0.15)
    write("assets/press.wav", mix(0.2, (0, tone(79, 0.08, 30, 2)), (0.05, tone(86, 0.14, 25, 2))), 0.3)
    write_music(folder / "music.ogg", music())
    firing = sum(np.sin(2 * np.pi * 24 * k * t + k * k) / k**0.8 * (1, 0.45)[k % 2] for k in range(2, 26))
    write("assets/rally/engine.wav", muffled(firing * (1 + 0.6 * hiss(2, 200, 0)), 700))
    write("assets/rally/gravel.wav", hiss(2, 1500, 0) * (1 + hiss(2, 30, 0)))
    write("assets/rally/knock.wav", sweep(0.3, 320, 110, 40, 22) + 0.8 * hiss(0.3, 1500, 35))
    write("assets/rally/beep.wav", tone(69, 0.35, 4))
    siege(Path("assets/siege"))


if __name__ == "__main__":
    main()
