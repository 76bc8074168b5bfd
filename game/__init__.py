"""The samples. They use only the engine's public names."""

from importlib import resources
from pathlib import Path

ASSETS = Path(str(resources.files("game.assets")))
