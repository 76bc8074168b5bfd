"""The `swarm` sample: a galaxy, with three levels of Orbit and no Python for any body in it."""

import math

import numpy as np
from numpy.typing import NDArray

from engine import App, Gizmos, Material, Mesh, Orbit, Sprite, Text, Transform, World, maths
from game import ASSETS

Array = NDArray[np.float64]

RADIUS = 400.0
ARMS = 2
SPIN = 0.02
"""Radians a second. One speed for every sun keeps the arms from winding up."""
BODIES_PER_SYSTEM = 8
"""A sun, its halo, three planets and about three moons."""
PLANET_COLORS = np.array(
    [(0.35, 0.6, 0.95), (0.85, 0.5, 0.3), (0.5, 0.8, 0.55), (0.9, 0.8, 0.6), (0.7, 0.55, 0.9)]
)


def setup(app: App, count: int | None = None, gpu: bool = False) -> dict[str, int]:
    """Fly through a galaxy of suns, planets and moons."""
    if not count:
        count = 100_000 if gpu else 20_000
    app.load_scene(ASSETS / "swarm.toml")
    spawn_galaxy(app.world, count)

    @app.system(phase="frame")
    def report(world: World, dt: float) -> None:
        lines = [
            f"entities\t{count:,}",
            f"tick\t{app.stats.tick_seconds * 1000:.2f} ms",
            f"frame\t{app.stats.frame_seconds * 1000:.1f} ms",
            f"draw calls\t{app.stats.draw_calls}",
        ]
        Gizmos(world).hud(Text("\n".join(lines), 17, background="#10141c90", tab=-100))

    return {"count": count}


def spawn_galaxy(world: World, count: int) -> None:
    """Spawn exactly `count` entities. With too few for one whole system, they are a sun and its moons."""
    random = world.random
    systems = count // BODIES_PER_SYSTEM
    sun_count = max(1, systems)
    cloud_count = min(count // 40, 420)
    planet_count = 3 * systems
    moon_count = count - sun_count - systems - cloud_count - planet_count

    suns, sun_colors = spawn_suns(world, sun_count)
    if systems:
        spawn_halos(world, suns, sun_colors)
    spawn_clouds(world, cloud_count)
    planet_colors = PLANET_COLORS[random.integers(len(PLANET_COLORS), size=planet_count)]
    planets = spawn_satellites(world, suns, planet_colors, distances=(1.6, 5.0), sizes=(0.16, 0.4))
    moon_colors = random.uniform(0.5, 0.85, (moon_count, 1)).repeat(3, axis=1)
    spawn_satellites(world, planets or suns, moon_colors, distances=(1.1, 2.2), sizes=(0.2, 0.38))


def spawn_suns(world: World, count: int) -> tuple[list[int], Array]:
    """Returns the suns and their colours."""
    positions, colors = spiral(world.random, count, scatter=1.0)
    sizes = 0.5 + 1.1 * maths.pow(world.random.random(count), 4)
    glow = Material(unlit=True, emissive="#403020", emissive_strength=2)
    suns = world.spawn_many(
        count,
        Transform.many(position=positions, scale=sizes),
        Mesh.many(model="sphere", color=colors, material=glow),
        Orbit(SPIN),
    )
    return suns, colors


def spawn_halos(world: World, suns: list[int], colors: Array) -> None:
    """Halos add up, so the more there are, the fainter each is."""
    count = len(suns)
    alpha = min(0.6, 30 / math.sqrt(count))
    halos = Sprite.many(color=np.column_stack([colors, np.full(count, alpha)]), alpha="add")
    world.spawn_many(count, Transform(scale=5.5), halos, parent=suns)


def spawn_clouds(world: World, count: int) -> None:
    positions, colors = spiral(world.random, count, scatter=0.7)
    haze = np.column_stack([colors * (0.8, 0.65, 1), np.full(count, 0.06)])
    world.spawn_many(
        count,
        Transform.many(position=positions, scale=world.random.uniform(60, 130, count)),
        Sprite.many(color=haze, alpha="add"),
        Orbit(SPIN),
    )


def spawn_satellites(
    world: World,
    parents: list[int],
    colors: Array,
    distances: tuple[float, float],
    sizes: tuple[float, float],
) -> list[int]:
    """One body for each colour, dealt out among the parents. The two ranges are in the parent's diameters."""
    random = world.random
    count = len(colors)
    angles = random.uniform(0, 2 * np.pi, count)
    radii = random.uniform(*distances, count)
    return world.spawn_many(
        count,
        Transform.many(position=on_circles(angles, radii), scale=random.uniform(*sizes, count)),
        Mesh.many(model="sphere", color=colors),
        Orbit.many(speed=3 * maths.pow(radii, -1.5), axis=random.normal((0, 1, 0), 0.12, (count, 3))),
        parent=np.resize(np.array(parents), count),
    )


def spiral(random: np.random.Generator, count: int, scatter: float) -> tuple[Array, Array]:
    """Positions along logarithmic arms, and colours that run from a gold core to a blue rim."""
    outward = maths.pow(random.random(count), 1.25)  # 0 at the core, and 1 at the rim
    arms = random.integers(ARMS, size=count)
    angles = arms * 2 * np.pi / ARMS - 4.2 * maths.log(0.2 + outward)
    straying = random.normal(0, 1, count)
    is_between_arms = random.random(count) < 0.25
    angles += straying * np.where(is_between_arms, 1.2, 0.12)

    width = 14 + 16 * outward
    thickness = 14 - 9 * outward
    positions = on_circles(angles, RADIUS * outward)
    positions += random.normal(size=(count, 3)) * scatter * np.column_stack([width, thickness, width])

    blueness = np.clip(outward + random.normal(0, 0.16, count), 0, 1)
    stops = (0, 0.25, 0.6, 1)
    red = np.interp(blueness, stops, (1, 1, 0.62, 0.5))
    green = np.interp(blueness, stops, (0.78, 0.88, 0.76, 0.58))
    blue = np.interp(blueness, stops, (0.45, 0.8, 1, 1))
    return positions, np.column_stack([red, green, blue])


def on_circles(angles: Array, radii: Array) -> Array:
    """Points around the origin, in the horizontal plane."""
    directions: Array = np.column_stack([maths.cos(angles), 0 * angles, maths.sin(angles)])
    return directions * radii[:, None]
