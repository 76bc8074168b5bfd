"""The `crowd` sample: one figure of yours among two thousand, each in its own pose."""

import math

import numpy as np

from engine import (
    AnimationLayer,
    Animator,
    App,
    Boom,
    Character,
    ColumnComponent,
    Input,
    JointTurn,
    Mesh,
    Others,
    Random,
    Transform,
    Vec3,
    World,
    maths,
)
from game import ASSETS

WALK, RUN = 1.5, 4.5
"""The speeds at which the clips' feet don't slide."""
LEVEL = np.array((1.0, 0.0, 1.0))
CLOTHES = ["#e8704c", "#f0b840", "#58b0d8", "#78c078", "#b888d8", "#f090a8", "#6888e0", "#48c0b0"]


class Stroller(ColumnComponent):
    goal: Vec3 = (0.0, 0.0, 0.0)
    velocity: Vec3 = (0.0, 0.0, 0.0)
    pace: float = 0.0
    patience: float = 0.0
    reach: float = 40.0


def stroll(
    transform: Transform,
    own: Stroller,
    others: Others[Stroller],
    heroes: Others[Character],
    random: Random,
    dt: float,
) -> None:
    """Each stands, walks or runs for a while, and gives way to the rest."""
    here = transform.position
    own.patience -= dt
    if own.patience < 0 or (own.pace and maths.distance(here, own.goal) < 1):
        whim = random.uniform()
        own.goal, own.patience = random.direction() * LEVEL * own.reach, random.uniform(3, 14)
        own.pace = 0 if whim < 0.3 else random.uniform(1.1, 1.7) if whim < 0.92 else RUN
    wanted = maths.normalize(own.goal - here) * own.pace
    for _, there, _ in others.within(here, 1.1):
        wanted += maths.normalize(here - there) * (1.1 - maths.distance(here, there)) * 4
    for _, there, hero in heroes.within(here, 2.6):
        away = (here - there - hero.velocity * 0.2) * LEVEL
        wanted += maths.normalize(away) * max(0, 1.9 - maths.length(away)) * 5
    own.velocity = maths.lerp(own.velocity, wanted, maths.damping(0.15, dt))
    transform.position += own.velocity * dt


def stride(transform: Transform, own: Stroller, animator: Animator, dt: float) -> None:
    """The clip and its speed follow the speed over the ground. The gaps keep it from flickering."""
    speed = maths.length(own.velocity)
    if speed < 0.25:
        animator.play("Idle", fade=0.3)
    elif speed > 3:
        animator.play("Run", fade=0.2)
    elif 0.45 < speed < 2.5:
        animator.play("Walk", fade=0.25)
    animator.speed = 1 if animator.clip == "Idle" else speed / (RUN if animator.clip == "Run" else WALK)
    if speed > 0.3:
        transform.rotation = maths.slerp(
            transform.rotation, maths.facing(own.velocity), maths.damping(0.1, dt)
        )


def steer(world: World, dt: float) -> None:
    keys, hero, figure = world.resource(Input), world.find("hero"), world.find("figure")
    body, pose, animator = world.get(hero, Character), world.get(hero, Transform), world.get(figure, Animator)
    heading = maths.yaw_pitch_roll(world.get(world.find("camera"), Boom).yaw)
    way = maths.rotate((keys.axis("strafe"), 0, -keys.axis("move")), heading)
    wanted = way / max(1, maths.length(way)) * (5.5 if keys.held("boost") else 2)
    body.walk(maths.lerp(body.velocity, wanted, maths.damping(0.1, dt)))
    if way.any():
        pose.rotation = maths.slerp(pose.rotation, maths.facing(way), maths.damping(0.06, dt))
    if keys.pressed("jump"):
        body.jump(4.5)
    if keys.pressed("wave"):
        world.get(figure, AnimationLayer).play("Wave", fade=0.15)

    speed, animator.speed = maths.length(body.velocity * LEVEL), 1
    if not body.grounded and abs(body.velocity[1]) > 1:
        animator.play("Jump", fade=0.1, once=True)
    elif body.grounded and speed < 0.3:
        animator.play("Idle", fade=0.25)
    elif body.grounded:
        running = min(max((speed - 2) / (RUN - 2), 0), 1)
        animator.blend({"Walk": 1 - running, "Run": running}, sync=True, fade=0.15)
        animator.speed = speed / maths.lerp(WALK, RUN, running)


def notice(transform: Transform, turn: JointTurn, heroes: Others[Character]) -> None:
    """Heads turn to whoever passes."""
    turn.target = heroes.nearest(transform.position, 5)


def setup(app: App, count: int = 2000) -> dict[str, int]:
    """Walk, run and jump through a crowd."""
    app.load_scene(ASSETS / "crowd.toml")
    world, random, reach = app.world, app.world.random, max(8, math.sqrt(count))
    angles, distances = random.uniform(0, math.tau, count), np.sqrt(random.uniform(4, reach**2, count))
    world.spawn_many(
        count,
        Transform.many(
            position=np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * distances[:, None],
            rotation=maths.axis_angle((0, 1, 0), random.uniform(0, math.tau, count)),
            scale=random.uniform(0.88, 1.06, count),
        ),
        Mesh.many(
            model=ASSETS / "figure.glb",
            color=random.choice(CLOTHES, count).tolist(),
            lods=((70, ASSETS / "figure_far.glb"),),
        ),
        Animator.many(clip="Idle", time=random.uniform(0, 5, count)),
        JointTurn("head", forward=(0, 0, -1), limit=1.0, half_life=0.15),
        Stroller.many(reach=reach, patience=random.uniform(0, 1, count)),
    )
    app.add_system(steer)
    for rule in (stroll, stride, notice):
        app.each(rule)
    return {"count": count}
