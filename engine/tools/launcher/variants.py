"""Compiling, at build time, the variants of a system that play may need.

A system is compiled for the types of the values that it reads, so `rules.speed = 2` and then
`rules.speed *= 1.5` need two variants. The types that a number or a short vector may take can be listed,
each as one sample value. Those of a text or a list can't.
"""

import enum
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import TypeAlias

import numpy as np

from engine.compiler.inputs import InputOrigin
from engine.ecs.base_world import BaseWorld
from engine.ecs.each.codegen import code_cache
from engine.ecs.each.codegen.program import SystemProgram
from engine.ecs.each.codegen.translating import translate
from engine.ecs.each.run import MissingResource, Run
from engine.ecs.each.system import Each
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import is_built_in, shapes_of
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.tools.launcher.source_analysis import SourceAnalysis

_Samples: TypeAlias = tuple[object, ...]
"""One value of each type that an input may take. It is empty if the type never changes."""

_MOST_VARIANTS = 81
_WHOLE_NUMBERS = (1, np.int64(1))
_NUMBERS = (1, 1.0, np.float64(1))
_BOOLEANS = (True, np.True_)


def compile_variants(system: Each, world: BaseWorld, source: SourceAnalysis) -> str | None:
    """Returns None if that covers all that play may need. Otherwise it names the input in the way."""
    try:
        run = system.trial_run(world)
    except MissingResource:
        return "a resource that comes and goes, whose values the build couldn't look at"
    if run is None:
        return None

    # One variant may read an input that another doesn't reach, so this repeats until it finds no more.
    samples_by_input: dict[str, _Samples] = {}
    while True:
        known_count = len(samples_by_input)
        translations = _translate_each_combination(run, samples_by_input)
        for origin in _inputs_of(translations):
            samples = samples_by_input.get(origin.name) or _samples_of(origin, source)
            if samples is None:
                return f"{origin.name}, which may change in play to something that needs compiling"
            if samples:
                samples_by_input[origin.name] = samples
        if math.prod(map(len, samples_by_input.values())) > _MOST_VARIANTS:
            return f"so many numbers that change ({', '.join(samples_by_input)}) that one may need compiling"
        if len(samples_by_input) == known_count:
            break

    for program, text in translations:
        code_cache.compiled_entry(program.key, text)
    return None


def _translate_each_combination(
    run: Run, samples_by_input: dict[str, _Samples]
) -> list[tuple[SystemProgram, str]]:
    translations = []
    for values in product(*samples_by_input.values()):
        with suppress(EngineError):  # Play would meet the same error, with or without a compiler.
            translations.append(translate(run, dict(zip(samples_by_input, values, strict=True))))
    return translations


def _inputs_of(translations: list[tuple[SystemProgram, str]]) -> Iterator[InputOrigin]:
    for program, _ in translations:
        yield from program.inputs.sources


def _samples_of(origin: InputOrigin, source: SourceAnalysis) -> _Samples | None:
    """None if its types can't be listed.

    An input's name is its path, such as `rules.speed`. The compiler's own checks, and the items of a
    container, are covered by the input that they come from.
    """
    name = origin.name.rpartition(".")[2]
    is_item = origin.parent is not None and origin.parent.name == origin.name
    if is_item or not name.isidentifier():
        return ()
    owner = type(origin.parent.sample) if origin.parent else None
    is_engines_field = owner is not None and is_built_in(owner)
    if is_engines_field and "." not in origin.name:  # It is an answer from the Input resource.
        return ()

    value = origin.sample
    is_replaced = source.replaces(name, None if is_engines_field else owner)
    is_mutated = source.mutates(name)
    if isinstance(value, list | set | dict):
        return None if is_replaced or is_mutated or not value else ()
    may_change_type = is_replaced or (is_mutated and not isinstance(value, np.ndarray))
    if not may_change_type:
        return ()

    annotation = _annotation_of(owner, name)
    samples = _samples_like(value, annotation)
    may_be_none = value is None or source.sets_to_none(name) or (annotation and annotation.optional)
    if samples is not None and may_be_none:
        return (*samples, None)
    return samples


def _samples_like(value: object, annotation: Shape | None) -> _Samples | None:
    """Those that a value, or a field with this annotation, may change to. None if they can't be listed."""
    if annotation and annotation.kind in (kinds.VEC2, kinds.VEC3):
        width = annotation.kind.width
        return (*product(_NUMBERS, repeat=width), np.ones(width), [1.0] * width)
    if isinstance(value, enum.Enum):
        return (value,)
    if isinstance(value, bool | np.bool_):
        return _BOOLEANS
    is_declared_whole = annotation and (annotation.kind is kinds.ENTITY or annotation.cls is int)
    if is_declared_whole and not isinstance(value, float):
        return _WHOLE_NUMBERS
    if isinstance(value, int | float | np.number) or (annotation and annotation.cls is float):
        return _NUMBERS
    return None


def _annotation_of(owner: type | None, name: str) -> Shape | None:
    if owner is None:
        return None
    try:
        return shapes_of(owner).get(name)
    except Exception:  # An annotation is the game's own code, which Python need never have run.
        return None
