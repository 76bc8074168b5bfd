"""Writes the API reference, the scene schema and the gallery. Run it from the repository's root.

With --pictures, it also draws the gallery's pictures and the README's clip.
"""

import inspect
import re
import runpy
import subprocess
import sys
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

from PIL import Image

import engine
import engine.plugin
from engine.ecs.reflect.fields import fields_of, parameters_of
from game.siege import game as siege
from game.siege.state import Arms, Night

ROOT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("ecliptic")
ALIASES = {
    "Vec2": "A field of two numbers.",
    "Vec3": "A field of three numbers.",
    "Vec4": "A field of four numbers.",
    "Quat": "A field that holds a rotation, as (x, y, z, w).",
    "Color": 'A field that holds a colour: a CSS name, "#rrggbb", or numbers from 0 to 1.',
    "Angle": "A field that holds radians. It is a float, which the editor shows in degrees.",
    "Entity": "A field that holds an entity. It is an int, and a name in scene files.",
    "File": "A field that holds a path. In scene files it starts from the file.",
    "Axes": 'One of "right-y-up", "left-y-up", "right-z-up" and "left-z-up".',
}
RETURNED_ONLY = {
    "Clock",
    "Columns",
    "Commands",
    "Migration",
    "Others",
    "Random",
    "Saves",
    "Display",
    "Draws",
    "Input",
    "PlayerInput",
    "Screens",
    "Settings",
    "Ui",
    "Hit",
    "Hits",
    "Model",
    "Particles",
    "RenderFrame",
    "Snapshot",
    "Stats",
    "VertexTrace",
    "View",
}
"""Classes that the engine makes, whose constructors are private."""


def column_signature(cls):
    parameters = []
    for name in parameters_of(cls):
        field = fields_of(cls)[name]
        kind = (
            inspect.Parameter.KEYWORD_ONLY if field.keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
        )
        parameters.append(inspect.Parameter(name, kind, default=field.default))
    return inspect.Signature(parameters)


def signature(thing):
    """Names, order and defaults: what a caller depends on."""
    if hasattr(thing, "__columns__"):
        return str(column_signature(thing))
    found = inspect.signature(thing)
    kept = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    text = str(found.replace(parameters=kept, return_annotation=found.empty))
    return (
        re.sub(r"Sky\(.*?sun_size=[\d.]+\)", "Sky()", text)
        .replace("<built-in function perf_counter_ns>", "time.perf_counter_ns")
        .replace("<factory>", "{}")
    )


def members(cls):
    """Public methods, properties and documented attributes, with their text."""
    for owner in (each for each in cls.__mro__ if each.__module__.startswith("engine.")):
        if owner is engine.ColumnComponent and cls is not owner:
            continue
        source = inspect.getsource(owner)
        for name, text in re.findall(
            r'^ +(?:self\.)?([a-z]\w*)(?::[^\n]*| = [^\n]*)\n +"""(.*?)"""', source, re.M | re.S
        ):
            yield name, text
        for name, member in vars(owner).items():
            if (
                name[0] == "_"
                or name in getattr(cls, "__columns__", ())
                or inspect.getattr_static(cls, name) is not member
            ):
                continue
            if callable(getattr(cls, name)) and not isinstance(member, type):
                yield name + signature(getattr(cls, name)), inspect.getdoc(getattr(cls, name))
            elif isinstance(member, property | cached_property):
                yield name, inspect.getdoc(member)
        if cls.__name__ in RETURNED_ONLY:
            documented = re.findall(r'^ +(\w+):[^\n]*\n +"""', source, re.M)
            yield from (
                (n, "") for n in inspect.get_annotations(owner) if n[0] != "_" and n not in documented
            )


def public_api():
    """Each public name's heading, its text, and its members."""
    for module in (engine, engine.maths, engine.plugin, engine.systems):
        for name in sorted(set(module.__all__) - {"maths", "systems"}, key=lambda name: (name.lower(), name)):
            thing, title = getattr(module, name), f"{module.__name__}.{name}".removeprefix("engine.")
            if name in ALIASES:
                yield title, ALIASES[name], []
                continue
            is_class = isinstance(thing, type)
            bare = (
                name in RETURNED_ONLY
                or module is engine.systems  # they are for `before` and `after`, and not to be called
                or name in ("ColumnComponent", "Checked", "Timing")
                or (is_class and issubclass(thing, Exception))
            )
            yield (
                title + ("" if bare else signature(thing)),
                inspect.getdoc(thing),
                list(members(thing)) if is_class else [],
            )


def api_page():
    parts = [
        (
            "# API reference\n\nEverything that `engine`, `engine.maths`, `engine.plugin` and "
            "`engine.systems` export,\ngenerated from their docstrings.\n"
        )
    ]
    for heading, text, own in public_api():
        parts.append(
            f"## {heading.partition('(')[0]}\n\n" + f"`{heading}`\n\n" * ("(" in heading) + f"{text}\n"
        )
        if own:
            parts.append(
                "".join(f"- `{name}`{': ' * bool(doc)}{' '.join((doc or '').split())}\n" for name, doc in own)
            )
    return "\n".join(parts)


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
        app.step(ticks)
        app.screenshot()
        Image.fromarray(app.screenshot()).resize((480, 270), Image.Resampling.LANCZOS).save(
            folder / f"{name}.jpg", quality=85
        )

    for point in entry_points(group="ecliptic.samples"):
        point.load()(app := engine.App())
        scripts = {
            "matrices": ("matrices-demo.toml", 170),
            "flight": ("flight/win.toml", 75),
            "flock": (None, 150),
            "crowd": (None, 240),
            "rally": ("rally/start.toml", 130),
        }
        script, ticks = scripts.get(point.name, (None, 30))
        app.input.play_script(script and ROOT / "assets" / script)
        keep(point.name, app, ticks)
        if point.name == "flight":
            app.screens.open("settings")
            keep("settings", app, 0)
    for path in examples():
        with patch.object(engine.App, "run", lambda app, name=path.stem: keep(name, app, 75)):
            runpy.run_path(str(path))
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
