"""Run the fuzzers, each in a process of its own: `python scripts/fuzz --help`."""

import argparse
import gc
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import FunctionType

TARGETS = ("state", "packets", "transport")
MEMORY_MB = 2048
HANG_SECONDS = 20
LONGEST_INPUT = 2048
INSTRUMENTED = (
    "engine.features.net",
    "engine.persistence.peers",
    "engine.persistence.saves",
    "engine.ecs.devices",
    "engine.ecs.reflect",
    "engine.languages",
)
"""None of these has a kernel, whose bytecode must stay as it is."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python scripts/fuzz", description="Fuzz what a peer may send.")
    parser.add_argument("targets", nargs="*", help=f"some of {', '.join(TARGETS)}; by default, all")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    folder = Path(tempfile.gettempdir(), "ecliptic-fuzz")
    parser.add_argument("--folder", type=Path, default=folder, help="for the corpora, and what is found")
    parser.add_argument("--replay", type=Path, help="run one target on a file that was found")
    parser.add_argument("--in-this-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not set(options.targets) <= set(TARGETS) or (options.replay and len(options.targets) != 1):
        parser.error(f"name one of {', '.join(TARGETS)}")
    if options.replay:
        importlib.import_module(f"fuzz.{options.targets[0]}").run(options.replay.read_bytes())
        return 0
    if options.in_this_process:
        fuzz(options.targets[0], options.seconds, options.folder)

    statuses = {}
    for target in options.targets or TARGETS:
        arguments = [
            target,
            f"--seconds={options.seconds}",
            f"--folder={options.folder}",
            "--in-this-process",
        ]
        statuses[target] = subprocess.call([sys.executable, os.path.dirname(__file__), *arguments])
    for target, status in statuses.items():
        print(f"{target}: {f'FAILED; see {options.folder}' if status else 'no crash or hang'}")
    return int(any(statuses.values()))


def fuzz(name: str, seconds: int, folder: Path) -> None:
    """It ends the process."""
    import atheris

    target = importlib.import_module(f"fuzz.{name}")

    corpus = folder / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
        target.run(seed)  # the first run imports and compiles, which is no hang
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__globals__.get("__name__", "").startswith(
            INSTRUMENTED
        ):
            atheris.instrument_func(function)
    flags = [
        "-len_control=0",
        "-entropic_scale_per_exec_time=1",
        f"-max_total_time={seconds}",
        f"-rss_limit_mb={MEMORY_MB}",
        f"-timeout={HANG_SECONDS}",
        f"-max_len={LONGEST_INPUT}",
        f"-artifact_prefix={folder / name}-",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], target.run)
    atheris.Fuzz()


if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])
    sys.exit(main())
