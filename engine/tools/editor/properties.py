"""The fields of the selection, or with none, of the environment and the resources."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from slimgui import imgui

from engine.assets.paths import locate
from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.fields import is_built_in
from engine.persistence.scenes.classes import resource_classes, scene_resources
from engine.persistence.scenes.toml import toml_value
from engine.tools.editor.change import ABSENT, value_at
from engine.tools.editor.edits import Edits
from engine.tools.editor.outline import INSTANCE, WRONG, DeferredCall
from engine.tools.editor.prefabs import overrides_of
from engine.tools.inspector.editors import UNCHANGED, Form

_RESOURCES = ("Audio", "Navigation", "Physics")


class Properties:
    def __init__(
        self,
        edits: Edits,
        later: DeferredCall,
        refuse: Callable[[Exception], object],
        open_prefab: Callable[[Path], object],
    ) -> None:
        self._edits, self._later, self._form = edits, later, Form(edits.offers, refuse, whole=False)
        self._open_prefab, self._is_adding = open_prefab, False

    def start_adding(self) -> None:
        self._is_adding = True

    def show(self) -> None:
        imgui.push_item_width(-150)
        self._entity(self._edits.selection[-1]) if self._edits.selection else self._resources()
        imgui.pop_item_width()

    def _entity(self, key: str) -> None:
        edits, stage = self._edits, self._edits.stage
        owner, spec, traits = stage.owners[key], stage.specs[key], internals(edits.world).registry.traits
        imgui.push_id(key)
        others = f" (+{len(edits.selection) - 1:,} more)" * (len(edits.selection) > 1)
        if (name := self._form.text(f"name{others}###name", key)) is not UNCHANGED:
            self._later(partial(edits.rename, key, name))
        classes = internals(edits.world).registry.components()
        if chosen := self._adder("Add component", {n: c for n, c in classes.items() if traits(c).in_scenes}):
            self._later(lambda: edits.add_component(chosen, edits.offers.first_values(chosen)))
        order = [Transform, *spec.from_model, *spec.layers]
        for own in sorted(
            edits.world.components(stage.ids[key]), key=lambda c: [*order, type(c)].index(type(c))
        ):
            cls = type(own)
            changes, is_kept = self._section(own, is_written=cls in order[1:])
            if changes:
                self._later(partial(edits.set_fields, cls, changes))
            if not is_kept:
                self._later(partial(edits.remove_component, cls))
        if owner in stage.problems:
            self._problems(owner)
            self._as_text(owner)
        if stage.is_instance(owner):
            self._overrides(owner)
        imgui.pop_id()

    def _as_text(self, owner: str) -> None:
        """What can't be shown as a component can still be corrected."""
        for key, raw in self._edits.document.now.entities[owner].items():
            is_wrong = any(each.startswith(f"{owner}.{key}") for each in self._edits.stage.problems[owner])
            if is_wrong and (typed := self._form.text(f"{key}##text", toml_value(raw))) is not UNCHANGED:
                self._later(partial(self._edits.retype, owner, key, typed))

    def _resources(self) -> None:
        edits, registry = self._edits, internals(self._edits.world).registry
        imgui.text_wrapped("Nothing is selected. These are the scene's environment and resources.")
        present = scene_resources(edits.world)
        offered = {
            name: cls
            for name, cls in resource_classes(registry).items()
            if cls not in present and not hasattr(cls, "__columns__") and not hasattr(cls, "__members__")
            if registry.traits(cls).in_scenes and (not is_built_in(cls) or name in _RESOURCES)
        }
        if chosen := self._adder("Add resource", offered):
            self._later(lambda: edits.set_resource(chosen, edits.offers.first_values(chosen)))
        self._problems("")
        for cls, resource in sorted(
            present.items(), key=lambda pair: not registry.traits(pair[0]).scene_settings
        ):
            is_written = value_at(edits.document.now.data, ("resources", cls.__name__)) is not ABSENT
            changes, is_kept = self._section(resource, is_written=is_written)
            if changes or not is_kept:
                self._later(partial(edits.set_resource, cls, changes or None))

    def _section(self, record: Any, *, is_written: bool) -> tuple[dict[str, Any], bool]:
        """The fields that have been changed, and whether it is still wanted."""
        name, traits = type(record).__name__, internals(self._edits.world).registry.traits(type(record))
        starts_open = is_written or traits.scene_settings or isinstance(record, Transform)
        flags = imgui.TreeNodeFlags.DEFAULT_OPEN if starts_open else imgui.TreeNodeFlags.NONE
        is_open, is_kept = imgui.collapsing_header(name, is_written or None, flags)
        imgui.push_id(name)
        changes = self._form.edits_of(record) if is_open else {}
        imgui.pop_id()
        return changes, is_kept is not False

    def _adder(self, label: str, classes: dict[str, type]) -> Any:
        if imgui.button(label, (-1, 0)) or self._is_adding:
            imgui.open_popup("add")
            imgui.set_next_window_pos(imgui.get_cursor_screen_pos())
        chosen, self._is_adding = UNCHANGED, False
        imgui.set_next_window_size((240, 320))
        if imgui.begin_popup("add"):
            chosen = self._form.search(
                sorted(classes.items(), key=lambda pair: (is_built_in(pair[1]), pair[0]))
            )
            imgui.end_popup()
        return None if chosen is UNCHANGED else chosen

    def _problems(self, owner: str) -> None:
        imgui.push_style_color(imgui.Col.TEXT, WRONG)
        for problem in self._edits.stage.problems.get(owner, ())[:6]:
            imgui.text_wrapped(problem)
        imgui.pop_style_color()

    def _overrides(self, owner: str) -> None:
        table = self._edits.document.now.entities[owner]
        overrides = [*overrides_of(table)]
        file = str(value_at(table, ("prefab",)))
        imgui.separator()
        imgui.text_colored(INSTANCE, f"{owner} is an instance of {file}")
        if file.lower().endswith(".toml") and imgui.button("Edit the prefab"):
            self._later(partial(self._open_prefab, locate(file, self._edits.offers.folder)))
        for keys, value in overrides[:40]:
            if imgui.small_button(f"Revert##{keys}"):
                self._later(partial(self._edits.revert, owner, keys))
            imgui.same_line()
            imgui.text_wrapped(f"{'.'.join(keys).removeprefix('overrides.')} = {toml_value(value):.80}")
        if overrides[1:] and imgui.small_button("Revert all"):
            self._later(partial(self._edits.revert, owner, *(keys for keys, _ in overrides)))
