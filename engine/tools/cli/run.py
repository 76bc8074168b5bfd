"""ecliptic run"""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.errors import require
from engine.graphics.view import camera_view
from engine.tools.cli import setup


def run(
    scene: setup.Scene,
    ticks: setup.Ticks = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the matrices as one JSON object.")] = False,
    plugin: setup.Plugins = None,
    script: setup.Script = None,
    bindings: setup.Bindings = None,
    record: setup.Record = None,
    replay: setup.Replay = None,
    seed: setup.Seed = 0,
    count: setup.Count = None,
    plan: setup.FloorPlan = None,
) -> None:
    """Run a scene with no window and no OpenGL, and print where things end up."""
    require(ticks is not None or replay, "say how long to run, with --ticks N or --replay FILE")
    with (
        redirect_stdout(sys.stderr if as_json else sys.stdout),  # a plugin's prints stay out of the JSON
        setup.build(
            scene,
            plugin,
            script=script,
            bindings=bindings,
            record=record,
            replay=replay,
            seed=seed,
            options={"count": count, "plan": plan},
        ) as (app, recorded),
    ):
        app.runtime.start(has_player=False)
        app.step(recorded if ticks is None else ticks)
        world, view = app.world, camera_view(app.world)
        named = {
            name: e for e, name in sorted(internals(world).store.names.items()) if world.has(e, Transform)
        }
        matrices = dict(zip(named, world.world_matrices(list(named.values())).tolist(), strict=True))
        result = {
            "tick": app.tick,
            "entities": {name: {"world": matrix} for name, matrix in matrices.items()},
            "view": view.matrix.tolist(),
            "projection": view.projection.tolist(),
        }
        summary = f"tick {app.tick}, {len(world)} entities, checksum {app.checksum()}" if not as_json else ""
    if as_json:
        print(json.dumps(result))
        return
    print(summary)
    for name, matrix in matrices.items():
        print(f"{name:24}" + "".join(f"{value:12.3f}" for value in matrix[3][:3]))
