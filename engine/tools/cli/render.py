"""`ecliptic render`: a picture or a clip of a scene, with no window."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from engine.app.app import App
from engine.errors import require
from engine.platform.sound import SAMPLE_RATE
from engine.tools.cli import options
from engine.tools.cli.apps import SceneRequest, open_scene

_DEFAULT_CLIP_SECONDS = 3


def render(
    scene: options.Scene,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .png or .jpg picture, or a .gif, .webp or .mp4 clip.")
    ],
    ticks: options.Ticks = None,
    size: options.Size = options.DEFAULT_SIZE,
    fps: Annotated[int, typer.Option(min=1, max=60, help="A clip's frames a second.")] = 30,
    quality: options.QualityName = "high",
    plugin: options.Plugins = None,
    script: options.Script = None,
    bindings: options.Bindings = None,
    replay: options.Replay = None,
    seed: options.Seed = 0,
    count: options.Count = None,
    plan: options.FloorPlan = None,
    players: options.PlayerCount = None,
) -> None:
    """Draw the picture after some ticks, or a clip of them. It needs no display."""
    from engine.tools.cli import media_files

    is_clip = media_files.is_clip(output)
    width, height = options.parse_size(size)
    request = SceneRequest(
        scene=scene,
        plugins=plugin,
        script=script,
        bindings=bindings,
        replay=replay,
        sample_options={"count": count, "plan": plan, "players": players},
    )
    with open_scene(request, seed=seed, size=(width, height), quality=quality) as (app, replay_ticks):
        app.runtime.start(has_player=False)
        if ticks is None:
            ticks = _DEFAULT_CLIP_SECONDS * app.clock.rate if is_clip and not replay else replay_ticks
        if is_clip:
            _render_clip(app, output, ticks, fps, width * height)
        else:
            app.step(ticks)
            media_files.write_still(output, app.screenshot())
    print(f"wrote {output}")


def _render_clip(app: App, output: Path, ticks: int, fps: int, pixels_per_frame: int) -> None:
    from engine.tools.cli.media_files import MAX_CLIP_PIXELS, ClipFrame, is_video, write_clip

    frame_count = max(1, round(ticks * fps / app.clock.rate))
    require(
        is_video(output) or frame_count * pixels_per_frame <= MAX_CLIP_PIXELS,
        "that clip is too large to hold in memory; use a smaller --size, fewer --ticks, or .mp4",
    )

    def frames() -> Iterator[ClipFrame]:
        for frame in range(frame_count):
            app.step(_share_of(frame, ticks, frame_count))
            sound = None
            if is_video(output):
                sample_count = _share_of(frame, SAMPLE_RATE, fps)
                sound = app.runtime.listen(sample_count / SAMPLE_RATE, advance=False)
            yield ClipFrame(app.screenshot(), sound)

    write_clip(output, frames(), frame_count, fps)


def _share_of(frame: int, total: int, frame_count: int) -> int:
    """A frame's part of a total that is spread evenly, in whole numbers, over every `frame_count` frames."""
    return total * (frame + 1) // frame_count - total * frame // frame_count
