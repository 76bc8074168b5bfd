"""The hierarchy: each row's parent, and a linked list of its children.

The functions for one row run as Python on memoryviews, and compiled inside those for many.
"""

from typing import NamedTuple

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, Ints


class Tree(NamedTuple):
    """Rows by row, with 0 for none. `parent` is the fact, and the other three are an index of it."""

    parent: Ints
    first_child: Ints
    next_sibling: Ints
    previous_sibling: Ints


def link(tree: Tree, row: int, above: int) -> None:
    """Put a row that has no parent under `above`."""
    sibling = tree.first_child[above]
    tree.parent[row], tree.next_sibling[row], tree.previous_sibling[row] = above, sibling, 0
    tree.first_child[above] = row
    if sibling:
        tree.previous_sibling[sibling] = row


def unlink(tree: Tree, row: int) -> None:
    """Take a row that has a parent from under it."""
    before, after = tree.previous_sibling[row], tree.next_sibling[row]
    if before:
        tree.next_sibling[before] = after
    else:
        tree.first_child[tree.parent[row]] = after
    if after:
        tree.previous_sibling[after] = before
    tree.parent[row] = 0


def next_below(tree: Tree, row: int, root: int) -> int:
    """The row after `row` in a walk of `root` and its descendants, parents first; 0 at the end."""
    if tree.first_child[row]:
        return tree.first_child[row]  # type: ignore[no-any-return]
    while row != root and not tree.next_sibling[row]:
        row = tree.parent[row]
    return 0 if row == root else tree.next_sibling[row]


@kernel
def relink_many(tree: Tree, rows: Ints, parents: Ints) -> None:
    """Put each row under its new parent, or under none."""
    for i in range(len(rows)):
        if tree.parent[rows[i]]:
            unlink(tree, rows[i])
        if parents[i]:
            link(tree, rows[i], parents[i])


@kernel
def list_families(tree: Tree, roots: Ints, listed: Flags, out: Ints) -> int:
    """Write the roots and their descendants to `out`, each once, and count them. `listed` starts false."""
    count = 0
    for root in roots:
        if not listed[root]:
            listed[root], out[count] = True, root
            count += 1
    at = 0
    while at < count:
        child = tree.first_child[out[at]]
        while child:
            if not listed[child]:
                listed[child], out[count] = True, child
                count += 1
            child = tree.next_sibling[child]
        at += 1
    return count
