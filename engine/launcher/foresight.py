"""Compiling, at build time, the forms that a system may take later.

A system is compiled for the classes of the values that it reads, so `rules.speed = 2` and then
`rules.speed *= 1.5` need two forms. Those of numbers can be listed. Those of a text or a list can't.
"""

import enum
import math
import re
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from engine.compiled.machine import code_cache
from engine.compiled.machine.translating import translate
from engine.compiled.run import Run, Unready
from engine.compiled.system import Each
from engine.compiler.inputs import Source
from engine.core.world import BaseWorld
from engine.errors import EngineError
from engine.launcher.reading import GameCode
from engine.reflect import kinds
from engine.reflect.fields import is_built_in, shapes_of
from engine.reflect.shapes import Shape

_MOST_FORMS = 81
_WHOLE_NUMBERS = (1, np.int64(1))
_NUMBERS = (1, 1.0, np.float64(1))
_TRUTHS = (True, np.True_)


def compile_other_forms(system: Each, world: BaseWorld, code: GameCode) -> str:
    """Returns what it reads that may take a form which was not compiled, if anything."""
    try:
        run = system.trial_run(world)
        sources = translate(run)[0].inputs.sources if run else []
    except Unready:
        return "a resource that comes and goes, whose values the build couldn't look at"
    options = {each.name: _samples_of(each, code) for each in sources if _may_change(each, code)}
    for name, samples in options.items():
        if samples is None:
            return f"{name}, which may change in play to a text or a shape that needs compiling"
    forms = {name: samples for name, samples in options.items() if samples}
    if math.prod(map(len, forms.values())) > _MOST_FORMS:
        return f"so many numbers that change ({', '.join(forms)}) that one may need compiling"
    if run and forms:
        for samples in product(*forms.values()):
            _compile(run, dict(zip(forms, samples, strict=True)))
    return ""


def _compile(run: Run, pretended: dict[str, Any]) -> None:
    with suppress(EngineError):  # play would meet the same refusal, with or without a compiler
        program, text = translate(run, pretended)
        code_cache.compiled_entry(program.key, text)


def _may_change(source: Source, code: GameCode) -> bool:
    """A source's name is its path, such as `rules.limits[...]`. One with no name is the compiler's own."""
    if source.parent and source.name == source.parent.name:
        return False
    *owners, own = re.findall(r"\w+", source.name) or [""]
    is_the_engines = source.parent is not None and is_built_in(type(source.parent.sample))
    if not own or callable(source.sample) or (is_the_engines and not owners):
        return False
    return own in code.changed or not code.changed.isdisjoint(owners)


def _samples_of(source: Source, code: GameCode) -> tuple[Any, ...] | None:
    """One of each class that it may take, or none if it has only one. None if they can't be listed."""
    sample = source.sample
    own = source.name.rpartition(".")[2]
    shape = _annotation_of(source, own)
    absent = (None,) if sample is None or own in code.emptied or (shape and shape.optional) else ()
    if isinstance(sample, str | list | tuple | set | frozenset | dict) or source.name.endswith("]"):
        return None
    if isinstance(sample, enum.Enum):
        return (sample, *absent) if absent else ()
    if isinstance(sample, bool | np.bool_):
        return (*_TRUTHS, *absent)
    if shape and (shape.kind is kinds.ENTITY or shape.cls is int) and not isinstance(sample, float):
        return (*_WHOLE_NUMBERS, *absent)
    if isinstance(sample, int | float | np.number) or (shape and shape.cls is float):
        return (*_NUMBERS, *absent)
    return None if absent else ()


def _annotation_of(source: Source, name: str) -> Shape | None:
    with suppress(EngineError):
        return shapes_of(type(source.parent.sample)).get(name) if source.parent else None
    return None
