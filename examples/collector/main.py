"""Collect every gem. WASD walks, Space jumps, and a drag or the arrows swing the camera."""

import math
from dataclasses import dataclass
from pathlib import Path

from engine import (
    App,
    Boom,
    Character,
    ColumnComponent,
    ContactBegan,
    Emitter,
    File,
    Input,
    Text,
    Transform,
    Vec3,
    World,
    maths,
    play_sound,
)

HERE = Path(__file__).parent


@dataclass
class Gem:
    points: int = 10


class Shuttle(ColumnComponent):
    travel: Vec3 = (0, 0, 0)
    seconds: float = 8.0  # there and back
    clock: float = 0.0

    def progress(self) -> float:
        """How far along `travel` it is, from 0 to 1."""
        swing = 0.5 - 0.7 * math.cos(math.tau * self.clock / self.seconds)
        return min(max(swing, 0), 1)  # the clipped part is a wait at each end


@dataclass
class Level:
    number: int = 1
    next: File | None = None


@dataclass
class Score:
    points: int = 0


def walk(world: World, dt: float) -> None:
    keys = world.resource(Input)
    robot = world.find("stage/robot")
    character = world.get(robot, Character)
    transform = world.get(robot, Transform)
    boom = world.get(world.find("stage/camera"), Boom)

    camera_heading = maths.yaw_pitch_roll(boom.yaw)
    direction = maths.rotate((keys.axis("strafe"), 0, -keys.axis("move")), camera_heading)
    character.walk(5 * direction / max(1, math.hypot(*direction)))  # a diagonal is no faster
    if direction.any():
        transform.rotation = maths.slerp(transform.rotation, maths.facing(direction), maths.damping(0.06, dt))
    if keys.pressed("jump"):
        character.jump(5.5)
    if transform.position[1] < -10:  # a fall costs only the walk back
        world.teleport(robot, (0, 1.05, 2))
        character.velocity = (0, 0, 0)


def shuttle(world: World, dt: float) -> None:
    for _, (route, transform) in world.query(Shuttle, Transform):
        before = route.progress()
        route.clock += dt
        transform.position += route.travel * (route.progress() - before)


def collect(world: World, dt: float) -> None:
    for contact in world.events(ContactBegan):
        gem = contact.other(world.find("stage/robot"))
        if gem is not None and world.has(gem, Gem):
            world.resource(Score).points += world.get(gem, Gem).points
            position = world.get(gem, Transform).world_position
            world.spawn(Transform(position), Emitter(burst=60, spread=4, color="gold", once=True))
            play_sound(world, HERE / "ding.wav")
            world.despawn(gem)


def show_score(world: World, dt: float) -> None:
    level = world.resource(Level)
    points = world.resource(Score).points
    gems_left = len(world.query(Gem))
    goal = f"Gems left: {gems_left}" if gems_left else "You win!"
    world.get(world.find("stage/score"), Text).text = f"Level {level.number}    Score: {points}    {goal}"


def advance(world: World, dt: float) -> None:
    level = world.resource(Level)
    if level.next and not world.query(Gem):
        world.resource(App).load_scene(level.next, replace=True)


def plugin(app: App) -> None:
    app.input.bind("jump", "space", "pad a")
    app.add_system(walk)
    app.add_system(shuttle)
    app.add_system(collect, "late")
    app.add_system(advance, "late")
    app.add_system(show_score, "late")


def build() -> App:
    app = App("Collector")
    app.add_plugin(plugin)
    app.load_scene(HERE / "level1.toml")
    return app


if __name__ == "__main__":
    build().run()
