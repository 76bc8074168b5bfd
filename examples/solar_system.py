"""Orbits nest: a moon circles a planet that circles the sun."""

from engine import App, Camera, LookAt, Material, Mesh, Orbit, PointLight, Transform

app = App(background="#060818")
world = app.world
sun = world.spawn(
    Transform(scale=2),
    Mesh("sphere", "#ffd040", Material(unlit=True)),
    PointLight(intensity=30),
)
planet = world.spawn(
    Transform((2.5, 0, 0), scale=0.4),
    Mesh("sphere", "dodgerblue"),
    Orbit(speed=0.6),
    parent=sun,
)
world.spawn(
    Transform((1.5, 0, 0), scale=0.35),
    Mesh("sphere", "silver"),
    Orbit(speed=2),
    parent=planet,
    name="moon",
)
world.spawn(Transform((0, 5, 12)), Camera(), LookAt(sun))
app.run()
