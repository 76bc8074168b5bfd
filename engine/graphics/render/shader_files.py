"""Where the engine's own GLSL is."""

from pathlib import Path

_ENGINE = Path(__file__).parents[2]
SHADERS = _ENGINE / "shaders" if (_ENGINE / "shaders").is_dir() else _ENGINE.parent / "shaders"
"""An installation has them inside the engine. A clone has them beside it."""
