"""Installing ragdolls."""

from dataclasses import replace

from engine import App, Collider, PoseOverride, RigidBody, World, systems
from engine.kernels import Array
from engine.plugin import declare, declare_role, on_remove, on_scene_save

from .carrier import body_for_scene, collider_for_scene, put_back
from .components import Ragdoll, RagdollBody, RagdollFade, RagdollFall, RagdollLimb, RagdollLimp
from .falling import clear_away, fade_ragdolls, follow_limbs, start_and_end_falls


def install(app: App) -> None:
    world = app.world
    declare(world, Ragdoll)
    declare(world, RagdollLimb, RagdollLimp, RagdollFall, RagdollFade, in_scenes=False)
    declare(world, RagdollBody, in_scenes=False, entities_in_scenes=False)
    declare_role(world, RagdollLimb, "limb")
    declare_role(world, RagdollLimp, "limp")
    on_remove(world, Ragdoll, _note_fades)
    on_remove(world, RagdollLimb, _note_lost_limbs)
    on_remove(world, RagdollFall, clear_away)
    on_remove(world, RagdollLimp, put_back)
    on_scene_save(world, Collider, collider_for_scene)
    on_scene_save(world, RigidBody, body_for_scene)
    on_scene_save(world, Ragdoll, _ragdoll_for_scene)
    on_scene_save(world, PoseOverride, _override_for_scene)
    step = systems.step_physics
    app.add_system(start_and_end_falls, "physics", before=step, while_any=[Ragdoll, RagdollFall])
    app.add_system(follow_limbs, "physics", after=step, while_any=[RagdollFall])
    app.add_system(fade_ragdolls, "physics", after=step, while_any=[RagdollFade])


def _note_fades(world: World, figures: Array) -> None:
    for figure in figures.tolist():
        if world.has(figure, RagdollFall):
            world.get(figure, RagdollFall).fade = world.get(figure, Ragdoll).fade


def _note_lost_limbs(world: World, limbs: Array) -> None:
    for limb in limbs.tolist():
        figure = world.get(limb, RagdollLimb).figure
        if world.has(figure, RagdollFall):
            fall = world.get(figure, RagdollFall)
            fall.has_lost_a_limb |= limb in fall.limbs


def _ragdoll_for_scene(world: World, figure: int, ragdoll: Ragdoll) -> Ragdoll:
    """A copy without its outputs."""
    return replace(ragdoll)


def _override_for_scene(world: World, figure: int, override: PoseOverride) -> PoseOverride | None:
    return None if world.has(figure, RagdollFall) or world.has(figure, RagdollFade) else override
