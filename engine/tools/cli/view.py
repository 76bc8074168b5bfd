"""`ecliptic view`: one model on a turntable."""

from pathlib import Path
from typing import Annotated

import typer

from engine import App, Camera, Mesh, Model, Sky, Text, Transform, World, load_model
from engine.errors import require
from engine.tools.cli import options

_SHOWN_RADIUS = 1.5
"""Every model is scaled to this, so that the same lights and shadows suit them all."""
_CLIPS_LISTED = 20
_FADE_SECONDS = 0.2


def view(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or a primitive's name.")],
    axes: Annotated[str | None, typer.Option(help="How the file was written, such as right-z-up.")] = None,
    unit: Annotated[float | None, typer.Option(help="The file's unit in metres, such as 0.001.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .png in place of opening a window.")
    ] = None,
    clip: Annotated[str | None, typer.Option(help="The clip to play; by default, the first.")] = None,
    size: options.Size = options.DEFAULT_SIZE,
    quality: options.QualityName = "auto",
) -> None:
    """Show a model on a turntable, and list and play its clips."""
    loaded = load_model(model, axes=axes, unit=unit)  # type: ignore[arg-type]  # It checks `axes` itself.
    name = Path(model).name
    sky = Sky("#39465c", "#8794a6", "#3c4350", sun_size=0)
    with App(f"Ecliptic: {name}", size=options.parse_size(size), quality=quality, background=sky) as app:
        entity = _spawn_on_turntable(app.world, loaded, name)
        if loaded.clips or clip:
            _ClipMenu(app, entity, loaded.clips, clip)
        if output is None:
            app.run()
            return
        from engine.tools.cli import media_files

        require(not media_files.is_clip(output), f"{output}: view writes a still, such as a .png")
        media_files.write_still(output, app.screenshot())


def _spawn_on_turntable(world: World, model: Model, name: str) -> int:
    """Returns the model's entity."""
    from engine import Turntable

    low, high = model.bounds
    center, radius = model.bounding_sphere
    scale = _SHOWN_RADIUS / (radius or 1)
    position = (-center[0] * scale, -low[1] * scale, -center[2] * scale)
    entity = world.spawn(Transform(position, scale=scale), Mesh(model))
    world.spawn(Transform((0, -0.051, 0), scale=(3.6, 0.1, 3.6)), Mesh("cylinder", "#5b6472"))
    world.spawn(Camera(near=0.05, far=200), Turntable(entity, spin=0.3))
    extent = " x ".join(f"{side:.4g}" for side in high - low)
    world.spawn(Text(f"{name}\n{model.triangle_count:,} triangles, {extent} m", 18))
    return entity


class _ClipMenu:
    """Lists a model's clips, on the screen and in the terminal, and plays the one that is chosen."""

    def __init__(self, app: App, entity: int, seconds_by_clip: dict[str, float], first: str | None) -> None:
        from engine import Animator

        clip_lines = [f"{name}\t{seconds:.2f} s" for name, seconds in seconds_by_clip.items()]
        self._names = ["", *seconds_by_clip]
        self._lines = ["default pose", *clip_lines]
        self._animator = Animator()
        app.world.add(entity, self._animator)
        self._animator.play(self._names[1] if first is None else first)
        print("\n".join(clip_lines))

        self._text = Text("", 16, background="#10141c90", tab=-80, anchor="top right")
        app.world.add(app.world.spawn(), self._text)
        self._move_by(0)
        app.hotkey("page down", lambda: self._move_by(1), "next clip")
        app.hotkey("page up", lambda: self._move_by(-1), "previous clip")
        app.hotkey("space", self._toggle_pause, "pause")

    def _move_by(self, step: int) -> None:
        chosen = (self._names.index(self._animator.clip) + step) % len(self._names)
        self._animator.play(self._names[chosen], fade=_FADE_SECONDS)
        top = max(0, min(chosen - _CLIPS_LISTED // 2, len(self._names) - _CLIPS_LISTED))
        lines = ["Page Up, Page Down: clip. Space: pause."]
        for index, line in enumerate(self._lines[top : top + _CLIPS_LISTED], top):
            marker = "» " if index == chosen else "   "
            lines.append(marker + line)
        self._text.text = "\n".join(lines)

    def _toggle_pause(self) -> None:
        self._animator.speed = 1 - self._animator.speed
