"""Patterns of file names: git's, and those of `include` and `exclude`."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from engine.ecs.files import MAX_TEXT_BYTES, read_bytes
from engine.errors import EngineError


class NamePatterns:
    """Patterns as in .gitignore, but in any letter case and with either slash."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        lines = []
        for pattern in patterns:
            line = pattern.casefold().replace("\\", "/")
            lines.append(line[1:] if line.startswith("./") else line)
        try:
            self._spec = GitIgnoreSpec.from_lines(lines)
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
        users_file = _users_ignore_file(folder)
        repositories = (path for path in (folder, *folder.parents) if (path / ".git").exists())
        repository = next(repositories, folder)
        ignores = cls().with_file(repository, users_file)
        ignores = ignores.with_file(repository, repository / ".git/info/exclude")
        for parent in reversed(folder.parents):
            if parent.is_relative_to(repository):
                ignores = ignores.entering(parent)
        if ignores.match(folder / "main.py"):  # The game lies in an ignored folder of another project.
            return cls().with_file(folder, users_file)
        return ignores

    def entering(self, folder: Path) -> "GitIgnores":
        """These rules, and those of a folder's .gitignore."""
        return self.with_file(folder, folder / ".gitignore")

    def with_file(self, folder: Path, file: Path) -> "GitIgnores":
        """These rules, and those of a file, if it exists. Its patterns count from `folder`."""
        if not file.is_file():
            return self
        data = read_bytes(file, MAX_TEXT_BYTES)
        if b"\0" in data:  # PowerShell's `>` writes UTF-16.
            raise EngineError(f"{file}: this is not UTF-8 text, so git can't read it; save it as UTF-8")
        lines = []
        for line in data.decode("utf-8-sig", "replace").splitlines():
            with suppress(ValueError):  # git, too, passes over a line that it can't read.
                GitIgnoreSpec.from_lines([line])
                lines.append(line.lower() if os.name == "nt" else line)
        return GitIgnores([*self._rules, (folder, GitIgnoreSpec.from_lines(lines))])

    def match(self, path: Path) -> bool:
        for folder, spec in reversed(self._rules):
            name = os.path.normcase(path.relative_to(folder)).replace(os.sep, "/")
            if path.is_dir():
                name += "/"
            is_ignored = spec.check_file(name).include
            if is_ignored is not None:
                return is_ignored
        return False


def _users_ignore_file(folder: Path) -> Path:
    with suppress(OSError):  # git may not be installed.
        command = ["git", "config", "--path", "core.excludesFile"]
        configured = subprocess.run(command, cwd=folder, capture_output=True).stdout.strip()
        if configured:
            return Path(os.fsdecode(configured))
    return Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git/ignore")
