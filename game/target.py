"""The `target` sample: a view matrix from a position and a rotation."""

from dataclasses import dataclass

from engine import App, Gizmos, Input, Text, Transform, World
from engine.maths import rotate
from game import ASSETS


@dataclass
class Glide:
    """Moves the camera steadily forward."""

    speed: float = 3.0
    moving: bool = True


def setup(app: App) -> None:
    """A camera's target and up vectors, found from its position and rotation."""
    app.world.register(Glide)
    app.load_scene(ASSETS / "target.toml")
    camera = app.world.find("camera")
    start = app.world.get(camera, Transform)
    start_position = start.position.copy()
    start_rotation = start.rotation.copy()

    @app.system
    def glide(world: World, dt: float) -> None:
        keys = world.resource(Input)
        glider = world.get(camera, Glide)
        if keys.pressed("stop_or_go"):
            glider.moving = not glider.moving
        if keys.pressed("reset"):
            world.teleport(camera, start_position, start_rotation)
        elif glider.moving:
            world.get(camera, Transform).move((0, 0, -glider.speed * dt))

    app.add_system(explain, "frame")


def explain(world: World, dt: float) -> None:
    """Show the three vectors as numbers, and draw the camera's view and its up."""
    camera = world.find("camera")
    transform = world.get(camera, Transform)
    target = transform.position + rotate((0, 0, -1), transform.rotation)  # a point, so the position is added
    up = rotate((0, 1, 0), transform.rotation)  # a direction, so it is not

    lines = ["\tx\ty\tz"]
    for name, (x, y, z) in {"position": transform.position, "target": target, "up": up}.items():
        lines.append(f"{name}\t{x:.2f}\t{y:.2f}\t{z:.2f}")
    lines += ["", "target = position + rotated forward", "up = rotated up, with no position"]

    gizmos = Gizmos(world)
    gizmos.hud(Text("\n".join(lines), 19, background="#10141cc0", tab=-78))
    gizmos.grid(size=40, cells=40, color="#ffffff28")
    gizmos.frustum(camera, far=7)
    _, drawn_up, _, drawn_position = world.drawn_matrix(camera)[:, :3]
    gizmos.arrow(drawn_position, drawn_position + 4 * drawn_up, "#60ff90")
