"""Runs every benchmark, each side in turn and in its own process, and writes the tables and the plot.

    python benchmarks/run.py [--only orbits,frame] [--rounds 3] [--write]

Without --write, results go to out/. With it, they replace those in docs/.
"""

import argparse
import compileall
import importlib.metadata
import importlib.util
import json
import platform
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from foxes import FOX
from plot import draw_plot

HERE = Path(__file__).parent
# Workload, entities, and the least multiple of Panda3D's speed that is the target.
COMPARED = [
    ("script, through each", 100_000, 100),
    ("orbits", 10_000, 50),
    ("orbits", 100_000, 100),
    ("orbits, lived in", 100_000, 100),
    ("frame", 10_000, 4),
    ("frame", 100_000, 8),
    ("static", 100_000, None),
    ("churn", 100_000, 15),
    ("churn, in bulk", 100_000, 40),
    ("script", 10_000, 1 / 1.5),
    ("columns", 100_000, 50),
    ("memory", 100_000, None),
    ("launch", 100, 1 / 1.25),
]
OTHERS = ["esper", "ursina"] if importlib.util.find_spec("ursina") else ["esper"]


def measure(side, workload, count):
    """Run measure.py in a process of its own, and return the figures that it prints."""
    argument = time.time() if workload == "launch" else count
    display = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24"] if workload == "editing" else []
    command = [*display, sys.executable, HERE / "measure.py", side, workload, str(argument)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{side} failed at {workload}:\n{done.stderr}")
    print(side, workload, count, done.stdout.splitlines()[-1], file=sys.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def in_turns(rounds, *jobs):
    """The median of each figure over some rounds, so that a noisy minute falls on every side alike."""
    results = zip(*([measure(*job) for job in jobs] for _ in range(rounds)), strict=True)
    return [
        {key: median(run[key] for run in runs) if key != "renderer" else runs[0][key] for key in runs[0]}
        for runs in results
    ]


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def compare(chosen, rounds):
    rows = []
    ratios = {}
    for workload, count, target in COMPARED:
        if not chosen(workload.partition(",")[0]):
            continue
        sides = ["ecliptic", "panda3d"]
        if workload in ("orbits", "script") and count == 10_000:
            sides += OTHERS
        million = [("ecliptic", workload, 10 * count)] if (workload, count) == ("orbits", 100_000) else []
        results = in_turns(
            1 if workload == "memory" else rounds, *((side, workload, count) for side in sides), *million
        )
        ours, peer = results[:2]
        unit = "kb" if workload == "memory" else "ms"
        assert "coverage" not in ours or 0.8 < ours["coverage"] / peer["coverage"] < 1.25, (
            "the pictures differ"
        )
        ratio = peer[unit] / ours[unit]
        if workload == "static":
            share = ours["outside_ms"] / peer["ms"]
            goal = f"our CPU work under 1% of Panda3D's frame: {number(ours['outside_ms'])} ms, {share:.2%}"
            met = share < 0.01
        elif target:
            goal = f"{target:.2g}×" if target < 1 else f"{target}×"
            met = ratio >= target
        else:
            goal = "1.25 KB"
            met = ours[unit] <= 1.25
        cells = {
            side: f"{number(r[unit])} {'KB each' if unit == 'kb' else unit}"
            for side, r in zip(sides, results, strict=False)
        }
        figures = [cells.get(side, "") for side in ("ecliptic", "panda3d", "ursina", "esper")]
        rows.append([workload, f"{count:,}", *figures, f"{number(ratio)}×", goal, "yes" if met else "**no**"])
        if unit == "ms":
            ratios[f"{workload}, {count:,}"] = (ratio, target)
        if million:
            growth = results[-1]["ms"] / ours["ms"]
            goal = f"at most 13× the row above: {growth:.1f}×"
            rows.append(
                [
                    workload,
                    f"{10 * count:,}",
                    f"{number(results[-1]['ms'])} ms",
                    *[""] * 4,
                    goal,
                    "yes" if growth <= 13 else "**no**",
                ]
            )
    header = [
        "workload",
        "entities",
        "Ecliptic",
        "Panda3D",
        "Ursina",
        "esper + pyrr",
        "Panda3D ÷ Ecliptic",
        "target",
        "met",
    ]
    return table(header, rows), ratios


def alone(workload, cases, columns, rounds=1):
    results = in_turns(rounds, *(("ecliptic", workload, case) for case in cases))
    cells = [[number(r[key]) if key != "renderer" else r[key] for key in columns] for r in results]
    return table(
        [workload, *columns.values()],
        [
            [f"{case:,}" if isinstance(case, int) else case, *row]
            for case, row in zip(cases, cells, strict=True)
        ],
    )


ALONE = {
    "smoothness": (
        [100_000],
        {
            "ms": "median tick, ms",
            "p99": "99th percentile",
            "worst": "worst",
            "worst_gc": "longest garbage collection",
            "first_mb": "MB after 1,000 ticks",
            "last_mb": "after 10,000",
        },
    ),
    "sample": (
        ["matrices", "flight"],
        {
            "tick": "tick, ms",
            "outside_ms": "frame outside the driver, ms",
            "ms": "whole frame at 1280×720, low quality, ms",
            "renderer": "renderer",
        },
        3,
    ),
    "snapshots": (
        [1000, 100_000],
        {
            "take": "take, ms",
            "restore": "restore, ms",
            "mb": "size, MB",
            "save": "save, ms",
            "load": "load, ms",
            "file_mb": "file, MB",
        },
    ),
    "history": (
        ["columns", "plain", "physics", "terrain"],
        {
            "mb": "most memory gained, MB, on a budget of 8",
            "ticks": "ticks kept",
            "ms": "a tick, ms",
            "snapshot": "one with a snapshot",
        },
    ),
    "shell": (["labels", "bars", "sizes", "sounds"], {"ms": "a frame outside the driver, ms"}, 3),
    "drawing": (["materials", "particles"], {"ms": "a frame outside the driver, ms"}, 3),
    "physics": (["sleeping", "ray", "characters"], {"ms": "a tick, or the ray, ms"}, 3),
    "loading": ([1000, 10_000], {"ms": "load a scene file, ms"}, 3),
}


# What is measured, what it is held against, the unit, and the most that their ratio may be.
CLIFFS = {
    "columns": ("`columns` and a tick, 100,000, lived in", "a fresh world", "ms", 2),
    "query": ("a loop over a query of 20,000, after an unrelated spawn", "with no spawn", "ms", 1.2),
    "emptied": ("a tick of one entity, after 300,000 came and went", "a fresh world", "ms", 1.5),
    "growth": ("the worst tick while growing to 200,000, 1,000 a tick", "the median at that size", "ms", 3),
    "spawn_many": ("`spawn_many` of 100,000 with three column components", "one call each", "ms", 1 / 15),
    "despawn_many": (
        "`despawn_many` of the same, and the next tick",
        "spawning them one call each",
        "ms",
        1 / 15,
    ),
    "esper": ("`esper.create_entity`, then a World call, among 100,000", "among 100", "ms", 2),
    "memory": ("memory for each of 500,000 with Mesh and Orbit", "the target", "KB", 1),
    "rare": ("memory for RigidBody and Emitter on every 100th of 100,000", "the target", "MB", 1),
}


COMPILED = {
    "fall": ("`fall`, 100,000, lived in: the system's own time", "plain C", "ms", 2),
    "flock": ("`flock`, 100,000: the system's own time, index included", "plain C on a sorted grid", "ms", 1),
    "million": ("`flock`, 1,000,000", "at 100,000", "ms", 13),
    "few": ("`fall`, 10: the fixed cost of a system", "a plain loop over a query", "µs", 1),
    "few_neighbours": ("`flock`, 10, index included", "the target", "µs", 1),
    "launch": ("launch with ten cached systems", "with none", "ms", 1.2),
    "first": ("the first `ecliptic run siege` after an install", "a later one", "ms", 2),
    "call": ("calling an empty kernel with eight arrays", "the target", "µs", 1),
    "compiling": ("compiling one system", "the target", "ms", 1),
}


LAMPS = {"lamps": ("256 that each reach a twentieth of a room", "16 that reach all of it", "ms", 2)}


NAVIGATION = {
    "tick": ("a tick of 5,000 Agents crossing a town", "`flock` of 5,000 in plain C", "ms", 5),
    "new_goals": (
        "the worst tick after all get a new goal, shared or each its own",
        "the median before",
        "ms",
        3,
    ),
    "bake": ("baking 200 m square with 1,000 obstacles", "the target", "ms", 1),
    "placing": ("placing one more", "the whole bake", "ms", 1 / 50),
}
PHYSICS = {
    "still": (
        "50,000 still colliders and one body, outside Rapier's step",
        "those entities with none",
        "ms",
        1.5,
    ),
    "1000": ("a tick of 1,000 awake bodies", "Rapier stepping and reading poses", "ms", 1.3),
    "10000": ("10,000", "the same", "ms", 1.3),
}
EDITING = {
    "1": ("a frame of dragging one entity among 10,000", "drawing it", "ms", 1.5),
    "100": ("dragging 100 of them", "the same", "ms", 1.5),
}
HELD_AGAINST = {
    "cliffs": ("in a world that is played in", "cliff", CLIFFS),
    "drawing": ("a frame with lamps", "drawing", LAMPS),
    "physics": ("physics", "physics", PHYSICS),
    "navigation": ("navigation", "navigation", NAVIGATION),
    "editing": ("the editor", "editing", EDITING),
}


def held_against(title, workload, cases, rounds):
    results = in_turns(rounds, *(("ecliptic", workload, name) for name in cases))
    rows = []
    for (what, against, unit, most), result in zip(cases.values(), results, strict=True):
        ratio = result["measured"] / result["against"]
        figures = f"{number(result['measured'])} {unit}", f"{number(result['against'])} {unit}, {against}"
        rows.append([what, *figures, f"{ratio:.2g}×", f"{most:.2g}×", "yes" if ratio <= most else "**no**"])
    return table([title, "Ecliptic", "against", "ratio", "at most", "met"], rows)


def animation(rounds):
    rows = []
    for case, what, target in (
        ("pose", "advance and pose every joint", 15),
        ("frame", "with the frame", 1.25),
    ):
        ours, peer = in_turns(rounds, ("ecliptic", "foxes", case), ("panda3d", "foxes", case))
        assert case == "pose" or 0.8 < ours["coverage"] / peer["coverage"] < 1.25, "the pictures differ"
        cells = [
            f"{number(r['ms'])} ms" + f", draw calls: {r.get('draws')}" * ("draws" in r) for r in (ours, peer)
        ]
        ratio = peer["ms"] / ours["ms"]
        rows.append([what, *cells, f"{number(ratio)}×", f"{target}×", "yes" if ratio >= target else "**no**"])
    return table(["1,000 running foxes", "Ecliptic", "Panda3D", "Panda3D ÷ Ecliptic", "target", "met"], rows)


def machine():
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    names = ["numpy", "llvmlite", "esper", "moderngl", "panda3d", *OTHERS[1:]]
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)
    cores = Path("/proc/cpuinfo").read_text().count("processor\t")
    return (
        f"Measured on {cores} cores of an {cpu[1] if cpu else platform.machine()}, "
        f"with Python {platform.python_version()}, {versions}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="workloads, with commas between")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.write and options.only:
        parser.error("--write takes a whole run")

    def chosen(name):
        return not options.only or name in options.only.split(",")

    for package in ("engine", "game"):  # as in any installed library, even if Python is told not to write it
        compileall.compile_dir(HERE.parent / package, quiet=1)
    measure("ecliptic", "launch", 0)  # fills the driver's cache of shaders
    compared, ratios = compare(chosen, options.rounds)
    text = "\n\n".join(
        [
            machine(),
            *(
                [held_against("your own systems", "compiled", COMPILED, options.rounds)]
                if chosen("compiled")
                else []
            ),
            compared,
            *([animation(options.rounds)] if chosen("animation") and FOX.exists() else []),
            *(held_against(*spec, options.rounds) for name, spec in HELD_AGAINST.items() if chosen(name)),
            *(alone(name, *spec) for name, spec in ALONE.items() if chosen(name)),
        ]
    )
    folder = HERE.parent / ("docs" if options.write else "out")
    (folder / "images").mkdir(parents=True, exist_ok=True)
    draw_plot(ratios, folder / "images/performance.png")
    page = folder / "performance.md"
    marks = ("<!-- results -->", "<!-- end of results -->")
    old = page.read_text() if options.write else "".join(marks)
    page.write_text(f"{old.partition(marks[0])[0]}{marks[0]}\n{text}\n{marks[1]}{old.partition(marks[1])[2]}")
    print(text)


if __name__ == "__main__":
    main()
