"""Installing menus."""

from engine import App


def install(app: App) -> None:
    """The App makes its `screens` and `settings` when they are first asked for."""
