"""What the engine needs to know about a translated system in order to run its machine code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.compiler.buffers import Words
from engine.compiler.deferred_effects import Site
from engine.compiler.inputs import InputOrigin, Inputs
from engine.ecs.each.sums import Destination, Undo, add_to_array, add_to_list, rows_of
from engine.ecs.storage.column_table import ColumnTable


class SumDestination(NamedTuple):
    """A `sums.Destination` whose holder is found in each run: an input's object, or else a table."""

    add: Callable[..., Undo]
    source: InputOrigin | None
    table: ColumnTable | None
    key: object

    @property
    def part(self) -> object:
        """Two destinations with one holder are the same if this is. An array's key is only its name."""
        return self.add if self.add in (add_to_array, add_to_list) else self.key


def buffer_places(destinations: list[SumDestination], _run: object) -> Words:
    """The buffer that each destination's records go to in this run. Buffer 0 is that of the notes.

    Two paths, such as `teams[0].score` and `teams[index].score`, may lead to one number. They then share the
    buffer of the first, so that their sums stay in the order of asking. So do lists that share a row. After
    each buffer's number comes what the destination must add to its flat indices there.
    """
    firsts: dict[tuple[int, object], int] = {}
    numbers = []
    for number, destination in enumerate(destinations, 1):
        holder = destination.source.latest if destination.source else destination.table
        numbers.append(firsts.setdefault((id(holder), destination.part), number))
    first_cells = [0] * len(destinations)
    for group in _lists_that_share_rows(destinations):
        for index, first_cell in group.first_cells.items():
            numbers[index] = min(group.first_cells) + 1
            first_cells[index] = first_cell
    return np.array([*zip(numbers, first_cells, strict=True)], np.int64).reshape(-1)


def present_destinations(destinations: list[SumDestination]) -> list[Destination]:
    """What each buffer's records go into in this run."""
    found = [
        Destination(add, source.latest if source else table, key) for add, source, table, key in destinations
    ]
    for group in _lists_that_share_rows(destinations):
        first = min(group.first_cells)
        found[first] = found[first]._replace(holder=group.rows)
    return found


class _JoinedLists(NamedTuple):
    """Lists that take sums as if they were one."""

    rows: list[list[object]]
    first_cells: dict[int, int]
    """By each list's index among the destinations, the flat index in `rows` of its first number."""


def _lists_that_share_rows(destinations: list[SumDestination]) -> list[_JoinedLists]:
    lists = {
        index: each.source.latest
        for index, each in enumerate(destinations)
        if each.add is add_to_list and each.source and isinstance(each.source.latest, list)
    }
    if len(set(map(id, lists.values()))) < 2:
        return []
    rows_by_index = {index: rows_of(items) for index, items in lists.items()}
    families: list[tuple[set[int], list[int]]] = []  # the ids of some rows, and the lists that hold them
    for index, rows in rows_by_index.items():
        row_ids = set(map(id, rows))
        indices = [index]
        for family in [family for family in families if not row_ids.isdisjoint(family[0])]:
            families.remove(family)
            row_ids |= family[0]
            indices += family[1]
        families.append((row_ids, indices))

    groups = []
    for _, indices in families:
        if len({id(lists[index]) for index in indices}) > 1:
            group = _JoinedLists([], {})
            for index in sorted(indices):
                group.first_cells[index] = sum(map(len, group.rows))
                group.rows.extend(rows_by_index[index])
            groups.append(group)
    return groups


class SystemProgram(NamedTuple):
    """The result of translating a system, apart from the code itself."""

    inputs: Inputs
    """The numbers and arrays that the code is given on each run."""
    key: str
    """A hash of the code's text, under which `code_cache` keeps the machine code."""
    sites: list[Site]
    """The places in the code that leave notes for Python: commands, prints and exceptions."""
    note_width: int
    """The number of 64-bit words in a note."""
    reads_parents: bool
    """Whether the code may read the pose of an entity's parent."""
    searched_classes: list[type]
    """The components whose Others it searches by distance."""
    sums: list[SumDestination]
    """What it adds to. Each has a buffer of its own."""
