"""The commands that change how the scene is seen, and leave the scene itself alone."""

from functools import partial

from engine.errors import require
from engine.tools.editor.camera_preview import look_through
from engine.tools.editor.menus import MenuCommand, toggle_command
from engine.tools.editor.session import EditSession
from engine.tools.editor.viewport import Viewport

_AXIS_VIEW_SHORTCUTS = {
    "Front": "1",
    "Back": "Ctrl+1",
    "Right": "3",
    "Left": "Ctrl+3",
    "Top": "7",
    "Bottom": "Ctrl+7",
}


def view_commands(session: EditSession, viewport: Viewport) -> list[MenuCommand]:
    camera = viewport.camera
    axis_views = [
        MenuCommand(name, partial(camera.look_along_axis, name), shortcut)
        for name, shortcut in _AXIS_VIEW_SHORTCUTS.items()
    ]
    return [
        MenuCommand("Frame the selection", viewport.frame_selection, "F"),
        *axis_views,
        toggle_command("Orthographic", camera, "is_orthographic", "5"),
        MenuCommand("Look through the selection", partial(look_through, session, camera), "0"),
        MenuCommand("Hide or show", partial(toggle_hidden, session), "H"),
        MenuCommand("Hide the rest", partial(hide_the_rest, session), "Shift+H"),
        MenuCommand("Show all", partial(session.set_hidden, ()), "Alt+H"),
        MenuCommand("Lock or unlock", partial(toggle_locked, session), "L"),
        MenuCommand("Unlock all", partial(session.set_locked, ()), "Alt+L"),
        toggle_command("Grid", viewport, "shows_grid", "G"),
        toggle_command("Navigation surface", viewport, "shows_navigation", "N"),
        toggle_command("Particles", viewport, "shows_particles"),
        toggle_command("Fog", viewport, "shows_fog"),
    ]


def toggle_hidden(session: EditSession) -> None:
    session.set_hidden(_toggled(session.marks.hidden, session.selection))


def toggle_locked(session: EditSession) -> None:
    session.set_locked(_toggled(session.marks.locked, session.selection))


def _toggled(marked: frozenset[str], selection: list[str]) -> frozenset[str]:
    """All of the selection is marked, unless all of it was."""
    require(selection, "select something first")
    return marked.difference(selection) if marked.issuperset(selection) else marked.union(selection)


def hide_the_rest(session: EditSession) -> None:
    """The selection's ancestors stay too, since hiding one would hide the selection."""
    require(session.selection, "select something first")
    preview = session.preview
    kept = set(preview.with_descendants(session.selection))
    for key in session.selection:
        ancestor = preview.parent_of(key)
        while ancestor:
            kept.add(ancestor)
            ancestor = preview.parent_of(ancestor)
    session.set_hidden(preview.roots(key for key in preview.ids if key not in kept))
