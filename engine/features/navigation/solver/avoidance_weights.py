"""The numbers that tune how agents keep apart, as Detour's dtObstacleAvoidanceParams does.

They follow from no formula. They trade a quick passage through a door against overlap, and
`tests/navigation/test_avoidance.py` holds them to both. Changing one changes how every crowd moves.
"""

from typing import NamedTuple


class AvoidanceWeights(NamedTuple):
    """Lengths are in metres and times in seconds. Two agents' *spacing* is the sum of their radii."""

    # Whom an agent notices
    sight: float = 1.2
    """A walking agent responds to those who are within this of touching it."""
    time_horizon: float = 1.0
    """It steers around those whom it would touch within this time."""

    # Steering around another
    clearance: float = 1.1
    """It aims to pass at this multiple of their spacing."""
    least_closing_speed: float = 0.1
    """In guessing where the other will be, it takes them to be closing at least this fast."""
    most_urgency: float = 1.5
    """It turns harder the faster they close, up to this multiple of its own speed."""
    right_bias: float = 0.65
    """It passes on the right, unless the other is this share of their spacing to the right of its way."""
    turn_for_oncoming: float = 1.0
    turn_for_overtaking: float = 0.2
    turn_for_standing: float = 1.35

    # Slowing down behind another
    lane_width: float = 0.8
    """It slows for those who are less than this share of their spacing to either side of its way."""
    following_gain: float = 16.0
    """It may go this much faster than the one ahead, for each metre between them."""
    leader_pace: float = 0.5
    """The share of its speed that it keeps in pushing past one who stands, or one whom it leads."""
    follower_pace: float = 0.32
    """The same, against an oncoming agent that leads."""
    huddle_pace: float = 0.6
    """The same, in pressing on toward a huddle around its goal, which keeps the huddle round."""

    # Squeezing past another
    squeeze_after: float = 0.4
    """Once either of two has been stalled for this long, they start to need less spacing."""
    squeeze_rate: float = 0.2
    """The share of their spacing that they give up in each second."""
    most_squeeze: float = 0.9

    # The share of an overlap by which an agent is pushed back in one tick
    yield_to_character: float = 1.0
    walker_yield_to_walker: float = 0.35
    """It also holds against one who stands at the same goal."""
    walker_yield_to_stander: float = 0.15
    stander_yield_to_walker: float = 0.5
    stander_yield_to_stander: float = 0.4
    standing_spacing: float = 0.9
    """One who stands lets other agents come this share of their spacing near."""

    # Adding up the pushes
    most_full_pushes: float = 2.8
    """With more pushes than this, each is weakened in proportion. Otherwise they would overshoot."""
    static_friction: float = 4e-4
    """A smaller push doesn't move one who stands, so that a huddle comes to rest."""
    crush_pressure: float = 0.3
    """With about this sum of pushes, an agent stops walking. Otherwise thousands would squash those ahead."""
    effort_at_no_pressure: float = 1.3
    """Its effort falls from this as the pressure grows, but no more than 1 is used."""
    least_effort: float = 0.01

    # Settling around a shared goal
    settling_spacing: float = 1.15
    """It may settle within this multiple of their spacing from one who has arrived."""
    patience: float = 0.4
    """It does so once it has been stalled for this long, if it is where a round huddle would reach."""
    long_patience: float = 3.0
    """The same, farther out, where settling early would give the huddle a tail."""

    # Two who are stuck face to face
    core: float = 0.56
    """However hard they are pressed, two never come nearer than this share of their spacing."""
    head_on_cosine: float = -0.5
    """Two are face to face if the cosine of the angle between their ways is below this."""
    stand_off: float = 1.5
    """After being stalled for this long, one of them backs out."""
    retreat_pace: float = 0.7
    """The share of its speed at which it does so."""
    pass_through_after: float = 20.0
    """After being stalled for this long, as in a dead end, they pass through each other."""


WEIGHTS = AvoidanceWeights()
