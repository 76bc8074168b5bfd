"""`ecliptic run`: a scene with no window, for scripts and tests."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.view import camera_view
from engine.tools.cli import options
from engine.tools.cli.apps import OpenedScene, SceneRequest, open_scene
from engine.tools.cli.programs import is_program, use_program


def run(
    scene: Annotated[
        str, typer.Argument(metavar="SCENE", help="A sample's name, a scene file, or a program: main.py.")
    ],
    ticks: options.Ticks = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the matrices as one JSON object.")] = False,
    sync_test: Annotated[
        bool, typer.Option("--sync-test", help="Roll back in every tick, and name what isn't repeatable.")
    ] = False,
    plugin: options.Plugins = None,
    script: options.Script = None,
    bindings: options.Bindings = None,
    record: options.Record = None,
    replay: options.Replay = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="The world's random seed; by default 0, or a program's own.")
    ] = None,
    count: options.Count = None,
    plan: options.FloorPlan = None,
    players: options.PlayerCount = None,
) -> None:
    """Run a scene with no window and no OpenGL, and print where things end up."""
    require(ticks is not None or replay, "say how long to run, with --ticks N or --replay FILE")
    require(not (sync_test and record), "give --sync-test or --record, not both")
    request = SceneRequest(
        scene=scene,
        plugins=plugin,
        script=script,
        bindings=bindings,
        record=record,
        replay=replay,
        sample_options={"count": count, "plan": plan, "players": players},
    )
    results: list[str] = []

    def run_ticks(opened: OpenedScene) -> None:
        app = opened.app
        app.runtime.start(has_player=False)
        tick_count = opened.replay_ticks if ticks is None else ticks
        if sync_test:
            _run_sync_test(app, tick_count, seed or 0)
        else:
            app.step(tick_count)
        if as_json or not sync_test:  # A table would bury the verdict.
            results.append(_as_json(app) if as_json else _as_table(app))

    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # What a game prints stays out of the JSON.
        if is_program(scene):
            use_program(request, run_ticks, seed)
        else:
            with open_scene(request, seed=seed or 0) as opened:
                run_ticks(opened)
    for result in results:
        print(result)


def _run_sync_test(app: App, ticks: int, seed: int) -> None:
    from engine.tools.sync_test.rollbacks import SyncTest

    report = SyncTest(app, seed).run(ticks)
    if report:
        print(f"sync test failed: {report}", file=sys.stderr)
        raise typer.Exit(1)
    print(f"sync test passed: {ticks} ticks were rolled back, and each came out the same")


def _as_json(app: App) -> str:
    view = camera_view(app.world)
    result = {
        "tick": app.tick,
        "entities": {name: {"world": matrix} for name, matrix in _matrices_by_name(app.world).items()},
        "view": view.matrix.tolist(),
        "projection": view.projection.tolist(),
    }
    return json.dumps(result)


def _as_table(app: App) -> str:
    matrices = _matrices_by_name(app.world)
    lines = [f"tick {app.tick}, {len(app.world)} entities, checksum {app.checksum()}"]
    for name, matrix in matrices.items():
        x, y, z, _ = matrix[3]
        lines.append(f"{name:24}{x:12.3f}{y:12.3f}{z:12.3f}")
    return "\n".join(lines)


def _matrices_by_name(world: World) -> dict[str, list[list[float]]]:
    """The world matrix of each entity that has a name and a Transform, the oldest first."""
    names = sorted(internals(world).store.names.items())
    entities = {name: entity for entity, name in names if world.has(entity, Transform)}
    matrices = world.world_matrices(list(entities.values())).tolist()
    return dict(zip(entities, matrices, strict=True))
