"""The main directional light casts shadows with no set-up. Drag to look around."""

from engine import AmbientLight, App, Camera, DirectionalLight, LookAt, Material, Mesh, Transform, Turntable

app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#c8c0b0", Material(roughness=1)))
shapes = {
    "cube": "tomato",
    "sphere": "gold",
    "cylinder": "seagreen",
    "cone": "steelblue",
    "capsule": "orchid",
    "torus": "teal",
}
for column, (shape, color) in enumerate(shapes.items()):
    world.spawn(Transform((1.8 * column - 4.5, 1, 0)), Mesh(shape, color))
for pillar in range(12):
    world.spawn(Transform((-6, 2, -4 - 4 * pillar), scale=(0.8, 4, 0.8)), Mesh("cylinder"))
world.spawn(Transform((-1, 1, -1)), DirectionalLight(), LookAt(point=(0, 0, 0)), AmbientLight(intensity=0.25))
world.spawn(Camera(), Turntable(center=(0, 1, 0), distance=10, yaw=0.2, pitch=-0.3))
app.run()
