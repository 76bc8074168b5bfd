"""The inspector's four panels: entities, the selection, time and performance."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from slimgui import imgui

from engine import App
from engine.assets.loading import resolve_model
from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.fields import is_built_in
from engine.errors import EngineError
from engine.features.navigation.components import Navigation
from engine.features.navigation.debug import show_navigation
from engine.graphics.components.camera import Camera, shown_cameras
from engine.graphics.components.gizmos import BOX_EDGES, FrameGizmos
from engine.graphics.components.mesh import Mesh, box_corners, outline_of
from engine.maths.vec import Array
from engine.persistence.replay.history import History
from engine.persistence.replay.timeline import Timeline
from engine.plugin import describe
from engine.tools.inspector.editors import Form, apply_edits
from engine.tools.inspector.offers import Offers
from engine.tools.inspector.tree import Tree

HISTORY_BYTES = 64e6
LEFT, RIGHT, BOTTOM, GAP = 270, 370, 104, 8


@contextmanager
def panel(title: str, *rectangle: float, flags: imgui.WindowFlags = imgui.WindowFlags.NONE) -> Iterator[None]:
    imgui.set_next_window_pos(rectangle[:2])  # type: ignore[arg-type]
    imgui.set_next_window_size(rectangle[2:])  # type: ignore[arg-type]
    imgui.begin(title, flags=flags | imgui.WindowFlags.NO_RESIZE | imgui.WindowFlags.NO_MOVE)
    yield
    imgui.end()


class Panels:
    def __init__(self, app: App, timeline: Timeline) -> None:
        self.detached, self.flying_speed = False, 8.0
        self._app, self._timeline, self._tree = app, timeline, Tree()
        self._selected: int | None = None
        self._shows_paths = True
        self._frame_times = np.zeros(180, np.float32)
        self._scene_path, self._message = "inspected.toml", ""
        offers = Offers(
            app.world, timeline.ticker.saves.home or Path.cwd(), lambda: internals(app.world).store.named
        )
        self._form = Form(offers, lambda error: setattr(self, "_message", str(error)), whole=True)

    def show(self, shown: bool) -> None:
        """The past is kept while the inspector is open, unless the game keeps it anyway."""
        rewinder = self._timeline.rewinder
        if shown and not rewinder.history:
            rewinder.history = History(HISTORY_BYTES, optional=True)
        elif not shown and rewinder.history and rewinder.history.optional:
            rewinder.history = None
        self.detached = False

    def select(self, entity: int | None) -> None:
        self._selected = entity
        if entity:
            self._tree.reveal(self._app.world, entity)

    def draw(self, size: tuple[int, int]) -> None:
        world, (width, height) = self._app.world, size
        split = round(height * 0.52)
        with panel("Time", LEFT + 2 * GAP, height - BOTTOM - GAP, width - LEFT - RIGHT - 4 * GAP, BOTTOM):
            self._time()
        with panel("Entities", GAP, GAP, LEFT, split - GAP):
            self._selected = self._tree.draw(world, {self._selected}) or self._selected
        with panel("Performance", GAP, split + GAP, LEFT, height - split - 2 * GAP):
            self._performance()
        with panel("Selection", width - RIGHT - GAP, GAP, RIGHT, height - 2 * GAP):
            imgui.push_item_width(-115)
            if self._selected and world.exists(self._selected):
                self._entity(self._selected)
            else:
                imgui.text_wrapped(
                    "Click something in the scene or in the tree. These are the world's resources."
                )
                for resource in [
                    r
                    for r in internals(world).resources.values()
                    if is_dataclass(r) or not is_built_in(type(r))
                ]:
                    if edited := self._fields(resource):
                        world.add_resource(edited[0])
            imgui.pop_item_width()
        self._outline()

    def _time(self) -> None:
        app, clock = self._app, self._app.clock
        if imgui.button("Play###pause" if clock.paused else "Pause###pause", (60, 0)):
            clock.paused = not clock.paused
        goal = None
        for label, change in (("<", -1), (">", 1)):
            imgui.same_line()
            if imgui.button(label, (30, 0)):
                goal = app.tick + change
        imgui.same_line()
        imgui.set_next_item_width(130)
        clock.scale = max(
            0.0, imgui.slider_float("speed", clock.scale, 0.05, 4, "%.2fx", imgui.SliderFlags.LOGARITHMIC)[1]
        )
        imgui.same_line()
        self.detached = imgui.checkbox("free camera", self.detached)[1]
        if Navigation in internals(app.world).resources:
            imgui.same_line()
            self._shows_paths = imgui.checkbox("paths", self._shows_paths)[1]
        if self.detached:
            imgui.same_line()
            imgui.set_next_item_width(-1)
            self.flying_speed = imgui.slider_float(
                "##fly", self.flying_speed, 0.1, 1e4, "%.1f m/s", imgui.SliderFlags.LOGARITHMIC
            )[1]
        past = app.history or range(app.tick, app.tick + 1)
        imgui.set_next_item_width(-1)
        moved, tick = imgui.slider_int("##timeline", app.tick, past[0], past[-1], "tick %d")
        goal = tick if moved else goal
        if goal is not None:
            clock.paused = True
            if goal > past[-1]:
                clock.step()
            elif app.history:
                app.rewind(app.tick - goal)
        if imgui.button("Save as scene"):
            with self._reporting():
                app.save_scene(self._scene_path)
                self._message = "saved"
        imgui.same_line()
        imgui.set_next_item_width(150)
        self._scene_path = imgui.input_text("##path", self._scene_path)[1]
        imgui.same_line()
        imgui.text_wrapped(self._message)

    def _performance(self) -> None:
        stats = self._app.stats
        self._frame_times = np.append(self._frame_times[1:], np.float32(stats.frame_seconds * 1000))
        note = f"frame {self._frame_times[-10:].mean():.1f} ms"
        imgui.plot_lines(
            "##frames", self._frame_times, note, 0, max(20.0, float(self._frame_times.max())), (LEFT - 30, 50)
        )
        imgui.text(f"{stats.draw_calls} draw calls\n{stats.drawn:,} drawn, {stats.culled:,} culled")
        imgui.text(f"tick {stats.tick_seconds * 1000:.3f} ms")
        imgui.separator()
        for entry in sorted(
            self._app.schedule,
            key=lambda entry: getattr(entry.system, "__module__", "").startswith("engine."),
        ):
            imgui.text(f"{entry.seconds * 1000:7.3f} ms  {entry.name}")

    def _entity(self, entity: int) -> None:
        world = self._app.world
        imgui.text(describe(world, entity))
        for component in sorted(world.components(entity), key=lambda each: not isinstance(each, Transform)):
            edited = self._fields(component)
            if edited and edited[0] is not component:
                world.add(entity, edited[0])
        if (
            world.has(entity, Transform)
            and imgui.collapsing_header("Matrices", flags=imgui.TreeNodeFlags.DEFAULT_OPEN)[0]
        ):
            for title, matrix in (
                ("local", world.get(entity, Transform).matrix),
                ("world", world.world_matrix(entity)),
            ):
                imgui.text(
                    "\n".join([title, *("".join(f"{value + 0:11.3f}" for value in row) for row in matrix)])
                )

    def _fields(self, record: Any) -> tuple[Any] | None:
        """Draw an object. If the user edits it, return it as it is afterwards."""
        edited, name = None, type(record).__name__
        if imgui.collapsing_header(name, flags=imgui.TreeNodeFlags.DEFAULT_OPEN)[0]:
            imgui.push_id(name)
            with self._reporting():
                if edits := self._form.edits_of(record):
                    edited, self._message = (apply_edits(record, edits),), ""
                    self._timeline.edited()
            imgui.pop_id()
        return edited

    def _outline(self) -> None:
        world, entity = self._app.world, self._selected
        gizmos = FrameGizmos(world)
        if self._shows_paths:
            with self._reporting():
                show_navigation(world, gizmos)
        for camera in shown_cameras(world) if self.detached else ():
            gizmos.frustum(camera, far=min(world.get(camera, Camera).far, 10))
        if entity and world.has(entity, Transform):
            matrix, size = world.drawn_matrix(entity), 1.0
            if world.has(entity, Mesh):
                model = resolve_model(world.get(entity, Mesh).model)
                points = outline_of(world, entity)
                box = box_corners(np.array([points.min(axis=0), points.max(axis=0)]))
                corners: Array = box * 1.02 @ matrix[:3, :3] + matrix[3, :3]
                gizmos.lines(corners[BOX_EDGES], "orange")
                size = model.bounding_sphere[1] * 1.4
            gizmos.axes(matrix, size)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (
            EngineError,
            ValueError,
            TypeError,
            AttributeError,
        ) as error:  # a user's class may refuse in any way
            self._message = str(error)
