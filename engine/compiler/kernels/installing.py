"""Compiling every kernel of the engine. Installing it runs this, and so does a game's build.

python -m engine.compiler.kernels.installing [--all-processors] [--check-bounds]
"""

import argparse
import importlib
import os
import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from engine.compiler.kernels.compiling import compile_kernel
from engine.native import Kernel
from engine.native.targets import Target, host_target, installed_targets

_ENGINE = Path(__file__).parents[2]
_MOST_WORKERS = 8


def engine_kernels() -> list[Kernel]:
    found: dict[str, Kernel] = {}
    for path in sorted(_ENGINE.rglob("*.py")):
        if re.search(rb"^@kernel\b", path.read_bytes(), re.MULTILINE):
            module = importlib.import_module(".".join(path.with_suffix("").relative_to(_ENGINE.parent).parts))
            found |= {each.name: each for each in vars(module).values() if isinstance(each, Kernel)}
    return list(found.values())


def compile_kernels(targets: Sequence[Target], checks_bounds: bool) -> list[str]:
    """Returns the names of those that were missing or out of date."""
    stale = [
        kernel.name
        for kernel in engine_kernels()
        if not all(kernel.stored(target, checks_bounds) for target in targets)
    ]
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        list(pool.map(partial(_compile_one, targets, checks_bounds), stale))
    return stale


def _compile_one(targets: Sequence[Target], checks_bounds: bool, name: str) -> None:
    module, _, attribute = name.rpartition(".")
    kernel: Kernel = getattr(importlib.import_module(module), attribute)
    for target, compiled in zip(
        targets, compile_kernel(kernel.__wrapped__, targets, checks_bounds), strict=True
    ):
        kernel.store(compiled, target, checks_bounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compile the kernels that are missing or out of date.")
    parser.add_argument("--all-processors", action="store_true", help="and not only for this one")
    parser.add_argument("--check-bounds", action="store_true", help="as the tests run them")
    options = parser.parse_args()
    chosen = installed_targets() if options.all_processors else [host_target()]
    if done := compile_kernels(chosen, options.check_bounds):
        print(f"Compiled {len(done)} kernels.")
