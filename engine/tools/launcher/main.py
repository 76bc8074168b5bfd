"""The options of a built game's program, and running the game as they say."""

import argparse
import importlib.util
import json
import os
import runpy
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from engine.app.app import App
from engine.app.launch import LAUNCH
from engine.errors import EngineError
from engine.persistence.replay.recording import Recording
from engine.tools.launcher.crashes import CrashReporter
from engine.tools.launcher.online import OnlineRequest
from engine.tools.launcher.protocol import ABOUT_FILE, CHECK_TICKS, ICON_FILE, PRECOMPILE_OPTION, AboutGame

_HELP = {"-h", "--help"}


class _SkipRestOfGame(BaseException):
    """Ends a run that has no player, so that whatever follows `app.run()` in the game's code is skipped."""


def main(root: Path) -> int:
    """Run the build that is in a folder. Returns the exit status."""
    about = AboutGame(**json.loads((root / ABOUT_FILE).read_bytes()))
    parser = _option_parser(about)
    can_go_online = importlib.util.find_spec("aioquic") is not None
    if can_go_online:
        _add_online_options(parser, is_hosting="--host" in sys.argv or not _HELP.isdisjoint(sys.argv))
    options, games_arguments = parser.parse_known_args()
    if {"--host", "--join"}.intersection(games_arguments):  # They may be the game's own.
        print(f"note: {about.name} was built without online play", file=sys.stderr)
    try:
        given = {field.name: vars(options).get(field.name, field.default) for field in fields(OnlineRequest)}
        online = OnlineRequest(**given)
        recording = Recording(options.replay) if options.replay else None
    except EngineError as error:
        parser.error(str(error))
    sys.argv[1:] = games_arguments
    for variable in ("SDL_VIDEO_X11_WMCLASS", "SDL_VIDEO_WAYLAND_WMCLASS"):
        os.environ.setdefault(variable, about.name)  # A desktop groups windows by this.

    launcher = _Launcher(root, about, recording)
    if options.precompile:
        launcher.precompile()
    elif options.check:
        launcher.check()
    else:
        return launcher.play(online, parser.error)
    return 0


def _option_parser(about: AboutGame) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(about.name, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"{about.name} {about.version}")
    parser.add_argument(
        "--check", action="store_true", help=f"play {CHECK_TICKS} ticks, draw, and print a checksum"
    )
    parser.add_argument(
        "--replay", type=lambda path: Path(path).absolute(), help="replay a crash's recording"
    )
    parser.add_argument(PRECOMPILE_OPTION, action="store_true", help=argparse.SUPPRESS)
    return parser


def _add_online_options(parser: argparse.ArgumentParser, *, is_hosting: bool) -> None:
    """Unless it is hosting, the game may have a `--players` or a `--port` of its own."""
    parser.add_argument("--host", action="store_true", help="host a match online, and print its code")
    parser.add_argument("--join", metavar="CODE", help="join the match of this code")
    if is_hosting:
        parser.add_argument("--players", type=int, help="with --host: 2 to 4 players; by default, 2")
        parser.add_argument("--port", type=int, help="with --host: the UDP port to listen on")
        parser.add_argument("--address", help="with --host: the address for the code")
        parser.add_argument("--relay", metavar="HOST:PORT", help="with --host: a relay")


class _Launcher:
    """The three ways to run a built game."""

    def __init__(self, root: Path, about: AboutGame, recording: Recording | None) -> None:
        self._root = root
        self._about = about
        self._recording = recording

    def play(self, online: OnlineRequest, refuse: Callable[[str], object]) -> int:
        """Run it in a window. Returns the exit status. `refuse` ends the program over a wrong option."""
        reporter = CrashReporter(self._about.name, self._about.version, self._root)

        def open_window(app: App) -> None:
            reporter.record(app.runtime.timeline)
            try:
                online.carry_out(app)
            except EngineError as error:
                refuse(str(error))
            from engine.app.loop import play

            play(app.runtime)

        return reporter.run(lambda: self._run_main_py(open_window))

    def check(self) -> None:
        def print_checksum(app: App) -> None:
            app.runtime.start(has_player=False)
            app.step(self._recording.ticks if self._recording else CHECK_TICKS)
            app.screenshot()
            print(f"tick {app.tick}, checksum {app.checksum()}")

        self._run_without_player(print_checksum)

    def precompile(self) -> None:
        from engine.tools.launcher.precompiling import Precompiler

        precompiler = Precompiler(self._root / "game")
        self._run_without_player(lambda app: print(precompiler.play(app).to_text()))

    def _run_without_player(self, use_app: Callable[[App], object]) -> None:
        def use_app_and_stop(app: App) -> None:
            use_app(app)
            raise _SkipRestOfGame

        try:
            self._run_main_py(use_app_and_stop)
        except _SkipRestOfGame:
            return
        raise EngineError("main.py ended without calling app.run()")

    def _run_main_py(self, use_app: Callable[[App], object]) -> None:
        """`use_app` is called in place of `App.run`."""

        def run(app: App) -> None:
            if self._about.has_icon and not app.window.icon:
                app.window.icon = self._root / ICON_FILE
            if self._recording:
                app.runtime.timeline.play(self._recording)
            use_app(app)

        LAUNCH.is_built = True
        LAUNCH.name = self._about.name
        LAUNCH.run = run
        LAUNCH.seed = self._recording.seed if self._recording else None
        folder = self._root / "game"
        os.chdir(folder)
        sys.path.insert(0, str(folder))
        runpy.run_path(str(folder / "main.py"), run_name="__main__")
