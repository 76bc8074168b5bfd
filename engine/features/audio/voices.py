"""The voices that are sounding, as one table of numbers, and the kernel that mixes them.

SDL calls the kernel from its own thread with no Python in between, so a slow frame makes no gap.
"""

import math
from typing import Any

import numpy as np

from engine.compiler.runtime import int16_at, kernel
from engine.compiler.runtime.arrays import FloatPointer, IntPointer

RATE, SLOTS = 44100, 128
SAMPLES, FRAMES, LOOPS, POSITION, STEP, LEFT, RIGHT, GOAL_STEP, GOAL_LEFT, GOAL_RIGHT, LANES = range(11)
"""A voice has the address of its pairs of 16-bit samples, and how many. It is silent if that is 0. Its step
and gains glide to their goals, so no change clicks. While all its gains are 0, it stands still."""
_GLIDE = 1 / (0.006 * RATE)
_BLOCK, _SCRATCH = 256, SLOTS * LANES
SILENT = 1e-5
_KNEE = 0.85


def new_table() -> Any:
    """The whole memory for the kernel, and a view of it with a row for each voice."""
    memory = np.zeros(_SCRATCH + 2 * _BLOCK)
    return memory, memory[:_SCRATCH].reshape(SLOTS, LANES)


def _cubic(address: int, at: tuple[int, int, int, int], ear: int, t: float) -> float:
    a, b = int16_at(address, 2 * at[0] + ear), int16_at(address, 2 * at[1] + ear)
    c, d = int16_at(address, 2 * at[2] + ear), int16_at(address, 2 * at[3] + ear)
    return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))


def _within(index: int, frames: int, loops: bool) -> int:
    if 0 <= index < frames:
        return index
    return index % frames if loops else min(max(index, 0), frames - 1)


def _add_voice(table: Any, row: int, count: int) -> None:
    address, frames, loops = int(table[row + SAMPLES]), int(table[row + FRAMES]), table[row + LOOPS] != 0
    position, step, left, right = (
        table[row + POSITION],
        table[row + STEP],
        table[row + LEFT],
        table[row + RIGHT],
    )
    for k in range(count):
        if position >= frames:
            if not loops:
                table[row + FRAMES] = 0.0
                return
            position %= frames
        i = int(position)
        at = _within(i - 1, frames, loops), i, _within(i + 1, frames, loops), _within(i + 2, frames, loops)
        table[_SCRATCH + 2 * k] += _cubic(address, at, 0, position - i) * left
        table[_SCRATCH + 2 * k + 1] += _cubic(address, at, 1, position - i) * right
        position += step
        step += (table[row + GOAL_STEP] - step) * _GLIDE
        left += (table[row + GOAL_LEFT] - left) * _GLIDE
        right += (table[row + GOAL_RIGHT] - right) * _GLIDE
    table[row + POSITION], table[row + STEP], table[row + LEFT], table[row + RIGHT] = (
        position,
        step,
        left,
        right,
    )


def _limited(value: float) -> int:
    """Loud sums bend toward full scale, and don't clip."""
    size = abs(value) / 32767
    if size > _KNEE:
        value = math.copysign(_KNEE + (1 - _KNEE) * math.tanh((size - _KNEE) / (1 - _KNEE)), value) * 32767
    return math.floor(value + 0.5)


@kernel
def mix(table: FloatPointer, out: IntPointer, size: int) -> None:
    """Fill `size` bytes with pairs of 16-bit samples. SDL's `size` has only 32 bits."""
    frames = (size & 0xFFFFFFFF) // 4
    for start in range(0, frames, _BLOCK):
        count = min(_BLOCK, frames - start)
        for k in range(2 * count):
            table[_SCRATCH + k] = 0.0
        for row in range(0, _SCRATCH, LANES):
            gains = table[row + LEFT] + table[row + RIGHT] + table[row + GOAL_LEFT] + table[row + GOAL_RIGHT]
            if table[row + FRAMES] and gains > SILENT:
                _add_voice(table, row, count)
        for k in range(count):
            out[start + k] = (
                _limited(table[_SCRATCH + 2 * k]) & 0xFFFF | _limited(table[_SCRATCH + 2 * k + 1]) << 16
            )
