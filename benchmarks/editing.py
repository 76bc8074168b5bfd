"""Dragging by a handle in the editor's real window, with the mouse's events posted to it."""

import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

import pygame
from timing import once

from engine import App
from engine.tools.editor import editor


def editing(case):
    """`case` is how many of the 10,000 cubes are selected."""
    result = {}
    draw_times = []
    draw = editor._EditorLoop._draw

    def timed_draw(*arguments):
        draw_times.append(once(lambda: draw(*arguments)))
        return True

    def run(self):
        port = self._layout.viewport

        def frame(kind=None, **event):
            if kind:
                pygame.event.post(pygame.event.Event(kind, event))
            return once(lambda: self._frame(1 / 60))

        self._backend.set_focus(True)
        self._session.select(f"cube{n}" for n in range(int(case)))
        frame()
        port.frame_selection()
        port.camera.distance = 400  # from where all are in view
        frame()
        x = port.rect[0] + port.rect[2] / 2 + 60
        y = port.rect[1] + port.rect[3] / 2
        frame(pygame.MOUSEMOTION, pos=(x, y), rel=(0, 0))
        frame(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=1)
        times = [frame(pygame.MOUSEMOTION, pos=(x + step, y), rel=(1, 0)) for step in range(1, 61)]
        assert port.drag.has_moved
        result.update(measured=median(times), against=median(draw_times[-60:]))

    with tempfile.TemporaryDirectory() as folder:
        cubes = (
            f"[entities.cube{n}]\nTransform.position = [{n % 100 * 2}, 0, {n // 100 * 2}]\nMesh = {{}}\n"
            for n in range(10_000)
        )
        path = Path(folder, "cubes.toml")
        path.write_text("".join(cubes))
        with patch.multiple(editor._EditorLoop, run=run, _draw=timed_draw):
            editor.edit(path, App, ())
    return result
