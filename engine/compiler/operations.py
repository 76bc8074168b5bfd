"""The compiler's own small instruction set, which is the same for every version of Python."""

from typing import Literal, NamedTuple, TypeAlias

from engine.compiler.values import PythonObject

OperationKind: TypeAlias = Literal[
    # Variables
    "argument",  # The function's argument at position `detail`.
    "constant",  # The object `detail`.
    "copy",  # operands[0]
    "unset",  # What a deleted variable holds.
    "global",  # The global or builtin named `detail`.
    "closed_over",  # The outer function's variable at position `detail` in the closure.
    # Lambdas and inner functions
    "own_cell",  # The variable named `detail` itself, for an inner function to read later.
    "outer_cell",  # Likewise, the outer function's variable at position `detail` in the closure.
    "function",  # A new function with the code `detail`.
    "function_part",  # The function operands[0], with operands[1] as the part that `detail` names.
    # Operators. For the first four, `detail` is a function of the module `operator`.
    "unary",
    "binary",
    "in_place",
    "equality",  # ==, !=, `is` or `is not`
    "contains",  # operands[1] in operands[0]
    # Attributes and items
    "attribute",  # operands[0].detail
    "set_attribute",  # operands[0].detail = operands[1]
    "item",  # operands[0][operands[1]]
    "set_item",  # operands[0][operands[1]] = operands[2]
    "attribute_to_update",  # As "attribute", for the target of an "in_place" and then a "set_attribute".
    "item_to_update",  # As "item", for the target of an "in_place" and then a "set_item".
    "nth",  # operands[0][detail]
    "unpack",  # A tuple of the items of operands[0], which must have `detail` of them.
    # Literals
    "collect",  # The operands, as a container of the class `detail`.
    "constant_set",  # A set of the constants in `detail`, which Python loops over in that order.
    "dict",  # The operands are keys and values in turn.
    "extend",  # The list, set or dict operands[0], with the items of operands[1] added.
    # Calls
    "call",  # operands[0](*operands[1:]), where `detail` has the keywords of the last arguments.
    "starred_call",  # operands[0](*operands[1]), with **operands[2] if there is one.
    # Loops
    "iterate",  # iter(operands[0])
    "advance",  # A pair: the next item of the iterator operands[0], and whether there is one.
    # Comprehensions
    "list_comprehension",  # The blocks `detail`, run over operands[0]. The others are variables they read.
    "yield",  # operands[0] is the comprehension's next item.
    # Each block ends with one of these.
    "jump",  # To the block `detail`.
    "branch",  # To the block detail[0] if operands[0] is true, and otherwise to detail[1].
    "return",
    "raise",
]


class Operation(NamedTuple):
    """`target = kind(*operands)`, where the target and the operands are names of variables.

    The names of the compiler's own temporary variables start with a dollar sign.
    """

    kind: OperationKind
    target: str
    operands: tuple[str, ...]
    detail: PythonObject
    """Whatever else the kind of operation needs."""
    line: int
