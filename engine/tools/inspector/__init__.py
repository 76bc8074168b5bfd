"""The inspector: the panels that F3 opens over a running game, drawn with Dear ImGui.

The window's loop imports this package when F3 is first pressed. From then on, in each frame:

1. `inspector.py` is offered each event before the game. It hands them to ImGui, selects what is clicked in
   the scene, and flies the free camera.
2. `panels.py` lays out the entity tree (`tree.py`), the time controls (`time_panel.py`), the performance
   figures, and the fields of the selection. It also outlines the selection in the scene.
3. `field_editor.py` gives each field a widget that suits its annotation, with the help of
   `number_widgets.py`, `clips.py` and `nodes.py`. `choices.py` lists the entities and files to choose from.
4. `apply.py` checks what the user has changed, and writes it straight into the live component.
5. `backend.py` draws ImGui's triangles over the game's picture.

Opening it installs no plugin, so it works in an App that has left any of them out. The scene editor is
built on the same widgets, which are exported here.
"""

from engine.tools.inspector.apply import apply_edits
from engine.tools.inspector.backend import ImguiBackend
from engine.tools.inspector.choices import FieldChoices, files_under
from engine.tools.inspector.field_editor import UNCHANGED, FieldEditor
from engine.tools.inspector.inspector import Inspector
from engine.tools.inspector.tree import EntityTree
from engine.tools.inspector.widgets import Rect, id_scope, panel

__all__ = [
    "UNCHANGED",
    "EntityTree",
    "FieldChoices",
    "FieldEditor",
    "ImguiBackend",
    "Inspector",
    "Rect",
    "apply_edits",
    "files_under",
    "id_scope",
    "panel",
]
