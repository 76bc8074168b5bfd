"""One measurement in a process of its own: `measure.py SIDE WORKLOAD COUNT`. It prints a line of JSON."""

import gc
import importlib
import json
import os
import sys
import tempfile
import time
from pathlib import Path

import forest as scenes
import numpy as np
from timing import resident, timed


def compare(module, workload, count):
    """Time a workload, and check that the side really did it."""
    side = module.Side(workload, count)
    times = timed(side.iterate)
    error = np.abs(side.positions() - scenes.expected(workload, count, len(times) + 2, module.TURNING)).max()
    assert error < 0.02, f"it ended {error} m from where it should"
    result = {"ms": float(np.median(times))}
    if workload in ("frame", "static"):
        result["coverage"] = float((side.pixels().max(axis=2) > 0).mean())
    return result


def static_cost(module, count):
    """The CPU cost of a frame in which nothing moves."""
    from rounds import WINDOW, FrameClock, time_frames

    clock = FrameClock()
    return time_frames(module.Side("static", count, now=clock, size=WINDOW).app, clock)


def memory(module, count):
    """Kilobytes for each entity."""
    module.Side("orbits", 100).iterate()
    before = resident()
    side = module.Side("orbits", count)
    side.iterate()
    return {"kb": (resident() - before) / count / 1000}


def smoothness(module, count):
    """The spread of tick times, the longest pause for garbage, and memory's growth over 10,000 ticks."""
    side = module.Side("churn", count)
    timed(side.iterate, 0, 500)  # until every entity has been replaced a few times
    pause = {"longest": 0.0}

    def watch(phase, info):
        pause[phase] = time.perf_counter()
        if phase == "stop":
            pause["longest"] = max(pause["longest"], pause["stop"] - pause["start"])

    gc.callbacks.append(watch)
    times = []
    sizes = []
    for _ in range(10):
        times += timed(side.iterate, 0, 1000)
        sizes.append(resident())
    percentiles = dict(zip(("ms", "p99", "worst"), np.percentile(times, (50, 99, 100)).tolist(), strict=True))
    return percentiles | {
        "worst_gc": pause["longest"] * 1000,
        "first_mb": sizes[0] / 1e6,
        "last_mb": sizes[-1] / 1e6,
    }


def snapshots(module, count):
    app = module.Side("orbits", count).app
    app.step()
    saved = app.snapshot()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.save")
        actions = {
            "take": app.snapshot,
            "restore": lambda: app.restore(saved),
            "save": lambda: app.save_game(path),
            "load": lambda: app.load_game(path),
        }
        result = {name: float(np.median(timed(action, 0.5, 3))) for name, action in actions.items()}
        return result | {"mb": saved.nbytes / 1e6, "file_mb": path.stat().st_size / 1e6}


def loading(module, count):
    app = module.Side("frame", count).app
    with tempfile.TemporaryDirectory() as folder:
        app.save_scene(Path(folder, "forest.toml"))
        return {
            "ms": float(np.median(timed(lambda: module.App().load_scene(Path(folder, "forest.toml")), 1, 3)))
        }


def main(side, workload, count):
    if workload.startswith("static") or workload == "rules":  # on one thread, time passed is work done
        os.environ["ECLIPTIC_THREADS"] = "1"
    if workload == "foxes":
        return importlib.import_module("foxes").foxes(side, count)
    if workload == "small":
        return importlib.import_module("small").small(side, count)
    if workload == "online":
        return importlib.import_module("online").online(count)
    module = importlib.import_module(f"with_{side}")
    if workload == "cliff":
        return importlib.import_module("cliffs").CLIFFS[count]()
    if workload == "compiled":
        return importlib.import_module("compiled").COMPILED[count]()
    if workload in ("history", "shell", "drawing", "physics", "navigation", "editing", "resting", "rules"):
        return getattr(importlib.import_module(workload), workload)(count)
    if workload == "launch":
        module.Side("static", 100).iterate()
        return {"ms": (time.time() - float(count)) * 1000}
    if workload in ("memory", "smoothness", "snapshots", "loading", "static cost"):
        return globals()[workload.replace(" ", "_")](module, int(count))
    return compare(module, workload, int(count))


if __name__ == "__main__":
    print("\n" + json.dumps(main(*sys.argv[1:])), flush=True)
    os._exit(0)  # taking 100,000 scene nodes apart takes longer than the measurement
