"""`Others.nearest` with a filter, in compiled code. `tree_search` explains the words *block* and *mask*.

The filter is inlined, and is asked just what `neighbours.nearest_accepted` would ask it. But if asking can
have no effect, it is asked about a whole block at once. That takes a few vector instructions, and a block
in which none is wanted then needs no distances at all. If that would raise, the block is done again in the
slow way, since Python might never have asked about the one that raised.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from engine.compiler import comparisons, numbers
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.operators import flag, truth
from engine.compiler.phi import cases
from engine.compiler.translation import Translation
from engine.compiler.values import NONE, DeadEnd, Number, Tuple, Value
from engine.ecs.each.codegen.components import ComponentValue
from engine.maths import tree_search
from engine.maths.point_tree import NO_POINT
from engine.maths.tree_search import BLOCK_SIZE

if TYPE_CHECKING:
    from engine.ecs.each.codegen.others import OthersValue

NOBODY = Tuple(())
"""What a search excludes by default."""


class FilteredSearch:
    """Writes one search."""

    def __init__(
        self, builder: Translation, others: "OthersValue", sphere: list[Reg], where: Value, exclude: Value
    ) -> None:
        self._builder = builder
        self._others = others
        self._where = where
        self._exclude = exclude
        self._nodes = others.tree_nodes(builder)
        *self._point, self._radius = sphere
        self._best = builder.cell("double", tree_search.BEST_SIZE)

    def write(self) -> Reg:
        """Returns the answer's place, or NO_POINT."""
        builder = self._builder
        stack = builder.cell("i32", tree_search.STACK_SIZE)
        builder.store(Reg("i32", str(tree_search.NOT_STARTED)), stack)
        next_block = builder.block()
        end = builder.block()
        builder.jump(next_block)

        builder.here = next_block
        block = self._call_kernel("next_block", self._radius, self._best, stack)
        builder.leave_unless(builder.op("icmp ne", block, tree_search.NO_BLOCK), end)
        one_by_one = builder.block()
        if self._is_filter_pure(one_by_one):
            with builder.catching(one_by_one):
                self._ask_about_all(block, next_block)
        else:
            builder.jump(one_by_one)

        builder.here = one_by_one  # LLVM drops this if nothing leads here.
        self._ask_one_by_one(block, next_block)

        builder.here = end
        return builder.cast("fptosi", builder.load("double", self._best, tree_search.BEST_PLACE), "i64")

    def _is_filter_pure(self, handler: str) -> bool:
        """Whether it only reads, calculates and perhaps raises. Its code is written, read and dropped."""
        builder = self._builder
        before = builder.here
        trial = builder.block()
        builder.here = trial
        with builder.catching(handler), suppress(DeadEnd):
            self._ask(builder.new_reg("i64"))
        labels = list(builder.blocks)
        instructions = [each for label in labels[labels.index(trial) :] for each in builder.blocks[label]]
        builder.forget_from(trial)
        builder.here = before
        return not any(map(_may_have_effect, instructions))

    def _ask_about_all(self, block: Reg, next_block: str) -> None:
        builder = self._builder
        first_place = builder.op("mul", block, BLOCK_SIZE)
        places_left = builder.op("sub", self._others.count(builder), first_place)
        size = numbers.intrinsic(builder, "smin", places_left, whole(BLOCK_SIZE))
        counter = builder.cell("i64")
        wanted = builder.cell("i64")
        builder.store(whole(0), counter)
        builder.store(whole(0), wanted)
        next_bit = builder.block()
        done = builder.block()
        builder.jump(next_bit)

        builder.here = next_bit
        bit = builder.load("i64", counter)
        builder.leave_unless(builder.op("icmp slt", bit, size), done)
        with suppress(DeadEnd):  # The filter may raise on every path.
            is_wanted = builder.cast("zext", self._ask(builder.op("add", first_place, bit)), "i64")
            builder.store(
                builder.op("or", builder.load("i64", wanted), builder.op("shl", is_wanted, bit)), wanted
            )
            builder.store(builder.op("add", bit, 1), counter)
            builder.jump(next_bit)

        builder.here = done
        mask = builder.load("i64", wanted)
        builder.leave_unless(builder.op("icmp ne", mask, 0), next_block)
        own_index = self._others.index_of(builder, self._others.running_entity)
        self._call_kernel("accept", self._best, block, mask, own_index)
        builder.jump(next_block)

    def _ask_one_by_one(self, block: Reg, next_block: str) -> None:
        builder = self._builder
        unasked = builder.cell("i64")
        builder.store(self._call_kernel("contenders", self._best, block), unasked)
        next_bit = builder.block()
        builder.jump(next_bit)

        builder.here = next_bit
        mask = builder.load("i64", unasked)
        builder.leave_unless(builder.op("icmp ne", mask, 0), next_block)
        later_bits = builder.op("and", mask, builder.op("sub", mask, 1))
        builder.store(later_bits, unasked)
        bit = builder.pure("llvm.cttz.i64", "i64", mask, FALSE)
        place = builder.op("add", builder.op("mul", block, BLOCK_SIZE), bit)
        entity = builder.load("i64", self._others.array(builder, "entity_at_place"), place)
        is_another = builder.op("icmp ne", entity, self._others.running_entity)
        builder.leave_unless(is_another, next_bit, is_rare=True)
        with suppress(DeadEnd):  # The filter may raise on every path.
            builder.leave_unless(self._ask(place), next_bit)
            self._call_kernel("accept", self._best, block, builder.op("shl", whole(1), bit), whole(NO_POINT))
            contenders = self._call_kernel("contenders", self._best, block)
            builder.store(builder.op("and", later_bits, contenders), unasked)
            builder.jump(next_bit)

    def _ask(self, place: Reg) -> Reg:
        """Whether the entity at this place counts."""
        if self._exclude is NOBODY:
            return self._ask_filter(place)
        builder = self._builder
        entity = Number(builder.load("i64", self._others.array(builder, "entity_at_place"), place), int)
        is_excluded = truth(builder, comparisons.contains(builder, self._exclude, entity))
        branches = [lambda: flag(self._ask_filter(place)), lambda: flag(FALSE)]
        return truth(builder, cases(builder, builder.cast("zext", is_excluded, "i64"), branches))

    def _ask_filter(self, place: Reg) -> Reg:
        if self._where is NONE:
            return TRUE
        component = ComponentValue(place, self._others.storage)
        return truth(self._builder, self._builder.call(self._where, component))

    def _call_kernel(self, name: str, *arguments: Reg) -> Reg:
        function = self._others.kernel_pointer(self._builder, name)
        return self._builder.invoke(function, "i64", self._nodes, *self._point, *arguments)


def _may_have_effect(instruction: str) -> bool:
    """Printing and giving a command each make a call. LLVM's own functions here only calculate."""
    operation = instruction.rpartition(" = ")[2]
    if operation.startswith("call "):
        return " @llvm." not in operation
    return operation.startswith(("store ", "atomicrmw ", "cmpxchg "))
