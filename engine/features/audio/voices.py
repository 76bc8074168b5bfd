"""The voices that are sounding, as one table of numbers, and the kernel that mixes them.

SDL calls the kernel from its own thread with no Python in between, so a slow frame makes no gap.
"""

import math

import numpy as np

from engine.kernels import FloatPointer, IntPointer, int16_at, kernel
from engine.plugin import SAMPLE_RATE

SLOTS = 128
"""The table has more rows than there are voices, since one that has lost its sound still has to die away."""
SILENT = 1e-5
"""A gain that can't be heard."""

_FIELDS = (
    "address",  # of its pairs of 16-bit samples
    "frames",  # how many pairs there are, or 0 if the voice is silent
    "loops",
    "position",  # in frames
    "step",  # how many of its frames go by in each frame of the output
    "left",  # the gain of each ear
    "right",
    "goal_step",  # those three glide to these, so that no change clicks
    "goal_left",
    "goal_right",
)
VOICE = np.dtype([(name, np.float64) for name in _FIELDS])
"""A row of the table. While all its gains are 0, a voice stands still."""

# SDL hands the kernel one bare pointer, so there a field is an offset from the start of its row.
_ADDRESS, _FRAMES, _LOOPS, _POSITION, _STEP, _LEFT, _RIGHT, _GOAL_STEP, _GOAL_LEFT, _GOAL_RIGHT = range(10)
_ROW_LENGTH = len(_FIELDS)
_BLOCK = 256
"""The kernel mixes this many frames at a time."""
_SUMS = SLOTS * _ROW_LENGTH
"""Where the table ends, and the sums of a block's left and right samples begin."""

_GLIDE = 1 / (0.006 * SAMPLE_RATE)
"""The share of the way to its goal that a value goes in each frame, for a time constant of 6 ms."""
_FULL_SCALE = 32767
_KNEE = 0.85
"""The share of full scale above which the mix is compressed."""


class VoiceTable:
    """The memory that the kernel works on."""

    def __init__(self) -> None:
        self.memory = np.zeros(_SUMS + 2 * _BLOCK)
        self.voices = self.memory[:_SUMS].view(VOICE)
        """A record for each slot."""
        self.goals = self.memory[:_SUMS].reshape(SLOTS, _ROW_LENGTH)[:, _GOAL_STEP:]
        """Each slot's three goals, to be set at once."""


@kernel
def mix(table: FloatPointer, out: IntPointer, size: int) -> None:
    """Fill `size` bytes with pairs of 16-bit samples. SDL's `size` has only 32 bits."""
    frames = (size & 0xFFFFFFFF) // 4
    for start in range(0, frames, _BLOCK):
        count = min(_BLOCK, frames - start)
        for k in range(2 * count):
            table[_SUMS + k] = 0.0
        for row in range(0, _SUMS, _ROW_LENGTH):
            gains = (
                table[row + _LEFT] + table[row + _RIGHT] + table[row + _GOAL_LEFT] + table[row + _GOAL_RIGHT]
            )
            if table[row + _FRAMES] and gains > SILENT:
                _add_voice(table, row, count)
        for k in range(count):
            left = _limited(table[_SUMS + 2 * k])
            right = _limited(table[_SUMS + 2 * k + 1])
            out[start + k] = left & 0xFFFF | right << 16


def _add_voice(table: FloatPointer, row: int, count: int) -> None:
    """Add the next `count` frames of one voice to the sums."""
    address = int(table[row + _ADDRESS])
    frames = int(table[row + _FRAMES])
    loops = table[row + _LOOPS] != 0
    position = table[row + _POSITION]
    step = table[row + _STEP]
    left = table[row + _LEFT]
    right = table[row + _RIGHT]
    for k in range(count):
        if position >= frames:
            if not loops:
                table[row + _FRAMES] = 0.0
                return
            position %= frames
        i = int(position)
        around = (
            _within(i - 1, frames, loops),
            i,
            _within(i + 1, frames, loops),
            _within(i + 2, frames, loops),
        )
        table[_SUMS + 2 * k] += _interpolated(address, around, 0, position - i) * left
        table[_SUMS + 2 * k + 1] += _interpolated(address, around, 1, position - i) * right
        position += step
        step += (table[row + _GOAL_STEP] - step) * _GLIDE
        left += (table[row + _GOAL_LEFT] - left) * _GLIDE
        right += (table[row + _GOAL_RIGHT] - right) * _GLIDE
    table[row + _POSITION] = position
    table[row + _STEP] = step
    table[row + _LEFT] = left
    table[row + _RIGHT] = right


def _within(index: int, frames: int, loops: bool) -> int:
    """A frame beyond either end is from the other end if the sound loops, and otherwise is the end itself."""
    if 0 <= index < frames:
        return index
    return index % frames if loops else min(max(index, 0), frames - 1)


def _interpolated(address: int, frames: tuple[int, int, int, int], ear: int, t: float) -> float:
    """A Catmull-Rom spline through four frames of one ear, at `t` of the way from the second to the third."""
    a = int16_at(address, 2 * frames[0] + ear)
    b = int16_at(address, 2 * frames[1] + ear)
    c = int16_at(address, 2 * frames[2] + ear)
    d = int16_at(address, 2 * frames[3] + ear)
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def _limited(value: float) -> int:
    """A sum as a 16-bit sample. Loud ones bend toward full scale, and don't clip."""
    size = abs(value) / _FULL_SCALE
    if size > _KNEE:
        bent = _KNEE + (1 - _KNEE) * math.tanh((size - _KNEE) / (1 - _KNEE))
        value = math.copysign(bent, value) * _FULL_SCALE
    return math.floor(value + 0.5)
