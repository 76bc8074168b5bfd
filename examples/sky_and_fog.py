"""A gradient sky with the sun in it, and fog that takes the horizon's colour."""

from engine import (
    App,
    Camera,
    DirectionalLight,
    Environment,
    Fog,
    FreeLook,
    LookAt,
    Material,
    Mesh,
    Sky,
    Transform,
)

TREES = 300

app = App()
world = app.world
sky = Sky(zenith="#30509c", horizon="#f0b090", ground="#f0b090")
world.add_resource(Environment(sky, Fog(start=0, end=160)))
world.spawn(Transform(scale=900), Mesh("plane", "#50603c", Material(roughness=1)))

heights = world.random.uniform(2, 6, (TREES, 1))
bases = world.random.uniform((-90, 0, -150), (90, 0, -12), (TREES, 3))
centers = bases + heights * (0, 0.5, 0)
sizes = heights * (0.45, 1, 0.45)
world.spawn_many(TREES, Transform.many(position=centers, scale=sizes), Mesh("cone", "#24502c"))

world.spawn(Transform((1, 1, -4)), DirectionalLight("#ffd8b0", intensity=1.6), LookAt(point=(0, 0, 0)))
world.spawn(Transform((0, 3, 0)), Camera(fov=1), FreeLook())
app.run()
