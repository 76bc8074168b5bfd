"""The `freelook` sample: a quaternion camera, and depth that holds from 1 to 10,000,000."""

import numpy as np

from engine import App, Material, Mesh, Orbit, Sprite, Text, Transform, World, maths
from game import ASSETS

STARS, ROCKS = 2500, 500


def setup(app: App) -> None:
    """Fly around a spaceship, among bodies at very different distances."""
    app.load_scene(ASSETS / "freelook.toml")
    world, random = app.world, app.world.random

    ways = random.normal(size=(STARS, 3)) * np.where(random.random((STARS, 1)) < 0.5, (1, 0.12, 1), 1)
    ways *= 9e6 / np.linalg.norm(ways, axis=1, keepdims=True)
    sky = world.spawn(Transform(rotation={"roll": 0.5}))
    sizes, tints = (
        3e4 + 7e4 * maths.pow(random.random(STARS), 5),
        random.uniform((0.7, 0.75, 0.8), 1, (STARS, 3)),
    )
    world.spawn_many(
        STARS, Transform.many(position=ways, scale=sizes), Sprite.many(color=tints, alpha="add"), parent=sky
    )

    angles, radii = random.uniform(0, 2 * np.pi, ROCKS), random.uniform(7000, 16000, ROCKS)
    places = np.column_stack(
        [radii * maths.cos(angles), random.normal(-1500, 350, ROCKS), radii * maths.sin(angles)]
    )
    lumps = random.uniform(40, 130, (ROCKS, 1)) * random.uniform(0.7, 1.4, (ROCKS, 3))
    world.spawn_many(
        ROCKS,
        Transform.many(position=places, rotation=random.normal(size=(ROCKS, 4)), scale=lumps),
        Mesh(ASSETS / "rock.glb", material=Material("#8a7f76", roughness=1)),
        Orbit.many(speed=60 / radii),
    )
    app.add_system(label_distances, "late")


def label_distances(world: World, dt: float) -> None:
    camera = world.get(world.find("camera"), Transform)
    for _, (label,) in world.query(Text):
        if label.follow:
            distance = maths.distance(world.get(label.follow, Transform).position, camera.position)
            label.text = f"{world.name_of(label.follow)}  {distance:,.0f}"
