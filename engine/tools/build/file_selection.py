"""Choosing which of the files in a game's folder go into its build."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import require
from engine.tools.build.file_kinds import is_test, why_private
from engine.tools.build.ignore_rules import GitIgnores, NamePatterns
from engine.tools.launcher.protocol import ABOUT_FILE

WORK_FOLDER_PREFIX = ".building-"
"""How the name of the temporary folder of an unfinished build starts."""

# The reasons for leaving a file out that other modules tell apart. Each completes "the file is ...".
EXCLUDED = "listed in exclude"
HIDDEN = "hidden"
TEST = "a test"

_TOOLS_FOLDERS = NamePatterns(
    [".git", ".hg", ".svn", ".*_cache", "__pycache__", "*.egg-info", "node_modules"]
)
_DEVELOPERS_FILES = NamePatterns(
    ["*.schema.json", "/pyproject.toml", "*~", "*.swp", "thumbs.db", "desktop.ini"]
)
_MOST_LEFT_OUT = 20_000
"""Past this many, the files in folders that are left out are no longer listed."""


@dataclass
class FileSelection:
    """The files of a folder, sorted into those that ship and those that don't, once `gather` has run.

    Names are relative to the folder, with forward slashes.
    """

    folder: Path
    include: NamePatterns
    exclude: NamePatterns
    output: Path | None = None
    files: dict[str, Path] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""

    def gather(self, ignores: GitIgnores) -> None:
        self._walk(self.folder, ignores, None)
        self._leave_out_links_to_left_out_files()

    def _walk(self, folder: Path, ignores: GitIgnores, folders_reason: str | None) -> None:
        """`folders_reason` is why the folder is left out, if it is. `include` may still take from it."""
        ignores = ignores.entering(folder)
        for path in sorted(folder.iterdir()):
            if _TOOLS_FOLDERS.match(path.name) or path == self.output or _is_environment_or_build(path):
                continue
            name = path.relative_to(self.folder).as_posix()
            reason = folders_reason or self._reason_by_name(path, name, ignores)
            if path.is_file():
                self._add_file(path, name, reason)
            elif not path.is_dir():
                continue
            elif folder.resolve().is_relative_to(path.resolve()):
                require(reason, f"{path} links to a folder above it")
            elif not reason or self.include.match(f"{name}/") or len(self.left_out) < _MOST_LEFT_OUT:
                self._walk(path, ignores, reason)

    def _add_file(self, path: Path, name: str, reason: str | None) -> None:
        if self.include.match(name):
            reason = None
        elif not reason:
            reason = TEST if is_test(path) else why_private(path)
        if reason:
            self.left_out[name] = reason
        else:
            self.files[name] = path

    def _reason_by_name(self, path: Path, name: str, ignores: GitIgnores) -> str | None:
        """Why a file or a folder is left out for where it lies, if it is."""
        if self.exclude.match(f"{name}/" if path.is_dir() else name):
            return EXCLUDED
        if path.name.startswith(".") or _DEVELOPERS_FILES.match(name):
            return HIDDEN
        if not path.resolve().is_relative_to(self.folder):
            return "linked from outside the game"
        if ignores.match(path):
            return "ignored by git"
        if name.lower() == "tests" and any(map(is_test, path.rglob("*.py"))):
            return TEST
        return None

    def _leave_out_links_to_left_out_files(self) -> None:
        for name, path in list(self.files.items()):
            target = path.resolve()
            if not target.is_relative_to(self.folder) or self.include.match(name):
                continue
            reason = self.left_out.get(target.relative_to(self.folder).as_posix())
            if reason and reason != EXCLUDED:
                del self.files[name]
                self.left_out[name] = f"a link to a file that is {reason}"


def _is_environment_or_build(path: Path) -> bool:
    if path.name.startswith(WORK_FOLDER_PREFIX):
        return True
    signs = ("pyvenv.cfg", "conda-meta", ABOUT_FILE, f"*/{ABOUT_FILE}")
    return path.is_dir() and any(any(path.glob(sign)) for sign in signs)
