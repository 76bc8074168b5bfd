"""The state of one compilation: its code, its inputs, and the ways in which it can fail at run time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NoReturn, TypeAlias

from engine.compiler.code import FALSE, TRUE, Code, Reg, whole
from engine.compiler.deferred_effects import NOTE, Place, Site
from engine.compiler.inputs import Inputs
from engine.compiler.values import DeadEnd, DeferredCall, Value, lift, parts

Replacements: TypeAlias = Mapping[object, Callable[..., Value]]
"""For each function that can't be inlined, one that writes its code and takes the Translation first."""
MAX_SIZE = 64
"""The most numbers in a vector."""
NOWHERE = Reg("ptr", "@nowhere")
"""What a vector that is absent points to, so that copying it is harmless."""


class Translation(Code, ABC):
    """The function that it writes takes `%first`, `%end`, `%notes` and the inputs."""

    is_kernel: ClassVar[bool] = False
    """See `kernels.interpreter` for what that changes."""

    def __init__(self, root: Any, place: Place) -> None:
        super().__init__()
        self.declarations[NOWHERE.text] = (
            f"{NOWHERE.text} = private constant [{MAX_SIZE} x i64] zeroinitializer"
        )
        self.inputs = Inputs(root)
        self.sites: list[Site] = []
        self.place = place
        """The user's line that is being translated."""
        self.subject = whole(0)
        """What notes are about, and are sorted by."""
        self.give_up = self.stop = ""
        """The blocks that go on with the next subject, and that end the sweep."""
        self.width = 2
        """Words in a note."""

    @abstractmethod
    def call(self, function: Value, /, *arguments: Value, **keywords: Value) -> Value:
        """Write the code of a call."""

    @abstractmethod
    def portable(self, value: Value) -> Value:
        """See `Value.portable`."""

    def run(self, function: Callable[..., Any], *arguments: Value) -> Value:
        """`call`, for a function of the engine's."""
        return self.call(lift(function), *arguments)

    def note(self, action: Callable[..., object] | None, value: Value) -> None:
        value = self.portable(value)
        row = self.invoke("@note", "ptr", Reg("ptr", "%notes"), self.subject, whole(len(self.sites)))
        self.leave_unless(self.op("icmp ne", row, Reg("ptr", "null")), self.stop)
        self.sites.append(Site(action, value, self.place))
        for at, reg in enumerate(parts(value), 2):
            widen = {"i1": ("zext", "i64"), "float": ("fpext", "double")}.get(reg.type)
            self.store(self.cast(widen[0], reg, widen[1]) if widen else reg, row, at)
            self.width = max(self.width, at + 1)

    def fail(self, error: Value) -> NoReturn:
        """Raise what `error` gives, or whatever building it raises."""
        self.note(None, error)
        self.jump(self.give_up)
        raise DeadEnd

    def fail_if(self, condition: Reg, error: Value, *, fatal: bool = False, always: bool = False) -> None:
        """A `fatal` failure ends the whole sweep. A kernel checks only what is marked `always`."""
        if condition == TRUE:
            self.fail(error)
        if condition != FALSE:
            self.here, fine = self.branch(condition, rare=True)
            self.note(None, error)
            self.jump(self.stop if fatal else self.give_up)
            self.here = fine

    def check_index(self, is_outside: Reg, error: Value) -> None:
        self.fail_if(is_outside, error)

    def definitions(self) -> str:
        """The module's functions. Its entry takes the inputs as an array of words."""
        inputs = self.inputs.parameters
        own = "".join(f", {reg.type} {'noalias ' * (reg.type == 'ptr')}{reg.text}" for reg in inputs)
        return "\n".join(
            [
                NOTE.replace("WIDTH", str(self.width)) if self.sites else "",
                f"define internal void @body(i64 %first, i64 %end, ptr noalias %notes{own}) nounwind {{",
                self.body(),
                "}\ndefine void @entry(i64 %first, i64 %end, ptr %notes, ptr %words) nounwind {",
                *map(_unpacked, range(len(inputs)), inputs),
                f"call void @body(i64 %first, i64 %end, ptr %notes{''.join(f', {reg}' for reg in inputs)})",
                "ret void\n}",
            ]
        )


def _unpacked(k: int, reg: Reg) -> str:
    """A numpy array's first field, after those of every object, points to its data."""
    word = f"%at{k} = getelementptr i64, ptr %words, i64 {k}\n"
    if reg.type != "ptr":
        return f"{word}{reg.text} = load {reg.type}, ptr %at{k}"
    field = f"%field{k} = getelementptr i8, ptr %array{k}, i64 {object.__basicsize__}"
    return f"{word}%array{k} = load ptr, ptr %at{k}\n{field}\n{reg.text} = load ptr, ptr %field{k}"


def error(cls: type[Exception], message: str, *values: Value) -> DeferredCall:
    """An exception whose message has a {} for each value."""
    return DeferredCall(lambda *given: cls(message.format(*given)), values)
