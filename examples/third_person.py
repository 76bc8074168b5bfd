"""A character on steps and a ramp. WASD walks, Space jumps, and a drag or the arrows swing the camera."""

from engine import App, Boom, Camera, Character, Collider, Input, Mesh, Transform, World, maths

SPEED = 5
JUMP_SPEED = 5.5

app = App()
app.input.bind("jump", "space", "pad a")
world = app.world

# The ground, steps up to a platform, a ramp and a wall.
world.spawn(Transform(scale=400), Mesh("plane", "#7fa868"), Collider())
for step in range(1, 7):
    world.spawn(Transform((0, step / 8, -2 - step), scale=(4, step / 4, 1)), Mesh("cube", "tan"), Collider())
world.spawn(Transform((0, 0.75, -11.5), scale=(12, 1.5, 6)), Mesh("cube", "peru"), Collider())
ramp = Transform((4.2, 0.62, -5.9), {"pitch": 0.28}, scale=(3, 0.2, 5.6))
world.spawn(ramp, Mesh("cube", "slategray"), Collider())
world.spawn(Transform((-5, 2, -3), scale=(0.5, 4, 10)), Mesh("cube", "indianred"), Collider())

hero = world.spawn(Transform((0, 1.05, 2)), Mesh("capsule", "royalblue"), Character(), name="hero")
world.spawn(Transform((0, 0.5, -0.35), scale=(0.7, 0.2, 0.4)), Mesh("cube", "gold"), parent=hero)  # a visor
boom = Boom(hero, mount=(0, 0.8, 0), length=7, pitch=-0.3, zoom=(2, 12), turn_with_target=False)
camera = world.spawn(Camera(), boom)


@app.system
def walk(world: World, dt: float) -> None:
    keys = world.resource(Input)
    character = world.get(hero, Character)
    transform = world.get(hero, Transform)

    camera_heading = maths.yaw_pitch_roll(world.get(camera, Boom).yaw)
    direction = maths.rotate((keys.axis("strafe"), 0, -keys.axis("move")), camera_heading)
    character.walk(SPEED * direction / max(1, maths.length(direction)))  # a diagonal is no faster
    if direction.any():
        transform.rotation = maths.slerp(transform.rotation, maths.facing(direction), maths.damping(0.06, dt))
    if keys.pressed("jump"):
        character.jump(JUMP_SPEED)


app.run()
