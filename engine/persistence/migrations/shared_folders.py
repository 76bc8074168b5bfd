"""Games with no title once shared one folder of saves and one of settings. Each now has its own."""

from contextlib import suppress
from pathlib import Path


def inherit(own: Path, shared: Path | None) -> None:
    """Start a game's file or folder as a copy of the shared one, unless the game has its own already."""
    import shutil
    from tempfile import TemporaryDirectory

    if shared is None or own.exists() or not shared.exists():
        return
    with suppress(OSError):  # the original stays, and the next run tries again
        own.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=own.parent) as work:
            copy = shutil.copytree if shared.is_dir() else shutil.copy2
            copy(shared, Path(work, own.name))
            Path(work, own.name).rename(own)
