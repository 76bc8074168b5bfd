"""Compiling, at build time, the forms that a system may take later.

A system is compiled for the classes of the values that it reads, so `rules.speed = 2` and then
`rules.speed *= 1.5` need two forms. Those of numbers and short vectors can be listed.
Those of a text or a list can't.
"""

import enum
import math
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from engine.compiler.inputs import InputOrigin
from engine.ecs.base_world import BaseWorld
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.program import Program
from engine.ecs.each.codegen.translating import translate
from engine.ecs.each.run import Run, Unready
from engine.ecs.each.system import Each
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import is_built_in, shapes_of
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.tools.launcher.reading import GameCode

_MOST_FORMS = 81
_WHOLE_NUMBERS = (1, np.int64(1))
_NUMBERS = (1, 1.0, np.float64(1))
_TRUTHS = (True, np.True_)


def compile_other_forms(system: Each, world: BaseWorld, code: GameCode) -> str:
    """Returns what it reads that may take a form which was not compiled, if anything."""
    try:
        run = system.trial_run(world)
    except Unready:
        return "a resource that comes and goes, whose values the build couldn't look at"
    forms: dict[str, tuple[Any, ...]] = {}
    while run:  # one form may read something that another doesn't reach
        known = len(forms)
        translations = _translations(run, forms)
        for source in (each for program, _ in translations for each in program.inputs.sources):
            samples = forms.get(source.name) or _samples_of(source, code)
            if samples is None:
                return f"{source.name}, which may change in play to something that needs compiling"
            if samples:
                forms[source.name] = samples
        if math.prod(map(len, forms.values())) > _MOST_FORMS:
            return f"so many numbers that change ({', '.join(forms)}) that one may need compiling"
        if len(forms) == known:
            for program, text in translations:
                code_cache.compiled_entry(program.key, text)
            break
    return ""


def _translations(run: Run, forms: dict[str, tuple[Any, ...]]) -> list[tuple[Program, str]]:
    found = []
    for samples in product(*forms.values()):
        with suppress(EngineError):  # play would meet the same refusal, with or without a compiler
            found.append(translate(run, dict(zip(forms, samples, strict=True))))
    return found


def _samples_of(source: InputOrigin, code: GameCode) -> tuple[Any, ...] | None:
    """One of each class that it may take, or none if it has only one. None if they can't be listed.

    A source's name is its path, such as `rules.speed`. The compiler's own, and a container's items, are
    judged by what they come from.
    """
    name = source.name.rpartition(".")[2]
    if not name.isidentifier() or (source.parent and source.parent.name == source.name):
        return ()
    sample = source.sample
    owner = type(source.parent.sample) if source.parent else None
    if owner and is_built_in(owner) and "." not in source.name:  # an answer of Input's
        return ()
    is_replaced = code.replaces(name, None if owner is None or is_built_in(owner) else owner)
    if isinstance(sample, list | set | dict):
        return None if is_replaced or code.alters(name) or not sample else ()
    if not is_replaced and (isinstance(sample, np.ndarray) or not code.alters(name)):
        return ()
    return _samples_of_changing(sample, _annotation_of(owner, name), code.empties(name))


def _samples_of_changing(sample: Any, shape: Shape | None, is_emptied: bool) -> tuple[Any, ...] | None:
    absent = (None,) if sample is None or is_emptied or (shape and shape.optional) else ()
    if shape and shape.kind in (kinds.VEC2, kinds.VEC3):
        width = shape.kind.width
        return (*product(_NUMBERS, repeat=width), np.ones(width), [1.0] * width, *absent)
    if isinstance(sample, enum.Enum):
        return (sample, *absent)
    if isinstance(sample, bool | np.bool_):
        return (*_TRUTHS, *absent)
    if shape and (shape.kind is kinds.ENTITY or shape.cls is int) and not isinstance(sample, float):
        return (*_WHOLE_NUMBERS, *absent)
    if isinstance(sample, int | float | np.number) or (shape and shape.cls is float):
        return (*_NUMBERS, *absent)
    return None


def _annotation_of(owner: type | None, name: str) -> Shape | None:
    try:
        return shapes_of(owner).get(name) if owner else None
    except Exception:  # an annotation is the game's own code, which Python need never have run
        return None
