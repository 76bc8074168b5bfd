"""The program that a player starts: a shell script on Linux, and an .exe on Windows."""

import io
import shutil
import zipfile
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from engine.errors import EngineError
from engine.tools.build.project import GameProject
from engine.tools.build.target_system import TargetSystem
from engine.tools.build.windows_resources import icon_resources, version_resource

_ICON_SIZE = (256, 256)
_SHELL_SCRIPT = """\
#!/bin/sh
runtime="$(dirname "$(readlink -f "$0")")/runtime"
exec "$runtime/python/bin/python" -I -B "$runtime/ecliptic_start.py" "$@"
"""
_SHEBANG = b"#!<launcher_dir>\\runtime\\python\\pythonw.exe -I -B\n"
_MAIN = """\
import pathlib, runpy, sys
runpy.run_path(str(pathlib.Path(sys.executable).parents[1] / "ecliptic_start.py"), run_name="__main__")
"""
_SET_RESOURCES = """
import ctypes, os, pathlib
US_ENGLISH = 1033
folder = pathlib.Path(os.environ["RESOURCES"])
kernel32 = ctypes.windll.kernel32
pointer = ctypes.c_void_p
kernel32.BeginUpdateResourceW.restype = pointer
update = pointer(kernel32.BeginUpdateResourceW(str(folder / "program.exe"), True))
for file in folder.glob("*.bin"):
    kind, number = map(int, file.stem.split("-"))
    data = file.read_bytes()
    assert kernel32.UpdateResourceW(update, pointer(kind), pointer(number), US_ENGLISH, data, len(data))
assert kernel32.EndUpdateResourceW(update, False)
"""
"""The build's own Python runs this, since only Windows, or Wine, has these functions."""


def read_icon(game: GameProject) -> Image.Image | None:
    """The game's icon, made square."""
    if game.icon is None:
        return None
    try:
        return ImageOps.pad(Image.open(game.icon).convert("RGBA"), _ICON_SIZE)
    except OSError:
        raise EngineError(f"{game.icon}: the icon must be a picture, such as a PNG") from None


def add_program(game: GameProject, icon: Image.Image | None, system: TargetSystem, root: Path) -> None:
    """On Windows it is the launcher that pip gives to scripts: a program, a line naming Python, and a zip."""
    if system.is_windows:
        launcher = _windows_launcher(game, icon, system, root / "runtime")
        (root / f"{game.name}.exe").write_bytes(launcher + _SHEBANG + _zipped_main())
    else:
        (root / game.name).write_text(_SHELL_SCRIPT)
        (root / game.name).chmod(0o755)


def _windows_launcher(
    game: GameProject, icon: Image.Image | None, system: TargetSystem, runtime: Path
) -> bytes:
    """distlib's launcher, with the game's icon, name and version in place of its own."""
    new_resources = [version_resource(game.name, game.version)]
    if icon:
        new_resources += icon_resources(icon)
    with TemporaryDirectory() as work:
        program = Path(work, "program.exe")
        shutil.copyfile(str(resources.files("distlib") / "w64.exe"), program)
        for resource in new_resources:
            Path(work, f"{resource.kind}-{resource.number}.bin").write_bytes(resource.data)
        system.run_python(runtime, "-c", _SET_RESOURCES, RESOURCES=work)
        return program.read_bytes()


def _zipped_main() -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("__main__.py", _MAIN)
    return file.getvalue()
