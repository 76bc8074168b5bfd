"""Metallic and roughness: plastic in front, gold behind, smooth on the left."""

from engine import App, Camera, LookAt, Material, Mesh, Transform

app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#8f959e"))
for column in range(5):
    x = 1.3 * (column - 2)
    roughness = 0.1 + 0.2 * column
    plastic = Material(roughness=roughness)
    metal = Material(metallic=1, roughness=roughness)
    world.spawn(Transform((x, 0.5, 1)), Mesh("sphere", "crimson", plastic))
    world.spawn(Transform((x, 0.5, -1)), Mesh("sphere", "#ffd88a", metal))
world.spawn(Transform((0, 3.2, 5.6)), Camera(), LookAt(point=(0, 0.4, 0)))
app.run()
