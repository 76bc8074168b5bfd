"""Amending the tables of a scene file to give new values, in the author's own spelling."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.persistence.scenes.decode import Decoder
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.toml import same

Table = dict[str, Any]


def key_in(table: Table, name: str) -> str:
    """The key as it was typed, in any letter case, or `name` if it isn't there."""
    return name if name in table else next((key for key in table if key.casefold() == name.casefold()), name)


@dataclass
class Amender:
    encoder: Encoder
    decoder: Decoder

    def fields(self, raw: Table, record: Any, loaded: Table, inherited: Table | None) -> Table:
        """`raw`, with the least change that makes it give the record's values.

        `loaded` is what it gives as it is, and `inherited` what an empty table would, if that is known.
        Both are as the Encoder writes them.
        """
        cls, wanted = type(record), self.encoder.arguments(record)
        if inherited is not None and same(wanted, loaded):
            return raw
        new = dict(raw)
        for name, field in fields_of(cls).items():
            key, value = key_in(raw, name), wanted.get(name)
            if same(value, loaded.get(name)) and (inherited is not None or value is None or key in raw):
                continue
            if inherited is not None and same(value, inherited.get(name)):
                new.pop(key, None)
                continue
            if value is None:
                value = self.encoder.field(cls, name, getattr(record, name))
            new[key] = self.respelled(field.shape, raw[key], loaded.get(name), value) if key in raw else value
        return new

    def respelled(self, shape: Shape, raw: Any, loaded: Any, wanted: Any) -> Any:
        """`wanted`, with those of its parts that haven't changed as they were typed."""
        mixed = _mixed(raw, self._read(shape, raw) if loaded is None else loaded, wanted)
        return mixed if mixed is wanted or same(self._read(shape, mixed), wanted) else wanted

    def _read(self, shape: Shape, raw: Any) -> Any:
        with suppress(EngineError):
            return self.encoder.value(shape, self.decoder.value(shape, raw))
        return None


def _mixed(raw: Any, loaded: Any, wanted: Any) -> Any:
    if same(loaded, wanted):
        return raw
    if all(isinstance(each, list) and len(each) == len(raw) for each in (raw, loaded, wanted)):
        return [*map(_mixed, raw, loaded, wanted)]
    if not all(isinstance(each, dict) for each in (raw, loaded, wanted)):
        return wanted
    new = dict(raw)
    for name in loaded.keys() - wanted.keys():
        new.pop(key_in(raw, name), None)
    for name, value in wanted.items():
        key = key_in(raw, name)
        new[key] = _mixed(raw[key], loaded.get(name), value) if key in raw else value
    return new
