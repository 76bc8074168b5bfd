"""A Python that runs from any folder: conda-forge's, without what a game has no use for."""

import asyncio
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler

from engine.errors import EngineError
from engine.tools.build.mirrors import conda_channel
from engine.tools.build.system import VERSION, System

SPARE_MODULES = {
    *("tkinter", "_tkinter", "turtle", "turtledemo", "idlelib", "curses", "readline", "nis", "crypt"),
    *("ensurepip", "venv", "lib2to3", "pydoc_data"),
}
"""The parts of the standard library that are left out."""
_PREFIX = "/opt/python"
"""What conda writes into the files in place of the folder that they are installed in."""
_SPARE_PACKAGES = (
    "tk",
    "ncurses",
    "readline",
    "ld_impl",
    "libnsl",
    "libxcrypt",
    "libpython",
    "tzdata",
    "vcomp",
)
_THE_PLAYERS_OWN = ("libgcc", "libgomp", "libstdcxx", "_openmp")
"""The graphics driver is built against these, so ours must not stand in for them."""
_SPARE_FILES = """
    conda-meta include share man etc x86_64* compiler_compat libs Scripts Tools api-ms-*
    Library/include Library/lib Library/share Library/cmake Library/bin/*.exe Library/bin/api-ms-*
    lib/pkgconfig lib/cmake lib/libpython* lib/python*/config-* **/*.pdb **/*.a **/__pycache__
    **/site-packages/* **/test **/idlelib **/tkinter **/turtledemo **/ensurepip **/lib2to3 **/pydoc_data
    **/venv **/_tkinter* **/_test* **/_curses* **/readline.* **/nis.* **/_crypt.* Library/bin/ucrtbase.dll
"""


def add_python(system: System, runtime: Path, licences: Path) -> None:
    kept = system.cache / "neutral-python"
    if not kept.exists():
        remove(system.cache, "python")  # an earlier release's, which holds this machine's paths
        system.cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=system.cache) as work:
            _fetch(system, Path(work))
            _prune(system, Path(work, "ready/python"))
            Path(work, "ready").rename(kept)
    shutil.copytree(kept / "python", runtime / "python")
    shutil.copytree(kept / "licences", licences, dirs_exist_ok=True)


def _fetch(system: System, work: Path) -> None:
    subdir = rattler.Subdir("win-64" if system.is_windows else "linux-64")
    needs = {"__win": "10"} if system.is_windows else {"__glibc": "2.28", "__linux": "4", "__unix": "0"}
    oldest = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in needs.items()
    ]

    channel = conda_channel()

    async def install() -> None:
        platforms = [subdir, rattler.Subdir("noarch")]
        client = rattler.Client.from_config(rattler.Config.load_from_default_locations("pixi"))
        gateway = rattler.Gateway(client=client)
        found = await rattler.solve(
            [channel], [f"python={VERSION}"], gateway, platforms, virtual_packages=oldest
        )
        wanted = [
            each for each in found if not each.name.normalized.startswith(_SPARE_PACKAGES + _THE_PLAYERS_OWN)
        ]
        await rattler.install(
            wanted,
            work / "ready/python",
            work / "packages",
            platform=subdir,
            show_progress=False,
            client=client,
            alternative_target_prefix=_PREFIX,
        )

    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors have no common base
        raise EngineError(
            f"can't fetch Python {VERSION} for {system.name} from conda-forge: {error}"
        ) from None
    for texts in work.glob("packages/*/info/licenses"):
        about = json.loads(texts.with_name("index.json").read_bytes())
        shutil.copytree(texts, work / f"ready/licences/{about['name']}-{about['version']}")


def _prune(system: System, home: Path) -> None:
    """A zip holds no links, so each library ends up once, under the name that it is loaded by."""
    if not system.is_windows:
        (home / f"bin/python{VERSION}").rename(home / "program")
        remove(home, "bin lib/*.so")
        (home / "bin").mkdir()
        (home / "program").rename(home / "bin/python")
        for link in sorted(home.glob("lib/*.so.*"), key=lambda path: len(path.name)):
            if link.is_symlink() and link.exists():
                link.resolve().replace(link)
    remove(home, _SPARE_FILES)
    for link in [path for path in home.rglob("*") if path.is_symlink()]:
        link.unlink()


def remove(folder: Path, patterns: str) -> None:
    for pattern in patterns.split():
        for path in list(folder.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
