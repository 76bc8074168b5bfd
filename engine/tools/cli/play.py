"""`ecliptic play`: a scene in a window."""

from typing import Annotated

import typer

from engine.errors import require
from engine.tools.cli import options
from engine.tools.cli.apps import SceneRequest, open_scene
from engine.tools.launcher.online import OnlineRequest

_PLAYERS_HELP = (
    "With --host: 2 to 4 players; by default, 2. Without it, for rally: how many share the screen."
)


def play(
    scene: options.Scene = "matrices",
    plugin: options.Plugins = None,
    script: options.Script = None,
    bindings: options.Bindings = None,
    record: options.Record = None,
    replay: options.Replay = None,
    seed: options.Seed = 0,
    size: options.Size = options.DEFAULT_SIZE,
    quality: options.QualityName = "auto",
    history: Annotated[float, typer.Option(min=0, help="Megabytes of the past to keep for rewinding.")] = 0,
    host: Annotated[bool, typer.Option("--host", help="Host a match online, and print its code.")] = False,
    join: Annotated[str | None, typer.Option(metavar="CODE", help="Join the match of this code.")] = None,
    players: Annotated[int | None, typer.Option(help=_PLAYERS_HELP)] = None,
    port: Annotated[int | None, typer.Option(help="With --host: the UDP port to listen on.")] = None,
    address: Annotated[str | None, typer.Option(help="With --host: the address for the code.")] = None,
    relay: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="With --host: a relay.")] = None,
    count: options.Count = None,
    plan: options.FloorPlan = None,
) -> None:
    """Play a scene in a window. Saved edits to its files show at once."""
    seats = players if host or join is not None else None
    online = OnlineRequest(host=host, join=join, players=seats, port=port, address=address, relay=relay)
    require(not (online.is_wanted and replay), "a replay can't be played online; leave out --replay")
    request = SceneRequest(
        scene=scene,
        plugins=plugin,
        script=script,
        bindings=bindings,
        record=record,
        replay=replay,
        sample_options={"count": count, "plan": plan, "players": None if host else players},
    )
    with open_scene(request, seed=seed, size=options.parse_size(size), quality=quality) as (app, _):
        # An option that was given comes before the player's stored setting.
        if size != options.DEFAULT_SIZE:
            app.runtime.overridden += ("size", "full_screen")
        if quality != "auto":
            app.runtime.overridden += ("quality",)
        if history:
            app.keep_history(history)
        online.carry_out(app)
        app.run()
