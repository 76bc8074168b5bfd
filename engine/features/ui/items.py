"""What slots hold, and the event that moves it from one slot to another."""

from collections.abc import MutableSequence
from dataclasses import KW_ONLY, dataclass, replace

from engine import EngineError
from engine.plugin import Image, require, suggest


@dataclass(frozen=True)
class ItemType:
    """How one kind of item looks and behaves in `Ui.slots`."""

    picture: Image | None = None
    """Its icon. With none, a slot shows the item's name, translated if a catalogue has it."""
    tooltip: object = ""
    """Text that shows while its slot is hovered or has the focus."""
    _: KW_ONLY
    limit: int = 1
    """How many of it one slot holds."""
    tags: tuple[str, ...] = ()
    """What a slot may name in `accepts` to take it, such as "head"."""

    def __post_init__(self) -> None:
        is_whole = isinstance(self.limit, int) and self.limit > 0
        require(is_whole, f"an ItemType's limit is a whole number from 1, not {self.limit!r}")
        tags = (self.tags,) if isinstance(self.tags, str) else tuple(self.tags)
        object.__setattr__(self, "tags", tags)


@dataclass(frozen=True)
class ItemStack:
    """What one slot holds. An empty slot holds None. To change a stack, put another in its place."""

    item: str
    """The item's name, under which `Ui.slots` finds its ItemType."""
    count: int = 1
    """How many there are. A stack of 0 counts as an empty slot."""

    def __bool__(self) -> bool:
        return self.count > 0


@dataclass(frozen=True)
class SlotMove:
    """The event that `Ui.slots` sends as input when the player puts something down. A system applies it."""

    __message__ = True  # online, a player may send it

    source: str
    """The name of the slots that it comes from."""
    source_index: int
    """Its place among those."""
    target: str
    """The name of the slots that it goes to."""
    target_index: int
    """Its place among those."""
    stack: ItemStack
    """What moves, which may be only a part of what the source holds."""
    swapped: ItemStack | None = None
    """What the target held, if that goes to the source in exchange."""
    limit: int = 1
    """How many of the item one slot holds."""

    def apply(self, **slots: MutableSequence[ItemStack | None]) -> bool:
        """Make the move in some lists, each given by its name: `move.apply(bag=hero.bag, worn=hero.worn)`.

        If the slots have changed so that it no longer fits, it changes nothing and returns False.
        """
        for name in (self.source, self.target):
            if name not in slots:
                hint = suggest(name, slots) or f"; add {name}=... to the call"
                raise EngineError(f"SlotMove.apply was given no list named {name!r}{hint}")
        source = slots[self.source]
        target = slots[self.target]
        if not (_can_leave(self, source) and _can_arrive(self, target)):
            return False
        _leave(self, source)
        _arrive(self, target)
        return True


def preview(move: SlotMove, name: str, stacks: MutableSequence[ItemStack | None]) -> None:
    """Do as much of a move as concerns the slots of one name."""
    leaves = move.source == name
    arrives = move.target == name
    if (leaves and not _can_leave(move, stacks)) or (arrives and not _can_arrive(move, stacks)):
        return
    if leaves:
        _leave(move, stacks)
    if arrives:
        _arrive(move, stacks)


def _can_leave(move: SlotMove, source: MutableSequence[ItemStack | None]) -> bool:
    if not (move.stack and 0 <= move.source_index < len(source)):
        return False
    held = source[move.source_index]
    if move.swapped:
        return held == move.stack
    return held is not None and held.item == move.stack.item and held.count >= move.stack.count


def _can_arrive(move: SlotMove, target: MutableSequence[ItemStack | None]) -> bool:
    if not 0 <= move.target_index < len(target):
        return False
    held = target[move.target_index]
    if move.swapped:
        return held == move.swapped
    return not held or (held.item == move.stack.item and held.count + move.stack.count <= move.limit)


def _leave(move: SlotMove, source: MutableSequence[ItemStack | None]) -> None:
    held = source[move.source_index]
    assert held is not None
    source[move.source_index] = move.swapped or replace(held, count=held.count - move.stack.count) or None


def _arrive(move: SlotMove, target: MutableSequence[ItemStack | None]) -> None:
    held = target[move.target_index]
    if held and not move.swapped:
        target[move.target_index] = replace(held, count=held.count + move.stack.count)
    else:
        target[move.target_index] = move.stack
