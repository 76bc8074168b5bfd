"""Writing one function in LLVM's assembly language."""

import hashlib
import struct
from collections.abc import Sequence
from typing import NamedTuple


class Reg(NamedTuple):
    """An operand: a register or a constant."""

    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


TRUE, FALSE = Reg("i1", "true"), Reg("i1", "false")
BRANCH_WEIGHTS = """!0 = !{!"branch_weights", i32 1, i32 100000}
!1 = !{!"branch_weights", i32 100000, i32 1}"""
"""The end of every module: the marks of a branch that is rarely taken, and of one that nearly always is."""


def whole(number: int) -> Reg:
    return Reg("i64", str(int(number)))


def real(number: float, kind: str = "double") -> Reg:
    return Reg(kind, "0x" + struct.pack(">d", number).hex())


def _operand(value: Reg | int) -> Reg:
    return value if isinstance(value, Reg) else whole(value)


def _aligned(alignment: int) -> str:
    """With 0, an address is taken to suit its type."""
    return f", align {alignment}" if alignment else ""


class Code:
    """Instructions go to the end of the block `here`, which may be any that has no jump yet."""

    def __init__(self) -> None:
        self.blocks: dict[str, list[str]] = {"start": []}
        self.here = "start"
        self.declarations: dict[str, str] = {}
        self.elementary_functions: dict[str, None] = {}
        """The names of those in `compiler.elementary` that it calls, whose code the module must hold too."""
        self._cells: list[str] = []
        self._count = 0

    def serial(self) -> int:
        """A number higher than any before."""
        self._count += 1
        return self._count

    def do(self, instruction: str) -> None:
        self.blocks[self.here].append(instruction)

    def value(self, kind: str, instruction: str) -> Reg:
        name = f"%v{self.serial()}"
        self.blocks[self.here].append(f"{name} = {instruction}")
        return Reg(kind, name)

    def op(self, name: str, a: Reg, b: Reg | int) -> Reg:
        """An operation, such as "fadd", or a comparison, such as "icmp slt"."""
        return self.value("i1" if " " in name else a.type, f"{name} {a}, {_operand(b).text}")

    def negated(self, condition: Reg) -> Reg:
        return {TRUE: FALSE, FALSE: TRUE}.get(condition) or self.op("xor", condition, TRUE)

    def cast(self, name: str, a: Reg, kind: str) -> Reg:
        return a if a.type == kind else self.value(kind, f"{name} {a} to {kind}")

    def select(self, condition: Reg, a: Reg, b: Reg) -> Reg:
        return a if a == b else self.value(a.type, f"select {condition}, {a}, {b}")

    def pure(self, name: str, kind: str, *arguments: Reg) -> Reg:
        """Call a function of LLVM's that has no effects."""
        kinds = ", ".join(each.type for each in arguments)
        self.declarations[name] = f"declare {kind} @{name}({kinds}) memory(none) nounwind willreturn"
        return self.invoke(f"@{name}", kind, *arguments)

    def elementary(self, name: str, *arguments: Reg) -> Reg:
        self.elementary_functions[name] = None
        return self.invoke(f"@ecliptic.{name}", "double", *arguments)

    def invoke(self, function: str, kind: str, *arguments: Reg) -> Reg:
        return self.value(kind, f"call {kind} {function}({', '.join(map(str, arguments))})")

    # Memory

    def cell(self, kind: str, count: int = 1) -> Reg:
        """Room on the stack. It is the same room each time that a loop comes here."""
        name = f"%v{self.serial()}"
        self._cells.append(f"{name} = alloca [{count} x {kind}], align 8")
        return Reg("ptr", name)

    def offset(self, kind: str, pointer: Reg, index: Reg | int) -> Reg:
        return self.value("ptr", f"getelementptr {kind}, {pointer}, {_operand(index)}") if index else pointer

    def constant_bytes(self, data: bytes) -> Reg:
        name = f"@bytes.{hashlib.blake2b(data, digest_size=8).hexdigest()}"
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.declarations[name] = f'{name} = private constant [{len(data)} x i8] c"{escaped}", align 16'
        return Reg("ptr", name)

    def load(self, kind: str, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> Reg:
        return self.value(kind, f"load {kind}, {self.offset(kind, pointer, index)}{_aligned(alignment)}")

    def store(self, value: Reg, pointer: Reg, index: Reg | int = 0, *, alignment: int = 0) -> None:
        self.do(f"store {value}, {self.offset(value.type, pointer, index)}{_aligned(alignment)}")

    def load_index(self, pointer: Reg, index: Reg | int = 0) -> Reg:
        """From an array of rows or slots, which are 32 bits wide."""
        return self.cast("zext", self.load("i32", pointer, index), "i64")

    # Blocks

    def block(self) -> str:
        label = f"b{self.serial()}"
        self.blocks[label] = []
        return label

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def branch(self, condition: Reg, *, rare: bool = False) -> tuple[str, str]:
        """End this block, and return the new ones for true and for false."""
        yes, no = self.block(), self.block()
        self.do(f"br {condition}, label %{yes}, label %{no}" + ", !prof !0" * rare)
        return yes, no

    def leave_unless(self, condition: Reg, label: str, *, is_rare: bool = False) -> None:
        stay = self.block()
        self.do(f"br {condition}, label %{stay}, label %{label}" + (", !prof !1" if is_rare else ""))
        self.here = stay

    def phi(self, label: str, incoming: Sequence[tuple[Reg, str]], result: Reg | None = None) -> Reg:
        """At the start of a block: whichever value belongs to the block that jumped there."""
        result = result or Reg(incoming[0][0].type, f"%v{self.serial()}")
        sources = ", ".join(f"[{value.text}, %{block}]" for value, block in incoming)
        self.blocks[label].insert(0, f"{result.text} = phi {result.type} {sources}")
        return result

    def forget_from(self, label: str) -> None:
        """Drop a block and all that were made after it."""
        while self.blocks.popitem()[0] != label:
            pass

    def body(self) -> str:
        blocks = (f"{label}:\n" + "\n".join(lines) for label, lines in self.blocks.items())
        return "\n".join(["cells:", *self._cells, "br label %start", *blocks])
