"""The samples whose state must be the same on every machine: those that move nothing with Rapier."""

import re

from support import ecliptic, write

SAMPLES = {
    "matrices": [],
    "freelook": [],
    "target": [],
    "pipeline": [],
    "swarm": [],
    "flock": ["--count", 2000],
    "crowd": ["--count", 100],
}
ON_LINUX = "ECLIPTIC_CHECKSUMS_ON_LINUX"
"""The variable in which scripts/under_wine.py passes them on."""
_SCRIPT = """
    hold = [
      { ticks = [5, 200], keys = ["w", "a", "e", "up", "mouse right"], mouse = [7, -3] },
      { ticks = [90, 120], keys = ["left", "space", "p", "k"] },
    ]
    """


def checksum(sample, **environment):
    options = ["--ticks", 240, "--input", write("keys.toml", _SCRIPT), *SAMPLES[sample]]
    return re.search(r"checksum (\w+)", ecliptic("run", sample, *options, **environment).stdout)[1]
