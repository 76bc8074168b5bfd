"""Saying why a kernel gave up on an entity."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from engine import EngineError, World
from engine.kernels import entities_by_row
from engine.plugin import describe, require

from .animator import AnimationLayer, Animator
from .rig import AnimationRig
from .turning import JointTurn


def named_error(world: World, row: int, error: EngineError) -> EngineError:
    """The error, with the name of a row's entity before its message."""
    return EngineError(f"{describe(world, entities_by_row(world).item(row))}: {error}")


@contextmanager
def errors_naming(world: World, row: int) -> Iterator[None]:
    """Raise any EngineError as a `named_error`."""
    try:
        yield
    except EngineError as error:
        raise named_error(world, row, error) from None


def raise_unplayable(world: World, rig: AnimationRig, row: int) -> NoReturn:
    """Say why a kernel could not play this row."""
    entity = entities_by_row(world).item(row)
    with errors_naming(world, row):
        for component in (Animator, AnimationLayer):
            if not world.has(entity, component):
                continue
            playback = world.get(entity, component)
            blended = playback._mix if playback._mixed else ()
            for name in (playback.clip, *blended):
                rig.clip_seconds(name)
            if isinstance(playback, AnimationLayer):
                require(not math.isnan(playback.weight), "AnimationLayer.weight is from 0 to 1, not nan")
        raise EngineError("its clip's time or speed is not finite")


def raise_unposable(world: World, rig: AnimationRig, row: int, *, with_turns: bool) -> NoReturn:
    """Say why a kernel could not pose this row."""
    entity = entities_by_row(world).item(row)
    with errors_naming(world, row):
        if world.has(entity, Animator):
            for name in dict(world.get(entity, Animator).morphs):
                rig.require_morph_target(name)
        if world.has(entity, AnimationLayer) and (joint := world.get(entity, AnimationLayer).joint):
            rig.require_node(joint)
        if with_turns and world.has(entity, JointTurn) and (joint := world.get(entity, JointTurn).joint):
            rig.require_node(joint)
    raise_unplayable(world, rig, row)
