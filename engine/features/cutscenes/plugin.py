"""Installing cut-scenes, and their systems."""

from collections.abc import Iterator

from engine import App, Bar, EngineError, Gizmos, Transform, World
from engine.kernels import Array
from engine.plugin import add_movers, declare, on_remove, veil_picture

from .checks import check_cutscenes
from .cutscene import Cutscene, CutsceneEnded
from .director import Director, has_happened
from .progress import CutsceneProgress, RunningStep, WalkProgress
from .step import Step, all_steps

_BLACK = (0.0, 0.0, 0.0, 1.0)
_PAST_ANY_SCREEN = (100_000.0, 100_000.0)
_TOPMOST = 2**31 - 1


def install(app: App) -> None:
    world = app.world
    declare(world, Cutscene)
    declare(world, Step, CutsceneEnded, component=False)
    declare(world, CutsceneProgress, RunningStep, WalkProgress, component=False, in_scenes=False)
    on_remove(world, Cutscene, _break_off)
    add_movers(world, _moved_by_steps)
    app.add_system(check_cutscenes, "settle", while_any=[Cutscene])
    app.add_system(play_cutscenes, "motion", while_any=[Cutscene])
    app.add_system(hide_skips, "frame", while_any=[Cutscene])


def _moved_by_steps(world: World) -> Iterator[int]:
    for _, (cutscene,) in world.query(Cutscene):
        for _, step in all_steps(cutscene.steps):
            if step.walk:
                yield step.walk
            elif step.on and step.tween and step.tween.cls is Transform:
                yield step.on


def play_cutscenes(world: World, dt: float) -> None:
    """Start the Cutscenes that are due, and play each for one tick."""
    for entity, (cutscene,) in world.query(Cutscene):
        if cutscene.start_on and not cutscene._has_started and has_happened(world, cutscene.start_on):
            cutscene.play()
        if cutscene.playing:
            _play(world, entity, cutscene, dt)


def _play(world: World, entity: int, cutscene: Cutscene, dt: float) -> None:
    is_starting = cutscene._progress is None
    progress = cutscene._progress or CutsceneProgress(tuple(cutscene.steps))
    cutscene._progress = progress
    cutscene._has_started = True
    cutscene._is_asked_for = False
    director = Director(world, entity, progress, cutscene.skipping)
    try:
        if is_starting:
            director.begin()
        else:
            director.advance(dt)
        if cutscene.skipping:
            director.hurry(dt)
    except EngineError:  # It can't go on, and must not keep control from the player.
        director.break_off()
        _reset(cutscene)
        raise
    if director.is_over:
        world.emit(CutsceneEnded(entity, cutscene.skipping))
        _reset(cutscene)


def _reset(cutscene: Cutscene) -> None:
    cutscene._progress = None
    cutscene._is_skipping = False


def _break_off(world: World, entities: Array) -> None:
    for entity in entities.tolist():
        cutscene = world.get(entity, Cutscene)
        if cutscene._progress:
            Director(world, entity, cutscene._progress, is_skipping=False).break_off()
        _reset(cutscene)


def hide_skips(world: World, dt: float) -> None:
    """Show black for the few ticks that a skip takes, which would otherwise flicker."""
    for _, (cutscene,) in world.query(Cutscene):
        if not cutscene.skipping or cutscene.background:
            continue
        if cutscene.player is None:
            veil_picture(world, _BLACK)
        else:  # A player's HUD items are cut to their part of the screen.
            veil = Bar(1, _PAST_ANY_SCREEN, _BLACK, anchor="center", order=_TOPMOST, player=cutscene.player)
            Gizmos(world).hud(veil)
