"""The statements that can't be compiled, and what to tell the user about each."""

import dis
import inspect
from types import CodeType

from engine.compiler.values import UNCOMPILED, CompileError

_CANNOT = "a compiled system can't"
_SHARED_STATE = (
    "since entities run side by side; keep the value in a component, or emit an event with Commands"
)
COMPREHENSION_FORMS = (
    f"{_CANNOT} use this comprehension; give a generator or a list comprehension straight to "
    "sum, any, all, min, max or a for loop, or write next((...), default) or len([...]). "
    "To be kept as a list, it needs one `for`, no `if`, and a short, fixed length"
)
GENERATOR_NAME = "<genexpr>"
_SET_AND_DICT_NAMES = ("<setcomp>", "<dictcomp>")
SETS_OUTER_VARIABLE = (
    f"{_CANNOT} set an outer function's variable; "
    "return the value, keep it in a component, or emit an event with Commands"
)
_REASONS = {
    "STORE_GLOBAL": f"{_CANNOT} set a global, {_SHARED_STATE}",
    "IMPORT_NAME": f"{_CANNOT} import; move this to the top of the file",
    "LOAD_BUILD_CLASS": f"{_CANNOT} define a class; move it out of the function",
    "YIELD_VALUE": f"{_CANNOT} yield or await; keep a timer in a component",
    "BEFORE_WITH": f"{_CANNOT} use `with`; {UNCOMPILED}",
    "LOAD_SPECIAL": f"{_CANNOT} use `with`; {UNCOMPILED}",
    "PUSH_EXC_INFO": f"{_CANNOT} use `try`; check first with an if, or {UNCOMPILED}",
}
"""By the name of the instruction that gives the statement away. The first that applies is reported."""
UNKNOWN_STATEMENT = f"{_CANNOT} hold this kind of statement; write it more plainly, or {UNCOMPILED}"


class UnsupportedStatement(CompileError):
    """It is raised while bytecode is read, before any line is being translated, so it carries its line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def line_of(instruction: dis.Instruction) -> int:
    """Returns 0 for an instruction that belongs to no line."""
    if instruction.positions is None:
        return 0
    return instruction.positions.lineno or 0


def check_supported(code: CodeType, instructions: list[dis.Instruction]) -> None:
    """Raise UnsupportedStatement if the function holds a statement for which there is specific advice."""
    for instruction in instructions:
        argument = instruction.argval
        line = line_of(instruction) or code.co_firstlineno
        if isinstance(argument, CodeType) and argument.co_name in _SET_AND_DICT_NAMES:
            raise UnsupportedStatement(COMPREHENSION_FORMS, line)
        if instruction.opname in ("STORE_DEREF", "DELETE_DEREF") and argument in code.co_freevars:
            raise UnsupportedStatement(SETS_OUTER_VARIABLE, line)
    for name, reason in _REASONS.items():
        culprits = [instruction for instruction in instructions if instruction.opname == name]
        if not culprits or code.co_name == GENERATOR_NAME:
            continue
        if name == "PUSH_EXC_INFO":  # That is in the handler, but the message should point to the `try`.
            start = vars(dis.Bytecode(code))["exception_entries"][0].start
            culprits = [instruction for instruction in instructions if instruction.offset >= start]
        lines = filter(None, map(line_of, culprits))
        raise UnsupportedStatement(reason, next(lines, code.co_firstlineno))
    if code.co_flags & inspect.CO_VARKEYWORDS:
        reason = f"{_CANNOT} call a function with **keywords; name each one"
        raise UnsupportedStatement(reason, code.co_firstlineno)
