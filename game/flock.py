"""The `flock` sample: starlings at dusk. Every bird runs `fly`, compiled, against its neighbours."""

import math
from dataclasses import dataclass

import numpy as np

from engine import (
    App,
    ColumnComponent,
    Gizmos,
    Input,
    Material,
    Mesh,
    Others,
    Random,
    Text,
    Transform,
    Vec3,
    World,
    maths,
)
from game import ASSETS
from game.flock_models import hawk_model, hills_model, starling_model

UP = np.array((0.0, 1.0, 0.0))
SHADE = np.array((0.07, 0.05, 0.11))
GLINT = np.array((0.62, 0.33, 0.24))
"""A starling's colour runs from SHADE to GLINT as it banks toward the sunset."""
SILHOUETTE = Material(unlit=True, double_sided=True)
NEIGHBOURS = 9
"""How many others a starling tries to keep in sight."""
FLEE_DISTANCE = 15


class Bird(ColumnComponent):
    """A starling."""

    velocity: Vec3 = (0.0, 0.0, 0.0)
    sight: float = 2.0
    """How far it looks for neighbours."""
    fear: float = 0.0
    """From 0 to 1. It spreads from bird to bird, and fades."""
    wingbeat: float = 0.0
    """The phase of its wings, in radians."""


class Hawk(ColumnComponent):
    """The player's bird."""

    bank: float = 0.0
    wingbeat: float = 0.0


@dataclass
class Roost:
    """A drifting place that the birds keep within `reach` of."""

    reach: float
    centre: Vec3 = (0.0, 55.0, 0.0)


def fly(
    transform: Transform,
    bird: Bird,
    birds: Others[Bird],
    hawks: Others[Hawk],
    roost: Roost,
    random: Random,
    dt: float,
) -> None:
    """Separate, align, gather and flee. Like a real starling, each heeds its nearest few, however far."""
    here = transform.position
    neighbours = 0
    alarm = 0.0
    separation = np.zeros(3)
    alignment = np.zeros(3)
    cohesion = np.zeros(3)
    for _, position, neighbour in birds.within(here, bird.sight):
        gap = position - here
        separation -= gap / (maths.dot(gap, gap) + 0.02)
        alignment += neighbour.velocity - bird.velocity
        cohesion += gap
        neighbours += 1
        alarm = max(alarm, neighbour.fear)
    sight_growth = 1.03 if neighbours < NEIGHBOURS else 0.95
    bird.sight = min(bird.sight * sight_growth, 25)
    bird.fear = max(alarm * 0.86, bird.fear * 0.95)
    flocking = (separation * 22 + alignment * 7 + cohesion * 7) / max(neighbours, 1)
    acceleration = flocking + random.direction() * 5

    to_roost = (roost.centre - here) * (1, 2.6, 1) / roost.reach  # height counts more, so the flock is flat
    homing = to_roost * min(maths.dot(to_roost, to_roost), 2.5) * 5
    off_the_ground = UP * max(12 - here[1], 0) * 3
    acceleration += homing + off_the_ground
    for _, hawk_position, _ in hawks.within(here, FLEE_DISTANCE):
        closeness = FLEE_DISTANCE - maths.distance(here, hawk_position)
        acceleration += maths.normalize(here - hawk_position) * closeness * 9
        bird.fear = 1

    speed = maths.lerp(maths.length(bird.velocity), 12 + 8 * bird.fear, 0.1)
    bird.velocity = maths.normalize(bird.velocity + acceleration * dt) * speed
    transform.position += bird.velocity * dt
    banked_up = UP * 14 + acceleration * (1, 0, 1)
    transform.look_at(here + bird.velocity, banked_up)


def flap(transform: Transform, bird: Bird, mesh: Mesh, dt: float) -> None:
    """The wings are modelled raised, so scaling them beats them. A banked bird catches the last light."""
    bird.wingbeat += (22 + 20 * bird.fear) * dt
    transform.scale[1] = maths.sin(bird.wingbeat) + 1e-9  # never exactly 0
    mesh.color[:3] = maths.lerp(SHADE, GLINT, max(transform.up[2], 0) ** 2)


def hunt(transform: Transform, hawk: Hawk, keys: Input, roost: Roost, dt: float) -> None:
    """The player flies the hawk. Left alone far out, it swings back."""
    turn = keys.axis("turn")
    climb = keys.axis("move")
    is_boosting = keys.held("space")
    to_roost = roost.centre - transform.position

    if not turn and maths.length(to_roost) > roost.reach:
        turn = -maths.atan2(maths.dot(to_roost, transform.right), maths.dot(to_roost, transform.forward))
    hawk.bank = maths.lerp(hawk.bank, min(max(turn, -1), 1) * 0.7, 3 * dt)

    wanted_pitch = climb * 0.7 if climb else maths.atan2(to_roost[1], 90)
    least_pitch = (4 - transform.position[1]) * 0.1  # it pulls up near the ground
    pitch = maths.lerp(transform.pitch, max(wanted_pitch, least_pitch), 2.5 * dt)
    transform.rotation = maths.yaw_pitch_roll(transform.yaw + hawk.bank * 1.5 * dt, pitch, hawk.bank)

    speed = 34 if is_boosting else 16
    beat_rate = 13 if is_boosting else 4
    beat_depth = 1.0 if is_boosting else 0.35
    transform.move((0, 0, -speed * dt))
    hawk.wingbeat += beat_rate * dt
    transform.scale[1] = 0.4 + maths.sin(hawk.wingbeat) * beat_depth


def drift(world: World, dt: float) -> None:
    """Move the roost slowly about the sky."""
    roost = world.resource(Roost)
    seconds = world.tick * dt
    roost.centre = (
        0.7 * roost.reach * maths.sin(seconds / 7),
        55 + 14 * maths.sin(seconds / 4.3),
        20 * maths.sin(seconds / 5.1),
    )


def spawn_starlings(world: World, roost: Roost, count: int) -> None:
    """They start as a twisting ribbon, already flying along it."""
    random = world.random
    along = random.normal(0, 0.5, count).clip(-1.2, 1.2)
    spine = np.column_stack([along, 0.2 * maths.sin(along * 4.2), 0.35 * maths.cos(along * 3)])
    girth = 0.05 + 0.04 * maths.cos(along * 6)[:, None] ** 2
    positions = (spine + random.normal(0, 1, (count, 3)) * girth) * roost.reach + roost.centre
    headings = np.column_stack([maths.cos(along * 2), 0.3 * maths.cos(along * 4.2), -maths.sin(along * 2)])
    world.spawn_many(
        count,
        Transform.many(position=positions),
        Bird.many(velocity=headings * 12, wingbeat=random.uniform(0, math.tau, count)),
        Mesh(starling_model(), material=SILHOUETTE),
    )


def setup(app: App, count: int = 20_000) -> dict[str, int]:
    """Fly a hawk through a murmuration of starlings."""
    app.load_scene(ASSETS / "flock.toml")
    world = app.world
    reach = 62 * maths.pow(count / 20_000, 1 / 3)  # as dense a flock, whatever the count
    roost = world.add_resource(Roost(reach=max(25, reach)))
    spawn_starlings(world, roost, count)
    feathers = Material(double_sided=True, roughness=1)
    world.add(world.find("hawk"), Hawk(), Mesh(hawk_model(), material=feathers))
    for distance, height, color in ((520, 26, "#2a1c3a"), (800, 62, "#4d2f55"), (1200, 130, "#84506e")):
        world.spawn(Mesh(hills_model(world.random, distance, height), color, SILHOUETTE))

    app.add_system(drift)
    app.each(hunt)
    app.each(fly)
    app.each(flap)

    @app.system(phase="frame")
    def report(world: World, dt: float) -> None:
        figures = f"birds\t{count:,}\ntick\t{app.stats.tick_seconds * 1000:.1f} ms"
        Gizmos(world).hud(Text(figures, 17, background="#10141c60", tab=-80))

    return {"count": count}
