"""Functions of one entity that between them use most of what can be compiled, and a world for them.

They compute nothing meaningful. They are dense on purpose, since each odd construct is one for the compiler.
"""

import enum
import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from engine import (
    App,
    Color,
    ColumnComponent,
    Commands,
    Entity,
    Input,
    Mesh,
    Others,
    Quat,
    Random,
    Transform,
    Vec2,
    Vec3,
    maths,
)


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"
    ASLEEP = "asleep"

    def next(self):
        return Mood.ANGRY if self is Mood.CALM else Mood["CALM"]


class Ball(ColumnComponent):
    velocity: Vec3 = (0.0, 0.0, 0.0)
    bounce: float = 0.8
    hits: int = 0
    lit: bool = False
    mood: Mood = Mood.CALM
    team: Literal["red", "blue"] = "red"
    word: str = "a"
    friend: Entity | None = None
    spot: Vec2 = (0.0, 0.0)
    spin: Quat = (0.0, 0.0, 0.0, 1.0)
    tint: Color = "white"

    @property
    def speed(self):
        return maths.length(self.velocity)

    def kick(self, by, times=1):
        self.velocity += np.array(by) * times


@dataclass
class Tag:
    pass


class Fuse(ColumnComponent):
    left: float = 1.0


@dataclass
class Burst:
    source: Entity
    at: Vec3
    size: float = 1.0


class Hop(NamedTuple):
    who: int
    mood: Mood


@dataclass
class Rules:
    sight: float = 2.5
    most: int = 3
    wind: Vec3 = (1.0, 0.0, 0.5)
    mood: Mood = Mood.ANGRY
    heights: np.ndarray = field(default_factory=lambda: np.arange(48.0).reshape(6, 8) / 7)

    def height_at(self, x, z):
        return self.heights[int(x) % 6, int(z) % 8]


GRAVITY = 9.81
UP = np.array((0.0, 1.0, 0.0))
WAYPOINTS = [(0, 0, 0), (4, 1, 0), (4, 2, 4)]
PACE = {Mood.CALM: 1.0, Mood.ANGRY: 2.5, Mood.ASLEEP: 0.0}


def clamp(value, low=-1.0, high=1.0):
    return max(low, min(high, value))


def limited(vector, most):
    size = maths.length(vector)
    return vector * (most / size) if size > most else vector


def fall(transform: Transform, ball: Ball, dt: float):
    ball.velocity[1] -= GRAVITY * dt
    transform.position += ball.velocity * dt
    if transform.position[1] < 0:
        ball.velocity[1] = abs(ball.velocity[1]) * ball.bounce
        ball.hits += 1


def arithmetic(ball: Ball, entity: Entity, tick: int):
    a, b = ball.bounce * 7 - 3, (entity * 37 - 500) * (tick + 1)
    ball.spot = (a // 0.7 + a % -0.3 + a * a, b // 7 + b % -5 + (b >> 2) + (b & 12 | 1 ^ tick) + 2**tick)
    ball.hits = round(a * 3) + math.floor(a) + int(-a) + divmod(b, 9)[1] + abs(b) + (not ball.lit)
    ball.lit = 0 < a <= 2 or (b % 2 == 0 and not ball.lit)
    ball.bounce = clamp(a / 3, high=0.9) if ball.lit else math.sqrt(abs(a)) % 1


def views_and_copies(transform: Transform, ball: Ball):
    view, kept = ball.velocity, ball.velocity.copy()
    view *= 0.5
    other = view
    other[0] += 1
    ball.velocity[1:] = kept[:2] - ball.velocity[::2]
    transform.position, ball.velocity = ball.velocity + kept, transform.position.copy()
    x, y, z = transform.position
    transform.scale = 1 + abs(x - y + z) % 1
    ball.spot[-1] = view[ball.hits % 3]


def loops(ball: Ball, entity: Entity):
    total, best = np.zeros(3), None
    for k in range(entity % 5, 0, -1):
        if k == 3:
            continue
        step = ball.velocity * k
        total = total + step
        if best is None or step[0] > best[0]:
            best = step
    count = entity
    while count != 1:
        count = count // 2 if count % 2 == 0 else 3 * count + 1
        ball.hits += 1
        if ball.hits % 50 == 0:
            break
    else:
        ball.lit = True
    for k, (a, b) in enumerate(zip(total, (1.0, 2.0, 3.0), strict=True)):
        ball.spot[k % 2] += a * b
    if best is not None:
        ball.velocity = limited(best, 2.0)


def choices(ball: Ball, mesh: Mesh, rules: Rules, entity: Entity):
    match ball.mood:
        case Mood.CALM:
            ball.mood = rules.mood if entity % 2 else Mood.ASLEEP
        case Mood.ANGRY if ball.team == "blue":
            ball.mood, ball.word = Mood.CALM, "b"
        case _:
            ball.team = "blue" if ball.team == "red" else "red"
    ball.bounce += PACE[ball.mood] + (ball.mood in (Mood.CALM, Mood.ASLEEP)) + (ball.word != "a")
    mesh.color = "gold" if ball.mood is Mood.ANGRY else "#204080"
    mesh.visible = ball.word == "a"
    ball.tint = (0.25, clamp(ball.bounce % 1, 0), 1)
    ball.tint[3] *= 0.5
    ball.spot += mesh.color[:2]


def poses(transform: Transform, ball: Ball, dt: float):
    transform.move(ball.velocity * dt)
    transform.turn(UP, ball.bounce, "world" if ball.lit else "local")
    ball.velocity = transform.forward + transform.right * 2 - transform.up
    transform.move((0.1, 0, 0), space="world")
    if ball.hits % 2:
        transform.look_at(WAYPOINTS[ball.hits % len(WAYPOINTS)])
    transform.world_position = transform.world_position + transform.to_local(transform.to_world(UP)) * 0.1
    ball.spin = transform.world_rotation
    ball.spot = transform.matrix[3, :2]


def rotations(transform: Transform, ball: Ball):
    goal = maths.facing(ball.velocity + UP * 9)
    transform.rotation = maths.slerp(transform.rotation, goal, 0.25)
    ball.spin = maths.combine(
        ball.spin, maths.axis_angle((1, 2, 3), ball.bounce), maths.yaw_pitch_roll(pitch=0.2)
    )
    side = maths.cross(maths.normalize(ball.velocity), UP)
    ball.velocity = maths.lerp(maths.rotate(ball.velocity, ball.spin), side, maths.dot(side, side) * 0.5)
    ball.bounce = maths.distance(side, transform.position) % 1


def resources(transform: Transform, ball: Ball, rules: Rules, keys: Input):
    x, _, z = transform.position
    transform.position[1] = rules.height_at(x, z) + len(rules.heights) + keys.axis("move")
    ball.kick(rules.wind, times=rules.most)
    ball.lit = keys.held("w") and ball.speed > 3
    ball.velocity = np.clip(ball.velocity, -4, 4)


def neighbours(transform: Transform, ball: Ball, balls: Others[Ball], rules: Rules):
    count = 0
    for other, position, theirs in balls.within(transform.position, rules.sight * (0.5 + ball.bounce)):
        ball.velocity += maths.normalize(position - transform.position) * theirs.bounce / (1 + theirs.speed)
        count += other * (theirs.mood is ball.mood) + (theirs.word == ball.word)
    if ball.friend in balls:
        ball.spot = balls.position(ball.friend)[:2] + balls[ball.friend].spot
    ball.friend = balls.nearest(transform.position, 2.0)
    ball.hits = count + len(balls)
    transform.position += ball.velocity * 0.1


def everyone(ball: Ball, tagged: Others[Tag], poses: Others[Transform]):
    for other, position, _ in tagged:
        ball.velocity = ball.velocity * 0.5 + position + poses[other].forward


def chance(ball: Ball, random: Random):
    ball.velocity = random.direction() * random.uniform(1, 3)
    ball.bounce, ball.hits = random.normal() + random.uniform(), random.integer(-3, 9)


def orders(entity: Entity, transform: Transform, ball: Ball, commands: Commands, tick: int):
    if (entity + tick) % 7 == 0:
        commands.emit(Burst(entity, transform.position, size=ball.bounce))
        commands.despawn(ball.friend)
    transform.position[0] += 1
    if (entity + tick) % 3 == 0:
        commands.add(entity, Tag)
        commands.add(entity, Fuse(ball.bounce))
    if entity % 2:
        commands.remove(entity, Tag)
        commands.emit(Hop(entity, ball.mood))


class Marked: ...


WAVES = [Hop(1, 2), Hop(3, 4)]
ROUTES = [[1, 2], [3, 4, 5]]
TURN = np.array([(0.0, 1, 0), (2, 0, 0), (0, 0, -1)])


def idioms(entity: Entity, ball: Ball, commands: Commands):
    best = float("inf")
    if (double := ball.bounce * 2) > 1:
        best = double
    for k in reversed(range(1, entity % 9, 2)):
        ball.hits = (ball.hits * 3 + k) % 1000
    route = ROUTES[entity % 2]
    ball.hits += WAVES[entity % 2].who + route[len(route) - 1] + ball.velocity.argmax() + sum(ROUTES[1])
    ball.mood = ball.mood.next()
    ball.spot = ball.velocity[[0, 2]] + {"a": 1.0}.get(ball.word, 0.5) + (ball.velocity // 2).astype(int)[:2]
    for mood, pace in PACE.items():
        ball.spot[0] += pace * (mood is ball.mood)
    ball.velocity = (
        np.where(ball.velocity > 0, TURN @ ball.velocity, np.radians(ball.velocity @ TURN))
        + ball.velocity.mean()
    )
    ball.velocity[ball.velocity > 2] = min(best, 0.25)
    commands.emit(Burst(entity, ball.velocity, max(0, ball.bounce - 0.5)))
    commands.add(entity, Marked())


ALL = [
    idioms,
    fall,
    arithmetic,
    views_and_copies,
    loops,
    choices,
    poses,
    rotations,
    resources,
    neighbours,
    everyone,
    chance,
    orders,
]


def populated(seed=0, count=40):
    """An app whose world has Balls, with holes in its rows, some parents, and entities that lack a Ball."""
    app = App(seed=seed)
    random = np.random.default_rng(seed)
    world = app.world
    world.add_resource(Rules())
    world.despawn_many(world.spawn_many(count, Transform())[::3])
    app.step()
    balls = world.spawn_many(
        count,
        Transform.many(position=random.normal(0, 2, (count, 3)), rotation=random.normal(size=(count, 4))),
        Ball.many(
            velocity=random.normal(size=(count, 3)),
            bounce=random.random(count),
            hits=random.integers(9, size=count),
            lit=random.random(count) < 0.5,
            mood=[list(Mood)[k] for k in random.integers(3, size=count)],
            word=[str(word) for word in random.choice(["a", "b", "c"], count)],
        ),
        Mesh("cube"),
    )
    for k in range(1, min(count, 40), 4):
        world.set_parent(balls[k], balls[random.integers(k)])
        world.get(balls[k], Ball).friend = balls[random.integers(count)]
    world.add_many(balls[:40:5], Tag())
    app.input.press("w")
    return app
