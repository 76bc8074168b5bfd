"""Writes the API reference, the scene schema and the gallery. Run it from the repository's root.

With --pictures, it also draws the gallery's pictures and the README's clip.
"""

import runpy
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

from PIL import Image

import engine
from api_reference import api_page
from game.crypt.items import give
from game.crypt.story import GOALS, Cue, Story
from game.siege import game as siege
from game.siege.state import Arms, Night

ROOT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("ecliptic")


def samples():
    return {point.name: point.load().__doc__ for point in entry_points(group="ecliptic.samples")}


def examples():
    return sorted((ROOT / "examples").glob("*.py"))


def gallery_page():
    def row(name, link, text):
        return f"| ![](images/{name}.jpg) | {link}<br>{text} |\n"

    head = "| | |\n| --- | --- |\n"
    first = "".join(row(name, f"`ecliptic play {name}`", text) for name, text in sorted(samples().items()))
    second = "".join(
        row(p.stem, f"[{p.name}](../examples/{p.name})", p.read_text().split('"""')[1]) for p in examples()
    )
    return (
        f"# Gallery\n\n## Samples\n\nTheir code is in `game/`, "
        f"and their scenes in `assets/`.\n\n{head}{first}\n## Examples\n\n"
        f"Run one with `python examples/NAME.py`.\n\n{head}{second}"
    )


def draw_pictures(only):
    """All of them, or only those named."""
    folder = ROOT / "docs/images"

    def keep(name, app, ticks):
        if only and name not in only:
            return
        app.quality = "high"
        if name == "inventory":
            app.screens.open("inventory")
        if name != "online":
            app.step(ticks)
        app.screenshot()
        Image.fromarray(app.screenshot()).resize((480, 270), Image.Resampling.LANCZOS).save(
            folder / f"{name}.jpg", quality=85
        )

    for point in entry_points(group="ecliptic.samples"):
        if only and point.name not in only and not (point.name == "flight" and "settings" in only):
            continue
        options = {"players": 4} if point.name == "rally" else {}
        point.load()(app := engine.App(), **options)
        scripts = {
            "matrices": ("matrices-demo.toml", 170),
            "flight": ("flight/win.toml", 75),
            "flock": (None, 150),
            "colony": (None, 1500),
            "crowd": (None, 240),
            "crypt": (None, 140),
            "rally": (None, 322),
        }
        script, ticks = scripts.get(point.name, (None, 30))
        app.input.play_script(script and ROOT / "assets" / script)
        if point.name == "crypt":
            app.world.teleport(app.world.find("hero"), (0, 1.6, -66))
            app.world.despawn(app.world.find("throne"))
            app.world.resource(Story).cues += ["risen beaten", *(goal.cue for goal in GOALS[:-2])]
            for cue in ("king wakes", "rally 2", "rally 1"):
                app.world.emit(Cue(cue))
            give(app.world, ("helmet", "shield", "potion"))
        if point.name == "rally":
            for player, throttle in enumerate((0.85, 1, 0.7, 0.92)):
                app.input.press("pad right trigger", throttle, player)
        keep(point.name, app, ticks)
        if point.name == "flight":
            app.screens.open("settings")
            keep("settings", app, 0)
    for path in examples():
        if only and path.stem not in only:
            continue
        with patch.object(engine.App, "run", lambda app, name=path.stem: keep(name, app, 75)):
            runpy.run_path(str(path))
    if not only or "online" in only:
        with engine.App() as app:
            entry_points(group="ecliptic.samples")["rally"].load()(app)
            app.step(2)
            app.net.host(3, address="127.0.0.1")
            app.advance(0)
            keep("online", app, 0)
    if not only or "siege" in only:
        draw_the_last_wave(folder)


def draw_the_last_wave(folder):
    """The README's clip, and the gallery's picture of `siege`."""
    siege.setup(app := engine.App(quality="high", size=(1280, 720)))
    world, frames = app.world, []
    world.add_resource(Night(wave=7, seconds=0))
    world.add_resource(Arms(shots_a_second=6, bolts=2, pierce=3, pot_seconds=1.7))
    body = world.get(world.find("player"), engine.Transform)
    body.position, body.yaw = (9.5, 4, -16.9), 0.2
    app.step(530)
    app.input.move_mouse(0, 80)
    app.input.press("mouse left")
    app.input.press("mouse right")
    for frame in range(90):
        app.input.move_mouse(-round(7 * (frame / 90) ** 0.5), frame % 2)
        app.step(4)
        frames.append(Image.fromarray(app.screenshot()).resize((720, 405), Image.Resampling.LANCZOS))
    frames[0].save(folder / "siege.webp", save_all=True, append_images=frames[1:], duration=67, quality=60)
    frames[60].resize((480, 270), Image.Resampling.LANCZOS).save(folder / "siege.jpg", quality=85)


if __name__ == "__main__":
    (ROOT / "docs/api.md").write_text(api_page())
    (ROOT / "docs/gallery.md").write_text(gallery_page())
    (ROOT / "docs/scene.schema.json").write_bytes(subprocess.check_output([COMMAND, "schema"]))
    if "--pictures" in sys.argv:
        draw_pictures(sys.argv[sys.argv.index("--pictures") + 1 :])
