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
world.spawn(AmbientLight("#ffe8d8", intensity=0.1))


def tile_texture(rows: int, stagger: int, color: tuple[int, int, int], joint_gray: int) -> Texture:
    """Rows of two tiles, each of a random shade. Every other row is shifted by `stagger` pixels."""
    y, x = np.mgrid[:128, :128]
    row = y * rows // 128
    shifted_x = (x + stagger * (row % 2)) % 128
    shades = world.random.uniform(0.82, 1, (rows, 2))
    pixels = shades[row, shifted_x // 64, None] * color
    is_joint = (y % (128 // rows) < 2) | (shifted_x % 64 < 2)
    pixels[is_joint] = joint_gray
    return Texture(pixels.astype(np.uint8))


def box(position: Vec3, size: Vec3, material: Material) -> None:
    world.spawn(Transform(position, scale=size), Mesh("cube", material=material))


def lamp(
    position: Vec3, color: str, intensity: float, *components: object, parent: int | None = None
) -> None:
    """A glowing ball that casts shadows."""
    glow = Material("black", emissive=color, emissive_strength=6)
    light = PointLight(color, intensity, range=6, shadows=True)
    world.spawn(
        Transform(position, scale=0.14), Mesh("sphere", material=glow), light, *components, parent=parent
    )


bricks = tile_texture(rows=8, stagger=32, color=(190, 130, 105), joint_gray=150)
slabs = tile_texture(rows=2, stagger=0, color=(170, 170, 175), joint_gray=70)
brick = Material(texture=bricks, triplanar=True, roughness=1)
stone = Material(texture=slabs, triplanar=True, roughness=0.45, tiling=(0.7, 0.7))
wood = Material("#9a6a40", roughness=0.6)
plaster = Material("#d8d0c4", roughness=1)
gilt = Material("goldenrod", metallic=0.5, roughness=0.4)

# The floor, the ceiling, four walls and two pillars.
box((0, -0.1, 0), (12, 0.2, 12), stone)
box((0, 3.7, 0), (12, 0.2, 12), plaster)
for x in (-5.0, 5.0):
    box((x, 1.8, 0), (0.2, 3.6, 12), brick)
for z in (-5.0, 6.0):
    box((0, 1.8, z), (12, 3.6, 0.2), brick)
for x in (-3.0, 3.0):
    box((x, 1.8, -1.2), (0.45, 3.6, 0.45), plaster)

# A table, a crate, and the frames of the mirror and the monitor.
box((0.6, 0.85, -1), (1.9, 0.08, 1.1), wood)
for dx in (-0.85, 0.85):
    for dz in (-0.45, 0.45):
        box((0.6 + dx, 0.41, -1 + dz), (0.09, 0.82, 0.09), wood)
box((-4.2, 0.45, -4.2), (0.9, 0.9, 0.9), wood)
box((-1.5, 1.55, -4.9), (2.7, 2.3, 0.06), gilt)
box((2.1, 1.9, -4.9), (1.75, 1.15, 0.06), Material("#181818"))

# A ball, a figure who waves, and a stain on the floor.
world.spawn(Transform((0.2, 1.14, -1), scale=0.5), Mesh("sphere", material=Material("teal", roughness=0.2)))
world.spawn(
    Transform((-1.5, 0, -2.4), {"yaw": 0.3}), Mesh(ASSETS / "figure.glb", "#f0b840"), Animator("Wave")
)
world.spawn(Transform((-0.9, 0, 0.6), {"pitch": -math.pi / 2}, scale=(1.8, 1.2, 0.3)), Decal(color="#700c10"))

# Ten lamps along the walls, one that circles the table, and a spotlight in the ceiling.
for z in (-3.6, -0.2, 3.2):
    lamp((-4.45, 2.4, z), "#ffb070", 1.1)
    lamp((4.45, 2.4, z), "#ffb070", 1.1)
for x in (-3.5, 0.5, 3.6):
    lamp((x, 2.9, -4.3), "#ffd8b0", 0.9)
lamp((0, 2.8, 4.5), "#ffd8b0", 3)
pivot = world.spawn(Transform((0.6, 0, -1)))
trail = Trail(seconds=0.8, width=0.07, color="#60b0ff", end_color="#2040ff00", alpha="add")
lamp((1.5, 1.5, 0), "#60b0ff", 1.2, Orbit(speed=1.2), trail, parent=pivot)
spotlight = SpotLight("#fff0dc", intensity=11, range=9, angle=0.75, shadows=True)
world.spawn(Transform((0, 3.5, 0.5)), spotlight, LookAt(point=(-0.3, 0, -1.4)))

# A mirror is a quad that shows what its own camera draws.
reflection = RenderTexture((640, 540))
world.spawn(
    Transform((-1.5, 1.55, -4.86), scale=(2.5, 2.1, 1)),
    Mesh("quad", "#e4eeee", Material(texture=reflection, unlit=True)),
    Camera(target=reflection, mirror=True),
)

# The monitor shows what a camera in the corner draws.
video = RenderTexture((320, 200))
world.spawn(
    Transform((2.1, 1.9, -4.86), scale=(1.6, 1, 1)),
    Mesh("quad", "#b8ffd0", Material(texture=video, unlit=True)),
)
world.spawn(Transform((-4, 3.2, -4)), Camera(target=video), LookAt(point=(-0.6, 0.8, -1.8)))

world.spawn(Transform((0.9, 1.65, 4.6), {"yaw": 0.13, "pitch": -0.06}), Camera(fov=0.85), FreeLook(3))
app.run()
