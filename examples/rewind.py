"""Rewinding as a game mechanic. Hold R, and the fallen dominoes stand up again."""

from engine import App, Camera, Collider, Input, LookAt, Mesh, RigidBody, Text, Transform, World

app = App()
app.keep_history(megabytes=32)
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#9aa4b0"), Collider())
for domino in range(14):
    push = -3 if domino == 0 else 0
    world.spawn(
        Transform((domino - 7, 1, 0), scale=(0.25, 2, 1)),
        Mesh("cube", (0.9, 0.2 + domino / 20, 0.15)),
        Collider(),
        RigidBody(angular_velocity=(0, 0, push)),
    )
world.spawn(Transform((-5, 4, 12)), Camera(), LookAt(point=(-0.5, 1, 0)), Text("Hold R to rewind", size=26))


@app.system
def turn_back_time(world: World, dt: float) -> None:
    if world.resource(Input).held("r"):
        app.rewind(2)  # in ticks


app.run()
