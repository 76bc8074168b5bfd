"""The HUD pass: text, pictures and bars over the finished picture."""

from itertools import groupby
from typing import Any

import moderngl
import numpy as np

from engine.assets.loading import resolve_texture
from engine.camera.view import View
from engine.maths import vec
from engine.maths.vec import Array
from engine.plugin import service
from engine.render.gpu import Gpu, refill
from engine.transform.placement import drawn_map_of
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.visuals.gizmos import Sketches
from engine.visuals.hud import ANCHORS, Bar, Picture, Placed, Text

_MARGIN = 16


def hud_scale(size: tuple[int, int]) -> float:
    """Real pixels for each pixel of the layout."""
    return min(size[0] / 1280, size[1] / 720)


class Hud:
    """One frame's rectangles, in order, each with its image if it has one."""

    def __init__(self, world: World, views: list[View], size: tuple[int, int], density: float) -> None:
        self._world, self._view, self._size, self._scale = world, views[0], size, hud_scale(size)
        self._rectangles: list[tuple[Any, Array]] = []
        sketches = service(world, Sketches)
        owned = [(e, item) for cls in (Picture, Bar, Text) for e, (item,) in world.query(cls)]
        for view in views[1:]:
            self._panel(view.rect, (1.0, 1.0, 1.0, 0.5), 0.5, max(1.0, 1.5 * self._scale))
        for pixel, radius, color in sketches.tick.markers + sketches.frame.markers:
            x, y, r = pixel[0] * density, pixel[1] * density, radius * self._scale
            self._panel((x - r, y - r, 2 * r, 2 * r), color, r, max(1.0, 2.5 * self._scale))
        for item in (
            [item for _, item in sorted(owned, key=lambda pair: pair[0])]
            + sketches.tick.hud
            + sketches.frame.hud
        ):
            if not item.visible:
                continue
            if isinstance(item, Text):
                self._text(item)
            elif isinstance(item, Picture):
                self._picture(item)
            elif isinstance(item, Bar):
                self._bar(item)

    def draw(self, gpu: Gpu) -> None:
        for source, group in groupby(self._rectangles, key=lambda pair: pair[0]):
            rows = np.concatenate([rectangles for _, rectangles in group], dtype=np.float32)
            refill(gpu.instances, rows)
            program = gpu.programs.named("hud", [("TEXTURE", 1)] if source else [])
            program.set({"size": self._size})
            if source:
                gpu.texture(getattr(source, "atlas", source), srgb=False).use(0)
            content = [
                (
                    gpu.instances,
                    "4f 4f 4f 3f/i" if source else "4f 16x 4f 3f/i",
                    "box",
                    *["source"] * bool(source),
                    "color",
                    "shape",
                )
            ]
            gpu.context.vertex_array(program.gl, content).render(
                moderngl.TRIANGLE_STRIP, 4, instances=len(rows)
            )
            gpu.draw_calls += 1

    def _corner(self, item: Placed, width: float, height: float) -> tuple[int, int] | None:
        """Where the item's top left goes, or None if what it follows is out of sight."""
        if item.follow is None:
            margin, (ax, ay) = _MARGIN * self._scale, ANCHORS[item.anchor]
            x, y = (
                margin + ax * (self._size[0] - width - 2 * margin),
                margin + ay * (self._size[1] - height - 2 * margin),
            )
        else:
            if not self._world.has(item.follow, Transform):
                return None
            place = drawn_map_of(self._world, item.follow)[3]
            pixel = self._view.world_to_screen(vec.add(place, item.lift))
            if pixel is None or not np.abs(pixel).max() < 1e6:
                return None
            x, y = pixel[0] - width / 2, pixel[1] - height
        return round(x + item.offset[0] * self._scale), round(y + item.offset[1] * self._scale)

    def _panel(
        self, box: tuple[float, ...], color: tuple[float, ...], radius: float, outline: float = 0.0
    ) -> None:
        self._rectangles.append((None, np.array([(*box, 0, 0, 0, 0, *color, 0, radius, outline)])))

    def _text(self, item: Text) -> None:
        from engine.render.glyphs import typeface

        pixels = min(max(round(item.size * self._scale), 4), 512)
        face = typeface(str(item.font or ""), pixels)
        glyphs, width, height = face.lay_out(item.text, item.tab * self._scale)
        pad = round(pixels * 0.5) if item.background else 0
        corner = self._corner(item, width + 2 * pad, height + pad)
        if corner is None or not len(glyphs):
            return
        rows = np.zeros((len(glyphs), 15), np.float32)
        rows[:, :8], rows[:, 8:12] = glyphs, item.color
        rows[:, :2] += (corner[0] + pad, corner[1] + pad // 2)
        if item.background:
            self._panel((*corner, width + 2 * pad, height + pad), item.background, min(pad, 10 * self._scale))
        elif max(item.color[:3]) > 0.5:  # a shadow keeps light text readable on a light scene
            shadow = rows.copy()
            shadow[:, :2] += max(1, round(pixels / 20))
            shadow[:, 8:12] = 0, 0, 0, 0.55 * item.color[3]
            self._rectangles.append((face, shadow))
        self._rectangles.append((face, rows))

    def _picture(self, item: Picture) -> None:
        texture = resolve_texture(item.texture)
        texels = texture.pixels.shape[1::-1]
        width, height = (side * self._scale for side in item.size or texels)
        if corner := self._corner(item, width, height):
            self._rectangles.append(
                (texture, np.array([(*corner, width, height, 0, 0, *texels, *item.color, item.angle, 0, 0)]))
            )

    def _bar(self, item: Bar) -> None:
        width, height = (side * self._scale for side in item.size)
        if corner := self._corner(item, width, height):
            filled = width * min(max(item.value, 0), 1)
            self._panel((*corner, width, height), item.background, height / 4)
            self._panel((*corner, filled, height), item.color, min(height / 4, filled / 2))
