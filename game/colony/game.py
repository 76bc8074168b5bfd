"""Putting `colony` together."""

import math

import numpy as np
from numpy.typing import NDArray

from engine import (
    App,
    Geometry,
    Material,
    Mesh,
    Terrain,
    TerrainPaint,
    Texture,
    Transform,
    World,
    maths,
    terrain_height,
)
from game import ASSETS
from game.colony import player
from game.colony.models import ANT_MODELS, NEST_MODELS, PILE
from game.colony.rules import add_rules
from game.colony.state import BROOD, CASTES, CELLS, FIELD, NEST_RADIUS, NESTS, Ant, Colonies, Nest, Pile

LAND_SIZE = 640.0
LAND_SAMPLES = 321
CARPET_LIFT = 0.1
PILES = 14
FADING_TICKS = 6
"""Scent fades in one tick of this many."""
SCENT_HALF_LIFE = 4.0
LEAST_SCENT = 1e-3


def hills(world: World) -> NDArray[np.float64]:
    """Rolling ground, in a bowl of higher hills."""
    across = np.linspace(-LAND_SIZE / 2, LAND_SIZE / 2, LAND_SAMPLES)
    x, z = np.meshgrid(across, across)
    waves = np.zeros_like(x)
    for length in (130, 95, 70, 48, 33, 21):
        angle, phase = world.random.uniform(0, math.tau, 2)
        along = x * maths.cos(angle) + z * maths.sin(angle)
        waves += maths.sin(along * math.tau / length + phase) * length / 60
    rim = np.clip((np.sqrt(x * x + z * z) - FIELD - 8) / 90, 0, 1)
    heights: NDArray[np.float64] = waves * (1 + 2 * rim) + rim * rim * (3 - 2 * rim) * 22
    return heights


def scattered(
    world: World, land: int, centre: NDArray[np.float64], radius: float, count: int
) -> NDArray[np.float64]:
    """Places on the ground, spread evenly over a disc."""
    angles = world.random.uniform(0, math.tau, count)
    distances = np.sqrt(world.random.uniform(0, 1, count)) * radius
    offsets = np.column_stack([maths.cos(angles), np.zeros(count), maths.sin(angles)]) * distances[:, None]
    places: NDArray[np.float64] = centre + offsets
    places[:, 1] = terrain_height(world, land, places)
    return places


def carpet(world: World, land: int) -> Geometry:
    """A sheet just above the ground that the scent grid covers, to show the trails on."""
    side = round(CELLS / LAND_SIZE * (LAND_SAMPLES - 1)) + 1
    u, v = np.meshgrid(np.linspace(0, 1, side), np.linspace(0, 1, side))
    uvs = np.column_stack([u.ravel(), v.ravel()])
    points = np.insert((uvs - 0.5) * CELLS, 1, 0.0, axis=1)
    points[:, 1] = terrain_height(world, land, points) + CARPET_LIFT
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    quads = np.column_stack([corner, corner + side, corner + 1, corner + 1, corner + side, corner + side + 1])
    return Geometry(points, quads.reshape(-1, 3), uvs=uvs)


def found_colony(world: World, land: int, team: int, count: int) -> None:
    (home,) = scattered(world, land, NESTS[team], 0, 1)
    world.spawn(Transform(home, scale=NEST_RADIUS + 1), Nest(team), Mesh(NEST_MODELS[team]))
    castes = world.random.choice(BROOD, count)
    healths = np.array([caste.health for caste in CASTES])
    world.spawn_many(
        count,
        Transform.many(position=scattered(world, land, NESTS[team], 42, count)),
        Ant.many(
            team=team, caste=castes, health=healths[castes], heading=world.random.uniform(0, math.tau, count)
        ),
        Mesh.many(model=[ANT_MODELS[team][caste] for caste in castes], shadows=False),
    )
    world.resource(Colonies).ants[team] = count


def fade_scent(world: World, dt: float) -> None:
    if world.tick % FADING_TICKS == 0:
        scent = world.resource(Colonies).scent
        scent *= 1 - maths.damping(SCENT_HALF_LIFE, dt * FADING_TICKS)
        scent *= scent > LEAST_SCENT


def setup(app: App, count: int = 10_000) -> dict[str, int]:
    """Lead a colony of ants against another, with scent and food."""
    app.load_scene(ASSETS / "colony.toml")
    world = app.world
    world.add_resource(Colonies(most_ants=count))
    grit = Texture(world.random.integers(190, 256, (64, 64, 1), np.uint8).repeat(3, axis=2))
    paints = [
        TerrainPaint("#5a5238", texture=grit, tile=9),
        TerrainPaint("#486036", texture=grit, tile=14, higher_than=1.5),
        TerrainPaint("#5a5248", steeper_than=0.55),
    ]
    land = world.spawn(Terrain(hills(world), size=(LAND_SIZE, LAND_SIZE), paints=paints), name="land")
    for team in range(len(NESTS)):
        found_colony(world, land, team, count)
    places = scattered(world, land, np.zeros(3), FIELD * 0.9, PILES)
    world.spawn_many(PILES, Transform.many(position=places), Pile(), Mesh(PILE))
    world.add(world.find("camera"), player.Overlook())

    trails = player.new_trail_texture()
    glow = Material(texture=trails, unlit=True, alpha="add", wrap="clamp")
    world.spawn(Mesh(carpet(world, land), material=glow, shadows=False), name="trails")

    app.add_system(player.use_mouse)
    add_rules(app)
    app.add_system(fade_scent)
    app.each(player.look, "camera")
    app.add_system(player.show_score, "frame")
    app.add_system(player.show_trails, "frame")
    return {"count": count}
