"""The options that commands share, and building an App from them."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.app.app import App
from engine.ecs.folders import Identity
from engine.errors import EngineError, require, suggest
from engine.persistence.replay.recording import Recording
from engine.tools.cli import plugins as loading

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
    int | None, typer.Option(min=1, max=10_000_000, help="For swarm, flock and crowd: how many entities.")
]
FloorPlan = Annotated[str | None, typer.Option("--plan", help='For flight: a floor-plan file, or "big".')]
Ticks = Annotated[int | None, typer.Option(min=0, help="How many ticks to run; by default, all of a replay.")]


def samples() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="ecliptic.samples")}


def parse_size(size: str) -> tuple[int, int]:
    width, _, height = size.lower().partition("x")
    fits = width.isdecimal() and height.isdecimal() and 0 < int(width) <= 16384 and 0 < int(height) <= 16384
    require(fits, f"--size is like 1280x720, up to 16384 a side, not {size!r}")
    return int(width), int(height)


def app_for(scene: Path, *, is_sample: bool = False, **settings: Any) -> App:
    """Many games have a scene.toml, so a scene's saves and settings go under its folder's name too."""
    title = f"Ecliptic: {scene.stem}"
    if not is_sample:
        settings["identity"] = Identity(f"Ecliptic - {scene.resolve().parent.name} - {scene.stem}", title)
    return App(title, **settings)


def _has_gpu() -> bool:
    from engine.graphics.render.renderer import any_renderer

    try:
        with any_renderer() as renderer:
            return not renderer.software
    except EngineError:  # a window may still get a context
        return False


@contextmanager
def build(
    scene: str,
    plugins: Sequence[Path] | None,
    *,
    script: Path | None = None,
    bindings: Path | None = None,
    record: Path | None = None,
    replay: Path | None = None,
    options: dict[str, Any] | None = None,
    **settings: Any,
) -> Iterator[tuple[App, int]]:
    """The app for a command, and how many ticks its replay holds.

    A sample is a function of the app and its options. One with a `gpu` argument is told whether it
    will be drawn on one, and returns the options that it chose, for a recording to keep.
    """
    require(not (script and replay), "give --input or --replay, not both")
    require(
        not (record and replay and record.resolve() == replay.resolve()),
        "--record would overwrite the replay",
    )
    options = {name: value for name, value in (options or {}).items() if value is not None}
    recording = Recording(replay) if replay else None
    if recording:
        settings |= {"seed": recording.seed, "rate": recording.rate}
        options = recording.options | options
    known = samples()
    sample = known[scene.lower()].load() if scene.lower() in known else None
    if sample is None and not Path(scene).suffix and not Path(scene).is_file():
        raise EngineError(f"there is no sample or scene file named {scene!r}{suggest(scene, known)}")
    takes = inspect.signature(sample).parameters.keys() if sample else set()
    for name in options.keys() - takes:
        raise EngineError(f"{scene} takes no --{name}")
    with app_for(Path(scene), is_sample=bool(sample), **settings) as app:
        app.runtime.code = loading.Plugins(app, plugins or ())
        if sample:
            gpu = {"gpu": "size" in settings and _has_gpu()} if "gpu" in takes else {}
            app.runtime.options = sample(app, **options, **gpu) or options
        else:
            app.load_scene(scene)
        if bindings:
            app.input.load_bindings(bindings)
        app.input.play_script(script)
        ticks = recording.ticks if recording else 0
        if recording:
            app.runtime.timeline.play(recording)
        app.record(record)
        yield app, ticks
