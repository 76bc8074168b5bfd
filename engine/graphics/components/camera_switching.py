"""Switching from one camera to another, with a cut or a blend."""

import math
from typing import TypeAlias

from engine.ecs.reflect.kinds import Vec4
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.components.camera import (
    WHOLE,
    Camera,
    CameraBlend,
    CoveredCameras,
    competes_for_viewport,
)
from engine.graphics.components.camera_layout import camera_layout

_NEGLIGIBLE_WEIGHT = 1e-6

_Mix: TypeAlias = list[tuple[int, float]]
"""The cameras that make up a view, each with its weight."""


def switch_camera(world: World, camera: int, seconds: float = 0.0) -> None:
    """Make `camera` the one that shows in its viewport: with a cut, or a blend of `seconds`.

    A player's camera changes only that player's view. A shared one that fills the picture takes the place
    of every player's, until a switch to any player's camera gives them all their own again.
    """
    chosen = world.get(camera, Camera)
    require(0 <= seconds < math.inf, f"a blend lasts 0 seconds or more, not {seconds!r}")
    shown = camera_layout(world, None).shown
    if chosen.player is None:
        _switch_to_shared(world, camera, shown, seconds)
    else:
        _switch_to_own(world, camera, shown, seconds)


def _switch_to_shared(world: World, camera: int, shown: list[int], seconds: float) -> None:
    chosen = world.get(camera, Camera)
    covers_players = chosen.viewport == WHOLE and competes_for_viewport(chosen)
    previous = next((each for each in shown if world.get(each, Camera).viewport == chosen.viewport), None)
    mains = camera_layout(world, None).mains if covers_players else {}
    covered = [entity for entity in shown if world.get(entity, Camera).player in mains]
    if covers_players and previous is not None and world.has(previous, CoveredCameras):
        covered += world.remove(previous, CoveredCameras).cameras
    for entity, (other,) in world.query(Camera):
        is_rival = other.viewport == chosen.viewport or other.player in mains
        if is_rival and competes_for_viewport(other):
            other.active = entity == camera
    if covered:
        world.add(camera, CoveredCameras(covered))

    if not mains:
        _pass_view(world, previous, camera, seconds)
        return
    mixes = {player: _end_blend(world, main, player) for player, (main, _) in mains.items()}
    if seconds:
        first = mixes.pop(min(mixes))
        others = [(player, entity, weight) for player, mix in mixes.items() for entity, weight in mix]
        world.add(camera, CameraBlend(first, seconds, player_sources=others))


def _switch_to_own(world: World, camera: int, shown: list[int], seconds: float) -> None:
    chosen = world.get(camera, Camera)
    previous = _shown_in(world, shown, chosen.viewport, chosen.player)
    cover = _shown_in(world, shown, WHOLE, None)
    if cover is not None and world.has(cover, CoveredCameras):
        _uncover(world, cover)
    elif chosen.viewport != WHOLE:
        cover = None
    for entity, (other,) in world.query(Camera):
        is_rival = other.viewport == chosen.viewport and other.player in (None, chosen.player)
        if is_rival and competes_for_viewport(other):
            other.active = entity == camera

    if cover is None:
        _pass_view(world, previous, camera, seconds)
        return
    mains = camera_layout(world, None).mains
    mixes = {player: _mix_of(world, cover, player) for player in mains}
    _end_blend(world, cover)
    for player, (main, _) in mains.items():
        if seconds:
            world.add(main, CameraBlend(mixes[player], seconds))


def _uncover(world: World, cover: int) -> None:
    """Turn a shared camera off, and those that it stood in for on."""
    world.get(cover, Camera).active = False
    for entity in world.remove(cover, CoveredCameras).cameras:
        if world.exists(entity) and world.has(entity, Camera):
            world.get(entity, Camera).active = True


def _shown_in(world: World, shown: list[int], viewport: Vec4, player: int | None) -> int | None:
    """The camera that a player has in a viewport: their own or a shared one. For None, only a shared one."""
    for entity in shown:
        camera = world.get(entity, Camera)
        if camera.viewport == viewport and camera.player in (None, player):
            return entity
    return None


def _pass_view(world: World, previous: int | None, camera: int, seconds: float) -> None:
    if previous is None or (previous == camera and seconds):
        return
    sources = _end_blend(world, previous)
    if seconds:
        world.add(camera, CameraBlend(sources, seconds))


def _end_blend(world: World, camera: int, player: int | None = None) -> _Mix:
    """Remove any blend from a camera, and return what made up its view.

    The next blend starts from that mix, so the view doesn't jump when one blend interrupts another.
    """
    mix = _mix_of(world, camera, player)
    if world.has(camera, CameraBlend):
        world.remove(camera, CameraBlend)
    return mix


def _mix_of(world: World, camera: int, player: int | None) -> _Mix:
    mix = world.get(camera, CameraBlend).weights(1.0, player) if world.has(camera, CameraBlend) else []
    mix.append((camera, 1 - math.fsum(weight for _, weight in mix)))
    return [(entity, weight) for entity, weight in mix if weight > _NEGLIGIBLE_WEIGHT]
