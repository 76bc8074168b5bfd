"""Reading the sentence that stands under a field or a constant in its source. Python doesn't keep those."""

import ast
import inspect
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise


def field_descriptions(cls: type) -> dict[str, str]:
    """Those of a class's fields, and of the attributes that `__init__` sets. Its bases' are included."""
    descriptions: dict[str, str] = {}
    for owner in reversed(cls.__mro__[:-1]):
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(owner))).body[0]
        except (OSError, TypeError, SyntaxError):  # it was made by a call, or at a prompt
            continue
        if not isinstance(definition, ast.ClassDef):
            continue
        descriptions.update(described_names(definition.body))
        for member in definition.body:
            if isinstance(member, ast.FunctionDef) and member.name == "__init__":
                descriptions.update(described_names(member.body))
    return descriptions


def described_names(statements: Sequence[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each name that a statement assigns, if the next statement is a string, with that string."""
    for statement, following in pairwise(statements):
        match following:
            case ast.Expr(value=ast.Constant(value=str(text))):
                if name := _assigned_name(statement):
                    yield name, inspect.cleandoc(text)


def _assigned_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            match target:
                case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
                    return name
    return None
