"""The steps of `ecliptic bake`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.console import Console

from engine import LightProbes, World
from engine.assets.paths import PROBES_SUFFIX, locate
from engine.assets.probe_grid import PROBE, ProbeGrid
from engine.ecs.files import parse_toml, read_text, write_text
from engine.errors import EngineError, require
from engine.maths import vec
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.toml import KeyPath, TomlTable, key_in, table_or_empty
from engine.tools.baking.bake import bake
from engine.tools.baking.files import ENTITY_NAME, file_beside, summary_of, write_grid
from engine.tools.baking.level import LitLevel, level_of, probes_entity
from engine.tools.cli.apps import SceneRequest, open_scene, samples
from engine.tools.editor.tables import ABSENT, value_at, with_value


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


def _keys_of_probes(document: TomlTable) -> KeyPath | None:
    """Where a scene's own text has its LightProbes."""
    for name in table_or_empty(value_at(document, ("entities",))):
        keys = ("entities", name, "LightProbes")
        if value_at(document, keys) is not ABSENT:
            return keys
    return None


def _text_naming_bake(scene: Path, has_probes: bool) -> str:
    """A scene's text, with only what it takes to name its first bake changed."""
    text = scene.read_bytes().decode()
    document = parse_toml(read_text(scene), scene)
    keys = _keys_of_probes(document)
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
    """A scene that names a missing file doesn't load. So while it loads, that file holds an unlit grid."""
    missing = _missing_bake(scene) if scene else None
    if missing is None:
        yield
        return
    write_grid(missing, ProbeGrid(vec.ZERO, 1.0, (2, 2, 2), np.zeros(8, PROBE), vec.ZERO, b""))
    try:
        yield
    finally:
        missing.unlink()


def _missing_bake(scene: Path) -> Path | None:
    try:
        document = parse_toml(read_text(scene), scene)
    except EngineError:  # Loading it will say what is wrong.
        return None
    keys = _keys_of_probes(document)
    name = value_at(document, (*keys, "file")) if keys else None
    if not (isinstance(name, str) and name.lower().endswith(PROBES_SUFFIX)):
        return None
    file = locate(name, scene.parent)
    return file if file.parent.is_dir() and not file.exists() else None
