"""The systems and processors that machine code is made for."""

import os
import sys
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.errors import EngineError, require_choice

X86_LEVELS = ("x86-64-v2", "x86-64-v3", "x86-64-v4")
"""Every processor since about 2011, those with AVX2, and those with AVX-512. All give the same bits."""


class Target(NamedTuple):
    system: str
    """As `sys.platform` names it."""
    cpu: str
    """One of X86_LEVELS, "arm64" or "wasm32"."""

    def __str__(self) -> str:
        return f"{self.system}-{self.cpu}"


@cache
def host_target() -> Target:
    """The best that this machine can run, unless ECLIPTIC_CPU names a lower level."""
    usable = _usable_cpus()
    cpu = os.environ.get("ECLIPTIC_CPU") or usable[-1]
    require_choice("ECLIPTIC_CPU", cpu, usable)
    return Target(sys.platform, cpu)


def installed_targets() -> list[Target]:
    """All that a wheel or a built game for this system may meet."""
    target = host_target()
    return [target._replace(cpu=cpu) for cpu in X86_LEVELS] if target.cpu in X86_LEVELS else [target]


def _usable_cpus() -> tuple[str, ...]:
    has = vars(np._core._multiarray_umath)["__cpu_features__"]  # type: ignore[attr-defined]
    if has.get("ASIMD"):
        return ("arm64",)
    if not has.get("SSE42"):
        raise EngineError("Ecliptic needs an arm64 processor, or an x86-64 one with SSE4.2")
    if not has.get("X86_V3", has["AVX2"] and has["FMA3"]):
        return X86_LEVELS[:1]
    return X86_LEVELS if has.get("X86_V4", has["AVX512_SKX"]) else X86_LEVELS[:2]
