"""The panel on the right: the fields of the selection, or with none, of the environment and the resources."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from slimgui import imgui

from engine import Transform
from engine.assets.paths import locate
from engine.ecs.base_world import internals
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.registry import Registry
from engine.persistence.scenes.classes import resource_classes, scene_resources
from engine.persistence.scenes.toml import toml_value
from engine.tools.editor import colors
from engine.tools.editor.actions import Defer
from engine.tools.editor.prefabs import overrides_of
from engine.tools.editor.preview import SETTINGS_KEY
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import ABSENT, value_at
from engine.tools.inspector import UNCHANGED, FieldEditor, id_scope

_OFFERED_BUILT_IN_RESOURCES = ("Audio", "Navigation", "Physics")
_LABEL_WIDTH = 150
_MAX_PROBLEMS = 6
_MAX_OVERRIDES = 40


class _SectionInput(NamedTuple):
    """What the user has just done to one component or resource."""

    edits: dict[str, FieldValue]
    was_removed: bool


class PropertiesPanel:
    """It shows the last entity that was selected. An edit goes to all the selected ones."""

    def __init__(
        self,
        session: EditSession,
        defer: Defer,
        on_error: Callable[[Exception], object],
        open_prefab: Callable[[Path], object],
    ) -> None:
        self._session = session
        self._defer = defer
        self._open_prefab = open_prefab
        self._field_editor = FieldEditor(session.choices, on_error, live=False)
        self._should_open_add_list = False

    @property
    def _registry(self) -> Registry:
        return internals(self._session.world).registry

    def open_add_list(self) -> None:
        """Act as if the "Add component" button had been clicked."""
        self._should_open_add_list = True

    def show(self) -> None:
        imgui.push_item_width(-_LABEL_WIDTH)
        if self._session.selection:
            key = self._session.selection[-1]
            with id_scope(key):
                self._draw_entity(key)
        else:
            self._draw_resources()
        imgui.pop_item_width()

    def _draw_entity(self, key: str) -> None:
        session = self._session
        self._draw_name(key)
        addable = [
            cls for cls in self._registry.components().values() if self._registry.traits(cls).in_scenes
        ]
        new_class = self._draw_add_button("Add component", addable)
        if new_class:
            self._defer(lambda: session.add_component(new_class, session.choices.initial_values(new_class)))
        self._draw_components(key)
        owner = session.preview.owners[key]
        if owner in session.preview.problems:
            self._draw_problems(owner)
            self._draw_broken_entries(owner)
        if session.preview.is_instance(owner):
            self._draw_overrides(owner)

    def _draw_name(self, key: str) -> None:
        other_count = len(self._session.selection) - 1
        label = f"name (+{other_count:,} more)" if other_count else "name"
        new_name = self._field_editor.text(f"{label}###name", key)
        if new_name is not UNCHANGED:
            self._defer(partial(self._session.rename, key, new_name))

    def _draw_components(self, key: str) -> None:
        """The Transform comes first, then those in the files' order, then those that others require."""
        session = self._session
        written = session.preview.descriptions[key].component_classes()
        order = [Transform, *written]

        def place_of(component: object) -> int:
            return order.index(type(component)) if type(component) in order else len(order)

        for component in sorted(session.world.components(session.preview.ids[key]), key=place_of):
            cls = type(component)
            section = self._draw_section(component, is_written=cls in written)
            if section.edits:
                self._defer(partial(session.set_fields, cls, section.edits))
            if section.was_removed:
                self._defer(partial(session.remove_component, cls))

    def _draw_broken_entries(self, owner: str) -> None:
        """What can't be shown as a component can still be corrected as text."""
        session = self._session
        for key, raw in session.document.current.entities[owner].items():
            if any(problem.startswith(f"{owner}.{key}") for problem in session.preview.problems[owner]):
                typed = self._field_editor.text(f"{key}##text", toml_value(raw))
                if typed is not UNCHANGED:
                    self._defer(partial(session.set_from_text, owner, key, typed))

    def _draw_resources(self) -> None:
        session = self._session
        imgui.text_wrapped("Nothing is selected. These are the scene's environment and resources.")
        resources = scene_resources(session.world)
        absent = [cls for cls in resource_classes(self._registry).values() if cls not in resources]
        new_class = self._draw_add_button("Add resource", list(filter(self._is_addable_resource, absent)))
        if new_class:
            self._defer(lambda: session.set_resource(new_class, session.choices.initial_values(new_class)))
        self._draw_problems(SETTINGS_KEY)
        environment_first = sorted(resources, key=lambda cls: not self._registry.traits(cls).scene_settings)
        for cls in environment_first:
            is_written = value_at(session.document.current.data, ("resources", cls.__name__)) is not ABSENT
            section = self._draw_section(resources[cls], is_written=is_written)
            if section.edits:
                self._defer(partial(session.set_resource, cls, section.edits))
            elif section.was_removed:
                self._defer(partial(session.remove_resource, cls))

    def _is_addable_resource(self, cls: type) -> bool:
        is_column_component = hasattr(cls, "__columns__")
        is_enum = hasattr(cls, "__members__")
        if is_column_component or is_enum or not self._registry.traits(cls).in_scenes:
            return False
        return not is_built_in(cls) or cls.__name__ in _OFFERED_BUILT_IN_RESOURCES

    def _draw_section(self, record: object, *, is_written: bool) -> _SectionInput:
        """A header and the fields under it. Only what is written in a file has a button that removes it."""
        cls = type(record)
        starts_open = is_written or self._registry.traits(cls).scene_settings or isinstance(record, Transform)
        flags = imgui.TreeNodeFlags.DEFAULT_OPEN if starts_open else imgui.TreeNodeFlags.NONE
        is_open, is_wanted = imgui.collapsing_header(cls.__name__, True if is_written else None, flags)
        with id_scope(cls.__name__):
            edits = self._field_editor.edit(record) if is_open else {}
        return _SectionInput(edits, was_removed=is_wanted is False)

    def _draw_add_button(self, label: str, classes: list[type]) -> type | None:
        """The button opens a list with the game's own classes first. Return the one just chosen, if any."""
        if imgui.button(label, (-1, 0)) or self._should_open_add_list:
            imgui.open_popup("add")
            imgui.set_next_window_pos(imgui.get_cursor_screen_pos())
        self._should_open_add_list = False
        imgui.set_next_window_size((240, 320))
        if not imgui.begin_popup("add"):
            return None
        in_order = sorted(classes, key=lambda cls: (is_built_in(cls), cls.__name__))
        chosen = self._field_editor.search_list((cls.__name__, cls) for cls in in_order)
        imgui.end_popup()
        return chosen if isinstance(chosen, type) else None

    def _draw_problems(self, owner: str) -> None:
        imgui.push_style_color(imgui.Col.TEXT, colors.ERROR_TEXT)
        for problem in self._session.preview.problems.get(owner, ())[:_MAX_PROBLEMS]:
            imgui.text_wrapped(problem)
        imgui.pop_style_color()

    def _draw_overrides(self, instance: str) -> None:
        session = self._session
        table = session.document.current.entities[instance]
        file = str(value_at(table, ("prefab",)))
        imgui.separator()
        imgui.text_colored(colors.INSTANCE_TEXT, f"{instance} is an instance of {file}")
        if file.lower().endswith(".toml") and imgui.button("Edit the prefab"):
            self._defer(partial(self._open_prefab, locate(file, session.choices.folder)))
        overrides = list(overrides_of(table))
        for keys, value in overrides[:_MAX_OVERRIDES]:
            if imgui.small_button(f"Revert##{keys}"):
                self._defer(partial(session.revert, instance, keys))
            imgui.same_line()
            field = ".".join(keys).removeprefix("overrides.")
            imgui.text_wrapped(f"{field} = {toml_value(value):.80}")
        if len(overrides) > 1 and imgui.small_button("Revert all"):
            key_paths = [keys for keys, _ in overrides]
            self._defer(partial(session.revert, instance, *key_paths))
