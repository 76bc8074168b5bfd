"""A small, ordinary game, in Ecliptic and in Panda3D with Bullet.

It has 200 solid props of 10 kinds, 20 bodies that stay awake, a walking character with a camera, 5 animated
figures, a sun with shadows, and 5 labels, one of which changes. Panda3D has one shadow map, where Ecliptic
at high quality has four cascades.
"""

import math
from pathlib import Path

from rounds import ROUNDS, WINDOW, FrameClock, Stopwatch, time_frames

FIGURE = Path(__file__).parents[1] / "assets/figure.glb"
LABELS = 5


class Plan:
    """Where things stand, as x and z. `scale` multiplies their counts."""

    def __init__(self, scale):
        self.props = [(k % 20 * 4 - 38.0, -10.0 - k // 20 * 4) for k in range(int(200 * scale))]
        self.balls = [(k * 1.5 - 15.0, 4.0) for k in range(int(20 * scale))]
        self.figures = [(k * 2 - 4.0, -4.0) for k in range(math.ceil(5 * scale))]


def build(app, plan):
    """Fill an App with the yard, and return its balls."""
    from engine import (
        Animator,
        Boom,
        Camera,
        Character,
        Collider,
        DirectionalLight,
        Material,
        Mesh,
        RigidBody,
        Text,
        Transform,
    )

    world = app.world
    shapes = ["cube", "sphere", "cone", "cylinder", "capsule"]
    world.spawn(Transform(scale=400), Mesh("plane"), Collider())
    world.spawn(Transform(rotation={"pitch": -1.0, "yaw": 0.5}), DirectionalLight(shadows=True))
    for number, (x, z) in enumerate(plan.props):
        material = Material(roughness=0.4 if number % 10 < 5 else 0.8)
        world.spawn(Transform((x, 0.5, z)), Mesh(shapes[number % 5], material=material), Collider("box"))
    balls = []
    for x, z in plan.balls:
        body = RigidBody(velocity=(0, 0, 2), friction=0)
        balls.append(world.spawn(Transform((x, 0.5, z)), Mesh("sphere"), Collider(), body))
    for x, z in plan.figures:
        world.spawn(Transform((x, 0, z)), Mesh(str(FIGURE)), Animator("Walk"))
    hero = world.spawn(Transform((0, 0.95, 0)), Collider("capsule", size=(0.6, 1.8, 0.6)), Character())
    world.spawn(Camera(), Boom(hero, length=8, pitch=-0.3))
    labels = [world.spawn(Text(f"label {k}", offset=(0, 30 * k))) for k in range(LABELS)]

    @app.system
    def play(world, dt):
        world.get(hero, Character).walk((math.cos(world.tick / 30), 0, math.sin(world.tick / 30)))
        world.get(labels[0], Text).text = f"tick {world.tick}"

    return balls


def add_torches(world):
    """Ten lamps with shadows, among the figures and the nearest props."""
    from engine import PointLight, Transform

    for k in range(10):
        place = (k % 5 * 6 - 12, 2.5, -2 - k // 5 * 10)
        world.spawn(Transform(place), PointLight("orange", intensity=20, range=10, shadows=True))


def in_ecliptic(*, draws, scale=1.0, has_torches=False):
    from engine import App, Transform

    clock = FrameClock()
    app = App(now=clock, quality="high", size=WINDOW)
    balls = build(app, Plan(scale))
    if has_torches:
        add_torches(app.world)
    result = time_frames(app, clock) if draws else Stopwatch().time(app.step)
    assert app.world.get(balls[0], Transform).position[2] > 10, "the balls did not roll"
    return result


class PandaYard:
    """The same yard. Panda3D's y is our -z, and its z is our y."""

    def __init__(self, plan, *, draws):
        from panda3d.core import ClockObject, Vec3, loadPrcFileData

        settings = [
            f"window-type {'onscreen' if draws else 'none'}",
            f"win-size {WINDOW[0]} {WINDOW[1]}",
            "audio-library-name null",
            "sync-video false",
            "model-cache-dir",
            "hardware-animated-vertices true",
            "interpolate-frames true",
        ]
        loadPrcFileData("", "\n".join(settings))
        from direct.showbase.ShowBase import ShowBase
        from panda3d.bullet import BulletWorld

        self.base = ShowBase()
        self.physics = BulletWorld()
        self.physics.setGravity(0, 0, -9.81)
        self.labels = []
        self.tick = 0
        self._to_eye = Vec3(0, -7.6, 2.4)
        self._to_boom = Vec3(0, -0.5, 0)
        clock = ClockObject.getGlobalClock()
        clock.setMode(ClockObject.MNonRealTime)
        clock.setDt(1 / 60)
        self._add_things(plan)
        if draws:
            self._add_light_and_labels()

    def _add_things(self, plan):
        from direct.actor.Actor import Actor
        from panda3d import bullet
        from panda3d.core import Vec3

        names = ["box", "misc/sphere", "smiley", "frowney", "misc/rgbCube"] * 2
        models = [self.base.loader.loadModel(f"models/{name}") for name in names]
        self._add_solid(bullet.BulletBoxShape(Vec3(200, 200, 0.25)), (0, 0, -0.25), models[0])
        for number, (x, z) in enumerate(plan.props):
            self._add_solid(bullet.BulletBoxShape(Vec3(0.5)), (x, -z, 0.5), models[number % 10])
        self.balls = []
        for x, z in plan.balls:
            ball = self._add_solid(bullet.BulletSphereShape(0.5), (x, -z, 0.5), models[1], mass=1)
            ball.node().setLinearVelocity(Vec3(0, -2, 0))
            self.balls.append(ball)
        for x, z in plan.figures:
            actor = Actor(str(FIGURE))
            actor.reparentTo(self.base.render)
            actor.setPos(x, -z, 0)
            actor.loop("Walk")
        controller = bullet.BulletCharacterControllerNode(bullet.BulletCapsuleShape(0.3, 1.2), 0.35, "hero")
        self.hero = self.base.render.attachNewNode(controller)
        self.hero.setZ(0.95)
        self.physics.attach(controller)

    def _add_solid(self, shape, place, model, mass=0):
        from panda3d.bullet import BulletRigidBodyNode

        node = BulletRigidBodyNode("solid")
        node.addShape(shape)
        node.setMass(mass)
        node.setFriction(0)
        path = self.base.render.attachNewNode(node)
        path.setPos(*place)
        model.copyTo(path)
        self.physics.attach(node)
        return path

    def _add_light_and_labels(self):
        import simplepbr
        from direct.gui.OnscreenText import OnscreenText
        from panda3d.core import DirectionalLight

        simplepbr.init(enable_shadows=True, msaa_samples=4)
        light = DirectionalLight("sun")
        light.setShadowCaster(True, 2048, 2048)
        light.getLens().setFilmSize(120)
        light.getLens().setNearFar(-80, 80)
        sun = self.base.render.attachNewNode(light)
        sun.setHpr(30, -60, 0)
        self.base.render.setLight(sun)
        self.base.disableMouse()
        self.base.camLens.setMinFov(45)
        for k in range(LABELS):
            self.labels.append(OnscreenText(f"label {k}", pos=(-1.5, 0.9 - k / 10), mayChange=True))

    def step(self):
        angle = self.tick / 30
        self.hero.node().setLinearMovement((math.cos(angle), -math.sin(angle), 0), False)
        self.physics.doPhysics(1 / 60)
        eye = self.hero.getPos() + self._to_eye
        self.physics.rayTestClosest(self.hero.getPos() + self._to_boom, eye)
        if self.labels:
            self.base.camera.setPos(eye)
            self.base.camera.lookAt(self.hero)
            self.labels[0].setText(f"tick {self.tick}")
        self.base.taskMgr.step()
        self.tick += 1


def in_panda3d(*, draws, scale=1.0):
    yard = PandaYard(Plan(scale), draws=draws)
    result = Stopwatch().time(yard.step)
    assert yard.tick == ROUNDS
    assert yard.balls[0].getY() < -10, "the balls did not roll"
    return result
