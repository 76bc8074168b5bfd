"""Clips, played on a model's nodes and morph targets."""

from engine.features.animation.animator import (
    AnimationLayer,
    Animator,
    ClipEnded,
    ClipMarker,
    Playback,
    clip_lengths,
)
from engine.features.animation.plugin import animate, install
from engine.features.animation.queries import node_matrix
from engine.features.animation.sockets import Socket
from engine.features.animation.turning import JointTurn

__all__ = [
    "AnimationLayer",
    "Animator",
    "ClipEnded",
    "ClipMarker",
    "JointTurn",
    "Playback",
    "Socket",
    "animate",
    "clip_lengths",
    "install",
    "node_matrix",
]
