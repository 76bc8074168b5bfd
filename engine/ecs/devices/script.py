"""Input scripts: which keys are held in which ticks."""

import math
from typing import NamedTuple

import numpy as np

from engine.ecs.devices.controls import checked_control
from engine.ecs.devices.frame import InputFrame
from engine.ecs.devices.tables import checked_table
from engine.ecs.files import PathLike, check_format, parse_toml, read_text
from engine.errors import EngineError, require
from engine.maths import linear

MAX_TICK = 1 << 53
"""A float holds every whole number up to this one."""


class _Hold(NamedTuple):
    """One entry of a script."""

    ticks: list[int]
    """The first tick, and the one after the last."""
    keys: list[str]
    mouse: list[float]
    """Pixels that the mouse moves right and down in each of those ticks."""


class InputScript:
    """A TOML file of `hold` entries. See docs/input.md."""

    def __init__(self, path: PathLike) -> None:
        holds = _read_holds(path)
        self._starts, self._ends = np.array([hold.ticks for hold in holds], np.int64).reshape(-1, 2).T
        self._keys = [hold.keys for hold in holds]
        self._mouse = np.array([hold.mouse for hold in holds], float).reshape(-1, 2)

    def frame(self, tick: int, screen: tuple[int, int]) -> InputFrame:
        """The input of any tick. The pointer starts in the middle of the screen."""
        active = self._active_in(tick)
        held = self._keys_of(active)
        held_before = self._keys_of(self._active_in(tick - 1))
        ticks_so_far = np.clip(tick + 1 - self._starts, 0, self._ends - self._starts)
        x, y = linear.matmul(ticks_so_far, self._mouse).tolist()
        dx, dy = self._mouse[active].sum(axis=0).tolist()
        return InputFrame(
            values=dict.fromkeys(sorted(held), 1.0),
            pressed=held - held_before,
            released=held_before - held,
            motion=(dx, dy),
            wheel=float(("wheel up" in held) - ("wheel down" in held)),
            pointer=(screen[0] / 2 + x, screen[1] / 2 + y),
            screen=screen,
        )

    def _active_in(self, tick: int) -> list[int]:
        """The indices of the entries that cover a tick."""
        return list(np.flatnonzero((self._starts <= tick) & (tick < self._ends)))

    def _keys_of(self, entries: list[int]) -> frozenset[str]:
        return frozenset(key for index in entries for key in self._keys[index])


def _read_holds(path: PathLike) -> list[_Hold]:
    document = parse_toml(read_text(path), path)
    where = str(path)
    holds = []
    try:
        document = checked_table(document, ("format", "hold"), "an input script")
        entries = document.get("hold", [])
        require(isinstance(entries, list), "hold must be a list: hold = [{ ticks = [0, 60], keys = [...] }]")
        for number, entry in enumerate(entries, 1):
            where = f"{path}: hold entry {number}"
            holds.append(_parse_hold(entry))
    except EngineError as error:
        raise EngineError(f"{where}: {error}") from None
    check_format(document.get("format", 1), 1, path)
    return holds


def _parse_hold(entry: object) -> _Hold:
    table = checked_table(entry, ("ticks", "keys", "mouse"), "an entry")
    ticks = table.get("ticks")
    require(
        _is_pair(ticks, (int,)) and 0 <= table["ticks"][0] <= table["ticks"][1],
        f"ticks must be [first, end], whole numbers with 0 <= first <= end, not {ticks!r}",
    )
    mouse = table.get("mouse", [0, 0])
    require(_is_pair(mouse, (int, float)), f"mouse must be [right, down] in pixels, not {mouse!r}")
    keys = table.get("keys", [])
    if not isinstance(keys, list):
        keys = [keys]
    return _Hold(table["ticks"], [checked_control(key) for key in keys], mouse)


def _is_pair(value: object, types: tuple[type, ...]) -> bool:
    """Whether it is a list of two finite numbers of these types, neither beyond MAX_TICK."""
    if not isinstance(value, list) or len(value) != 2:
        return False
    return all(type(part) in types and abs(part) <= MAX_TICK and math.isfinite(part) for part in value)
