"""Two players, with a camera and a HUD each: WASD on the left, the arrows on the right."""

from engine import App, Camera, Controllable, Follow, Mesh, Text, Transform

app = App()
for player, (up, down, left, right) in enumerate([("w", "s", "a", "d"), ("up", "down", "left", "right")]):
    app.input.assign(player, "keyboard")
    app.input.player(player).bind_axis("move", up, down)
    app.input.player(player).bind_axis("turn", left, right)

world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#6a9c58"))
red = world.spawn(Transform((-1, 0.5, 4)), Mesh("cube", "red"), Controllable(player=0))
blue = world.spawn(Transform((1, 0.5, -4), {"yaw": 3}), Mesh("cube", "blue"), Controllable(player=1))
world.spawn(Camera(player=0), Follow(red), Text("Red", size=56, player=0))
world.spawn(Camera(player=1), Follow(blue), Text("Blue", size=56, player=1))
app.run()
