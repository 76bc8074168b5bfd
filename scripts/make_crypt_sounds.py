"""Synthesises the sounds and music of `crypt`. Run it from the repository's root, with the video extra."""

from pathlib import Path

import numpy as np
from make_sounds import RATE, hiss, mix, muffled, random, sweep, times, tone, write_music

FOLDER = Path("assets/crypt/sounds")


def swell(signal):
    return signal * np.sin(np.linspace(0, np.pi, len(signal))) ** 2


def echoed(signal, seconds=0.3):
    """As it sounds in a stone room, which makes it so much longer."""
    room = hiss(seconds, 1500, 5 / seconds)
    wet = np.convolve(signal, room)
    return np.pad(signal, (0, len(room) - 1)) + 0.25 * wet * np.abs(signal).max() / np.abs(wet).max()


def metal(pitch, seconds, decay):
    t = times(seconds)
    partials = enumerate((1, 2.76, 4.07, 5.4), 1)
    return sum(np.sin(2 * np.pi * pitch * ratio * t) * np.exp(-decay * k * t) / k for k, ratio in partials)


def clatter(seconds, count):
    knocks = random.uniform((0, 500), (seconds - 0.06, 1500), (count, 2))
    return mix(seconds, *((at, (1.2 - at / seconds) * sweep(0.06, 2 * f, f, 200, 70)) for at, f in knocks))


def growl(seconds, pitch):
    t = times(seconds)
    frequency = pitch * (1 + 0.35 * np.sin(np.pi * t / seconds) + 0.3 * hiss(seconds, 40, 0))
    voice = muffled(np.cumsum(frequency) / RATE % 1 - 0.5, 700) * (1 + 0.6 * np.sin(2 * np.pi * 27 * t))
    return swell(voice + 0.3 * hiss(seconds, 900, 0))


def chime(*notes):
    return mix(0.11 * len(notes) + 1, *((0.11 * i, tone(note, 1, 5, 3)) for i, note in enumerate(notes)))


def vault():
    """Four slow chords in D minor, under a bell."""
    notes = []
    tune = (74, 77, 76, 69, 70, 74, 73, 69)
    for bar, chord in enumerate(((38, 50, 57, 65), (36, 48, 57, 64), (34, 50, 55, 62), (33, 49, 57, 64))):
        notes += [(5 * bar, swell(tone(note, 7.5, 0, 3))) for note in chord]
        notes += [(5 * bar + 1 + 2 * i, 0.6 * tone(tune[2 * bar + i], 3, 1.6, 2)) for i in range(2)]
    track = mix(20, *notes)
    return track + 0.35 * np.roll(track, round(0.75 * RATE))


def battle():
    """Eight quick bars in D minor: drums, a driving bass, and an organ."""
    beat = 60 / 144
    notes = []
    for bar, (root, third) in enumerate(
        ((38, 3), (38, 3), (34, 4), (33, 4), (38, 3), (41, 4), (43, 3), (45, 4))
    ):
        start = 4 * bar * beat
        for i, step in enumerate((0, 0, 12, 0, 0, 12, 7, 12)):
            notes.append((start + i * beat / 2, 0.45 * tone(root + step, beat / 2, 7, 7)))
        notes += [(start, 0.16 * tone(root + 24 + step, 4 * beat, 0.4, 4, 0.08)) for step in (0, third, 7)]
        notes += [(start + at * beat, sweep(0.4, 140, 50, 28, 10)) for at in (0, 1.5, 2, 3.5)]
        notes += [(start + at * beat, 0.4 * hiss(0.2, 2500, 22)) for at in (1, 3)]
    return mix(32 * beat, *notes)


def main():
    links = [(i * 0.07, 0.3 * metal(random.uniform(300, 420), 0.1, 30)) for i in range(18)]
    effects = {
        "step": hiss(0.09, 500, 55),
        "swish": swell(hiss(0.22, 2600, 0) - hiss(0.22, 500, 0)),
        "roll": swell(hiss(0.4, 450, 0)),
        "hit": sweep(0.2, 300, 90, 45, 24) + 0.8 * hiss(0.2, 2500, 40) + 0.5 * clatter(0.2, 4),
        "hurt": sweep(0.3, 220, 60, 22, 12) + 0.5 * hiss(0.3, 700, 20),
        "clang": metal(620, 0.6, 7),
        "slam": sweep(0.8, 110, 34, 12, 6) + 0.8 * hiss(0.8, 400, 7),
        "rattle": clatter(0.7, 22),
        "roar": growl(1.3, 70),
        "gate": mix(1.8, (0, swell(hiss(1.5, 160, 0))), *links, (1.3, sweep(0.5, 130, 50, 25, 10))),
        "drink": mix(0.5, *((0.15 * i, sweep(0.14, 160, 420 + 60 * i, 25, 20)) for i in range(3))),
        "found": chime(74, 78, 81, 86),
        "goal": chime(69, 74),
    }
    for name, signal in effects.items():
        write_music(FOLDER / f"{name}.ogg", echoed(signal))
    write_music(FOLDER / "vault.ogg", vault())
    write_music(FOLDER / "battle.ogg", battle())


if __name__ == "__main__":
    main()
