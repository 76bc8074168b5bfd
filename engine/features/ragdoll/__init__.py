"""Ragdolls: a model's skeleton falls as jointed rigid bodies, and then blends back to its clip.

| to follow | read |
| --- | --- |
| how it joins the engine | `components.py`, `plugin.py` |
| a model becoming a plan, once | `plan.py`, with `surface.py`, `bones.py`, `shapes.py`, `limits.py` |
| a plan becoming bodies and joints | `placing.py`, `limbs.py` |
| a tick | `falling.py`, `blows.py`, `posing.py`, `settling.py` |
| the character's own capsule and Transform | `carrier.py` |
"""

from .components import Ragdoll, RagdollLimb
from .plugin import install

__all__ = ["Ragdoll", "RagdollLimb", "install"]
