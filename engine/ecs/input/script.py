"""Input scripts: which keys are held in which ticks."""

import math
from typing import Any

import numpy as np

from engine.ecs.files import PathLike, check_format, parse_toml, read_text
from engine.ecs.input.controls import control
from engine.ecs.input.frame import InputFrame
from engine.ecs.input.tables import keyed
from engine.errors import EngineError, require
from engine.maths import linear

MAX_TICK = 1 << 53


class InputScript:
    """A TOML file of `hold` entries. See docs/input.md."""

    def __init__(self, path: PathLike) -> None:
        document = parse_toml(read_text(path), path)
        where = str(path)
        entries = []
        try:
            document = keyed(document, ("format", "hold"), "an input script")
            holds = document.get("hold", [])
            require(
                isinstance(holds, list), "hold must be a list: hold = [{ ticks = [0, 60], keys = [...] }]"
            )
            for number, hold in enumerate(holds, 1):
                where = f"{path}: hold entry {number}"
                entries.append(_entry(hold))
        except EngineError as error:
            raise EngineError(f"{where}: {error}") from None
        check_format(document.get("format", 1), 1, path)
        self._ticks = np.array([entry[0] for entry in entries], np.int64).reshape(-1, 2)
        self._keys = [entry[1] for entry in entries]
        self._mouse = np.array([entry[2] for entry in entries], float).reshape(-1, 2)

    def frame(self, tick: int, screen: tuple[int, int]) -> InputFrame:
        now, before = self._active(tick), self._active(tick - 1)
        held, was = (frozenset(key for i in active for key in self._keys[i]) for active in (now, before))
        start, end = self._ticks.T
        x, y = (linear.matmul(np.clip(tick + 1 - start, 0, end - start), self._mouse)).tolist()
        dx, dy = self._mouse[now].sum(axis=0).tolist()
        wheel = float(("wheel up" in held) - ("wheel down" in held))
        pointer = (screen[0] / 2 + x, screen[1] / 2 + y)
        return InputFrame(
            dict.fromkeys(sorted(held), 1.0), held - was, was - held, (dx, dy), wheel, pointer, screen
        )

    def _active(self, tick: int) -> list[int]:
        return list(np.flatnonzero((self._ticks[:, 0] <= tick) & (tick < self._ticks[:, 1])))


def _entry(hold: Any) -> tuple[list[int], list[str], list[float]]:
    hold = keyed(hold, ("ticks", "keys", "mouse"), "an entry")
    ticks, keys, mouse = hold.get("ticks"), hold.get("keys", []), hold.get("mouse", [0, 0])
    require(
        _is_pair(ticks, (int,)) and 0 <= ticks[0] <= ticks[1] <= MAX_TICK,
        f"ticks must be [first, end], whole numbers with 0 <= first <= end, not {ticks!r}",
    )
    require(_is_pair(mouse, (int, float)), f"mouse must be [right, down] in pixels, not {mouse!r}")
    return ticks, [control(key) for key in (keys if isinstance(keys, list) else [keys])], mouse


def _is_pair(value: Any, types: tuple[type, ...]) -> bool:
    if not isinstance(value, list) or len(value) != 2:
        return False
    return all(type(part) in types and abs(part) <= MAX_TICK and math.isfinite(part) for part in value)
