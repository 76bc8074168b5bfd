"""A Gymnasium task: push a ball to a goal. Many arenas share one world, so one tick steps them all."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from engine import App, Camera, Collider, ColumnComponent, LookAt, Mesh, RigidBody, Transform, World

Array = NDArray[Any]
XZ = slice(0, 3, 2)  # the level parts of a vector
SPACING = 10  # metres between the centres of two arenas
REACH = 4  # metres from an arena's centre to its edge
PUSH = 10 / 60  # the velocity that a full action adds in one tick
EPISODE = 200  # ticks


class Goal(ColumnComponent):
    """Marks where a ball should go."""


class Arenas(VectorEnv[Array, Array, Array]):
    """An observation is a ball's position and velocity and its goal's position, each as x and z."""

    def __init__(self, count: int) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = count
        self.single_action_space = Box(-1, 1, (2,))
        self.single_observation_space = Box(-20, 20, (6,))
        self.action_space = batch_space(self.single_action_space, count)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.ticks = np.zeros(count, int)
        self.has_ended = np.zeros(count, bool)

        self.side = math.ceil(math.sqrt(count))
        row, column = np.divmod(np.arange(count), self.side)
        self.centres = np.zeros((count, 3))
        self.centres[:, XZ] = (np.column_stack([column, row]) - (self.side - 1) / 2) * SPACING
        self.app = App(quality="low")
        self.world = world = self.app.world
        floors = Transform.many(position=self.centres - (0, 0.5, 0), scale=(2 * REACH, 1, 2 * REACH))
        balls = Transform.many(position=self.centres + (0, 0.5, 0))
        world.spawn_many(count, floors, Mesh("cube", "grey"), Collider())
        world.spawn_many(count, balls, Mesh("sphere", "red"), Collider(), RigidBody())
        world.spawn_many(count, Transform(scale=0.6), Mesh("cube", "lime"), Goal())
        from_above = Camera(height=self.side * SPACING, active=False)
        self.eye = world.spawn(Transform((0, 9, 0), {"pitch": -math.pi / 2}), from_above)
        self.start = self.app.snapshot()

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.app.restore(self.start)
        self.world.seed(int(self.np_random.integers(2**63)))
        self.restart(np.ones(self.num_envs, bool))
        self.has_ended[:] = False
        return self.observe(), {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        before = distances(self.observe())
        self.push(actions)
        self.app.step()
        self.restart(self.has_ended)
        observations = self.observe()
        rewards = np.where(self.has_ended, 0, before - distances(observations))
        terminated = is_over(observations) & ~self.has_ended
        truncated = self.ticks >= EPISODE
        self.has_ended = terminated | truncated
        return observations, rewards, terminated, truncated, {}

    def close_extras(self, **_: object) -> None:
        self.app.close()

    def push(self, actions: Array) -> None:
        with self.world.columns(RigidBody) as (balls,):
            balls.velocity[:, XZ] += PUSH * np.clip(actions, -1, 1)
        self.ticks += 1

    def restart(self, chosen: Array) -> None:
        """Start a new episode in the arenas of a mask."""
        if not chosen.any():
            return
        ball_places, goal_places = self.world.random.uniform(-3, 3, (2, chosen.sum(), 2))
        with self.world.columns(Transform, RigidBody) as (poses, balls):
            poses.position[chosen] = self.centres[chosen] + (0, 0.5, 0)
            poses.position[chosen, XZ] += ball_places
            poses.rotation[chosen] = (0, 0, 0, 1)
            balls.velocity[chosen] = 0
            balls.angular_velocity[chosen] = 0
        with self.world.columns(Transform, having=[Goal]) as (goals,):
            goals.position[chosen, XZ] = self.centres[chosen, XZ] + goal_places
        self.ticks[chosen] = 0

    def observe(self) -> Array:
        with (
            self.world.columns(Transform, RigidBody) as (poses, balls),
            self.world.columns(Transform, having=[Goal]) as (goals,),
        ):
            vectors = poses.position - self.centres, balls.velocity, goals.position - self.centres
            return np.hstack([vector[:, XZ] for vector in vectors], dtype=np.float32)

    def pictures(self, size: int = 64) -> Array:
        """Each arena from above. They are the tiles of one capture."""
        whole = self.app.capture(self.eye, (self.side * size, self.side * size), ["color"])["color"]
        tiles = whole.reshape(self.side, size, self.side, size, 3).swapaxes(1, 2)
        return tiles.reshape(-1, size, size, 3)[: self.num_envs]


def distances(observations: Array) -> Array:
    """From each ball to its goal."""
    return np.asarray(np.linalg.norm(observations[:, 4:] - observations[:, :2], axis=1))


def is_over(observations: Array) -> Array:
    """Whether each ball is at its goal or over the edge."""
    return np.asarray((distances(observations) < 0.3) | (np.abs(observations[:, :2]).max(axis=1) > REACH))


def policy(observations: Array) -> Array:
    """Stands in for a trained one: push toward the goal, and brake."""
    position, velocity, goal = np.hsplit(observations, 3)
    return np.asarray(np.clip(goal - position - 0.5 * velocity, -1, 1))


arenas = Arenas(16)
observations, _ = arenas.reset(seed=1)
episodes = 0
for _step in range(300):
    observations, rewards, terminated, truncated, _ = arenas.step(policy(observations))
    episodes += terminated.sum()
print(f"{episodes} episodes ended in 300 steps")

# The same world plays on in a window.
app = arenas.app
app.world.spawn(Transform((0, 30, 34)), Camera(), LookAt(point=(0, 0, 4)))


@app.system
def play_on(world: World, dt: float) -> None:
    arenas.restart(is_over(arenas.observe()))
    arenas.push(policy(arenas.observe()))


app.run()
