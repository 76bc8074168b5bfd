"""A Python that runs from any folder: conda-forge's, without what a game has no use for."""

import asyncio
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler

from engine.errors import EngineError
from engine.tools.build.download_settings import conda_channel
from engine.tools.build.folders import remove_matching
from engine.tools.build.target_system import PYTHON_VERSION, TargetSystem

OMITTED_MODULES = {
    *("tkinter", "_tkinter", "turtle", "turtledemo", "idlelib", "curses", "readline", "nis", "crypt"),
    *("ensurepip", "venv", "lib2to3", "pydoc_data"),
}
"""The parts of the standard library that are left out."""
_OMITTED_PACKAGES = (
    *("tk", "ncurses", "readline", "ld_impl", "libnsl", "libxcrypt", "libpython", "tzdata", "vcomp"),
    # The player's graphics driver is built against the player's own copies of these.
    *("libgcc", "libgomp", "libstdcxx", "_openmp"),
    # Before Python 3.14, only the linker uses it.
    *(() if sys.version_info >= (3, 14) else ("zstd",)),
)
"""How the names of the conda packages that are left out start."""
_OMITTED_FILES = """
    conda-meta include share man etc x86_64* compiler_compat libs Scripts Tools api-ms-*
    Library/include Library/lib Library/share Library/cmake Library/bin/*.exe Library/bin/api-ms-*
    lib/pkgconfig lib/cmake lib/libpython* lib/python*/config-* **/*.pdb **/*.a **/__pycache__
    **/site-packages/* **/test **/idlelib **/tkinter **/turtledemo **/ensurepip **/lib2to3 **/pydoc_data
    **/venv **/_tkinter* **/_test* **/_curses* **/readline.* **/nis.* **/_crypt.* Library/bin/ucrtbase.dll
"""
_NEUTRAL_PREFIX = "/opt/python"
"""What conda writes into the files in place of the folder that they are installed in."""
_OLDEST_WINDOWS = {"__win": "10"}
_OLDEST_LINUX = {"__glibc": "2.28", "__linux": "4", "__unix": "0"}


def add_python(system: TargetSystem, runtime: Path, licences: Path) -> None:
    """Copy it to `runtime/python`. The first build downloads it."""
    cached = system.cache / "neutral-python"
    if not cached.exists():
        remove_matching(system.cache, "python")  # An earlier release's copy holds this machine's paths.
        system.cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=system.cache) as work:
            ready = Path(work, "ready")
            packages = Path(work, "packages")
            _download(system, ready / "python", packages)
            _gather_licences(packages, ready / "licences")
            _prune(system, ready / "python")
            ready.rename(cached)
    shutil.copytree(cached / "python", runtime / "python")
    shutil.copytree(cached / "licences", licences, dirs_exist_ok=True)


def _download(system: TargetSystem, home: Path, packages: Path) -> None:
    """Install it in `home`. The unpacked conda packages stay in `packages`."""
    channel = conda_channel()
    try:
        asyncio.run(_solve_and_install(system, channel, home, packages))
    except Exception as error:  # rattler's errors have no common base.
        message = f"can't fetch Python {PYTHON_VERSION} for {system.name} from conda-forge: {error}"
        raise EngineError(message) from None


async def _solve_and_install(system: TargetSystem, channel: str, home: Path, packages: Path) -> None:
    subdir = rattler.Subdir("win-64" if system.is_windows else "linux-64")
    client = rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))
    solution = await rattler.solve(
        [channel],
        [f"python={PYTHON_VERSION}"],
        rattler.Gateway(client=client),
        [subdir, rattler.Subdir("noarch")],
        virtual_packages=_oldest_machine(system),
    )
    await rattler.install(
        [record for record in solution if not record.name.normalized.startswith(_OMITTED_PACKAGES)],
        home,
        packages,
        platform=subdir,
        show_progress=False,
        client=client,
        alternative_target_prefix=_NEUTRAL_PREFIX,
    )


def _oldest_machine(system: TargetSystem) -> list[rattler.GenericVirtualPackage]:
    """The oldest system that a player may have, as conda describes one."""
    versions = _OLDEST_WINDOWS if system.is_windows else _OLDEST_LINUX
    build = rattler.BuildString("0")
    return [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in versions.items()
    ]


def _gather_licences(packages: Path, licences: Path) -> None:
    for texts in packages.glob("*/info/licenses"):
        about = json.loads(texts.with_name("index.json").read_bytes())
        shutil.copytree(texts, licences / f"{about['name']}-{about['version']}")


def _prune(system: TargetSystem, home: Path) -> None:
    """A zip holds no links, so each library ends up once, under the name that it is loaded by."""
    if not system.is_windows:
        program = (home / f"bin/python{PYTHON_VERSION}").rename(home / "program")
        remove_matching(home, "bin lib/*.so")
        (home / "bin").mkdir()
        program.rename(home / "bin/python")
        for link in sorted(home.glob("lib/*.so.*"), key=lambda path: len(path.name)):
            if link.is_symlink() and link.exists():
                link.resolve().replace(link)
    remove_matching(home, _OMITTED_FILES)
    for link in [path for path in home.rglob("*") if path.is_symlink()]:
        link.unlink()
