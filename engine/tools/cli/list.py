"""`ecliptic list`: the installed samples."""

from engine.tools.cli.apps import samples


def list_samples() -> None:
    """List the samples."""
    for name, entry_point in samples().items():
        docstring = entry_point.load().__doc__ or ""
        summary = docstring.strip().partition("\n")[0]
        print(f"{name:10} {summary}")
