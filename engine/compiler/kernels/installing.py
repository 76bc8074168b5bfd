"""Compiling every kernel of the engine. Installing it runs this, and so does a game's build.

python -m engine.compiler.kernels.installing [--all-processors] [--check-bounds]
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from engine.compiler.kernels.compiling import compile_kernel
from engine.compiler.runtime import Kernel
from engine.compiler.runtime.targets import Target, host_target, installed_targets
from engine.errors import require

_ENGINE = Path(__file__).parents[2]
_MODULE = "engine.compiler.kernels.installing"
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
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(stale))
    options = [f"--target={each.system}:{each.cpu}" for each in targets] + ["--check-bounds"] * checks_bounds
    # Plain processes, since a pool of multiprocessing's may hang under Wine.
    commands = [[sys.executable, "-m", _MODULE, *options, *stale[first::workers]] for first in range(workers)]
    with ThreadPoolExecutor() as threads:
        for done in threads.map(_run, commands):
            require(not done.returncode, f"compiling the engine failed:\n{done.stderr}")
    return stale


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=_ENGINE.parent, input="", capture_output=True, text=True)


def _compile_one(targets: Sequence[Target], checks_bounds: bool, name: str) -> None:
    module, _, attribute = name.rpartition(".")
    kernel: Kernel = getattr(importlib.import_module(module), attribute)
    results = compile_kernel(kernel.__wrapped__, targets, checks_bounds)
    for target, compiled in zip(targets, results, strict=True):
        kernel.store(compiled, target, checks_bounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compile the kernels that are missing or out of date.")
    parser.add_argument("--all-processors", action="store_true", help="and not only for this one")
    parser.add_argument("--check-bounds", action="store_true", help="as the tests run them")
    parser.add_argument("--target", action="append", help="as SYSTEM:CPU, in place of this machine")
    parser.add_argument("kernels", nargs="*", help="compile just these, in this process")
    given = parser.parse_args()
    chosen = [Target(*each.split(":")) for each in given.target or ()]
    chosen = chosen or (installed_targets() if given.all_processors else [host_target()])
    for each in given.kernels:
        _compile_one(chosen, given.check_bounds, each)
    if not given.kernels and (compiled_now := compile_kernels(chosen, given.check_bounds)):
        print(f"Compiled {len(compiled_now)} kernels.")
