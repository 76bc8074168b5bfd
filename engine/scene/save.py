"""Writing a world as a scene file."""

import copy
import re
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from engine.camera.camera import CameraBlend
from engine.camera.shake import Shake, calmed
from engine.core.fields import fields_of
from engine.core.files import PathLike, replacing
from engine.core.registry import is_built_in
from engine.errors import EngineError, require
from engine.input.bindings import bindings_document
from engine.input.input import Input
from engine.physics.physics import Contacts
from engine.scene.decode import Decoder
from engine.scene.encode import Encoder, same, toml_key, toml_value
from engine.scene.expand import FORMAT
from engine.scene.load import GONE, GONE_ID, UNNAMED, is_unnamed
from engine.scene.settings import SECTIONS
from engine.scene.source import Source
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.environment import Environment
from engine.visuals.particles import Particles

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL
)
_TABLE_DEPTH = {"entities": 2, "resources": 1, "actions": 1, "axes": 1}
"""How many levels under each top-level key are [tables]; what is deeper is written inline."""


def save_scene(world: World, path: PathLike) -> None:
    target = Path(path).absolute()
    keys = {entity: world.name_of(entity) or f"{UNNAMED}{entity}" for entity in world.entities()}
    encoder = Encoder(target.parent, lambda entity: keys.get(entity, GONE))
    document = _document(world, encoder, keys)
    if target.is_file() and target.stat().st_size:
        ids = {key: entity for entity, key in keys.items()}
        decoder = Decoder(target.parent, lambda name: ids.get(name, GONE_ID))
        source = Source(target)
        foreign = {key.lower() for key in source.document} - {*SECTIONS, *fields_of(Environment)}
        require(
            not foreign, f"{path} holds {', '.join(sorted(foreign))}, so it is no scene; it was left alone"
        )
        text = _Update(source, world, decoder, encoder).text(document)
    else:
        text = _text(document)
    with replacing(target) as file:
        file.write(text.encode())


def _document(world: World, encoder: Encoder, keys: dict[int, str]) -> dict[str, Any]:
    known = world._store.registry.components()
    document = {"format": FORMAT, **encoder.arguments(world.resource(Environment))}
    resources = [r for cls, r in world._resources.items() if is_dataclass(r) or not is_built_in(cls)]
    resources = [
        resource for resource in resources if not isinstance(resource, Environment | Particles | Contacts)
    ]
    tables = {type(resource).__name__: (resource, encoder.arguments(resource)) for resource in resources}
    sections = bindings_document(world.resource(Input)._bound)
    sections["resources"] = {
        n: table for n, (r, table) in tables.items() if table or not is_built_in(type(r))
    }
    entities = sections["entities"] = {}
    for entity, key in keys.items():
        parent = world.parent_of(entity)
        table = entities[key] = {} if parent is None else {"parent": keys[parent]}
        try:
            require(
                not is_unnamed(world.name_of(entity) or ""),
                f"in a scene, a name with {UNNAMED} at its start means none",
            )
            for component in world.components(entity):
                if isinstance(component, Transform) and world.has(entity, Shake):
                    component = calmed(world.get(entity, Shake), copy.copy(component))
                cls = type(component)
                require(known.get(cls.__name__) is cls, f"two classes are named {cls.__name__}; rename yours")
                if cls is not CameraBlend:
                    table[cls.__name__] = encoder.arguments(component)
        except EngineError as error:
            raise EngineError(f"can't save {world._store.describe(entity)}: {error}") from None
    return document | {name: section for name, section in sections.items() if section}


def _text(document: dict[str, Any]) -> str:
    def lines(table: dict[str, Any]) -> str:
        return "".join(f"{toml_key(key)} = {toml_value(value)}\n" for key, value in table.items())

    parts = [lines({key: value for key, value in document.items() if key not in _TABLE_DEPTH})]
    parts += [
        f"[{key}]\n{lines(document[key])}" for key in ("actions", "axes", "resources") if key in document
    ]
    parts += [
        f"[entities.{toml_key(key)}]\n{lines(table)}" for key, table in document.get("entities", {}).items()
    ]
    return "\n".join(parts)


class _Update:
    """Edits an existing file as little as it can, so its comments and spellings stay."""

    def __init__(self, source: Source, world: World, decoder: Decoder, encoder: Encoder) -> None:
        self._source, self._decoder, self._encoder = source, decoder, encoder
        self._classes = world._store.registry.components()

    def text(self, document: dict[str, Any]) -> str:
        import tomlkit

        before = self._source.text
        edited = tomlkit.parse(before)
        self._merge(edited, self._source.document, document, ())
        text = tomlkit.dumps(edited)
        kept = set(_comments(text))
        orphans = [comment for comment in _comments(before) if comment not in kept]
        text += "".join(f"\n{comment}" for comment in orphans) + "\n" * bool(orphans)
        return text.replace("\n", "\r\n") if b"\r\n" in self._source.path.read_bytes() else text

    def _merge(self, item: Any, old: dict[str, Any], new: dict[str, Any], keys: tuple[str, ...]) -> None:
        import tomlkit

        cls = (
            Environment
            if not keys
            else self._classes.get(keys[2])
            if len(keys) == 3 and keys[0] == "entities"
            else None
        )
        names = {
            name if keys == ("entities",) else name.lower(): name
            for name in (*new, *(fields_of(cls) if cls else ()))
        }
        missing = dict(new)
        for key, was in old.items():
            name = names.get(key if keys == ("entities",) else key.lower(), "")
            value, path = missing.pop(name, None), (*keys, name)
            if same(was, value) or (cls and name in fields_of(cls) and self._means(cls, name, was, value)):
                continue
            if value is None:
                del item[key]
            elif (
                isinstance(was, dict)
                and path[0] in _TABLE_DEPTH
                and len(path) <= 3
                and isinstance(value, dict)
            ):
                self._merge(item[key], was, value, path)
            else:
                item[key] = tomlkit.value(toml_value(value))
        for name, value in missing.items():
            path = (*keys, name)
            if len(path) <= _TABLE_DEPTH.get(path[0], 0) and not isinstance(item, tomlkit.items.InlineTable):
                table = tomlkit.table(is_super_table=path == ("entities",))
                self._merge(table, {}, value, path)
                item[name] = table
            else:
                item[name] = tomlkit.value(toml_value(value))

    def _means(self, cls: type, name: str, was: Any, value: Any) -> bool:
        """Whether what the file says, such as "45deg", still gives the field's value."""
        field = fields_of(cls)[name]
        with suppress(EngineError):
            meant = self._decoder.value(field.annotation, was)
            if value is None and field.default is None:
                return meant is None
            wanted = self._encoder.default(cls, name) if value is None else value
            return same(self._encoder.value(field.annotation, meant), wanted)
        return False


def _comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]
