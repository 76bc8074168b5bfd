"""When each step of a cut-scene starts and ends.

A skip runs the same steps at the same moments of the cut-scene's own time. It leaps over the ticks in which
none starts or ends, and lets a real tick pass wherever the rest of the game has to answer.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from engine import EngineError, EngineWarning, World
from engine.kernels import V3
from engine.plugin import FieldValues, describe, timing

from . import actions
from .progress import CutsceneProgress, RunningStep
from .step import Step, StepPlace, all_steps, part_at, parts_of, place_name

if TYPE_CHECKING:
    from .walking import WalkStep

_PATIENCE_SECONDS = 3.0
"""How long a walk waits for a way to open."""
_TOLERANCE = 1e-9
"""A step that has so few seconds left is over, so that rounding never costs an extra tick."""


def has_happened(world: World, wanted: FieldValues) -> bool:
    """Whether such an event has been sent since the running system last ran."""
    return any(map(wanted.matches, world.events(wanted.cls)))


class Director:
    """Plays one cut-scene for one tick."""

    def __init__(self, world: World, entity: int, progress: CutsceneProgress, is_skipping: bool) -> None:
        self._world = world
        self._entity = entity
        self._progress = progress
        self._is_skipping = is_skipping
        self._needs_a_tick = False
        """Whether the game must have a tick, to answer an event or to update the navmesh, before a leap."""

    @property
    def is_over(self) -> bool:
        """It lasts until every system has read its last event."""
        return not self._progress.running and not self._needs_a_tick

    def begin(self) -> None:
        self._start(())

    def advance(self, dt: float) -> None:
        """Count the tick that has passed, and start whatever follows the steps that it has ended."""
        actions.restore_speeds(self._world, self._progress.usual_speeds)
        self._progress.fade_seconds_left = max(self._progress.fade_seconds_left - dt, 0.0)
        for running in self._progress.running:
            running.seconds_left -= dt
            step = self._step_of(running)
            if step.wait_for and has_happened(self._world, step.wait_for):
                running.seconds_left = 0.0
            elif step.walk:
                with self._blaming(running.place):
                    self._advance_walk(running, step.walk, dt)
        self._finish_due_steps()

    def hurry(self, dt: float) -> None:
        """Leap from each step's end to the next, for as long as no real tick is needed."""
        running = self._progress.running
        for camera in [self._step_of(each).camera for each in running]:
            if camera:
                actions.end_blend(self._world, camera)
        while running and not self._needs_a_tick and self._progress.fade_seconds_left <= _TOLERANCE:
            seconds = min(each.seconds_left for each in running)
            if seconds == math.inf:
                self._wait_to_pass().seconds_left = 0.0
            else:
                self._leap(max(1, math.ceil((seconds - _TOLERANCE) / dt)), dt)
            self._finish_due_steps()

    def break_off(self) -> None:
        """Leave everything where it is."""
        actions.restore_speeds(self._world, self._progress.usual_speeds)
        for running in self._progress.running:
            if walker := self._walker(running):
                walker.release()

    def _start(self, place: StepPlace) -> bool:
        """Start a step or a list of them. Returns whether it has ended already."""
        part = part_at(self._progress.steps, place)
        if not isinstance(part, Step):
            return self._play_in_order(place, 0)
        if part.together is not None:
            have_ended = [self._start((*place, index)) for index in range(len(part.together))]
            return all(have_ended)
        with self._blaming(place):
            seconds = self._start_action(part)
        if seconds <= _TOLERANCE:
            return True
        self._progress.running.append(RunningStep(place, seconds))
        return False

    def _play_in_order(self, place: StepPlace, first: int) -> bool:
        """Start the steps of a list until one takes time. Returns whether the list has ended."""
        count = len(parts_of(part_at(self._progress.steps, place)))
        return all(self._start((*place, index)) for index in range(first, count))

    def _start_action(self, step: Step) -> float:
        if step.wait_for:
            return math.inf
        if step.send:
            self._world.emit(step.send.build())
            self._needs_a_tick = True
            return 0.0
        if step.walk:  # It looks for its way in the next tick, once the steps before it have taken effect.
            self._needs_a_tick = True
            return _PATIENCE_SECONDS
        seconds = actions.start_action(self._world, step, self._is_skipping)
        for entity in actions.animated_entities(self._world, [step]):
            if step.fade and actions.has_root_motion(self._world, entity):
                # Travel is weighted by the mean of two ticks' weights, so the fade counts for one more.
                fade = step.fade + 1 / timing(self._world).rate
                self._progress.fade_seconds_left = max(self._progress.fade_seconds_left, fade)
        return seconds

    def _finish_due_steps(self) -> None:
        for running in [each for each in self._progress.running if each.seconds_left <= _TOLERANCE]:
            if walker := self._walker(running):
                walker.finish()
            self._progress.running.remove(running)
            self._go_on_after(running.place)
            self._needs_a_tick |= self._is_anyone_seeking_a_way()

    def _go_on_after(self, place: StepPlace) -> None:
        """Start what follows a step that has ended, which may have been the last of its groups."""
        while place:
            group = place[:-1]
            if isinstance(part_at(self._progress.steps, group), Step):
                has_ended = not any(each.place[: len(group)] == group for each in self._progress.running)
            else:
                has_ended = self._play_in_order(group, place[-1] + 1)
            if not has_ended:
                return
            place = group

    def _advance_walk(self, running: RunningStep, entity: int, dt: float) -> None:
        from .walking import WalkStep

        if not self._world.exists(entity):
            running.seconds_left = 0.0
            return
        marks = self._marks()
        walker = WalkStep(self._world, self._step_of(running), running, marks)
        if walker.has_fallen:  # The body stays where it lies.
            walker.release()
            running.walk = None
            running.seconds_left = 0.0
        elif running.walk:
            if not self._is_skipping:
                walker.advance(dt)
        elif entity in marks:  # It ends one walk before it begins another.
            running.seconds_left = math.inf
        elif not walker.set_off():
            running.seconds_left = min(running.seconds_left, _PATIENCE_SECONDS)
            if running.seconds_left <= _TOLERANCE:
                message = f"there is no way there, so {describe(self._world, entity)} stays where it is"
                warnings.warn(f"{self._name_of(running.place)}: {message}", EngineWarning, stacklevel=1)

    def _walker(self, running: RunningStep) -> "WalkStep | None":
        """None unless it is a walk that has set off, and its entity is still there."""
        step = self._step_of(running)
        if not (running.walk and step.walk and self._world.exists(step.walk)):
            return None
        from .walking import WalkStep

        return WalkStep(self._world, step, running, self._marks())

    def _marks(self) -> dict[int, V3]:
        """By entity, where each walk that has set off will end."""
        marks = {}
        for running in self._progress.running:
            if running.walk and (entity := self._step_of(running).walk):
                marks[entity] = running.walk.goal
        return marks

    def _is_anyone_seeking_a_way(self) -> bool:
        return any(self._step_of(each).walk and not each.walk for each in self._progress.running)

    def _leap(self, ticks: int, dt: float) -> None:
        """Let so many ticks of the cut-scene pass. Root motion and pathfinding need the last to be real."""
        world = self._world
        animated = actions.animated_entities(world, self._all_steps)
        travelling = [entity for entity in animated if actions.has_root_motion(world, entity)]
        if (
            travelling
        ):  # A clip fades out at the speed that it last had, so its last tick is at the usual one.
            ticks = max(ticks - 1, 1)
        self._needs_a_tick = bool(travelling) or self._is_anyone_seeking_a_way()
        seconds = (ticks - 1 if self._needs_a_tick else ticks) * dt
        for running in self._progress.running:
            running.seconds_left -= seconds
        actions.skip_tweens_of(world, self._all_steps, seconds)
        for entity in animated:
            if entity in travelling:
                self._progress.usual_speeds[entity] = actions.speed_up_clip(world, entity, ticks)
            else:
                actions.skip_clip(world, entity, seconds)

    def _wait_to_pass(self) -> RunningStep:
        """The first step that waits for an event. One that the cut-scene may answer itself comes last."""
        sent = [step.send.build() for step in self._all_steps if step.send]

        def may_be_answered(running: RunningStep) -> bool:
            wanted = self._step_of(running).wait_for
            return wanted is None or any(map(wanted.matches, sent))

        return min(self._progress.running, key=may_be_answered)

    @cached_property
    def _all_steps(self) -> list[Step]:
        return [step for _, step in all_steps(self._progress.steps)]

    def _step_of(self, running: RunningStep) -> Step:
        step = part_at(self._progress.steps, running.place)
        assert isinstance(step, Step)
        return step

    def _name_of(self, place: StepPlace) -> str:
        return f"{describe(self._world, self._entity)}, Cutscene.{place_name(self._progress.steps, place)}"

    @contextmanager
    def _blaming(self, place: StepPlace) -> Iterator[None]:
        """Have any error of the block name its step."""
        try:
            yield
        except EngineError as error:
            raise EngineError(f"{self._name_of(place)}: {error}") from None
