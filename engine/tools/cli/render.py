"""ecliptic render"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from engine.app.app import App
from engine.errors import require
from engine.maths.vec import Array
from engine.platform.sound import SAMPLE_RATE
from engine.tools.cli import setup

CLIP_SECONDS = 3


def render(
    scene: setup.Scene,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .png or .jpg picture, or a .gif, .webp or .mp4 clip.")
    ],
    ticks: setup.Ticks = None,
    size: setup.Size = "1280x720",
    fps: Annotated[int, typer.Option(min=1, max=60, help="A clip's frames a second.")] = 30,
    quality: setup.QualityName = "high",
    plugin: setup.Plugins = None,
    script: setup.Script = None,
    bindings: setup.Bindings = None,
    replay: setup.Replay = None,
    seed: setup.Seed = 0,
    count: setup.Count = None,
    plan: setup.FloorPlan = None,
) -> None:
    """Draw the picture after some ticks, or a clip of them. It needs no display."""
    from engine.tools.cli import pictures

    is_clip = pictures.is_clip(output)
    with setup.build(
        scene,
        plugin,
        script=script,
        bindings=bindings,
        replay=replay,
        seed=seed,
        size=setup.parse_size(size),
        quality=quality,
        options={"count": count, "plan": plan},
    ) as (app, recorded):
        app.runtime.start(has_player=False)
        if ticks is None:
            ticks = recorded if replay else CLIP_SECONDS * app.clock.rate * is_clip
        if is_clip:
            frames = max(1, round(ticks * fps / app.clock.rate))
            width, height = setup.parse_size(size)
            fits = output.suffix.lower() == ".mp4" or frames * width * height <= pictures.MAX_CLIP_PIXELS
            require(
                fits, "that clip is too large to hold in memory; use a smaller --size, fewer --ticks, or .mp4"
            )
            heard: list[Array] | None = [] if output.suffix.lower() == ".mp4" else None
            pictures.write_clip(output, _frames(app, ticks, frames, fps, heard), frames, fps, heard)
        else:
            app.step(ticks)
            pictures.write_still(output, app.screenshot())
    print(f"wrote {output}")


def _frames(app: App, ticks: int, frames: int, fps: int, heard: list[Array] | None) -> Iterator[Array]:
    """It adds each frame's sound to `heard`."""
    done = 0
    for frame in range(1, frames + 1):
        due = ticks * frame // frames
        app.step(due - done)
        done = due
        if heard is not None:
            samples = SAMPLE_RATE * frame // fps - SAMPLE_RATE * (frame - 1) // fps
            heard.append(app.runtime.listen(samples / SAMPLE_RATE, advance=False))
        yield app.screenshot()
