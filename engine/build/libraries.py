"""The engine and the libraries that a game needs, in the versions that it was written with."""

import re
import shutil
import sys
from importlib import metadata, resources
from pathlib import Path
from tempfile import TemporaryDirectory

import uv
from packaging.requirements import InvalidRequirement, Requirement

import engine
from engine.assets.loading import GLTF, SUFFIXES
from engine.build.game import Game
from engine.build.licences import keep_licence
from engine.build.python import remove
from engine.build.system import VERSION, System, run
from engine.errors import EngineError

_FOR_TOOLS = {"rich", "slimgui", "typer"}
_SPARE = """
    bin include .lock **/__pycache__ numpy/**/tests numba/**/tests llvmlite/tests
    numpy/**/*.pyi numpy/**/*.a numpy/**/*.lib numpy/_core/include
    pygame/docs pygame/examples pygame/tests *.dist-info/direct_url.json
"""


def needs_of(game: Game) -> list[str]:
    """A dependency of the game's own may use any of the engine, so then nothing of that is left out."""
    try:
        own = [each for each in game.dependencies if Requirement(each).name.lower() != "ecliptic"]
    except InvalidRequirement as error:
        raise EngineError(f"pyproject.toml: one of the dependencies is misspelt: {error}") from None
    words = {word for _, text in game.texts(".py", ".toml") for word in re.findall(r"\w+", text)}
    homes = {
        name: str(getattr(getattr(engine, name), "__module__", "")) for name in words & {*engine.__all__}
    }
    solid = ("engine.physics", "engine.controllers", "engine.terrain", "engine.navigation")
    suffixes = {Path(name).suffix.lower() for name in game.files}
    used = {
        "rapier3d": any(home.startswith(solid) for home in homes.values()),
        "assimp-py": not suffixes.isdisjoint({*SUFFIXES} - {*GLTF}),
    }
    spare = _FOR_TOOLS | {name for name, is_used in used.items() if not (is_used or own)}
    models = (Path(file).read_bytes() for name, file in game.files.items() if name.lower().endswith(GLTF))
    is_compressed = any(b"_draco_mesh_" in data or b"_meshopt_" in data for data in models)
    extra = {"extra": "compression" if is_compressed else ""}
    engines = [Requirement(each) for each in metadata.requires("ecliptic") or ()]
    wanted = [
        each
        for each in engines
        if each.name not in spare and (not each.marker or each.marker.evaluate(extra))
    ]
    return [*(f"{each.name}{each.specifier}" for each in wanted), *own]


def add_libraries(game: Game, needs: list[str], system: System, target: Path, licences: Path) -> None:
    with TemporaryDirectory() as work:
        pins, overrides = Path(work, "pins.txt"), Path(work, "overrides.txt")
        installed = [each for each in metadata.distributions() if not each.read_text("direct_url.json")]
        pins.write_text("".join(f"{each.name}=={each.version.partition('+')[0]}\n" for each in installed))
        overrides.write_text("ecliptic; sys_platform == 'none'\n")  # it is copied, since no index has it
        run(
            *(uv.find_uv_bin(), "pip", "install", "--quiet", "--directory", game.folder, "--target", target),
            *(
                "--python-platform",
                "x86_64-pc-windows-msvc" if system.is_windows else "x86_64-manylinux_2_28",
            ),
            *("--python", sys.executable, "--python-version", VERSION, "--link-mode", "copy"),
            *("--constraints", pins.as_uri(), "--overrides", overrides.as_uri(), "--", *needs),
        )
    for library in (*metadata.distributions(path=[str(target)]), metadata.distribution("ecliptic")):
        keep_licence(library, licences)
    remove(target, _SPARE)
    ignore = shutil.ignore_patterns("__pycache__", "build", "cli", "editor")
    for package in ("engine", "engine.shaders"):
        source = str(resources.files(package))
        shutil.copytree(source, target / package.replace(".", "/"), ignore=ignore, dirs_exist_ok=True)
    if not system.is_windows and shutil.which("strip"):
        python = target.parent / "python"
        own = (*python.glob("lib/*/lib-dynload/*.so"), python / "bin/python", *target.glob("llvmlite/*/*.so"))
        run("strip", "--strip-unneeded", *own, *target.glob("numba/**/*.so"))
