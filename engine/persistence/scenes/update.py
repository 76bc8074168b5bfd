"""Updating a table of fields to give new values, and keeping the author's spelling of the rest.

One value has many spellings, such as "90deg" and 1.5707963267948966, so values are compared as the Encoder
writes them. Here `raw` is what the author typed, `loaded` is what that gives, and `wanted` is what the world
has. The last two are both encoded.
"""

from dataclasses import dataclass

from engine.ecs.component import stored_value
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError
from engine.persistence.scenes.decode import Decoder
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.toml import TomlTable, TomlValue, common_ends, key_in, same_value


@dataclass
class FieldUpdater:
    """Makes the least change to what one file says of a component or a resource."""

    encoder: Encoder
    decoder: Decoder

    def updated_table(
        self, raw: TomlTable, record: object, loaded: TomlTable, inherited: TomlTable | None
    ) -> TomlTable:
        """`raw`, changed to give the record's values.

        `inherited` is what an empty table would give, such as a prefab's values. It is None if that isn't
        known, and then each field that isn't at its default is written.
        """
        cls = type(record)
        wanted = self.encoder.record(record)
        if inherited is not None and same_value(wanted, loaded):
            return raw
        updated = dict(raw)
        for name, field in fields_of(cls).items():
            key = key_in(raw, name)
            value = wanted.get(name)  # None if the field has its default
            must_be_added = inherited is None and value is not None and key not in raw
            if same_value(value, loaded.get(name)) and not must_be_added:
                continue
            if inherited is not None and same_value(value, inherited.get(name)):
                updated.pop(key, None)
                continue
            if value is None:
                value = self.encoder.field(cls, name, stored_value(record, name))
            if key in raw:
                value = self.updated_value(field.shape, raw[key], loaded.get(name), value)
            updated[key] = value
        return updated

    def updated_value(
        self, shape: Shape, raw: TomlValue, loaded: TomlValue | None, wanted: TomlValue
    ) -> TomlValue:
        """`wanted`, with its unchanged parts as they were typed. `loaded` is worked out if it is None."""
        if loaded is None:
            loaded = self._what_it_gives(shape, raw)
        mixture = _keep_unchanged_parts(raw, loaded, wanted)
        # The parts of two spellings may not fit together, so the mixture is read back to be sure.
        if mixture is wanted or same_value(self._what_it_gives(shape, mixture), wanted):
            return mixture
        return wanted

    def _what_it_gives(self, shape: Shape, raw: TomlValue) -> TomlValue | None:
        """None if it is a mistake."""
        try:
            return self.encoder.value(shape, self.decoder.value(shape, raw))
        except EngineError:
            return None


def _keep_unchanged_parts(raw: TomlValue, loaded: TomlValue | None, wanted: TomlValue) -> TomlValue:
    if same_value(loaded, wanted):
        return raw
    if isinstance(raw, list) and isinstance(loaded, list) and isinstance(wanted, list):
        if len(raw) != len(loaded):
            return wanted
        if len(raw) != len(wanted):
            first, last = common_ends(loaded, wanted)
            return [*raw[:first], *wanted[first : len(wanted) - last], *raw[len(raw) - last :]]
        return list(map(_keep_unchanged_parts, raw, loaded, wanted))
    if isinstance(raw, dict) and isinstance(loaded, dict) and isinstance(wanted, dict):
        return _keep_unchanged_keys(raw, loaded, wanted)
    return wanted


def _keep_unchanged_keys(raw: TomlTable, loaded: TomlTable, wanted: TomlTable) -> TomlTable:
    mixture = dict(raw)
    for name in loaded.keys() - wanted.keys():
        mixture.pop(key_in(raw, name), None)
    for name, value in wanted.items():
        key = key_in(raw, name)
        if key in raw:
            mixture[key] = _keep_unchanged_parts(raw[key], loaded.get(name), value)
        else:
            mixture[key] = value
    return mixture
