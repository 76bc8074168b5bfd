"""Scenes of closed rooms, for tests of baked light."""

from pathlib import Path

import numpy as np

from engine import App, Camera, PointLight, Transform
from support import linear

HALF_SIZE = np.array([2.5, 1.5, 2.0])
"""That of the inside of the room, whose middle is the origin."""
WALL_COLORS = {
    (0, -1): (0.9, 0.45, 0.4),
    (0, 1): (0.4, 0.85, 0.45),
    (1, -1): (0.75, 0.7, 0.6),
    (1, 1): (0.85, 0.85, 0.85),
    (2, -1): (0.5, 0.6, 0.9),
    (2, 1): (0.8, 0.8, 0.8),
}
"""By axis and side."""
DARK = "[entities.dark]\nAmbientLight.intensity = 0\n"


def box(name, position, size, color=(0.8, 0.8, 0.8), yaw=0, material=""):
    return (
        f"[entities.{name}]\n"
        f"Transform = {{ position = {np.array(position, float).tolist()}, "
        f"scale = {np.array(size, float).tolist()}, rotation = {{ yaw = {yaw} }} }}\n"
        f"Mesh = {{ color = {list(color)}, material = {{ roughness = 1{material} }} }}\n"
    )


def room(thickness=0.1):
    walls = []
    for number, ((axis, side), color) in enumerate(WALL_COLORS.items()):
        size = 2 * (HALF_SIZE + thickness)
        size[axis] = thickness
        position = np.eye(3)[axis] * side * (HALF_SIZE[axis] + thickness / 2)
        walls.append(box(f"wall{number}", position, size, color))
    return "".join(walls)


def lamp(position, intensity):
    return (
        f"[entities.lamp]\nTransform.position = {list(position)}\n"
        f"PointLight = {{ intensity = {intensity}, range = 1000 }}\n"
    )


def baked_only(scene):
    """An app with the scene, and with its lamp put out. So all that shows is the baked light."""
    app = App(size=(32, 32))
    app.load_scene(Path(scene).absolute())
    app.world.get(app.world.find("lamp"), PointLight).intensity = 0
    return app


def picture_from(app, eye, target, fov=0.2):
    """The linear colours that a camera sees."""
    camera = app.world.spawn(Transform(eye), Camera(fov=fov, near=0.01))
    app.world.get(camera, Transform).look_at(np.add(target, (1e-4, 0, 1e-4)))
    app.step(0)
    pixels = app.screenshot()
    app.world.despawn(camera)
    return np.vectorize(linear)(pixels[..., :3])


def color_at(app, point, normal):
    return picture_from(app, np.add(point, np.multiply(normal, 0.4)), point).mean(axis=(0, 1))
