"""The arguments and options that commands share, as the annotations that typer reads."""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import require

DEFAULT_SIZE = "1280x720"
_LONGEST_SIDE = 16384

Scene = Annotated[str, typer.Argument(metavar="SCENE", help="A sample's name, or a scene file.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", help="A Python file, or an installed package, of components and systems."),
]
Script = Annotated[Path | None, typer.Option("--input", help="An input script to take keys from.")]
Bindings = Annotated[Path | None, typer.Option("--bindings", help="A file that rebinds actions and axes.")]
Record = Annotated[Path | None, typer.Option("--record", help="Record the run to this file.")]
Replay = Annotated[Path | None, typer.Option("--replay", help="Replay a recording, checking it on the way.")]
Seed = Annotated[int, typer.Option(min=0, help="The seed of the world's random generator.")]
Size = Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="The picture's size in pixels.")]
QualityName = Annotated[str, typer.Option("--quality", help="auto, low, medium or high.")]
Count = Annotated[
    int | None,
    typer.Option(min=1, max=10_000_000, help="For swarm, flock, crowd and colony: how many entities."),
]
PlayerCount = Annotated[int | None, typer.Option("--players", help="For rally: how many share the screen.")]
FloorPlan = Annotated[str | None, typer.Option("--plan", help='For flight: a floor-plan file, or "big".')]
Ticks = Annotated[int | None, typer.Option(min=0, help="How many ticks to run; by default, all of a replay.")]


def parse_size(size: str) -> tuple[int, int]:
    width, _, height = size.lower().partition("x")
    is_valid = all(side.isdecimal() and 0 < int(side) <= _LONGEST_SIDE for side in (width, height))
    require(is_valid, f"--size is like 1280x720, up to {_LONGEST_SIDE} a side, not {size!r}")
    return int(width), int(height)
