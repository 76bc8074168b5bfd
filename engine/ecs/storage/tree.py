"""The hierarchy: each row's parent, and a linked list of its children.

The functions for one row run as Python on memoryviews, and compiled inside those for many.
"""

from typing import NamedTuple

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, Ints


class TreeLinks(NamedTuple):
    """Each array is indexed by row, and holds rows, with 0 for none.

    `parent` is the source of truth. The other three are an index of it.
    """

    parent: Ints
    first_child: Ints
    next_sibling: Ints
    previous_sibling: Ints


def link(tree: TreeLinks, row: int, parent: int) -> None:
    """Put a row that has no parent under `parent`."""
    sibling = tree.first_child[parent]
    tree.parent[row] = parent
    tree.next_sibling[row] = sibling
    tree.previous_sibling[row] = 0
    tree.first_child[parent] = row
    if sibling:
        tree.previous_sibling[sibling] = row


def unlink(tree: TreeLinks, row: int) -> None:
    """Detach a row from its parent. It must have one."""
    before = tree.previous_sibling[row]
    after = tree.next_sibling[row]
    if before:
        tree.next_sibling[before] = after
    else:
        tree.first_child[tree.parent[row]] = after
    if after:
        tree.previous_sibling[after] = before
    tree.parent[row] = 0


def next_below(tree: TreeLinks, row: int, root: int) -> int:
    """The row after `row` in a walk of `root` and its descendants, parents first; 0 at the end."""
    child: int = tree.first_child[row]
    if child:
        return child
    while row != root and not tree.next_sibling[row]:
        row = tree.parent[row]
    return 0 if row == root else tree.next_sibling[row]


@kernel
def relink_many(tree: TreeLinks, rows: Ints, parents: Ints) -> None:
    """Put each row under its new parent, or under none."""
    for i in range(len(rows)):
        if tree.parent[rows[i]]:
            unlink(tree, rows[i])
        if parents[i]:
            link(tree, rows[i], parents[i])


@kernel
def list_families(tree: TreeLinks, roots: Ints, listed: Flags, out: Ints) -> int:
    """Write the roots and their descendants to `out`, each once, and count them. `listed` starts false."""
    count = 0
    for root in roots:
        if not listed[root]:
            listed[root] = True
            out[count] = root
            count += 1
    visited = 0
    while visited < count:
        child = tree.first_child[out[visited]]
        while child:
            if not listed[child]:
                listed[child] = True
                out[count] = child
                count += 1
            child = tree.next_sibling[child]
        visited += 1
    return count
