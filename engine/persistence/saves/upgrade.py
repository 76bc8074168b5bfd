"""Bringing saved names and values up to date with today's classes, or saying which field is in the way."""

from collections.abc import Iterable
from contextlib import suppress

from engine.ecs.reflect.aliases import AnyClass, Instance
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.reflect.outlines import Outline, convert_losslessly, fit_length, outline_of, stored_attributes
from engine.errors import EngineError, require
from engine.persistence.migrations import renames, save_format_1
from engine.persistence.migrations.saved_fields import upgraded_fields
from engine.persistence.saves.building import (
    ADD_A_MIGRATION,
    build_engine_object,
    build_object,
    values_of_new_fields,
)
from engine.persistence.saves.migration import ClassMigration, Migration, Values
from engine.persistence.saves.stored_classes import StoredClasses
from engine.persistence.world_state import HandleRef


class Upgrader:
    """Applies the engine's migrations and the game's to one save. `saved_name` is a class's name in it."""

    def __init__(
        self, classes: StoredClasses, outlines: dict[str, Outline], migration: Migration, *, is_format_1: bool
    ) -> None:
        """`outlines` has the game's classes as they were saved. Format 1 has none."""
        self.classes = classes
        self.warnings: dict[str, None] = {}
        """What to warn of if the save opens, as an ordered set."""
        self._outlines = outlines
        self._is_format_1 = is_format_1
        self.migration = migration
        self._class_migrations: dict[str, ClassMigration] = {}

    def has_class(self, saved_name: str) -> bool:
        """Whether a class is still there, under any name."""
        name = self._migration_of(saved_name).name
        return name is not None and name in self.classes

    def current_class(self, saved_name: str, base: type = object) -> AnyClass | None:
        """Today's class, which must derive from `base`, or None if a migration drops it."""
        name = self._migration_of(saved_name).name
        if name is None:
            return None
        cls = self.classes.find(name)
        if cls is None:
            raise EngineError(
                self.classes.why_class_is_missing(saved_name)
                or f"it holds a {name}, which this program hasn't registered; call world.register({name}), "
                f"or if that is renamed or gone, {ADD_A_MIGRATION}"
            )
        if not issubclass(cls, base):
            raise EngineError(f"{name} was a {base.__name__} when it was saved, and is none now")
        return cls

    def current_member(self, saved_name: str, cls: AnyClass, saved_member: str) -> Instance:
        """Today's member of an enum, or None if a migration drops it."""
        member = self._migration_of(saved_name).field_name(saved_member)
        if member is None:
            return None
        require(
            member in cls.__members__,
            f"it holds {saved_name}.{saved_member}, which is no member now; {ADD_A_MIGRATION}",
        )
        return cls.__members__[member]

    def current_state(self, name: str) -> str | None:
        """The name that the game's migrations leave to a plugin's state, or None if they drop it."""
        return ClassMigration(self.migration, name).name

    def is_unchanged(self, saved_name: str, cls: type, saved_fields: Iterable[str]) -> bool:
        """Whether these saved fields are still there with the same types, and no migration edits them."""
        if is_built_in(cls):
            return True
        if self._migration_of(saved_name).field_steps:
            return False
        outline = outline_of(cls)
        saved_outline = self._outlines.get(saved_name, outline)
        return all(field in outline and saved_outline.get(field) == outline[field] for field in saved_fields)

    def build(self, saved_name: str, cls: AnyClass, values: Values, empty: object) -> object:
        """An object of today's class from its saved fields. `empty` is what `empty_instance` gave for it."""
        instance: Instance
        if is_built_in(cls):
            instance = build_engine_object(cls, upgraded_fields(cls.__name__, values), empty)
        else:
            is_migrated = self._migration_of(saved_name).field_steps
            if is_migrated or self._outlines.get(saved_name) != outline_of(cls):
                values = self._upgraded_values(saved_name, cls, values)
            instance = build_object(cls, values, empty)
        if hasattr(instance, "__migrate__"):  # it holds the names of other classes' fields: see docs/saves.md
            instance.__migrate__(self.current_field)
        return instance

    def _migration_of(self, saved_name: str) -> ClassMigration:
        if saved_name not in self._class_migrations:
            name = renames.current_saved_class(saved_name)
            if self._is_format_1:
                name = save_format_1.class_name(name, self.classes)
            self._class_migrations[saved_name] = ClassMigration(self.migration, name)
        return self._class_migrations[saved_name]

    def current_field(self, saved_name: str, saved_field: str) -> tuple[str, str] | None:
        """Today's names for a class and one of its fields, or None if either is gone."""
        migration = self._migration_of(saved_name)
        cls = self.classes.find(migration.name) if migration.name else None
        if cls is None or migration.name is None:
            return None
        if is_built_in(cls):
            saved_field = renames.current_field(cls.__name__, saved_field)
        field = migration.field_name(saved_field)
        if field is None:
            return None
        was_declared = saved_field in self._outlines.get(saved_name, ())
        is_declared = hasattr(cls, field) or field in outline_of(cls)
        if was_declared and not is_declared:
            return None
        return migration.name, field

    def _upgraded_values(self, saved_name: str, cls: AnyClass, saved: Values) -> Values:
        """The values for one of the game's classes that has changed, by the table in docs/saves.md."""
        migration = self._migration_of(saved_name)
        outline = outline_of(cls)
        saved_types = migration.renamed(self._saved_types(saved_name, cls, saved))
        unedited = migration.renamed(saved)
        values = migration.migrated(saved)

        # An attribute that the class never declared, and that the game set on one object, simply stays.
        undeclared = unedited.keys() - saved_types.keys() if cls.__dictoffset__ else set()
        lost = [field for field in values if field not in outline and field not in undeclared]
        # One that the class declared, and that this object never had, stays unset.
        unset = saved_types.keys() - unedited.keys()
        gained = [field for field in outline if field not in values and field not in unset]
        if lost and gained:
            raise EngineError(
                f"since it was saved, {cls.__name__} has lost the field {', '.join(lost)} "
                f"and gained {', '.join(gained)}; "
                f"{ADD_A_MIGRATION} to rename or drop {cls.__name__}.{lost[0]}"
            )
        for field in lost:
            warning = f"{cls.__name__} no longer has the field {field}, so its saved value is dropped"
            self.warnings[warning] = None
            del values[field]

        for field, value in values.items():
            if field not in outline:
                continue
            if field not in unedited or value is not unedited[field]:
                values[field] = _converted(cls, field, value, saved_type=None)
            elif saved_types.get(field, outline[field]) != outline[field]:
                resized, warning = fit_length(cls, field, value)
                values[field] = _converted(cls, field, resized, saved_types[field])
                if warning:
                    self.warnings[warning] = None
        return values | values_of_new_fields(cls, values, gained)

    def _saved_types(self, saved_name: str, cls: AnyClass, saved: Values) -> dict[str, str | None]:
        """The type of each field that the class declared when it was saved, or None where that is unknown."""
        if saved_name in self._outlines:
            return {**self._outlines[saved_name]}
        # Format 1 doesn't say, so each field is taken to have had the type that it has now.
        outline = outline_of(cls)
        return {field: outline.get(field) for field in saved if field in outline or not cls.__dictoffset__}


def _converted(cls: type, field: str, value: object, saved_type: str | None) -> object:
    """A value as its field holds it today. `saved_type` is None if a migration gave the value."""
    shape = stored_attributes(cls)[field]
    current_type = outline_of(cls)[field]
    if isinstance(value, HandleRef) and (shape.allows(value.cls) or shape.form == "any"):
        return value
    if value is None or not _mixes_entities_and_numbers(saved_type, current_type):
        with suppress(ValueError):
            return convert_losslessly(shape, value)
    as_type = f" as {saved_type}" if saved_type else ""
    raise EngineError(
        f"{cls.__name__}.{field} is {current_type} now, and the save holds {value!r:.60}{as_type}; "
        f"{ADD_A_MIGRATION} to change it"
    )


def _mixes_entities_and_numbers(saved_type: str | None, current_type: str) -> bool:
    """An id fits any number, and any whole number fits an entity, so only the types can tell them apart."""
    if saved_type is None or "any" in (saved_type, current_type):
        return False
    return ("entity" in saved_type) != ("entity" in current_type)
