"""Reading the agents' Transforms as a tick begins, and writing them as it ends."""

import math

from engine.kernels import Q4, V3, Ints, Longs, Poses, affine, kernel, quat, vec, world_affine

from ..poses import world_position
from .agent_state import LOOK_PERIOD, SETTLED, AgentColumns, Walkers
from .navmesh import TileGrid
from .neighbours import OtherCharacters
from .records import read_point
from .sizes import fitted_size, walks_on

_LEAST_TURNING_PACE = 0.1
"""Below this share of its speed, an agent doesn't turn."""
_HALF_TURN = (0.0, 1.0, 0.0, 0.0)


@kernel
def read_walkers(
    rows: Ints,
    slots: Ints,
    entities: Longs,
    agents: AgentColumns,
    poses: Poses,
    usual: TileGrid,
    has_one_size: bool,
    walkers: Walkers,
) -> tuple[int, int, int]:
    """Start a WALKER for each agent. `usual` is the grid of the Navigation's own size.

    Returns the index of one with a number that makes no sense, or -1; how many have a target; and how many
    are of another size.
    """
    chaser_count = 0
    other_size_count = 0
    for index, row in enumerate(rows):
        slot = slots[index]
        position = world_position(poses, row)
        walker = walkers[index]
        walker.position = position
        walker.destination = vec.load(agents.destination, slot)
        walker.target_radius = 0.0
        walker.slot = slot
        walker.row = row
        walker.look_phase = entities[index] % LOOK_PERIOD
        if not _has_valid_numbers(agents, slot, position):
            return index, 0, 0
        if has_one_size:
            walker.size = (usual.agent_radius, usual.agent_height)
        else:
            walker.size = fitted_size(agents.radius[slot], agents.height[slot], usual)
        chaser_count += int(agents.target[slot] != 0)
        other_size_count += int(not walks_on(walker, usual))
    return -1, chaser_count, other_size_count


@kernel
def aim_at_targets(
    walkers: Walkers,
    target_rows: Ints,
    agents: AgentColumns,
    agent_slot_of: Ints,
    characters: OtherCharacters,
    poses: Poses,
) -> None:
    """Replace each walker's destination with its target's position. If the target has gone, it is kept."""
    last_row = 0
    position = vec.ZERO
    radius = 0.0
    for index, row in enumerate(target_rows):
        if not row:
            continue
        if row != last_row:  # Many often chase one.
            last_row = row
            position = world_position(poses, row)
            slot = agent_slot_of[row]
            radius = agents.radius[slot] if slot else _radius_if_character(characters, row)
        walkers[index].destination = position
        walkers[index].target_radius = radius


def _radius_if_character(characters: OtherCharacters, row: int) -> float:
    for index in range(len(characters.rows)):
        if characters.rows[index] == row:
            radius: float = characters.bodies[index].radius
            return radius
    return 0.0


def _has_valid_numbers(agents: AgentColumns, slot: int, position: V3) -> bool:
    """Whether all are finite, and none of its settings is negative. One NaN or infinity spoils the sum."""
    speed: float = agents.speed[slot]
    radius: float = agents.radius[slot]
    acceleration: float = agents.acceleration[slot]
    total = vec.length(position) + speed + radius + acceleration + vec.length(vec.load(agents.velocity, slot))
    # These three may be infinite. A NaN fails each comparison.
    has_valid_limits: bool = (
        agents.reach[slot] >= 0 and agents.height[slot] >= 0 and agents.turn_speed[slot] >= 0
    )
    return has_valid_limits and total < 1e9 and min(speed, radius, acceleration) >= 0


@kernel
def write_walkers(walkers: Walkers, agents: AgentColumns, poses: Poses, dt: float) -> None:
    """Write each agent's position, and turn it toward its velocity."""
    for index in range(len(walkers)):
        slot = walkers[index].slot
        row = walkers[index].row
        position = read_point(walkers[index].position)
        heading = (agents.velocity[slot, 0], 0.0, agents.velocity[slot, 2])
        speed = vec.length(heading)
        if poses.parent[row]:
            parent = world_affine(poses, poses.parent[row])
            position = affine.inverse_transform_point(parent, position)
            heading = affine.inverse_transform_vector(parent, heading)
        vec.store(poses.position, row, position)

        is_walking = speed > _LEAST_TURNING_PACE * agents.speed[slot] and agents.stage[slot] != SETTLED
        if is_walking and agents.turn_speed[slot] > 0:
            angle = agents.turn_speed[slot] * min(speed / agents.speed[slot], 1.0) * dt
            rotation = _turn_toward(quat.load(poses.rotation, row), _yaw_facing(heading), angle)
            quat.store(poses.rotation, row, rotation)


def _yaw_facing(heading: V3) -> Q4:
    """The rotation about Y from -Z to a heading. It takes the half angle with no trigonometry."""
    length = math.sqrt(heading[0] * heading[0] + heading[2] * heading[2])
    if length - heading[2] > 1e-9 * length:
        return quat.normalize((0.0, -heading[0], 0.0, length - heading[2]))
    return _HALF_TURN


def _turn_toward(rotation: Q4, yaw: Q4, angle: float) -> Q4:
    """Turn by about `angle`, the shorter way, toward a rotation about Y."""
    cosine = quat.dot(rotation, yaw)
    sign = 1.0 if cosine >= 0 else -1.0
    chord = math.sqrt(max(2 - 2 * sign * cosine, 1e-30))  # about half of the angle between them
    share = min(angle / (2 * chord), 1.0)
    x = rotation[0] * (1 - share)
    y = rotation[1] * (1 - share) + sign * yaw[1] * share
    z = rotation[2] * (1 - share)
    w = rotation[3] * (1 - share) + sign * yaw[3] * share
    return quat.normalize((x, y, z, w))
