"""The options of a built game's program."""

import argparse
import json
import os
import runpy
import sys
from pathlib import Path

from engine.app.app import App
from engine.app.launch import LAUNCH
from engine.errors import EngineError
from engine.persistence.replay.recording import Recording
from engine.tools.launcher.crashes import Watch

TICKS = 60
"""How long a check plays for."""


class _Finished(BaseException):
    """Whatever follows `run` in the game's code is no part of a check."""


def main(root: Path) -> int:
    about = json.loads((root / "runtime/game.json").read_bytes())
    parser = argparse.ArgumentParser(about["name"], allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"{about['name']} {about['version']}")
    parser.add_argument(
        "--check", action="store_true", help=f"play {TICKS} ticks, draw, and print a checksum"
    )
    parser.add_argument(
        "--replay", type=lambda path: Path(path).absolute(), help="replay a crash's recording"
    )
    parser.add_argument("--rehearse", action="store_true", help=argparse.SUPPRESS)
    options, others = parser.parse_known_args()
    for system in ("X11", "WAYLAND"):  # by which a desktop groups windows
        os.environ.setdefault(f"SDL_VIDEO_{system}_WMCLASS", about["name"])
    watch = Watch(about["name"], about["version"], root)

    rehearsal = None
    if options.rehearse:
        from engine.tools.launcher.rehearsal import Rehearsal

        rehearsal = Rehearsal(root / "game")

    def run(app: App) -> None:
        runtime = app.runtime
        app.window.icon = app.window.icon or (root / "runtime/icon.png" if about["has_icon"] else None)
        if recording:
            runtime.timeline.play(recording)
        if rehearsal:
            rehearsal.play(app)
        elif options.check:
            app.runtime.start(has_player=False)
            app.step(recording.ticks if recording else TICKS)
            app.screenshot()
            print(f"tick {app.tick}, checksum {app.checksum()}")
        else:
            watch.record(runtime.timeline)
            return runtime.play()
        raise _Finished

    def play() -> None:
        os.chdir(root / "game")
        sys.argv[1:], sys.path[:0] = others, [str(root / "game")]
        runpy.run_path(str(root / "game/main.py"), run_name="__main__")

    try:
        recording = Recording(options.replay) if options.replay else None
    except EngineError as error:
        parser.error(str(error))
    LAUNCH.is_built = True
    LAUNCH.name = about["name"]
    LAUNCH.run = run
    LAUNCH.seed = recording.seed if recording else None
    if not (options.check or options.rehearse):
        return watch.over(play)
    try:
        play()
    except _Finished:
        return 0
    raise EngineError("main.py ended without calling app.run()")
