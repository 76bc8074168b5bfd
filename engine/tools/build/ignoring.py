"""Patterns of file names: git's, and those of `include` and `exclude`."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from engine.ecs.files import MAX_TEXT_BYTES, read_bytes
from engine.errors import EngineError


class Patterns:
    """As in .gitignore, but in any letter case and with either slash."""

    def __init__(self, patterns: Iterable[str]) -> None:
        lines = [each.casefold().replace("\\", "/") for each in patterns]
        try:
            self._spec = GitIgnoreSpec.from_lines(line[1:] if line[:2] == "./" else line for line in lines)
        except ValueError as error:
            raise EngineError(f"pyproject.toml: {error}") from None

    def match(self, name: str) -> bool:
        return self._spec.match_file(name.casefold())


class GitIgnores:
    """The rules that git would apply in one folder."""

    def __init__(self, rules: Iterable[tuple[Path, GitIgnoreSpec]] = ()) -> None:
        self._rules = list(rules)
        """Each with the folder that it counts from. A later one overrules an earlier one."""

    @classmethod
    def above(cls, folder: Path) -> "GitIgnores":
        """The user's own rules, and those of the repository that the folder is in."""
        top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
        ignores = cls().with_file(top, _global_file(folder)).with_file(top, top / ".git/info/exclude")
        for parent in reversed([each for each in folder.parents if each.is_relative_to(top)]):
            ignores = ignores.inside(parent)
        if ignores.match(folder / "main.py"):  # the game lies in an ignored corner of another project
            return cls().with_file(folder, _global_file(folder))
        return ignores

    def inside(self, folder: Path) -> "GitIgnores":
        return self.with_file(folder, folder / ".gitignore")

    def match(self, path: Path) -> bool:
        for folder, spec in reversed(self._rules):
            name = path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "")
            verdict = spec.check_file(os.path.normcase(name).replace(os.sep, "/")).include
            if verdict is not None:
                return verdict
        return False

    def with_file(self, folder: Path, file: Path) -> "GitIgnores":
        if not file.is_file():
            return self
        data = read_bytes(file, MAX_TEXT_BYTES)
        if b"\0" in data:  # as PowerShell's `>` writes it
            raise EngineError(f"{file}: this is not UTF-8 text, so git can't read it; save it as UTF-8")
        lines = []
        for line in data.decode("utf-8-sig", "replace").splitlines():
            with suppress(ValueError):  # git passes over a line that it can't read too
                GitIgnoreSpec.from_lines([line])
                lines.append(line.lower() if os.name == "nt" else line)
        return GitIgnores([*self._rules, (folder, GitIgnoreSpec.from_lines(lines))])


def _global_file(folder: Path) -> Path:
    with suppress(OSError):  # there is no git
        command = ["git", "config", "--path", "core.excludesFile"]
        if chosen := subprocess.run(command, cwd=folder, capture_output=True).stdout.strip():
            return Path(os.fsdecode(chosen))
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
