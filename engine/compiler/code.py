"""Writing one function in LLVM's assembly language."""

import hashlib
import struct
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Reg(NamedTuple):
    """An operand of an instruction: a register or a constant."""

    type: str
    """Its LLVM type, such as "i64", "double" or "ptr"."""
    text: str
    """Its name, or the constant as LLVM spells it."""

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


TRUE = Reg("i1", "true")
FALSE = Reg("i1", "false")
NULL = Reg("ptr", "null")
NOWHERE = Reg("ptr", "@nowhere")
"""What an absent vector points to, so that copying it is harmless."""

BRANCH_WEIGHTS = """!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{!"branch_weights", i32 100000, i32 1}"""
"""Every module ends with this metadata, which the next two marks refer to."""
_RARELY_TRUE = ", !prof !0"
_RARELY_FALSE = ", !prof !1"


def whole(number: int) -> Reg:
    """A 64-bit integer constant."""
    return Reg("i64", str(int(number)))


def real(number: float, llvm_type: str = "double") -> Reg:
    """A floating-point constant. It is written as its bits, so nothing is rounded."""
    return Reg(llvm_type, "0x" + struct.pack(">d", number).hex())


def boolean(condition: object) -> Reg:
    """TRUE or FALSE."""
    return TRUE if condition else FALSE


def operand(value: Reg | int) -> Reg:
    """A register as it is, or a Python int as a constant."""
    return value if isinstance(value, Reg) else whole(value)


def _alignment_suffix(alignment: int) -> str:
    """With an alignment of 0, LLVM assumes that the address is aligned for its type."""
    return f", align {alignment}" if alignment else ""


class Access(NamedTuple):
    """A load or a store."""

    pointer: Reg
    is_store: bool


class FunctionBuilder:
    """The text of one function, as it is written.

    Instructions go to the end of the block named by `here`. That may be set to any block with no jump yet.
    """

    def __init__(self) -> None:
        self.blocks: dict[str, list[str]] = {"start": []}
        """The instructions of each block, by its label."""
        self.cells: list[Reg] = []
        """The address of each allocation on the stack, in order."""
        self.accesses: list[Access] = []
        """In the order in which they were written."""
        self.here = "start"
        self.declarations: dict[str, str] = {}
        """The external functions and the constants that the module must declare, by their names."""
        self.elementary_functions: dict[str, None] = {}
        """The functions of `compiler.elementary` that it calls, in order. The module must define them."""
        self._sources: dict[Reg, Sequence[Reg]] = {}
        self._stored_to: set[Reg] = set()
        self._stack_allocations: list[str] = []
        self._last_serial = 0

    def serial(self) -> int:
        """A number that is higher than any given before."""
        self._last_serial += 1
        return self._last_serial

    def new_reg(self, llvm_type: str) -> Reg:
        """A register that no instruction defines yet."""
        return Reg(llvm_type, f"%v{self.serial()}")

    def do(self, instruction: str) -> None:
        """Write an instruction that has no result."""
        self.blocks[self.here].append(instruction)

    def value(self, llvm_type: str, instruction: str) -> Reg:
        """Write an instruction, and return its result."""
        result = self.new_reg(llvm_type)
        self.blocks[self.here].append(f"{result.text} = {instruction}")
        return result

    def op(self, name: str, a: Reg, b: Reg | int) -> Reg:
        """Write a binary operation, such as "fadd", or a comparison, such as "icmp slt"."""
        is_comparison = " " in name
        return self.value("i1" if is_comparison else a.type, f"{name} {a}, {operand(b).text}")

    def negated(self, condition: Reg) -> Reg:
        if condition in (TRUE, FALSE):
            return boolean(condition == FALSE)
        return self.op("xor", condition, TRUE)

    def cast(self, name: str, source: Reg, llvm_type: str) -> Reg:
        """Write a conversion, such as "zext", unless the source has that type already."""
        if source.type == llvm_type:
            return source
        return self.value(llvm_type, f"{name} {source} to {llvm_type}")

    def select(self, condition: Reg, if_true: Reg, if_false: Reg) -> Reg:
        if if_true == if_false:
            return if_true
        result = self.value(if_true.type, f"select {condition}, {if_true}, {if_false}")
        return self._derived(result, [if_true, if_false])

    # Calls

    def pure(self, name: str, result_type: str, *arguments: Reg) -> Reg:
        """Call one of LLVM's intrinsics that has no side effects."""
        types = ", ".join(argument.type for argument in arguments)
        self.declarations[name] = f"declare {result_type} @{name}({types}) memory(none) nounwind willreturn"
        return self.invoke(f"@{name}", result_type, *arguments)

    def elementary(self, name: str, *arguments: Reg) -> Reg:
        """Call a function of `compiler.elementary`."""
        self.elementary_functions[name] = None
        return self.invoke(f"@ecliptic.{name}", "double", *arguments)

    def invoke(self, function: str, result_type: str, *arguments: Reg) -> Reg:
        """Call a function that has been declared, or one whose address is in a register."""
        return self.value(result_type, f"call {result_type} {function}({', '.join(map(str, arguments))})")

    # Memory

    def cell(self, llvm_type: str, count: int = 1) -> Reg:
        """Allocate room on the stack. It is the same room each time that a loop comes here."""
        pointer = self.new_reg("ptr")
        self.cells.append(pointer)
        self._stack_allocations.append(f"{pointer.text} = alloca [{count} x {llvm_type}], align 8")
        return pointer

    def offset(self, llvm_type: str, pointer: Reg, index: Reg | int) -> Reg:
        """The address of an item in an array of this type."""
        if index == 0:
            return pointer
        address = self.value("ptr", f"getelementptr {llvm_type}, {pointer}, {operand(index)}")
        return self._derived(address, [pointer])

    def base_of(self, pointer: Reg) -> Reg:
        """The start of the array that a pointer is in. If paths disagree, it is the pointer itself."""
        bases = self.bases_of([pointer])
        return bases.pop() if len(bases) == 1 else pointer

    def written_arrays(self) -> set[Reg]:
        """The start of each array that the code may store into."""
        return self.bases_of(self._stored_to)

    def bases_of(self, pointers: Iterable[Reg]) -> set[Reg]:
        seen = set(pointers)
        pending = list(seen)
        while pending:
            sources = set(self._sources.get(pending.pop(), ())) - seen
            seen |= sources
            pending += sources
        return seen - self._sources.keys() - {NOWHERE}

    def _derived(self, result: Reg, sources: Sequence[Reg]) -> Reg:
        """Record which pointers another was worked out from, and return it."""
        if result.type == "ptr":
            self._sources[result] = sources
        return result

    def constant_bytes(self, data: bytes) -> Reg:
        """The address of some read-only data, which the module holds once however often it is asked for."""
        name = f"@bytes.{hashlib.blake2b(data, digest_size=8).hexdigest()}"
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.declarations[name] = f'{name} = private constant [{len(data)} x i8] c"{escaped}", align 16'
        return Reg("ptr", name)

    def load(self, llvm_type: str, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> Reg:
        address = self.offset(llvm_type, pointer, index)
        self.accesses.append(Access(pointer, is_store=False))
        return self.value(llvm_type, f"load {llvm_type}, {address}{_alignment_suffix(alignment)}")

    def store(self, value: Reg, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> None:
        address = self.offset(value.type, pointer, index)
        self._stored_to.add(pointer)
        self.accesses.append(Access(pointer, is_store=True))
        self.do(f"store {value}, {address}{_alignment_suffix(alignment)}")

    def load_index(self, pointer: Reg, index: Reg | int = 0) -> Reg:
        """Load from an array of 32-bit indices, such as rows or slots, and widen the result to 64 bits."""
        return self.cast("zext", self.load("i32", pointer, index), "i64")

    # Blocks

    def block(self) -> str:
        """Add an empty block, and return its label."""
        label = f"b{self.serial()}"
        self.blocks[label] = []
        return label

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def branch(self, condition: Reg, *, is_rare: bool = False) -> tuple[str, str]:
        """End this block, and return new ones for true and for false. `is_rare` means seldom true."""
        if_true = self.block()
        if_false = self.block()
        weights = _RARELY_TRUE if is_rare else ""
        self.do(f"br {condition}, label %{if_true}, label %{if_false}{weights}")
        return if_true, if_false

    def leave_unless(self, condition: Reg, label: str, *, is_rare: bool = False) -> None:
        """Jump to `label` if the condition is false, and otherwise go on. `is_rare` means seldom false."""
        next_block = self.block()
        weights = _RARELY_FALSE if is_rare else ""
        self.do(f"br {condition}, label %{next_block}, label %{label}{weights}")
        self.here = next_block

    def phi(self, label: str, incoming: Sequence[tuple[Reg, str]], result: Reg | None = None) -> Reg:
        """Start a block with a phi. `incoming` pairs each value with the block that it comes from."""
        if result is None:
            first_value, _ = incoming[0]
            result = self.new_reg(first_value.type)
        sources = ", ".join(f"[{value.text}, %{block}]" for value, block in incoming)
        self.blocks[label].insert(0, f"{result.text} = phi {result.type} {sources}")
        return self._derived(result, [value for value, _ in incoming])

    def forget_from(self, label: str) -> None:
        """Drop a block, and all that were made after it."""
        while label in self.blocks:
            self.blocks.popitem()

    def body(self) -> str:
        """The text that goes between the function's braces."""
        blocks = [f"{label}:\n" + "\n".join(instructions) for label, instructions in self.blocks.items()]
        return "\n".join(["cells:", *self._stack_allocations, "br label %start", *blocks])
