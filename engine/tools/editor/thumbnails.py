"""Small pictures of models and prefabs."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from engine import App, World
from engine.ecs.watching import status_of
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.tools.editor.camera import OrbitCamera, project
from engine.tools.editor.document import Revision
from engine.tools.editor.preview import ScenePreview
from engine.tools.editor.session import EditSession
from engine.tools.editor.surfaces import mesh_boxes
from engine.tools.inspector import ImguiBackend

_PIXELS = 152
_YAW = 0.5
_PITCH = -0.4
"""From +Z, which is a glTF model's front, and a little from the right and above."""
_FILLED_SHARE = 0.92


class _Subject(NamedTuple):
    """A file as it is now. Once it changes on disk it counts as another, and so gets a new thumbnail."""

    path: Path
    status: object


class Thumbnails:
    """Each is rendered when it is first asked for."""

    def __init__(self, session: EditSession, backend: ImguiBackend) -> None:
        self._session = session
        self._backend = backend
        self._textures: dict[_Subject, int | None] = {}
        """ImGui's texture ids. None stands for a file that can't be drawn."""
        self._awaited: _Subject | None = None
        self._app: App | None = None

    def get(self, source: str | Path) -> int | None:
        """ImGui's texture of a file or a primitive, or None until it has been rendered."""
        path = Path(source)
        subject = _Subject(path, status_of(path))
        if subject not in self._textures and self._awaited is None:
            self._awaited = subject
        return self._textures.get(subject)

    def render_next(self) -> None:
        """Call it once a frame. It renders one at most, so that a full folder doesn't hold the window up."""
        subject = self._awaited
        if subject is None:
            return
        self._awaited = None
        self._textures[subject] = None
        if self._app is None:
            self._app = App(background="#39424f", quality="low")
        with suppress(EngineError):  # placing it will say what is wrong
            self._textures[subject] = self._backend.add_picture(render_thumbnail(self._app, subject.path))
        self._session.world.make_current()


def render_thumbnail(app: App, path: Path) -> Array:
    """It clears the app's world."""
    app.world.clear()
    table = {"prefab": path.name} if path.suffix.lower() == ".toml" else {"Mesh": {"model": path.name}}
    preview = ScenePreview(app.world, path.with_name("thumbnail"))
    preview.show(Revision("", {"entities": {"shown": table}}))
    view = _camera_for(app.world, list(preview.keys)).view((0, 0, _PIXELS, _PIXELS))
    return app.runtime.pictures.capture(view, ["color"])["color"]


def _camera_for(world: World, entities: list[int]) -> OrbitCamera:
    """One in whose picture the entities' boxes just fit."""
    camera = OrbitCamera(yaw=_YAW, pitch=_PITCH, is_orthographic=True)
    corners = mesh_boxes(world, entities).corners.reshape(-1, 3)
    if len(corners):
        camera.frame(corners, min_radius=1e-3)
        pixels, _ = project(camera.view((-1, -1, 2, 2)), corners)
        camera.distance *= max(float(np.abs(pixels).max()) / _FILLED_SHARE, 0.1)
    return camera
