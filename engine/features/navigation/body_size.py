"""How large an agent is to other agents and to queries. One with no size of its own is a person's size."""

_PERSON_RADIUS = 0.4
_PERSON_HEIGHT = 1.8


def body_radius(radius: float) -> float:
    """For an Agent with this `radius`."""
    return _PERSON_RADIUS if radius == 0 else radius


def body_height(height: float) -> float:
    """For an Agent with this `height`."""
    return _PERSON_HEIGHT if height == 0 else height
