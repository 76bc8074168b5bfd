"""Installing online play. It has no systems, and does nothing until a game hosts or joins."""

from engine import App

from .net import Net


def install(app: App) -> None:
    app.net = Net(app)
