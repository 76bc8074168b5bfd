"""Making saved values into objects of today's classes, or saying which field stands in the way."""

from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass
from typing import Any

from engine.ecs.component import ColumnComponent
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.fields import REQUIRED, fields_of, from_fields, is_built_in, shapes_of
from engine.ecs.reflect.outlines import conformed, held_by, outline_of
from engine.ecs.reflect.shapes import is_immutable
from engine.errors import EngineError, require
from engine.persistence.migrations import renames, save_format_1
from engine.persistence.migrations.saved_fields import upgraded_fields
from engine.persistence.replay.sharing import HandleRef
from engine.persistence.saves.migration import Migration, Route, Values

_REMEDY = "raise the App's version, and add a migration"


class Fitter:
    """`outlines` has the fields of the game's classes as they were saved. Format 1 has none."""

    def __init__(self, classes: dict[str, type], outlines: dict[str, Any], migration: Migration) -> None:
        self.losses: dict[str, None] = {}
        """What to warn of, if the save opens."""
        self._classes, self._outlines, self._migration = classes, outlines, migration
        self._routes: dict[str, Route] = {}

    def route(self, name: str) -> Route:
        if name not in self._routes:
            current = renames.current_saved_class(name)
            if not self._outlines:
                current = save_format_1.class_name(current, self._classes)
            self._routes[name] = Route(self._migration, current)
        return self._routes[name]

    def knows(self, name: str) -> bool:
        return self.route(name).name in self._classes

    def cls(self, name: str, base: type = object) -> Any:
        """Today's class for a name in the save, or None if a migration drops it."""
        today = self.route(name).name
        if today is None:
            return None
        if today not in self._classes:
            raise EngineError(
                f"it holds a {today}, which this program hasn't registered; call world.register({today}), "
                f"or if that is renamed or gone, {_REMEDY}"
            )
        if not issubclass(self._classes[today], base):
            raise EngineError(f"{today} was a {base.__name__} when it was saved, and is none now")
        return self._classes[today]

    def member(self, name: str, member: str) -> Any:
        cls = self.cls(name)
        for today in self.route(name).renamed({member: None}):
            require(today in cls.__members__, f"it holds {name}.{member}, which is no member now; {_REMEDY}")
            return cls[today]
        return None

    def is_unchanged(self, name: str, saved: Any) -> bool:
        """Whether each of these saved fields is still there, with the same type."""
        cls = self.cls(name)
        if is_built_in(cls):
            return True
        now = outline_of(cls)
        was = self._outlines.get(name, now)
        return not self.route(name).steps and all(key in now and was.get(key) == now[key] for key in saved)

    def build(self, name: str, values: Values, blank: Any) -> Any:
        """An object from its saved fields. `blank` is what `blank_of` gave for it."""
        cls = self.cls(name)
        if is_built_in(cls):
            made = _built_in(cls, upgraded_fields(cls.__name__, values), blank)
            if hasattr(made, "__migrate__"):  # it holds the names of fields
                made.__migrate__(self._field_today)
            return made
        if self.route(name).steps or self._outlines.get(name) != outline_of(cls):
            values = self._fitted(name, cls, values)
        return _made(cls, values, blank)

    def _field_today(self, name: str, key: str) -> tuple[str, str] | None:
        route = self.route(name)
        cls = self._classes.get(route.name or "")
        if cls and is_built_in(cls):
            key = renames.current_field(cls.__name__, key)
        for today in route.renamed({key: None}) if cls and route.name else ():
            if hasattr(cls, today) or today in outline_of(cls) or key not in self._outlines.get(name, ()):
                return str(route.name), today
        return None

    def _fitted(self, name: str, cls: Any, saved: Values) -> Values:
        route, now, own = self.route(name), outline_of(cls), cls.__name__
        was = self._outlines.get(name)
        if was is None:
            was = {key: now.get(key) for key in saved if key in now or not cls.__dictoffset__}
        was, before, values = route.renamed(was), route.renamed(saved), route.changed(saved)
        lost = [
            key
            for key in values
            if key not in now and (key in was or key not in before or not cls.__dictoffset__)
        ]
        gained = [key for key in now if key not in values and (key not in was or key in before)]
        if lost and gained:
            raise EngineError(
                f"since it was saved, {own} has lost the field {', '.join(lost)} "
                f"and gained {', '.join(gained)}; {_REMEDY} to rename or drop {own}.{lost[0]}"
            )
        for key in lost:
            self.losses[f"{own} no longer has the field {key}, so its saved value is dropped"] = None
            del values[key]
        for key in [key for key in values if key in now]:
            edited = key not in before or values[key] is not before[key]
            if edited or was.get(key, now[key]) != now[key]:
                values[key] = _retyped(cls, key, values[key], None if edited else was[key])
        return values | _defaults(cls, values, gained)


def blank_of(cls: Any) -> Any:
    """An object with no fields yet, for those fields to refer to. None if its constructor must make it."""
    if is_immutable(cls) or issubclass(cls, ColumnComponent | tuple):
        return None
    try:
        return object.__new__(cls)
    except TypeError:
        raise EngineError(f"{cls.__name__} is another kind of class than when it was saved") from None


def _made(cls: Any, values: Values, blank: Any) -> Any:
    if blank is not None:
        for key, value in values.items():
            if not key.startswith("__") and (cls.__dictoffset__ or hasattr(cls, key)):
                object.__setattr__(blank, key, value)
        return blank
    if issubclass(cls, tuple):
        return tuple.__new__(cls, [values[key] for key in cls._fields])
    try:
        return from_fields(cls, values)
    except EngineError:
        raise
    except Exception as error:
        raise EngineError(f"{cls.__name__} refuses its saved values: {error!r}") from error


def _retyped(cls: Any, key: str, value: Any, was: str | None) -> Any:
    """`was` is its saved type, unless a migration gave the value."""
    shape, now = held_by(cls)[key], outline_of(cls)[key]
    # An entity's id fits any number, and any whole number fits an entity.
    confused = was not in (None, "any") and now != "any" and ("entity" in was) != ("entity" in now)
    with suppress(ValueError):
        if isinstance(value, HandleRef) and (shape.allows(value.cls) or shape.form == "any"):
            return value
        if value is None or not confused:
            return conformed(shape, value)
    raise EngineError(
        f"{cls.__name__}.{key} is {now} now, and the save holds {value!r:.60}{f' as {was}' if was else ''}; "
        f"{_REMEDY} to change it"
    )


def _defaults(cls: Any, values: Values, gained: list[str]) -> Values:
    """A new field gets its default, or else what the constructor gives it."""
    found = {}
    if is_dataclass(cls):
        for field in fields(cls):
            if field.name in gained and field.default_factory is not MISSING:
                found[field.name] = field.default_factory()
            elif field.name in gained and field.default is not MISSING:
                found[field.name] = field.default
    others = [key for key in gained if key not in found]
    if not others:
        return found
    arguments = fields_of(cls)
    given = {key: value for key, value in (values | found).items() if key in arguments}
    lacking = [key for key, field in arguments.items() if field.default is REQUIRED and key not in given]
    if lacking:
        key = next((key for key in lacking if key in others), others[0])
        raise EngineError(f"{cls.__name__} has gained the field {key}; give it a default, or {_REMEDY}")
    try:
        fresh = from_fields(cls, given)
    except Exception as error:
        raise EngineError(
            f"{cls.__name__} has gained the field {others[0]}, and making one fails: {error!r}"
        ) from error
    return found | {key: getattr(fresh, key) for key in others if hasattr(fresh, key)}


def _built_in(cls: Any, values: Values, blank: Any) -> Any:
    """Private fields only let a game go on bit for bit. If they no longer suit, they start afresh."""
    known = {key: value for key, value in values.items() if key in held_by(cls)}
    try:
        return _trusted(cls, known, blank)
    except (EngineError, ValueError, TypeError, AttributeError):
        if hasattr(blank, "__dict__"):
            vars(blank).clear()
        return _trusted(cls, {key: value for key, value in known.items() if key[0] != "_"}, blank)


def _trusted(cls: Any, values: Values, blank: Any) -> Any:
    """The engine's systems trust their own components, so a file's must be as a constructor makes them."""
    if blank is None:
        return _made(cls, values, None)
    # The constructor leaves a field with init=False to the class's default, and the checksum can tell.
    unset = {field.name for field in fields(cls) if not field.init and field.default is not MISSING}
    gained = [field.name for field in fields(cls) if field.name not in values.keys() | unset]
    made, shapes = _made(cls, values | _defaults(cls, values, gained), blank), shapes_of(cls)
    for name in (field.name for field in fields(cls)):
        if name in unset - values.keys():
            continue
        if name[0] != "_" and isinstance(made, Checked):
            setattr(made, name, getattr(made, name))
        elif not shapes[name].fits(getattr(made, name)):
            raise ValueError(f"{cls.__name__}.{name} has the wrong type")
    getattr(made, "__post_init__", lambda: None)()
    return made
