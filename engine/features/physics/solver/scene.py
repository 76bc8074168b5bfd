"""Rapier's world, and what the parts of a tick note about it for each other."""

from engine.kernels import V3, quat, vec
from engine.plugin import Heightfield, Shell

from . import float32
from .adapter import CharacterProbe, RapierWorld

LARGEST_NUMBER = 1e15
"""Rapier works in float32, where the products of larger numbers soon overflow."""


class RapierScene:
    """It is derived from Rapier's world and the components, so no snapshot holds it."""

    def __init__(self, rapier: RapierWorld) -> None:
        self.rapier = rapier
        self.bodies = rapier.bodies
        self.colliders = rapier.colliders
        self.queries = rapier.queries
        self.meshes: set[int] = set()
        """The entities whose colliders are made of triangles."""
        self.heightfields: dict[int, Heightfield] = {}
        """The heights of each Terrain, whether or not it has a Collider."""
        self.shells: dict[int, Shell] = {}
        """The same for the surfaces that plugins give, as Tiles do."""
        self.platforms: set[int] = set()
        """The kinematic bodies, other than characters, that are to move in the next step."""
        self.newly_placed: list[int] = []
        """The colliders that have come or been moved since InternalEdges last looked."""
        self.body_revision = 0
        """It rises when a body comes, goes or changes its kind."""
        self.collider_revision = 0
        """It rises when a collider comes, or is made anew."""
        self.character_probes: dict[int, CharacterProbe] = {}
        """A cache. An entry is dropped when its collider changes."""

    def new_character_probe(self, entity: int, skin: float) -> CharacterProbe:
        self.character_probes[entity] = self.rapier.character_probe(entity, skin)
        return self.character_probes[entity]

    def first_collider(self, body: int) -> int:
        """Its layers stand for the whole body in queries. It is 0 if the body has no collider."""
        colliders = self.bodies.colliders(body)
        return colliders[0] if colliders else 0

    def platform_motion(self, entity: int, dt: float) -> tuple[V3, V3]:
        """The velocity and the angular velocity with which a kinematic body is about to move."""
        start = self.bodies.pose(entity)
        end = self.bodies.next_pose(entity)
        step = float32.sub(end.position, start.position)
        turn = quat.turn_between(start.rotation, end.rotation)
        return vec.scale(step, 1 / dt), vec.scale(turn, 1 / dt)
