"""Running measure.py, each measurement in a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

MEASURE = Path(__file__).with_name("measure.py")
DISPLAY = ["xvfb-run", "--auto-servernum", "--server-args", "-screen 0 1400x900x24"]


def is_cpu_cost(workload, case):
    """Whether it is run with a display, and with a driver that draws nothing."""
    if workload == "small":
        return case.endswith("frame") or case == "terrain edit"
    return workload in ("shell", "drawing", "static cost", "online") and case not in ("lamps", "sounds")


def measure(side, workload, case):
    """The figures that measure.py prints."""
    argument = time.time() if workload == "launch" else case
    command = [sys.executable, MEASURE, side, workload, str(argument)]
    variables = dict(os.environ)
    if is_cpu_cost(workload, case):
        variables["GALLIUM_NOOP"] = "1"
    if is_cpu_cost(workload, case) or workload in ("editing", "resting"):
        command = DISPLAY + command
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    if done.returncode:
        sys.exit(f"{side} failed at {workload}, {case}:\n{done.stdout}{done.stderr}")
    figures = [line for line in done.stdout.splitlines() if line.startswith("{")][-1]
    print(side, workload, case, figures, file=sys.stderr)
    return json.loads(figures)


def in_turns(rounds, *jobs):
    """The median of each figure over some rounds, so that a noisy minute falls on every side alike."""
    runs_by_job = zip(*([measure(*job) for job in jobs] for _ in range(rounds)), strict=True)
    return [{name: median(run[name] for run in runs) for name in runs[0]} for runs in runs_by_job]
