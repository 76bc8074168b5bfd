"""Installs the checkout for Windows' Python in .venv/windows, and runs pytest there."""

import io
import json
import os
import runpy
import subprocess
import sys
import zipfile
from contextlib import chdir
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.tools.build.python import add_python, remove
from engine.tools.build.system import VERSION, System, run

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
    *("--requirements", "pyproject.toml", "--extra", "compression", "--extra", "video"),
    *("hypothesis", "jsonschema", "mpmath", "pytest", "pytest-xdist"),
)
with TemporaryDirectory() as folder:  # the wheel is for Linux, so its kernels are compiled again below
    run("uv", "build", "--wheel", "--python", sys.executable, "--out-dir", folder)
    remove(packages, "engine game ecliptic-*")
    zipfile.ZipFile(next(Path(folder).glob("*.whl"))).extractall(packages)
with zipfile.ZipFile(script := io.BytesIO(), "w") as file:  # uv makes no program for another system
    file.writestr("__main__.py", "from engine.tools.cli.main import main; main()")
launcher = (resources.files("distlib") / "t64.exe").read_bytes() + b"#!<launcher_dir>\\python.exe\n"
(HOME / "python/ecliptic.exe").write_bytes(launcher + script.getvalue())
sys.path.append("tests/helpers")
portable = runpy.run_path("tests/helpers/portable.py")
with TemporaryDirectory() as folder, chdir(folder):
    checksums = {sample: portable["checksum"](sample) for sample in portable["SAMPLES"]}
# The kernels run as they do in a game, with no bounds checked.
variables = os.environ | system.wine | {"ECLIPTIC_CACHE": f"Z:{HOME / 'cache'}", "ECLIPTIC_CHECK_BOUNDS": "0"}
variables[portable["ON_LINUX"]] = json.dumps(checksums)
python = ["wine", HOME / "python/python.exe", "-P"]
run(*python, "-m", "compileall", "-q", packages / "engine", **variables)
run(*python, "-m", "engine.compiler.kernels.installing", **variables)
tests = sys.argv[1:] or ["--numprocesses", "2", *(f"tests/{each}" for each in FOLDERS.split())]
tests += ["--deselect", "tests/audio/test_mix.py::test_an_mp4_has_its_sound"]  # Wine never closes its pipe
command = [*python, "-m", "pytest", "-p", "no:cacheprovider", *tests]
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
with subprocess.Popen(command, env=variables, text=True, errors="replace", **pipes) as wine:
    sys.stdout.writelines(wine.stdout)
sys.exit(wine.returncode)
