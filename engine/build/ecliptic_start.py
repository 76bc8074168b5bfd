"""The first code that a built game runs. It is copied to the build's `runtime` folder, and not imported."""

import os
import sys
from pathlib import Path
from typing import Any


class Locator:
    """Shows numba the build's cache, wherever it has been moved and whatever its files' times are."""

    def __init__(self, function: Any, file: str) -> None:
        import numba

        self._folder = Path(numba.config.CACHE_DIR, function.__module__)
        self._py_file, self._line = file, function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Any, file: str) -> "Locator":
        return cls(function, file)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> int:
        return 0

    def get_disambiguator(self) -> str:
        return str(self._line)


def start(runtime: Path) -> int:
    sys.path[:0] = str(runtime), str(runtime / "libraries")
    os.environ |= {
        "NUMBA_CACHE_DIR": str(runtime / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "ecliptic_start.Locator",
        "NUMBA_CPU_NAME": "x86-64-v2",  # which every processor since about 2011 runs
        "NUMBA_CPU_FEATURES": "",
    }
    if (certificates := runtime / "python/ssl/cacert.pem").exists():
        os.environ.setdefault("SSL_CERT_FILE", str(certificates))
    if share := os.environ.get("ECLIPTIC_KERNELS"):
        from engine.app.warming import compile_everything

        first, step = map(int, share.split("/"))
        compile_everything(share=slice(first, None, step))
        return 0
    from engine.launcher.main import main

    return main(runtime.parent)


if __name__ == "__main__":
    sys.exit(start(Path(__file__).absolute().parent))
