"""What a game says about how its classes have changed."""

from collections.abc import Callable
from typing import Any, NamedTuple

from engine.errors import EngineError, require

Values = dict[str, Any]


class _Step(NamedTuple):
    cls: str
    field: str
    """Empty for the class as a whole."""
    to: str | None
    """None to drop it."""
    change: Callable[[Values], object] | None = None


class Migration:
    """The changes from one version of a game to the next. Each uses the names that earlier ones left."""

    def __init__(self) -> None:
        self._steps: list[_Step] = []

    def rename(self, old: str, new: str) -> None:
        """Rename a class, `("Purse", "Wallet")`, or a field or enum member, `("Purse.gold", "coins")`."""
        cls, field = _parts(old)
        new = new.removeprefix(f"{cls}.") if field and isinstance(new, str) else new
        require(isinstance(new, str) and new.isidentifier(), f"{old} can't be renamed to {new!r}")
        self._steps.append(_Step(cls, field, new))

    def drop(self, name: str) -> None:
        """Forget a class, a `"Class.field"` or a plugin's state. A field that held one gets None."""
        self._steps.append(_Step(*_parts(name), None))

    def change(self, name: str, edit: Callable[[dict[str, Any]], object]) -> None:
        """Call `edit` for each saved object of a class, with its fields in a dict to alter in place."""
        cls, field = _parts(name)
        require(
            not field and callable(edit), "change takes the name of a class, and a function of its fields"
        )
        self._steps.append(_Step(cls, "", cls, edit))


def _parts(name: str) -> tuple[str, str]:
    require(isinstance(name, str), f'a migration names things in text, as in "Purse.gold", not {name!r}')
    cls, _, field = name.partition(".")
    require(cls and cls != "engine" and "." not in field, f'expected "Class" or "Class.field", not {name!r}')
    return cls, field


class Route:
    """All that a migration does to the class that a save knows by some name."""

    def __init__(self, migration: Migration, name: str) -> None:
        self.name: str | None = name
        """Its name today, or None if it was dropped."""
        self.steps: list[_Step] = []
        for step in migration._steps:
            if step.cls == self.name and (step.field or step.change):
                self.steps.append(step)
            elif step.cls == self.name:
                self.name = step.to

    def renamed(self, values: Values) -> Values:
        """With the fields renamed and dropped, and no more."""
        return self._along([step for step in self.steps if not step.change], dict(values))

    def changed(self, values: Values) -> Values:
        return self._along(self.steps, dict(values))

    def _along(self, steps: list[_Step], values: Values) -> Values:
        for step in steps:
            if step.change:
                try:
                    step.change(values)
                except Exception as error:
                    raise EngineError(f"the migration of {step.cls} failed: {error!r}") from error
            elif step.field in values:
                value = values.pop(step.field)
                values |= {step.to: value} if step.to else {}
        return values
