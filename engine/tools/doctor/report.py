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
from engine.tools.doctor.machine import PARTS
from engine.tools.doctor.pictures import TIMED_SIZE, Outcome, examine
from engine.tools.doctor.scenes import FILES, SCENES

_INDENT = 10


def run_checks(output: Path, say: Callable[[str], object]) -> bool:
    """Returns whether the machine draws every scene rightly. `say` gets each line as it is known."""
    lines = []
    outcomes: list[Outcome] = []
    for line in _lines(outcomes):
        lines.append(_without_paths(line))
        say(lines[-1])
    with replacing(output) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        errors = [_without_paths(f"\n{each.scene}:\n{each.error}") for each in outcomes if each.error]
        archive.writestr("report.txt", "\n".join([*lines, *errors, ""]))
        for outcome in outcomes:
            if outcome.picture is not None and outcome.difference is not None:
                archive.writestr(f"{outcome.scene}.png", _side_by_side(outcome))
    return all(outcome.is_right for outcome in outcomes)


def _lines(outcomes: list[Outcome]) -> Iterator[str]:
    """It adds each scene's outcome to `outcomes`."""
    for heading, describe in PARTS.items():
        try:
            found = describe()
        except Exception as error:  # whatever is wrong with one part, the others are still of use
            found = [str(error)]
        wrapped = [part for line in found for part in textwrap.wrap(line, 100, break_on_hyphens=False)]
        for number, line in enumerate(wrapped):
            yield f"{'' if number else heading:{_INDENT}}{line}"
    yield ""
    yield f"{'Scene':{_INDENT}}picture  mean and worst difference  frame at {TIMED_SIZE[0]}x{TIMED_SIZE[1]}"
    for scene in SCENES:
        outcome = examine(scene)
        outcomes.append(outcome)
        if outcome.error:
            yield f"{scene:{_INDENT}}FAILED   {outcome.error.strip().splitlines()[-1]}"
        else:
            verdict = "right" if outcome.is_right else "WRONG"
            differences = f"{outcome.mean_difference:.1f} and {outcome.tile_difference:.1f} of 255"
            yield f"{scene:{_INDENT}}{verdict:9}{differences:27}{1000 * outcome.frame_seconds:.1f} ms"


def _without_paths(text: str) -> str:
    return without_folders(text, {Path(engine.__file__).parent: "engine", Path(sys.prefix): "python"})


def _side_by_side(outcome: Outcome) -> bytes:
    """What was drawn, what should have been, and their difference four times as bright."""
    assert outcome.picture is not None and outcome.difference is not None
    with Image.open(FILES / f"{outcome.scene}.png") as stored:
        pictures = [outcome.picture, np.array(stored), (4 * outcome.difference).clip(0, 255)]
    Image.fromarray(np.hstack(pictures).astype(np.uint8)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
