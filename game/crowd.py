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

WALK_SPEED = 1.5
RUN_SPEED = 4.5
"""At these two speeds, the feet of the Walk and Run clips don't slide."""
HORIZONTAL = np.array((1.0, 0.0, 1.0))
"""Multiplying by this removes a vector's height."""
CLOTHES = ["#e8704c", "#f0b840", "#58b0d8", "#78c078", "#b888d8", "#f090a8", "#6888e0", "#48c0b0"]


class Stroller(ColumnComponent):
    """One of the crowd."""

    patience: float = 0.0
    """Seconds until it chooses something else to do."""
    is_called: bool = False


def stroll(transform: Transform, stroller: Stroller, agent: Agent, random: Random, dt: float) -> None:
    """Each stands, walks or runs for a while. One that was called stays a little, and then wanders off."""
    if agent.arrived or agent.blocked or not stroller.is_called:
        stroller.patience -= dt
    if stroller.patience < 0:
        choice = random.uniform()
        stroller.patience = random.uniform(5, 16)
        stroller.is_called = False
        agent.destination = transform.position + random.direction() * HORIZONTAL * 16
        agent.speed = random.uniform(1.1, 1.7) if choice < 0.92 else RUN_SPEED
        if choice < 0.25:
            agent.stop()


def call_everyone(world: World, dt: float) -> None:
    """A click plants the flag, and the whole crowd runs to it."""
    if not world.resource(Input).pressed("call"):
        return
    hit = pick(world)
    if not hit:
        return
    destination = nearest_walkable(world, hit.point)
    if destination is None:
        return
    world.teleport(world.find("flag"), destination)
    with world.columns(Agent, Stroller) as (agents, strollers):
        count = len(agents.speed)
        agents.destination[:] = destination
        agents.speed[:] = world.random.uniform(3.6, RUN_SPEED, count)
        strollers.is_called[:] = True
        strollers.patience[:] = world.random.uniform(25, 50, count)


def stride(agent: Agent, animator: Animator) -> None:
    """Choose the clip by the speed over the ground. The gaps between the ranges keep it from flickering."""
    speed = maths.length(agent.velocity * HORIZONTAL)
    if speed < 0.25:
        animator.play("Idle", fade=0.3)
    elif speed > 3:
        animator.play("Run", fade=0.2)
    elif 0.45 < speed < 2.5:
        animator.play("Walk", fade=0.25)

    if animator.clip == "Idle":
        animator.speed = 1
    elif animator.clip == "Run":
        animator.speed = speed / RUN_SPEED
    else:
        animator.speed = speed / WALK_SPEED


def steer(world: World, dt: float) -> None:
    """Move the player's figure, relative to the camera."""
    keys = world.resource(Input)
    hero = world.find("hero")
    figure = world.find("figure")
    character = world.get(hero, Character)
    transform = world.get(hero, Transform)

    camera_heading = maths.yaw_pitch_roll(world.get(world.find("camera"), Boom).yaw)
    direction = maths.rotate((keys.axis("strafe"), 0, -keys.axis("move")), camera_heading)
    top_speed = 5.5 if keys.held("boost") else 2
    wanted_velocity = direction / max(1, maths.length(direction)) * top_speed
    character.walk(maths.lerp(character.velocity, wanted_velocity, maths.damping(0.1, dt)))
    if direction.any():
        transform.rotation = maths.slerp(transform.rotation, maths.facing(direction), maths.damping(0.06, dt))
    if transform.position[1] < -4:  # it fell into the canal, or off the edge
        world.teleport(hero, (0, 0.92, 0))
    if keys.pressed("jump"):
        character.jump(4.5)
    if keys.pressed("wave"):
        world.get(figure, AnimationLayer).play("Wave", fade=0.15)
    animate_hero(character, world.get(figure, Animator))


def animate_hero(character: Character, animator: Animator) -> None:
    """Jump, stand, or blend from a walk to a run as the speed rises."""
    speed = maths.length(character.velocity * HORIZONTAL)
    animator.speed = 1
    if not character.grounded:
        if abs(character.velocity[1]) > 1:
            animator.play("Jump", fade=0.1, once=True)
    elif speed < 0.3:
        animator.play("Idle", fade=0.25)
    else:
        running = min(max((speed - 2) / (RUN_SPEED - 2), 0), 1)
        animator.blend({"Walk": 1 - running, "Run": running}, sync=True, fade=0.15)
        animator.speed = speed / maths.lerp(WALK_SPEED, RUN_SPEED, running)


def notice(transform: Transform, turn: JointTurn, heroes: Others[Character]) -> None:
    """Heads turn to whoever passes."""
    turn.target = heroes.nearest(transform.position, 5)


def spawn_crowd(world: World, count: int) -> None:
    random = world.random
    radius = 8 + math.sqrt(count)
    world.spawn_many(
        count,
        Transform.many(
            position=[random_walkable(world, (0, 0, 0), radius) for _ in range(count)],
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


def setup(app: App, count: int = 2000) -> dict[str, int]:
    """Walk through a crowded town, and click to send everyone somewhere."""
    app.load_scene(ASSETS / "crowd.toml")
    build_town(app.world)
    bake_navigation(app.world, radius=0.4)
    spawn_crowd(app.world, count)
    app.add_system(steer)
    app.add_system(call_everyone)
    app.each(stroll)
    app.each(stride)
    app.each(notice)
    return {"count": count}
