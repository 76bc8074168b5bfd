"""A ball knocks over a pyramid of boxes. Click one to poke it."""

from engine import App, Camera, Collider, Input, LookAt, Material, Mesh, RigidBody, Transform, World, pick

ROW_COLORS = ["firebrick", "darkorange", "gold", "seagreen", "steelblue", "slateblue"]

app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#a8b0a0"), Collider())
for row, color in enumerate(ROW_COLORS):
    boxes = len(ROW_COLORS) - row
    for box in range(boxes):
        x = 1.05 * (box - (boxes - 1) / 2)
        world.spawn(Transform((x, row + 0.5, 0)), Mesh("cube", color), Collider(), RigidBody())

steel = Material(metallic=1, roughness=0.25)
world.spawn(
    Transform((0.3, 1, 14), scale=2),
    Mesh("sphere", material=steel),
    Collider(),
    RigidBody(mass=30, velocity=(0, 5.5, -16)),
)
world.spawn(Transform((9, 5, 9)), Camera(), LookAt(point=(0, 2.4, -1)))


@app.system
def poke(world: World, dt: float) -> None:
    if not world.resource(Input).pressed("mouse left"):
        return
    hit = pick(world)
    if hit and world.has(hit.entity, RigidBody):
        world.get(hit.entity, RigidBody).apply_impulse(-6 * hit.normal, at=hit.point)


app.run()
