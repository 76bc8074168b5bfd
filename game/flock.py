"""The `flock` sample: starlings at dusk. Every bird runs `fly`, compiled, against its neighbours."""

import math
from dataclasses import dataclass

import numpy as np

from engine import (
    App,
    ColumnComponent,
    Geometry,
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

UP = np.array((0.0, 1.0, 0.0))
SHADE, GLINT = np.array((0.07, 0.05, 0.11)), np.array((0.62, 0.33, 0.24))


class Bird(ColumnComponent):
    velocity: Vec3 = (0.0, 0.0, 0.0)
    sight: float = 2.0
    fear: float = 0.0
    wingbeat: float = 0.0


class Hawk(ColumnComponent):
    bank: float = 0.0
    wingbeat: float = 0.0


@dataclass
class Roost:
    """A drifting place that the birds keep near."""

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
    here, seen, alarm = transform.position, 0, 0.0
    apart, along, toward = np.zeros(3), np.zeros(3), np.zeros(3)
    for _, there, other in birds.within(here, bird.sight):
        gap = there - here
        apart -= gap / (maths.dot(gap, gap) + 0.02)
        along += other.velocity - bird.velocity
        toward += gap
        seen, alarm = seen + 1, max(alarm, other.fear)
    bird.sight = min(bird.sight * (1.03 if seen < 9 else 0.95), 25)
    bird.fear = max(alarm * 0.86, bird.fear * 0.95)
    push = (apart * 22 + along * 7 + toward * 7) / max(seen, 1) + random.direction() * 5

    home = (roost.centre - here) * (1, 2.6, 1) / roost.reach
    push += home * min(maths.dot(home, home), 2.5) * 5 + UP * max(12 - here[1], 0) * 3
    for _, hawk, _ in hawks.within(here, 15):
        push += maths.normalize(here - hawk) * (15 - maths.distance(here, hawk)) * 9
        bird.fear = 1

    speed = maths.lerp(maths.length(bird.velocity), 12 + 8 * bird.fear, 0.1)
    bird.velocity = maths.normalize(bird.velocity + push * dt) * speed
    transform.position += bird.velocity * dt
    transform.look_at(here + bird.velocity, UP * 14 + push * (1, 0, 1))


def flap(transform: Transform, bird: Bird, mesh: Mesh, dt: float) -> None:
    """The wings are modelled raised, so scaling them beats them. A banked bird catches the last light."""
    bird.wingbeat += (22 + 20 * bird.fear) * dt
    transform.scale[1] = maths.sin(bird.wingbeat) + 1e-9
    mesh.color[:3] = maths.lerp(SHADE, GLINT, max(transform.up[2], 0) ** 2)


def hunt(transform: Transform, hawk: Hawk, keys: Input, roost: Roost, dt: float) -> None:
    """The player flies the hawk. Left alone far out, it swings back."""
    turn, climb, boost = keys.axis("turn"), keys.axis("move"), keys.held("space")
    home = roost.centre - transform.position
    pitch = climb * 0.7 if climb else maths.atan2(home[1], 90)
    if not turn and maths.length(home) > roost.reach:
        turn = -maths.atan2(maths.dot(home, transform.right), maths.dot(home, transform.forward))
    hawk.bank = maths.lerp(hawk.bank, min(max(turn, -1), 1) * 0.7, 3 * dt)
    pitch = maths.lerp(transform.pitch, max(pitch, (4 - transform.position[1]) * 0.1), 2.5 * dt)
    transform.rotation = maths.yaw_pitch_roll(transform.yaw + hawk.bank * 1.5 * dt, pitch, hawk.bank)
    transform.move((0, 0, -(34 if boost else 16) * dt))
    hawk.wingbeat += (13 if boost else 4) * dt
    transform.scale[1] = 0.4 + maths.sin(hawk.wingbeat) * (1.0 if boost else 0.35)


def drift(world: World, dt: float) -> None:
    roost, t = world.resource(Roost), world.tick * dt
    roost.centre = (
        0.7 * roost.reach * maths.sin(t / 7),
        55 + 14 * maths.sin(t / 4.3),
        20 * maths.sin(t / 5.1),
    )


def setup(app: App, count: int = 20_000) -> dict[str, int]:
    """Fly a hawk through a murmuration of starlings."""
    app.load_scene(ASSETS / "flock.toml")
    world, random = app.world, app.world.random
    roost = world.add_resource(Roost(reach=max(25, 62 * maths.pow(count / 20_000, 1 / 3))))

    along = random.normal(0, 0.5, count).clip(-1.2, 1.2)
    spine = np.column_stack([along, 0.2 * maths.sin(along * 4.2), 0.35 * maths.cos(along * 3)])
    girth = 0.05 + 0.04 * maths.cos(along * 6)[:, None] ** 2
    world.spawn_many(
        count,
        Transform.many(
            position=(spine + random.normal(0, 1, (count, 3)) * girth) * roost.reach + roost.centre
        ),
        Bird.many(
            velocity=np.column_stack(
                [maths.cos(along * 2), 0.3 * maths.cos(along * 4.2), -maths.sin(along * 2)]
            )
            * 12,
            wingbeat=random.uniform(0, math.tau, count),
        ),
        Mesh(starling(), material=Material(unlit=True, double_sided=True)),
    )
    world.add(world.find("hawk"), Hawk(), Mesh(raptor(), material=Material(double_sided=True, roughness=1)))
    for distance, height, color in ((520, 26, "#2a1c3a"), (800, 62, "#4d2f55"), (1200, 130, "#84506e")):
        world.spawn(Mesh(hills(random, distance, height), color, Material(unlit=True, double_sided=True)))

    app.add_system(drift)
    for rule in (hunt, fly, flap):
        app.each(rule)

    @app.system(phase="frame")
    def report(world: World, dt: float) -> None:
        figures = f"birds\t{count:,}\ntick\t{app.stats.tick_seconds * 1000:.1f} ms"
        Gizmos(world).hud(Text(figures, 17, background="#10141c60", tab=-80))

    return {"count": count}


def mirrored(
    half: list[tuple[float, float, float]],
    triangles: list[tuple[int, int, int]],
    colors: list[str] | None = None,
) -> Geometry:
    """Both sides of a bird, from its right side."""
    points, corners = np.array(half), np.array(triangles)
    both = np.vstack([corners, corners[:, ::-1] + len(points)])
    return Geometry(np.vstack([points, points * (-1, 1, 1)]), both, colors=colors and colors * 2)


def starling() -> Geometry:
    beak, wrist, tip, tail = (0, 0, -0.16), (0.2, 0.13, -0.12), (0.46, 0.22, 0.12), (0, 0, 0.2)
    return mirrored([beak, wrist, tip, tail, (0.06, 0.03, 0.02)], [(0, 4, 1), (1, 4, 2), (0, 3, 4)])


def raptor() -> Geometry:
    outline = [
        ((0, 0.02, -0.5), "#f0d8b0"),  # beak
        ((0.09, 0, -0.3), "#a06a40"),
        ((0.55, 0.17, -0.36), "#8a5430"),  # wrist
        ((1.2, 0.33, -0.1), "#2c1a14"),  # the three longest feathers
        ((1.0, 0.28, -0.05), "#6a4028"),
        ((1.14, 0.31, 0.08), "#2c1a14"),
        ((0.9, 0.25, 0.07), "#6a4028"),
        ((0.98, 0.26, 0.22), "#2c1a14"),
        ((0.5, 0.13, 0.2), "#d0a070"),
        ((0.1, 0, 0.2), "#b07848"),
        ((0.24, 0, 0.66), "#d86a30"),  # tail
        ((0, 0.01, 0.74), "#e07838"),
        ((0, 0.12, -0.1), "#70442a"),  # back
    ]
    body = [(0, 12, 1), (1, 12, 9), (9, 12, 11), (9, 11, 10)]
    wing = [(1, 9, 8), (1, 8, 2), (2, 8, 6), (2, 6, 4), (2, 4, 3), (4, 6, 5), (6, 8, 7)]
    return mirrored([point for point, _ in outline], body + wing, [color for _, color in outline]).faceted()


def hills(random: np.random.Generator, distance: float, height: float) -> Geometry:
    """A ring of skyline, which dips where the sun sets."""
    angle, waves = np.linspace(0, math.tau, 361), np.array([3, 5, 9, 14, 23, 41, 67])
    rise = (maths.sin(angle[:, None] * waves + random.uniform(0, math.tau, 7)) / maths.pow(waves, 0.9)).sum(
        axis=1
    )
    top = height * (0.75 + 0.6 * rise) * (1 - 0.75 * maths.exp(-(((angle - 4.39) / 0.35) ** 2)))
    foot = np.column_stack([maths.cos(angle), 0 * angle, maths.sin(angle)]) * distance
    k = np.arange(360)
    quads = np.column_stack([k, k + 1, k + 361, k + 1, k + 362, k + 361])
    return Geometry(np.vstack([foot, foot + top[:, None] * UP]), quads.reshape(-1, 3))
