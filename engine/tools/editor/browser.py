"""The panel at the bottom: the folder's models and prefabs, as thumbnails to drag into the scene."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from slimgui import imgui

from engine import App
from engine.assets.loading import SUFFIXES
from engine.ecs.files import parse_toml, read_text
from engine.ecs.watching import status_of
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.tools.editor import colors
from engine.tools.editor.camera import OrbitCamera
from engine.tools.editor.document import Revision
from engine.tools.editor.preview import ScenePreview
from engine.tools.editor.session import EditSession
from engine.tools.editor.surfaces import mesh_boxes
from engine.tools.editor.tables import ABSENT, value_at
from engine.tools.inspector import ImguiBackend

FILE_PAYLOAD = "file"
"""ImGui's name for a drag of a thumbnail."""

_TILE_PIXELS = 76
_COLUMN_PIXELS = _TILE_PIXELS + 20
_LABEL_PIXELS = 16
_MARGIN_PIXELS = 8
_MAX_LABEL_LENGTH = 12
_THUMBNAIL_PIXELS = 2 * _TILE_PIXELS


class _AssetFile(NamedTuple):
    """A file as it is now. Once it changes on disk it counts as another, and so gets a new thumbnail."""

    path: Path
    status: object

    @property
    def is_toml(self) -> bool:
        return self.path.suffix.lower() == ".toml"


class AssetBrowser:
    """The files that can be placed in the scene."""

    def __init__(
        self, session: EditSession, backend: ImguiBackend, on_double_click: Callable[[Path], object]
    ) -> None:
        self.dragged_file = Path()
        self._session = session
        self._backend = backend
        self._on_double_click = on_double_click
        self._is_placeable: dict[_AssetFile, bool] = {}
        self._thumbnails: dict[_AssetFile, int | None] = {}
        """ImGui's texture ids. None stands for a file that can't be drawn."""
        self._awaiting_thumbnail: _AssetFile | None = None
        self._thumbnail_app: App | None = None

    def show(self) -> None:
        files = self._placeable_files()
        if not files:
            imgui.text_wrapped(f"Models and prefabs in {self._session.choices.folder} will show here.")
        width, _ = imgui.get_content_region_avail()
        columns = max(1, int(width // _COLUMN_PIXELS))
        for index, file in enumerate(files):
            column = index % columns
            if column:
                imgui.same_line(_MARGIN_PIXELS + column * _COLUMN_PIXELS)
            self._draw_tile(file)

    def _placeable_files(self) -> list[_AssetFile]:
        files = []
        for path in self._session.choices.files((*SUFFIXES, ".toml")):
            if path == self._session.document.path:
                continue
            file = _AssetFile(path, status_of(path))
            if file not in self._is_placeable:
                self._is_placeable[file] = not file.is_toml or _is_scene(path)
            if self._is_placeable[file]:
                files.append(file)
        return files

    def _draw_tile(self, file: _AssetFile) -> None:
        path = file.path
        x, y = imgui.get_cursor_screen_pos()
        imgui.selectable(f"###{path}", size=(_TILE_PIXELS, _TILE_PIXELS + _LABEL_PIXELS))
        if not imgui.is_item_visible():
            return
        canvas = imgui.get_window_draw_list()
        thumbnail = self.thumbnail(path)
        if thumbnail:
            canvas.add_image(thumbnail, (x, y), (x + _TILE_PIXELS, y + _TILE_PIXELS))
        label_color = colors.packed(colors.PREFAB if file.is_toml else "white")
        canvas.add_text((x, y + _TILE_PIXELS + 2), label_color, _shortened(path.stem))
        imgui.set_item_tooltip(path.relative_to(self._session.choices.folder).as_posix())
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self._on_double_click(path)
        if imgui.begin_drag_drop_source():
            self.dragged_file = path
            imgui.set_drag_drop_payload(FILE_PAYLOAD, b"1")
            if thumbnail:
                imgui.image(thumbnail, (48, 48))
            else:
                imgui.text(path.name)
            imgui.end_drag_drop_source()

    def thumbnail(self, source: str | Path) -> int | None:
        """ImGui's texture of a file or a primitive, or None until it has been rendered."""
        file = _AssetFile(Path(source), status_of(Path(source)))
        if file not in self._thumbnails and self._awaiting_thumbnail is None:
            self._awaiting_thumbnail = file
        return self._thumbnails.get(file)

    def render_next_thumbnail(self) -> None:
        """Call it once a frame. It renders one at most, so that a full folder doesn't hold the window up."""
        file = self._awaiting_thumbnail
        if file is None:
            return
        self._awaiting_thumbnail = None
        self._thumbnails[file] = None
        with suppress(EngineError):  # placing it will say what is wrong
            self._thumbnails[file] = self._backend.add_picture(self._render(file))
        self._session.world.make_current()

    def _render(self, file: _AssetFile) -> Array:
        if self._thumbnail_app is None:
            self._thumbnail_app = App(background="#39424f", quality="low")
        app = self._thumbnail_app
        app.world.clear()
        name = file.path.name
        table = {"prefab": name} if file.is_toml else {"Mesh": {"model": name}}
        preview = ScenePreview(app.world, file.path.with_name("thumbnail"))
        preview.show(Revision("", {"entities": {"shown": table}}))
        corners = mesh_boxes(app.world, list(preview.keys)).corners.reshape(-1, 3)
        camera = OrbitCamera(yaw=2.6, pitch=-0.45)
        camera.frame(corners if len(corners) else np.zeros((1, 3)), min_radius=1e-3)
        camera.distance *= 0.85  # a thumbnail needs no margin
        view = camera.view((0, 0, _THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        return app.runtime.pictures.capture(view, ["color"])["color"]


def _is_scene(path: Path) -> bool:
    try:
        return value_at(parse_toml(read_text(path), path), ("entities",)) is not ABSENT
    except EngineError:
        return False


def _shortened(label: str) -> str:
    return label if len(label) <= _MAX_LABEL_LENGTH else f"{label[: _MAX_LABEL_LENGTH - 2]}.."
