"""A dozen lamps that cast shadows, a mirror, a monitor, decals, and shade in the corners."""

import math

import numpy as np

from engine import (
    AmbientLight,
    Animator,
    App,
    Camera,
    Decal,
    Environment,
    FreeLook,
    LookAt,
    Material,
    Mesh,
    Orbit,
    PointLight,
    RenderTexture,
    SpotLight,
    Texture,
    Trail,
    Transform,
    Vec3,
)
from game import ASSETS

app = App(background="black")
world = app.world
world.add_resource(Environment("black", tone_mapping="filmic", occlusion=0.6, bloom=0.5))
world.spawn(AmbientLight("#ffe8d8", 0.1))


def tiles(rows: int, stagger: int, color: tuple[int, ...], joint: int) -> Texture:
    y, x = np.mgrid[:128, :128]
    row, column = y * rows // 128, (x + stagger * (y * rows // 128 % 2)) % 128
    shade = world.random.uniform(0.82, 1, (rows, 2))[row, column // 64, None] * color
    pixels = np.where(((y % (128 // rows) < 2) | (column % 64 < 2))[..., None], joint, shade)
    return Texture(pixels.astype(np.uint8))


brick = Material(texture=tiles(8, 32, (190, 130, 105), 150), triplanar=True, roughness=1)
floor = Material(texture=tiles(2, 0, (170, 170, 175), 70), triplanar=True, roughness=0.45, tiling=(0.7, 0.7))
wood, plaster = Material("#9a6a40", roughness=0.6), Material("#d8d0c4", roughness=1)
for place, size, material in (
    ((0, -0.1, 0), (12, 0.2, 12), floor),
    ((0, 3.7, 0), (12, 0.2, 12), plaster),
    *(((x, 1.8, 0), (0.2, 3.6, 12), brick) for x in (-5, 5)),
    *(((0, 1.8, z), (12, 3.6, 0.2), brick) for z in (-5, 6)),
    *(((x, 1.8, -1.2), (0.45, 3.6, 0.45), plaster) for x in (-3, 3)),
    ((0.6, 0.85, -1), (1.9, 0.08, 1.1), wood),
    *(((0.6 + x, 0.41, -1 + z), (0.09, 0.82, 0.09), wood) for x in (-0.85, 0.85) for z in (-0.45, 0.45)),
    ((-4.2, 0.45, -4.2), 0.9, wood),
    ((-1.5, 1.55, -4.9), (2.7, 2.3, 0.06), Material("goldenrod", metallic=0.5, roughness=0.4)),
    ((2.1, 1.9, -4.9), (1.75, 1.15, 0.06), Material("#181818")),
):
    world.spawn(Transform(place, scale=size), Mesh("cube", material=material))
world.spawn(Transform((0.2, 1.14, -1), scale=0.5), Mesh("sphere", material=Material("teal", roughness=0.2)))
world.spawn(
    Transform((-1.5, 0, -2.4), {"yaw": 0.3}), Mesh(ASSETS / "figure.glb", "#f0b840"), Animator("Wave")
)
world.spawn(Transform((-0.9, 0, 0.6), {"pitch": -math.pi / 2}, (1.8, 1.2, 0.3)), Decal(color="#700c10"))


def lamp(place: Vec3, color: str, intensity: float, *more: object, parent: int | None = None) -> None:
    glow = Material("black", emissive=color, emissive_strength=6)
    light = PointLight(color, intensity, range=6, shadows=True)
    world.spawn(Transform(place, scale=0.14), Mesh("sphere", material=glow), light, *more, parent=parent)


for z in (-3.6, -0.2, 3.2):
    lamp((-4.45, 2.4, z), "#ffb070", 1.1)
    lamp((4.45, 2.4, z), "#ffb070", 1.1)
for x in (-3.5, 0.5, 3.6):
    lamp((x, 2.9, -4.3), "#ffd8b0", 0.9)
lamp((0, 2.8, 4.5), "#ffd8b0", 3)
lamp(
    (1.5, 1.5, 0),
    "#60b0ff",
    1.2,
    Orbit(1.2),
    Trail(0.8, 0.07, color="#60b0ff", end_color="#2040ff00", alpha="add"),
    parent=world.spawn(Transform((0.6, 0, -1))),
)
world.spawn(
    Transform((0, 3.5, 0.5)), SpotLight("#fff0dc", 11, 9, 0.75, shadows=True), LookAt(point=(-0.3, 0, -1.4))
)

glass, picture = RenderTexture((640, 540)), RenderTexture((320, 200))
mirror = Camera(target=glass, mirror=True)
world.spawn(
    Transform((-1.5, 1.55, -4.86), scale=(2.5, 2.1, 1)),
    Mesh("quad", "#e4eeee", Material(texture=glass, unlit=True)),
    mirror,
)
world.spawn(
    Transform((2.1, 1.9, -4.86), scale=(1.6, 1, 1)),
    Mesh("quad", "#b8ffd0", Material(texture=picture, unlit=True)),
)
world.spawn(Transform((-4, 3.2, -4)), Camera(target=picture), LookAt(point=(-0.6, 0.8, -1.8)))
world.spawn(Transform((0.9, 1.65, 4.6), {"yaw": 0.13, "pitch": -0.06}), Camera(fov=0.85), FreeLook(3))
app.run()
