"""Finding a control again after its screen has changed. A screen's function gives its controls no ids."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator

from engine.features.ui.layout import Node, rows_of

Marks = dict[Node, Hashable]


def follow(old: Node, before: list[Node], after: list[Node], *, was_used: bool) -> Node:
    """The control of the layout `after` that takes the place of `old` in the layout `before`.

    One that `was_used` a moment ago may have swapped its text with another, as "Equip" does with "Equipped".
    """
    earlier = controls_of(before)
    later = controls_of(after)
    assert old.number is not None
    is_as_long = len(earlier) == len(later)
    if is_as_long and [each.name for each in earlier] == [each.name for each in later]:
        is_unique = sum(each.name == old.name for each in earlier) == 1
        if is_unique:
            return later[old.number]
    tells: list[Callable[[list[Node]], Marks]] = [_by_row, _by_label]
    if not (is_as_long and was_used):
        tells += [_by_label_above, _by_text]
    matches = [_matching(tell(before), tell(after)) for tell in tells]
    for match in matches:
        if old in match:
            return match[old]
    number = old.number
    if not is_as_long:
        number += _shift(earlier[:number], matches)
    return later[min(max(number, 0), len(later) - 1)]


def controls_of(roots: list[Node]) -> list[Node]:
    """In the order of their numbers."""
    found = [node for root in roots for node in root.walk() if _is_control(node)]
    return sorted(found, key=lambda node: node.number or 0)


def _shift(above: list[Node], matches: list[dict[Node, Node]]) -> int:
    """How many places the nearest of these that can be told again has moved."""
    for node in reversed(above):
        for match in matches:
            if node in match:
                return (match[node].number or 0) - (node.number or 0)
    return 0


def _matching(before: Marks, after: Marks) -> dict[Node, Node]:
    """The pairs whose mark no other control has."""
    counts_before = Counter(before.values())
    counts_after = Counter(after.values())
    marked = {mark: node for node, mark in after.items()}
    return {
        node: marked[mark] for node, mark in before.items() if counts_before[mark] == counts_after[mark] == 1
    }


def _rows(roots: list[Node]) -> Iterator[list[Node]]:
    return (row for root in roots for node in root.walk() for row in rows_of(node))


def _is_control(node: Node) -> bool:
    return node.number is not None and node.kind != "scroll"


def _by_row(roots: list[Node]) -> Marks:
    """By its place in a row, and all the labels there."""
    return _marks_in_rows(roots, labels=None)


def _by_label(roots: list[Node]) -> Marks:
    """As `_by_row`, by the first label alone, since the others may count what is left."""
    return _marks_in_rows(roots, labels=1)


def _marks_in_rows(roots: list[Node], labels: int | None) -> Marks:
    marks: Marks = {}
    for row in _rows(roots):
        texts = tuple(each.text for each in row if each.kind == "label" and each.text)[:labels]
        if texts:
            marks |= {each: (each.kind, place, texts) for place, each in enumerate(row) if _is_control(each)}
    return marks


def _by_label_above(roots: list[Node]) -> Marks:
    marks: Marks = {}
    label = ""
    for node in (node for root in roots for node in root.walk()):
        if node.kind == "label" and node.text:
            label = node.text
        elif _is_control(node):
            marks[node] = (node.kind, node.text, label)
    return marks


def _by_text(roots: list[Node]) -> Marks:
    return {node: (node.kind, node.text, id(node.picture)) for node in controls_of(roots)}
