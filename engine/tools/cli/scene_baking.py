"""The steps of `ecliptic bake`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console

from engine import LightProbes, World
from engine.assets.probe_grid import ProbeGrid
from engine.ecs.files import parse_toml, read_text, write_text
from engine.errors import EngineError, require
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.toml import key_in, table_or_empty
from engine.tools.baking.bake import bake
from engine.tools.baking.files import (
    ENTITY_NAME,
    file_beside,
    keys_of_probes,
    replace_missing_bake,
    summary_of,
    write_grid,
)
from engine.tools.baking.level import LitLevel, level_of, probes_entity
from engine.tools.cli.apps import SceneRequest, open_scene, samples
from engine.tools.editor.tables import value_at, with_value


def bake_scene(scene: str, plugins: Sequence[Path] | None) -> str:
    """Returns a line on the file that it wrote."""
    path = Path(scene)
    is_file = scene.lower() not in samples() and path.is_file()
    request = SceneRequest(scene=scene, plugins=plugins)
    with _stand_in_for_missing_bake(path if is_file else None), open_scene(request) as (app, _):
        app.step(0)
        level = level_of(app.world)
        file = _named_file(app.world)
        has_probes = probes_entity(app.world) is not None
    if file:
        grid = _bake_with_progress(level)
        write_grid(file, grid)
        return summary_of(grid, file)

    require(is_file, f"{scene} names no file of light probes; bake its scene file, and not the sample")
    _text_naming_bake(path, has_probes)  # If this can't be done, it is best to say so before the wait.
    grid = _bake_with_progress(level)
    write_grid(file_beside(path), grid)
    write_text(path, _text_naming_bake(path, has_probes))
    return summary_of(grid, file_beside(path))


def _named_file(world: World) -> Path | None:
    entity = probes_entity(world)
    file = world.get(entity, LightProbes).file if entity else None
    return Path(file) if file else None


def _bake_with_progress(level: LitLevel) -> ProbeGrid:
    with Console(stderr=True).status("baking", spinner="line") as status:
        return bake(level, lambda share: status.update(f"baking, {share:.0%}"))


def _text_naming_bake(scene: Path, has_probes: bool) -> str:
    """A scene's text, with only what it takes to name its first bake changed."""
    text = scene.read_bytes().decode()
    document = parse_toml(read_text(scene), scene)
    keys = keys_of_probes(document)
    if keys is None:
        require(not has_probes, f"{scene}: its LightProbes is in a prefab or in code; move it into this file")
        names = table_or_empty(value_at(document, ("entities",)))
        name = ENTITY_NAME
        while key_in(names, name) in names:
            name = f"light_{name}"
        keys = ("entities", name, "LightProbes")
    return rewritten(text, document, with_value(document, (*keys, "file"), file_beside(scene).name))


@contextmanager
def _stand_in_for_missing_bake(scene: Path | None) -> Iterator[None]:
    """The stand-in lasts only while the scene loads."""
    stand_in = None
    if scene:
        with suppress(EngineError):  # Loading the scene will say what is wrong with it.
            stand_in = replace_missing_bake(parse_toml(read_text(scene), scene), scene.parent)
    try:
        yield
    finally:
        if stand_in:
            stand_in.unlink()
