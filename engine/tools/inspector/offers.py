"""What the field editors can offer: entities, files, and a first value for any field."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from engine.assets.loading import MODEL, SUFFIXES
from engine.assets.texture import Texture
from engine.ecs.base_world import internals
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import REQUIRED, fields_of
from engine.ecs.reflect.shapes import Shape
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.scenes.decode import Decoder, construct
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.entity_keys import GONE, GONE_ID

PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".hdr")
_FAMILIES: tuple[tuple[str, ...], ...] = (
    SUFFIXES,
    PICTURES,
    (".wav", ".ogg", ".mp3", ".flac"),
    (".glsl", ".frag"),
    (".ttf", ".otf"),
)
_LIKE = {"Sound": "a.wav", "Panorama": "a.png", "Terrain": "a.png"}
_SKIPPED = ("__pycache__", "venv", "node_modules", "dist", "build")
MOST_FOLDERS, LISTED_FOR_SECONDS = 200, 2.0
_FIRST = {
    kinds.BOOLEAN: False,
    kinds.INTEGER: 0,
    kinds.NUMBER: 1.0,
    kinds.COLOR: "white",
    kinds.QUAT: (0.0, 0.0, 0.0, 1.0),
    kinds.SCALE: 1.0,
    kinds.ENTITY: GONE_ID,
    MODEL: "cube",
}


class Offers:
    """`named` gives the entities that a field may name, and files come from `folder` and below."""

    def __init__(self, world: World, folder: Path, named: Callable[[], dict[str, int]]) -> None:
        self.folder, self.named = folder, named
        self.encoder = Encoder(folder, self.name_of, internals(world).registry.current)
        self._files: list[Path] = []
        self._listed_at = -LISTED_FOR_SECONDS

    @property
    def decoder(self) -> Decoder:
        return Decoder(self.folder, lambda name: self.named().get(name, GONE_ID))

    def name_of(self, entity: int) -> str:
        return next((name for name, each in self.named().items() if each == entity), GONE)

    def files(self, suffixes: Iterable[str]) -> list[Path]:
        if time.monotonic() > self._listed_at + LISTED_FOR_SECONDS:
            self._files = files_under(self.folder)
            self._listed_at = time.monotonic()
        wanted = set(suffixes)
        return [path for path in self._files if path.suffix.lower() in wanted]

    def look_again(self) -> None:
        self._listed_at = -LISTED_FOR_SECONDS

    def files_for(self, shape: Shape, value: Any) -> list[Path]:
        """Those of the field's kind, or else of its present value's."""
        if shape.allows(MODEL) or shape.allows(Texture):
            return self.files(SUFFIXES if shape.allows(MODEL) else PICTURES)
        suffix = Path(value or "").suffix.lower()
        alike = [family for family in _FAMILIES if suffix in family] or [
            *_FAMILIES,
            (suffix, ".toml", ".txt"),
        ]
        return self.files(each for family in alike for each in family)

    def first_value(self, shape: Shape, like: str | None = None) -> Any:
        """Something to start from, for a field that has no default."""
        own = shape.options[0]
        if own.kind in _FIRST:
            return 0.0 if own.is_angle else _FIRST[own.kind]
        if own.kind is kinds.FILE or own.form == "path":
            if files := self.files_for(shape, like):
                return kinds.file_path(files[0])
            raise EngineError(f"this needs a file, and there is none to suit it in {self.folder}")
        if own.kind and own.kind.width:
            return (0.0,) * own.kind.width
        if own.choices:
            return own.choices[0]
        if own.form == "record":
            return construct(own.cls, self.first_values(own.cls))
        if own.form == "items":
            made = [self.first_value(part) for part in own.parts if own.fixed]
            return (list if own.cls is Sequence else own.cls)(made)
        return {} if own.form == "mapping" else () if own.kind else ""

    def first_values(self, cls: type) -> dict[str, Any]:
        like = _LIKE.get(cls.__name__)
        return {
            n: self.first_value(f.shape, like) for n, f in fields_of(cls).items() if f.default is REQUIRED
        }


def files_under(top: Path) -> list[Path]:
    """Without hidden files and tools' folders."""
    files = []
    for folder, inner, names in islice(os.walk(top), MOST_FOLDERS):
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in _SKIPPED)
        files += [Path(folder, name) for name in sorted(names) if name[0] != "."]
    return files
