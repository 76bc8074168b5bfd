"""Installs the checkout for Windows' Python in .venv/windows, and runs pytest there."""

import io
import os
import subprocess
import sys
import zipfile
from importlib import resources
from pathlib import Path

from engine.build.python import add_python
from engine.build.system import VERSION, System, run

HOME = Path(".venv/windows").resolve()
FOLDERS = (
    "animation assets audio camera compiled core flow input maths motion navigation physics replay scene"
)
FOLDERS += " transform ui"

system = System("windows")
if not HOME.exists():
    add_python(system, HOME, HOME / "licences")
packages = HOME / "python/Lib/site-packages"
run(
    *("uv", "pip", "install", "--python", sys.executable, "--python-version", VERSION, "--target", packages),
    *("--python-platform", "x86_64-pc-windows-msvc", "--constraints", "constraints.txt"),
    *(
        "--reinstall-package",
        "ecliptic",
        ".[compression,video]",
        "hypothesis",
        "jsonschema",
        "pytest",
        "pytest-xdist",
    ),
)
with zipfile.ZipFile(script := io.BytesIO(), "w") as file:  # uv makes no program for another system
    file.writestr("__main__.py", "from engine.cli.main import main; main()")
launcher = (resources.files("distlib") / "t64.exe").read_bytes() + b"#!<launcher_dir>\\python.exe\n"
(HOME / "python/ecliptic.exe").write_bytes(launcher + script.getvalue())
variables = os.environ | system.wine | {"ECLIPTIC_CACHE": f"Z:{HOME / 'cache'}"}
tests = sys.argv[1:] or ["--numprocesses", "2", *(f"tests/{each}" for each in FOLDERS.split())]
tests += ["--deselect", "tests/audio/test_mix.py::test_an_mp4_has_its_sound"]  # Wine never closes its pipe
command = ["wine", HOME / "python/python.exe", "-P", "-m", "pytest", "-p", "no:cacheprovider", *tests]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
with subprocess.Popen(command, env=variables, text=True, errors="replace", **pipes) as wine:
    sys.stdout.writelines(wine.stdout)
sys.exit(wine.returncode)
