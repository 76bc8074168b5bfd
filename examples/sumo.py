"""Shove each other off: WASD and Space against the arrows and Enter, or online from the menu on Esc."""

from dataclasses import dataclass

from engine import App, Camera, Collider, Gizmos, Input, LookAt, Mesh, RigidBody, Text, Transform, World


@dataclass
class Wrestler:
    player: int
    falls: int = 0
    rest: float = 0.0  # seconds until the next dash


app = App("Sumo")
app.screens.add_pause()
app.screens.add_online(players=2)
app.input.player(1).bind_axis("move", ["up", "pad left stick up"], ["down", "pad left stick down"])
app.input.player(1).bind_axis("strafe", ["right", "pad left stick right"], ["left", "pad left stick left"])
app.input.player(1).bind("jump", "return", "pad a")
world = app.world
world.spawn(Transform((0, 10, 12)), Camera(), LookAt(point=(0, -1, 0)))
world.spawn(Transform((0, -3, 0), scale=400), Mesh("plane", "#2c7890"))
ring = world.spawn(Transform((0, -2, 0), scale=(12, 4, 12)), Mesh("cylinder", "#e8cc98"), Collider())
for player, color in enumerate(("tomato", "royalblue")):
    app.input.assign(player, "keyboard", "pad")
    start = Transform((6 * player - 3, 0.75, 0), scale=1.5)
    world.spawn(Wrestler(player), start, Mesh("sphere", color), Collider(), RigidBody(bounce=0.8, drag=0.7))


@app.system
def shove(world: World, dt: float) -> None:
    size = world.get(ring, Transform).scale
    size[::2] = max(size[0] - 0.3 * dt, 1)  # The ring shrinks, so that nobody can hide for long.
    for _, (wrestler, body, pose, mesh) in world.query(Wrestler, RigidBody, Transform, Mesh):
        keys = world.resource(Input).player(wrestler.player)
        is_dashing = keys.pressed("jump") and wrestler.rest <= 0
        wrestler.rest = 1.2 if is_dashing else wrestler.rest - dt
        mesh.glow = "#403830" if wrestler.rest <= 0 else "black"
        push = 7 if is_dashing else 14 * dt
        body.velocity += (keys.axis("strafe") * push, 0, -keys.axis("move") * push)
        if pose.position[1] < -4:
            wrestler.falls += 1
            size[::2] = 12
            for ball, (other, other_body) in world.query(Wrestler, RigidBody):
                world.teleport(ball, (6 * other.player - 3, 0.75, 0))
                other_body.velocity = other_body.angular_velocity = (0, 0, 0)


@app.system(phase="frame")
def show_score(world: World, dt: float) -> None:
    red, blue = (wrestler for _, (wrestler,) in world.query(Wrestler))
    Gizmos(world).hud(Text(f"Red  {blue.falls} : {red.falls}  Blue", 44, anchor="top"))


app.run()
