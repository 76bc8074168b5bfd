"""Running every check, and leaving one file to attach to a bug report."""

import io
import sys
import textwrap
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

import engine
from engine.ecs.files import replacing
from engine.ecs.folders import without_folders
from engine.maths.vec import Array
from engine.tools.doctor.machine import SECTIONS
from engine.tools.doctor.pictures import TIMED_SIZE, Outcome, examine
from engine.tools.doctor.scenes import FILES, SCENES

_HEADING_WIDTH = 10
_LINE_WIDTH = 100
_DIFFERENCE_GAIN = 4


def run_checks(output: Path, show_line: Callable[[str], object]) -> bool:
    """Returns whether the machine draws every scene rightly. `show_line` gets each line as it is known."""
    lines = []

    def add_line(line: str) -> None:
        lines.append(_without_paths(line))
        show_line(lines[-1])

    for line in _lines_about_machine():
        add_line(line)
    add_line("")
    width, height = TIMED_SIZE
    add_line(f"{'Scene':{_HEADING_WIDTH}}picture  mean and worst difference  frame at {width}x{height}")
    outcomes = []
    for scene in SCENES:
        outcomes.append(examine(scene))
        add_line(_line_about(outcomes[-1]))
    _write_zip(output, lines, outcomes)
    return all(outcome.is_right for outcome in outcomes)


def _lines_about_machine() -> Iterator[str]:
    for heading, describe in SECTIONS.items():
        try:
            paragraphs = describe()
        except Exception as error:  # Whatever is wrong with one section, the others are still of use.
            paragraphs = [str(error)]
        for paragraph in paragraphs:
            for line in textwrap.wrap(paragraph, _LINE_WIDTH, break_on_hyphens=False):
                yield f"{heading:{_HEADING_WIDTH}}{line}"
                heading = ""  # Only the first line has it.


def _line_about(outcome: Outcome) -> str:
    heading = f"{outcome.scene:{_HEADING_WIDTH}}"
    if outcome.error:
        return f"{heading}FAILED   {outcome.error.strip().splitlines()[-1]}"
    verdict = "right" if outcome.is_right else "WRONG"
    differences = f"{outcome.mean_difference:.1f} and {outcome.tile_difference:.1f} of 255"
    return f"{heading}{verdict:9}{differences:27}{1000 * outcome.frame_seconds:.1f} ms"


def _write_zip(output: Path, lines: list[str], outcomes: list[Outcome]) -> None:
    tracebacks = [_without_paths(f"\n{each.scene}:\n{each.error}") for each in outcomes if each.error]
    with replacing(output) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("report.txt", "\n".join([*lines, *tracebacks, ""]))
        for outcome in outcomes:
            if outcome.picture is not None and outcome.difference is not None:
                comparison = _side_by_side(outcome.scene, outcome.picture, outcome.difference)
                archive.writestr(f"{outcome.scene}.png", comparison)


def _without_paths(text: str) -> str:
    """The report is sent to strangers, who need not learn the user's folders."""
    return without_folders(text, {Path(engine.__file__).parent: "engine", Path(sys.prefix): "python"})


def _side_by_side(scene: str, picture: Array, difference: Array) -> bytes:
    """A PNG of what was drawn, what should have been, and their difference made brighter."""
    with Image.open(FILES / f"{scene}.png") as stored:
        pictures = [picture, np.array(stored), (_DIFFERENCE_GAIN * difference).clip(0, 255)]
    file = io.BytesIO()
    Image.fromarray(np.hstack(pictures).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()
