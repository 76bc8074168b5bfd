"""A day that passes in a minute, from sunset to stars and back, and a lamp that is lit at dusk."""

from engine import (
    App,
    Camera,
    Daylight,
    Environment,
    Fog,
    FreeLook,
    Material,
    Mesh,
    PointLight,
    Transform,
    World,
)

TREES = 200
MATTE = Material(roughness=1)

app = App()
world = app.world
sky = world.spawn(Daylight("17:00", day_seconds=60, yaw=-1.9))
world.resource(Environment).fog = Fog(start=20, end=220)
world.spawn(Transform(scale=900), Mesh("plane", "#6c8450", MATTE))

heights = world.random.uniform(2, 6, (TREES, 1))
bases = world.random.uniform((-90, 0, -150), (90, 0, -16), (TREES, 3))
trees = Transform.many(position=bases + heights * (0, 0.5, 0), scale=heights * (0.45, 1, 0.45))
world.spawn_many(TREES, trees, Mesh("cone", "#34683c", MATTE))
world.spawn(Transform((-4, 1.25, -11), {"yaw": 0.6}, (3, 2.5, 3)), Mesh("cube", "wheat", MATTE))
world.spawn(Transform((3, 1, -9), scale=2), Mesh("sphere", material=Material(metallic=1, roughness=0.15)))
lamp = world.spawn(Transform((-2, 2, -8)), PointLight("#ffc070", intensity=0, range=8))
world.spawn(Transform((0, 2.5, 0), {"pitch": 0.08}), Camera(fov=1), FreeLook())


@app.system
def light_the_lamp(world: World, dt: float) -> None:
    is_day = 6 < world.get(sky, Daylight).hour < 18
    world.get(lamp, PointLight).intensity = 0 if is_day else 3


app.run()
