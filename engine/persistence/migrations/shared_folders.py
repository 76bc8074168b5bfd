"""Games with no title once shared one folder of saves and one of settings. Each now has its own."""

from contextlib import suppress
from pathlib import Path


def inherit(target: Path, shared: Path | None) -> None:
    """Start a game's file or folder as a copy of the shared one, unless the game has its own already."""
    import shutil
    from tempfile import TemporaryDirectory

    if shared is None or target.exists() or not shared.exists():
        return
    with suppress(OSError):  # the original stays, and the next run tries again
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent) as staging:
            copy = shutil.copytree if shared.is_dir() else shutil.copy2
            copy(shared, Path(staging, target.name))
            Path(staging, target.name).rename(target)
