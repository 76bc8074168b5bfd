"""Loading a user's plugins, and loading them again when a file is saved."""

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

import numpy as np

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.each.run import MissingResource
from engine.ecs.each.system import Each
from engine.ecs.ordering import ScheduledSystem
from engine.errors import EngineError
from engine.tools.cli.fingerprints import SCRATCH_IDS_FROM
from engine.tools.cli.plugin_setup import option_owner, option_values, record_setup
from engine.tools.cli.registrations import registered_since, users_registrations
from engine.tools.cli.swapping import SetupSwap

USER_FILES: set[Path] = set()
"""Each plugin file that has been imported. An error that passes through one keeps its traceback."""


class UserPlugins:
    """The files and packages given with `--plugin`. Making this installs them in the app.

    Each one's dataclasses and column components are registered, and its `plugin(app)` is called, if it has
    one. Each file is imported under a name of its own, so that a user's game.py hides nothing.
    """

    def __init__(self, app: App, paths: Sequence[Path]) -> None:
        self._app = app
        self._plugins: list[ModuleType] = []
        self._sources: dict[ModuleType, bytes] = {}
        """The user's modules, each after those that it imports, with the text that is running."""
        self._options_at_launch = option_values(app)
        entries_before = list(app.schedule)
        registered_before = users_registrations(app)
        for path in paths:
            module = (
                _import_package(str(path)) if _is_package_name(path) else self._import_file(path.resolve())
            )
            self._plugins.append(module)
            _install(app, module)
        self._entries = _users_entries(app, entries_before)
        """The systems that they added."""
        self._registrations = registered_since(app, registered_before)
        self._setup = record_setup(app, self._sources, {}) if self._sources else None
        self._removed_systems = _removed_systems(app, entries_before)
        self._last_tried = dict(self._sources)
        self._previous: dict[ModuleType, bytes] | None = None
        """The texts to go back to, if the running ones turn out to raise."""
        self.error = ""
        """What is wrong with the latest edit, or ""."""
        self._notes: list[str] = []

    def poll(self) -> None:
        """If a file has been saved, run the modules again, and take up what their `plugin(app)` now does."""
        sources = self._read_sources()
        if sources == self._last_tried:
            return
        self._last_tried = sources
        running = self._sources
        try:
            self._notes += self._load(sources)
        except Exception as error:
            self._show(error)
            return
        self._previous = running
        self.error = ""

    def has_edits(self) -> bool:
        return self._read_sources() != self._last_tried

    def _read_sources(self) -> dict[ModuleType, bytes]:
        try:
            return {module: Path(str(module.__file__)).read_bytes() for module in self._sources}
        except OSError:  # An editor is halfway through saving.
            return self._last_tried

    def take_notes(self) -> list[str]:
        """What the edits since the last call would have changed, but stays as it is."""
        notes = self._notes
        self._notes = []
        return notes

    def recover(self, error: Exception) -> bool:
        """Call it after the game has raised. Returns whether there was an earlier version to go back to."""
        previous = self._previous
        if previous is None:
            return False
        self._previous = None
        self._app.runtime.stop_driver()  # The other machines of a match would have other code.
        self._load(previous)
        self._show(error)
        return True

    def _import_file(self, path: Path) -> ModuleType:
        spec = importlib.util.spec_from_file_location(f"ecliptic_plugin_{path.stem}", path)
        if not path.is_file() or spec is None or spec.loader is None:
            raise EngineError(f"{path}: there is no such Python file")
        USER_FILES.add(path)
        sys.path.append(str(path.parent))
        plugin = importlib.util.module_from_spec(spec)
        sys.modules[spec.name] = plugin
        names_before = set(sys.modules)
        spec.loader.exec_module(plugin)

        imported = [module for name, module in list(sys.modules.items()) if name not in names_before]
        for module in (*imported, plugin):
            file = Path(getattr(module, "__file__", None) or "")
            is_library = "site-packages" in file.parts or module.__name__.startswith("engine.")
            if file.suffix == ".py" and file.is_relative_to(path.parent) and not is_library:
                self._sources[module] = file.read_bytes()
        return plugin

    def _load(self, sources: dict[ModuleType, bytes]) -> list[str]:
        """Make these the running texts, and return the notes. If they are refused, nothing changes."""
        assert self._setup is not None
        namespaces = {module: dict(vars(module)) for module in sources}
        try:
            for module, source in sources.items():
                _run_again(module, self._sources[module], source)
            scratch = self._scratch_app()
            entries_before = list(scratch.schedule)
            for module in self._plugins:
                _install(scratch, module)
            entries = _users_entries(scratch, entries_before)
            _compile(entries, scratch)
            swap = SetupSwap(self._app, scratch, list(dict.fromkeys([*sources, *self._plugins])), self._setup)
            self._swap_systems(entries)
        except Exception:
            for module, namespace in namespaces.items():
                vars(module).clear()
                vars(module).update(namespace)
            raise
        finally:
            self._app.world.make_current()
        self._sources = sources
        self._setup = swap.apply(self._entries, self._registrations)
        self._app.runtime.timeline.edited()
        removed_systems = _removed_systems(scratch, entries_before)
        if removed_systems != self._removed_systems:
            swap.notes.append("Restart the game to see the plugin's edit to the systems that it removes.")
        self._removed_systems = removed_systems
        return swap.notes

    def _scratch_app(self) -> App:
        """`plugin(app)` may spawn, so it runs on an app that is as the real one was at its launch."""
        scratch = App(seed=internals(self._app.world).seed, rate=self._app.clock.rate)
        for (part, name), value in self._options_at_launch.items():
            setattr(option_owner(scratch, part), name, value)
        scratch.settings = self._app.settings
        no_ids = np.zeros(0, np.int64)
        internals(scratch.world).store.reset_entities(no_ids, no_ids, SCRATCH_IDS_FROM)
        return scratch

    def _swap_systems(self, entries: list[ScheduledSystem]) -> None:
        for entry in entries:
            if isinstance(entry.system, Each):
                entry.system.move_to(self._app.world)
        self._entries = self._app.schedule.exchange(list(self._entries), entries)

    def _show(self, error: Exception) -> None:
        self.error = _describe(error, {str(module.__file__) for module in self._sources})


def _compile(entries: list[ScheduledSystem], app: App) -> None:
    """This finds the mistakes in compiled systems before anything is swapped."""
    for entry in entries:
        if isinstance(entry.system, Each):
            with suppress(MissingResource):
                entry.system.prepare(app.world)


def _removed_systems(app: App, entries_before: list[ScheduledSystem]) -> list[str]:
    entries = list(app.schedule)
    return [entry.name for entry in entries_before if entry not in entries]


def _is_package_name(path: Path) -> bool:
    is_dotted_name = str(path).replace(".", "_").isidentifier()
    return is_dotted_name and path.suffix != ".py" and not path.is_file()


def _import_package(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):  # It exists, but one of its own imports failed.
            raise
        raise EngineError(f"{name}: there is no such Python file, and no such package is installed") from None


def _install(app: App, module: ModuleType) -> None:
    internals(app.world).registry.add_module(vars(module))
    if hasattr(module, "plugin"):
        app.add_plugin(module.plugin)


def _users_entries(app: App, entries_before: list[ScheduledSystem]) -> list[ScheduledSystem]:
    """The systems added since, apart from those of a feature that the user's code has merely woken."""
    ranks_of_features = {
        slot.rank for slot in internals(app.world).plugins.slots if slot.package and slot.names
    }
    entries = []
    for entry in app.schedule:
        rank, _ = entry.number
        if entry not in entries_before and rank not in ranks_of_features:
            entries.append(entry)
    return entries


def _run_again(module: ModuleType, old_source: bytes, new_source: bytes) -> None:
    """Run a module's new text in its old namespace, one statement at a time.

    A class is not defined again if its text and all that it names are the same. That spares converting the
    components which the world has of it.
    """
    file = str(module.__file__)
    namespace = vars(module)
    old_namespace = dict(namespace)
    old_classes = {ast.dump(node) for node in ast.parse(old_source).body if isinstance(node, ast.ClassDef)}

    def is_unchanged_class(statement: ast.stmt) -> bool:
        if ast.dump(statement) not in old_classes:
            return False
        names = [node.id for node in ast.walk(statement) if isinstance(node, ast.Name)]
        return all(_is_same(old_namespace.get(name), namespace.get(name)) for name in names)

    tree = ast.parse(new_source, file)
    # Each statement must be compiled with the module's `from __future__ import annotations`, if it has one.
    flags = compile(tree, file, "exec", dont_inherit=True).co_flags & __future__.annotations.compiler_flag
    for statement in tree.body:
        if not is_unchanged_class(statement):
            code = compile(ast.Module([statement], []), file, "exec", flags, dont_inherit=True)
            exec(code, namespace)


def _is_same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, int | float | str | tuple) and repr(old) == repr(new))


def _describe(error: Exception, users_files: set[str]) -> str:
    """The message, after the user's last line that led to it."""
    if isinstance(error, EngineError):
        message = str(error).strip()
    else:
        message = "".join(traceback.format_exception_only(error)).strip()
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename in users_files:
            return f"{frame.filename}:{frame.lineno}: {message}"
    return message
