"""What a game says about how its classes have changed between its versions."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias, TypeVar

from engine.ecs.reflect.aliases import FieldValue
from engine.errors import EngineError, require

T = TypeVar("T")
Values: TypeAlias = dict[str, FieldValue]
"""The fields of one saved object, by name."""


class _MigrationStep(NamedTuple):
    """One call of a Migration's methods."""

    class_name: str
    field: str
    """It is empty if the step is about the class as a whole."""
    new_name: str | None
    """The new name of the field or the class, or None to drop it."""
    edit: Callable[[Values], object] | None = None


class Migration:
    """The changes from one version of a game to the next. Each uses the names that earlier ones left."""

    def __init__(self) -> None:
        self._steps: list[_MigrationStep] = []

    def rename(self, old: str, new: str) -> None:
        """Rename a class, `("Purse", "Wallet")`, or a field or enum member, `("Purse.gold", "coins")`."""
        class_name, field = _split_name(old)
        if field and isinstance(new, str):
            new = new.removeprefix(f"{class_name}.")
        require(isinstance(new, str) and new.isidentifier(), f"{old} can't be renamed to {new!r}")
        self._steps.append(_MigrationStep(class_name, field, new))

    def drop(self, name: str) -> None:
        """Forget a class, a `"Class.field"` or a plugin's state. A field that held one gets None."""
        class_name, field = _split_name(name)
        self._steps.append(_MigrationStep(class_name, field, new_name=None))

    def change(self, name: str, edit: Callable[[Values], object]) -> None:
        """Call `edit` for each saved object of a class, with its fields in a dict to alter in place."""
        class_name, field = _split_name(name)
        require(
            not field and callable(edit), "change takes the name of a class, and a function of its fields"
        )
        self._steps.append(_MigrationStep(class_name, "", class_name, edit))


def _split_name(name: str) -> tuple[str, str]:
    """The class and the field of "Class.field". The field of "Class" is empty."""
    require(isinstance(name, str), f'a migration names things in text, as in "Purse.gold", not {name!r}')
    class_name, _, field = name.partition(".")
    is_well_formed = class_name and class_name != "engine" and "." not in field
    require(is_well_formed, f'expected "Class" or "Class.field", not {name!r}')
    return class_name, field


class ClassMigration:
    """All that a Migration does to the one class that a save knows as `saved_name`."""

    def __init__(self, migration: Migration, saved_name: str) -> None:
        self.name: str | None = saved_name
        """Its name today, or None if it was dropped."""
        self.field_steps: list[_MigrationStep] = []
        for step in migration._steps:
            if step.class_name != self.name:
                continue
            if step.field or step.edit:
                self.field_steps.append(step)
            else:
                self.name = step.new_name

    def field_name(self, saved_field: str) -> str | None:
        """Today's name for a field or an enum member, or None if it was dropped."""
        return next(iter(self.renamed({saved_field: None})), None)

    def renamed(self, values: dict[str, T]) -> dict[str, T]:
        """A copy with the fields renamed and dropped. It calls none of the game's `edit` functions."""
        return _after_steps([step for step in self.field_steps if not step.edit], values)

    def migrated(self, values: Values) -> Values:
        """A copy after every step."""
        return _after_steps(self.field_steps, values)


def renamed_tables(migration: Migration, tables: Values) -> Values:
    """A scene's tables of fields, by class, under today's names. The names may be in any letter case."""
    for step in migration._steps:
        if step.edit:
            continue
        if not step.field:
            tables = _with_key_renamed(tables, step.class_name, step.new_name)
            continue
        tables = dict(tables)
        for name, fields in tables.items():
            if name.casefold() == step.class_name.casefold() and isinstance(fields, dict):
                tables[name] = _with_key_renamed(fields, step.field, step.new_name)
    return dict(tables)


def _with_key_renamed(table: Values, old: str, new: str | None) -> Values:
    renamed = {}
    for key, value in table.items():
        if key.casefold() != old.casefold():
            renamed[key] = value
        elif new:
            renamed[new] = value
    return renamed


def _after_steps(steps: Iterable[_MigrationStep], saved: Values) -> Values:
    values = dict(saved)
    for step in steps:
        if step.edit:
            try:
                step.edit(values)
            except Exception as error:
                raise EngineError(f"the migration of {step.class_name} failed: {error!r}") from error
        elif step.field in values:
            value = values.pop(step.field)
            if step.new_name:
                values[step.new_name] = value
    return values
