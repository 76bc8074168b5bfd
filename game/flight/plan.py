"""Floor plans: text in which `#` is a building and `.` is street. Lines run along x, and cells along z."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine import EngineError

MAX_SIDE = 200
START = (8.0, 1.0, 2.0)


def read_plan(path: Path) -> NDArray[np.bool_]:
    """A grid that is True where a building stands."""
    rows: list[list[bool]] = []
    for number, line in enumerate(_read_text(path).splitlines(), 1):
        cells = line.rstrip()
        if not cells:
            continue
        for column, cell in enumerate(cells, 1):
            if cell not in "#.":
                raise EngineError(
                    f"{path}:{number}: unknown character {cell!r} in column {column}; use # or ."
                )
        if rows and len(cells) != len(rows[0]):
            raise EngineError(
                f"{path}:{number}: this line has {len(cells)} cells, but the first has {len(rows[0])}"
            )
        rows.append([cell == "#" for cell in cells])
    plan = np.array(rows, bool)
    if not rows or max(plan.shape) > MAX_SIDE or plan.all():
        raise EngineError(f"{path}: a floor plan needs some street, and is at most {MAX_SIDE} cells a side")
    return plan


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > 8 * MAX_SIDE**2:
            raise EngineError(f"{path}: a floor plan is at most {MAX_SIDE} cells a side")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise EngineError(f"{path}: can't read it: {error.strerror}") from None
    except UnicodeDecodeError:
        raise EngineError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None


def start_of(plan: NDArray[np.bool_]) -> tuple[float, float, float]:
    """START, if there is room to fly from there. Otherwise, the start of the longest street along z."""
    ahead_of_start = plan[7:9, 1:8]
    if ahead_of_start.shape == (2, 7) and not ahead_of_start.any():
        return START
    width, depth = plan.shape
    street_ahead = np.zeros((width, depth + 1), int)  # in cells, from each cell
    for z in reversed(range(depth)):
        street_ahead[:, z] = np.where(plan[:, z], 0, street_ahead[:, z + 1] + 1)
    start_x, start_z = np.unravel_index(street_ahead.argmax(), street_ahead.shape)
    margin = min(1.2, street_ahead.max() / 2)
    return float(start_x + 0.5), 1.0, float(start_z + margin)
