"""The inspector's four panels (entities, the selection, time and performance), and its lines in the scene."""

from dataclasses import is_dataclass
from pathlib import Path

import numpy as np
from slimgui import imgui

from engine import App, Camera, Gizmos, Mesh, Transform, World
from engine.assets.loading import resolve_model
from engine.ecs.base_world import internals
from engine.ecs.extensions import describe, find_resource
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.reflect.aliases import Instance
from engine.ecs.reflect.fields import is_built_in
from engine.errors import require
from engine.features.navigation import Navigation, show_navigation
from engine.graphics.components.camera_layout import camera_layout
from engine.graphics.components.gizmos import BOX_EDGES, FrameGizmos
from engine.graphics.components.mesh import box_corners, outline_of
from engine.maths.vec import Array
from engine.persistence.replay.history import History
from engine.persistence.replay.timeline import Timeline
from engine.tools.inspector.apply import apply_edits
from engine.tools.inspector.choices import FieldChoices
from engine.tools.inspector.field_editor import FieldEditor
from engine.tools.inspector.status import StatusMessage
from engine.tools.inspector.time_panel import TimePanel
from engine.tools.inspector.tree import EntityTree
from engine.tools.inspector.widgets import Rect, id_scope, open_header, panel

_HISTORY_BYTES = 64e6

_LEFT_WIDTH = 270
_RIGHT_WIDTH = 370
_BOTTOM_HEIGHT = 104
_GAP = 8
_LABEL_WIDTH = 115
_TREE_SHARE_OF_HEIGHT = 0.52

_PLOTTED_FRAMES = 180
_AVERAGED_FRAMES = 10
_MIN_PLOT_MILLISECONDS = 20.0

_MAX_FRUSTUM_LENGTH = 10
_OUTLINE_SCALE = 1.02
_AXES_PER_RADIUS = 1.4


class InspectorPanels:
    """All that the inspector shows, and which entity is selected."""

    def __init__(self, app: App, timeline: Timeline) -> None:
        self._app = app
        self._timeline = timeline
        self._status = StatusMessage()
        self.time = TimePanel(app, self._status)
        self._tree = EntityTree()
        self._selected: int | None = None
        self._frame_milliseconds = np.zeros(_PLOTTED_FRAMES, np.float32)
        folder = timeline.runner.save_context.home or Path.cwd()
        choices = FieldChoices(app.world, folder, lambda: internals(app.world).store.named)
        self._field_editor = FieldEditor(choices, self._status.show_error, live=True)

    def set_open(self, is_open: bool) -> None:
        """A history is recorded while the inspector is open, unless the game records its own anyway."""
        rewinder = self._timeline.rewinder
        if is_open and not rewinder.history:
            rewinder.history = History(_HISTORY_BYTES, optional=True)
        elif not is_open and rewinder.history and rewinder.history.optional:
            rewinder.history = None
        self.time.uses_free_camera = False

    def select(self, entity: int | None) -> None:
        self._selected = entity
        if entity:
            self._tree.reveal(self._app.world, entity)

    def draw(self, size: tuple[int, int]) -> None:
        width, height = size
        split = round(height * _TREE_SHARE_OF_HEIGHT)
        middle_width = width - _LEFT_WIDTH - _RIGHT_WIDTH - 4 * _GAP
        time_top = height - _BOTTOM_HEIGHT - _GAP
        with panel("Time", Rect(_LEFT_WIDTH + 2 * _GAP, time_top, middle_width, _BOTTOM_HEIGHT)):
            self.time.draw()
        with panel("Entities", Rect(_GAP, _GAP, _LEFT_WIDTH, split - _GAP)):
            clicked = self._tree.draw(self._app.world, {self._selected})
            if clicked:
                self._selected = clicked
        with panel("Performance", Rect(_GAP, split + _GAP, _LEFT_WIDTH, height - split - 2 * _GAP)):
            self._draw_performance()
        with panel("Selection", Rect(width - _RIGHT_WIDTH - _GAP, _GAP, _RIGHT_WIDTH, height - 2 * _GAP)):
            imgui.push_item_width(-_LABEL_WIDTH)
            if self._selected and self._app.world.exists(self._selected):
                self._draw_entity(self._selected)
            else:
                self._draw_resources()
            imgui.pop_item_width()
        self._draw_gizmos()

    def _draw_performance(self) -> None:
        stats = self._app.stats
        frames = np.append(self._frame_milliseconds[1:], np.float32(stats.frame_seconds * 1000))
        self._frame_milliseconds = frames
        caption = f"frame {frames[-_AVERAGED_FRAMES:].mean():.1f} ms"
        top = max(_MIN_PLOT_MILLISECONDS, float(frames.max()))
        imgui.plot_lines("##frames", frames, caption, 0, top, (_LEFT_WIDTH - 30, 50))
        imgui.text(f"{stats.draw_calls} draw calls\n{stats.drawn:,} drawn, {stats.culled:,} culled")
        imgui.text(f"tick {stats.tick_seconds * 1000:.3f} ms")
        imgui.separator()
        for entry in sorted(self._app.schedule, key=_is_engine_system):
            imgui.text(f"{entry.seconds * 1000:7.3f} ms  {entry.name}")

    def _draw_entity(self, entity: int) -> None:
        world = self._app.world
        imgui.text(describe(world, entity))
        transform_first = sorted(world.components(entity), key=lambda each: not isinstance(each, Transform))
        for component in transform_first:
            edited = self._edit(component)
            if edited is not None and edited is not component:
                world.add(entity, edited)
        if world.has(entity, Transform) and open_header("Matrices"):
            _draw_matrix("local", world.get(entity, Transform).matrix)
            _draw_matrix("world", world.world_matrix(entity))

    def _draw_resources(self) -> None:
        world = self._app.world
        imgui.text_wrapped("Click something in the scene or in the tree. These are the world's resources.")
        for resource in list(internals(world).resources.values()):
            if is_dataclass(resource) or not is_built_in(type(resource)):
                edited = self._edit(resource)
                if edited is not None:
                    world.add_resource(edited)

    def _edit(self, record: Instance) -> object | None:
        """Draw an object under a header. If the user edits it, return it, or its replacement if frozen."""
        name = type(record).__name__
        if not open_header(name):
            return None
        edited = None
        with id_scope(name), self._status.showing_errors():
            edits = self._field_editor.edit(record)
            if edits:
                driver = self._timeline.driver
                require(not driver or driver.may_jump, "Only the host can edit the world while online.")
                edited = apply_edits(record, edits)
                self._status.text = ""
                self._timeline.edited()
        return edited

    def _draw_gizmos(self) -> None:
        world = self._app.world
        gizmos = FrameGizmos(world)
        if self.time.shows_paths and find_resource(world, Navigation) is not None:
            with self._status.showing_errors():
                show_navigation(world, gizmos)
        if self.time.uses_free_camera:
            for camera in camera_layout(world, None).shown:
                gizmos.frustum(camera, far=min(world.get(camera, Camera).far, _MAX_FRUSTUM_LENGTH))
        if self._selected and world.has(self._selected, Transform):
            _outline(world, gizmos, self._selected)


def _is_engine_system(entry: ScheduledSystem) -> bool:
    return getattr(entry.system, "__module__", "").startswith("engine.")


def _draw_matrix(title: str, matrix: Array) -> None:
    lines = [title]
    for row in matrix:
        lines.append("".join(f"{value + 0:11.3f}" for value in row))  # adding zero turns -0.0 into 0.0
    imgui.text("\n".join(lines))


def _outline(world: World, gizmos: Gizmos, entity: int) -> None:
    """Draw an entity's axes, and a box around its mesh."""
    matrix = world.drawn_matrix(entity)
    axes_length = 1.0
    if world.has(entity, Mesh):
        model = resolve_model(world.get(entity, Mesh).model)
        points = outline_of(world, entity)
        box = box_corners(np.array([points.min(axis=0), points.max(axis=0)]))
        corners: Array = box * _OUTLINE_SCALE @ matrix[:3, :3] + matrix[3, :3]
        gizmos.lines(corners[BOX_EDGES], "orange")
        _, radius = model.bounding_sphere
        axes_length = radius * _AXES_PER_RADIUS
    gizmos.axes(matrix, axes_length)
