"""The entity tree. Only the rows on screen cost anything, so it suits any size of world."""

from collections.abc import Container
from typing import Any

import numpy as np
from slimgui import imgui

from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.maths.vec import Array


class Tree:
    def __init__(self) -> None:
        self._search = ""
        self._open: set[int] = set()
        self._key: Any = None
        self._rows: Array = np.zeros((0, 2), np.int64)
        self._scroll_to: int | None = None

    def reveal(self, world: World, entity: int) -> None:
        self._scroll_to = entity
        while entity := world.parent_of(entity) or 0:
            self._open.add(entity)

    def draw(self, world: World, selected: Container[int | None]) -> int | None:
        """Returns the entity that has just been clicked, if any."""
        clicked = None
        imgui.set_next_item_width(-1)
        self._search = imgui.input_text_with_hint("##search", "name, id or component", self._search)[1]
        rows, step = self._listed(world), imgui.get_text_line_height_with_spacing()
        imgui.text(f"{len(world):,} in all" + (f", {len(rows):,} found" if self._search.strip() else ""))
        imgui.begin_child("rows")
        height, links, directory = (
            imgui.get_window_height(),
            internals(world).store.rows.links,
            internals(world).store.rows.directory,
        )
        for at in np.flatnonzero(rows[:, 0] == self._scroll_to).tolist() if self._scroll_to else ():
            imgui.set_scroll_y(max(0.0, at * step - height / 2))
        self._scroll_to, first = None, int(imgui.get_scroll_y() / step)
        for at, (entity, depth) in enumerate(rows[first : first + int(height / step) + 2].tolist(), first):
            imgui.set_cursor_pos((min(depth, 12) * 12.0, at * step))
            mark = (
                " "
                if not links.first_child[directory.row_of(entity)]
                else "-"
                if entity in self._open
                else "+"
            )
            if imgui.selectable(f"{mark}##open{entity}", size=(10, 0))[0]:
                self._open ^= {entity}
            imgui.same_line()
            clicked = entity if self.row(world, entity, entity in selected) else clicked
        imgui.set_cursor_pos((0, len(rows) * step))
        imgui.dummy((0, 0))
        imgui.end_child()
        return clicked

    def row(self, world: World, entity: int, is_selected: bool) -> bool:
        label = world.name_of(entity) or " ".join(type(c).__name__ for c in world.components(entity))
        return imgui.selectable(f"{entity} {label}###{entity}", is_selected)[0]

    def ordered(self, entities: Array) -> Array:
        """Those of one parent, as they are listed."""
        return entities

    def between(self, one: int, other: int) -> list[int]:
        """The rows from one entity's to another's."""
        at = np.flatnonzero(np.isin(self._rows[:, 0], (one, other)))
        return self._rows[at[0] : at[-1] + 1, 0].tolist() if len(at) else []

    def _listed(self, world: World) -> Array:
        """(entity, depth) for each row of the list."""
        store = internals(world).store
        key = self._search, frozenset(self._open), store.structure()
        if key != self._key:
            self._key, words = key, self._search.strip().casefold()
            living = store.rows.directory.living()
            top = self.ordered(
                self._found(world, words)
                if words
                else store.rows.ids[living[store.rows.tree.parent[living] == 0]]
            )
            self._rows = np.column_stack([top, np.zeros_like(top)])
            opened = np.flatnonzero(np.isin(top, list(self._open)))
            below = [self._below(world, entity) for entity in top[opened].tolist()]
            if any(below):
                self._rows = np.insert(
                    self._rows,
                    (opened + 1).repeat([len(b) for b in below]),
                    [r for b in below for r in b],
                    axis=0,
                )
        return self._rows

    def _found(self, world: World, words: str) -> Array:
        store = internals(world).store
        found = {entity for entity, name in store.names.items() if words in name.casefold()}
        found |= {int(words)} if words.isdecimal() and world.exists(int(words)) else set()
        tables = [table for cls, table in store.tables.items() if cls.__name__.casefold().startswith(words)]
        named = np.fromiter(found, np.int64, len(found))
        return np.unique(np.concatenate([named, *(store.members(table)[0] for table in tables)]))

    def _below(self, world: World, entity: int) -> list[tuple[int, int]]:
        rows, waiting = [], [(entity, 0)]
        while waiting:
            rows.append(waiting.pop())
            if rows[-1][0] in self._open:
                children = self.ordered(np.array(world.children_of(rows[-1][0]), np.int64)).tolist()
                waiting += [(child, rows[-1][1] + 1) for child in reversed(children)]
        return rows[1:]
