"""The folder's models and prefabs, as pictures to drag into the scene."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from slimgui import imgui

from engine.app.app import App
from engine.assets.loading import SUFFIXES
from engine.ecs.files import parse_toml, read_text
from engine.ecs.watching import status_of
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.tools.editor.camera import Eye
from engine.tools.editor.change import ABSENT, value_at
from engine.tools.editor.document import Revision
from engine.tools.editor.edits import Edits
from engine.tools.editor.stage import Stage
from engine.tools.editor.surfaces import mesh_corners
from engine.tools.inspector.backend import Backend

TILE, SPACE = 76, 20


class Browser:
    def __init__(self, edits: Edits, backend: Backend, on_open: Callable[[Path], object]) -> None:
        self.carried = Path()
        """The file that is being dragged."""
        self._edits, self._backend, self._on_open = edits, backend, on_open
        self._known: dict[tuple[Path, object], bool] = {}
        self._pictures: dict[tuple[Path, object], int | None] = {}
        self._wanted: tuple[Path, object] | None = None
        self._studio: App | None = None

    def show(self) -> None:
        offers = self._edits.offers
        files = [(path, status_of(path)) for path in offers.files((*SUFFIXES, ".toml"))]
        files = [each for each in files if each[0] != self._edits.document.path and self._can_be_placed(each)]
        across = max(1, int(imgui.get_content_region_avail()[0] // (TILE + SPACE)))
        if not files:
            imgui.text_wrapped(f"Models and prefabs in {offers.folder} will show here.")
        for at, file in enumerate(files):
            if at % across:
                imgui.same_line(8 + at % across * (TILE + SPACE))
            self._tile(file)

    def _can_be_placed(self, file: tuple[Path, object]) -> bool:
        if file not in self._known:
            self._known[file] = file[0].suffix.lower() != ".toml"
            with suppress(EngineError):
                self._known[file] = self._known[file] or (
                    value_at(parse_toml(read_text(file[0]), file[0]), ("entities",)) is not ABSENT
                )
        return self._known[file]

    def _tile(self, file: tuple[Path, object]) -> None:
        path, (x, y), canvas = file[0], imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        imgui.selectable(f"###{path}", size=(TILE, TILE + 16))
        if not imgui.is_item_visible():
            return
        if picture := self._pictures.get(file):
            canvas.add_image(picture, (x, y), (x + TILE, y + TILE))
        elif file not in self._pictures:
            self._wanted = self._wanted or file
        label = path.stem if len(path.stem) <= 12 else f"{path.stem[:10]}.."
        canvas.add_text(
            (x, y + TILE + 2), 0xFFFFC78C if path.suffix.lower() == ".toml" else 0xFFFFFFFF, label
        )
        imgui.set_item_tooltip(path.relative_to(self._edits.offers.folder).as_posix())
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self._on_open(path)
        if imgui.begin_drag_drop_source():
            self.carried = path
            imgui.set_drag_drop_payload("file", b"1")
            imgui.image(picture, (48, 48)) if picture else imgui.text(path.name)
            imgui.end_drag_drop_source()

    def make_a_picture(self) -> None:
        """One in a frame, so that a full folder doesn't hold the window up."""
        file, self._wanted = self._wanted, None
        if file:
            self._pictures[file] = None
            with suppress(EngineError):  # placing it will say what is wrong
                self._pictures[file] = self._backend.add_picture(self._picture(file[0]))
            self._edits.world.make_current()

    def _picture(self, path: Path) -> Array:
        app = self._studio = self._studio or App(background="#39424f", quality="low")
        app.world.clear()
        stage, eye = Stage(app.world, path.with_name("thumbnail")), Eye(yaw=2.6, pitch=-0.45)
        table = {"prefab": path.name} if path.suffix.lower() == ".toml" else {"Mesh": {"model": path.name}}
        stage.show(Revision("", {"entities": {"shown": table}}))
        points = np.vstack([mesh_corners(app.world, [*stage.keys])[1].reshape(-1, 3), np.zeros((1, 3))])
        points = points[:-1] if len(points) > 1 else points
        eye.frame(points.min(axis=0), points.max(axis=0), smallest=1e-3)
        eye.distance *= 0.85
        size = 2 * TILE, 2 * TILE
        return app.runtime.pictures.capture(eye.view((0, 0, *size)), ["color"])["color"]
