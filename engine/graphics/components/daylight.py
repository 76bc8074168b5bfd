"""The time of day, which decides the sky and the light that comes from it."""

import math
from dataclasses import KW_ONLY, dataclass

from engine.ecs.base_world import internals
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.clock_times import HOURS_A_DAY
from engine.ecs.reflect.kinds import Angle, Hour
from engine.ecs.world import World
from engine.errors import require

_NEVER_NEGATIVE = ("day_seconds", "sunlight", "moonlight", "shadow_distance")


@dataclass
class Daylight(Checked):
    """A sky for an hour of the day, with its sun or moon, its ambient light and the colour of its fog.

    It takes the place of the Environment's background. If several entities have one, the oldest is shown.
    """

    hour: Hour = 10.0
    """From 0 to 24. The sun rises at 6 and sets at 18. It may be given as "18:30", "6:30 pm" or "noon"."""
    day_seconds: float = 0.0
    """How many seconds of play 24 hours take. At 0, the hour stands still."""
    _: KW_ONLY
    noon_height: Angle = 1.0
    """The sun's angle above the horizon at noon, in radians."""
    yaw: Angle = 0.0
    """Turns the sky to the left. At 0, the sun rises at +X, passes +Z, and sets at -X."""
    sunlight: float = 1.0
    """Multiplies the sun's light."""
    moonlight: float = 1.0
    """Multiplies all the light of the night. At 0, only a game's own lights show anything."""
    shadow_distance: float = 60.0
    """How far from the camera the shadows of the sun and the moon reach, in metres. At 0, there are none."""

    def __setattr__(self, name: str, value: object) -> None:
        if isinstance(value, int | float):
            if name in _NEVER_NEGATIVE:
                require(0 <= value < math.inf, f"Daylight.{name} is 0 or more, not {value}")
            elif name == "noon_height":
                message = f'Daylight.noon_height is above 0 and at most "90deg" (1.57 radians), not {value}'
                require(0 < value <= math.pi / 2, message)
            elif name == "yaw":
                require(math.isfinite(value), f"Daylight.yaw is a finite angle, not {value}")
        super().__setattr__(name, value)


def advance_daylight(world: World, dt: float) -> None:
    """Move each Daylight's hour on, and bring one that has passed midnight back into the day."""
    for _, (daylight,) in world.query(Daylight):
        hour = daylight.hour
        if daylight.day_seconds:
            hour += dt * HOURS_A_DAY / daylight.day_seconds
        daylight.hour = hour % HOURS_A_DAY


def shown_daylight(world: World) -> Daylight | None:
    """The Daylight that is drawn, if the world has any."""
    table = internals(world).store.tables.get(Daylight)
    if table is None or not table.count:
        return None
    _, (daylight,) = min(world.query(Daylight), key=lambda pair: pair[0])
    return daylight
