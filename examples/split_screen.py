"""Two players, with a camera each: WASD on the left, the arrows on the right."""

from engine import App, Camera, Controllable, Follow, Mesh, Transform

app = App()
app.input.bind_axis("move 2", "up", "down")
app.input.bind_axis("turn 2", "left", "right")
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#6a9c58"))
red = world.spawn(Transform((-1, 0.5, 4)), Mesh("cube", "red"), Controllable())
blue = world.spawn(
    Transform((1, 0.5, -4), {"yaw": 3}),
    Mesh("cube", "blue"),
    Controllable(forward_axis="move 2", yaw_axis="turn 2"),
)
world.spawn(Camera(viewport=(0, 0, 0.5, 1)), Follow(red))
world.spawn(Camera(viewport=(0.5, 0, 0.5, 1)), Follow(blue))
app.run()
