"""The `target` sample: a view matrix from a position and a rotation."""

from dataclasses import dataclass

from engine import App, Gizmos, Input, Text, Transform, World
from engine.maths import rotate
from game import ASSETS


@dataclass
class Glide:
    speed: float = 3.0
    moving: bool = True


def setup(app: App) -> None:
    """A camera's target and up vectors, found from its position and rotation."""
    app.world.register(Glide)
    app.load_scene(ASSETS / "target.toml")
    camera = app.world.find("camera")
    start = app.world.get(camera, Transform)
    home = start.position.copy(), start.rotation.copy()

    @app.system
    def glide(world: World, dt: float) -> None:
        keys, glider = world.resource(Input), world.get(camera, Glide)
        glider.moving ^= keys.pressed("stop_or_go")
        if keys.pressed("reset"):
            world.teleport(camera, *home)
        elif glider.moving:
            world.get(camera, Transform).move((0, 0, -glider.speed * dt))

    app.add_system(explain, "frame")


def explain(world: World, dt: float) -> None:
    camera, gizmos = world.find("camera"), Gizmos(world)
    pose = world.get(camera, Transform)
    target = pose.position + rotate((0, 0, -1), pose.rotation)  # a point, so the position is added
    up = rotate((0, 1, 0), pose.rotation)  # a direction, so it is not
    rows = {"position": pose.position, "target": target, "up": up}
    table = "\n".join(f"{name}\t" + "\t".join(f"{value:.2f}" for value in row) for name, row in rows.items())
    lesson = "target = position + rotated forward\nup = rotated up, with no position"
    gizmos.hud(Text(f"\tx\ty\tz\n{table}\n\n{lesson}", 19, background="#10141cc0", tab=-78))
    gizmos.grid(size=40, cells=40, color="#ffffff28")
    gizmos.frustum(camera, far=7)
    drawn = world.drawn_matrix(camera)
    gizmos.arrow(drawn[3, :3], drawn[3, :3] + 4 * drawn[1, :3], "#60ff90")
