"""The components that say what plays, and the events that playing sends."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Annotated, ClassVar, TypeAlias

from engine import ColumnComponent, EngineError, Entity, Mesh, Transform
from engine.plugin import MODEL, NUMBER, Kind, ModelSource, numbers_kind, require, sibling_of

from .layout import NumbersField
from .tracks import BLEND_REQUEST, MAX_BLENDED, PLAY_REQUEST, RESTART_REQUEST, STORED_TRACKS_WIDTH

if TYPE_CHECKING:
    from .rig import AnimationRig

NamedWeights: TypeAlias = Mapping[str, float] | tuple[tuple[str, float], ...]


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise TypeError
    return name + ""  # A subclass, such as a member of a StrEnum, becomes a plain string.


def _checked_weights(weights: NamedWeights) -> dict[str, float]:
    try:
        checked = {_checked_name(name): NUMBER.check(weight) for name, weight in dict(weights).items()}
    except (TypeError, ValueError):
        raise EngineError(f"expected a table of numbers by name, not {weights!r}") from None
    require(all(map(math.isfinite, checked.values())), f"{weights!r} holds a number that is not finite")
    return checked


def _checked_morphs(weights: NamedWeights) -> tuple[tuple[str, float], ...]:
    """Sorted pairs, since a column's values must be hashable."""
    return tuple(sorted(_checked_weights(weights).items()))


def _checked_markers(markers: Iterable[tuple[str, float, str]]) -> tuple[tuple[str, float, str], ...]:
    try:
        checked = [
            (_checked_name(clip), NUMBER.check(time), _checked_name(name)) for clip, time, name in markers
        ]
    except (TypeError, ValueError):
        raise EngineError(f"expected a list of (clip, seconds, name), not {markers!r}") from None
    require(all(time >= 0 for _, time, _ in checked), "a marker's time is 0 or more")
    return tuple(checked)


def _checked_files(files: Sequence[ModelSource]) -> tuple[ModelSource, ...]:
    require(isinstance(files, list | tuple), f"expected a list of model files, not {files!r}")
    return tuple(MODEL.check(file) for file in files)


_MORPHS = Kind("weights", _checked_morphs, object, schema={"type": "object"}, written=dict)
_MARKERS = Kind("marks", _checked_markers, object, schema={"type": "array"}, structured=True)
_FILES = Kind("models", _checked_files, object, schema={"type": "array"}, structured=True)


class Playback(ColumnComponent):
    """What an Animator and an AnimationLayer have in common."""

    clip: str = ""
    """The name of the clip that plays. "" is the default pose."""
    _: KW_ONLY
    speed: float = 1.0
    """Seconds of the clip for each second of the game. Below 0, it plays in reverse."""
    loop: bool = True
    """Whether it starts again at its end. Otherwise it holds its last frame."""
    time: float = 0.0
    """How many seconds into the clip it is."""
    finished: bool = field(default=False, init=False)
    """Whether a clip that doesn't loop has reached its end."""
    # PlaybackColumns in tracks.py says what each of these is for.
    _once: bool = False
    _mix: tuple[str, ...] = ()
    _shares: Annotated[NumbersField, numbers_kind(MAX_BLENDED)] = (0.0,) * MAX_BLENDED
    _mixed: bool = False
    _synced: bool = False
    _request: int = 0
    _fade: float = 0.0
    _left: str = ""
    _left_at: float = 0.0
    _time_seen: float = 0.0
    _tracks: Annotated[NumbersField, numbers_kind(STORED_TRACKS_WIDTH)] = (0.0,) * STORED_TRACKS_WIDTH

    def play(self, clip: str, fade: float = 0.0, once: bool = False, restart: bool = False) -> None:
        """Start a clip, fading into it over `fade` seconds. With `once`, this one doesn't loop.

        Asking for the clip that plays changes nothing, unless `restart` has it fade into its own start.
        """
        if restart or clip != self.clip or self._mixed:
            _require_clips(self, clip)
            self._note_request(RESTART_REQUEST if restart else PLAY_REQUEST, fade)
            self.clip = clip
            self.time = 0.0
            self.finished = False
            self._once = once
            self._mixed = False

    def blend(self, weights: Mapping[str, float], sync: bool = False, fade: float = 0.0) -> None:
        """Mix up to four clips, by their shares of the weights. It may be called in every tick.

        With `sync`, they keep in phase and `time` is the first one's. Without it, each is at `time`.
        """
        checked = _checked_weights(weights)
        used = {name: weight for name, weight in checked.items() if weight}
        require(used and min(used.values()) > 0, f"weights are 0 or more, and one is above 0, not {checked}")
        require(
            len(used) <= MAX_BLENDED,
            f"at most {MAX_BLENDED} clips can have a weight above 0, not {len(used)}",
        )
        _require_clips(self, *checked)

        names = tuple(used)
        playing = self._mix if self._mixed else (self.clip,)
        if names != playing or sync != self._synced:
            self._note_request(BLEND_REQUEST, fade)
        self._mix = names
        self._mixed = True
        self._synced = sync
        self._once = False
        total = math.fsum(used.values())
        self._shares = [weight / total for weight in used.values()] + [0.0] * (MAX_BLENDED - len(used))
        self.clip = names[0]

    def length_of(self, clip: str) -> float:
        """How many seconds one of its entity's clips lasts. Raises if there is no such clip."""
        return _required_rig(self).clip_seconds(clip)

    def _note_request(self, request: int, fade: float) -> None:
        if not 0 <= fade < math.inf:
            raise EngineError(f"fade is a number of seconds from 0, not {fade}")
        if not self._request:  # After an earlier request in this tick, the clip that shows is noted already.
            self._left = self.clip
            self._left_at = self.time
        self._request = request
        self._fade = fade


class Animator(Playback):
    """Plays a clip of the entity's Mesh."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh)

    _: KW_ONLY
    clip_files: Annotated[Sequence[ModelSource], _FILES] = ()
    """More model files, whose clips are matched to this model by joint name."""
    morphs: Annotated[NamedWeights, _MORPHS] = ()
    """Morph weights by name, which override the clip's."""
    markers: Annotated[Sequence[tuple[str, float, str]], _MARKERS] = ()
    """Each is (clip, seconds, name). A ClipMarker is sent whenever play passes one."""
    root_motion: bool = False
    """Whether the clip's travel over the ground moves the entity."""

    def __settled_fields__(self, placed: Transform, pose: Transform) -> list[tuple[type, str]]:
        """A clip that loops runs on by itself, so a load doesn't count its time as changed by play."""
        return [(Animator, "time")] if self.loop else []

    def morph(self, name: str, weight: float | None) -> None:
        """Set one morph target's weight. None gives it back to the clip."""
        weights = dict(self.morphs)
        if weight is None:
            weights.pop(name, None)
        else:
            if rig := _rig_of(self):
                rig.require_morph_target(name)
            weights[name] = weight
        self.morphs = weights


class AnimationLayer(Playback):
    """Plays a second clip over the Animator's. One that ends fades out again, as quickly as it faded in."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    _: KW_ONLY
    loop: bool = False
    """Whether it starts again at its end."""
    joint: str = ""
    """It covers this joint and all below it. With none, it covers the whole body."""
    weight: float = 1.0
    """How much it counts against the Animator's clip, from 0 to 1."""


@dataclass(frozen=True)
class ClipEnded:
    """The event sent when a clip that doesn't loop reaches its end, or in reverse, its start."""

    entity: Entity
    """The entity whose Animator or AnimationLayer played it."""
    clip: str
    """The clip's name."""


@dataclass(frozen=True)
class ClipMarker:
    """The event sent each time that play passes one of an Animator's `markers`."""

    entity: Entity
    """The Animator's entity."""
    clip: str
    """The name of the clip that has the marker."""
    name: str
    """The marker's name."""


def clip_lengths(playback: Playback) -> dict[str, float]:
    """The length in seconds of each clip that an entity's Animator or AnimationLayer can play."""
    return {name: clip.seconds for name, clip in _required_rig(playback).clips.items()}


def _required_rig(playback: Playback) -> "AnimationRig":
    rig = _rig_of(playback)
    if rig is None:
        raise EngineError(f"this {type(playback).__name__} is not on an entity with a Mesh and an Animator")
    return rig


def _rig_of(playback: Playback) -> "AnimationRig | None":
    """None if the component is not on an entity yet."""
    mesh = sibling_of(playback, Mesh)
    animator = sibling_of(playback, Animator)
    if not (mesh and animator):
        return None
    from .rig import rig_of

    return rig_of(mesh.model, animator.clip_files)


def _require_clips(playback: Playback, *names: str) -> None:
    """Raise for a name that is no clip, so that the error points at the call that gave it."""
    if rig := _rig_of(playback):
        for name in names:
            rig.clip_seconds(name)


# A compiled system skips this call. The next tick makes the same check.
_require_clips.__python_only__ = True  # type: ignore[attr-defined]
