"""A rig: all that playing and posing need of a model, and of the files that it takes clips from."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from pathlib import PurePath

import numpy as np

from engine import EngineError, Model, ModelFile
from engine.kernels import Array
from engine.plugin import PIVOT, AnimationClip, ModelSource, require, resolve_model, skinned_mesh, suggest

from .bounds import RigReach
from .keyframes import PlacedChannel, PlacedClip, clip_id, pack_clips
from .layout import NODE_PARTS, NODE_WIDTH, TRAVEL_WIDTH, affine_rows
from .limbs import Subtrees, leg_limbs, reaching_limbs, subtrees_of
from .lookups import joint_nodes, morph_overrides, named_joints, placed_markers
from .node_tree import NodeTree, ScratchByThread
from .retargeting import retargeted_clips
from .skeleton import Skeleton
from .travel import topmost_moved_nodes, travel_channel, trunk_of

_KEPT_JOINT_LOOKUPS = 64
"""A game may ask `node_matrix` about many joints in turn."""
_KEPT_LOOKUPS = 4
"""Worlds that share a rig each have their own pools."""


class AnimationRig:
    """A model with all the clips that it can play.

    A `lenient` rig ignores the names of joints and morph targets that it lacks, as a level of detail must.
    """

    def __init__(self, model: Model, clip_models: Sequence[Model], lenient: bool) -> None:
        self.model = model
        self.clip_models = clip_models
        self.skeleton = Skeleton(model)
        self._name = _file_of(model).name
        self.is_lenient = lenient
        self.morph_targets: dict[str, list[int]] = {}
        """By name, indices among the morph weights. Several meshes may each have a target of one name."""
        for index, name in enumerate(name for node in model.nodes for name in node.morph_weights):
            self.morph_targets.setdefault(name, []).append(index)
        errors = [each.animation_error for each in (model, *clip_models) if each.animation_error]
        self._animation_error = errors[0] if errors else ""

        self.clips = {"": AnimationClip(0.0, [])} | self.skeleton.clips
        for clip_model in clip_models:
            self._add_clips_of(clip_model)
        ids = {clip_id(name) for name in self.clips}
        require(len(ids) == len(self.clips), f"{self._name}: rename one of its clips")

        self.tree = self._node_tree()
        self._travel_start = len(self.tree.default_pose) - TRAVEL_WIDTH
        trunk = trunk_of(self.skeleton, skinned_mesh(model))
        self._placed_clips = {name: self._placed(clip, trunk) for name, clip in self.clips.items()}
        self.packed_clips = pack_clips(self._placed_clips, self._travel_start)
        self.packed_names = sorted(self.clips, key=clip_id)
        """The name of each of `packed_clips`."""
        self.scratch = ScratchByThread(self.tree)

        # Each of these takes the values of a pool, as a tuple. `lookups.py` and `limbs.py` explain them.
        self.joint_nodes = lru_cache(_KEPT_JOINT_LOOKUPS)(partial(joint_nodes, self))
        self.named_joints = lru_cache(_KEPT_JOINT_LOOKUPS)(partial(named_joints, self))
        self.reaching_limbs = lru_cache(_KEPT_JOINT_LOOKUPS)(partial(reaching_limbs, self))
        self.leg_limbs = lru_cache(_KEPT_LOOKUPS)(partial(leg_limbs, self))
        self.morph_overrides = lru_cache(_KEPT_LOOKUPS)(partial(morph_overrides, self))
        self.placed_markers = lru_cache(_KEPT_LOOKUPS)(partial(placed_markers, self))

    @cached_property
    def reach(self) -> RigReach:
        mesh = skinned_mesh(self.model)
        return RigReach(self.skeleton, mesh, self._placed_clips.values(), self._travel_start)

    @cached_property
    def whole_tree(self) -> NodeTree:
        """It poses every node."""
        return self.tree._replace(posed_nodes=np.arange(len(self.tree.parent), dtype=np.int32))

    @cached_property
    def subtrees(self) -> Subtrees:
        return subtrees_of(self.skeleton)

    @cached_property
    def joints(self) -> tuple[tuple[str, ...], Array, Array]:
        """The `names`, `parents` and `nodes` of a SkeletonPose."""
        skeleton = self.skeleton
        index_of: dict[int, int] = {}
        parents = []
        for node in sorted(skeleton.node_by_name.values()):
            is_joint = node in skeleton.skin_joints or self.tree.is_driven[node] or not skeleton.skin_joints
            above = [index_of[ancestor] for ancestor in skeleton.ancestors(node) if ancestor in index_of]
            is_tip = bool(above) and not skeleton.nodes[node].parts
            if (is_joint or is_tip) and PIVOT not in skeleton.nodes[node].name:
                parents.append(above[0] if above else -1)
                index_of[node] = len(index_of)
        names = tuple(skeleton.nodes[node].name for node in index_of)
        return names, np.array(parents, np.int32), np.array(list(index_of), np.int32)

    @cached_property
    def inverse_binds(self) -> Array:
        """Those of the model's skinned mesh, as kernels take them."""
        return affine_rows(skinned_mesh(self.model).skin.inverse_bind_matrices)

    def clip_seconds(self, name: str) -> float:
        """A clip's length. Raises if there is no such clip."""
        if isinstance(name, str) and name in self.clips:
            return self.clips[name].seconds
        known = [each for each in self.clips if each]
        if self._animation_error:
            hint = f": {self._animation_error}"
        elif known:
            hint = suggest(name, known)
        else:
            hint = "; it has none"
        raise EngineError(f"{self._name} has no clip {name!r}{hint}")

    def find_node(self, name: str | int) -> int | None:
        """Find a node by its name or its index in the file. A lenient rig's answer may be past the end."""
        index = (
            self.skeleton.node_by_name.get(name) if isinstance(name, str) else self._by_file_index.get(name)
        )
        if index is None and self.is_lenient:
            return len(self.skeleton.nodes)
        return index

    def require_node(self, name: str | int) -> None:
        if self.find_node(name) is None:
            raise EngineError(f"{self._name} has no node {name!r}{suggest(name, self.skeleton.node_by_name)}")

    def require_morph_target(self, name: str) -> None:
        if name not in self.morph_targets and not self.is_lenient:
            raise EngineError(f"{self._name} has no morph target {name!r}{suggest(name, self.morph_targets)}")

    @cached_property
    def driven_names(self) -> frozenset[str]:
        """Those of the nodes that some clip drives."""
        nodes = self.skeleton.nodes
        return frozenset(nodes[node].name for node in np.flatnonzero(self.tree.is_driven).tolist())

    @cached_property
    def _by_file_index(self) -> dict[int, int]:
        indices = {}
        for index, node in enumerate(self.skeleton.nodes):
            indices[index if node.file_index is None else node.file_index] = index
        return indices

    def _add_clips_of(self, clip_model: Model) -> None:
        """Add a model's clips, but for those whose names are taken.

        The longest is also known by the file's name, since Mixamo gives all clips the same name.
        """
        file = _file_of(clip_model)
        clips = retargeted_clips(Skeleton(clip_model), self.skeleton)
        moving = [clip for clip in clips.values() if clip.channels]
        require(
            moving or self._animation_error,
            f"{file.name} has no clip for a joint with a name that {self._name} has",
        )
        if moving:
            clips = {file.stem: max(moving, key=lambda clip: clip.seconds)} | clips
        for name, clip in clips.items():
            self.clips.setdefault(name, clip)

    def _node_tree(self) -> NodeTree:
        skeleton = self.skeleton
        is_driven = np.zeros(len(skeleton.nodes), bool)
        for clip in self.clips.values():
            is_driven[[channel.node for channel in clip.channels]] = True
        morph_weights = skinned_mesh(self.model).morph_weights
        morph_counts = [len(node.morph_weights) for node in skeleton.nodes]
        return NodeTree(
            parent=skeleton.parent,
            ignores_scale_of=skeleton.ignores_scale_of,
            is_driven=is_driven,
            loses_travel=topmost_moved_nodes(skeleton, self.clips.values()),
            local_matrices=affine_rows(skeleton.local),
            basis=affine_rows(skeleton.basis),
            default_pose=np.concatenate([skeleton.poses.ravel(), morph_weights, np.zeros(TRAVEL_WIDTH)]),
            morph_nodes=np.arange(len(skeleton.nodes), dtype=np.int32).repeat(morph_counts),
            posed_nodes=skeleton.with_ancestors(skinned_mesh(self.model).skin.joints),
        )

    def _placed(self, clip: AnimationClip, trunk: list[int]) -> PlacedClip:
        """Give each channel its place in the pose, and add one for the travel, if the clip has any."""
        nodes = self.skeleton.nodes
        placed = []
        for channel in clip.channels:
            if channel.path != "weights":
                start = NODE_WIDTH * channel.node + NODE_PARTS[channel.path].start
                placed.append(PlacedChannel(start, channel))
            elif channel.values.shape[2] == len(nodes[channel.node].morph_weights):
                first_target = int(self.tree.morph_nodes.searchsorted(channel.node))
                placed.append(PlacedChannel(NODE_WIDTH * len(nodes) + first_target, channel))
        if travel := travel_channel(self.skeleton, trunk, clip):
            placed.append(PlacedChannel(self._travel_start, travel))
        return PlacedClip(clip.seconds, placed)


def rig_of(source: ModelSource, clip_files: Sequence[ModelSource], *, lenient: bool = False) -> AnimationRig:
    """The rig for a Mesh's `model` and an Animator's `clip_files`. It lasts for as long as the Model does."""
    model = resolve_model(source)
    clip_models = tuple(map(resolve_model, clip_files))
    key = (AnimationRig, lenient, *map(_source_of, clip_models))
    rig: AnimationRig | None = model.cache.get(key)
    if rig is None or rig.clip_models != clip_models:  # A file of clips may have been reloaded.
        rig = AnimationRig(model, clip_models, lenient)
        model.cache[key] = rig
    return rig


def level_of_detail_rig(stand_in: Model, full: AnimationRig) -> AnimationRig | None:
    """The rig with which a level of detail plays a full rig's clips. None if they drive none of its nodes."""
    if full.driven_names.isdisjoint(_node_names(stand_in)):
        return None
    clip_models = list(full.clip_models)
    if full.model.animations:
        clip_models.insert(0, full.model)
    return rig_of(stand_in, clip_models, lenient=True)


def _node_names(model: Model) -> frozenset[str]:
    if _node_names not in model.cache:
        model.cache[_node_names] = frozenset(node.name for node in model.nodes if node.name)
    names: frozenset[str] = model.cache[_node_names]
    return names


def _source_of(model: Model) -> object:
    return model.source


def _file_of(model: Model) -> PurePath:
    source = model.source
    if isinstance(source, ModelFile):
        return PurePath(source.file)
    return PurePath(source or "its Geometry")
