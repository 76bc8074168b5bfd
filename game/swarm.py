"""The `swarm` sample: a galaxy, with three levels of Orbit and no Python for any body in it."""

import math

import numpy as np
from numpy.typing import NDArray

from engine import App, Gizmos, Material, Mesh, Orbit, Sprite, Text, Transform, World, maths
from game import ASSETS

RADIUS, ARMS = 400.0, 2
PLANETS = np.array([(0.35, 0.6, 0.95), (0.85, 0.5, 0.3), (0.5, 0.8, 0.55), (0.9, 0.8, 0.6), (0.7, 0.55, 0.9)])


def setup(app: App, count: int | None = None, gpu: bool = False) -> dict[str, int]:
    """Fly through a galaxy of suns, planets and moons."""
    count = count or (100_000 if gpu else 20_000)
    app.load_scene(ASSETS / "swarm.toml")
    world, random = app.world, app.world.random
    suns = max(1, count // 8)
    clouds, planets = min(count // 40, 420), suns * 3 if count >= 8 else 0

    places, tints = spiral(random, suns, 1.0)
    size = 0.5 + 1.1 * maths.pow(random.random(suns), 4)
    glow = Material(unlit=True, emissive="#403020", emissive_strength=2)
    # One speed for all keeps the arms from winding up.
    stars = world.spawn_many(
        suns,
        Transform.many(position=places, scale=size),
        Mesh.many(model="sphere", color=tints, material=glow),
        Orbit(0.02),
    )
    halos = world.spawn_many(
        suns * (count >= 8), Transform(scale=5.5), Sprite(alpha="add"), parent=stars[: suns * (count >= 8)]
    )
    with world.columns(Sprite) as (sprites,):
        sprites.color[np.isin(sprites.entities, halos)] = np.column_stack(
            [tints, np.full(suns, min(0.6, 30 / math.sqrt(suns)))]
        )[: len(halos)]
    places, tints = spiral(random, clouds, 0.7)
    haze = np.column_stack([tints * (0.8, 0.65, 1), np.full(clouds, 0.06)])
    world.spawn_many(
        clouds,
        Transform.many(position=places, scale=random.uniform(60, 130, clouds)),
        Sprite.many(color=haze, alpha="add"),
        Orbit(0.02),
    )

    worlds = satellites(
        world, planets, stars, (1.6, 5.0), (0.16, 0.4), PLANETS[random.integers(5, size=planets)]
    )
    moons = count - suns - len(halos) - clouds - planets
    satellites(
        world,
        moons,
        worlds or stars,
        (1.1, 2.2),
        (0.2, 0.38),
        random.uniform(0.5, 0.85, (moons, 1)).repeat(3, 1),
    )

    @app.system(phase="frame")
    def report(world: World, dt: float) -> None:
        stats = app.stats
        times = f"tick\t{stats.tick_seconds * 1000:.2f} ms\nframe\t{stats.frame_seconds * 1000:.1f} ms"
        Gizmos(world).hud(
            Text(
                f"entities\t{count:,}\n{times}\ndraw calls\t{stats.draw_calls}",
                17,
                background="#10141c90",
                tab=-100,
            )
        )

    return {"count": count}


def spiral(
    random: np.random.Generator, count: int, scatter: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Places along logarithmic arms, and colours that run from a gold core to a blue rim."""
    out = maths.pow(random.random(count), 1.25)
    angle = random.integers(ARMS, size=count) * 2 * np.pi / ARMS - 4.2 * maths.log(0.2 + out)
    angle += random.normal(0, 1, count) * np.where(random.random(count) < 0.25, 1.2, 0.12)
    places = np.column_stack([maths.cos(angle), 0 * angle, maths.sin(angle)]) * (RADIUS * out)[:, None]
    places += (
        random.normal(size=(count, 3))
        * scatter
        * np.column_stack([14 + 16 * out, 14 - 9 * out, 14 + 16 * out])
    )
    warmth = np.clip(out + random.normal(0, 0.16, count), 0, 1)
    stops = (0, 0.25, 0.6, 1)
    channels = (1, 1, 0.62, 0.5), (0.78, 0.88, 0.76, 0.58), (0.45, 0.8, 1, 1)
    return places, np.column_stack([np.interp(warmth, stops, channel) for channel in channels])


def satellites(
    world: World,
    count: int,
    parents: list[int],
    reach: tuple[float, float],
    size: tuple[float, float],
    colors: NDArray[np.float64],
) -> list[int]:
    """Bodies that circle their parents. Distances and sizes are in the parent's diameters."""
    random = world.random
    angle, distance = random.uniform(0, 2 * np.pi, count), random.uniform(*reach, count)
    places = np.column_stack([maths.cos(angle), 0 * angle, maths.sin(angle)]) * distance[:, None]
    return world.spawn_many(
        count,
        Transform.many(position=places, scale=random.uniform(*size, count)),
        Mesh.many(model="sphere", color=colors),
        Orbit.many(speed=3 * maths.pow(distance, -1.5), axis=random.normal((0, 1, 0), 0.12, (count, 3))),
        parent=np.resize(np.array(parents), count),
    )
