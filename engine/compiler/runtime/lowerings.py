"""How a higher layer tells the compiler what code to write for its own functions.

A lowering is a package that exports two tables. Each maps a Python function to a replacement that writes its
code, as in `compiler.library`:

- `REPLACEMENTS` applies to all compiled code.
- `UNCHECKED_REPLACEMENTS` applies only to kernels whose indices are not checked.

A lowering imports the compiler, so it is registered by name and imported only once something is compiled.
"""

import importlib.util
from functools import cache
from pathlib import Path
from types import ModuleType

from engine.compiler.runtime.build_id import sum_of_sources

_packages: list[str] = []


def register_lowering(package: str) -> None:
    """Call it before any kernel runs. An edit to any file of the package makes every kernel stale."""
    if package not in _packages:
        _packages.append(package)


def import_lowerings() -> list[ModuleType]:
    return [importlib.import_module(package) for package in _packages]


def lowering_checksums() -> list[int]:
    """A checksum of each lowering's source files. It imports none of them."""
    return [_checksum_of(package) for package in _packages]


@cache
def _checksum_of(package: str) -> int:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin, f"there is no package {package}"
    return sum_of_sources(Path(spec.origin).parent)
