"""Someone to drive `rally`, with keys alone."""

import numpy as np

from game.rally.land import MARKS, ROAD


def keys_for(mark, position, forward, speed, pace=1.0):
    """Aim at the road ahead, and slow for its bends."""
    ahead = ROAD[(mark + np.array([round(7 + 0.35 * abs(speed)), 15, 35, 55])) % MARKS]
    aim, first, second = ahead[0] - position, ahead[2] - ahead[1], ahead[3] - ahead[2]

    def left(a, b):
        return np.arctan2(a[2] * b[0] - a[0] * b[2], a[0] * b[0] + a[2] * b[2])

    turn, bend = left(forward, aim), max(abs(left(first, second)), abs(left(forward, first)))
    wanted = pace * min(30, 15 / np.sqrt(bend + 0.05))
    return {"w": speed < wanted, "s": speed > wanted + 3, "a": turn > 0.035, "d": turn < -0.035}
