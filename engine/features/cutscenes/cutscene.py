"""The Cutscene component, and the event that it sends when it ends."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from engine import Entity, World
from engine.plugin import Checked

from .progress import CutsceneProgress
from .step import SomeFields, Step, checked_steps


@dataclass
class Cutscene(Checked):
    """Plays its steps in order. It stays on its entity when it ends, and removing it breaks it off."""

    steps: Sequence[Step] = ()
    """Each starts when the one before has ended."""
    _: KW_ONLY
    autoplay: bool = True
    """Whether it starts as soon as it is added, unless it has a `start_on`. Otherwise call `play`."""
    start_on: SomeFields | None = None
    """An event that starts it the first time: its class, or `{Class: {"field": value}}`."""
    background: bool = False
    """Whether the game goes on as usual meanwhile, as when a gate opens. `current_cutscene` ignores it."""
    player: int | None = None
    """The one player whom it is for, while the others play on, or None for all."""
    _is_asked_for: bool = field(default=False, init=False, repr=False)
    _has_started: bool = field(default=False, init=False, repr=False)
    _is_skipping: bool = field(default=False, init=False, repr=False)
    _is_checked: bool = field(default=False, init=False, repr=False, compare=False)
    _progress: CutsceneProgress | None = field(default=None, init=False, repr=False)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "steps":
            value = checked_steps(value)
        super().__setattr__(name, value)
        if name in ("steps", "start_on"):
            self._is_checked = False

    @property
    def playing(self) -> bool:
        """Whether it is playing, or starts in the next tick."""
        starts_by_itself = self.autoplay and self.start_on is None and not self._has_started
        return self._progress is not None or self._is_asked_for or starts_by_itself

    @property
    def skipping(self) -> bool:
        """Whether it is being skipped. It is still true while systems read the events that this sends."""
        return self._is_skipping

    def play(self) -> None:
        """Start it from its first step, unless it is playing."""
        if not self.playing:
            self._is_asked_for = True

    def skip(self) -> None:
        """If it is playing, go to its end in a few ticks. All its steps take effect, but for the sounds."""
        if self.playing:
            self._is_skipping = True


@dataclass(frozen=True)
class CutsceneEnded:
    """The event sent when a Cutscene has played, or been skipped, to its end."""

    entity: Entity
    """The entity that has the Cutscene."""
    skipped: bool = False
    """Whether it was skipped."""


def current_cutscene(world: World, player: int | None = None) -> Cutscene | None:
    """The Cutscene that is playing, and not in the `background`, or None. Of several, the first spawned.

    With a `player`, one that is for another player doesn't count.
    """
    for _, (cutscene,) in world.query(Cutscene):
        is_theirs = player is None or cutscene.player in (None, player)
        if is_theirs and cutscene.playing and not cutscene.background:
            return cutscene
    return None
