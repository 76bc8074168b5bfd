"""One setting for MSAA, shadows and effects. Press 1, 2 or 3."""

from engine import App, Camera, Gizmos, LookAt, Mesh, Text, Transform, World

app = App(quality="low")
app.hotkey("1", lambda: setattr(app, "quality", "low"), "low quality")
app.hotkey("2", lambda: setattr(app, "quality", "medium"), "medium quality")
app.hotkey("3", lambda: setattr(app, "quality", "high"), "high quality")

# Thin, leaning posts show jagged edges and coarse shadows best.
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#c8c0b0"))
for post in range(9):
    transform = Transform((post * 0.5 - 2, 1, 0), {"roll": post * 0.1}, scale=(0.12, 2, 0.12))
    world.spawn(transform, Mesh("cube", "firebrick"))
world.spawn(Transform((-1, 3, 4.5)), Camera(), LookAt(point=(-0.5, 0.6, 0)))


@app.system(phase="frame")
def show_frame_time(world: World, dt: float) -> None:
    message = f"{app.quality}: {dt * 1000:.0f} ms a frame. Press 1, 2 or 3."
    Gizmos(world).hud(Text(message, background="#000000a0"))


app.run()
