"""Retired fields in saves, and in the states that recordings hold.

A save holds a column component as a table of arrays, and any other object as its fields. A column component
that is on no entity, such as a template inside a resource, is held as fields too.
"""

from collections.abc import Callable

import numpy as np

from engine.persistence.migrations.renames import with_current_fields
from engine.persistence.world_state import StoredTable

Fields = dict[str, object]

_NO_LIMIT = 1e9
"""What `Character.strength` held for no limit, before it could be None."""


def upgraded_fields(class_name: str, saved: Fields) -> Fields:
    """The fields of one of the engine's objects, as its class has them now."""
    fields = dict(with_current_fields(class_name, saved))
    if class_name in _FIELD_UPGRADES:
        _FIELD_UPGRADES[class_name](fields)
    return fields


def upgraded_table(class_name: str, saved: StoredTable) -> StoredTable:
    """The table of one of the engine's column components, with the columns that its class has now."""
    table = StoredTable(
        saved.entities,
        dict(with_current_fields(class_name, saved.columns)),
        dict(with_current_fields(class_name, saved.pools)),
    )
    if class_name in _TABLE_UPGRADES:
        _TABLE_UPGRADES[class_name](table)
    return table


def _upgrade_environment(fields: Fields) -> None:
    """`tone_mapping` and `filmic` were two flags, and an automatic `sky_light` was None."""
    if fields.pop("filmic", False):
        fields["tone_mapping"] = "filmic"
    elif not isinstance(fields.get("tone_mapping"), str):
        fields["tone_mapping"] = "soft" if fields.get("tone_mapping") else "none"
    if fields.get("sky_light") is None:
        fields["sky_light"] = "auto"


def _upgrade_navigation(fields: Fields) -> None:
    """Before there was `one_size`, every agent walked as one of the Navigation's size does."""
    fields.setdefault("one_size", True)


def _upgrade_rigid_body(fields: Fields) -> None:
    """`lock_rotation` meant `no_turn="xyz"`."""
    if fields.pop("lock_rotation", False):
        fields["no_turn"] = "xyz"


def _upgrade_rigid_body_table(table: StoredTable) -> None:
    """`lock_rotation` meant `no_turn="xyz"`. The earliest saves have no `no_turn`."""
    if "lock_rotation" not in table.columns:
        return
    is_locked = table.columns.pop("lock_rotation")
    choices = table.pools.get("no_turn", [""])
    codes = table.columns.get("no_turn", np.zeros(len(table.entities), np.int32))
    table.pools["no_turn"] = [*choices, "xyz"]
    table.columns["no_turn"] = np.where(is_locked, len(choices), codes)


def _upgrade_character_table(table: StoredTable) -> None:
    """`strength` was a column of numbers. Now that it may be None, its values are pooled."""
    if "strength" not in table.columns or "strength" in table.pools:
        return
    strengths, codes = np.unique(table.columns["strength"], return_inverse=True)
    table.pools["strength"] = [None if strength == _NO_LIMIT else strength for strength in strengths.tolist()]
    table.columns["strength"] = codes


_FIELD_UPGRADES: dict[str, Callable[[Fields], None]] = {
    "Environment": _upgrade_environment,
    "Navigation": _upgrade_navigation,
    "RigidBody": _upgrade_rigid_body,
}
_TABLE_UPGRADES: dict[str, Callable[[StoredTable], None]] = {
    "Character": _upgrade_character_table,
    "RigidBody": _upgrade_rigid_body_table,
}
