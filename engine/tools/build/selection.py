"""Choosing which of the files in a game's folder go into its build."""

from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import require
from engine.tools.build.ignoring import GitIgnores, Patterns
from engine.tools.build.private import is_test, why_private

MARK = "runtime/game.json"
"""The file by which a folder is known to be a build."""
EXCLUDED = "listed in exclude"
HIDDEN = "hidden"
TEST = "a test"
_TOOLING = Patterns([".git", ".hg", ".svn", ".*_cache", "__pycache__", "*.egg-info", "node_modules"])
_FOR_THE_MAKER = Patterns(["*.schema.json", "/pyproject.toml", "*~", "*.swp", "thumbs.db", "desktop.ini"])
_MOST_LEFT_OUT = 20_000
"""Past this many, the files in folders that are left out are no longer listed."""


@dataclass
class Selection:
    """Names are relative to the folder, with forward slashes."""

    folder: Path
    include: Patterns
    exclude: Patterns
    output: Path | None = None
    files: dict[str, Path] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""

    def gather(self, ignores: GitIgnores) -> None:
        self._walk(self.folder, ignores, None)
        for name, path in list(self.files.items()):
            target = path.resolve()
            if target.is_relative_to(self.folder) and not self.include.match(name):
                reason = self.left_out.get(target.relative_to(self.folder).as_posix())
                if reason and reason != EXCLUDED:
                    del self.files[name]
                    self.left_out[name] = f"a link to a file that is {reason}"

    def _walk(self, folder: Path, ignores: GitIgnores, inherited: str | None) -> None:
        """`inherited` is why the whole folder is left out, if it is. `include` may still take from it."""
        ignores = ignores.inside(folder)
        for path in sorted(folder.iterdir()):
            name = path.relative_to(self.folder).as_posix()
            if _TOOLING.match(path.name) or path == self.output or _is_environment_or_build(path):
                continue
            reason = inherited or self._reason_for(path, name, ignores)
            if path.is_file():
                reason = None if self.include.match(name) else reason or _reason_within(path)
                if reason:
                    self.left_out[name] = reason
                else:
                    self.files[name] = path
            elif path.is_dir() and folder.resolve().is_relative_to(path.resolve()):
                require(reason, f"{path} links to a folder above it")
            elif path.is_dir():
                is_included = self.include.match(f"{name}/")
                if not reason or is_included or len(self.left_out) < _MOST_LEFT_OUT:
                    self._walk(path, ignores, reason)

    def _reason_for(self, path: Path, name: str, ignores: GitIgnores) -> str | None:
        if self.exclude.match(f"{name}/" if path.is_dir() else name):
            return EXCLUDED
        if path.name.startswith(".") or _FOR_THE_MAKER.match(name):
            return HIDDEN
        if not path.resolve().is_relative_to(self.folder):
            return "linked from outside the game"
        if ignores.match(path):
            return "ignored by git"
        if name.lower() == "tests" and any(map(is_test, path.rglob("*.py"))):
            return TEST
        return None


def _reason_within(path: Path) -> str | None:
    return TEST if is_test(path) else why_private(path)


def _is_environment_or_build(path: Path) -> bool:
    if path.name.startswith(".building-"):
        return True
    marks = "pyvenv.cfg", "conda-meta", MARK, f"*/{MARK}"
    return path.is_dir() and any(any(path.glob(mark)) for mark in marks)
