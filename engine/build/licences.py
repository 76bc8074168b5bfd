"""The terms of the libraries that a build carries."""

import re
import shutil
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from unearth import PackageFinder

from engine.errors import EngineError
from engine.maths.jit import cache_folder

_LICENCE = re.compile(r"licen[cs]e|copying|notice|authors|lgpl", re.IGNORECASE)


def keep_licence(library: metadata.Distribution, licences: Path) -> None:
    folder = licences / f"{library.name}-{library.version}"
    folder.mkdir(parents=True, exist_ok=True)
    keys = (
        "Name",
        "Version",
        "Author",
        "Author-email",
        "Home-page",
        "Project-URL",
        "License-Expression",
        "License",
    )
    lines = [f"{key}: {value}" for key in keys for value in library.metadata.get_all(key) or ()]
    lines += [each for each in library.metadata.get_all("Classifier") or () if each.startswith("License")]
    (folder / "about.txt").write_text("\n".join(lines) + "\n", "utf-8")
    for file in library.files or ():
        if (
            _LICENCE.search(str(file))
            and file.suffix not in (".py", ".pyc")
            and Path(file.locate()).is_file()
        ):
            shutil.copyfile(file.locate(), folder / "-".join(file.parts[1:] or file.parts))
    if library.name == "pygame-ce":
        shutil.copytree(_inside_pygame(library.version), folder / "inside")


def _inside_pygame(version: str) -> Path:
    """Its wheel holds SDL and the codecs, but only its source release has their licences."""
    kept = cache_folder() / "builds" / f"pygame-ce-{version}-licences"
    if not kept.exists():
        finder = PackageFinder(no_binary=["pygame-ce"], ignore_compatibility=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=kept.parent) as work:
            try:
                release = finder.find_best_match(f"pygame-ce=={version}", allow_yanked=True).best
                if release is None:
                    raise LookupError("the package index is out of reach, or doesn't have it")
                source = finder.download_and_unpack(release.link, work)
            except Exception as error:  # its errors and its HTTP library's have no common base
                raise EngineError(
                    f"can't fetch pygame-ce {version}'s source, for its licences: {error}"
                ) from None
            (source / "docs/licenses").rename(kept)
    return kept
