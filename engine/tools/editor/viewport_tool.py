"""What a viewport tool is, and what the editor gives it. `toolbox.py` lists the tools and runs them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from slimgui import imgui

from engine import Gizmos, View, World
from engine.ecs.reflect.aliases import FieldValue
from engine.maths.vec import Array
from engine.tools.editor.actions import Defer, UserAction
from engine.tools.editor.drag import SnapSettings
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.session import EditSession


class ToolPointer(NamedTuple):
    """The pointer over the scene."""

    pixel: Array
    origin: Array
    """Where its ray starts. In an orthographic view that isn't the view's position."""
    direction: Array
    view: View
    shift: bool = False
    ctrl: bool = False
    is_double_click: bool = False


class ToolCanvas(NamedTuple):
    """What a tool draws its overlays with, for one frame."""

    view: View
    gizmos: Gizmos
    """Lines in the world, which the scene can hide."""
    draw_list: imgui.DrawList
    """Shapes in pixels, over the scene. `camera.project` gives the pixels of points."""
    pointer: ToolPointer | None
    """None while the pointer is elsewhere, or is moving the camera."""


class StatusNotice(NamedTuple):
    """A line at the right of the status bar, with a button if it has a label for one."""

    text: str
    button: str = ""
    action: UserAction = lambda: None


@dataclass(frozen=True)
class ToolContext:
    """The editor, as a tool sees it."""

    session: EditSession
    defer: Defer
    show_message: Callable[[str], object]
    snap: SnapSettings
    drop_point: Callable[[], Array]
    """Where something new goes: on what is in the middle of the view."""
    thumbnail: Callable[[str | Path], int | None]
    """ImGui's texture of a model or a prefab, from its absolute path or a primitive's name.

    It is None until it has been rendered, so ask in each frame.
    """
    dragged_file: Callable[[], Path] = Path
    """The asset that is being dragged, for a panel that accepts `browser.FILE_PAYLOAD`."""
    enter_tool: Callable[["ViewportTool"], None] = lambda tool: None
    """Make a tool active, as suits one that has just created its entity."""
    frame_selection: UserAction = lambda: None
    """Move the view until all of the selection is in it."""


class ViewportTool:
    """A mode of the viewport that edits one kind of component. Override what the tool needs.

    Any of its methods may raise an EngineError, which the status bar shows.
    """

    label: ClassVar[str]
    """Its button's text, such as "Paint tiles"."""
    component: ClassVar[type]
    """It is offered while the last selected entity has one."""
    hint: ClassVar[str] = ""
    """One line on its mouse and keys, which the status bar shows while it is active."""

    def __init__(self, context: ToolContext) -> None:
        self.context = context
        self.session = context.session
        self.key = ""
        """The key of the entity that it is editing, while it is active."""
        self.wants_to_enter = False
        """Set it to become active on the selection, as after creating an entity to work on."""

    @property
    def world(self) -> World:
        """The preview's. It is replaced when the user's code changes, so don't keep it."""
        return self.session.world

    @property
    def entity(self) -> int:
        """The entity that it is editing. Each edit replaces its components, so don't keep those."""
        return self.session.preview.ids[self.key]

    def commit(self, label: str, values: Mapping[str, FieldValue]) -> None:
        """Set fields of its entity's component, as one undo step."""
        with self.session.undo_step(label, validate=True) as transaction:
            for name, value in values.items():
                transaction.set_field(self.key, self.component, name, value)

    # Whether it is active or not

    def create_commands(self) -> Sequence[MenuCommand]:
        """Its entries in the Create menu. It is asked once."""
        return ()

    def notice(self) -> StatusNotice | None:
        """It is asked in each frame, whatever is selected, so it must be quick."""
        return None

    def draw_always(self, canvas: ToolCanvas) -> None:
        """Draw what shows even when the tool isn't active, such as the curves of the scene's splines."""

    def work(self) -> bool:
        """Do a slice of a long job, between frames. While it returns True, the editor doesn't sleep."""
        return False

    # While it is active

    def enter(self) -> None:
        """It has become active, and `key` is set."""

    def leave(self) -> None:
        """Take any ghost out of the preview. Its entity may be gone already."""

    def commands(self) -> Sequence[MenuCommand]:
        """Its keys, which come before the editor's own. They are listed in a menu too."""
        return ()

    def draw_panel(self) -> None:
        """Draw ImGui's widgets, above the selection's fields. Edits go through `context.defer`."""

    def draw(self, canvas: ToolCanvas) -> None:
        """Draw its overlays, or move its ghost. The transform handles don't show meanwhile."""

    def as_drawn(self) -> AbstractContextManager[None]:
        """The viewport is rendered inside this, so what it changes and puts back reaches only the picture."""
        return nullcontext()

    def wheel(self, pointer: ToolPointer, notches: float) -> bool:
        """Return True to keep the wheel from zooming."""
        return False

    def press(self, pointer: ToolPointer) -> bool:
        """The left button has gone down. Return True to begin a stroke, or False to let the click select."""
        return False

    def drag(self, pointer: ToolPointer) -> None:
        """It is called in each frame of a stroke, moved or not, and may change the preview's components."""

    def release(self, pointer: ToolPointer) -> None:
        """Commit the stroke. If that leaves the scene as it was, the entity's preview is rebuilt."""

    def cancel(self) -> None:
        """Escape has ended the stroke. The entity's preview is then rebuilt from the document."""
