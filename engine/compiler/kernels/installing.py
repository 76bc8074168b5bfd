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
from engine.compiler.runtime.targets import CompileTarget, host_target, installed_targets
from engine.errors import require

_ENGINE = Path(__file__).parents[2]
_THIS_MODULE = "engine.compiler.kernels.installing"
_MOST_WORKERS = 8
_KERNEL_DECORATOR = re.compile(rb"^@kernel\b", re.MULTILINE)


def engine_kernels() -> list[Kernel]:
    """Imports each module of the engine that defines a kernel."""
    by_name: dict[str, Kernel] = {}
    for path in sorted(_ENGINE.rglob("*.py")):
        if not _KERNEL_DECORATOR.search(path.read_bytes()):
            continue
        module_name = ".".join(path.with_suffix("").relative_to(_ENGINE.parent).parts)
        for member in vars(importlib.import_module(module_name)).values():
            if isinstance(member, Kernel):
                by_name[member.name] = member
    return list(by_name.values())


def compile_kernels(targets: Sequence[CompileTarget], checks_bounds: bool) -> list[str]:
    """Compile those that are missing or out of date, side by side. Returns their names."""
    stale = []
    for kernel in engine_kernels():
        if not all(kernel.stored(target, checks_bounds) for target in targets):
            stale.append(kernel.name)

    command = [sys.executable, "-m", _THIS_MODULE]
    command += [f"--target={target.system}:{target.cpu}" for target in targets]
    if checks_bounds:
        command.append("--check-bounds")
    worker_count = min(os.cpu_count() or 1, _MOST_WORKERS, len(stale))
    commands = [command + stale[worker::worker_count] for worker in range(worker_count)]
    # These are plain processes, since a pool of multiprocessing's may hang under Wine.
    with ThreadPoolExecutor() as threads:
        for process in threads.map(_run, commands):
            require(not process.returncode, f"compiling the engine failed:\n{process.stderr}")
    return stale


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=_ENGINE.parent, input="", capture_output=True, text=True)


def _compile_one(name: str, targets: Sequence[CompileTarget], checks_bounds: bool) -> None:
    module, _, attribute = name.rpartition(".")
    kernel: Kernel = getattr(importlib.import_module(module), attribute)
    results = compile_kernel(kernel.__wrapped__, targets, checks_bounds)
    for target, compiled in zip(targets, results, strict=True):
        kernel.store(compiled, target, checks_bounds)


def _main() -> None:
    parser = argparse.ArgumentParser(description="Compile the kernels that are missing or out of date.")
    parser.add_argument("--all-processors", action="store_true", help="and not only for this one")
    parser.add_argument("--check-bounds", action="store_true", help="as the tests run them")
    parser.add_argument("--target", action="append", help="as SYSTEM:CPU, in place of this machine")
    parser.add_argument("kernels", nargs="*", help="compile just these, in this process")
    options = parser.parse_args()

    if options.target:
        targets = [CompileTarget(*text.split(":")) for text in options.target]
    elif options.all_processors:
        targets = installed_targets()
    else:
        targets = [host_target()]

    if options.kernels:
        for name in options.kernels:
            _compile_one(name, targets, options.check_bounds)
    elif compiled := compile_kernels(targets, options.check_bounds):
        print(f"Compiled {len(compiled)} kernels.")


if __name__ == "__main__":
    _main()
