"""ecliptic view"""

from pathlib import Path
from typing import Annotated, Any

import typer

from engine.app.app import App
from engine.assets.loading import load_model
from engine.camera.camera import Camera
from engine.camera.turntable import Turntable
from engine.cli import setup
from engine.errors import require
from engine.transform.transform import Transform
from engine.visuals.environment import Sky
from engine.visuals.hud import Text
from engine.visuals.mesh import Mesh


def view(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a primitive's name.")],
    axes: Annotated[str | None, typer.Option(help="How the file was written, such as right-z-up.")] = None,
    unit: Annotated[float | None, typer.Option(help="The file's unit in metres, such as 0.001.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .png in place of opening a window.")
    ] = None,
    size: setup.Size = "1280x720",
    quality: setup.QualityName = "auto",
) -> None:
    """Show a model on a turntable."""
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
        if output is None:
            app.run()
            return
        from engine.cli import pictures

        require(not pictures.is_clip(output), f"{output}: view writes a still, such as a .png")
        pictures.write_still(output, app.screenshot())
