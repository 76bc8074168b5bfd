"""Making the App that a command runs, from a sample or a scene file."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

from engine.app.app import App
from engine.ecs.folders import Identity
from engine.errors import EngineError, require, suggest
from engine.persistence.replay.recording import Recording
from engine.tools.cli.plugins import UserPlugins

_SampleOptions: TypeAlias = dict[str, object]
_SampleSetup: TypeAlias = Callable[..., _SampleOptions | None]
"""A function of the app and the sample's options.

One with a `gpu` argument is told whether it will be drawn on one. It returns the options that it chose, for
a recording to keep.
"""


class AppKeywords(TypedDict, total=False):
    """The keywords of App that a command may choose."""

    seed: int
    rate: int
    size: tuple[int, int]
    quality: str


@dataclass(kw_only=True)
class SceneRequest:
    """What a command's options ask for."""

    scene: str
    """A sample's name, or a scene file."""
    plugins: Sequence[Path] | None = None
    script: Path | None = None
    bindings: Path | None = None
    record: Path | None = None
    replay: Path | None = None
    sample_options: _SampleOptions = field(default_factory=dict)
    """None stands for one that was not given."""


class OpenedScene(NamedTuple):
    """An app that is ready to run."""

    app: App
    replay_ticks: int
    """The length of its replay, or 0 if it has none."""


def samples() -> dict[str, EntryPoint]:
    """The installed samples, by name."""
    return {point.name: point for point in entry_points(group="ecliptic.samples")}


def app_for_scene_file(scene: Path, **keywords: Unpack[AppKeywords]) -> App:
    """Many games have a scene.toml, so a scene's saves and settings go under its folder's name too."""
    title = _title_for(scene)
    identity = Identity(f"Ecliptic - {scene.resolve().parent.name} - {scene.stem}", title)
    # App takes a whole Identity too, though its public signature offers only a name.
    return App(title, identity=identity, **keywords)  # type: ignore[arg-type]


def _title_for(scene: Path) -> str:
    return f"Ecliptic: {scene.stem}"


@contextmanager
def open_scene(request: SceneRequest, **keywords: Unpack[AppKeywords]) -> Iterator[OpenedScene]:
    """The app for a command. It is closed afterwards. A command that draws gives it a `size`."""
    recording = recording_for(request)
    options = {name: value for name, value in request.sample_options.items() if value is not None}
    if recording:
        keywords["seed"] = recording.seed
        keywords["rate"] = recording.rate
        options = recording.options | options

    sample = _find_sample(request.scene)
    parameters = set(inspect.signature(sample).parameters) if sample else set()
    for name in options:
        require(name in parameters, f"{request.scene} takes no --{name}")

    path = Path(request.scene)
    with App(_title_for(path), **keywords) if sample else app_for_scene_file(path, **keywords) as app:
        app.runtime.code = UserPlugins(app, request.plugins or ())
        if sample:
            arguments = dict(options)
            if "gpu" in parameters:
                arguments["gpu"] = "size" in keywords and _has_gpu()
            app.runtime.options = sample(app, **arguments) or options
        else:
            app.load_scene(request.scene)
        yield attach_input(app, request, recording)


def attach_input(app: App, request: SceneRequest, recording: Recording | None) -> OpenedScene:
    """Give the app the request's bindings, script and replay, and start its recording."""
    if request.bindings:
        app.input.load_bindings(request.bindings)
    if request.script:
        app.input.play_script(request.script)
    if recording:
        app.runtime.timeline.play(recording)
    if request.record:
        app.record(request.record)
    return OpenedScene(app, recording.ticks if recording else 0)


def recording_for(request: SceneRequest) -> Recording | None:
    """The one to replay, if there is one. It refuses files that don't go together."""
    if request.replay is None:
        return None
    require(not request.script, "give --input or --replay, not both")
    if request.record:
        require(request.record.resolve() != request.replay.resolve(), "--record would overwrite the replay")
    return Recording(request.replay)


def _find_sample(scene: str) -> _SampleSetup | None:
    """None if it names a scene file."""
    installed = samples()
    if scene.lower() in installed:
        setup: _SampleSetup = installed[scene.lower()].load()
        return setup
    if Path(scene).suffix.lower() == ".py":
        raise EngineError(f"{scene} is not a scene; start it with `python {scene}`, or give it as a --plugin")
    if not Path(scene).suffix and not Path(scene).is_file():
        raise EngineError(f"there is no sample or scene file named {scene!r}{suggest(scene, installed)}")
    return None


def _has_gpu() -> bool:
    from engine.graphics.render.renderer import any_renderer

    try:
        with any_renderer() as renderer:
            return not renderer.software
    except EngineError:  # This is no reason to stop, since a window may still get a context.
        return False
