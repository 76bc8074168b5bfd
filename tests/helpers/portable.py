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
    "colony": ["--count", 1000],
    "crowd": ["--count", 100],
}
"""Each sample, with its options."""
ON_LINUX = "ECLIPTIC_CHECKSUMS_ON_LINUX"
"""The variable in which scripts/under_wine.py passes their checksums from Linux to Wine."""
_SCRIPT = """
    hold = [
      { ticks = [5, 200], keys = ["w", "a", "e", "up", "mouse right"], mouse = [7, -3] },
      { ticks = [90, 120], keys = ["left", "space", "p", "k"] },
    ]
    """


def checksum(sample, **environment):
    """Of a sample's state after four seconds of scripted input, in a process with these variables."""
    options = ["--ticks", 240, "--input", write("keys.toml", _SCRIPT), *SAMPLES[sample]]
    return re.search(r"checksum (\w+)", ecliptic("run", sample, *options, **environment).stdout)[1]
