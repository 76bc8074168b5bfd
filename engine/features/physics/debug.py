"""Showing the colliders."""

from engine import Gizmos, World

from .systems import simulation_of

_OUTLINE_COLOR = "#40ff80"


def draw_colliders(world: World, dt: float = 0.0) -> None:
    """Outline every collider and joint as Rapier has it. Add it as a system with `phase="frame"`."""
    simulation = simulation_of(world)
    if simulation is None:
        return
    Gizmos(world).lines(simulation.scene.rapier.outlines(), _OUTLINE_COLOR)
