"""A few lines on what went into a build, and what didn't."""

from collections import defaultdict
from collections.abc import Iterable

from engine.tools.build.project import GameProject

_MOST_NAMES = 6


def summary_of(game: GameProject) -> list[str]:
    megabytes = sum(len(game.read(name)) for name in game.files) / 1e6
    lines = [f"{len(game.files)} of the game's files went in, {megabytes:.1f} MB: {short_list(game.files)}"]
    by_reason = defaultdict(list)
    for name, reason in game.left_out.items():
        by_reason[reason].append(name)
    lines += [f"Left out, as {reason}: {short_list(names)}" for reason, names in by_reason.items()]
    return lines


def short_list(names: Iterable[str]) -> str:
    """The first few of some files. A folder with several of them is named once, with their number."""
    by_folder = defaultdict(list)
    for name in names:
        by_folder[name.partition("/")[0]].append(name)
    items = []
    for folder, files in by_folder.items():
        items.append(files[0] if len(files) == 1 else f"{folder}/ ({len(files)})")
    text = ", ".join(items[:_MOST_NAMES])
    if len(items) > _MOST_NAMES:
        text += f" and {len(items) - _MOST_NAMES} more"
    return text
