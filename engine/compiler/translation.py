"""The state of one compilation: its code, its inputs, and the ways in which it can fail at run time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar, NoReturn, TypeAlias

from engine.compiler.buffers import APPEND_FUNCTION
from engine.compiler.code import FALSE, NOWHERE, NULL, TRUE, FunctionBuilder, Reg, whole
from engine.compiler.deferred_effects import HEADER_WORDS, Place, Site, note_function
from engine.compiler.inputs import Inputs
from engine.compiler.values import DeadEnd, DeferredCall, PythonFunction, Value, lift, parts

Replacement: TypeAlias = Callable[..., Value]
"""It writes the code for a call. It takes the Translation, and then a Value for each argument."""
Replacements: TypeAlias = Mapping[object, Replacement]
"""The replacement for each function that can't be inlined."""

MAX_VECTOR_SIZE = 64


class Translation(FunctionBuilder, ABC):
    """Builds one compiled function. Every part of the compiler writes its code through one, as `builder`.

    For a system, the function takes `%first` and `%end`, which say what rows to run for, then `%notes`,
    which points to its `Buffers`, and then its inputs. The first buffer is for `deferred_effects`.
    """

    is_kernel: ClassVar[bool] = False
    """See `kernels.interpreter` for what this changes."""

    def __init__(self, root: object, place: Place) -> None:
        super().__init__()
        zeros = f"[{MAX_VECTOR_SIZE} x i64] zeroinitializer"
        self.declarations[NOWHERE.text] = f"{NOWHERE.text} = private constant {zeros}"
        self.inputs = Inputs(root)
        self.sites: list[Site] = []
        """Each point in the code that writes a note."""
        self.place = place
        """The user's line that is being translated."""
        self.subject = whole(0)
        """The id that notes are filed under and sorted by. In a system, it is the running entity's."""
        self.give_up = ""
        """The block that goes on with the next subject."""
        self.stop = ""
        """The block that returns, and so skips every subject that is left."""
        self.width = HEADER_WORDS
        """The count of words in the longest note."""
        self._instead_of_raising = ""
        self.addresses: dict[Value, Reg] = {}
        """Where each number was loaded from, so that a system can add to that place."""

    @abstractmethod
    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        """Write the code of a call."""

    @abstractmethod
    def portable(self, value: Value) -> Value:
        """`Value.portable`, for a value of any class."""

    def run(self, function: PythonFunction, *arguments: Value) -> Value:
        """Write the code of a call to one of the engine's own Python functions."""
        return self.call(lift(function), *arguments)

    def note(self, action: PythonFunction | None, value: Value) -> None:
        """Write the code that records a value, for Python to act on afterwards. See `Site`."""
        value = self.portable(value)
        self.declarations["append"] = APPEND_FUNCTION
        row = self.invoke("@note", "ptr", Reg("ptr", "%notes"), self.subject, whole(len(self.sites)))
        self.leave_unless(self.op("icmp ne", row, NULL), self.stop)
        self.sites.append(Site(action, value, self.place))
        for index, reg in enumerate(parts(value, Reg), HEADER_WORDS):
            self.store(self._as_word(reg), row, index)
            self.width = max(self.width, index + 1)

    def fail(self, exception: Value) -> NoReturn:
        """Write the code that raises an exception. If building it raises another, that one wins."""
        self._raise(exception, self.give_up)
        raise DeadEnd

    def fail_if(self, condition: Reg, exception: Value, *, fatal: bool = False, always: bool = False) -> None:
        """Write the code that raises an exception if the condition holds.

        A `fatal` failure skips every subject that is left. A kernel makes only the checks marked `always`.
        """
        if condition == TRUE:
            self.fail(exception)
        if condition == FALSE:
            return
        failed, passed = self.branch(condition, is_rare=True)
        self.here = failed
        self._raise(exception, self.stop if fatal else self.give_up)
        self.here = passed

    @contextmanager
    def catching(self, handler: str) -> Iterator[None]:
        """Where the code that is written meanwhile would raise, it jumps to the block `handler` instead."""
        before = self._instead_of_raising
        self._instead_of_raising = handler
        try:
            yield
        finally:
            self._instead_of_raising = before

    def _raise(self, exception: Value, next_block: str) -> None:
        if not self._instead_of_raising:
            self.note(None, exception)
        self.jump(self._instead_of_raising or next_block)

    def check_index(self, is_outside: Reg, exception: Value) -> None:
        """`fail_if`, for the checks that a kernel makes only when it is asked to check bounds."""
        self.fail_if(is_outside, exception)

    def definitions(self) -> str:
        """The module's functions. Its entry takes the inputs as an array of words, and passes them on."""
        inputs = self.inputs.parameters
        parameters = "".join(f", {_as_parameter(reg)}" for reg in inputs)
        arguments = "".join(f", {reg}" for reg in inputs)
        lines = [
            note_function(self.width) if self.sites else "",
            f"define internal void @body(i64 %first, i64 %end, ptr noalias %notes{parameters}) nounwind {{",
            self.body(),
            "}",
            "define void @entry(i64 %first, i64 %end, ptr %notes, ptr %words) nounwind {",
        ]
        for index, reg in enumerate(inputs):
            lines += _load_input(index, reg)
        lines += [f"call void @body(i64 %first, i64 %end, ptr %notes{arguments})", "ret void", "}"]
        return "\n".join(lines)

    def _as_word(self, reg: Reg) -> Reg:
        """Widen a register to 64 bits."""
        if reg.type == "i1":
            return self.cast("zext", reg, "i64")
        if reg.type == "float":
            return self.cast("fpext", reg, "double")
        return reg


def _as_parameter(reg: Reg) -> str:
    return f"ptr noalias {reg.text}" if reg.type == "ptr" else str(reg)


def _load_input(index: int, reg: Reg) -> list[str]:
    """The instructions that fill a register from one of the entry's words.

    For a pointer, the word is the address of a numpy array. Its first field, after the header that every
    Python object has, points to its data.
    """
    find_word = f"%at{index} = getelementptr i64, ptr %words, i64 {index}"
    if reg.type != "ptr":
        return [find_word, f"{reg.text} = load {reg.type}, ptr %at{index}"]
    return [
        find_word,
        f"%array{index} = load ptr, ptr %at{index}",
        f"%field{index} = getelementptr i8, ptr %array{index}, i64 {object.__basicsize__}",
        f"{reg.text} = load ptr, ptr %field{index}",
    ]


def error(cls: type[Exception], message: str, *values: Value) -> DeferredCall:
    """An exception to raise at run time. The message has a {} for each value."""
    return DeferredCall(lambda *objects: cls(message.format(*objects)), values)
