"""Writing a world as a scene file."""

import re
from contextlib import suppress
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from engine.core.files import PathLike, replacing
from engine.core.world import internals
from engine.errors import EngineError, require
from engine.input.bindings import bindings_document
from engine.input.input import Input, feed_of
from engine.plugin import describe
from engine.reflect.fields import fields_of, is_built_in
from engine.scene.decode import Decoder
from engine.scene.encode import Encoder, same, toml_key, toml_value
from engine.scene.expand import FORMAT
from engine.scene.load import GONE, GONE_ID, UNNAMED, is_unnamed
from engine.scene.settings import SECTIONS, settings_classes, top_level_fields
from engine.scene.source import Source
from engine.transform.world import World

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\])*"|'[^']*'|(#[^\r\n]*)''', re.DOTALL
)
_TABLE_DEPTH = {"entities": 2, "resources": 1, "actions": 1, "axes": 1}
"""How many levels under each top-level key are [tables]; what is deeper is written inline."""


def save_scene(world: World, path: PathLike) -> None:
    target, registry = Path(path).absolute(), internals(world).registry
    keys = {entity: world.name_of(entity) or f"{UNNAMED}{entity}" for entity in world.entities()}
    encoder = Encoder(target.parent, lambda entity: keys.get(entity, GONE), registry.current)
    document = _document(world, encoder, keys)
    if target.is_file() and target.stat().st_size:
        ids = {key: entity for entity, key in keys.items()}
        decoder = Decoder(target.parent, lambda name: ids.get(name, GONE_ID))
        source = Source(target)
        foreign = {key.lower() for key in source.document} - {*SECTIONS, *top_level_fields(registry)}
        require(
            not foreign, f"{path} holds {', '.join(sorted(foreign))}, so it is no scene; it was left alone"
        )
        text = _Update(source, world, decoder, encoder).text(document)
    else:
        text = _text(document)
    with replacing(target) as file:
        file.write(text.encode())


def _document(world: World, encoder: Encoder, keys: dict[int, str]) -> dict[str, Any]:
    inside = internals(world)
    known, traits = inside.registry.components(), inside.registry.traits
    document: dict[str, Any] = {"format": FORMAT}
    for cls in settings_classes(inside.registry):
        document |= encoder.arguments(world.resource(cls))
    resources = [
        resource
        for cls, resource in inside.resources.items()
        if (is_dataclass(cls) or not is_built_in(cls))
        and traits(cls).in_scenes
        and not traits(cls).scene_settings
    ]
    tables = {type(resource).__name__: (resource, encoder.arguments(resource)) for resource in resources}
    sections = bindings_document(feed_of(world.resource(Input)).bound)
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
                cls = type(component)
                if traits(cls).in_scenes:
                    require(
                        known.get(cls.__name__) is cls, f"two classes are named {cls.__name__}; rename yours"
                    )
                    for rewrite in inside.scene_rewrites.get(cls, ()):
                        component = rewrite(world, entity, component)
                    table[cls.__name__] = encoder.arguments(component)
        except EngineError as error:
            raise EngineError(f"can't save {describe(world, entity)}: {error}") from None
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
        self._classes = internals(world).registry.components()
        self._top_level = top_level_fields(internals(world).registry)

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

        cls = self._classes.get(keys[2]) if len(keys) == 3 and keys[0] == "entities" else None
        owners = dict.fromkeys(fields_of(cls), cls) if cls else {} if keys else self._top_level
        names = {name if keys == ("entities",) else name.lower(): name for name in (*new, *owners)}
        missing = dict(new)
        for key, was in old.items():
            name = names.get(key if keys == ("entities",) else key.lower(), "")
            value, path = missing.pop(name, None), (*keys, name)
            if same(was, value) or (name in owners and self._means(owners[name], name, was, value)):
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
            meant = self._decoder.value(field.shape, was)
            if value is None and field.default is None:
                return meant is None
            wanted = self._encoder.default(cls, name) if value is None else value
            return same(self._encoder.value(field.shape, meant), wanted)
        return False


def _comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]
