"""The engine and the libraries that a game needs, in the versions that it was written with."""

import re
import shutil
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import uv

import engine
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.assets.loading import GLTF, SUFFIXES
from engine.compiler.runtime import build_id, storage
from engine.errors import require
from engine.graphics.render.shader_files import SHADERS
from engine.tools.build.download_settings import uv_variables
from engine.tools.build.folders import remove_matching
from engine.tools.build.import_checks import imported_libraries, requirements_of
from engine.tools.build.language_data import BABEL, may_use_languages
from engine.tools.build.licences import keep_licence
from engine.tools.build.plugin_use import goes_online, plugins_used, texts_of
from engine.tools.build.project import GameProject
from engine.tools.build.scripts import GameScript
from engine.tools.build.target_system import PYTHON_VERSION, TargetSystem, run

_ENGINE = Path(engine.__file__).parent
_LIBRARIES_OF_TOOLS = {"rich", "slimgui", "typer"}
_LIBRARIES_OF_PLUGINS = {library for plugin in STANDARD_PLUGINS for library in plugin.libraries}
_ASSIMP = "assimp-py"
_ASSIMP_SUFFIXES = tuple(suffix for suffix in SUFFIXES if suffix not in GLTF)
_ASSIMP_FILE_NAME = re.compile(rf"""({"|".join(map(re.escape, _ASSIMP_SUFFIXES))})(["']|$)""", re.MULTILINE)
_OMITTED_FILES = """
    bin include .lock **/__pycache__ numpy/**/tests llvmlite/tests
    numpy/**/*.pyi numpy/**/*.a numpy/**/*.lib numpy/_core/include
    numpy/distutils numpy/_pyinstaller
    pygame/docs pygame/examples pygame/tests *.dist-info/direct_url.json *.dist-info/uv_*.json
"""
_OMITTED_ENGINE_FOLDERS = {
    storage.INSTALLED,  # `compiling.add_kernels` copies just the machine code that is needed.
    *(_ENGINE / "tools" / name for name in ("build", "cli", "doctor", "editor", "sync_test")),
}

# Choosing them


def requirements_of_build(game: GameProject, scripts: list[GameScript]) -> list[str]:
    """Those of the engine's libraries that the game may need, and then its own dependencies."""
    unused = _unused_libraries(game, scripts)
    extra = "compression" if _has_compressed_model(game) else ""
    needed = [each for each in requirements_of("ecliptic", extra) if each.name not in unused]
    if goes_online(game, scripts):
        always = requirements_of("ecliptic", "")
        online = [each for each in requirements_of("ecliptic", "online") if each not in always]
        require(
            online,
            "the game plays online, but Ecliptic was installed before it had the extra `online`, "
            "so the build would lack its libraries; install Ecliptic again",
        )
        needed += online
    return [f"{each.name}{each.specifier}" for each in needed] + game.other_dependencies()


def _unused_libraries(game: GameProject, scripts: list[GameScript]) -> set[str]:
    unused = _LIBRARIES_OF_TOOLS | _LIBRARIES_OF_PLUGINS
    if not _may_use_assimp(game, scripts):
        unused.add(_ASSIMP)
    if not may_use_languages(game, scripts):
        unused.add(BABEL)
    for plugin in plugins_used(game, scripts):
        unused -= set(plugin.libraries)
    for script in scripts:  # A Plugin of the game's own names its libraries as texts.
        names = set(script.names_and_texts())
        if "libraries" in names:
            unused -= names
    return unused - imported_libraries(scripts)


def _may_use_assimp(game: GameProject, scripts: list[GameScript]) -> bool:
    """A name counts as well as a file, since the game may write a model, or load the player's."""
    if game.other_dependencies() or any(name.lower().endswith(_ASSIMP_SUFFIXES) for name in game.files):
        return True
    return any(_ASSIMP_FILE_NAME.search(text) for text in texts_of(game, scripts))


def _has_compressed_model(game: GameProject) -> bool:
    models = (game.read(name) for name in game.files if name.lower().endswith(GLTF))
    return any(b"_draco_mesh_" in data or b"_meshopt_" in data for data in models)


# Installing them


def add_libraries(
    game: GameProject, requirements: list[str], system: TargetSystem, runtime: Path, licences: Path
) -> list[str]:
    """Install them and the engine into `runtime/libraries`. Returns notes for the developer."""
    libraries = runtime / "libraries"
    _install(game, requirements, system, libraries)
    notes = []
    for library in (*metadata.distributions(path=[str(libraries)]), metadata.distribution("ecliptic")):
        notes += keep_licence(library, licences)
    remove_matching(libraries, _OMITTED_FILES)
    copy_engine(libraries / "engine")
    if not system.is_windows and shutil.which("strip"):
        _strip_symbols(runtime)
    return notes


def _install(game: GameProject, requirements: list[str], system: TargetSystem, libraries: Path) -> None:
    with TemporaryDirectory() as work:
        pins = Path(work, "pins.txt")
        pins.write_text(_installed_versions())
        overrides = Path(work, "overrides.txt")
        skipped = ["ecliptic"]  # It is copied, since no index has it.
        if not game.other_dependencies():
            skipped.append("pylsqpack")  # aioquic needs it only for HTTP/3.
        overrides.write_text("".join(f"{name}; sys_platform == 'none'\n" for name in skipped))
        options = {
            "--directory": game.folder or work,
            "--target": libraries,
            "--python-platform": "x86_64-pc-windows-msvc" if system.is_windows else "x86_64-manylinux_2_28",
            "--python": sys.executable,
            "--python-version": PYTHON_VERSION,
            "--link-mode": "copy",
            "--constraints": pins.as_uri(),
            "--overrides": overrides.as_uri(),
        }
        arguments = [f"{option}={value}" for option, value in options.items()]
        run(uv.find_uv_bin(), "pip", "install", "--quiet", *arguments, "--", *requirements, **uv_variables())


def _installed_versions() -> str:
    """A line such as `numpy==2.3.1` for each library here that came from an index."""
    lines = []
    for library in metadata.distributions():
        if not library.read_text("direct_url.json"):
            public_version = library.version.partition("+")[0]
            lines.append(f"{library.name}=={public_version}\n")
    return "".join(lines)


def copy_engine(target: Path) -> None:
    """Every feature is copied, used or not, and so is the inspector, since they are imported by name."""

    def omitted(folder: str, names: list[str]) -> list[str]:
        return [
            name for name in names if name == "__pycache__" or Path(folder, name) in _OMITTED_ENGINE_FOLDERS
        ]

    shutil.copytree(_ENGINE, target, ignore=omitted)
    shutil.copytree(SHADERS, target / "shaders", ignore=omitted, dirs_exist_ok=True)
    (target / build_id.BUILD_ID_FILE.name).write_text(build_id.build_id())


def _strip_symbols(runtime: Path) -> None:
    binaries = [
        runtime / "python/bin/python",
        *runtime.glob("python/lib/*/lib-dynload/*.so"),
        *runtime.glob("libraries/llvmlite/*/*.so"),
    ]
    run("strip", "--strip-unneeded", *binaries)
