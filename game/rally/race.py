"""Laps, their times, and the ghost of the best."""

from dataclasses import dataclass, field

import numpy as np

from engine import Mesh, RigidBody, Sound, Transform, World, maths, play_sound
from game import ASSETS
from game.rally.land import MARKS, ROAD, Array
from game.rally.props import Crate

EVERY = 6
"""Ticks between the poses that a lap keeps."""
REACH = 25
"""Marks count in order, from this near, so there are no short cuts."""


@dataclass
class Race:
    mark: int = -6
    """How far the car has got in this lap. The clock starts at 0."""
    ticks: int = 0
    times: list[float] = field(default_factory=list)
    lap: Array = field(default_factory=lambda: np.zeros((0, 7)))
    best: Array = field(default_factory=lambda: np.zeros((0, 7)))
    stuck_for: float = 0.0


def time_laps(world: World, dt: float) -> None:
    race, car = world.resource(Race), world.get(world.find("car"), Transform)
    distances = maths.distance(ROAD[(race.mark + np.arange(REACH)) % MARKS], car.position)
    if distances.min() < REACH:
        race.mark += int(distances.argmin())
    if race.mark >= MARKS:
        finish_lap(world, race, race.ticks * dt)
    if race.mark >= 0:
        if race.ticks % EVERY == 0 and race.ticks * dt < 600:
            race.lap = np.vstack([race.lap, (*car.position, *car.rotation)])
        show_ghost(world, race, car)
        race.ticks += 1


def finish_lap(world: World, race: Race, seconds: float) -> None:
    if seconds < min(race.times, default=np.inf):
        race.best = race.lap
        play_sound(world, Sound(ASSETS / "flight/win.wav", volume=0.5))
    race.times.append(seconds)
    race.mark, race.ticks, race.lap = race.mark - MARKS, 0, race.lap[:0]
    for entity, (crate, body) in world.query(Crate, RigidBody):
        world.teleport(entity, crate.home, (0, 0, 0, 1))
        body.velocity = body.angular_velocity = (0, 0, 0)


def show_ghost(world: World, race: Race, car: Transform) -> None:
    ghost, (index, part) = world.find("ghost"), divmod(race.ticks, EVERY)
    pose, mesh = world.get(ghost, Transform), world.get(ghost, Mesh)
    was_shown, mesh.visible = mesh.visible, index + 1 < len(race.best)
    if mesh.visible:
        before, after = race.best[index : index + 2]
        pose.position = maths.lerp(before[:3], after[:3], part / EVERY)
        pose.rotation = maths.slerp(before[3:], after[3:], part / EVERY)
        mesh.color = 1, 1, 1, min(maths.distance(pose.position, car.position) / 8, 1)  # it fades when near
        if not (was_shown and race.ticks):
            world.teleport(ghost)
