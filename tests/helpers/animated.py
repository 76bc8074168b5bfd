"""What the tests of animation share. They play the clips of `rigs.arm`."""

import math

from engine import Animator, Mesh, node_matrix
from rigs import arm


def animated_arm(world, *components, **animator_fields):
    """Spawn the arm. Returns its entity and its Animator."""
    entity = world.spawn(Mesh(arm()), Animator(**animator_fields), *components)
    return entity, world.get(entity, Animator)


def joint(world, entity, name="base"):
    """A joint's position in the world."""
    return node_matrix(world, entity, name)[3, :3]


def bent(degrees):
    """Where the hand is when the elbow is bent by so much."""
    angle = math.radians(degrees)
    return -math.sin(angle), 1 + math.cos(angle), 0


def heard(app, event_class):
    """A list that gains (tick, event) for each such event from now on. The first tick is 1."""
    events = []

    def listen(world, dt):
        events.extend((world.tick + 1, event) for event in world.events(event_class))

    app.add_system(listen, "late")
    return events
