"""Laps, their times, and the ghost of the best."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from engine import (
    Mesh,
    RigidBody,
    Sound,
    Transform,
    World,
    maths,
    play_sound,
    spline_length,
    spline_nearest,
    spline_point,
)
from game import ASSETS
from game.rally.props import Crate

Array = NDArray[np.float64]
TICKS_PER_POSE = 6
"""How often a lap records the car's pose."""
LONGEST_RECORDING = 600
"""In seconds."""
REACH = 25
"""A place counts only if it is within so many metres, both ahead and of the car. That stops short cuts."""


@dataclass
class Race:
    """The lap in progress, and those that are done."""

    metres: float = -6.0
    """How far along the track the car has got in this lap. The clock starts at 0."""
    astray: float = 0.0
    """How many metres the car is from the track just ahead of that."""
    ticks: int = 0
    times: list[float] = field(default_factory=list)
    lap: Array = field(default_factory=lambda: np.zeros((0, 7)))
    """This lap's poses. Each row is a position and then a rotation."""
    best: Array = field(default_factory=lambda: np.zeros((0, 7)))
    """The best lap's poses, which the ghost follows."""
    stuck_for: float = 0.0


def time_laps(world: World, dt: float) -> None:
    race = world.resource(Race)
    car = world.get(world.find("car"), Transform)
    track = world.find("track")
    nearest = spline_nearest(world, track, car.position, between=(race.metres, race.metres + REACH))
    race.astray = float(maths.distance(spline_point(world, track, nearest), car.position))
    if race.astray < REACH:
        race.metres = nearest
    lap_length = spline_length(world, track)
    if race.metres >= lap_length:
        race.metres -= lap_length
        finish_lap(world, race, race.ticks * dt)
    if race.metres >= 0:
        if race.ticks % TICKS_PER_POSE == 0 and race.ticks * dt < LONGEST_RECORDING:
            race.lap = np.vstack([race.lap, (*car.position, *car.rotation)])
        show_ghost(world, race, car)
        race.ticks += 1


def finish_lap(world: World, race: Race, seconds: float) -> None:
    if seconds < min(race.times, default=np.inf):
        race.best = race.lap
        play_sound(world, Sound(ASSETS / "flight/win.wav", volume=0.5))
    race.times.append(seconds)
    race.ticks = 0
    race.lap = race.lap[:0]
    for entity, (crate, body) in world.query(Crate, RigidBody):
        world.teleport(entity, crate.home, (0, 0, 0, 1))
        body.velocity = (0, 0, 0)
        body.angular_velocity = (0, 0, 0)


def show_ghost(world: World, race: Race, car: Transform) -> None:
    """Put the ghost where the car was at this time in the best lap. It fades when it is near."""
    ghost = world.find("ghost")
    transform = world.get(ghost, Transform)
    mesh = world.get(ghost, Mesh)
    index, ticks_since = divmod(race.ticks, TICKS_PER_POSE)
    was_visible = mesh.visible
    mesh.visible = index + 1 < len(race.best)
    if not mesh.visible:
        return

    before, after = race.best[index : index + 2]
    share = ticks_since / TICKS_PER_POSE
    transform.position = maths.lerp(before[:3], after[:3], share)
    transform.rotation = maths.slerp(before[3:], after[3:], share)
    alpha = min(maths.distance(transform.position, car.position) / 8, 1)
    mesh.color = (1, 1, 1, alpha)
    if not was_visible or race.ticks == 0:
        world.teleport(ghost)  # so that it doesn't glide in from where it last was
