"""The tables of docs/performance.md. Each public method of `Report` measures one, and returns its text."""

import importlib.metadata
import importlib.util
import platform
import re
from pathlib import Path
from typing import NamedTuple

from foxes import FOX
from processes import in_turns

SECTIONS = [
    "machine",
    "small",
    "frames",
    "parts",
    "resting",
    "gymnasium",
    "compiled",
    "rules",
    "large",
    "animation",
    "cliffs",
    "smoothness",
    "features",
    "snapshots",
    "online",
]
OTHER_PEERS = ["esper", "ursina"] if importlib.util.find_spec("ursina") else ["esper"]
SAMPLES = [
    "matrices",
    "freelook",
    "target",
    "pipeline",
    "flight",
    "rally",
    "siege",
    "crypt",
    "crowd",
    "flock",
    "colony",
    "swarm",
]


class Comparison(NamedTuple):
    """A case that measures both its own time and the time that it is held against."""

    workload: str
    case: str
    what: str
    against: str
    most: float
    """The most that their ratio may be."""
    unit: str = "ms"


SMALL = [
    ("yard tick", "a tick of the yard", 4),
    ("yard frame", "a frame of the yard, with its tick", 0.4),
    ("quarter frame", "the same at a quarter of the size", 1),
]
"""A case, its description, and the most that its time may be as a multiple of Panda3D's."""
LARGE = [
    ("script, through each", 100_000, 100),
    ("orbits", 10_000, 50),
    ("orbits", 100_000, 100),
    ("orbits, lived in", 100_000, 120),
    ("frame", 10_000, 4),
    ("frame", 100_000, 8),
    ("churn", 100_000, 15),
    ("churn, in bulk", 100_000, 40),
    ("script", 10_000, 1 / 1.5),
    ("columns", 100_000, 50),
    ("launch", 100, 1 / 1.25),
]
"""A workload, its entities, and the least that our speed may be as a multiple of Panda3D's."""
COMPILED = [
    Comparison("compiled", "fall", "`fall`, 100,000, lived in", "plain C", 2),
    Comparison("compiled", "flock", "`flock`, 100,000, index included", "plain C on a sorted grid", 1),
    Comparison("compiled", "million", "`flock`, 1,000,000", "at 100,000", 13),
    Comparison("compiled", "few", "`fall`, 10", "a plain loop over a query", 1, "µs"),
    Comparison("compiled", "few_neighbours", "`flock`, 10, index included", "the target", 1, "µs"),
    Comparison("compiled", "launch", "launch with ten cached systems", "with none", 1.2),
    Comparison("compiled", "first", "the first `ecliptic run siege` after an install", "a later one", 2),
    Comparison("compiled", "call", "calling an empty kernel with eight arrays", "the target", 1, "µs"),
    Comparison("compiled", "compiling", "compiling one system", "the target", 1),
]
RULES = [
    Comparison("rules", "colony", "a tick of `colony`, 20,000 ants", "its rules in C", 1.5),
    Comparison("rules", "colony_rules", "only the rules in that tick", "its rules in C", 1.5),
    Comparison("rules", "sums", "20,000 sums into a grid", "C", 3),
    Comparison("rules", "spawns", "1,000 spawns", "`spawn_many`", 1.5),
    Comparison("rules", "events", "1,000 events", "`world.emit` in a loop", 1),
    Comparison("rules", "rays", "20,000 `Scenery` rays among 1,000 boxes on terrain", "`raycast_many`", 0.1),
    Comparison("rules", "heights", "20,000 `Scenery` heights", "a bilinear lookup in C", 1.5),
]
CLIFFS = [
    Comparison("cliff", "columns", "`columns` and a tick, 100,000, lived in", "a fresh world", 2),
    Comparison("cliff", "query", "a loop over 20,000, after an unrelated spawn", "with no spawn", 1.2),
    Comparison("cliff", "emptied", "a tick of one entity, after 300,000 came and went", "a fresh world", 1.5),
    Comparison("cliff", "growth", "the worst tick while growing to 200,000", "the median at that size", 3),
    Comparison("cliff", "spawn_many", "`spawn_many` of 100,000", "one call each", 1 / 15),
    Comparison("cliff", "despawn_many", "`despawn_many` of them, and a tick", "spawning each", 1 / 15),
    Comparison("cliff", "esper", "`esper.create_entity`, then a World call, among 100,000", "among 100", 2),
    Comparison("cliff", "memory", "memory for each of 500,000 with Mesh and Orbit", "the target", 1, "KB"),
    Comparison("cliff", "rare", "RigidBody and Emitter on 1,000 of 100,000", "the target", 1, "MB"),
]
FEATURES = [
    Comparison("physics", "still", "50,000 still colliders, outside Rapier's step", "with no colliders", 1.5),
    Comparison("physics", "1000", "a tick of 1,000 awake bodies", "Rapier stepping and reading poses", 1.3),
    Comparison("physics", "10000", "10,000 of them", "the same", 1.3),
    Comparison("navigation", "tick", "a tick of 5,000 Agents in a town", "`flock` of 5,000 in plain C", 5),
    Comparison("navigation", "new_goals", "the worst tick after all get a new goal", "the median before", 3),
    Comparison("navigation", "bake", "baking 200 m square with 1,000 obstacles", "the target", 1),
    Comparison("navigation", "placing", "placing one more", "the whole bake", 1 / 50),
    Comparison("drawing", "lamps", "256 lamps that each reach a twentieth of a room", "16 that fill it", 2),
    Comparison("editing", "1", "the editor dragging one entity among 10,000", "drawing it", 1.5),
    Comparison("editing", "100", "dragging 100 of them", "the same", 1.5),
]
PARTS = [
    ("small", "level cells edit", "changing one of 50,000 Tiles cells, with a tick and a picture"),
    ("small", "level solid edit", "the same with a Collider"),
    ("small", "further car", "each further car, in a tick"),
    ("small", "terrain edit", "changing one cell of a terrain of 513 × 513, in a tick and its picture"),
    ("small", "yard rollback", "a restore and 8 ticks, each with a snapshot, in the yard"),
    ("small", "rally rollback", "the same in `rally`"),
    ("physics", "characters", "a tick of 1,000 walking Characters"),
    ("physics", "sleeping", "a tick of 1,000 sleeping bodies"),
    ("physics", "ray", "one ray among 20,000 colliders, from a frame system"),
    ("shell", "labels", "a frame with 1,000 labels that follow entities"),
    ("shell", "bars", "a frame with 20,000 bars that do"),
    ("shell", "sizes", "a frame with text in 30 sizes"),
    ("shell", "slots", "what a screen with 500 slots, in one `ui.slots`, adds to a frame's CPU time"),
    ("shell", "paused_slots", "the same for a screen that pauses"),
    ("shell", "slot_buttons", "the same with 500 calls of `ui.button` in place of `ui.slots`"),
    ("shell", "paused_slot_buttons", "and those in a screen that pauses"),
    ("shell", "sounds", "the mixer's share of a frame with 1,000 Sounds, most out of earshot"),
    ("drawing", "materials", "a frame with 1,000 moving cubes, each with a material of its own"),
    ("drawing", "particles", "a frame with 3,400 mingled particles of two textures"),
    ("loading", 1000, "loading a scene file of 1,000 entities"),
    ("loading", 10_000, "the same with 10,000"),
]


def table(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def ms(result):
    return f"{number(result['ms'])} ms"


def times(ratio):
    return f"{number(ratio)}×"


def verdict(is_met):
    return "yes" if is_met else "**no**"


class Report:
    def __init__(self, rounds):
        self.rounds = rounds
        self.speeds = {}
        """For the plot: our speed as a multiple of Panda3D's, and the target for it, by label."""

    def machine(self):
        processors = Path("/proc/cpuinfo").read_text()
        model = re.search(r"model name\s*: (.*)", processors)
        names = ["numpy", "llvmlite", "moderngl", "rapier3d", "panda3d", "pybullet", *OTHER_PEERS]
        versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)
        cores = processors.count("processor\t")
        return (
            f"Measured on {cores} cores of an {model[1] if model else platform.machine()}, "
            f"with Python {platform.python_version()}, {versions}."
        )

    def small(self):
        rows = []
        calls = {}
        for case, what, most in SMALL:
            ours, peer = self._beside("panda3d", "small", case)
            ratio = ours["ms"] / peer["ms"]
            rows.append([what, ms(ours), ms(peer), times(ratio), times(most), verdict(ratio <= most)])
            calls[case] = ours["calls"]
            self.speeds[case] = 1 / ratio, 1 / most
        (empty,) = in_turns(1, ("ecliptic", "small", "empty tick"))
        for what, count, most in (
            ("Python calls in a frame of the yard", calls["yard frame"], 2000),
            ("Python calls in an empty tick", empty["calls"], 50),
        ):
            rows.append([what, number(count), "", "", number(most), verdict(count <= most)])
        rows += self._level_rows()
        return table(["", "Ecliptic", "Panda3D with Bullet", "ratio", "at most", "met"], rows)

    def _level_rows(self):
        rows = []
        for what, most in (("tick", 1.2), ("frame", 2)):
            jobs = (("ecliptic", "small", f"level {level} {what}") for level in ("none", "cells", "solid"))
            empty, *levels = in_turns(self.rounds, *jobs)
            for cells, result in zip(("Tiles cells", "solid Tiles cells"), levels, strict=True):
                ratio = result["ms"] / empty["ms"]
                label = f"a {what} with 50,000 {cells}, to an empty world's"
                rows.append([label, ms(result), "", times(ratio), times(most), verdict(ratio <= most)])
        return rows

    def frames(self):
        labels = {name: f"`{name}`" for name in SAMPLES}
        labels |= {"torches": "the yard with ten shadowed torches", "driving": "the driving game"}
        results = self._alone("small", [f"{name} frame" for name in labels])
        rows = [
            [label, ms(result), number(result["calls"]), number(result["draws"])]
            for label, result in zip(labels.values(), results, strict=True)
        ]
        return table(["game", "a frame with its tick", "Python calls", "draw calls"], rows)

    def online(self):
        offline, *machines = self._alone("online", ["offline", "host", "guest"])

        def frame_times(result):
            return [f"{number(result[name])} ms" for name in ("ms", "p99", "worst")]

        rows = [["alone, offline", *frame_times(offline), *[""] * 6]]
        for label, result in zip(("the host", "the guest"), machines, strict=True):
            ratio = result["worst"] / offline["ms"]
            traffic = result["sent"], result["received"]
            rows.append(
                [
                    label,
                    *frame_times(result),
                    times(ratio),
                    verdict(ratio <= 3),
                    number(result["corrections"]),
                    f"{number(result['delay'])} ticks",
                    " and ".join(map(number, traffic)),
                    verdict(max(traffic) <= 8000),
                ]
            )
        frames = ["median frame", "99th percentile", "worst", "worst to the median offline", "at most 3×"]
        line = ["rollbacks a second", "input delay", "bytes a second, out and in", "at most 8,000"]
        return table(["`rally`", *frames, *line], rows)

    def parts(self):
        results = in_turns(self.rounds, *(("ecliptic", workload, case) for workload, case, _ in PARTS))
        return table(["", "time"], [[what, ms(r)] for (_, _, what), r in zip(PARTS, results, strict=True)])

    def resting(self):
        labels = {"editor": "an idle editor", "siege": "`siege`, paused behind its title screen"}
        results = in_turns(1, *(("ecliptic", "resting", case) for case in labels))
        rows = [[label, f"{r['percent']:.1f}%"] for label, r in zip(labels.values(), results, strict=True)]
        return table(["", "share of one core"], rows)

    def gymnasium(self):
        rows = []
        for case, what, least in (("step", "one arena", 0.1), ("pixels", "with a picture of 64 × 64", None)):
            ours, peer = (r["steps_a_second"] for r in self._beside("pybullet", "small", f"gymnasium {case}"))
            target = [times(least), verdict(ours / peer >= least)] if least else ["", ""]
            rows.append([what, number(ours), number(peer), times(ours / peer), *target])
        (arenas,) = self._alone("small", ["gymnasium arenas"])
        rows.append(["256 arenas in one world", number(arenas["steps_a_second"]), "", "", "", ""])
        return table(["steps a second", "Ecliptic", "PyBullet", "ratio", "at least", "met"], rows)

    def compiled(self):
        return self._comparisons(COMPILED)

    def rules(self):
        return self._comparisons(RULES)

    def large(self):
        rows = []
        for workload, count, least in LARGE:
            rows += self._large_rows(workload, count, least)
        rows += [self._static_row(), self._memory_row()]
        header = [
            "workload",
            "entities",
            "Ecliptic",
            "Panda3D",
            "others",
            "Panda3D ÷ Ecliptic",
            "target",
            "met",
        ]
        return table(header, rows)

    def animation(self):
        if not FOX.exists():
            return "Set `FOX` to measure this."
        rows = []
        for case, what, least in (
            ("pose", "advance and pose every joint", 15),
            ("frame", "with the frame", 1.25),
        ):
            ours, peer = self._beside("panda3d", "foxes", case)
            ratio = peer["ms"] / ours["ms"]
            rows.append([what, ms(ours), ms(peer), times(ratio), times(least), verdict(ratio >= least)])
            self.speeds[f"1,000 foxes, {case}"] = ratio, least
        header = ["1,000 running foxes", "Ecliptic", "Panda3D", "Panda3D ÷ Ecliptic", "target", "met"]
        return f"{table(header, rows)}\n\n{self._foxes_on_hills()}"

    def _foxes_on_hills(self):
        most = 3
        rows = []
        for case, what in (("pose", "advance and pose every joint"), ("frame", "with the frame")):
            planted, plain = self._alone("foxes", [f"{case} with feet", f"{case} on hills"])
            ratio = planted["ms"] / plain["ms"]
            rows.append([what, ms(planted), ms(plain), times(ratio), times(most), verdict(ratio <= most)])
            self.speeds[f"1,000 foxes with FeetOnGround, {case}"] = 1 / ratio, 1 / most
        return table(
            ["1,000 foxes on hills", "with FeetOnGround", "without", "ratio", "at most", "met"], rows
        )

    def cliffs(self):
        return self._comparisons(CLIFFS)

    def smoothness(self):
        columns = {
            "ms": "median tick, ms",
            "p99": "99th percentile",
            "worst": "worst",
            "worst_gc": "longest garbage collection",
            "first_mb": "MB after 1,000 ticks",
            "last_mb": "after 10,000",
        }
        return self._figures("entities", "smoothness", [100_000], columns)

    def features(self):
        return self._comparisons(FEATURES)

    def snapshots(self):
        of_snapshots = {
            "take": "a snapshot, ms",
            "restore": "restore, ms",
            "mb": "size, MB",
            "save": "save, ms",
            "load": "load, ms",
            "file_mb": "file, MB",
        }
        of_history = {
            "mb": "most memory gained, MB",
            "ticks": "ticks kept",
            "ms": "a tick, ms",
            "snapshot": "one with a snapshot",
        }
        snapshots = self._figures("entities", "snapshots", [1000, 100_000], of_snapshots)
        kinds = ["columns", "plain", "physics", "terrain"]
        history = self._figures("a history of 8 MB", "history", kinds, of_history)
        return f"{snapshots}\n\n{history}"

    def _alone(self, workload, cases):
        return in_turns(self.rounds, *(("ecliptic", workload, case) for case in cases))

    def _beside(self, peer, workload, case):
        ours, theirs = in_turns(self.rounds, ("ecliptic", workload, case), (peer, workload, case))
        require_same_pictures(ours, theirs)
        return ours, theirs

    def _figures(self, title, workload, cases, columns):
        results = in_turns(1, *(("ecliptic", workload, case) for case in cases))
        rows = []
        for case, result in zip(cases, results, strict=True):
            label = f"{case:,}" if isinstance(case, int) else case
            rows.append([label, *(number(result[name]) for name in columns)])
        return table([title, *columns.values()], rows)

    def _comparisons(self, comparisons):
        results = in_turns(self.rounds, *(("ecliptic", each.workload, each.case) for each in comparisons))
        rows = []
        for each, result in zip(comparisons, results, strict=True):
            ratio = result["measured"] / result["against"]
            measured = f"{number(result['measured'])} {each.unit}"
            against = f"{number(result['against'])} {each.unit}, {each.against}"
            limit = f"{each.most:.2g}×"
            rows.append([each.what, measured, against, times(ratio), limit, verdict(ratio <= each.most)])
        return table(["", "Ecliptic", "against", "ratio", "at most", "met"], rows)

    def _large_rows(self, workload, count, least):
        others = OTHER_PEERS if workload in ("orbits", "script") and count == 10_000 else []
        jobs = [(side, workload, count) for side in ("ecliptic", "panda3d", *others)]
        has_million = (workload, count) == ("orbits", 100_000)
        if has_million:
            jobs.append(("ecliptic", workload, 10 * count))
        ours, peer, *rest = in_turns(self.rounds, *jobs)
        require_same_pictures(ours, peer)
        ratio = peer["ms"] / ours["ms"]
        self.speeds[f"{workload}, {count:,}"] = ratio, least
        of_others = "; ".join(f"{name}: {ms(result)}" for name, result in zip(others, rest, strict=False))
        judgement = [times(ratio), times(round(least, 2)), verdict(ratio >= least)]
        rows = [[workload, f"{count:,}", ms(ours), ms(peer), of_others, *judgement]]
        if has_million:
            growth = rest[-1]["ms"] / ours["ms"]
            target = f"at most 13× the row above: {growth:.1f}×"
            rows.append(
                [workload, f"{10 * count:,}", ms(rest[-1]), "", "", "", target, verdict(growth <= 13)]
            )
        return rows

    def _static_row(self):
        jobs = ("ecliptic", "static"), ("panda3d", "static"), ("ecliptic", "static cost")
        ours, peer, cost = in_turns(self.rounds, *((*job, 100_000) for job in jobs))
        require_same_pictures(ours, peer)
        share = cost["ms"] / peer["ms"]
        target = f"our CPU cost under 1% of Panda3D's frame: {ms(cost)}, {share:.2%}"
        ratio = peer["ms"] / ours["ms"]
        return ["static", "100,000", ms(ours), ms(peer), "", times(ratio), target, verdict(share < 0.01)]

    def _memory_row(self):
        ours, peer = (
            r["kb"] for r in in_turns(1, *((side, "memory", 100_000) for side in ("ecliptic", "panda3d")))
        )
        sizes = [f"{number(size)} KB each" for size in (ours, peer)]
        return ["memory", "100,000", *sizes, "", times(peer / ours), "1.25 KB", verdict(ours <= 1.25)]


def require_same_pictures(ours, peer):
    if "coverage" in ours:
        assert 0.8 < ours["coverage"] / peer["coverage"] < 1.25, "the pictures differ"
