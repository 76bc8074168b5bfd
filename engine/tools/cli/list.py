"""ecliptic list"""

from engine.tools.cli.setup import samples


def list_samples() -> None:
    """List the samples."""
    for name, point in samples().items():
        summary = (point.load().__doc__ or "").strip().partition("\n")[0]
        print(f"{name:10} {summary}")
