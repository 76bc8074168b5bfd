"""A model's nodes as they are posed."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from engine.assets.model import Model
from engine.assets.nodes import PIVOT, AnimationChannel, AnimationClip, rest_matrices
from engine.features.animation.keys import sampled
from engine.maths import affine, linear
from engine.maths.vec import Array

PATHS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}


class Skeleton:
    """Assimp spreads an FBX joint over a chain of pivot nodes, which differs from file to file. Here each
    chain is folded into its joint, so that clips blend, and carry over to other files, joint by joint."""

    def __init__(self, model: Model) -> None:
        self.nodes, self.basis = model.nodes, model.basis
        self.parent = np.array([node.parent for node in self.nodes], np.int32)
        self.rest = rest_matrices(self.nodes)
        self.local = np.array([node.matrix for node in self.nodes]).reshape(-1, 4, 4)
        self.local[self.parent < 0] = linear.matmul(self.local[self.parent < 0], linear.inverse(self.basis))
        for node, matrix in zip(self.nodes, self.local, strict=True):
            matrix[:3, :3] *= 1 if node.uninherited_scale is None else node.uninherited_scale
        self._unfolded = self.local.copy()
        self._chains = {i: chain for i in range(len(self.nodes)) if len(chain := [*self._chain(i)]) > 1}
        for joint, chain in self._chains.items():
            self.local[chain], self.local[joint] = np.eye(4), reduce(linear.matmul, self._unfolded[chain])
        self.undone = np.full(len(self.nodes), -1, np.int32)
        """The node whose scale each doesn't inherit, or -1."""
        for joint, node in enumerate(self.nodes):
            top = self.nodes[self._chains.get(joint, [joint])[-1]]
            if PIVOT not in node.name and top.uninherited_scale is not None:
                self.undone[joint] = top.parent
        self.poses = np.array(
            [pose_of(m) if n.pose is None else n.pose for n, m in zip(self.nodes, self.local, strict=True)]
        ).reshape(-1, 10)
        self.clips = {name: self._folded(clip) for name, clip in model.animations.items()}
        bones = {bone for node in self.nodes if node.skin for bone in node.skin.joints.tolist()}
        order = sorted(range(len(self.nodes)), key=lambda i: (i in bones, not self.nodes[i].parts, -i))
        self.named = {self.nodes[i].name: i for i in order if self.nodes[i].name}
        """Where a name occurs twice, it means the joint and not the mesh."""

    def above(self, node: int) -> Array:
        """From the space that a node's pose is in, to the model's, at rest."""
        parent = self.parent[self._chains.get(node, [node])[-1]]
        return self.rest[parent] if parent >= 0 else self.basis

    def _chain(self, joint: int) -> Iterator[int]:
        yield joint
        for node in ancestors(self.parent, joint) if PIVOT not in self.nodes[joint].name else ():
            if not self.nodes[node].name.startswith(self.nodes[joint].name + PIVOT):
                return
            yield node

    def _folded(self, clip: AnimationClip) -> AnimationClip:
        channels = list(clip.channels)
        for joint, chain in self._chains.items():
            if own := [each for each in channels if each.node in chain]:
                channels = [each for each in channels if each.node not in chain]
                times = np.unique(np.concatenate([each.times for each in own]))
                matrices = reduce(linear.matmul, (self._moving(node, own, times) for node in chain))
                poses = np.array([*map(pose_of, matrices)])
                channels += [AnimationChannel(joint, path, times, poses[:, at]) for path, at in PATHS.items()]  # type: ignore[arg-type]
        return AnimationClip(clip.seconds, channels)

    def _moving(self, node: int, channels: list[AnimationChannel], times: Array) -> Array:
        poses = np.tile(pose_of(self._unfolded[node]), (len(times), 1))
        own = [each for each in channels if each.node == node]
        for channel in own:
            poses[:, PATHS[channel.path]] = sampled(channel, times)
        if not own:
            return self._unfolded[node : node + 1]
        return np.array([affine.to_matrix(affine.compose(p[:3], p[3:7], p[7:])) for p in poses.tolist()])


def pose_of(matrix: Array) -> Array:
    position, rotation, scale = affine.nearest_pose(affine.of(matrix))
    return np.array(position + rotation + scale)


def ancestors(parent: Array, node: int) -> Iterator[int]:
    while (node := parent.item(node)) >= 0:
        yield node
