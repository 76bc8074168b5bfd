"""A grid of slots is one widget, however many it has. This is what it holds, and where each slot lies."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from engine import EngineError, Texture, tr
from engine.plugin import Box, resolve_texture, suggest

from .items import ItemStack, ItemType
from .lettering import Wording, wording_of

T = TypeVar("T")
Stacks: TypeAlias = tuple[ItemStack | None, ...]
SLOT_GAP = 0.1
"""The gap between two slots, as a share of a slot's side."""


class ItemLook(NamedTuple):
    """An item that is in a grid, with its picture as it is now, since a file may be reloaded."""

    name: str
    type: ItemType
    texture: Texture | None
    picture_shape: tuple[int, ...]
    title: Wording
    """Its name in the player's language, if it has no picture."""


class SlotGrid(NamedTuple):
    """All that a screen's function has said of some slots. Boxes are measured from the grid's corner."""

    name: str
    stacks: Stacks
    looks: tuple[ItemLook, ...]
    accepts: tuple[str, ...]
    """A tag for each slot, or none at all."""
    labels: tuple[Wording, ...]
    """One for each slot, or none at all."""
    columns: int
    side: float
    is_movable: bool

    @property
    def rows(self) -> int:
        return math.ceil(len(self.stacks) / self.columns)

    @property
    def pitch(self) -> float:
        """From one slot to the next."""
        return self.side * (1 + SLOT_GAP)

    @property
    def size(self) -> tuple[float, float]:
        gap = self.pitch - self.side
        return self.columns * self.pitch - gap, self.rows * self.pitch - gap

    def look_of(self, stack: ItemStack) -> ItemLook:
        return next(look for look in self.looks if look.name == stack.item)

    def takes(self, index: int, look: ItemLook) -> bool:
        """Whether the player may put an item in a slot."""
        tag = self.accepts[index] if self.accepts else ""
        return self.is_movable and (not tag or tag == look.name or tag in look.type.tags)

    def box_of(self, index: int) -> Box:
        row, column = divmod(index, self.columns)
        return column * self.pitch, row * self.pitch, self.side, self.side

    def index_at(self, x: float, y: float) -> int | None:
        """A gap belongs to the nearer slot. The unfilled end of the last row has none."""
        index = self._place_nearest(x, y)
        return index if index < len(self.stacks) else None

    def index_nearest(self, x: float, y: float) -> int:
        return min(self._place_nearest(x, y), len(self.stacks) - 1)

    def neighbor(self, index: int, dx: int, dy: int) -> int | None:
        """The slot that is one step on, or None at the grid's edge."""
        row, column = divmod(index, self.columns)
        if not (0 <= column + dx < self.columns and 0 <= row + dy < self.rows):
            return None
        neighbor = min(index + dx + dy * self.columns, len(self.stacks) - 1)
        return None if neighbor == index else neighbor

    def _place_nearest(self, x: float, y: float) -> int:
        half_gap = (self.pitch - self.side) / 2
        column = min(max(math.floor((x + half_gap) / self.pitch), 0), self.columns - 1)
        row = min(max(math.floor((y + half_gap) / self.pitch), 0), self.rows - 1)
        return row * self.columns + column


def looks_of(name: str, stacks: Stacks, items: Mapping[str, ItemType]) -> tuple[ItemLook, ...]:
    """One for each item in some slots. It raises if a slot holds anything that can't be shown."""
    try:
        used = {stack.item for stack in stacks if stack is not None and stack.count > 0}
    except (AttributeError, TypeError):
        wrong = next(stack for stack in stacks if not (stack is None or _is_sound(stack)))
        raise EngineError(f"each of the slots {name!r} holds an ItemStack or None, not {wrong!r}") from None
    looks = []
    for item in sorted(used):
        item_type = items.get(item)
        if not isinstance(item_type, ItemType):
            hint = suggest(item, items) if item_type is None else ""
            raise EngineError(f"the slots {name!r} hold {item!r}, for which `items` has no ItemType{hint}")
        if item_type.picture:
            texture = resolve_texture(item_type.picture)
            looks.append(ItemLook(item, item_type, texture, texture.pixels.shape, title=""))
        else:
            looks.append(ItemLook(item, item_type, None, (), title=wording_of(tr(item))))
    return tuple(looks)


def _is_sound(stack: object) -> bool:
    return isinstance(stack, ItemStack) and isinstance(stack.item, str) and isinstance(stack.count, int)


def one_for_each(what: str, values: str | Sequence[T], name: str, count: int) -> tuple[T | str, ...]:
    """An argument that is one string for all the slots, or else has a value for each."""
    if isinstance(values, str):
        return (values,) * count if values else ()
    if values and len(values) != count:
        raise EngineError(f"there are {count} slots {name!r}, but `{what}` has {len(values)} entries")
    return tuple(values)
