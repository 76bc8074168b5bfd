"""Cut-scenes: steps that are data, played in order and side by side.

`step.py` and `cutscene.py` have what a game writes. `director.py` says when each step starts and ends,
`actions.py` and `walking.py` carry the steps out, and `checks.py` looks for mistakes before they play.
Other features are imported only by the steps that use them.
"""

from .cutscene import Cutscene, CutsceneEnded, current_cutscene
from .plugin import install, play_cutscenes
from .step import Step

__all__ = ["Cutscene", "CutsceneEnded", "Step", "current_cutscene", "install", "play_cutscenes"]
