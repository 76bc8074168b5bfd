"""How far a cut-scene has come. It is kept in the component, so it is saved and rewound."""

from dataclasses import dataclass, field

from engine.kernels import V3

from .step import Step, StepPlace


@dataclass
class WalkProgress:
    """A walk that has found its way."""

    goal: V3
    """Where the walker's origin ends, in the world."""
    heading: V3 | None
    """The direction in which it arrives, or None if that doesn't turn it."""
    has_arrived: bool = False
    """Whether it has only to step onto its mark and turn."""
    seconds_late: float = 0.0
    corners: list[V3] = field(default_factory=list)
    """What is left of the path, for one that has no Agent to follow it."""
    former_speed: float | None = None
    """The speed to give back to its Agent."""


@dataclass
class RunningStep:
    """A step that has started and takes time."""

    place: StepPlace
    seconds_left: float
    """Infinite for one that waits for an event."""
    walk: WalkProgress | None = None


@dataclass
class CutsceneProgress:
    """One playing of a cut-scene."""

    steps: tuple[Step, ...]
    """As they were when it started, so that an edit doesn't move the places of those that run."""
    running: list[RunningStep] = field(default_factory=list)
    """In the order in which they started."""
    fade_seconds_left: float = 0.0
    """Until the clips that have root motion have faded in. A skip can't leap over that."""
    usual_speeds: dict[int, float] = field(default_factory=dict)
    """By entity, the speed of each Animator that a skip has sped up for one tick."""
