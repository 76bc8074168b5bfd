"""The program that a player starts."""

import io
import re
import shutil
import struct
import zipfile
from importlib import resources
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from engine.errors import EngineError
from engine.tools.build.game import Game
from engine.tools.build.system import System

_SCRIPT = """\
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
folder, calls, number = pathlib.Path(os.environ["RESOURCES"]), ctypes.windll.kernel32, ctypes.c_void_p
calls.BeginUpdateResourceW.restype = number
update = number(calls.BeginUpdateResourceW(str(folder / "program.exe"), True))
for file in folder.glob("*.bin"):
    kind, name = map(int, file.stem.split("-"))
    data = file.read_bytes()
    assert calls.UpdateResourceW(update, number(kind), number(name), 1033, data, len(data))
assert calls.EndUpdateResourceW(update, False)
"""
_ICON, _ICON_GROUP, _VERSION = 3, 14, 16
"""Windows' kinds of resource."""


def read_icon(game: Game) -> Image.Image | None:
    try:
        return ImageOps.pad(Image.open(game.icon).convert("RGBA"), (256, 256)) if game.icon else None
    except OSError:
        raise EngineError(f"{game.icon}: the icon must be a picture, such as a PNG") from None


def add_program(game: Game, icon: Image.Image | None, system: System, root: Path) -> None:
    """On Windows it is the launcher that pip gives to scripts: a program, a line naming Python, and a zip."""
    if not system.is_windows:
        (root / game.name).write_text(_SCRIPT)
        (root / game.name).chmod(0o755)
        return
    with TemporaryDirectory() as work:
        shutil.copyfile(str(resources.files("distlib") / "w64.exe"), program := Path(work, "program.exe"))
        for (kind, name), data in ({(_VERSION, 1): _version(game)} | (_icons(icon) if icon else {})).items():
            Path(work, f"{kind}-{name}.bin").write_bytes(data)
        system.python(root / "runtime", "-c", _SET_RESOURCES, RESOURCES=work)
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
            file.writestr("__main__.py", _MAIN)
        (root / f"{game.name}.exe").write_bytes(program.read_bytes() + _SHEBANG + archive.getvalue())


def _icons(icon: Image.Image) -> dict[tuple[int, int], bytes]:
    sides, found = (16, 32, 48, 256), {}
    group = struct.pack("<3H", 0, 1, len(sides))
    for name, side in enumerate(sides, 1):
        icon.resize((side, side), Image.Resampling.LANCZOS).save(file := io.BytesIO(), "PNG")
        found[_ICON, name] = file.getvalue()
        group += struct.pack("<4B2HIH", side % 256, side % 256, 0, 0, 1, 32, file.tell(), name)
    return found | {(_ICON_GROUP, 1): group}


def _version(game: Game) -> bytes:
    """A VS_VERSIONINFO, which Explorer shows among the file's properties."""
    a, b, c, d = [min(int(part), 0xFFFF) for part in [*re.findall(r"[0-9]+", game.version), *"0000"][:4]]
    fixed = struct.pack(
        "<13I", 0xFEEF04BD, 1 << 16, *(a << 16 | b, c << 16 | d) * 2, 0x3F, 0, 0x40004, 1, 0, 0, 0
    )
    texts = dict.fromkeys(("FileDescription", "ProductName"), game.name)
    texts |= dict.fromkeys(("FileVersion", "ProductVersion"), game.version)
    strings = _block("StringFileInfo", "", _block("040904B0", "", *(_block(*each) for each in texts.items())))
    language = _block("VarFileInfo", "", _block("Translation", struct.pack("<2H", 0x409, 1200)))
    return _block("VS_VERSION_INFO", fixed, strings, language)


def _block(key: str, value: str | bytes, *children: bytes) -> bytes:
    is_text = isinstance(value, str)
    data = (value and f"{value}\0").encode("utf-16-le") if isinstance(value, str) else value
    body = f"{key}\0".encode("utf-16-le")
    for part in filter(None, (data, *children)):
        body += bytes(-(6 + len(body)) % 4) + part
    return struct.pack("<3H", 6 + len(body), len(data) >> is_text, is_text) + body
