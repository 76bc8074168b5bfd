"""What the player is carrying from one slot to another."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from .items import ItemStack, SlotMove, preview
from .slot_grid import ItemLook, SlotGrid, Stacks
from .widget import Point

_DRAG_PIXELS = 4
"""A press becomes a drag once the pointer has moved this far."""


@dataclass(frozen=True)
class Carried:
    """A stack that has been picked up. It stays in its slot until it is put down."""

    grid: SlotGrid
    index: int
    stack: ItemStack
    look: ItemLook
    is_dragged: bool
    """Whether the mouse holds it, as opposed to the keys or a pad."""


class Hand:
    """All screens share one, so that a drag may go from a screen to a HUD."""

    def __init__(self, send: Callable[[object], None], sent: Callable[[], Iterable[object]]) -> None:
        self._send = send
        self._sent = sent
        """It gives the events that no tick has had yet."""
        self.carried: Carried | None = None
        self._pressed_at: Point | None = None
        """The pixel where the mouse went down, until it has moved far enough for a drag."""

    @property
    def lifted(self) -> Carried | None:
        """What it carries, unless that may yet turn out to be a click."""
        return None if self._pressed_at else self.carried

    def as_shown(self, name: str, stacks: Sequence[ItemStack | None]) -> Stacks:
        """Some slots as they will be once a tick has applied the moves that were sent."""
        moves = [event for event in self._sent() if isinstance(event, SlotMove)]
        if not moves:
            return tuple(stacks)
        shown = list(stacks)
        for move in moves:
            preview(move, name, shown)
        return tuple(shown)

    def follow(self, grid: SlotGrid) -> None:
        """Call it with each grid that is shown. The game may have changed the slot that is being carried."""
        carried = self.carried
        if carried is None or carried.grid.name != grid.name:
            return
        stack = grid.stacks[carried.index] if carried.index < len(grid.stacks) else None
        if stack and stack.item == carried.stack.item and grid.is_movable:
            self.carried = replace(carried, grid=grid, stack=stack)
        else:
            self.cancel()

    def pick_up(self, grid: SlotGrid, index: int, pixel: Point | None = None) -> None:
        """With a `pixel`, it is the mouse that does so."""
        stack = grid.stacks[index]
        if stack and grid.is_movable:
            self.carried = Carried(grid, index, stack, grid.look_of(stack), is_dragged=pixel is not None)
            self._pressed_at = pixel

    def move_to(self, pixel: Point) -> None:
        if self._pressed_at and math.dist(pixel, self._pressed_at) >= _DRAG_PIXELS:
            self._pressed_at = None

    def is_from(self, grid: SlotGrid, index: int) -> bool:
        carried = self.carried
        return carried is not None and (carried.grid.name, carried.index) == (grid.name, index)

    def put_down(self, grid: SlotGrid, index: int, *, only_one: bool = False) -> bool:
        """Send the move, if the slot allows one. It goes on carrying whatever `only_one` leaves."""
        move = self._move_into(grid, index, only_one)
        if move is None:
            return False
        self._send(move)
        if not (only_one and self.carried and self.carried.stack.count > 1):
            self.cancel()
        return True

    def end_drag(self) -> None:
        """The mouse has let go, so what it still holds goes back."""
        if self.carried and self.carried.is_dragged:
            self.cancel()

    def cancel(self) -> None:
        self.carried = None
        self._pressed_at = None

    def _move_into(self, grid: SlotGrid, index: int, only_one: bool) -> SlotMove | None:
        carried = self.carried
        if carried is None or self.is_from(grid, index) or not grid.takes(index, carried.look):
            return None
        limit = carried.look.type.limit
        move = SlotMove(carried.grid.name, carried.index, grid.name, index, carried.stack, limit=limit)
        there = grid.stacks[index]
        if there and there.item != carried.stack.item:
            can_swap = not only_one and carried.grid.takes(carried.index, grid.look_of(there))
            return replace(move, swapped=there) if can_swap else None
        room = limit - there.count if there else limit
        count = min(1 if only_one else carried.stack.count, room)
        return replace(move, stack=replace(carried.stack, count=count)) if count > 0 else None
