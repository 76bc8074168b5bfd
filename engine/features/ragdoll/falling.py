"""The systems: a fall begins or ends before physics steps, and each figure follows its limbs after."""

import numpy as np

from engine import (
    Collider,
    EngineError,
    Mesh,
    Model,
    PoseOverride,
    Transform,
    Transient,
    World,
    skeleton_pose,
)
from engine.kernels import Array, affine, linear, vec
from engine.plugin import describe, drawn_affine_of, require, resolve_model, teleports_of

from .blows import strike
from .carrier import coming_velocity, find_carrier, keep_with_trunk, make_limp
from .components import Limb, Limp, Ragdoll, RagdollFade, RagdollFall
from .limbs import place_limbs, spawn_limbs
from .plan import body_plan, skeleton_checksum
from .posing import joint_offsets, pose_from_limbs, stirred_figures

_LEAST_SCALE = 1e-18
"""A matrix with a smaller determinant has flattened its joint."""


def start_and_end_falls(world: World, dt: float) -> None:
    """Make the limbs of each new Ragdoll, clear away those of each that has gone, and deal the blows."""
    for figure, (fall,) in list(world.query(RagdollFall, without=[Ragdoll])):
        world.remove(figure, RagdollFall)
        world.add(figure, RagdollFade(fall.fade, fall.skeleton))
    for figure, (fall, mesh) in list(world.query(RagdollFall, Mesh)):
        if fall.skeleton != skeleton_checksum(_model_of(mesh)):
            _remove_if_there(world, figure, PoseOverride)
            world.remove(figure, RagdollFall)
        elif fall.has_lost_a_limb or fall.teleports != teleports_of(world, figure):
            world.remove(figure, RagdollFall)  # It starts again from the pose that it shows.
    for figure, (ragdoll,) in list(world.query(Ragdoll, without=[RagdollFall])):
        try:
            _start_fall(world, figure, ragdoll, dt)
        except EngineError as error:
            raise EngineError(f"the Ragdoll of {describe(world, figure)}: {error}") from None
    for _, (ragdoll, fall) in world.query(Ragdoll, RagdollFall):
        if ragdoll.body != fall.body:
            ragdoll.body = fall.body
        while ragdoll._blows:
            strike(world, fall.limbs.tolist(), *ragdoll._blows.pop(0))


def follow_limbs(world: World, dt: float) -> None:
    """Bring each figure's pose and its carrier to its limbs, unless all lies as it did."""
    moving, displaced = stirred_figures(world)
    for figure, (ragdoll, fall, _) in world.query(Ragdoll, RagdollFall, PoseOverride):
        if figure in moving or figure in displaced:
            if fall.has_lost_a_limb or not world.exists(fall.carrier):
                continue
            trunk = fall.limbs.item(0)
            center = world.get(trunk, Transform).to_world(world.get(trunk, Collider).center)
            keep_with_trunk(world, figure, fall, vec.of(center), dt)
            pose_from_limbs(world, figure, fall)
        if ragdoll.resting == (figure in moving):
            ragdoll.resting = figure not in moving


def fade_ragdolls(world: World, dt: float) -> None:
    """Blend each figure that has lost its Ragdoll back to its clip."""
    for figure, (fade,) in list(world.query(RagdollFade)):
        is_posed = world.has(figure, PoseOverride) and world.has(figure, Mesh)
        if (
            not is_posed
            or world.get(figure, PoseOverride).weight == 0  # Frames have now blended all the way to it.
            or fade.skeleton != skeleton_checksum(_model_of(world.get(figure, Mesh)))
        ):
            _remove_if_there(world, figure, PoseOverride)
            world.remove(figure, RagdollFade)
            continue
        fade.elapsed += dt
        share = fade.elapsed / fade.seconds if fade.elapsed < fade.seconds else 1.0
        world.get(figure, PoseOverride).weight = 1 - share * share * (3 - 2 * share)


def clear_away(world: World, figures: Array) -> None:
    """The hook for those that lose their RagdollFall, or are despawned with it."""
    for figure in figures.tolist():
        fall = world.get(figure, RagdollFall)
        for entity in fall.limp:
            _remove_if_there(world, entity, Limp)
        if world.exists(fall.body):
            world.despawn(fall.body)


def _start_fall(world: World, figure: int, ragdoll: Ragdoll, dt: float) -> None:
    """The limbs start in the pose that the last tick ended with, since physics has yet to run this one."""
    require(0 < ragdoll.mass < np.inf, f"mass must be above 0, not {ragdoll.mass}")
    mesh = world.get(figure, Mesh)
    model = _model_of(mesh)
    skeleton = skeleton_pose(world, figure, alpha=0)
    plan = body_plan(model, skeleton, ())
    to_world = drawn_affine_of(world, figure, 0.0)
    joints = linear.matmul(skeleton.matrices, affine.to_matrix(to_world))
    is_flat = np.abs(linear.determinant(joints[[limb.joint for limb in plan.limbs]])) < _LEAST_SCALE
    require(not is_flat.any(), "it, or one of its joints, has a scale of 0")
    placed = place_limbs(plan, joints)
    trunk = placed[0].center
    carrier = find_carrier(world, figure, trunk)

    later_joints = linear.matmul(skeleton_pose(world, figure).matrices, world.world_matrix(figure))
    later_joints[:, 3, :3] += vec.scale(coming_velocity(world, carrier), dt)
    body = world.spawn(Transform())
    if _is_transient(world, figure):
        world.add(body, Transient())
    limbs = spawn_limbs(world, body, ragdoll, placed, place_limbs(plan, later_joints), dt)
    for entity, limb in zip(limbs, plan.limbs, strict=True):
        world.add(entity, Limb(carrier, figure, skeleton.names[limb.joint]))

    soles = affine.transform_point(to_world, (0.0, plan.sole, 0.0))
    height = max(trunk[1] - soles[1], min(placed[0].size) / 2)
    under_trunk = trunk[0], trunk[1] - height, trunk[2]
    limb_matrices = np.array([world.world_matrix(limb) for limb in limbs])
    fall = RagdollFall(
        body=body,
        limbs=np.array(limbs, np.int64),
        limb_of_joint=plan.limb_of_joint.copy(),
        joint_offsets=joint_offsets(joints, limb_matrices, plan.limb_of_joint),
        skeleton=skeleton_checksum(model),
        teleports=teleports_of(world, figure),
        carrier=carrier,
        carrier_rotation=np.array(world.get(carrier, Transform).rotation),
        figure_position=vec.of(world.get(figure, Transform).position),
        carrier_offset=vec.sub(drawn_affine_of(world, carrier, 0.0)[3], under_trunk),
        standing_height=height,
        clearance=height,
        limp=make_limp(world, carrier),
    )
    _remove_if_there(world, figure, RagdollFade)
    world.add(figure, fall)
    world.add(figure, PoseOverride(skeleton.names))


def _model_of(mesh: Mesh) -> Model:
    return resolve_model(mesh.model)


def _is_transient(world: World, entity: int | None) -> bool:
    while entity and not world.has(entity, Transient):
        entity = world.parent_of(entity)
    return bool(entity)


def _remove_if_there(world: World, entity: int, component: type) -> None:
    if world.has(entity, component):
        world.remove(entity, component)
