"""The values that a field's widget can offer: named entities, files, and a value to start from."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from pathlib import Path

from engine.assets.loading import MODEL, SUFFIXES
from engine.assets.texture import Texture
from engine.ecs.base_world import internals
from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.array_kinds import ArrayKind
from engine.ecs.reflect.field_values import FIELD_VALUES, FieldValues
from engine.ecs.reflect.fields import REQUIRED, fields_of
from engine.ecs.reflect.kinds import GONE_ID
from engine.ecs.reflect.shapes import Shape
from engine.ecs.world import World
from engine.errors import EngineError
from engine.persistence.saves.transient import GameLoaded
from engine.persistence.scenes.classes import SceneClasses
from engine.persistence.scenes.decode import Decoder, construct
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.entity_keys import GONE

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tga", ".hdr")
_SUFFIX_GROUPS: tuple[tuple[str, ...], ...] = (
    SUFFIXES,
    _PICTURE_SUFFIXES,
    (".wav", ".ogg", ".mp3", ".flac"),
    (".glsl", ".frag"),
    (".ttf", ".otf"),
)
"""A field that holds a file of one group is offered the others of that group."""
_EXAMPLE_FILES = {"Sound": "a.wav", "Panorama": "a.png", "Terrain": "a.png"}
"""The type of file that each of these classes needs, which its annotation doesn't say."""
_INITIAL_VALUES = {
    kinds.BOOLEAN: False,
    kinds.INTEGER: 0,
    kinds.NUMBER: 1.0,
    kinds.COLOR: "white",
    kinds.QUAT: (0.0, 0.0, 0.0, 1.0),
    kinds.SCALE: 1.0,
    kinds.VEC2: (1.0, 1.0),
    kinds.ENTITY: GONE_ID,
    MODEL: "cube",
}
_SKIPPED_FOLDERS = ("__pycache__", "venv", "node_modules", "dist", "build")
_MAX_FOLDERS = 200
_LISTING_LIFETIME_SECONDS = 2.0


class FieldChoices:
    """`named_entities` gives the entities that a field may name. Files come from `folder` and below."""

    def __init__(self, world: World, folder: Path, named_entities: Callable[[], dict[str, int]]) -> None:
        self.folder = folder
        self.named_entities = named_entities
        self.encoder = Encoder(folder, self.name_of, internals(world).registry.current)
        """Turns a field's value into what a scene file in the folder would hold."""
        self._registry = internals(world).registry
        self._files: list[Path] = []
        self._listed_at = -_LISTING_LIFETIME_SECONDS

    @property
    def decoder(self) -> Decoder:
        """The inverse of `encoder`."""
        find_class = SceneClasses(self._registry).any_class
        return Decoder(self.folder, lambda name: self.named_entities().get(name, GONE_ID), find_class)

    def name_of(self, entity: int) -> str:
        """An entity's name, or GONE if it has none."""
        for name, named_entity in self.named_entities().items():
            if named_entity == entity:
                return name
        return GONE

    def files(self, suffixes: Iterable[str]) -> list[Path]:
        """The files with these suffixes. It is called in each frame, so the listing is kept a while."""
        if time.monotonic() > self._listed_at + _LISTING_LIFETIME_SECONDS:
            self._files = files_under(self.folder)
            self._listed_at = time.monotonic()
        wanted = set(suffixes)
        return [path for path in self._files if path.suffix.lower() in wanted]

    def forget_files(self) -> None:
        """Have the next call of `files` list the folder again."""
        self._listed_at = -_LISTING_LIFETIME_SECONDS

    def files_for(self, shape: Shape, example: str | Path | None) -> list[Path]:
        """The files that suit a field. Where its annotation doesn't tell, they are those like `example`."""
        if shape.allows(MODEL):
            return self.files(SUFFIXES)
        if shape.allows(Texture):
            return self.files(_PICTURE_SUFFIXES)
        suffix = Path(example or "").suffix.lower()
        for group in _SUFFIX_GROUPS:
            if suffix in group:
                return self.files(group)
        return self.files(chain(*_SUFFIX_GROUPS, (suffix, ".toml", ".txt")))

    def initial_values(self, cls: type) -> dict[str, FieldValue]:
        """A value for each field of a class that has no default."""
        example_file = _EXAMPLE_FILES.get(cls.__name__)
        values = {}
        for name, field in fields_of(cls).items():
            if field.default is REQUIRED:
                values[name] = self.initial_value(field.shape, example_file)
        return values

    def initial_value(self, shape: Shape, example_file: str | None = None) -> FieldValue:
        """A valid value for the user to start from."""
        option = shape.options[0]
        if option.kind in _INITIAL_VALUES:
            return 0.0 if option.is_angle else _INITIAL_VALUES[option.kind]
        if option.kind is FIELD_VALUES:
            return FieldValues.of(GameLoaded)
        if option.kind is kinds.FILE or option.form == "path":
            files = self.files_for(shape, example_file)
            if not files:
                raise EngineError(f"this needs a file, and there is none to suit it in {self.folder}")
            return kinds.file_path(files[0])
        if isinstance(option.kind, ArrayKind):
            return option.kind.check(option.kind.default)
        if option.kind and option.kind.width:
            return (0.0,) * option.kind.width
        if option.choices:
            return option.choices[0]
        if option.form == "record":
            return construct(option.cls, self.initial_values(option.cls))
        if option.form == "items":
            container = list if option.cls is Sequence else option.cls
            parts = option.parts if option.fixed else ()
            return container([self.initial_value(part) for part in parts])
        if option.form == "mapping":
            return {}
        return () if option.kind else ""


def files_under(top: Path) -> list[Path]:
    """The files in a folder and below it, without hidden ones and those in the folders of tools."""
    files = []
    for folder, subfolders, names in islice(os.walk(top), _MAX_FOLDERS):
        visible = (name for name in subfolders if not name.startswith(".") and name not in _SKIPPED_FOLDERS)
        subfolders[:] = sorted(visible)
        files += [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
    return files
