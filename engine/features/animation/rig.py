"""All that posing needs of a model and of the files that it takes clips from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from engine.assets.loading import resolve_model
from engine.assets.model import Model, ModelFile
from engine.assets.nodes import AnimationChannel, AnimationClip
from engine.assets.skinned_mesh import SkinnedMesh, skinned_mesh
from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints
from engine.errors import EngineError, require, suggest
from engine.features.animation.borrowing import borrowed_clips
from engine.features.animation.keys import NODE, key_of, pack_keys
from engine.features.animation.skeleton import PATHS, Skeleton
from engine.maths import linear
from engine.maths.vec import Array


class Frame(NamedTuple):
    """The nodes, parents first. One that no clip drives keeps its `fixed` map."""

    parent: Ints
    undone: Ints
    driven: Flags
    travels: Flags
    fixed: FloatRows
    basis: FloatRows
    rest: Floats
    """The default pose."""
    morph_node: Ints


class Rig:
    """A `lenient` one takes no notice of the joints and morph targets that it lacks."""

    def __init__(self, model: Model, lenders: Sequence[Model], lenient: bool) -> None:
        self.lenders, self._lenient = lenders, lenient
        self.model = model
        self.name = _file_of(model).name
        self.skeleton = skeleton = Skeleton(model)
        self.clips = {"": AnimationClip(0.0, [])} | skeleton.clips
        self._unread = next((u for each in (model, *lenders) if (u := each.animation_error)), "")
        for lender in lenders:
            self._borrow(lender)
        require(len({*map(key_of, self.clips)}) == len(self.clips), f"{self.name}: rename one of its clips")
        nodes = skeleton.nodes
        self.morphs = [name for node in nodes for name in node.morph_weights]
        weights = [weight for node in nodes for weight in node.morph_weights.values()]
        rest = np.concatenate([skeleton.poses.ravel(), weights, np.zeros(3)])
        driven = np.zeros(len(nodes), bool)
        driven[[each.node for clip in self.clips.values() for each in clip.channels]] = True
        morph_node = np.arange(len(nodes), dtype=np.int32).repeat([len(node.morph_weights) for node in nodes])
        self.frame = Frame(
            skeleton.parent,
            skeleton.undone,
            driven,
            self._travellers(),
            maps_of(skeleton.local),
            maps_of(skeleton.basis),
            rest,
            morph_node,
        )
        lanes = {name: (clip.seconds, [*self._lanes(clip)]) for name, clip in self.clips.items()}
        self.keys = pack_keys(lanes, len(rest) - 3)
        self.names = sorted(self.clips, key=key_of)
        """Of the clips, in the order of `keys`."""

    def seconds(self, clip: str) -> float:
        if not isinstance(clip, str) or clip not in self.clips:
            known = [name for name in self.clips if name]
            hint = suggest(clip, known) if known else "; it has none"
            raise EngineError(
                f"{self.name} has no clip {clip!r}{f': {self._unread}' if self._unread else hint}"
            )
        return self.clips[clip].seconds

    def node(self, name: str | int) -> int:
        """By name, or by its index in the file."""
        named: dict[Any, int] = self.skeleton.named
        if not isinstance(name, str):
            named = {
                i if node.file_index is None else node.file_index: i
                for i, node in enumerate(self.skeleton.nodes)
            }
        if name not in named and not self._lenient:
            raise EngineError(f"{self.name} has no node {name!r}{suggest(name, self.skeleton.named)}")
        return named.get(name, len(self.skeleton.nodes))

    def morph_lanes(self, name: str) -> list[int]:
        """Among the morph weights. Several meshes may each have a target of that name."""
        if name not in self.morphs and not self._lenient:
            raise EngineError(f"{self.name} has no morph target {name!r}{suggest(name, self.morphs)}")
        return [lane for lane, each in enumerate(self.morphs) if each == name]

    @cached_property
    def body(self) -> SkinnedMesh:
        return skinned_mesh(self.model)

    def reach(self, morph_weight: float = 0.0) -> float:
        """A distance from the model's origin that no vertex passes, however the joints turn.

        `morph_weight` is the largest that is set by hand.
        """
        origins, scales, weight, travel = self._limits
        plain, morphed = self._radii
        bones = self.body.skin.joints
        radii = plain + morphed * max(weight, morph_weight)
        return float((origins[bones] + scales[bones] * radii).max(initial=0)) + travel

    @cached_property
    def _limits(self) -> tuple[Array, Array, float, float]:
        """The most that each node is from the origin and is scaled; the largest morph weight and travel."""
        skeleton, travel = self.skeleton, 0.0
        offsets = np.linalg.norm(skeleton.poses[:, :3], axis=1)
        scales = np.linalg.norm(skeleton.local[:, :3, :3], 2, axis=(1, 2))
        weight = np.abs(self.frame.rest[NODE * len(offsets) :]).max()
        for clip in self.clips.values():
            for lane, channel in self._lanes(clip):
                most, node = _most(channel), channel.node
                if lane == len(self.frame.rest) - 3:
                    travel = max(travel, float(np.linalg.norm(most)))
                elif channel.path == "translation":
                    offsets[node] = max(offsets[node], np.linalg.norm(most))
                elif channel.path == "scale":
                    scales[node] = max(scales[node], most.max())
                elif channel.path == "weights":
                    weight = max(weight, most.max())
        unit = np.linalg.norm(skeleton.basis[:3, :3], 2)
        own = np.append(scales, 1.0)
        scales /= np.clip(own[skeleton.undone], 1e-9, 1)
        for node, parent in enumerate(skeleton.parent.tolist()):
            start, scale = (offsets[parent], scales[parent]) if parent >= 0 else (0.0, unit)
            offsets[node], scales[node] = start + offsets[node] * scale, scales[node] * scale
        return offsets, scales, float(weight), travel

    @cached_property
    def _radii(self) -> tuple[Array, Array]:
        """How far each bone's vertices are from it, and how much farther morph targets can take them."""
        binds = self.body.skin.inverse_bind_matrices
        plain, morphed = np.zeros((2, len(binds)))
        for skin in self.body.parts:
            positions, (vertex, _, delta) = skin.geometry.positions, skin.morph_deltas
            moves = np.bincount(vertex, np.linalg.norm(delta[:, :3], axis=1), len(positions))
            for bones in np.asarray(skin.joints).T:
                local = np.einsum("vi,vij->vj", positions, binds[bones, :3, :3]) + binds[bones, 3, :3]
                np.maximum.at(plain, bones, np.linalg.norm(local, axis=1))
                np.maximum.at(morphed, bones, moves)
        return plain, morphed * np.linalg.norm(binds[:, :3, :3], 2, axis=(1, 2))

    def _borrow(self, lender: Model) -> None:
        """A file's longest clip is also known by the file's name, since Mixamo names all alike."""
        clips, file = borrowed_clips(self.skeleton, Skeleton(lender)), _file_of(lender)
        moving = [clip for clip in clips.values() if clip.channels]
        require(
            moving or self._unread, f"{file.name} has no clip for a joint with a name that {self.name} has"
        )
        if moving:
            clips = {file.stem: max(moving, key=lambda clip: clip.seconds)} | clips
        self.clips = self.clips | clips | self.clips

    def _lanes(self, clip: AnimationClip) -> Iterator[tuple[int, AnimationChannel]]:
        nodes, moves = self.skeleton.nodes, {}
        for channel in clip.channels:
            if channel.path != "weights":
                yield NODE * channel.node + PATHS[channel.path].start, channel
            elif channel.values.shape[2] == len(nodes[channel.node].morph_weights):
                yield NODE * len(nodes) + int(self.frame.morph_node.searchsorted(channel.node)), channel
            if channel.path == "translation":
                moves[channel.node] = channel
        for node in [node for node in self._trunk if node in moves]:
            values = linear.matmul(moves[node].values, self.skeleton.above(node)[:3, :3]) * (1, 0, 1)
            points = values[:, values.shape[1] // 2]
            points -= points[0].copy()
            if np.abs(points).max() > 1e-6:
                travel = AnimationChannel(
                    node, "translation", moves[node].times, values, moves[node].interpolation
                )
                yield len(self.frame.rest) - 3, travel
                return

    @cached_property
    def _trunk(self) -> list[int]:
        """The nodes whose travel is the body's, from the top down to the first that has vertices.

        Where the tree forks, as for a prop or a foot that is no child of the hips, it takes the branch with
        the most joints. Rigid parts count only in a model with no skin.
        """
        nodes = self.skeleton.nodes
        parents = self.skeleton.parent
        bones = set(self.body.skin.joints.tolist())
        joints = {bone for node in nodes if node.skin for bone in node.skin.joints.tolist()}
        counted = (bones & joints) or bones
        carried = np.zeros(len(nodes) + 1, int)
        carried[list(counted)] = 1
        for node, parent in reversed([*enumerate(parents.tolist())]):
            carried[parent] += carried[node]
        trunk: list[int] = []
        forks = [-1]
        while len(children := np.flatnonzero(np.isin(parents, forks))):
            heaviest = children[carried[children] == carried[children].max()].tolist()
            trunk += heaviest
            forks = [node for node in heaviest if node not in counted]
        return trunk

    def _travellers(self) -> Array:
        """The topmost nodes that any clip moves. Root motion is taken out of these, and so spares a prop."""
        channels = (each for clip in self.clips.values() for each in clip.channels)
        is_moved = np.zeros(len(self.skeleton.nodes), bool)
        is_moved[[each.node for each in channels if each.path == "translation"]] = True
        is_carried = np.zeros_like(is_moved)
        for node, parent in enumerate(self.skeleton.parent.tolist()):
            is_carried[node] = parent >= 0 and (is_moved[parent] or is_carried[parent])
        return is_moved & ~is_carried


def rig_of(model: Any, clips: Sequence[Any] = (), *, lenient: bool = False) -> Rig:
    """For the values of a Mesh's `model` and an Animator's `clips`. It lasts as long as the Model does."""
    own, lenders = resolve_model(model), [*map(resolve_model, clips)]
    made, key = own.cache, (Rig, lenient, *map(_file_of, lenders))
    if key not in made or made[key].lenders != lenders:
        made[key] = Rig(own, lenders, lenient)
    return made[key]  # type: ignore[no-any-return]


def stand_in_rig(own: Model, full: Rig) -> Rig | None:
    """For a level of detail, which takes the model's clips. None if it shares no joint with them."""
    driven = {node.name for node, moves in zip(full.skeleton.nodes, full.frame.driven, strict=True) if moves}
    if not driven.intersection(node.name for node in own.nodes if node.name):
        return None
    return rig_of(own, [*[full.model] * bool(full.model.animations), *full.lenders], lenient=True)


def maps_of(matrices: Array) -> Array:
    """4x4 matrices as the rows of twelve that `affine.load` reads."""
    return np.array(matrices[..., :3].reshape(-1, 12), float, order="C")


def _file_of(model: Model) -> PurePath:
    source = model.source
    if isinstance(source, ModelFile):
        return PurePath(source.file)
    return PurePath(source or "its Geometry")


def _most(channel: AnimationChannel) -> Array:
    """The largest size of each number. A cubic curve passes its keys by at most 4/27 of each tangent."""
    sizes = np.abs(channel.values).max(axis=0)
    if channel.interpolation != "cubic":
        return sizes[0]  # type: ignore[no-any-return]
    return sizes[1] + (sizes[0] + sizes[2]) * 4 / 27 * np.diff(channel.times).max(initial=0)  # type: ignore[no-any-return]
