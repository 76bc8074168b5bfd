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
from .components import Ragdoll, RagdollBody, RagdollFade, RagdollFall, RagdollLimb, RagdollLimp
from .limbs import spawn_limbs
from .placing import place_limbs
from .plan import body_plan, skeleton_checksum
from .posing import joint_offsets, pose_from_limbs, stirred_figures
from .settling import settle, unsettle

_STARTS_PER_TICK = 3
"""Making limbs takes milliseconds, so a crowd that is struck at once falls over a few ticks."""
_LEAST_SCALE = 1e-18
"""A matrix with a smaller determinant has flattened its joint."""


def start_and_end_falls(world: World, dt: float) -> None:
    """Make the limbs of each new Ragdoll, clear away those of each that has gone, and deal the blows."""
    for figure, (fall,) in list(world.query(RagdollFall, without=[Ragdoll])):
        _end_fall(world, figure, fall)
    for figure, (fall, mesh) in list(world.query(RagdollFall, Mesh)):
        # After any of these, it starts again from the pose that it shows.
        if fall.skeleton != skeleton_checksum(_model_of(mesh)):
            _remove_if_there(world, figure, PoseOverride)
            _end_fall(world, figure, fall)
        elif fall.has_lost_a_limb or fall.teleports != teleports_of(world, figure):
            _end_fall(world, figure, fall)
    for figure, (ragdoll, _) in list(world.query(Ragdoll, Mesh, without=[RagdollFall]))[:_STARTS_PER_TICK]:
        try:
            _start_fall(world, figure, ragdoll, dt)
        except EngineError as error:
            raise EngineError(f"the Ragdoll of {describe(world, figure)}: {error}") from None
    for _, (ragdoll, fall) in world.query(Ragdoll, RagdollFall):
        if ragdoll.body != fall.body:
            ragdoll.body = fall.body
        while ragdoll._blows:
            unsettle(world, fall)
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
        if figure in moving:
            settle(world, fall, dt)
        elif not ragdoll.resting:
            fall.calm_seconds = 0.0  # Whatever wakes it gets time to act.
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
            _remove_if_there(world, entity, RagdollLimp)
        if world.exists(fall.body):
            world.despawn(fall.body)


def _end_fall(world: World, figure: int, fall: RagdollFall) -> None:
    world.remove(figure, RagdollFall)
    world.add(figure, RagdollFade(fall.fade, fall.skeleton))


def _start_fall(world: World, figure: int, ragdoll: Ragdoll, dt: float) -> None:
    """The limbs start in the pose that the last tick ended with, since physics has yet to run this one."""
    require(0 < ragdoll.mass < np.inf, f"mass must be above 0, not {ragdoll.mass}")
    mesh = world.get(figure, Mesh)
    model = _model_of(mesh)
    skeleton = skeleton_pose(world, figure, alpha=0)
    plan = body_plan(model, skeleton, tuple(mesh.hide))
    to_world = drawn_affine_of(world, figure, 0.0)
    joints = linear.matmul(skeleton.matrices, affine.to_matrix(to_world))
    is_flat = np.abs(linear.determinant(joints[[limb.joint for limb in plan.limbs]])) < _LEAST_SCALE
    require(not is_flat.any(), "it, or one of its joints, has a scale of 0")
    placed = place_limbs(plan, joints)
    trunk = placed[0].center
    carrier = find_carrier(world, figure, trunk)

    later_joints = linear.matmul(skeleton_pose(world, figure).matrices, world.world_matrix(figure))
    later_joints[:, 3, :3] += vec.scale(coming_velocity(world, carrier), dt)
    body = world.spawn(Transform(), RagdollBody())
    if _is_transient(world, figure):
        world.add(body, Transient())
    limbs = spawn_limbs(world, body, ragdoll, plan, placed, place_limbs(plan, later_joints), dt)
    names = [skeleton.names[limb.joint] for limb in plan.limbs]
    world.add_many(limbs, RagdollLimb.many(character=carrier, figure=figure, joint=names))

    soles = affine.transform_point(to_world, (0.0, plan.sole, 0.0))
    height = max(trunk[1] - soles[1], min(placed[0].size) / 2)
    under_trunk = trunk[0], trunk[1] - height, trunk[2]
    limb_matrices = np.array([world.world_matrix(limb) for limb in limbs])
    to_limbs = linear.inverse(limb_matrices)
    parents = np.array([limb.parent for limb in plan.limbs], np.int64)
    fall = RagdollFall(
        body=body,
        limbs=np.array(limbs, np.int64),
        limb_parents=parents,
        pivots=linear.matmul(limb_matrices, to_limbs[parents])[:, 3, :3].copy(),
        limb_of_joint=plan.limb_of_joint.copy(),
        joint_offsets=joint_offsets(joints, to_limbs, plan.limb_of_joint),
        skeleton=skeleton_checksum(model),
        teleports=teleports_of(world, figure),
        carrier=carrier,
        carrier_rotation=np.array(world.get(carrier, Transform).rotation),
        figure_position=vec.of(world.get(figure, Transform).position),
        carrier_offset=vec.sub(drawn_affine_of(world, carrier, 0.0)[3], under_trunk),
        standing_height=height,
        clearance=height,
        limp=make_limp(world, carrier),
        fade=ragdoll.fade,
        calm_places=np.array([limb.center for limb in placed]),
    )
    _remove_if_there(world, figure, RagdollFade)
    world.add(figure, fall)
    # The model may change, and be posed, before the next physics step can fit the limbs to it.
    world.add(figure, PoseOverride(skeleton.names, lenient=True))


def _model_of(mesh: Mesh) -> Model:
    return resolve_model(mesh.model)


def _is_transient(world: World, entity: int | None) -> bool:
    while entity and not world.has(entity, Transient):
        entity = world.parent_of(entity)
    return bool(entity)


def _remove_if_there(world: World, entity: int, component: type) -> None:
    if world.has(entity, component):
        world.remove(entity, component)
