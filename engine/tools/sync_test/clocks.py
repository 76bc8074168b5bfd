"""Showing a game another time of day.

A repeat follows its first run within a millisecond, so a system that reads the hour or the second would
otherwise pass. Only the game's own modules are deceived.
"""

import datetime
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import TypeAlias

Namespace: TypeAlias = dict[str, object]

_SHIFT = datetime.timedelta(days=430, hours=13, minutes=37, seconds=23.4)
"""It changes every part of a date and a time."""
_CLOCKS = ("time", "monotonic", "perf_counter", "process_time")
_CALENDAR_FUNCTIONS = ("localtime", "gmtime", "ctime")


class ShiftedClocks:
    """Stand-ins for `time`, `datetime` and their members, which all run ahead."""

    def __init__(self) -> None:
        self.readings = 0
        """How often the stand-ins have been asked for the time."""
        self._stand_ins: dict[int, object] = {}
        """By the id of what each stands in for."""
        self._stand_in_for(time, self._time_functions())
        classes = {"datetime": self._shifted_class(datetime.datetime, "now", "utcnow", "today")}
        classes["date"] = self._shifted_class(datetime.date, "today")
        self._stand_in_for(datetime, dict(classes))

    @contextmanager
    def shown_to(self, namespaces: Iterable[Namespace]) -> Iterator[None]:
        """In the block, these modules' globals hold the stand-ins."""
        originals = []
        for namespace in namespaces:
            for name, value in list(namespace.items()):
                if id(value) in self._stand_ins:
                    originals.append((namespace, name, value))
                    namespace[name] = self._stand_ins[id(value)]
        try:
            yield
        finally:
            for namespace, name, value in originals:
                namespace[name] = value

    def _stand_in_for(self, module: ModuleType, members: Namespace) -> None:
        stand_in = ModuleType(module.__name__)
        vars(stand_in).update(vars(module) | members)
        self._stand_ins[id(module)] = stand_in
        for name, member in members.items():
            self._stand_ins[id(getattr(module, name))] = member

    def _time_functions(self) -> Namespace:
        seconds = _SHIFT.total_seconds()
        functions: Namespace = {"strftime": self._format_time}
        for name in _CLOCKS:
            functions[name] = partial(self._read, getattr(time, name), seconds)
            functions[f"{name}_ns"] = partial(self._read, getattr(time, f"{name}_ns"), round(seconds * 1e9))
        for name in _CALENDAR_FUNCTIONS:
            functions[name] = partial(self._convert, getattr(time, name))
        return functions

    def _read(self, clock: Callable[[], float], shift: float) -> float:
        self.readings += 1
        return clock() + shift

    def _convert(self, function: Callable[[float], object], seconds: float | None = None) -> object:
        return function(self._now() if seconds is None else seconds)

    def _format_time(self, pattern: str, moment: time.struct_time | None = None) -> str:
        return time.strftime(pattern, moment or time.localtime(self._now()))

    def _now(self) -> float:
        return self._read(time.time, _SHIFT.total_seconds())

    def _read_date(self, method: Callable[..., datetime.date], *given: object, **named: object) -> object:
        self.readings += 1
        return method(*given, **named) + _SHIFT

    def _shifted_class(self, real: type, *methods: str) -> type:
        """A class that makes and recognises the real one's objects."""

        class StandIn(type):
            def __instancecheck__(cls, value: object) -> bool:
                return isinstance(value, real)

            def __call__(cls, *given: object, **named: object) -> object:
                return real(*given, **named)

        members = {name: staticmethod(partial(self._read_date, getattr(real, name))) for name in methods}
        return StandIn(real.__name__, (real,), members)
