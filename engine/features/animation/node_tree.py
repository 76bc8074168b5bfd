"""A rig's nodes as the posing kernels take them, and the working space that those need."""

import threading
from typing import NamedTuple

import numpy as np

from engine.kernels import Flags, FloatRows, Floats, Ints

from .layout import MAX_FEET
from .overrides import PLACE_WIDTH
from .tracks import MAX_TRACKS, TRACK, Tracks


class NodeTree(NamedTuple):
    """A rig's nodes, parents first. The first five arrays are by node."""

    parent: Ints
    ignores_scale_of: Ints
    """The ancestor whose scale it doesn't inherit, or -1."""
    is_driven: Flags
    """Whether any clip has a channel for it."""
    loses_travel: Flags
    """Whether root motion takes the clip's travel out of it."""
    local_matrices: FloatRows
    """Its matrix in the default pose, which one that isn't driven keeps."""
    basis: FloatRows
    """One matrix, which comes after those of the roots."""
    default_pose: Floats
    morph_nodes: Ints
    """The node that each morph target belongs to."""
    posed_nodes: Ints
    """The nodes that are worked out, in order: those that are wanted, and their ancestors."""


class PoseScratch(NamedTuple):
    """Working space for one entity at a time."""

    tracks: Tracks
    pose: Floats
    layer_pose: Floats
    track_pose: Floats
    """The pose of a single track, before it is blended in."""
    node_matrices: FloatRows
    """From each node's space to the model's."""
    is_covered: Flags
    """Whether the layer covers each node. Later, whether a PoseOverride does."""
    foot_goals: FloatRows
    """Where each foot's joint is to be."""
    foot_normals: FloatRows
    """The normal that each foot tilts to."""
    overridden_places: FloatRows
    """Each node's origin and turn, with a PoseOverride at its full weight."""
    blended_places: FloatRows
    """The same, at the weight that it has."""


class ScratchByThread(threading.local):
    """Each thread finds a PoseScratch of its own here."""

    def __init__(self, tree: NodeTree) -> None:
        self.arrays = PoseScratch(
            tracks=np.empty(MAX_TRACKS, TRACK),
            pose=np.empty_like(tree.default_pose),
            layer_pose=np.empty_like(tree.default_pose),
            track_pose=np.empty_like(tree.default_pose),
            node_matrices=np.empty_like(tree.local_matrices),
            is_covered=np.empty_like(tree.is_driven),
            foot_goals=np.empty((MAX_FEET, 3)),
            foot_normals=np.empty((MAX_FEET, 3)),
            overridden_places=np.empty((len(tree.parent), PLACE_WIDTH)),
            blended_places=np.empty((len(tree.parent), PLACE_WIDTH)),
        )
