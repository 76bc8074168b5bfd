"""Loading a user's plugins, and swapping their systems when a file is saved."""

import __future__

import ast
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.component import ColumnComponent, place_of
from engine.ecs.each.run import Unready
from engine.ecs.each.system import Each
from engine.ecs.ordering import Entry
from engine.errors import EngineError

USER_FILES: set[Path] = set()


class Plugins:
    """Each file is imported under a name of its own, so that a user's game.py hides nothing.

    Its dataclasses and column components are registered, and its `plugin(app)` is called, if it has one.
    """

    def __init__(self, app: App, paths: Sequence[Path]) -> None:
        self._app, self._plugins = app, []
        self._sources: dict[ModuleType, bytes] = {}
        """The user's modules, each after those that it imports, with the text that is running."""
        standard = list(app.schedule)
        for path in paths:
            installed = (
                str(path).replace(".", "_").isidentifier() and path.suffix != ".py" and not path.is_file()
            )
            self._plugins.append(
                _import_package(str(path)) if installed else self._import_file(path.resolve())
            )
            _install(app, self._plugins[-1])
        self._entries = [entry for entry in app.schedule if entry not in standard]
        self._tried = dict(self._sources)
        self._last_good: tuple[Any, ...] | None = None
        self.error = ""

    def poll(self) -> None:
        """If a file has been saved, run the modules again, and take the systems that they now add."""
        try:
            texts = {module: Path(str(module.__file__)).read_bytes() for module in self._sources}
        except OSError:  # an editor is halfway through saving
            return
        if texts == self._tried:
            return
        self._tried, before = texts, ({m: dict(vars(m)) for m in texts}, self._sources, self._entries)
        try:
            for module, text in texts.items():
                _run_again(module, self._sources[module], text)
            self._swap(self._rehearsed())
            self._sources, self._last_good, self.error = texts, before, ""
        except Exception as error:
            self._go_back(before, error)

    def recover(self, error: Exception) -> bool:
        """After a system has raised. Returns whether there was an earlier version to go back to."""
        before, self._last_good = self._last_good, None
        if before:
            self._go_back(before, error)
        return before is not None

    def _import_file(self, path: Path) -> ModuleType:
        spec = importlib.util.spec_from_file_location(f"ecliptic_plugin_{path.stem}", path)
        if not path.is_file() or spec is None or spec.loader is None:
            raise EngineError(f"{path}: there is no such Python file")
        USER_FILES.add(path)
        sys.path.append(str(path.parent))
        earlier = set(sys.modules)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        for each in (
            *(sys.modules[name] for name in list(sys.modules) if name not in earlier | {spec.name}),
            module,
        ):
            file = Path(getattr(each, "__file__", None) or "")
            is_library = "site-packages" in file.parts or each.__name__.startswith("engine.")
            if file.suffix == ".py" and file.is_relative_to(path.parent) and not is_library:
                self._sources[each] = file.read_bytes()
        return module

    def _rehearsed(self) -> list[Entry]:
        """`plugin(app)` may spawn, so it runs on a spare app. Its systems are then turned to the real one."""
        spare = App(seed=internals(self._app.world).seed, rate=self._app.clock.rate)
        standard = list(spare.schedule)
        for module in self._plugins:
            _install(spare, module)
        entries = [entry for entry in spare.schedule if entry not in standard]
        for system in (entry.system for entry in entries if isinstance(entry.system, Each)):
            with suppress(Unready):
                system.prepare(spare.world)
        real = {id(getattr(spare, name)): getattr(self._app, name) for name in ("world", "clock", "stats")}
        real |= {id(spare.world.random): self._app.world.random}
        for cls, resource in internals(spare.world).resources.items():
            own = internals(self._app.world)
            known = own.entities.latest(cls) in own.resources
            real[id(resource)] = (
                self._app.world.resource(cls) if known else self._app.world.add_resource(resource)
            )
        for module in self._sources:
            vars(module).update({name: self._real(value, real) for name, value in vars(module).items()})
        for entry in entries:
            for function in (getattr(entry.system, "function", entry.system), entry.when):
                self._turn(function, real)
        return entries

    def _turn(self, function: Any, real: dict[int, Any]) -> None:
        """Make its closure, or an object's attributes, refer to the real app's things."""
        function = getattr(function, "__self__", function)
        if id(function) in real or getattr(function, "__module__", None) not in {
            m.__name__ for m in self._sources
        }:
            return
        real[id(function)] = function
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # it is empty
                cell.cell_contents = self._real(cell.cell_contents, real)
                self._turn(cell.cell_contents, real)
        if not isinstance(function, type):
            for name, value in getattr(function, "__dict__", {}).items():
                vars(function)[name] = self._real(value, real)

    def _real(self, value: Any, real: dict[int, Any]) -> Any:
        world = self._app.world
        if isinstance(value, ColumnComponent) and (place := place_of(value)) and place[0]:
            entity = place[0].owner.rows.id_at[place[0].row_of[place[1]]]
            return world.get(entity, type(value)) if world.has(entity, type(value)) else value
        return real.get(id(value), value)

    def _swap(self, entries: list[Entry]) -> None:
        app, old = self._app, list(self._entries)
        for entry in entries:
            if isinstance(entry.system, Each):
                entry.system.move_to(app.world)
        self._entries = app.schedule.exchange(old, entries)
        app.runtime.timeline.edited()

    def _go_back(self, before: tuple[Any, ...], error: Exception) -> None:
        spaces, self._sources, entries = before
        for module, space in spaces.items():
            vars(module).clear()
            vars(module).update(space)
        if entries is not self._entries:
            self._swap(entries)
        self.error = _described(error, {str(module.__file__) for module in spaces})


def _install(app: App, module: ModuleType) -> None:
    internals(app.world).registry.add_module(vars(module))
    if hasattr(module, "plugin"):
        app.add_plugin(module.plugin)


def _import_package(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise EngineError(f"{name}: there is no such Python file, and no such package is installed") from None


def _run_again(module: ModuleType, old: bytes, new: bytes) -> None:
    """A class whose text and ingredients are the same stays, which spares converting its components."""
    file, space = str(module.__file__), vars(module)
    before, classes = (
        dict(space),
        {ast.dump(each) for each in ast.parse(old).body if isinstance(each, ast.ClassDef)},
    )
    tree = ast.parse(new, file)
    flags = compile(tree, file, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
    for statement in tree.body:
        names = (each.id for each in ast.walk(statement) if isinstance(each, ast.Name))
        if ast.dump(statement) not in classes or not all(_same(before.get(n), space.get(n)) for n in names):
            exec(compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True), space)


def _same(a: Any, b: Any) -> bool:
    return a is b or (isinstance(a, int | float | str | tuple) and repr(a) == repr(b))


def _described(error: Exception, files: set[str]) -> str:
    """The message, after the user's last line that led to it."""
    lines = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in files]
    where = f"{lines[-1].filename}:{lines[-1].lineno}: " if lines else ""
    said = f"{error}" if isinstance(error, EngineError) else "".join(traceback.format_exception_only(error))
    return where + said.strip()
