"""When each Sound on an entity starts, told apart from a rollback that only puts it back."""

from dataclasses import dataclass
from operator import attrgetter, is_

from engine import File, World
from engine.plugin import SpeculationHooks

from .sound import Sound

_SAME_START_TICKS = 6
"""A corrected tick's start is taken for one that was heard, if that was at most so many ticks away."""
_TICKS_REMEMBERED = 256
"""No rollback goes back so far."""
_PLAYING_AND_FILE = attrgetter("playing", "file")


@dataclass(eq=False)
class SoundStart:
    """One playing of a Sound. It outlasts a rollback that replaces the Sound, or renumbers its entity."""

    sound: Sound
    file: File
    entity: int
    tick: int


class SoundStarts(SpeculationHooks):
    """Follows the world's Sounds: in each frame, and during online play in each tick too."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.by_entity: dict[int, SoundStart] = {}
        """Those that are playing. A change makes a new dict."""
        self.unclaimed: list[SoundStart] = []
        """Those of ticks that were taken back, which a corrected tick may yet start."""
        self._tick = 0
        """The last that online play has run, as it numbers them."""
        self._before_tick: dict[int, dict[int, SoundStart]] = {}
        # What the world's Sounds were when they were last looked at.
        self._seen_items: list[tuple[int, tuple[Sound]]] = []
        self._seen_sounds: list[Sound] = []
        self._seen_states: list[tuple[bool, File]] | None = []
        """None has the next update look at every Sound."""

    def update(self) -> None:
        """Note which Sounds have started or stopped since the last call."""
        items = self._world.query(Sound)
        if not self._has_any_changed(items):
            return
        earlier = self.by_entity
        self.by_entity = {}
        for entity, (sound,) in items:
            if sound.playing:
                start = earlier.get(entity)
                if not (start and start.sound is sound and start.file == sound.file):
                    start = self._start(entity, sound)
                self.by_entity[entity] = start

    def before_tick(self, tick: int, *, again: bool) -> None:
        has_run = tick <= next(reversed(self._before_tick), -1)
        if has_run and again:
            self._go_back_to(tick)
        elif has_run:  # the state has jumped back
            self._before_tick = {}
        self._tick = tick
        self.update()
        self._before_tick[tick] = self.by_entity
        if len(self._before_tick) > _TICKS_REMEMBERED:
            del self._before_tick[next(iter(self._before_tick))]

    def after_tick(self, tick: int) -> None:
        self.update()
        if self.unclaimed:
            self.unclaimed = [start for start in self.unclaimed if tick < start.tick + _SAME_START_TICKS]

    def on_end(self) -> None:
        self.unclaimed = []
        self._before_tick = {}

    def _go_back_to(self, tick: int) -> None:
        """The Sounds that the restore has put back are the ones that were playing before this tick."""
        then = self._before_tick.get(tick, {})  # none played before the plugin woke
        since = [self._before_tick.pop(later) for later in list(self._before_tick) if later >= tick]
        changed = {id(starts): starts for starts in (*since, self.by_entity) if starts is not then}
        if changed:
            taken_back = dict.fromkeys(start for starts in changed.values() for start in starts.values())
            known = {*then.values(), *self.unclaimed}
            self.unclaimed = self.unclaimed + [start for start in taken_back if start not in known]
        if self._has_any_changed(self._world.query(Sound)) or changed:
            for entity, (sound,) in self._seen_items:
                if entity in then:
                    then[entity].sound = sound
                    then[entity].entity = entity
            self.by_entity = then
            self._seen_states = None

    def _start(self, entity: int, sound: Sound) -> SoundStart:
        tick = self._tick
        alike = [
            start
            for start in self.unclaimed
            if start.file == sound.file and abs(start.tick - tick) <= _SAME_START_TICKS
        ]
        if not alike:
            return SoundStart(sound, sound.file, entity, tick)
        start = min(alike, key=lambda start: (start.tick, start.entity != entity))
        self.unclaimed = [other for other in self.unclaimed if other is not start]
        start.sound = sound
        start.entity = entity
        return start

    def _has_any_changed(self, items: list[tuple[int, tuple[Sound]]]) -> bool:
        """Whether a Sound may have come, gone, stopped, started or been given a file since the last call.

        Mostly none has, and `map` finds that out with no Python for each entity.
        """
        are_same_objects = len(items) == len(self._seen_items) and all(map(is_, items, self._seen_items))
        if not are_same_objects:
            self._seen_items = items
            self._seen_sounds = [sound for _, (sound,) in items]
        earlier_states = self._seen_states
        self._seen_states = list(map(_PLAYING_AND_FILE, self._seen_sounds))
        return not are_same_objects or self._seen_states != earlier_states
