"""Lights are components, so they move with the hierarchy like anything else."""

from engine import AmbientLight, App, Camera, LookAt, Material, Mesh, Orbit, PointLight, SpotLight, Transform

app = App(background="#05060a")
world = app.world
world.spawn(Transform(scale=40), Mesh("plane", material=Material(roughness=1)))
glossy = Material(roughness=0.3)
world.spawn(Transform((-1.2, 0.6, -0.5), scale=1.2), Mesh("sphere", material=glossy))
world.spawn(Transform((0.6, 0.6, -0.5), scale=1.2), Mesh("cone", material=glossy))
world.spawn(Transform((3, 0.6, -0.5), {"pitch": 0.9}, scale=1.2), Mesh("torus", material=glossy))

# A light can't be seen, so this one carries a small ball.
bulb = world.spawn(Transform((-3, 1.6, 0)), PointLight("#ff8030", intensity=2.4), Orbit(0.7), name="bulb")
world.spawn(Transform(scale=0.15), Mesh("sphere", "#ffd0a0", Material(unlit=True)), parent=bulb)

world.spawn(Transform((3, 4, 1)), SpotLight("#40c0ff", intensity=10, angle=0.55), LookAt(point=(3, 0, 1)))
world.spawn(AmbientLight(intensity=0.01))
world.spawn(Transform((0.5, 4, 7.5)), Camera(), LookAt(point=(0.5, 0.3, 0)))
app.run()
