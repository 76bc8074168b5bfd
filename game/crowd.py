"""The `crowd` sample: one figure of yours among two thousand, who find their way about a town."""

import math

import numpy as np

from engine import (
    Agent,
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
    World,
    bake_navigation,
    maths,
    nearest_walkable,
    pick,
    random_walkable,
)
from game import ASSETS
from game.town import build_town

WALK, RUN = 1.5, 4.5
"""The speeds at which the clips' feet don't slide."""
LEVEL = np.array((1.0, 0.0, 1.0))
CLOTHES = ["#e8704c", "#f0b840", "#58b0d8", "#78c078", "#b888d8", "#f090a8", "#6888e0", "#48c0b0"]


class Stroller(ColumnComponent):
    patience: float = 0.0
    is_called: bool = False


def stroll(transform: Transform, own: Stroller, agent: Agent, random: Random, dt: float) -> None:
    """Each stands, walks or runs for a while. One that was called stays a little, and then wanders off."""
    if agent.arrived or agent.blocked or not own.is_called:
        own.patience -= dt
    if own.patience < 0:
        whim, own.patience, own.is_called = random.uniform(), random.uniform(5, 16), False
        agent.destination = transform.position + random.direction() * LEVEL * 16
        agent.speed = random.uniform(1.1, 1.7) if whim < 0.92 else RUN
        if whim < 0.25:
            agent.stop()


def call_everyone(world: World, dt: float) -> None:
    hit = pick(world) if world.resource(Input).pressed("call") else None
    if hit and (spot := nearest_walkable(world, hit.point)) is not None:
        world.teleport(world.find("flag"), spot)
        with world.columns(Agent, Stroller) as (agents, strollers):
            agents.destination[:], agents.speed[:] = spot, world.random.uniform(3.6, RUN, len(agents.speed))
            strollers.is_called[:], strollers.patience[:] = (
                True,
                world.random.uniform(25, 50, len(agents.speed)),
            )


def stride(agent: Agent, animator: Animator) -> None:
    """The clip and its speed follow the speed over the ground. The gaps keep it from flickering."""
    speed = maths.length(agent.velocity * LEVEL)
    if speed < 0.25:
        animator.play("Idle", fade=0.3)
    elif speed > 3:
        animator.play("Run", fade=0.2)
    elif 0.45 < speed < 2.5:
        animator.play("Walk", fade=0.25)
    animator.speed = 1 if animator.clip == "Idle" else speed / (RUN if animator.clip == "Run" else WALK)


def steer(world: World, dt: float) -> None:
    keys, hero, figure = world.resource(Input), world.find("hero"), world.find("figure")
    body, pose, animator = world.get(hero, Character), world.get(hero, Transform), world.get(figure, Animator)
    heading = maths.yaw_pitch_roll(world.get(world.find("camera"), Boom).yaw)
    way = maths.rotate((keys.axis("strafe"), 0, -keys.axis("move")), heading)
    wanted = way / max(1, maths.length(way)) * (5.5 if keys.held("boost") else 2)
    body.walk(maths.lerp(body.velocity, wanted, maths.damping(0.1, dt)))
    if way.any():
        pose.rotation = maths.slerp(pose.rotation, maths.facing(way), maths.damping(0.06, dt))
    if pose.position[1] < -4:
        world.teleport(hero, (0, 0.92, 0))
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
    """Walk through a crowded town, and click to send everyone somewhere."""
    app.load_scene(ASSETS / "crowd.toml")
    world, random = app.world, app.world.random
    build_town(world)
    bake_navigation(world, radius=0.4)
    world.spawn_many(
        count,
        Transform.many(
            position=[random_walkable(world, (0, 0, 0), 8 + math.sqrt(count)) for _ in range(count)],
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
        Agent(radius=0.3, acceleration=12, turn_speed=7),
        Stroller.many(patience=random.uniform(0, 3, count)),
    )
    app.add_system(steer)
    app.add_system(call_everyone)
    for rule in (stroll, stride, notice):
        app.each(rule)
    return {"count": count}
