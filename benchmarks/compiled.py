"""Systems of a user's own, through `App.each`, beside plain C. Each checks that both did the same work."""

import ctypes
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from statistics import median

import forest as scenes
import numpy as np
from timing import medians, once
from with_ecliptic import Side

from engine import App, ColumnComponent, Others, Transform, Vec3
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Floats

HERE = Path(__file__).parent


class Ball(ColumnComponent):
    velocity: Vec3 = (0.0, 0.0, 0.0)
    bounce: float = 0.8


class Bird(ColumnComponent):
    pull: Vec3 = (0.0, 0.0, 0.0)


def drop(transform: Transform, ball: Ball, dt: float):
    ball.velocity[1] -= 9.81 * dt
    transform.position += ball.velocity * dt
    if transform.position[1] < 0:
        transform.position[1] = 0.0
        ball.velocity[1] *= -ball.bounce


def gather(transform: Transform, bird: Bird, birds: Others[Bird]):
    pull = np.zeros(3)
    for _, position, _ in birds.within(transform.position, 2.0):
        pull += position - transform.position
    bird.pull = pull


def library_of(source):
    """Compile a file of C that is beside this one, and load it."""
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/plain.so"
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", HERE / source, "-o", library, "-lm"], check=True)
        return ctypes.CDLL(library)


def in_c(name, *arguments, source="plain.c"):
    """Return a call of a C function with these arguments."""
    function = library_of(source)[name]
    to_c = {int: ctypes.c_long, float: ctypes.c_double, np.ndarray: lambda a: ctypes.c_void_p(a.ctypes.data)}
    c_arguments = [to_c[type(argument)](argument) for argument in arguments]
    return lambda: function(*c_arguments)


def system_ms(app, rule):
    """A tick, and the milliseconds that one system took of it."""
    app.step()
    return next(entry.seconds for entry in app.schedule if entry.system == rule) * 1000


def warm_medians(pairs):
    """Leave out the first two rounds, which warm up."""
    return medians(pairs[2:])


def fall():
    side = Side("none", 0)
    app = side.app
    world = side.world
    places, speeds = scenes.scatter(100_000)
    side.entities = world.spawn_many(100_000, Transform.many(position=places), Ball.many(velocity=speeds))
    side.live_in(side.replace, Ball, 0)
    app.each(drop)
    bounce = np.full(100_000, 0.8)
    plain = in_c("fall", 100_000, places, speeds, bounce, scenes.DT)
    times = [(system_ms(app, drop), once(plain)) for _ in range(300)]
    assert np.array_equal(world.world_matrices(side.entities)[:, 3, :3], places)
    return warm_medians(times)


def birds(count):
    """They are stirred in every tick, so that the index is always built afresh."""
    app = App()
    places = np.random.default_rng(0).uniform(0, (count * 3.35) ** (1 / 3), (count, 3))
    app.world.spawn_many(count, Transform.many(position=places), Bird())

    @app.each
    def stir(transform: Transform):
        transform.position[0] += transform.position[1] * 1e-4

    app.each(gather)
    return app


def flock():
    app = birds(100_000)
    places = np.empty((100_000, 3))
    pulls = np.empty((100_000, 3))
    plain = in_c("flock", 100_000, places, pulls, 2.0)
    times = []
    for _ in range(30):
        ours = system_ms(app, gather)
        with app.world.columns(Transform, Bird) as (transforms, flying):
            places[:] = transforms.position
            times.append((ours, once(plain)))
            assert np.allclose(flying.pull, pulls)
    return warm_medians(times)


def million():
    """Finding neighbours among a million, against doing so among 100,000."""
    large = birds(1_000_000)
    small = birds(100_000)
    return warm_medians(
        [(system_ms(large, gather), median(system_ms(small, gather) for _ in range(3))) for _ in range(9)]
    )


def launched(systems, salt=0):
    """From starting Python to the first frame of a hundred cubes, with so many distinct systems."""
    program = f"""
from with_ecliptic import Side
from compiled import Ball, Transform
side = Side("static", 100)
side.world.add_many(side.entities, Ball())
for k in range({salt}, {salt + systems}):
    exec(f'''
@side.app.each
def rule{{k}}(transform: Transform, ball: Ball, dt: float):
    ball.velocity[1] -= {{k + 2}} * dt
    transform.position += ball.velocity * dt
    if transform.position[1] < 0:
        ball.velocity[1] = abs(ball.velocity[1]) * ball.bounce
''')
side.iterate()
import os; os._exit(0)
"""
    return once(lambda: subprocess.run([sys.executable, "-c", program], cwd=HERE, check=True))


def launch():
    """A launch with ten compiled systems, against one with none."""
    return warm_medians([(launched(10), launched(0)) for _ in range(9)])


def compiling():
    """What a system that is not in the cache adds to a launch."""
    salts = np.random.default_rng().integers(1 << 50, size=5).tolist()
    return {"measured": median(launched(1, salt) - launched(0) for salt in salts), "against": 1000}


def first_launch():
    """Installing compiles the kernels, so only the game's own systems are left for the first launch."""
    command = [Path(sys.executable).with_name("ecliptic"), "run", "siege", "--ticks", "60"]
    times = []
    for _ in range(7):
        with tempfile.TemporaryDirectory() as cache:
            options = {"env": os.environ | {"ECLIPTIC_CACHE": cache}, "check": True, "capture_output": True}
            times.append([once(partial(subprocess.run, command, **options)) for _ in range(2)])
    return warm_medians(times)


@kernel
def nothing(a: Floats, b: Floats, c: Floats, d: Floats, e: Floats, f: Floats, g: Floats, h: Floats) -> None:
    pass


def call():
    """Microseconds to call an empty kernel with eight arrays."""
    arrays = [np.zeros(10) for _ in range(8)]
    seconds = timeit.repeat(lambda: nothing(*arrays), number=100_000, repeat=7)
    return {"measured": median(seconds) * 10, "against": 2}


def few():
    """Microseconds that a system over ten entities takes, against a plain one that loops over them."""

    def drop_all(world, dt):
        for _, (transform, ball) in world.query(Transform, Ball):
            drop(transform, ball, dt)

    compiled = App()
    plain = App()
    for app in (compiled, plain):
        app.world.spawn_many(10, Transform((0, 10, 0)), Ball())
    compiled.each(drop)
    plain.add_system(drop_all)
    times = [(system_ms(compiled, drop) * 1000, system_ms(plain, drop_all) * 1000) for _ in range(2000)]
    assert compiled.checksum() == plain.checksum()
    return warm_medians(times)


def few_neighbours():
    """Microseconds that a system takes to find the neighbours of ten, with its index built afresh."""
    app = birds(10)
    return {"measured": median(system_ms(app, gather) for _ in range(2000)) * 1000, "against": 30}


COMPILED = {
    "fall": fall,
    "flock": flock,
    "million": million,
    "few": few,
    "few_neighbours": few_neighbours,
    "launch": launch,
    "first": first_launch,
    "call": call,
    "compiling": compiling,
}
