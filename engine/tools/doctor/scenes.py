"""The reference scenes. Between them they use every pass of the renderer."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from engine import (
    AmbientLight,
    Animator,
    App,
    Bar,
    Camera,
    Daylight,
    Decal,
    DirectionalLight,
    Emitter,
    Environment,
    Fog,
    Gizmos,
    LightProbes,
    LookAt,
    Material,
    Mesh,
    Orbit,
    Panorama,
    Picture,
    PointLight,
    RenderTexture,
    Skybox,
    SpotLight,
    Sprite,
    Terrain,
    TerrainPaint,
    Text,
    Texture,
    Trail,
    Transform,
    World,
)

FILES = Path(__file__).with_name("files")
"""The scenes' assets, and the stored picture of each."""


def _checkerboard(first: tuple[int, ...], second: tuple[int, ...]) -> Texture:
    rows, columns = np.indices((64, 64)) // 16
    return Texture(np.where((rows + columns)[..., None] % 2, first, second))


def _disc(color: tuple[int, int, int]) -> Texture:
    """It is transparent around the disc."""
    rows, columns = np.indices((64, 64)) - 31.5
    alpha = 255 * (np.hypot(rows, columns) < 28)
    return Texture(np.dstack([np.full((64, 64, 3), color), alpha]))


def _look_from(world: World, position: tuple[float, float, float], height: float = 0.6) -> None:
    world.spawn(Transform(position), Camera(), LookAt(point=(0, height, 0)))


def daylight(app: App) -> None:
    """The sky, the sun's shadows, textures, cut-outs, blending, a decal and fog."""
    world = app.world
    world.resource(Environment).fog = Fog(8, 40)
    floor = Material(texture=_checkerboard((200, 200, 190), (150, 160, 150)), tiling=(4, 4))
    world.spawn(Transform(scale=30), Mesh("plane", material=floor))
    world.spawn(Transform((-2.4, 0.75, 0), {"yaw": 0.5}, 1.5), Mesh("cube", "tomato"))
    world.spawn(Transform((0, 0.8, -1), scale=1.6), Mesh("sphere", material=Material("gold", metallic=1)))
    leaf = Material(texture=_disc((40, 170, 60)), alpha="mask", double_sided=True)
    world.spawn(Transform((2.4, 1.1, 0), scale=2), Mesh("quad", material=leaf))
    world.spawn(Transform((0.9, 0.5, 1.6)), Mesh("cylinder", "#3060ff90"))
    world.spawn(Transform((-1, 0, 2), {"pitch": -math.pi / 2}, 1.6), Decal(_disc((150, 20, 160))))
    _look_from(world, (0, 2.6, 6.5))


def lamps(app: App) -> None:
    """Point and spot lights with their shadows, occlusion, bloom and a tone curve."""
    world = app.world
    environment = world.resource(Environment)
    environment.background = "#05060c"
    environment.tone_mapping = "filmic"
    environment.bloom = 0.8
    environment.occlusion = 1.0
    world.spawn(AmbientLight(intensity=0.12))
    world.spawn(Transform(scale=20), Mesh("plane"))
    for x in (-2.0, 0.0, 2.0):
        world.spawn(Transform((x, 0.6, -0.5), scale=(0.8, 1.2, 0.8)), Mesh("cube"))
    bulb = Mesh("sphere", material=Material(emissive="orange", emissive_strength=12))
    world.spawn(Transform((-1, 1.4, 1), scale=0.4), bulb, PointLight("orange", 2, 9, shadows=True))
    world.spawn(Transform((3, 4, 2)), SpotLight("deepskyblue", 12, shadows=True), LookAt(point=(1.5, 0, -1)))
    _look_from(world, (0, 3, 6))


def outdoors(app: App) -> None:
    """Terrain with its paints, lit by a panorama, and a skinned figure."""
    world = app.world
    world.resource(Environment).background = Panorama(FILES / "sky.png")
    rows, columns = np.indices((65, 65)) - 32
    slopes = 0.12 + 0.07 * np.sin(columns / 4) * np.cos(rows / 5)
    heights = np.hypot(rows, columns).clip(4) * slopes - 0.5
    paints = [
        TerrainPaint(texture=_checkerboard((90, 150, 70), (70, 120, 60)), tile=4),
        TerrainPaint(texture=_checkerboard((220, 210, 190), (190, 170, 140)), higher_than=1.6),
    ]
    world.spawn(Terrain(heights, size=(32, 32), paints=paints))
    world.spawn(Transform(rotation={"yaw": 0.6, "pitch": -0.8}), DirectionalLight())
    world.spawn(Transform(rotation={"yaw": 2.2}, scale=1.4), Mesh(FILES / "figure.glb"), Animator("Run"))
    _look_from(world, (0, 2.2, 5.5), height=1.4)


def effects(app: App) -> None:
    """A skybox, particles, a trail, sprites, lines and the HUD."""
    world = app.world
    world.resource(Environment).background = Skybox(*[_checkerboard((20, 24, 60), (40, 44, 90))] * 6)
    world.spawn(
        Transform((-2.5, 0, 0)), Emitter(burst=60, velocity=(0, 2, 0), spread=3, color="gold", size=0.4)
    )
    world.spawn(Transform((1.4, 0.6, 0)), Orbit(9, (0, 0, 1)), Trail(width=0.3, color="cyan"))
    world.spawn(Transform((3, 1, 0), scale=1.5), Sprite(_disc((255, 80, 160))))
    world.spawn(Text("Ecliptic 0123", size=72, anchor="top left"))
    world.spawn(Bar(0.6, size=(400, 50), anchor="bottom left"))
    world.spawn(Picture(_checkerboard((255, 255, 255), (200, 30, 30)), (140, 140), anchor="bottom right"))
    app.add_system(lambda world, dt: Gizmos(world).grid(size=6, cells=12, color="white"))
    _look_from(world, (1, 1.5, 7))


def cameras(app: App) -> None:
    """Two viewports, a camera that draws into a texture, a game's own shader, and a pass of its own."""
    world = app.world
    screen = RenderTexture((128, 128))
    stripes = {
        "first": _checkerboard((255, 60, 40), (200, 30, 20)),
        "second": _checkerboard((40, 90, 255), (20, 40, 200)),
    }
    world.spawn(Transform(scale=12), Mesh("plane", "darkseagreen"))
    world.spawn(
        Transform((-0.9, 0.7, 0), scale=1.4),
        Mesh("sphere", material=Material(shader=FILES / "stripes.glsl", uniforms=stripes)),
    )
    world.spawn(
        Transform((0.9, 1, 0), scale=1.6), Mesh("quad", material=Material(texture=screen, unlit=True))
    )
    world.spawn(Transform((-0.9, 4, 0), {"pitch": -math.pi / 2}), Camera(target=screen))
    world.spawn(Transform((0, 1.5, 5)), Camera(viewport=(0, 0, 0.6, 1)), LookAt(point=(0, 0.8, 0)))
    world.spawn(Transform((-5, 3, 3)), Camera(viewport=(0.6, 0, 0.4, 1), height=5), LookAt(point=(0, 0.8, 0)))
    app.add_render_pass(lambda frame: frame.post_process(FILES / "haze.frag"))


def furnish_room(world: World) -> None:
    """A corner between a red wall and a green one, with a spot light on the floor."""
    world.spawn(AmbientLight(intensity=0.02))
    world.spawn(Transform((0, -0.1, 0), scale=(4, 0.2, 4)), Mesh("cube"))
    world.spawn(Transform((0, 1.25, -2), scale=(4, 2.5, 0.2)), Mesh("cube"))
    world.spawn(Transform((-2, 1.25, 0), scale=(0.2, 2.5, 4)), Mesh("cube", "red"))
    world.spawn(Transform((2, 1.25, 0), scale=(0.2, 2.5, 4)), Mesh("cube", "green"))
    world.spawn(Transform((0, 2.4, 0), {"pitch": -math.pi / 2}), SpotLight(intensity=12))


def bounce(app: App) -> None:
    """Baked light, under the sky of a Daylight's dusk."""
    world = app.world
    furnish_room(world)
    world.spawn(LightProbes(FILES / "bounce.probes", intensity=2))
    world.spawn(Daylight(hour=18.3))
    world.spawn(Transform((1, 1.4, -1), scale=0.8), Mesh("sphere"))
    _look_from(world, (0, 1.6, 6), height=1.3)


SCENES: dict[str, Callable[[App], None]] = {
    scene.__name__: scene for scene in (daylight, lamps, outdoors, effects, cameras, bounce)
}
