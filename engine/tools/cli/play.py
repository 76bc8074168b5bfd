"""`ecliptic play`: a scene in a window."""

from typing import Annotated

import typer

from engine.tools.cli import options
from engine.tools.cli.apps import SceneRequest, open_scene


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
    count: options.Count = None,
    plan: options.FloorPlan = None,
) -> None:
    """Play a scene in a window. Saved edits to its files show at once."""
    request = SceneRequest(
        scene=scene,
        plugins=plugin,
        script=script,
        bindings=bindings,
        record=record,
        replay=replay,
        sample_options={"count": count, "plan": plan},
    )
    with open_scene(request, seed=seed, size=options.parse_size(size), quality=quality) as (app, _):
        # An option that was given comes before the player's stored setting.
        if size != options.DEFAULT_SIZE:
            app.runtime.overridden += ("size", "full_screen")
        if quality != "auto":
            app.runtime.overridden += ("quality",)
        if history:
            app.keep_history(history)
        app.run()
