"""The systems and processors that machine code is made for."""

import os
import sys
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.errors import EngineError, require_choice

X86_LEVELS = ("x86-64-v2", "x86-64-v3", "x86-64-v4")
"""These are for every processor since about 2011, for AVX2, and for AVX-512. All give the same bits."""


class CompileTarget(NamedTuple):
    """An operating system and a kind of processor."""

    system: str
    """As `sys.platform` names it."""
    cpu: str
    """One of X86_LEVELS, "arm64" or "wasm32"."""

    def __str__(self) -> str:
        return f"{self.system}-{self.cpu}"


@cache
def host_target() -> CompileTarget:
    """The best target that this machine can run, unless ECLIPTIC_CPU names a lower level."""
    usable = _usable_cpus()
    cpu = os.environ.get("ECLIPTIC_CPU") or usable[-1]
    require_choice("ECLIPTIC_CPU", cpu, usable)
    return CompileTarget(sys.platform, cpu)


def installed_targets() -> list[CompileTarget]:
    """Every target that a wheel or a built game for this system may have to run on, oldest first."""
    target = host_target()
    if target.cpu not in X86_LEVELS:
        return [target]
    return [CompileTarget(target.system, cpu) for cpu in X86_LEVELS]


def _usable_cpus() -> tuple[str, ...]:
    """The kinds of processor whose code this machine can run, oldest first. numpy has already found out."""
    features = vars(np._core._multiarray_umath)["__cpu_features__"]  # type: ignore[attr-defined]
    if features.get("ASIMD"):
        return ("arm64",)
    if not features.get("SSE42"):
        raise EngineError("Ecliptic needs an arm64 processor, or an x86-64 one with SSE4.2")
    # Only newer versions of numpy name the levels themselves.
    if not features.get("X86_V3", features["AVX2"] and features["FMA3"]):
        return X86_LEVELS[:1]
    if not features.get("X86_V4", features["AVX512_SKX"]):
        return X86_LEVELS[:2]
    return X86_LEVELS
