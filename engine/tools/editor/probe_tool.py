"""Baking a scene's light from the editor, and saying when its bake is out of date."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from slimgui import imgui

from engine import LightProbes
from engine.assets.library import LIBRARY
from engine.assets.probe_grid import ProbeGrid, load_grid
from engine.errors import EngineError, require
from engine.tools.baking.files import (
    ENTITY_NAME,
    file_beside,
    keys_of_probes,
    replace_missing_bake,
    summary_of,
    write_grid,
)
from engine.tools.editor import colors
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.viewport_tool import StatusNotice, ToolCanvas, ToolContext, ViewportTool

if TYPE_CHECKING:
    from engine.tools.baking.level import GridShape, LitLevel

_SETTLING_SECONDS = 0.3
"""The level is compared with its bake once it has gone unedited for so long."""
_WAITING_SECONDS = 0.05
"""A frame waits so long for a bake, which leaves the processor to that."""


class _BakeStopped(Exception):
    """The user has cancelled it."""


class _BakeJob:
    """A bake on a thread of its own."""

    def __init__(self, level: "LitLevel") -> None:
        self.share_done = 0.0
        self.is_cancelled = False
        self.result: Future[ProbeGrid] = Future()
        self.thread = threading.Thread(target=self._run, args=(level,), name="ecliptic-bake", daemon=True)
        self.thread.start()

    def _run(self, level: "LitLevel") -> None:
        from engine.tools.baking.bake import bake

        try:
            self.result.set_result(bake(level, self._report))
        except Exception as error:
            self.result.set_exception(error)

    def _report(self, share_done: float) -> None:
        if self.is_cancelled:
            raise _BakeStopped
        self.share_done = share_done


class ProbeTool(ViewportTool):
    label = "Bake light"
    component = LightProbes
    hint = "The box shows where the probes go. Set LightProbes.size and move the entity to choose another."

    def __init__(self, context: ToolContext) -> None:
        super().__init__(context)
        self._job: _BakeJob | None = None
        self._seen: object = None
        """The state of the scene when it was last looked at."""
        self._compare_at: float | None = None
        """When to compare the level with its bake, if it has changed since that was last done."""
        self._staleness = ""
        """Why the light needs baking, if it does."""
        self._shape: GridShape | None = None

    def create_commands(self) -> Sequence[MenuCommand]:
        return [MenuCommand("Baked light", self.start)]

    def notice(self) -> StatusNotice | None:
        if self._job:
            return StatusNotice(f"Baking the light: {self._job.share_done:.0%}", "Cancel", self.stop)
        return StatusNotice(self._staleness, "Bake", self.start) if self._staleness else None

    def start(self) -> None:
        """The scene may be edited while it bakes."""
        from engine.tools.baking.level import level_of, probes_entity

        if self._job:
            return
        document = self.session.document
        if replace_missing_bake(document.current.data, document.path.parent):
            self.session.preview.reread_files(document.current)
        is_loaded = probes_entity(self.world) or not keys_of_probes(document.current.data)
        require(is_loaded, "the scene's LightProbes has a mistake; mend that before baking")
        self._job = _BakeJob(level_of(self.world))

    def stop(self) -> None:
        if self._job:
            self._job.is_cancelled = True
            self._job = None

    def work(self) -> bool:
        job = self._job
        if job:
            job.thread.join(_WAITING_SECONDS)
            if job.result.done():
                self._job = None
                self._keep(job.result.result())
            return True
        state = self.session.document.current, id(self.world), LIBRARY.version
        if state != self._seen:
            self._seen = state
            self._compare_at = time.monotonic() + _SETTLING_SECONDS
            if not len(self.world.query(LightProbes)):
                # A LightProbes whose file is missing isn't loaded, and a bake mends that.
                is_unloaded = keys_of_probes(self.session.document.current.data) is not None
                self._staleness = "The light is not baked" if is_unloaded else ""
        if not len(self.world.query(LightProbes)):
            self._compare_at = None
        if self._compare_at and time.monotonic() >= self._compare_at and self.session.gesture is None:
            self._compare_at = None
            self._compare()
        return self._compare_at is not None

    def _compare(self) -> None:
        from engine.tools.baking.level import is_baked_from, level_of

        _, (probes,) = next(iter(self.world.query(LightProbes)))
        self._shape = None
        try:
            level = level_of(self.world)
            self._shape = level.shape
            is_current = is_baked_from(probes, level)
        except EngineError:  # Its button will say why.
            is_current = False
        if is_current:
            self._staleness = ""
        else:
            self._staleness = "The baked light is out of date" if probes.file else "The light is not baked"

    def _keep(self, grid: ProbeGrid) -> None:
        """Write the file, and have the scene name it."""
        from engine.tools.baking.level import probes_entity

        session = self.session
        entity = probes_entity(self.world)
        named = self.world.get(entity, LightProbes).file if entity else None
        file = Path(named) if named else file_beside(session.document.path.absolute())
        is_editable = named or entity is None or entity in session.preview.keys
        require(is_editable, "the scene's LightProbes comes from code; move it into the scene's file")
        write_grid(file, grid)
        load_grid(file, check=True)
        if entity is None:
            session.create(ENTITY_NAME, {"LightProbes": {"file": file.name}})
        elif not named:
            with session.undo_step("Bake light", validate=True) as transaction:
                transaction.set_field(session.preview.keys[entity], LightProbes, "file", file.as_posix())
        self._staleness = ""
        self._seen = None
        self.context.show_message(f"Baked {summary_of(grid, file)}")

    def draw_panel(self) -> None:
        if self._shape:
            x, y, z = self._shape.counts
            imgui.text(f"{x} x {y} x {z} probes, {self._shape.spacing:.2g} m apart")
        if self._job:
            imgui.progress_bar(self._job.share_done)
            if imgui.button("Cancel"):
                self.context.defer(self.stop)
            return
        imgui.text(self._staleness or "The baked light is up to date")
        if imgui.button("Bake"):
            self.context.defer(self.start)

    def draw(self, canvas: ToolCanvas) -> None:
        if self._shape is None:
            return
        origin, spacing, counts = self._shape
        size = (np.array(counts) - 1) * spacing
        for corner in product((0, 1), repeat=3):
            for axis in np.flatnonzero(corner):
                end = origin + size * corner
                canvas.gizmos.line(end - size * np.eye(3)[axis], end, colors.LIGHT)
