"""A three-way merge of TOML documents, for a file that was edited while the world was too."""

from engine.errors import EngineError
from engine.persistence.scenes.toml import KeyPath, TomlTable, TomlValue, same_value, table_or_empty


def merge_documents(base: TomlTable, ours: TomlTable, theirs: TomlTable) -> TomlTable:
    """`ours` and `theirs` were both edited from `base`. Raises where they changed one value differently."""
    return table_or_empty(_merge(base, ours, theirs, ()))


def _merge(
    base: TomlValue | None, ours: TomlValue | None, theirs: TomlValue | None, keys: KeyPath
) -> TomlValue | None:
    """None stands for a value that is absent."""
    if same_value(ours, base) or same_value(ours, theirs):
        return theirs
    if same_value(theirs, base):
        return ours
    # Two new entities that happen to have one name are two things, so their components aren't merged.
    is_new_entity = base is None and len(keys) == 2 and keys[0].lower() == "entities"
    if is_new_entity or not (isinstance(ours, dict) and isinstance(theirs, dict)):
        raise EngineError(f"{'.'.join(keys)} has changed both in the file and in the world")
    base_table = table_or_empty(base)
    merged: TomlTable = {}
    for key in theirs | ours:
        value = _merge(base_table.get(key), ours.get(key), theirs.get(key), (*keys, key))
        if value is not None:
            merged[key] = value
    return merged
