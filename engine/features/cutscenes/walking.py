"""A step that walks an entity to its mark.

The mark, the way that it ends up facing and the time that it takes are all worked out from the path before
it sets off. So a skip can give the same result without the walk.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from engine import Agent, Mesh, Transform, World, find_path, maths, nearest_walkable
from engine.kernels import V3, Array, rows_of, vec
from engine.plugin import are_simulated, ask_to_walk, collider_bounds, have_colliders, have_role, hold

from .progress import RunningStep, WalkProgress
from .step import Step

_TURN_SECONDS = 0.3
"""The time allowed after arriving, to step onto the mark and turn."""
_SHORTEST_TURN_SECONDS = 0.15
"""What is left of that for a walker that arrives late."""
_MOST_SECONDS_LATE = 5.0
"""A walker that is held up for longer is put on its mark."""
_USUAL_SPEED = 3.0
"""In metres a second, for a walker that has no Agent."""
_TURN_HALF_LIFE = 0.06
"""In seconds: how quickly such a walker turns to face the way that it goes."""
_HIGHEST_STEP = 0.5
"""How many metres above or below its path it looks for the ground."""
_SHORTEST_LEG = 0.01
"""A last leg of so few metres doesn't say which way the walker faces."""
_NO_DISTANCE = 1e-6
"""So few metres give no direction."""


class WalkStep:
    """The entity of one running step, for one tick. `marks` has the goals of all who are walking."""

    def __init__(self, world: World, step: Step, running: RunningStep, marks: Mapping[int, V3]) -> None:
        assert step.walk
        self._world = world
        self._step = step
        self._entity = step.walk
        self._running = running
        self._marks = marks

    @property
    def has_fallen(self) -> bool:
        """Whether it is a ragdoll. One with no Mesh may have its figure as a child."""
        world = self._world
        entities = [self._entity]
        if not world.has(self._entity, Mesh):
            entities += world.children_of(self._entity)
        return bool(have_role(world, rows_of(world, np.array(entities)), "limp").any())

    def set_off(self) -> bool:
        """Plan the walk and begin it. Returns False if there is no way at present."""
        position = vec.of(self._transform.world_position)
        destination = self._place_of(self._step.to)
        if destination is None:
            self._running.walk = WalkProgress(position, None, has_arrived=True)
            self._running.seconds_left = _TURN_SECONDS
            self._halt()
            return True
        lift = (0.0, self._height_of_origin(), 0.0)
        agent = self._agent
        radius = agent.radius if agent else None
        height = agent.height if agent else None
        path = find_path(self._world, vec.sub(position, lift), destination, radius=radius, height=height)
        if path is None:
            return False
        corners = _shortened([vec.of(corner) for corner in path], self._step.reach)
        walk = WalkProgress(vec.add(corners[-1], lift), _last_direction(corners))
        self._running.walk = walk
        length = sum(vec.distance(start, end) for start, end in pairwise(corners))
        if agent:
            self._send_agent(agent, walk, corners[-1])
            seconds = _walking_seconds(length, agent)
        else:
            walk.corners = [vec.add(corner, lift) for corner in corners[1:]]
            seconds = length / (self._step.speed or _USUAL_SPEED)
        self._running.seconds_left = seconds + _TURN_SECONDS
        return True

    def advance(self, dt: float) -> None:
        """Let it walk until it arrives, and then bring it onto its mark in the time that is left."""
        running = self._running
        walk = running.walk
        assert walk
        if not walk.has_arrived:
            agent = self._agent
            walk.has_arrived = agent.arrived if agent else self._follow_corners(walk.corners, dt)
            if running.seconds_left < _SHORTEST_TURN_SECONDS:
                running.seconds_left = _SHORTEST_TURN_SECONDS
                walk.seconds_late += dt
            if walk.seconds_late > _MOST_SECONDS_LATE:
                running.seconds_left = 0.0
        if walk.has_arrived:
            self._halt()
            self._approach_mark(walk, dt / (dt + max(running.seconds_left, 0.0)))

    def finish(self) -> None:
        """Put it exactly on its mark."""
        walk = self._running.walk
        assert walk
        self._approach_mark(walk, 1.0)
        if not walk.has_arrived:
            self._world.teleport(self._entity)
        self.release()

    def release(self) -> None:
        """Stop it where it is, and give back what the walk has changed."""
        walk = self._running.walk
        agent = self._agent
        if walk is None or agent is None:
            return
        self._halt()
        if walk.former_speed is not None:
            agent.speed = walk.former_speed

    @property
    def _transform(self) -> Transform:
        return self._world.get(self._entity, Transform)

    @property
    def _agent(self) -> Agent | None:
        return self._world.get(self._entity, Agent) if self._world.has(self._entity, Agent) else None

    @property
    def _rows(self) -> Array:
        return rows_of(self._world, np.array([self._entity]))

    def _send_agent(self, agent: Agent, walk: WalkProgress, destination: V3) -> None:
        agent.stop()
        agent.destination = destination
        if self._step.speed:
            walk.former_speed = agent.speed
            agent.speed = self._step.speed
        if not agent.turn_speed:
            walk.heading = None

    def _follow_corners(self, corners: list[V3], dt: float) -> bool:
        """Take one tick's stride, and drop the corners passed. Returns whether it has arrived."""
        transform = self._transform
        start = vec.of(transform.world_position)
        position = start
        stride = (self._step.speed or _USUAL_SPEED) * dt
        while corners and stride > 0:
            distance = vec.length(_level_direction(position, corners[0]) or vec.ZERO)
            position = (
                corners.pop(0) if distance <= stride else vec.lerp(position, corners[0], stride / distance)
            )
            stride -= distance
        offset = _level_direction(start, position)
        if offset is None:
            return not corners
        if are_simulated(self._world, self._rows)[0]:
            ask_to_walk(self._world, self._rows, np.array([offset]))
        else:
            ground = nearest_walkable(self._world, position, _HIGHEST_STEP)
            transform.world_position = (
                position[0],
                position[1] if ground is None else ground[1],
                position[2],
            )
        turn = maths.damping(_TURN_HALF_LIFE, dt)
        transform.world_rotation = maths.slerp(transform.world_rotation, maths.facing(offset), turn)
        return False

    def _halt(self) -> None:
        if agent := self._agent:
            agent.stop()
            agent.velocity = vec.ZERO

    def _approach_mark(self, walk: WalkProgress, share: float) -> None:
        """Go this share of the way to the pose in which the walk ends."""
        transform = self._transform
        transform.world_position = vec.lerp(vec.of(transform.world_position), walk.goal, share)
        hold(self._world, self._rows)
        faced = self._place_of(self._step.face)
        heading = _level_direction(walk.goal, faced) if faced else walk.heading
        if heading:
            transform.world_rotation = maths.slerp(transform.world_rotation, maths.facing(heading), share)

    def _place_of(self, target: int | V3 | None) -> V3 | None:
        """An entity that is walking counts as on its mark, and one that has gone is nowhere."""
        if not isinstance(target, int):
            return target
        if not self._world.exists(target):
            return None
        return self._marks.get(target) or vec.of(self._world.get(target, Transform).world_position)

    def _height_of_origin(self) -> float:
        """How far its origin is above its feet. Only one that physics moves has them apart."""
        rows = self._rows
        if not (are_simulated(self._world, rows)[0] and have_colliders(self._world, rows)[0]):
            return 0.0
        return float(self._transform.world_position[1] - collider_bounds(self._world, rows).feet[0, 1])


def _shortened(corners: list[V3], metres: float) -> list[V3]:
    """A path without its last `metres`."""
    while metres > 0 and len(corners) > 1:
        end = corners.pop()
        length = vec.distance(corners[-1], end)
        if length > metres:
            corners.append(vec.lerp(end, corners[-1], metres / length))
        metres -= length
    return corners


def _level_direction(start: V3, end: V3) -> V3 | None:
    x, _, z = vec.sub(end, start)
    return (x, 0.0, z) if vec.length((x, 0.0, z)) > _NO_DISTANCE else None


def _last_direction(corners: list[V3]) -> V3 | None:
    for corner in reversed(corners):
        direction = _level_direction(corner, corners[-1])
        if direction and vec.length(direction) > _SHORTEST_LEG:
            return direction
    return None


def _walking_seconds(length: float, agent: Agent) -> float:
    """How long a path takes with nobody in the way, with the time lost in starting and stopping."""
    if not (agent.speed > 0 and agent.acceleration > 0):
        return 0.0
    return length / agent.speed + agent.speed / agent.acceleration
