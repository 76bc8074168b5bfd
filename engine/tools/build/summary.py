"""A few lines on what went into a build, and what didn't."""

from collections import defaultdict
from collections.abc import Iterable

from engine.tools.build.game import Game

_MOST_NAMES = 6


def summary_of(game: Game) -> list[str]:
    megabytes = sum(len(game.read(name)) for name in game.files) / 1e6
    lines = [f"{len(game.files)} of the game's files went in, {megabytes:.1f} MB: {listed(game.files)}"]
    by_reason = defaultdict(list)
    for name, reason in game.left_out.items():
        by_reason[reason].append(name)
    lines += [f"Left out, as {reason}: {listed(names)}" for reason, names in by_reason.items()]
    return lines


def listed(names: Iterable[str]) -> str:
    """A folder with several of them is named once, with their number."""
    by_top = defaultdict(list)
    for name in names:
        by_top[name.partition("/")[0]].append(name)
    shown = [own[0] if len(own) == 1 else f"{top}/ ({len(own)})" for top, own in by_top.items()]
    rest = f" and {len(shown) - _MOST_NAMES} more" if len(shown) > _MOST_NAMES else ""
    return ", ".join(shown[:_MOST_NAMES]) + rest
