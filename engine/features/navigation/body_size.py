"""How large an agent is to other agents and to queries. One with no size of its own is a person's size."""

USUAL_SIZE = -1.0
"""The radius or the height of an Agent that has none of its own. It is not 0, since that is a point's."""
_PERSON_RADIUS = 0.4
_PERSON_HEIGHT = 1.8


def body_radius(radius: float) -> float:
    """For an Agent with this `radius`."""
    return _PERSON_RADIUS if radius == USUAL_SIZE else radius


def body_height(height: float) -> float:
    """For an Agent with this `height`."""
    return _PERSON_HEIGHT if height == USUAL_SIZE else height
