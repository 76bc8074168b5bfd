"""The `matrices` sample, which is wholly a scene file."""

from engine import App
from game import ASSETS


def setup(app: App) -> None:
    """Two cubes: one turns about its own axes, and one about the world's."""
    app.load_scene(ASSETS / "matrices.toml")
