"""Laps, their times, and the ghost of the best."""

from dataclasses import dataclass, field

import numpy as np

from engine import Mesh, RigidBody, Sound, Transform, World, maths, play_sound
from game import ASSETS
from game.rally.land import MARKS, ROAD, Array
from game.rally.props import Crate

TICKS_PER_POSE = 6
"""How often a lap records the car's pose."""
LONGEST_RECORDING = 600
"""In seconds."""
REACH = 25
"""A mark counts only if it is among the next so many, and within so many metres. That stops short cuts."""
TWO_LAPS = np.vstack([ROAD, ROAD])
"""The marks, so that those ahead can be sliced across the finish line."""


@dataclass
class Race:
    """The lap in progress, and those that are done."""

    mark: int = -6
    """How far the car has got in this lap. The clock starts at mark 0."""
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
    mark = race.mark % MARKS
    distances = maths.distance(TWO_LAPS[mark : mark + REACH], car.position)
    nearest = int(distances.argmin())
    if distances[nearest] < REACH:
        race.mark += nearest
    if race.mark >= MARKS:
        finish_lap(world, race, race.ticks * dt)
    if race.mark >= 0:
        if race.ticks % TICKS_PER_POSE == 0 and race.ticks * dt < LONGEST_RECORDING:
            race.lap = np.vstack([race.lap, (*car.position, *car.rotation)])
        show_ghost(world, race, car)
        race.ticks += 1


def finish_lap(world: World, race: Race, seconds: float) -> None:
    if seconds < min(race.times, default=np.inf):
        race.best = race.lap
        play_sound(world, Sound(ASSETS / "flight/win.wav", volume=0.5))
    race.times.append(seconds)
    race.mark -= MARKS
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
