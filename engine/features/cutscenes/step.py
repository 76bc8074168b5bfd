"""One step of a cut-scene, and finding steps within their groups."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeAlias

from engine import EngineError, Entity, File, Vec3
from engine.kernels import vec
from engine.plugin import FIELD_VALUES, Easing, FieldValues, check_fields, field_kinds, immutable, require

SomeFields: TypeAlias = Annotated[Any, FIELD_VALUES]
"""It takes whatever `FieldValues.of` does, and reads as a FieldValues."""
StepPlace: TypeAlias = tuple[int, ...]
"""The indices that lead to a step, or to a list of them, through the groups that hold it."""

_OPTIONS = {
    "wait": (),
    "wait_for": (),
    "send": (),
    "tween": ("on", "seconds", "ease"),
    "play": ("on", "once", "fade"),
    "sound": ("on", "volume"),
    "camera": ("seconds",),
    "walk": ("to", "face", "speed", "reach"),
    "together": (),
}
"""Each action, and the fields that may go with it."""
_AMOUNTS = ("wait", "seconds", "fade", "volume", "reach")
_QUANTITIES = ("number", "integer", "vec2", "vec3", "vec4", "scale", "rotation", "color")
"""The names of the kinds of field that can be tweened, besides arrays."""


@immutable
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Step:
    """One step of a Cutscene. It has one action, from `wait` to `together`, and that action's options."""

    wait: float | None = None
    """Seconds to wait."""
    wait_for: SomeFields | None = None
    """An event to wait for: its class, or `{Class: {"field": value}}` for one with those values."""
    send: SomeFields | None = None
    """An event to send."""
    tween: SomeFields | None = None
    """`{Class: {"field": goal}}`, for a component of the entity `on`, or else for a resource."""
    play: str | None = None
    """A clip to start on the Animator of the entity `on`."""
    sound: File | None = None
    """A file to play once: from where the entity `on` is, or else in both ears."""
    camera: Entity | None = None
    """A camera to switch to."""
    walk: Entity | None = None
    """An entity to walk over the navmesh. With an Agent, it keeps clear of others on the way."""
    together: "Sequence[Step | Sequence[Step]] | None" = None
    """Steps that start at once. A list among them plays in order. It lasts until all have ended."""
    on: Entity | None = None
    """The entity of a `tween`, a `play` or a `sound`."""
    seconds: float = 0.0
    """How long a `tween` lasts, or the blend to a `camera`."""
    ease: Easing = "linear"
    """The easing of a `tween`."""
    once: bool = False
    """Whether `play` waits for the clip to end, and holds its last frame."""
    fade: float = 0.2
    """The seconds over which `play` fades into the clip."""
    volume: float = 1.0
    """How loud a `sound` is."""
    to: Entity | Vec3 | None = None
    """Where a `walk` goes: an entity's place, or a point. With none, it only turns."""
    face: Entity | Vec3 | None = None
    """What a `walk` ends up facing. With none, it is the way that it was going."""
    speed: float | None = None
    """How quickly a `walk` goes, in metres a second. With none, it is its Agent's speed, or else 3."""
    reach: float = 0.0
    """How many metres short of `to` a `walk` stops."""

    def __post_init__(self) -> None:
        points = {name: getattr(self, name) for name in ("to", "face") if _is_point(getattr(self, name))}
        for name in points:  # A union is checked as its first kind, which here is an entity.
            object.__setattr__(self, name, None)
        check_fields(self)
        for name, point in points.items():
            object.__setattr__(self, name, vec.of(point, name))
        if self.together is not None:
            object.__setattr__(self, "together", _checked_branches(self.together))
        self._check_action()
        self._check_options()

    def __repr__(self) -> str:
        return f"Step({', '.join(f'{name}={getattr(self, name)!r}' for name in self._given())})"

    def _given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name) != field.default]

    def _check_action(self) -> None:
        given = self._given()
        actions = [name for name in given if name in _OPTIONS]
        require(actions, f"a step needs one of {', '.join(_OPTIONS)}")
        action, *others = actions
        require(not others, f"a step does one thing, so put {' and '.join(actions)} in steps of their own")
        options = _OPTIONS[action]
        for name in given:
            if name != action and name not in options:
                takes = ", ".join(options) or "nothing else"
                raise EngineError(f"{name} doesn't go with {action}, which takes {takes}")

    def _check_options(self) -> None:
        for name in _AMOUNTS:
            amount = getattr(self, name)
            require(amount is None or 0 <= amount < math.inf, f"{name} is 0 or more, not {amount}")
        require(self.speed is None or 0 < self.speed < math.inf, f"speed is above 0, not {self.speed}")
        require(self.play is None or self.on, "play needs `on`, the entity that has the Animator")
        require(not self.walk or self.to or self.face, "walk needs `to`, `face` or both")
        if self.send:
            self.send.build()
        if self.tween:
            _check_tween(self.tween)


StepOrList: TypeAlias = Step | Sequence[Step]


def _is_point(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _check_tween(goals: FieldValues) -> None:
    name = goals.cls.__name__
    require(goals.values, f"tween needs a field of {name} and its goal")
    for field, goal in goals.values.items():
        kind = field_kinds(goals.cls).get(field)
        is_quantity = kind.name in _QUANTITIES or kind.width if kind else not isinstance(goal, str)
        require(is_quantity, f"{name}.{field} can't be tweened: it is no number, vector, colour or rotation")


def checked_steps(steps: object) -> tuple[Step, ...]:
    """A list of Steps as a tuple. Raises for anything else."""
    if not isinstance(steps, list | tuple):
        raise EngineError(f"expected a list of steps, not {steps!r}")
    for step in steps:
        require(isinstance(step, Step), f"expected a Step, not {step!r}")
    return tuple(steps)


def _checked_branches(branches: object) -> tuple[StepOrList, ...]:
    if not isinstance(branches, list | tuple):
        raise EngineError(f"together is a list of steps, not {branches!r}")
    return tuple(branch if isinstance(branch, Step) else checked_steps(branch) for branch in branches)


def parts_of(group: StepOrList) -> Sequence[StepOrList]:
    """What a list or a `together` holds. Any other step holds nothing."""
    if isinstance(group, Step):
        return group.together or ()
    return group


def part_at(steps: Sequence[Step], place: StepPlace) -> StepOrList:
    part: StepOrList = steps
    for index in place:
        part = parts_of(part)[index]
    return part


def all_steps(group: StepOrList, place: StepPlace = ()) -> Iterator[tuple[StepPlace, Step]]:
    """Each step at any depth, with its place, in the order in which they are written."""
    if isinstance(group, Step):
        yield place, group
    for index, part in enumerate(parts_of(group)):
        yield from all_steps(part, (*place, index))


def place_name(steps: Sequence[Step], place: StepPlace) -> str:
    """A place as errors name it, such as "steps[2].together[0]"."""
    name = "steps"
    for depth, index in enumerate(place):
        if isinstance(part_at(steps, place[:depth]), Step):
            name += ".together"
        name += f"[{index}]"
    return name
