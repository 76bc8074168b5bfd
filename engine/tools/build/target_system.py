"""The operating system that a game is built for, and running a build's Python from this one."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.compiler.runtime.storage import cache_folder
from engine.errors import EngineError, require

PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
"""A game is built with the Python that it was written with."""
_MOST_ERROR_LETTERS = 4000


@dataclass
class TargetSystem:
    """Linux or Windows. Making one raises if this machine can't build for it."""

    name: str
    """Either "linux" or "windows"."""

    def __post_init__(self) -> None:
        hosts = ("linux", "win32") if self.is_windows else ("linux",)
        hosts_in_words = "Windows or Linux" if self.is_windows else "Linux"
        is_x86 = platform.machine().lower() in ("x86_64", "amd64")
        require(
            is_x86 and sys.platform in hosts,
            f"a build for {self.name} needs {hosts_in_words}, on an x86-64 processor",
        )
        if self.needs_wine:
            require(
                shutil.which("wine") and shutil.which("ld"),
                "a build for Windows compiles the game under Wine; "
                "on Debian, apt install wine wine64 binutils",
            )

    @property
    def is_windows(self) -> bool:
        return self.name == "windows"

    @property
    def needs_wine(self) -> bool:
        return self.is_windows and sys.platform != "win32"

    @property
    def cache(self) -> Path:
        """The folder that keeps this system's Python between builds."""
        return cache_folder() / "builds" / f"{self.name}-{PYTHON_VERSION}"

    def run_python(self, runtime: Path, *arguments: str | Path, **environment: str) -> str:
        """Run a build's own Python, and return what it printed."""
        program = runtime / ("python/python.exe" if self.is_windows else "python/bin/python")
        command = [program, "-I", "-B", "-X", "utf8", *arguments]
        if self.needs_wine:
            return run("wine", *command, **environment | self.wine)
        return run(*command, **environment)

    @cached_property
    def wine(self) -> dict[str, str]:
        """The environment variables of a Wine prefix of our own, which is made if it doesn't exist.

        numpy needs Microsoft's C library, and Rapier needs a bcryptprimitives.dll, which Wine 8 lacks.
        """
        prefix = cache_folder() / "builds/wine"
        variables = {
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b",
        }
        library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        if not library.exists():
            prefix.mkdir(parents=True, exist_ok=True)
            run("wine", "wineboot", "--init", DISPLAY="", **variables)
        if not library.exists():  # A later Wine has just written its own.
            _write_bcryptprimitives(library)
        return variables


def _write_bcryptprimitives(library: Path) -> None:
    """It has no code, and forwards the one function that Rapier calls to an older library."""
    with TemporaryDirectory() as folder:
        exports = Path(folder, "exports.def")
        exports.write_text(f"LIBRARY {library.name}\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports)


def run(*command: str | Path, **environment: str) -> str:
    """Run a program, and return what it printed. If it fails, so does the build."""
    process = subprocess.run(
        command,
        env=os.environ | environment,
        input="",  # Under Wine, Python's streams must all be pipes.
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        errors = process.stderr[-_MOST_ERROR_LETTERS:]
        raise EngineError(f"the build stopped, since {Path(command[0]).name} failed:\n{errors}")
    return process.stdout
