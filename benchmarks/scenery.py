"""Scenery's questions, beside `raycast_many` and beside a lookup in C. Run them with ECLIPTIC_THREADS=1.

Each function returns milliseconds by name. `python benchmarks/scenery.py` prints them all.
"""

import ctypes
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from engine import App, Collider, ColumnComponent, Scenery, Terrain, Transform, Vec3, maths, raycast_many
from engine.kernels import members, poses_by_row

SIDE = 256
"""The terrain's width in metres. It has a height for each metre."""
REACH = 50.0
EYE_HEIGHT = 1.5

HEIGHTS_IN_C = """
void stand(long count, double (*position)[3], const float *heights, long cells, double side) {
    double scale = cells / side;
    for (long k = 0; k < count; k++) {
        double x = (position[k][0] + side / 2) * scale, z = (position[k][2] + side / 2) * scale;
        if (!(x >= 0 && x <= cells && z >= 0 && z <= cells)) {
            position[k][1] = __builtin_nan("");
            continue;
        }
        long column = (long)x < cells ? (long)x : cells - 1, row = (long)z < cells ? (long)z : cells - 1;
        const float *near = heights + row * (cells + 1) + column, *far = near + cells + 1;
        x -= column;
        z -= row;
        double at_near = near[0] * (1 - x) + near[1] * x, at_far = far[0] * (1 - x) + far[1] * x;
        position[k][1] = at_near * (1 - z) + at_far * z;
    }
}
"""
"""A bilinear lookup, which is quicker than choosing a triangle with a branch."""


class Lookout(ColumnComponent):
    direction: Vec3 = (0.0, 0.0, -1.0)
    distance: float = 0.0


def look(transform: Transform, lookout: Lookout, scenery: Scenery) -> None:
    lookout.distance = scenery.raycast(transform.position, lookout.direction, REACH)


def stand(transform: Transform, lookout: Lookout, scenery: Scenery) -> None:
    transform.position[1] = scenery.height(transform.position)


def hilly_world(boxes, lookouts):
    """Returns the App, the heights, and the lookouts' places and directions, which are nearly level."""
    app = App()
    world = app.world
    random = np.random.default_rng(1)
    z, x = np.mgrid[: SIDE + 1, : SIDE + 1]
    heights = (6 * np.sin(x / 20) * np.cos(z / 30) + np.sin(x / 7 + z / 5)).astype(np.float32)
    land = world.spawn(Terrain(heights, size=(SIDE, SIDE)))

    def places(count, above):
        points = random.uniform(-SIDE / 2, SIDE / 2, (count, 3))
        points[:, 1] = world.resource(Scenery).height(points) + above
        return points

    origins = places(lookouts, EYE_HEIGHT)
    if boxes:
        world.add(land, Collider())
        rotations = maths.axis_angle((0, 1, 0), random.uniform(0, 2 * np.pi, boxes))
        scales = random.uniform(1, 4, (boxes, 3)) * min(1, (1000 / boxes) ** 0.5)
        poses = Transform.many(position=places(boxes, 1), rotation=rotations, scale=scales)
        world.spawn_many(boxes, poses, Collider("box"))
    angles = random.uniform(0, 2 * np.pi, lookouts)
    directions = np.column_stack([np.cos(angles), random.uniform(-0.1, 0.1, lookouts), np.sin(angles)])
    world.spawn_many(lookouts, Transform.many(position=origins), Lookout.many(direction=directions))
    return app, heights, origins, directions


def least_time(action, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times) * 1000


def least_system_time(app, system, repeats, before_each=lambda: None):
    times = []
    for _ in range(repeats):
        before_each()
        app.step()
        times.append(app.timings[system.__name__])
    return min(times) * 1000


def rays(count=20_000, boxes=1000):
    """Rays of 50 m from eye height, in an `each` system and through `raycast_many`."""
    app, _, origins, directions = hilly_world(boxes, count)
    app.each(look)
    scenery_time = least_system_time(app, look, 20)
    physics_time = least_time(lambda: raycast_many(app.world, origins, directions, REACH), 5)

    found = [lookout.distance for _, (lookout,) in app.world.query(Lookout)]
    expected = raycast_many(app.world, origins, directions, REACH).distance
    assert np.isclose(found, expected, atol=0.01).mean() > 0.999  # Rapier works in float32.
    return {"scenery": scenery_time, "raycast_many": physics_time}


def heights(count=20_000):
    """Standing each of a crowd on a terrain, in an `each` system and in C.

    C also runs as a system, on the column of positions, so that both find the same in the caches.
    """
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "heights.so"
        command = ["gcc", "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
        subprocess.run(command, input=HEIGHTS_IN_C, text=True, check=True)
        in_c = ctypes.CDLL(str(library)).stand
    in_c.argtypes = [ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long, ctypes.c_double]
    c_app, grid, _, _ = hilly_world(0, count)
    first_row = members(c_app.world, Lookout).rows[0]
    positions = poses_by_row(c_app.world).position[first_row : first_row + count]
    arguments = count, positions.ctypes.data, grid.ctypes.data, SIDE, SIDE

    def stand_in_c(world, dt):
        in_c(*arguments)

    c_app.add_system(stand_in_c)
    c_time = least_system_time(c_app, stand_in_c, 200)
    app, _, _, _ = hilly_world(0, count)
    app.each(stand)
    return {"scenery": least_system_time(app, stand, 200), "c": c_time}


def upkeep(boxes=1000):
    """What a system with one entity pays for the scenery, with no change and after one box has moved."""
    app, _, _, _ = hilly_world(boxes, 1)
    app.each(look)
    door = app.world.spawn(Transform(), Collider("box"))

    def move_door():
        app.world.get(door, Transform).position[0] += 0.01

    return {"still": least_system_time(app, look, 30), "moved": least_system_time(app, look, 30, move_door)}


if __name__ == "__main__":
    print("rays", rays())
    print("heights", heights())
    print("upkeep of 1,000", upkeep(1000))
    print("upkeep of 50,000", upkeep(50_000))
