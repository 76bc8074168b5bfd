"""The components that say what plays, and the events that playing sends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from engine.assets.loading import MODEL, ModelSource
from engine.ecs.component import ColumnComponent, sibling_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import NUMBER, Entity, Kind, numbers_kind
from engine.errors import EngineError, require
from engine.features.animation.tracks import BLENDS, LANES, MIXED, PLAYS, TRACKS
from engine.graphics.components.mesh import Mesh


def _by_name(given: Any) -> tuple[tuple[str, float], ...]:
    try:
        pairs = tuple((name + "", NUMBER.check(number)) for name, number in dict(given).items())
    except (TypeError, ValueError):
        raise EngineError(f"expected a table of numbers by name, not {given!r}") from None
    require(all(math.isfinite(number) for _, number in pairs), f"{given!r} holds a number that is not finite")
    return pairs


def _marks(given: Any) -> tuple[tuple[str, float, str], ...]:
    try:
        marks = tuple((clip + "", NUMBER.check(time), name + "") for clip, time, name in given)
    except (TypeError, ValueError):
        raise EngineError(f"expected a list of (clip, seconds, name), not {given!r}") from None
    require(all(time >= 0 for _, time, _ in marks), "a mark's time is 0 or more")
    return marks


def _files(given: Any) -> tuple[Any, ...]:
    require(isinstance(given, list | tuple), f"expected a list of model files, not {given!r}")
    return tuple(map(MODEL.check, given))


Morphs: TypeAlias = Annotated[
    Mapping[str, float] | tuple[Any, ...],
    Kind(
        "weights",
        lambda given: tuple(sorted(_by_name(given))),
        object,
        schema={"type": "object"},
        written=dict,
    ),
]
Marks: TypeAlias = Annotated[
    Sequence[tuple[str, float, str]], Kind("marks", _marks, object, schema={"type": "array"}, structured=True)
]
Files: TypeAlias = Annotated[
    Sequence[ModelSource], Kind("models", _files, object, schema={"type": "array"}, structured=True)
]
Shares: TypeAlias = Annotated[Any, numbers_kind(MIXED)]
Tracks: TypeAlias = Annotated[Any, numbers_kind(TRACKS * LANES)]


class Playback(ColumnComponent):
    """What an Animator and a layer have in common. `tracks.py` says how the private fields are used."""

    clip: str = ""
    _: KW_ONLY
    speed: float = 1.0
    loop: bool = True
    time: float = 0.0
    finished: bool = field(default=False, init=False)
    _once: bool = False
    _mix: tuple[str, ...] = ()
    _shares: Shares = (0.0,) * MIXED
    _mixed: bool = False
    _synced: bool = False
    _request: int = 0
    _fade: float = 0.0
    _left: str = ""
    _left_at: float = 0.0
    _time_seen: float = 0.0
    _tracks: Tracks = (0.0,) * (TRACKS * LANES)

    def play(self, clip: str, fade: float = 0.0, once: bool = False) -> None:
        """Start a clip, fading into it over `fade` seconds. With `once`, this one doesn't loop.

        Asking for the clip that plays changes nothing: set `time` to 0 to start it again.
        """
        if clip != self.clip or self._mixed:
            _check_clips(self, clip)
            self._ask(PLAYS, fade)
            self.clip, self.time, self.finished, self._once, self._mixed = clip, 0.0, False, once, False

    def blend(self, weights: Mapping[str, float], sync: bool = False, fade: float = 0.0) -> None:
        """Mix up to four clips, by their shares of the weights. It may be called in every tick.

        With `sync`, they keep in phase and `time` is the first one's. Without it, each is at `time`.
        """
        given = dict(_by_name(weights))
        used = {name: weight for name, weight in given.items() if weight}
        require(used and min(used.values()) > 0, f"weights are 0 or more, and one is above 0, not {given}")
        require(len(used) <= MIXED, f"at most {MIXED} clips can have a weight above 0, not {len(used)}")
        _check_clips(self, *given)
        if (*used,) != (self._mix if self._mixed else (self.clip,)) or sync != self._synced:
            self._ask(BLENDS, fade)
        self._mix, self._mixed, self._synced, self._once = (*used,), True, sync, False
        self._shares = np.pad([*used.values()], (0, MIXED - len(used))) / math.fsum(used.values())
        self.clip = self._mix[0]

    def _ask(self, request: int, fade: float) -> None:
        if not 0 <= fade < math.inf:
            raise EngineError(f"fade is a number of seconds from 0, not {fade}")
        if not self._request:
            self._left, self._left_at = self.clip, self.time
        self._request, self._fade = request, fade


class Animator(Playback):
    """Plays a clip of the entity's Mesh: "" is the default pose. Without `loop`, it holds its last frame.

    `clip_files` lists more model files, whose clips are matched to this model by joint name.
    `morphs` sets morph weights by name, over the clip's. For each (clip, seconds, name) in `markers`, a
    ClipMarker is sent. With `root_motion`, the clip's travel over the ground moves the entity.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh)

    _: KW_ONLY
    clip_files: Files = ()
    morphs: Morphs = ()
    markers: Marks = ()
    root_motion: bool = False

    def morph(self, name: str, weight: float | None) -> None:
        """Set one morph target's weight. None gives it back to the clip."""
        if (mesh := sibling_of(self, Mesh)) and weight is not None:
            from engine.features.animation.rig import rig_of

            rig_of(mesh.model, self.clip_files).morph_lanes(name)
        weights = dict(self.morphs) | {name: weight}
        self.morphs = {each: value for each, value in weights.items() if value is not None}


class AnimationLayer(Playback):
    """Plays a second clip on `joint` and all below it, over the Animator's, as much as `weight` says.

    With no joint, it covers the whole body. A clip that ends fades out again, as quickly as it faded in.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    _: KW_ONLY
    loop: bool = False
    joint: str = ""
    weight: float = 1.0


def clip_lengths(playback: Playback) -> dict[str, float]:
    """The length in seconds of each clip that an entity's Animator or AnimationLayer can play."""
    from engine.features.animation.rig import rig_of

    rig = rig_of(sibling_of(playback, Mesh).model, sibling_of(playback, Animator).clip_files)
    return {name: clip.seconds for name, clip in rig.clips.items()}


def _check_clips(playback: Playback, *names: str) -> None:
    mesh, animator = sibling_of(playback, Mesh), sibling_of(playback, Animator)
    for name in names if mesh and animator else ():
        from engine.features.animation.rig import rig_of

        rig_of(mesh.model, animator.clip_files).seconds(name)


_check_clips.__python_only__ = True  # type: ignore[attr-defined]


@dataclass(frozen=True)
class ClipEnded:
    """The event sent when a clip that doesn't loop reaches its end, or in reverse, its start."""

    entity: Entity
    clip: str


@dataclass(frozen=True)
class ClipMarker:
    """The event sent each time that play passes one of an Animator's `markers`."""

    entity: Entity
    clip: str
    name: str
