"""The walkable surface of the scene as it is being edited."""

from dataclasses import replace

from engine import Navigation, World
from engine.assets.library import LIBRARY
from engine.ecs.extensions import find_resource, remove_resource, service
from engine.errors import EngineError
from engine.features.navigation import show_navigation
from engine.graphics.components.gizmos import FrameGizmos, ImmediateDrawing, ImmediateDrawings
from engine.tools.editor.preview import ScenePreview


class NavigationOverlay:
    """It is baked again after each edit, with the scene's Navigation, or else with the default one."""

    def __init__(self) -> None:
        self.problem = ""
        """Why there is no surface, if there is none."""
        self._drawing = ImmediateDrawing()
        self._baked_for: object = None

    def draw(self, preview: ScenePreview, *, may_bake: bool) -> None:
        """Add its lines to the frame's gizmos. In the middle of a drag, the last bake has to do."""
        drawings = service(preview.world, ImmediateDrawings)
        frame = drawings.frame
        state = (preview, preview.version, LIBRARY.version)
        if may_bake and state != self._baked_for:
            self._drawing = drawings.frame = ImmediateDrawing()
            try:
                self.problem = _bake_and_draw(preview.world)
            finally:
                drawings.frame = frame
                self._baked_for = (preview, preview.version, LIBRARY.version)
        frame.lines += self._drawing.lines


def _bake_and_draw(world: World) -> str:
    """Return what is wrong, or "". The world is left with the resource that it had."""
    settings = find_resource(world, Navigation)
    try:
        world.add_resource(replace(settings) if settings else Navigation())  # a new one is baked afresh
        show_navigation(world, FrameGizmos(world))
    except EngineError as error:
        return str(error)
    finally:
        remove_resource(world, Navigation)
        if settings:
            world.add_resource(settings)
    return ""
