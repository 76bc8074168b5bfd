"""The engine and the libraries that a game needs, in the versions that it was written with."""

import re
import shutil
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import uv
from packaging.requirements import Requirement

import engine
from engine.assets.loading import GLTF, SUFFIXES
from engine.compiler.runtime import build_id
from engine.graphics.render.shader_files import SHADERS
from engine.tools.build.game import Game
from engine.tools.build.licences import keep_licence
from engine.tools.build.mirrors import uv_variables
from engine.tools.build.private import is_saved_game
from engine.tools.build.python import remove
from engine.tools.build.system import VERSION, System, run

_FOR_TOOLS = {"rich", "slimgui", "typer"}
_NEED_RAPIER = (
    "engine.features.physics",
    "engine.features.controllers",
    "engine.features.terrain",
    "engine.features.navigation",
)
_TEXT_FILES = (".py", ".toml", ".json", ".txt", ".csv", ".yaml", ".yml", ".ini")
_SPARE = """
    bin include .lock **/__pycache__ numpy/**/tests llvmlite/tests
    numpy/**/*.pyi numpy/**/*.a numpy/**/*.lib numpy/_core/include
    numpy/distutils numpy/_pyinstaller
    pygame/docs pygame/examples pygame/tests *.dist-info/direct_url.json *.dist-info/uv_*.json
"""


def needs_of(game: Game, imported: set[str]) -> list[str]:
    """`imported` has the libraries that the game's code imports.

    A dependency of the game's own may use any of the engine, so then nothing of that is left out.
    """
    own = game.own_dependencies()
    texts = "\n".join(text for _, text in game.texts(*_TEXT_FILES)).casefold()
    spare = set(_FOR_TOOLS)
    if not (own or _may_use_physics(game, texts)):
        spare.add("rapier3d")
    if not (own or _may_use_assimp(game, texts)):
        spare.add("assimp-py")
    models = (game.read(name) for name in game.files if name.lower().endswith(GLTF))
    is_compressed = any(b"_draco_mesh_" in data or b"_meshopt_" in data for data in models)
    extra = {"extra": "compression" if is_compressed else ""}
    engines = [Requirement(each) for each in metadata.requires("ecliptic") or ()]
    wanted = [
        each
        for each in engines
        if each.name not in spare - imported and (not each.marker or each.marker.evaluate(extra))
    ]
    return [*(f"{each.name}{each.specifier}" for each in wanted), *own]


def _may_use_physics(game: Game, texts: str) -> bool:
    """Scenes take names in any letter case, and a saved game may hold any component."""
    names = {
        name.casefold()
        for name in engine.__all__
        if str(getattr(getattr(engine, name), "__module__", "")).startswith(_NEED_RAPIER)
    }
    has_saves = any(isinstance(file, Path) and is_saved_game(file) for file in game.files.values())
    return has_saves or "getattr(engine" in texts or not names.isdisjoint(re.findall(r"\w+", texts))


def _may_use_assimp(game: Game, texts: str) -> bool:
    """The game may also write a model, or load the player's."""
    suffixes = tuple(each for each in SUFFIXES if each not in GLTF)
    is_named = any(re.search(rf"{re.escape(suffix)}[\"']", texts) for suffix in suffixes)
    return is_named or any(name.lower().endswith(suffixes) for name in game.files)


def add_libraries(game: Game, needs: list[str], system: System, target: Path, licences: Path) -> list[str]:
    """Returns its notes."""
    with TemporaryDirectory() as work:
        pins, overrides = Path(work, "pins.txt"), Path(work, "overrides.txt")
        installed = [each for each in metadata.distributions() if not each.read_text("direct_url.json")]
        pins.write_text("".join(f"{each.name}=={each.version.partition('+')[0]}\n" for each in installed))
        overrides.write_text("ecliptic; sys_platform == 'none'\n")  # it is copied, since no index has it
        run(
            *(
                uv.find_uv_bin(),
                "pip",
                "install",
                "--quiet",
                "--directory",
                game.folder or work,
                "--target",
                target,
            ),
            *(
                "--python-platform",
                "x86_64-pc-windows-msvc" if system.is_windows else "x86_64-manylinux_2_28",
            ),
            *("--python", sys.executable, "--python-version", VERSION, "--link-mode", "copy"),
            *("--constraints", pins.as_uri(), "--overrides", overrides.as_uri(), "--", *needs),
            **uv_variables(),
        )
    notes = []
    for library in (*metadata.distributions(path=[str(target)]), metadata.distribution("ecliptic")):
        notes += keep_licence(library, licences)
    remove(target, _SPARE)
    ignore = shutil.ignore_patterns("__pycache__", "code", "build", "cli", "doctor", "editor")
    shutil.copytree(Path(engine.__file__).parent, target / "engine", ignore=ignore)
    (target / "engine" / build_id.BUILD_ID_FILE.name).write_text(build_id.build_id())
    shutil.copytree(SHADERS, target / "engine/shaders", ignore=ignore, dirs_exist_ok=True)
    if not system.is_windows and shutil.which("strip"):
        python = target.parent / "python"
        own = (*python.glob("lib/*/lib-dynload/*.so"), python / "bin/python", *target.glob("llvmlite/*/*.so"))
        run("strip", "--strip-unneeded", *own)
    return notes
