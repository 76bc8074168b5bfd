"""Showing the colliders."""

from engine.ecs.world import World
from engine.features.physics.systems import simulation_of
from engine.graphics.components.gizmos import Gizmos


def draw_colliders(world: World, dt: float = 0.0) -> None:
    """Outline every collider and joint as Rapier has it. Add it as a system with `phase="frame"`."""
    if simulation := simulation_of(world):
        import rapier3d as rp

        space = simulation.space
        lines, _, _ = rp.DebugRenderPipeline(
            rp.DebugRenderMode.COLLIDER_SHAPES | rp.DebugRenderMode.JOINTS
        ).render_to_arrays(
            space.rigid_bodies,
            space.colliders,
            space.impulse_joints,
            space.multibody_joints,
            space.narrow_phase,
        )
        Gizmos(world).lines(lines.reshape(-1, 2, 3), "#40ff80")
