"""A model's nodes and clips, in the form in which they are posed."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from engine import Model
from engine.kernels import Array, affine, linear
from engine.plugin import PIVOT, AnimationChannel, AnimationClip, rest_matrices

from .keyframes import sampled
from .layout import NODE_PARTS, NODE_WIDTH, affine_at


class Skeleton:
    """A model's tree of nodes, with its clips.

    Assimp spreads an FBX joint over a chain of pivot nodes, which differs from file to file. Here each chain
    is folded into its joint, so that clips blend, and carry over to other files, joint by joint.
    """

    def __init__(self, model: Model) -> None:
        self.nodes = model.nodes
        self.basis = model.basis
        self.parent = np.array([node.parent for node in self.nodes], np.int32)
        self.rest = rest_matrices(self.nodes)
        """For each node, the matrix from its space to the model's, in the default pose."""
        self.skin_joints = {joint for skin in model.skins for joint in skin.joints.tolist()}
        """The nodes that are joints of some skin."""
        self._unfolded = self._local_matrices()
        self._chains = self._pivot_chains()

        self.local = self._unfolded.copy()
        """For each node, the matrix from its space to its parent's. A pivot's is the identity."""
        for joint, chain in self._chains.items():
            self.local[chain] = np.eye(4)
            self.local[joint] = reduce(linear.matmul, self._unfolded[chain])
        self.poses = np.empty((len(self.nodes), NODE_WIDTH))
        """The same as positions, rotations and scales."""
        for index, node in enumerate(self.nodes):
            self.poses[index] = _pose_of(self.local[index]) if node.pose is None else node.pose

        self.ignores_scale_of = self._ignored_scales()
        """For each node, the ancestor whose scale it doesn't inherit, or -1."""
        self.clips = {name: self._folded(clip) for name, clip in model.animations.items()}
        self.node_by_name = self._nodes_by_name()

    def ancestors(self, node: int) -> Iterator[int]:
        """Its parent, then that one's parent, and so on."""
        node = self.parent.item(node)
        while node >= 0:
            yield node
            node = self.parent.item(node)

    def with_ancestors(self, nodes: Array) -> Array:
        """Some nodes and all of their ancestors, parents first."""
        found: set[int] = set()
        for node in nodes.tolist():
            found.update((node, *self.ancestors(node)))
        return np.array(sorted(found), np.int32)

    def subtree_sums(self, numbers: Array) -> Array:
        """For each node, the sum of its own number and those of all its descendants."""
        sums = numbers.copy()
        for node in reversed(range(len(self.nodes))):
            if self.parent[node] >= 0:
                sums[self.parent[node]] += sums[node]
        return sums

    def parent_to_model(self, node: int) -> Array:
        """The matrix from the space that a node's pose is in to the model's, in the default pose."""
        parent = self.parent[self._top_of_chain(node)]
        return self.rest[parent] if parent >= 0 else self.basis

    def _local_matrices(self) -> Array:
        """Each node's matrix as keyframes give it: with no `basis`, and no parent's scale divided out."""
        matrices = np.array([node.matrix for node in self.nodes]).reshape(-1, 4, 4)
        is_root = self.parent < 0
        matrices[is_root] = linear.matmul(matrices[is_root], linear.inverse(self.basis))
        for node, matrix in zip(self.nodes, matrices, strict=True):
            if node.uninherited_scale is not None:
                matrix[:3, :3] *= node.uninherited_scale
        return matrices

    def _pivot_chains(self) -> dict[int, list[int]]:
        """For each joint that has pivots: the joint, and then those, upward."""
        chains = {}
        for joint, node in enumerate(self.nodes):
            if PIVOT in node.name:
                continue
            chain = [joint]
            for ancestor in self.ancestors(joint):
                if not self.nodes[ancestor].name.startswith(node.name + PIVOT):
                    break
                chain.append(ancestor)
            if len(chain) > 1:
                chains[joint] = chain
        return chains

    def _top_of_chain(self, joint: int) -> int:
        return self._chains[joint][-1] if joint in self._chains else joint

    def _ignored_scales(self) -> Array:
        ancestors = np.full(len(self.nodes), -1, np.int32)
        for joint, node in enumerate(self.nodes):
            top = self.nodes[self._top_of_chain(joint)]
            if PIVOT not in node.name and top.uninherited_scale is not None:
                ancestors[joint] = top.parent
        return ancestors

    def _nodes_by_name(self) -> dict[str, int]:
        """A name that occurs twice means a joint, or else a node with no mesh, or else the first."""

        def preference(index: int) -> tuple[bool, bool, int]:
            return index in self.skin_joints, not self.nodes[index].parts, -index

        best_last = sorted(range(len(self.nodes)), key=preference)
        return {self.nodes[index].name: index for index in best_last if self.nodes[index].name}

    def _folded(self, clip: AnimationClip) -> AnimationClip:
        """The clip, with the channels of each chain replaced by three that drive its joint."""
        channels = list(clip.channels)
        for joint, chain in self._chains.items():
            in_chain = [channel for channel in channels if channel.node in chain]
            if not in_chain:
                continue
            times = np.unique(np.concatenate([channel.times for channel in in_chain]))
            matrices = reduce(linear.matmul, [self._matrices_at(node, in_chain, times) for node in chain])
            poses = np.array([_pose_of(matrix) for matrix in matrices])
            channels = [channel for channel in channels if channel.node not in chain]
            for path, part in NODE_PARTS.items():
                channels.append(AnimationChannel(joint, path, times, poses[:, part]))
        return AnimationClip(clip.seconds, channels)

    def _matrices_at(self, node: int, channels: list[AnimationChannel], times: Array) -> Array:
        """A node's unfolded matrix at each time, or just one matrix if no channel drives it."""
        driving = [channel for channel in channels if channel.node == node]
        if not driving:
            return self._unfolded[node : node + 1]
        poses = np.tile(_pose_of(self._unfolded[node]), (len(times), 1))
        for channel in driving:
            poses[:, NODE_PARTS[channel.path]] = sampled(channel, times)
        return np.array([affine.to_matrix(affine_at(pose, 0)) for pose in poses.tolist()])


def _pose_of(matrix: Array) -> Array:
    position, rotation, scale = affine.nearest_pose(affine.of(matrix))
    return np.array(position + rotation + scale)
