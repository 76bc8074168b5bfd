"""Lights are components, so they move with the hierarchy like anything else."""

from engine import AmbientLight, App, Camera, LookAt, Material, Mesh, Orbit, PointLight, SpotLight, Transform

app = App(background="#05060a")
world = app.world
world.spawn(Transform(scale=40), Mesh("plane", material=Material(roughness=1)))
world.spawn(Transform((0, 0.75, -1), scale=1.5), Mesh("sphere", material=Material(roughness=0.3)))
bulb = world.spawn(Transform((-3, 1, 0)), PointLight("red", intensity=0.9), Orbit(0.7), name="bulb")
world.spawn(Transform(scale=0.15), Mesh("sphere", "#ff9090", Material(unlit=True)), parent=bulb)
world.spawn(Transform((3, 4, 1)), SpotLight("#00ffff", intensity=10, angle=0.45), LookAt((3, 0, 1)))
world.spawn(AmbientLight("#0000ff", 0.03))
world.spawn(Transform((0, 5, 8)), Camera(), LookAt((0, 0, 0)))
app.run()
