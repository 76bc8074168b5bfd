"""The system that a game is built for, and running its Python from this one."""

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
from engine.errors import require

VERSION = "{}.{}".format(*sys.version_info)
"""A game is built with the Python that it was written with."""


@dataclass
class System:
    name: str

    def __post_init__(self) -> None:
        is_x86 = platform.machine().lower() in ("x86_64", "amd64")
        require(
            is_x86 and (sys.platform == "linux" or (sys.platform == "win32" and self.is_windows)),
            f"a build for {self.name} needs {'Windows or ' * self.is_windows}Linux, on an x86-64 processor",
        )
        require(
            not self.needs_wine or (shutil.which("wine") and shutil.which("ld")),
            "a build for Windows compiles the game under Wine; on Debian, apt install wine wine64 binutils",
        )

    @property
    def is_windows(self) -> bool:
        return self.name == "windows"

    @property
    def needs_wine(self) -> bool:
        return self.is_windows and sys.platform != "win32"

    @property
    def cache(self) -> Path:
        return cache_folder() / "builds" / f"{self.name}-{VERSION}"

    def python(self, runtime: Path, *arguments: str | Path, **environment: str) -> str:
        """Run a build's own Python, and return what it printed."""
        program = runtime / ("python/python.exe" if self.is_windows else "python/bin/python")
        command = [*["wine"] * self.needs_wine, program, "-I", "-B", "-X", "utf8", *arguments]
        return run(*command, **environment | (self.wine if self.needs_wine else {}))

    @cached_property
    def wine(self) -> dict[str, str]:
        """The variables of a Wine prefix of our own.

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
        if not library.exists():
            with TemporaryDirectory() as folder:
                exports = Path(folder, "exports.def")
                exports.write_text(
                    f"LIBRARY {library.name}\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
                )
                run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, exports)
        return variables


def run(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(
        command,
        env=os.environ | environment,
        input="",  # under Wine, Python takes only pipes
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    require(
        not done.returncode,
        f"the build stopped, since {Path(command[0]).name} failed:\n{done.stderr[-4000:]}",
    )
    return done.stdout
