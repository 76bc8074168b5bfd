"""One setting for MSAA, shadows and effects. Press 1, 2 or 3."""

from functools import partial

from engine import App, Camera, Gizmos, LookAt, Mesh, Text, Transform, World

app = App(quality="low")
for key, quality in (("1", "low"), ("2", "medium"), ("3", "high")):
    app.hotkey(key, partial(setattr, app, "quality", quality), f"{quality} quality")
app.world.spawn(Transform(scale=400), Mesh("plane", "#c8c0b0"))
for step in range(9):
    app.world.spawn(
        Transform((step * 0.5 - 2, 1, 0), {"roll": step * 0.1}, (0.12, 2, 0.12)), Mesh("cube", "firebrick")
    )
app.world.spawn(Transform((-1, 3, 4.5)), Camera(), LookAt(point=(-0.5, 0.6, 0)))


@app.system(phase="frame")
def report(world: World, dt: float) -> None:
    Gizmos(world).hud(
        Text(f"{app.quality}: {dt * 1000:.0f} ms a frame. Press 1, 2 or 3.", background="#000000a0")
    )


app.run()
