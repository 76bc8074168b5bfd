"""Running a game's own program, such as `main.py`, with a command in place of its window."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path

from engine.app.app import App
from engine.app.launch import LAUNCH
from engine.errors import EngineError, require
from engine.tools.cli.apps import OpenedScene, SceneRequest, attach_input, recording_for


class _SkipRestOfProgram(BaseException):
    """Whatever follows `app.run()` is for a player who has closed the window."""


def is_program(scene: str) -> bool:
    return Path(scene).suffix.lower() == ".py"


def use_program(request: SceneRequest, use: Callable[[OpenedScene], object], seed: int | None) -> None:
    """Run the file as `python` would, and call `use` in place of `App.run`. A `seed` replaces its own."""
    path = Path(request.scene)
    require(path.is_file(), f"{path}: there is no such file")
    require(not request.plugins, f"{path} is a program, which adds its own plugins; leave out --plugin")
    for name, value in request.sample_options.items():
        require(value is None, f"{path} takes no --{name}")
    recording = recording_for(request)

    def use_and_stop(app: App) -> None:
        with app:
            use(attach_input(app, request, recording))
        raise _SkipRestOfProgram

    arguments = sys.argv
    sys.argv = [str(path)]
    sys.path.insert(0, str(path.resolve().parent))
    LAUNCH.run = use_and_stop
    LAUNCH.seed = recording.seed if recording else seed
    try:
        runpy.run_path(str(path.resolve()), run_name="__main__")
    except _SkipRestOfProgram:
        return
    finally:
        LAUNCH.run = None
        LAUNCH.seed = None
        sys.argv = arguments
    raise EngineError(f"{path} ended without calling app.run(); give a plugin with --plugin, after a scene")
