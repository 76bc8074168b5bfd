"""Rewinding as a game mechanic. Hold R, and the fallen dominoes stand up again."""

from engine import App, Camera, Collider, Input, LookAt, Mesh, RigidBody, Text, Transform, World

app = App()
app.keep_history(megabytes=32)
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#9aa4b0"), Collider())
for step in range(14):
    body = RigidBody(angular_velocity=(0, 0, -3 * (step == 0)))
    world.spawn(
        Transform((step - 7, 1, 0), scale=(0.25, 2, 1)),
        Mesh("cube", (0.9, 0.2 + step / 20, 0.15)),
        Collider(),
        body,
    )
world.spawn(Transform((-5, 4, 12)), Camera(), LookAt(point=(-0.5, 1, 0)), Text("Hold R to rewind", 26))


@app.system
def turn_back_time(world: World, dt: float) -> None:
    if world.resource(Input).held("r"):
        app.rewind(2)


app.run()
