"""A Gymnasium task with one body, in Ecliptic and in PyBullet: push a ball to a goal, one tick an action."""

import gymnasium
import numpy as np
from rounds import Stopwatch

FORCE = 10
EPISODE = 200
PICTURE = (64, 64)
ARENAS = 256
SPACING = 10


class Pushing(gymnasium.Env):
    """The task. A subclass supplies the physics, as `place`, `push`, `state` and `picture`."""

    action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
    observation_space = gymnasium.spaces.Box(-99, 99, (6,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        self.goal, start = self.np_random.uniform(-3, 3, (2, 2))
        self.place(*start)
        return self.observe()[0], {}

    def observe(self):
        state = self.state()
        distance = float(np.hypot(state[0] - self.goal[0], state[1] - self.goal[1]))
        return np.array([*state, *self.goal], np.float32), distance

    def step(self, action):
        self.push(float(action[0]) * FORCE, float(action[1]) * FORCE)
        self.steps += 1
        observation, distance = self.observe()
        return observation, -distance, distance < 0.3, self.steps >= EPISODE, {}


class InEcliptic(Pushing):
    def __init__(self):
        from engine import App, Camera, Collider, Mesh, Quality, RigidBody, Transform

        self.app = App(quality=Quality(samples=1, shadow_cascades=0, bloom=False, occlusion=False))
        world = self.app.world
        world.spawn(Transform(scale=100), Mesh("plane", "grey"), Collider())
        world.spawn(Transform((0, 12, 0), {"pitch": -np.pi / 2}), Camera())
        self.ball = world.spawn(Transform((0, 0.5, 0)), Mesh("sphere", "red"), Collider(), RigidBody())
        self.mark = world.spawn(Transform(scale=0.6), Mesh("cube", "lime"))
        self.pose = world.get(self.ball, Transform)
        self.body = world.get(self.ball, RigidBody)
        self.app.step()
        self.start = self.app.snapshot()

    def place(self, x, z):
        self.app.restore(self.start)
        self.app.world.teleport(self.ball, (x, 0.5, z))
        self.app.world.teleport(self.mark, (self.goal[0], 0, self.goal[1]))

    def push(self, x, z):
        self.body.apply_force((x, 0, z))
        self.app.step()

    def state(self):
        position = self.pose.position
        velocity = self.body.velocity
        return position[0], position[2], velocity[0], velocity[2]

    def picture(self):
        return self.app.capture(size=PICTURE, channels=["color"])["color"]


class InPyBullet(Pushing):
    def __init__(self):
        import pybullet
        from pybullet_utils.bullet_client import BulletClient

        bullet = BulletClient(pybullet.DIRECT)
        bullet.setGravity(0, 0, -9.81)
        bullet.setTimeStep(1 / 60)
        floor = bullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=(50, 50, 0.25))
        bullet.createMultiBody(0, floor, basePosition=(0, 0, -0.25))
        sphere = bullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=0.5)
        self.ball = bullet.createMultiBody(1, sphere, basePosition=(0, 0, 0.5))
        self.bullet = bullet
        self.world_frame = pybullet.WORLD_FRAME
        self.view = bullet.computeViewMatrix((0, 0, 12), (0, 0, 0), (0, 1, 0))
        self.projection = bullet.computeProjectionMatrixFOV(45, 1, 0.1, 100)

    def place(self, x, y):
        self.bullet.resetBasePositionAndOrientation(self.ball, (x, y, 0.5), (0, 0, 0, 1))

    def push(self, x, y):
        position, _ = self.bullet.getBasePositionAndOrientation(self.ball)
        self.bullet.applyExternalForce(self.ball, -1, (x, y, 0), position, self.world_frame)
        self.bullet.stepSimulation()

    def state(self):
        position, _ = self.bullet.getBasePositionAndOrientation(self.ball)
        velocity, _ = self.bullet.getBaseVelocity(self.ball)
        return position[0], position[1], velocity[0], velocity[1]

    def picture(self):
        _, _, colors, _, _ = self.bullet.getCameraImage(*PICTURE, self.view, self.projection)
        return np.asarray(colors, np.uint8).reshape(*PICTURE, 4)[..., :3]


class ManyInEcliptic:
    """The task in many arenas of one world. One whose ball leaves it, or reaches its goal, starts again."""

    def __init__(self):
        from engine import App, Collider, RigidBody, Transform

        self.components = Transform, RigidBody
        self.app = App()
        world = self.app.world
        row, column = np.divmod(np.arange(ARENAS), round(ARENAS**0.5))
        self.starts = np.column_stack([SPACING * column, np.full(ARENAS, 0.5), SPACING * row])
        self.goals = world.random.uniform(-3, 3, (ARENAS, 2))
        self.episodes = 0
        floors = Transform.many(position=self.starts - (0, 1, 0), scale=(8, 1, 8))
        world.spawn_many(ARENAS, floors, Collider())
        world.spawn_many(ARENAS, Transform.many(position=self.starts), Collider("sphere"), RigidBody())

    def step(self, actions):
        world = self.app.world
        with world.columns(*self.components) as (_, balls):
            balls.velocity[:, ::2] += actions * FORCE * self.app.clock.dt
        self.app.step()
        with world.columns(*self.components) as (poses, balls):
            places = (poses.position - self.starts)[:, ::2]
            observations = np.hstack([places, balls.velocity[:, ::2], self.goals], dtype=np.float32)
            distances = np.linalg.norm(places - self.goals, axis=1)
            ended = (distances < 0.3) | (np.abs(places).max(axis=1) > 4)
            poses.position[ended] = self.starts[ended]
            balls.velocity[ended] = 0
            balls.angular_velocity[ended] = 0
        self.episodes += ended.sum()
        return observations, -distances, ended


def time_steps(side, *, pixels=False):
    """One step of one arena. With `pixels`, each step takes a picture too."""
    task = InEcliptic() if side == "ecliptic" else InPyBullet()
    start, _ = task.reset(seed=0)
    action = np.array([0.1, -0.1], np.float32)

    def step_and_look():
        task.step(action)
        return task.picture()

    if pixels:
        assert task.picture().std() > 0, "the picture is blank"
    result = Stopwatch().time(step_and_look if pixels else lambda: task.step(action))
    assert task.observe()[0][0] > start[0] + 5, "the ball did not roll"
    return result | {"steps_a_second": 1000 / result["ms"]}


def time_arenas():
    """One step of all the arenas. Each of them counts toward the steps a second."""
    task = ManyInEcliptic()
    actions = np.random.default_rng(0).uniform(-1, 1, (ARENAS, 2))
    result = Stopwatch().time(lambda: task.step(actions))
    assert task.episodes > ARENAS, "the balls did not roll"
    return result | {"steps_a_second": ARENAS * 1000 / result["ms"]}
