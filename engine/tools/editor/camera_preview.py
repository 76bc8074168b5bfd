"""The selected camera's picture in a corner of the viewport, and matching an entity with the view."""

from functools import partial

import numpy as np
from slimgui import imgui

from engine import App, Camera, Transform
from engine.ecs.extensions import service
from engine.errors import require
from engine.graphics.components.gizmos import ImmediateDrawing, ImmediateDrawings
from engine.graphics.view import whole_view
from engine.maths import affine
from engine.maths.matrices import pose_matrix
from engine.tools.editor import colors
from engine.tools.editor.actions import Defer
from engine.tools.editor.camera import OrbitCamera
from engine.tools.editor.session import EditSession
from engine.tools.editor.transaction import require_invertible
from engine.tools.inspector import ImguiBackend, Rect

_SIZE = (256, 144)
_MARGIN = 8
_BUTTON_ROW_HEIGHT = 23


class CameraPreview:
    """It shows the scene as the game would: with its fog and what is hidden, and with no gizmos."""

    def __init__(
        self, session: EditSession, backend: ImguiBackend, camera: OrbitCamera, defer: Defer
    ) -> None:
        self._session = session
        self._backend = backend
        self._editor_camera = camera
        self._defer = defer
        self._texture: int | None = None
        self._shown_camera: int | None = None
        """The one that the last layout had a place for."""

    def draw(self, viewport: Rect) -> None:
        """Call it inside the viewport's ImGui window. `render` then fills the picture in."""
        session = self._session
        width, height = _SIZE
        self._shown_camera = None
        if not session.selection or viewport.width < 2 * width or viewport.height < 2 * height:
            return
        entity = session.preview.ids[session.selection[-1]]
        if not session.world.has(entity, Camera):
            return
        self._shown_camera = entity
        if self._texture is None:
            self._texture = self._backend.add_picture(np.zeros((height, width, 3), np.uint8))
        left = viewport.left + viewport.width - width - _MARGIN
        top = viewport.top + viewport.height - height - _MARGIN
        imgui.set_cursor_screen_pos((left, top - _BUTTON_ROW_HEIGHT))
        imgui.push_style_color(imgui.Col.BUTTON, colors.BUTTON)
        if imgui.button("Align to the view"):
            self._defer(partial(align_to_view, session, self._editor_camera))
        imgui.same_line()
        if imgui.button("Look through it"):
            self._defer(partial(look_through, session, self._editor_camera))
        imgui.pop_style_color()
        imgui.set_cursor_screen_pos((left, top))
        imgui.invisible_button("camera preview", _SIZE)  # so that a click on it selects nothing behind it
        canvas = imgui.get_window_draw_list()
        canvas.add_image(self._texture, (left, top), (left + width, top + height))
        canvas.add_rect(
            (left - 1, top - 1), (left + width + 1, top + height + 1), colors.packed(colors.CAMERA)
        )

    def render(self, app: App, density: float) -> None:
        """`density` is the real pixels for each of the window's."""
        if self._texture is None or self._shown_camera is None:
            return
        width, height = (round(length * density) for length in _SIZE)
        drawings = service(app.world, ImmediateDrawings)
        gizmos = drawings.frame
        drawings.frame = ImmediateDrawing()
        try:
            view = whole_view(app.world, self._shown_camera, (width, height))
            pixels = app.runtime.pictures.capture(view, ["color"])["color"]
        finally:
            drawings.frame = gizmos
        self._backend.replace_picture(self._texture, pixels)


def align_to_view(session: EditSession, camera: OrbitCamera) -> None:
    """Put the last selected entity where the editor's camera is, facing the same way. It keeps its scale."""
    key = _posed_selection(session)
    require(session.preview.ids[key] not in session.locked_entities, f"{key} is locked")
    with session.undo_step("Align to the view", validate=True) as transaction:
        parent_matrix = transaction.world_matrix(session.preview.parent_of(key))
        require_invertible(parent_matrix)
        local = affine.of(pose_matrix(camera.position, camera.rotation) @ np.linalg.inv(parent_matrix))
        _, _, _, position = local
        transaction.set_pose(key, (position, affine.rotation(local), transaction.transform_of(key).scale))


def look_through(session: EditSession, camera: OrbitCamera) -> None:
    """Put the editor's camera where the last selected entity is."""
    matrix = session.world.world_matrix(session.preview.ids[_posed_selection(session)])
    camera.stand_at(matrix[3, :3], affine.rotation(affine.of(matrix)))


def _posed_selection(session: EditSession) -> str:
    require(session.selection, "select something first")
    key = session.selection[-1]
    require(session.world.has(session.preview.ids[key], Transform), f"{key} has no Transform")
    return key
