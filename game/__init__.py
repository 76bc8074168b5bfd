"""The samples. They use only the engine's public names."""

from importlib import resources
from importlib.util import find_spec
from pathlib import Path

if find_spec("game.assets"):
    ASSETS = Path(str(resources.files("game.assets")))
else:  # Python was started in a clone, where they lie beside this package
    ASSETS = Path(__file__).parents[1] / "assets"
