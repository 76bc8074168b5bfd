"""The texts that a scene was loaded from, in the form that saves hold them."""

import json
import os
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from engine.ecs.files import MAX_TEXT_BYTES
from engine.ecs.reflect.kinds import relative_path
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError

_MAX_UNPACKED_BYTES = 8 * MAX_TEXT_BYTES


@immutable
@dataclass(frozen=True, eq=False)
class SceneTexts:
    """The text of a scene and of each of its prefabs, and then the outline of each model that they place.

    They are compressed once, and not by every save.
    """

    packed: bytes
    """A JSON object, compressed by zlib, which has each text under its path from the first file's folder."""

    def by_path(self, first_file: Path) -> dict[Path, str]:
        """The texts, under the paths that they would have if the first were at this one."""
        try:
            unpacked = zlib.decompressobj().decompress(self.packed, _MAX_UNPACKED_BYTES)
            routes = json.loads(unpacked).items()
            return {Path(os.path.normpath(first_file.parent / route)): str(text) for route, text in routes}
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            raise EngineError("the saved game's copy of it is damaged") from None


def pack_texts(texts: Mapping[Path, str]) -> SceneTexts:
    """The first of `texts` is the scene or the prefab that leads to the others."""
    folder = next(iter(texts)).parent
    by_route = {relative_path(path, folder): text for path, text in texts.items()}
    return SceneTexts(zlib.compress(json.dumps(by_route).encode()))
