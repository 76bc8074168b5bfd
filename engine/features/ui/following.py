"""Finding a control again after its screen has changed.

A screen's function gives its controls no ids. So each control gets a key from the text on it or near it, in
several ways, and a key that one control has in both layouts identifies that control.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import TypeAlias

from .lettering import Wording
from .widget import CONTROLS, Widget, controls_in, walk

_Keys: TypeAlias = dict[Widget, Hashable]
_Matches: TypeAlias = dict[Widget, Widget]
"""For some controls of the earlier layout, the same control in the later one."""


def successor_of(control: Widget, before: list[Widget], after: list[Widget], *, was_used: bool) -> Widget:
    """The control of the layout `after` that takes the place of one in the layout `before`.

    One that `was_used` a moment ago may have swapped its text with another, as "Equip" does with "Equipped".
    """
    earlier = controls_in(before)
    later = controls_in(after)
    names = [each.name for each in earlier]
    # This is the case in nearly every frame, and needs no keys.
    has_same_names = names == [each.name for each in later]
    if has_same_names and (names.count(control.name) == 1 or _outline(before) == _outline(after)):
        return later[control.number]

    has_same_count = len(earlier) == len(later)
    ways: list[Callable[[list[Widget]], _Keys]] = [_keys_by_labels_in_row, _keys_by_first_label_in_row]
    if not (has_same_count and was_used):
        ways += [_keys_by_label_above, _keys_by_text]
    all_matches = [_match(keys_of(before), keys_of(after)) for keys_of in ways]
    successor = _best_match(control, all_matches)
    if successor:
        return successor
    number = control.number
    if not has_same_count:
        number += _shift_of_nearest(earlier[:number], all_matches)
    return later[min(max(number, 0), len(later) - 1)]


def _outline(roots: list[Widget]) -> list[Hashable]:
    """All that any key depends on. If two layouts have the same, no control has moved."""
    return [
        (widget.kind, widget.text, widget.number, id(widget.picture), widget.columns, len(widget.children))
        for widget in walk(roots)
    ]


def _best_match(control: Widget, all_matches: list[_Matches]) -> Widget | None:
    return next((matches[control] for matches in all_matches if control in matches), None)


def _shift_of_nearest(controls_above: list[Widget], all_matches: list[_Matches]) -> int:
    """How many places the last of these controls that can be identified has moved."""
    for control in reversed(controls_above):
        successor = _best_match(control, all_matches)
        if successor:
            return successor.number - control.number
    return 0


def _match(before: _Keys, after: _Keys) -> _Matches:
    """Pair the controls whose key no other control has."""
    counts_before = Counter(before.values())
    counts_after = Counter(after.values())
    later_by_key = {key: control for control, key in after.items()}
    matches = {}
    for control, key in before.items():
        if counts_before[key] == counts_after[key] == 1:
            matches[control] = later_by_key[key]
    return matches


def _keys_by_labels_in_row(roots: list[Widget], most_labels: int | None = None) -> _Keys:
    """A control's place in its row, and the labels there."""
    keys: _Keys = {}
    for container in walk(roots):
        for row in container.rows():
            labels = tuple(widget.text for widget in row if widget.kind == "label" and widget.text)
            for place, widget in enumerate(row):
                if labels and widget.kind in CONTROLS:
                    keys[widget] = (widget.kind, place, labels[:most_labels])
    return keys


def _keys_by_first_label_in_row(roots: list[Widget]) -> _Keys:
    """The other labels may change, as a count of what is left in a shop does."""
    return _keys_by_labels_in_row(roots, most_labels=1)


def _keys_by_label_above(roots: list[Widget]) -> _Keys:
    keys: _Keys = {}
    label: Wording = ""
    for widget in walk(roots):
        if widget.kind == "label" and widget.text:
            label = widget.text
        elif widget.kind in CONTROLS:
            keys[widget] = (widget.kind, widget.text, label)
    return keys


def _keys_by_text(roots: list[Widget]) -> _Keys:
    return {control: (control.kind, control.text, id(control.picture)) for control in controls_in(roots)}
