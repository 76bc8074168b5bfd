"""The widget that chooses which of a model's nodes a Mesh hides."""

from collections.abc import Sequence

from slimgui import imgui

from engine.assets.loading import ModelSource, resolve_model
from engine.assets.nodes import PIVOT
from engine.errors import EngineError
from engine.graphics.components.mesh import Mesh

_MAX_LISTED = 300


class HiddenNodesWidget:
    """A list with a box to tick for each node, which typing narrows."""

    def __init__(self) -> None:
        self._search_text = ""

    def edit(self, mesh: Mesh) -> tuple[str, ...] | None:
        """Draw it, and return the new `hide` if a box was just clicked."""
        hidden = tuple(mesh.hide)
        if not imgui.begin_combo("hide", ", ".join(hidden) or "(none)", imgui.ComboFlags.HEIGHT_LARGE):
            return None
        if imgui.is_window_appearing():
            self._search_text = ""
            imgui.set_keyboard_focus_here()
        _, self._search_text = imgui.input_text_with_hint("##search", "search", self._search_text)
        query = self._search_text.strip().casefold()
        # A hidden name that the model lacks is listed too, so that it can be unticked.
        names = dict.fromkeys([*_node_names(mesh.model), *hidden])
        if not names:
            imgui.text_disabled("This model has no named nodes.")
        new_value = None
        for name in [name for name in names if query in name.casefold()][:_MAX_LISTED]:
            was_clicked, is_ticked = imgui.checkbox(name, name in hidden)
            if was_clicked:
                new_value = (*hidden, name) if is_ticked else tuple(each for each in hidden if each != name)
        if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            imgui.close_current_popup()
        imgui.end_combo()
        return new_value


def still_hidden(hidden: Sequence[str], model: ModelSource) -> tuple[str, ...]:
    """Those of some names that another model has too."""
    names = _node_names(model)
    return tuple(name for name in hidden if name in names)


def _node_names(model: ModelSource) -> list[str]:
    """The nodes that have triangles come first, and then the joints and groups."""
    try:
        nodes = resolve_model(model).nodes
    except EngineError:  # Drawing it reports that.
        return []
    in_order = sorted(nodes, key=lambda node: not node.parts)
    return list(dict.fromkeys(node.name for node in in_order if node.name and PIVOT not in node.name))
