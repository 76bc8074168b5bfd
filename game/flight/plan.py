"""Floor plans: text in which `#` is a building and `.` is street. Lines run along x, and cells along z."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine import EngineError

MAX_SIDE = 200
START = (8.0, 1.0, 2.0)


def read_plan(path: Path) -> NDArray[np.bool_]:
    """True where a building stands."""
    try:
        if path.stat().st_size > 8 * MAX_SIDE**2:
            raise EngineError(f"{path}: a floor plan is at most {MAX_SIDE} cells a side")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise EngineError(f"{path}: can't read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise EngineError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    lines = [(number, line.rstrip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    for number, line in lines:
        for column, cell in enumerate(line, 1):
            if cell not in "#.":
                raise EngineError(
                    f"{path}:{number}: unknown character {cell!r} in column {column}; use # or ."
                )
        if len(line) != len(lines[0][1]):
            raise EngineError(
                f"{path}:{number}: this line has {len(line)} cells, but the first has {len(lines[0][1])}"
            )
    plan = np.array([[cell == "#" for cell in line] for _, line in lines], bool)
    if not lines or max(plan.shape) > MAX_SIDE or plan.all():
        raise EngineError(f"{path}: a floor plan needs some street, and is at most {MAX_SIDE} cells a side")
    return plan


def start_of(plan: NDArray[np.bool_]) -> tuple[float, float, float]:
    """(8, 1, 2) where there is room to fly from there; otherwise the start of the longest street."""
    if plan[7:9, 1:8].shape == (2, 7) and not plan[7:9, 1:8].any():
        return START
    runs = np.zeros((plan.shape[0], plan.shape[1] + 1), int)
    for z in reversed(range(plan.shape[1])):
        runs[:, z] = np.where(plan[:, z], 0, runs[:, z + 1] + 1)
    x, start = np.unravel_index(runs.argmax(), runs.shape)
    return float(x + 0.5), 1.0, float(start + min(1.2, runs.max() / 2))
