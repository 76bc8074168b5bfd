"""Paths in compiled code, as in `commands.play_sound(SOUNDS / "shot.wav")`. Python does the joining."""

import operator
from functools import partial
from pathlib import PurePath

from engine.compiler.globals import InputObject, fetch
from engine.compiler.phi import for_each_option
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Const, DeferredCall, Value
from engine.ecs.each.codegen.pooled_fields import PooledValue


def is_path(value: Value) -> bool:
    if isinstance(value, DeferredCall):
        return value.function is operator.truediv
    return isinstance(value, InputObject) and isinstance(value.source.sample, PurePath)


def joined_path(builder: Translation, folder: Value, name: Value) -> Value:
    """`folder / name`. With a fixed name it is made before each run, so it may be assigned to a field."""
    return for_each_option(builder, name, partial(_joined_to_one, builder, folder))


def _joined_to_one(builder: Translation, folder: Value, name: Value) -> Value:
    is_fixed_text = isinstance(name, Const) and isinstance(name.value, str)
    if isinstance(folder, InputObject) and isinstance(name, Const) and is_fixed_text:
        text = name.value
        return fetch(builder, f"{folder} / {text!r}", folder.source, ("/", text), lambda path: path / text)
    if is_fixed_text or isinstance(name, DeferredCall | PooledValue | InputObject):
        return DeferredCall(operator.truediv, (folder, name))
    raise CompileError(f"a path is joined to a text, not to {name}; put str() around it")
