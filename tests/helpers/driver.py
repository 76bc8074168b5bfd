"""Someone to drive `rally`, with keys alone."""

import numpy as np

from engine import spline_point


def left_turn(first, second):
    """The angle from one direction to another, as seen from above."""
    return np.arctan2(
        first[2] * second[0] - first[0] * second[2], first[0] * second[0] + first[2] * second[2]
    )


def keys_for(world, metres, position, forward, speed, pace=1.0):
    """Which keys to hold, to aim at the road ahead and to slow for its bends."""
    ahead = np.array([7.3 + 0.36 * abs(speed), 16, 36, 57])
    aim, near, middle, far = spline_point(world, world.find("track"), metres + ahead)
    turn = left_turn(forward, aim - position)
    bend = max(abs(left_turn(middle - near, far - middle)), abs(left_turn(forward, middle - near)))
    best_speed = pace * min(30, 15 / np.sqrt(bend + 0.05))
    return {"w": speed < best_speed, "s": speed > best_speed + 3, "a": turn > 0.035, "d": turn < -0.035}
