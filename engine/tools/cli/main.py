"""The entry point, and how errors reach the user."""

import io
import sys
import traceback
import warnings
from pathlib import Path

import typer

from engine.errors import EngineError
from engine.tools.cli.bake import bake
from engine.tools.cli.build import build
from engine.tools.cli.check import check
from engine.tools.cli.doctor import doctor
from engine.tools.cli.edit import edit
from engine.tools.cli.list import list_samples
from engine.tools.cli.new import new
from engine.tools.cli.play import play
from engine.tools.cli.plugins import USER_FILES
from engine.tools.cli.relay import relay
from engine.tools.cli.render import render
from engine.tools.cli.run import run
from engine.tools.cli.schema import schema
from engine.tools.cli.view import view

commands = typer.Typer(
    help="Ecliptic, a 3D game engine. SCENE is a sample's name or a scene file.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (play, edit, run, render, list_samples, check, bake, view, new, build, schema, doctor, relay):
    name = "list" if command is list_samples else command.__name__
    commands.command(name)(command)


def main() -> None:
    """A user's mistake gets a short message and status 2. A fault in their own code keeps its traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows takes only cp1252.
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        commands()
    except EngineError as error:
        frames = traceback.extract_tb(error.__traceback__)
        if any(Path(frame.filename) in USER_FILES for frame in frames):
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
