"""Compiling before play, so that no frame waits for it.

Run as a program, it compiles every kernel into the cache.
"""

import importlib
import inspect
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType
from typing import Any

from engine.compiled.system import Each
from engine.core.schedule import Schedule
from engine.core.world import BaseWorld, internals
from engine.errors import EngineError
from engine.maths.jit import DEFERRED, KERNELS, is_cached, prepare

_ENGINE = Path(__file__).parent.parent


def warm_up(world: BaseWorld, schedule: Schedule, show: Callable[[float], object]) -> None:
    """Compile what this game needs, calling `show` with the share that is done. The rest go to a process."""
    names = names_in_use(world)
    for module in (module for module, users in DEFERRED.items() if names.intersection(users)):
        importlib.import_module(module)
    needed = [each for each, users in KERNELS.items() if not users or names.intersection(users)]
    cold = [each for each in needed if not is_cached(each)]
    helper = _start_helper(cold) if cold or not all(map(is_cached, KERNELS)) else None
    jobs = [partial(prepare, each) for each in needed]
    jobs += [partial(_prepare_system, e.system, world) for e in schedule if isinstance(e.system, Each)]
    for done, job in enumerate(jobs):
        if helper and cold:
            show(done / len(jobs))
        job()


def compile_everything(first: Iterable[str] = (), share: slice = slice(None)) -> None:
    for module in pkgutil.walk_packages([str(_ENGINE)], "engine."):
        if module.name.split(".")[1] not in ("cli", "build", "doctor", "editor", "inspector"):
            with suppress(ModuleNotFoundError):  # of a library that a built game does without
                importlib.import_module(module.name)
    named = {_name_of(each): each for each in KERNELS}
    for name in (*first, *named)[share]:
        prepare(named[name])


def _start_helper(cold: list[Any]) -> subprocess.Popen[bytes] | None:
    """It starts on the needed kernels from the far end, so with two cores the wait is halved."""
    with suppress(OSError):
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        path = {"PYTHONPATH": str(_ENGINE.parent)}
        command = [sys.executable, "-P", "-m", __name__, *map(_name_of, reversed(cold))]
        return subprocess.Popen(command, env=os.environ | path, **quiet)
    return None


def _name_of(kernel: Any) -> str:
    return f"{kernel.py_func.__module__}.{kernel.py_func.__name__}"


def _prepare_system(system: Each, world: BaseWorld) -> None:
    with suppress(EngineError):  # it may not be due to run yet, and its first run will say what is wrong
        system.prepare(world)


def names_in_use(world: BaseWorld) -> set[str]:
    """The world's components, and every name in the game's own modules and their functions."""
    inside = internals(world)
    names = {cls.__name__ for cls, table in inside.store.tables.items() if table.count}
    packages = {name.partition(".")[0] for name in inside.registry.modules} | {"__main__"}
    spaces = [vars(each) for name, each in list(sys.modules.items()) if name.partition(".")[0] in packages]
    for space in (*spaces, *inside.registry.modules.values()):
        own = [each for each in space.values() if getattr(each, "__module__", 0) == space["__name__"]]
        members = [
            member for each in own for member in (vars(each).values() if isinstance(each, type) else [each])
        ]
        names.update(space, *(_names_in(each.__code__) for each in members if inspect.isfunction(each)))
    return names


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


if __name__ == "__main__":
    compile_everything(sys.argv[1:])
