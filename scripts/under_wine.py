"""Installs the clone for Windows' Python in .venv/windows, and runs pytest there. See scripts/test_wine."""

import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import chdir
from importlib import import_module, metadata, resources
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.tools.build.download_settings import uv_variables
from engine.tools.build.python import add_python
from engine.tools.build.target_system import PYTHON_VERSION, TargetSystem, run

HOME = Path(".venv/windows").resolve()
PACKAGES = HOME / "python/Lib/site-packages"
PYTHON = ["wine", HOME / "python/python.exe", "-P"]
PLACES_IN_A_WHEEL = {"engine": "engine", "shaders": "engine/shaders", "game": "game", "assets": "game/assets"}
"""Where setup.py puts each of the clone's folders."""


def install_libraries():
    windows = "--python-version", PYTHON_VERSION, "--python-platform", "x86_64-pc-windows-msvc"
    ours = "--requirements", "pyproject.toml", "--extra=compression", "--extra=online", "--extra=video"
    tools = "hypothesis", "jsonschema", "mpmath", "pytest", "pytest-xdist"
    command = "uv", "pip", "install", "--python", sys.executable, "--target", PACKAGES
    run(*command, *windows, "--constraints", "constraints.txt", *ours, *tools, **uv_variables())


def install_ecliptic():
    """Lay the files out as a wheel would. Building one would compile the kernels for Linux, to no purpose."""
    for old in (PACKAGES / "engine", PACKAGES / "game", *PACKAGES.glob("ecliptic-*")):
        shutil.rmtree(old, ignore_errors=True)
    for folder, place in PLACES_IN_A_WHEEL.items():
        shutil.copytree(folder, PACKAGES / place, ignore=shutil.ignore_patterns("__pycache__", "code"))
    installed = metadata.distribution("ecliptic")
    about = PACKAGES / f"ecliptic-{installed.version}.dist-info"
    about.mkdir()
    for name in ("METADATA", "entry_points.txt"):
        (about / name).write_text(installed.read_text(name), "utf-8")


def install_command():
    """uv makes no program for another system. One is a launcher, the path of a Python, and a zip."""
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", "from engine.tools.cli.main import main; main()")
    launcher = (resources.files("distlib") / "t64.exe").read_bytes()
    (HOME / "python/ecliptic.exe").write_bytes(
        launcher + b"#!<launcher_dir>\\python.exe\n" + script.getvalue()
    )


def checksums_on_linux():
    """The variable that tells the tests what each portable sample ends with here."""
    portable = import_module("portable")
    with TemporaryDirectory() as folder, chdir(folder):
        checksums = {sample: portable.checksum(sample) for sample in portable.SAMPLES}
    return {portable.ON_LINUX: json.dumps(checksums)}


def run_pytest(arguments, variables):
    """Returns its exit status. Under Wine, Python takes only pipes for its streams."""
    command = [*PYTHON, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | variables, text=True, errors="replace", **pipes) as wine:
        sys.stdout.writelines(wine.stdout)
    return wine.returncode


def main():
    system = TargetSystem("windows")
    if not HOME.exists():
        add_python(system, HOME, HOME / "licences")
    install_libraries()
    install_ecliptic()
    install_command()
    # The kernels run as they do in a game, with no bounds checked.
    variables = system.wine | {"ECLIPTIC_CACHE": f"Z:{HOME / 'cache'}", "ECLIPTIC_CHECK_BOUNDS": "0"}
    run(*PYTHON, "-m", "engine.compiler.kernels.installing", **variables)
    sys.path.append(str(Path("tests/helpers").resolve()))
    variables |= checksums_on_linux()
    two_systems = import_module("two_systems")
    with two_systems.hosting_elsewhere() as code:
        return run_pytest(sys.argv[1:], variables | {two_systems.CODE_OF_LINUX: code})


if __name__ == "__main__":
    sys.exit(main())
