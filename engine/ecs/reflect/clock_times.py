"""Reading a time of day as people type it."""

import datetime
import math
import numbers
import re
from contextlib import suppress

from engine.errors import EngineError

HOURS_A_DAY = 24.0

_NAMED = {
    "midnight": 0.0,
    "dawn": 6.0,
    "sunrise": 6.0,
    "noon": 12.0,
    "midday": 12.0,
    "dusk": 18.0,
    "sunset": 18.0,
}
_CLOCK = re.compile(
    r"(?P<hour>\d\d?) ?(?:h|[:h] ?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)?"
)


def hour_of(value: object) -> float:
    """The hours since midnight. A number may lie outside one day, as after `hour += 8`."""
    if isinstance(value, str):
        return _parse(value)
    if isinstance(value, datetime.time):
        return value.hour + value.minute / 60 + value.second / 3600
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        with suppress(OverflowError):  # an integer that no float can hold
            if math.isfinite(value):
                return float(value)
    raise _not_a_time(value)


def hour_within_day(value: object) -> float:
    """As `hour_of`, for a file. There, a number such as 1830 is a mistake."""
    if isinstance(value, int | float) and not 0 <= value <= HOURS_A_DAY:
        raise _not_a_time(value)
    return hour_of(value)


def _parse(text: str) -> float:
    """It refuses "6.30", which may mean either half past six or 6.3 hours."""
    folded = " ".join(text.lower().split())
    if folded in _NAMED:
        return _NAMED[folded]
    clock = _CLOCK.fullmatch(folded)
    if not clock:
        raise _not_a_time(text)
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise _not_a_time(text)
        hour %= 12
        if clock["half"] == "p":
            hour += 12
    hours = hour + int(clock["minute"] or 0) / 60 + int(clock["second"] or 0) / 3600
    if hours > HOURS_A_DAY:
        raise _not_a_time(text)
    return hours


def _not_a_time(value: object) -> EngineError:
    return EngineError(
        f'expected an hour from 0 to 24, or a time such as "18:30", "6:30 pm" or "noon", not {value!r}'
    )
