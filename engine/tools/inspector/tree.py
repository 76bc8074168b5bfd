"""The entity tree. Only the rows on screen are drawn, so it suits a world of any size."""

from collections.abc import Container

import numpy as np
from slimgui import imgui

from engine.ecs.base_world import internals
from engine.ecs.tables import entities_by_row, parents_by_row, row_of
from engine.ecs.world import World
from engine.maths.vec import Array

_INDENT_PIXELS = 12.0
_MAX_INDENTS = 12
_EXPANDER_WIDTH = 10


class EntityTree:
    """A searchable list of a world's entities. A subclass may replace `draw_label` and `sort_siblings`."""

    def __init__(self) -> None:
        self._search_text = ""
        self.expanded: set[int] = set()
        self._scroll_to: int | None = None
        self._entities: Array = np.zeros(0, np.int64)
        """The entity of each row of the list, whether it is on screen or not."""
        self._depths: Array = np.zeros(0, np.int64)
        self._listed_for: object = None
        """The search, the expanded rows and the world's structure when the list was last worked out."""

    def reveal(self, world: World, entity: int) -> None:
        """Expand an entity's ancestors, and scroll to it."""
        self._scroll_to = entity
        ancestor = world.parent_of(entity)
        while ancestor:
            self.expanded.add(ancestor)
            ancestor = world.parent_of(ancestor)

    def draw(self, world: World, selected: Container[int | None]) -> int | None:
        """Return the entity that has just been clicked, if any."""
        imgui.set_next_item_width(-1)
        _, self._search_text = imgui.input_text_with_hint(
            "##search", "name, id or component", self._search_text
        )
        self._update_list(world)
        summary = f"{len(world):,} in all"
        if self._search_text.strip():
            summary += f", {len(self._entities):,} found"
        imgui.text(summary)
        imgui.begin_child("rows")
        clicked = self._draw_visible_rows(world, selected)
        imgui.end_child()
        return clicked

    def draw_label(self, world: World, entity: int, is_selected: bool) -> bool:
        """Draw an entity's row after its expander, and return whether it has just been clicked."""
        label = world.name_of(entity)
        if not label:
            label = " ".join(type(component).__name__ for component in world.components(entity))
        was_clicked, _ = imgui.selectable(f"{entity} {label}###{entity}", is_selected)
        return was_clicked

    def sort_siblings(self, entities: Array) -> Array:
        """The children of one parent, or the roots, in the order in which they are listed."""
        return entities

    def entities_between(self, one: int, other: int) -> list[int]:
        """The entities from one's row to another's, both included."""
        ends = np.flatnonzero(np.isin(self._entities, (one, other)))
        if not len(ends):
            return []
        entities: list[int] = self._entities[ends[0] : ends[-1] + 1].tolist()
        return entities

    def _draw_visible_rows(self, world: World, selected: Container[int | None]) -> int | None:
        row_height = imgui.get_text_line_height_with_spacing()
        list_height = imgui.get_window_height()
        if self._scroll_to:
            for index in np.flatnonzero(self._entities == self._scroll_to).tolist():
                imgui.set_scroll_y(max(0.0, index * row_height - list_height / 2))
            self._scroll_to = None
        first = int(imgui.get_scroll_y() / row_height)
        end = min(first + int(list_height / row_height) + 2, len(self._entities))
        clicked = None
        for index in range(first, end):
            entity = int(self._entities[index])
            indents = min(int(self._depths[index]), _MAX_INDENTS)
            imgui.set_cursor_pos((indents * _INDENT_PIXELS, index * row_height))
            self._draw_expander(world, entity)
            imgui.same_line()
            if self.draw_label(world, entity, entity in selected):
                clicked = entity
        # An empty item after the last row gives the scroll bar its full range.
        imgui.set_cursor_pos((0, len(self._entities) * row_height))
        imgui.dummy((0, 0))
        return clicked

    def _draw_expander(self, world: World, entity: int) -> None:
        # `world.children_of` would list them all, and there may be many thousands.
        has_children = internals(world).store.rows.links.first_child[row_of(world, entity)]
        symbol = " "
        if has_children:
            symbol = "-" if entity in self.expanded else "+"
        was_clicked, _ = imgui.selectable(f"{symbol}##open{entity}", size=(_EXPANDER_WIDTH, 0))
        if was_clicked:
            self.expanded ^= {entity}

    def _update_list(self, world: World) -> None:
        state = (self._search_text, frozenset(self.expanded), internals(world).store.structure())
        if state == self._listed_for:
            return
        self._listed_for = state
        query = self._search_text.strip().casefold()
        top_level = self.sort_siblings(_search(world, query) if query else _roots(world))
        places = []
        descendants = []
        depths = []
        for index in np.flatnonzero(np.isin(top_level, list(self.expanded))).tolist():
            for entity, depth in self._shown_descendants(world, int(top_level[index])):
                places.append(index + 1)
                descendants.append(entity)
                depths.append(depth)
        self._entities = np.insert(top_level, places, descendants)
        self._depths = np.insert(np.zeros_like(top_level), places, depths)

    def _shown_descendants(self, world: World, root: int) -> list[tuple[int, int]]:
        """(entity, depth) for each row under an expanded one, from the top down."""
        rows = []
        stack = [(root, 0)]
        while stack:
            entity, depth = stack.pop()
            if entity != root:
                rows.append((entity, depth))
            if entity in self.expanded:
                children = self.sort_siblings(np.array(world.children_of(entity), np.int64)).tolist()
                stack += [(child, depth + 1) for child in reversed(children)]
        return rows


def _roots(world: World) -> Array:
    rows = internals(world).store.rows.directory.living()
    roots: Array = entities_by_row(world)[rows[parents_by_row(world)[rows] == 0]]
    return roots


def _search(world: World, query: str) -> Array:
    """The entities whose name contains the query, whose id it is, or with a component that starts so."""
    store = internals(world).store
    by_name_or_id = [entity for entity, name in store.names.items() if query in name.casefold()]
    if query.isdecimal() and world.exists(int(query)):
        by_name_or_id.append(int(query))
    matches = [np.array(by_name_or_id, np.int64)]
    for cls, table in store.tables.items():
        if cls.__name__.casefold().startswith(query):
            matches.append(store.members(table)[0])
    return np.unique(np.concatenate(matches))
