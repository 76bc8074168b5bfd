"""ecliptic play"""

from typing import Annotated

import typer

from engine.tools.cli import setup


def play(
    scene: setup.Scene = "matrices",
    plugin: setup.Plugins = None,
    script: setup.Script = None,
    bindings: setup.Bindings = None,
    record: setup.Record = None,
    replay: setup.Replay = None,
    seed: setup.Seed = 0,
    size: setup.Size = "1280x720",
    quality: setup.QualityName = "auto",
    history: Annotated[float, typer.Option(min=0, help="Megabytes of the past to keep for rewinding.")] = 0,
    count: setup.Count = None,
    plan: setup.FloorPlan = None,
) -> None:
    """Play a scene in a window. Saved edits to its files show at once."""
    with setup.build(
        scene,
        plugin,
        script=script,
        bindings=bindings,
        record=record,
        replay=replay,
        seed=seed,
        size=setup.parse_size(size),
        quality=quality,
        options={"count": count, "plan": plan},
    ) as (app, _):
        app.runtime.overridden = ("size", "full_screen") * (size != "1280x720") + ("quality",) * (
            quality != "auto"
        )
        if history:
            app.keep_history(history)
        app.run()
