"""Clips, played on a model's nodes and morph targets.

The components in `animator.py` hold only clips, times and weights, and `playing.py` advances those in each
tick. A pose is not state: `posing.py` works one out when the renderer, a Socket or a query asks for it.
Nothing about an entity is kept between calls. What is slow to work out depends on a model alone, and its rig
keeps that.

| to follow | read |
| --- | --- |
| how it joins the engine | `plugin.py`, `deformer.py`, `prefabs.py` |
| a model's clips becoming flat arrays, once | `rig.py`, which uses `skeleton.py` and `keyframes.py` |
| entities becoming a kernel's arguments | `batches.py`, `columns.py`, `lookups.py`, `errors.py` |
| a tick | `playing.py`, `tracks.py`, `markers.py`, `root_motion.py` |
| a pose | `layout.py`, `node_tree.py`, `posing.py`, `pose_kernel.py` |
| what works on one joint | `sockets.py`; `turning.py`, whose tick is in `steering.py` |
| inverse kinematics in a tick | `ik.py`; `reaching.py` and `reach_limbs.py`; `footing.py` and `ground.py` |
| a pose that is corrected after the clips | `corrections.py`, `corrected_kernel.py`, and then the next two |
| bending limbs | `limbs.py`, `ik_kernel.py`, `limb_kernel.py` |
| joints that a plugin places | `overrides.py`, `override_kernel.py` |
"""

from .animator import AnimationLayer, Animator, ClipEnded, ClipMarker, Playback, clip_lengths
from .ik import FeetOnGround, Reach
from .overrides import PoseOverride
from .plugin import animate, install
from .queries import SkeletonPose, node_matrix, skeleton_pose
from .sockets import Socket
from .turning import JointTurn

__all__ = [
    "AnimationLayer",
    "Animator",
    "ClipEnded",
    "ClipMarker",
    "FeetOnGround",
    "JointTurn",
    "Playback",
    "PoseOverride",
    "Reach",
    "SkeletonPose",
    "Socket",
    "animate",
    "clip_lengths",
    "install",
    "node_matrix",
    "skeleton_pose",
]
