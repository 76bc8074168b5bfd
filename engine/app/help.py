"""The F1 help, made from the bindings."""

from collections.abc import Callable, Iterable

from engine.ecs.input.bindings import Binding
from engine.ecs.input.controls import label_of


def help_text(
    bindings: dict[str, Binding], hotkeys: Iterable[tuple[str, str]], printed_on: Callable[[str], str]
) -> str:
    """A line for each action and axis, with its keys as the player's layout labels them."""

    def listed(controls: Iterable[str], pad: bool) -> str:
        return ", ".join(label_of(printed_on(c)) for c in controls if c.startswith("pad ") == pad)

    def cell(sides: list[tuple[str, ...]], pad: bool) -> str:
        names = [text for text in (listed(side, pad) for side in sides) if text]
        if (
            len(names) == 2
            and (stick := names[0].rpartition(" ")[0]).endswith("stick")
            and names[1].startswith(stick)
        ):
            return stick
        return "  or  ".join(names) if "/" in names else "  /  ".join(names)

    labelled: dict[str, tuple[str, ...]] = {}
    for key, label in hotkeys:
        labelled[label] = (*labelled.get(label, ()), key)
    rows = [(name, [on] if off is None else [on, off]) for name, (on, off) in bindings.items()]
    rows += [(label, [keys]) for label, keys in labelled.items() if label]
    lines = (
        f"{name.replace('_', ' ').capitalize()}\t{cell(sides, False)}\t{cell(sides, True)}"
        for name, sides in rows
        if any(sides)
    )
    return "\n".join(["\tKeyboard and mouse\tGamepad", *(line.rstrip("\t") for line in lines)])
