"""Following a value from tick to tick."""

import numpy as np


def trace(app, measure, ticks):
    """What `measure()` gives after each of so many ticks."""
    values = []
    for _ in range(ticks):
        app.step()
        values.append(measure())
    return np.array(values)
