"""Showing the colliders."""

from engine import Gizmos, World

from .systems import simulation_of

_OUTLINE_COLOR = "#40ff80"


def draw_colliders(world: World, dt: float = 0.0) -> None:
    """Outline every collider and joint as Rapier has it. Add it as a system with `phase="frame"`."""
    simulation = simulation_of(world)
    if simulation is None:
        return
    import rapier3d as rp

    space = simulation.scene.space
    pipeline = rp.DebugRenderPipeline(rp.DebugRenderMode.COLLIDER_SHAPES | rp.DebugRenderMode.JOINTS)
    lines, _, _ = pipeline.render_to_arrays(
        space.rigid_bodies, space.colliders, space.impulse_joints, space.multibody_joints, space.narrow_phase
    )
    Gizmos(world).lines(lines.reshape(-1, 2, 3), _OUTLINE_COLOR)
