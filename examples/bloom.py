"""Whatever is brighter than white glows, and tone mapping keeps its colour from clipping."""

from engine import App, Camera, Environment, Material, Mesh, Transform

app = App(quality="medium")
world = app.world
world.add_resource(Environment("black", tone_mapping="soft", bloom=1.2))
for x, strength in ((-3, 0.5), (-1, 2), (1, 4), (3, 9)):
    neon = Material("black", roughness=1, emissive="#ff6020", emissive_strength=strength)
    world.spawn(Transform((x, 0, 0), {"pitch": 1.57}, scale=(1.4, 0.8, 1.4)), Mesh("torus", material=neon))
world.spawn(Transform((0, 0, 6.5)), Camera())
app.run()
