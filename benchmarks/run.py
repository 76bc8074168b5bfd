"""Runs the benchmarks, each side in turn and in its own process, and prints the tables.

    python benchmarks/run.py [--only small,frames] [--rounds 3] [--write]

With --write, each table replaces the one in docs/performance.md, and a run that has the sections
small, large and animation replaces the plot too.
"""

import argparse
import compileall
from pathlib import Path

from plot import draw_plot
from processes import measure
from sections import SECTIONS, Report

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/performance.md"


def write_section(name, text):
    start = f"<!-- {name} -->\n"
    before, after = PAGE.read_text("utf-8").split(start)
    end = after.index("<!-- end -->")
    PAGE.write_text(f"{before}{start}{text}\n{after[end:]}", "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help=f"some of these, with commas between: {', '.join(SECTIONS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    chosen = options.only.split(",") if options.only else SECTIONS
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")

    for package in ("engine", "game"):  # as in any installed library, even if Python is told not to write it
        compileall.compile_dir(ROOT / package, quiet=1)
    measure("ecliptic", "launch", 0)  # fills the driver's cache of shaders
    report = Report(options.rounds)
    for name in chosen:
        text = getattr(report, name)()
        print(text, end="\n\n", flush=True)
        if options.write:
            write_section(name, text)
    if options.write and {"small", "large", "animation"} <= set(chosen):
        draw_plot(report.speeds, ROOT / "docs/images/performance.png")


if __name__ == "__main__":
    main()
