"""ecliptic view"""

from pathlib import Path
from typing import Annotated, Any

import typer

from engine.app.app import App
from engine.assets.loading import load_model
from engine.ecs.hierarchy.transform import Transform
from engine.errors import require
from engine.features.animation import Animator
from engine.features.camera import Turntable
from engine.graphics.components.camera import Camera
from engine.graphics.components.environment import Sky
from engine.graphics.components.hud import Text
from engine.graphics.components.mesh import Mesh
from engine.tools.cli import setup

_LISTED = 20


def view(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a primitive's name.")],
    axes: Annotated[str | None, typer.Option(help="How the file was written, such as right-z-up.")] = None,
    unit: Annotated[float | None, typer.Option(help="The file's unit in metres, such as 0.001.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .png in place of opening a window.")
    ] = None,
    clip: Annotated[str | None, typer.Option(help="The clip to play; by default, the first.")] = None,
    size: setup.Size = "1280x720",
    quality: setup.QualityName = "auto",
) -> None:
    """Show a model on a turntable, and list and play its clips."""
    settings: dict[str, Any] = {"axes": axes, "unit": unit}
    loaded = load_model(model, **settings)
    sky = Sky("#39465c", "#8794a6", "#3c4350", sun_size=0)
    with App(
        f"Ecliptic: {Path(model).name}", size=setup.parse_size(size), quality=quality, background=sky
    ) as app:
        # It is shown at one size whatever its own, so that the same lights and shadows suit every model.
        (low, high), (centre, radius) = loaded.bounds, loaded.bounding_sphere
        scale = 1.5 / (radius or 1)
        shown = app.world.spawn(
            Transform((-centre[0] * scale, -low[1] * scale, -centre[2] * scale), scale=scale), Mesh(loaded)
        )
        app.world.spawn(Transform((0, -0.051, 0), scale=(3.6, 0.1, 3.6)), Mesh("cylinder", "#5b6472"))
        app.world.spawn(Camera(near=0.05, far=200), Turntable(shown, spin=0.3))
        extent = " x ".join(f"{side:.4g}" for side in high - low)
        app.world.spawn(Text(f"{Path(model).name}\n{loaded.triangle_count:,} triangles, {extent} m", 18))
        if loaded.clips or clip:
            _offer_clips(app, shown, loaded.clips, clip)
        if output is None:
            app.run()
            return
        from engine.tools.cli import pictures

        require(not pictures.is_clip(output), f"{output}: view writes a still, such as a .png")
        pictures.write_still(output, app.screenshot())


def _offer_clips(app: App, shown: int, clips: dict[str, float], first: str | None) -> None:
    names, lines = (
        ["", *clips],
        ["default pose", *(f"{name}\t{seconds:.2f} s" for name, seconds in clips.items())],
    )
    app.world.add(shown, animator := Animator())
    animator.play(names[1] if first is None else first)
    print("\n".join(lines[1:]))
    app.world.add(
        app.world.spawn(), menu := Text("", 16, background="#10141c90", tab=-80, anchor="top right")
    )

    def choose(step: int) -> None:
        at = (names.index(animator.clip) + step) % len(names)
        animator.play(names[at], fade=0.2)
        top = max(0, min(at - _LISTED // 2, len(names) - _LISTED))
        listed = [("» " if i == at else "   ") + line for i, line in enumerate(lines)][top : top + _LISTED]
        menu.text = "\n".join(["Page Up, Page Down: clip. Space: pause.", *listed])

    choose(0)
    app.hotkey("page down", lambda: choose(1), "next clip")
    app.hotkey("page up", lambda: choose(-1), "previous clip")
    app.hotkey("space", lambda: setattr(animator, "speed", 1 - animator.speed), "pause")
