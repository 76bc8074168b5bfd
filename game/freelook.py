"""The `freelook` sample: a quaternion camera, and depth that holds from 1 to 10,000,000."""

import numpy as np

from engine import App, Material, Mesh, Orbit, Sprite, Text, Transform, World, maths
from game import ASSETS

STARS = 2500
ROCKS = 500
STAR_DISTANCE = 9e6


def setup(app: App) -> None:
    """Fly around a spaceship, among bodies at very different distances."""
    app.load_scene(ASSETS / "freelook.toml")
    spawn_stars(app.world)
    spawn_rocks(app.world)
    app.add_system(label_distances, "late")


def spawn_stars(world: World) -> None:
    """Half of them lie in a band, like the Milky Way."""
    random = world.random
    positions = random.normal(size=(STARS, 3))
    is_in_band = random.random(STARS) < 0.5
    positions[is_in_band, 1] *= 0.12
    positions *= STAR_DISTANCE / np.linalg.norm(positions, axis=1, keepdims=True)
    sizes = 3e4 + 7e4 * maths.pow(random.random(STARS), 5)
    colors = random.uniform((0.7, 0.75, 0.8), 1, (STARS, 3))
    sky = world.spawn(Transform(rotation={"roll": 0.5}))
    world.spawn_many(
        STARS,
        Transform.many(position=positions, scale=sizes),
        Sprite.many(color=colors, alpha="add"),
        parent=sky,
    )


def spawn_rocks(world: World) -> None:
    """A belt of them circles the ship."""
    random = world.random
    angles = random.uniform(0, 2 * np.pi, ROCKS)
    radii = random.uniform(7000, 16000, ROCKS)
    heights = random.normal(-1500, 350, ROCKS)
    positions = np.column_stack([radii * maths.cos(angles), heights, radii * maths.sin(angles)])
    sizes = random.uniform(40, 130, (ROCKS, 1))
    proportions = random.uniform(0.7, 1.4, (ROCKS, 3))
    rotations = random.normal(size=(ROCKS, 4))
    world.spawn_many(
        ROCKS,
        Transform.many(position=positions, rotation=rotations, scale=sizes * proportions),
        Mesh(ASSETS / "rock.glb", material=Material("#8a7f76", roughness=1)),
        Orbit.many(speed=60 / radii),
    )


def label_distances(world: World, dt: float) -> None:
    camera = world.get(world.find("camera"), Transform)
    for _, (label,) in world.query(Text):
        if label.follow:
            distance = maths.distance(world.get(label.follow, Transform).position, camera.position)
            label.text = f"{world.name_of(label.follow)}  {distance:,.0f}"
