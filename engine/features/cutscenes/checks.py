"""Finding the mistakes that depend on other entities, when a Cutscene is added and not when it plays."""

import warnings

from engine import Camera, EngineError, EngineWarning, Transform, World
from engine.plugin import describe, locate, require, storable

from .cutscene import Cutscene
from .step import Step, all_steps, place_name


def check_cutscenes(world: World, dt: float) -> None:
    """Raise for a clip or a sound that doesn't exist. A component may yet come, so its lack only warns."""
    for entity, (cutscene,) in world.query(Cutscene):
        if cutscene._is_checked:
            continue
        cutscene._is_checked = True
        _make_storable(world, cutscene)
        mistakes = []
        for place, step in all_steps(cutscene.steps):
            name = f"{describe(world, entity)}, Cutscene.{place_name(cutscene.steps, place)}"
            try:
                _check_step(world, step, name)
            except EngineError as error:
                mistakes.append(f"{name}: {error}")
        require(not mistakes, "\n".join(mistakes))


def _make_storable(world: World, cutscene: Cutscene) -> None:
    """Let a save name the classes of its events before any has been sent."""
    named = [step.send or step.wait_for or step.tween for _, step in all_steps(cutscene.steps)]
    for fields in filter(None, [cutscene.start_on, *named]):
        storable(world, fields)


def _check_step(world: World, step: Step, name: str) -> None:
    if step.sound:
        require(locate(step.sound).is_file(), f"{step.sound}: there is no such sound file")
    subject = step.on or step.camera or step.walk
    if not (subject and world.exists(subject)):
        return
    needed = _component_needed(step)
    if not world.has(subject, needed):
        message = f"{name}: {describe(world, subject)} has no {needed.__name__} yet"
        warnings.warn(message, EngineWarning, stacklevel=1)
    elif step.play is not None:
        from engine import Animator

        world.get(subject, Animator).length_of(step.play)


def _component_needed(step: Step) -> type:
    if step.tween:
        tweened: type = step.tween.cls
        return tweened
    if step.play is not None:
        from engine import Animator

        return Animator
    return Camera if step.camera else Transform
