"""What the kernels of a tick know of each agent: its Agent's columns, and a WALKER that lasts one tick."""

from typing import Annotated, NamedTuple, TypeAlias

from engine.kernels import V3, Array, ArrayType, Flags, FloatRows, Floats, Ints, Longs, Table, vec

from .records import read_point, record

# The stages of an agent. Saves hold these numbers.
IDLE = 0
"""It has nowhere to go."""
WALKING = 1
"""Its route, once it has one, ends at its goal."""
WALKING_PART = 2
"""Its route was too long to hold, so it has only the start, and will ask for the rest."""
SETTLED = 3
"""It has arrived, or has come as near as it can."""

LOOK_PERIOD = 16
"""An agent looks along its route for a shortcut or a blockage once in so many ticks, and at each corner."""
_MOST_CLOSE_BODIES = 12

ROUTE_CORNER = record(
    point=("f8", 3),
    jump="f8",  # of the leg that leads to it: 0 if that is walked, or 1 more than the arc of its link
)
WALKER = record(
    position=("f8", 3),  # of its feet, in the world
    destination=("f8", 3),  # its Agent's, or the position of its target
    target_radius="f8",  # 0 unless its target is an agent or a Character
    size=("f8", 2),  # the radius and the height of the navmesh that it walks on
    slot="i4",  # in the Agent's columns
    patch="i4",  # NO_PATCH while it is on a link, or is trapped off the navmesh
    row="i4",  # in the Transform's columns
    look_phase="i4",  # in which tick of each LOOK_PERIOD it looks ahead
    close_bodies=("i4", _MOST_CLOSE_BODIES),  # room to list those that it could run into in this tick
)
Routes: TypeAlias = Annotated[Array, ArrayType(ROUTE_CORNER, 2)]
Walkers: TypeAlias = Annotated[Array, ArrayType(WALKER, 1)]


class AgentColumns(NamedTuple):
    """The columns of Agent, by slot. Its class describes the public ones."""

    speed: Floats
    radius: Floats
    height: Floats
    destination: FloatRows
    target: Longs
    reach: Floats
    acceleration: Floats
    turn_speed: Floats
    velocity: FloatRows
    arrived: Flags
    blocked: Flags
    on_link: Flags
    last_patch: Ints
    """Where it was in the last tick. It is only a hint, since the navmesh may have changed."""
    routed_destination: FloatRows
    """The destination that its route is for."""
    goal: FloatRows
    """That destination, or the nearest place to it that can be reached."""
    stage: Longs
    waiting_since: Longs
    """1 more than the tick in which it asked for a route, or 0 if it isn't waiting for one."""
    route: Routes
    corner_count: Longs
    next_corner: Longs
    closest_approach: Floats
    """The nearest that it has come to its next corner."""
    stalled_seconds: Floats
    """For how long it has come no nearer."""
    link_share: Floats
    """The share of its link that it has crossed."""


def agent_columns(table: Table) -> AgentColumns:
    return AgentColumns(
        speed=table["speed"],
        radius=table["radius"],
        height=table["height"],
        destination=table["destination"],
        target=table["target"],
        reach=table["reach"],
        acceleration=table["acceleration"],
        turn_speed=table["turn_speed"],
        velocity=table["velocity"],
        arrived=table["arrived"],
        blocked=table["blocked"],
        on_link=table["on_link"],
        last_patch=table["patch"],
        routed_destination=table["_asked"],
        goal=table["_goal"],
        stage=table["_stage"],
        waiting_since=table["_waiting"],
        route=table["_route"].view(ROUTE_CORNER),
        corner_count=table["_corners"],
        next_corner=table["_next"],
        closest_approach=table["_best"],
        stalled_seconds=table["_stalled"],
        link_share=table["_leapt"],
    )


def route_point(agents: AgentColumns, slot: int, corner: int) -> V3:
    return read_point(agents.route[slot, corner].point)


def link_arc(agents: AgentColumns, slot: int) -> float:
    """The arc of the link that an agent is on."""
    jump: float = agents.route[slot, agents.next_corner[slot]].jump
    return jump - 1


def position_on_link(agents: AgentColumns, slot: int, share: float) -> V3:
    """A point of the parabola over the line from an agent's last corner to its next."""
    corner = agents.next_corner[slot]
    on_line = vec.lerp(route_point(agents, slot, corner - 1), route_point(agents, slot, corner), share)
    return vec.add(on_line, (0.0, 4 * link_arc(agents, slot) * share * (1 - share), 0.0))


def ask_for_route(agents: AgentColumns, slot: int, tick: int) -> None:
    """One that is waiting already keeps its place in the queue."""
    if not agents.waiting_since[slot]:
        agents.waiting_since[slot] = tick + 1


def settle(agents: AgentColumns, slot: int, distance_left: float) -> None:
    """End an agent's walk where it is."""
    agents.stage[slot] = SETTLED
    agents.arrived[slot] = not agents.blocked[slot]
    agents.closest_approach[slot] = distance_left
