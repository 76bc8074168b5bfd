"""Passes that draw where things are and not how they look, and the shade that corners get from that."""

from collections.abc import Sequence

import moderngl
import numpy as np

from engine.graphics.render.instances import ID_HALF
from engine.graphics.render.programs import UNITS
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.target import depth_buffer
from engine.maths.vec import Array

NOTHING_THERE = 1e30


def _measure(
    shot: CameraPass,
    into: moderngl.Framebuffer,
    rect: tuple[int, int, int, int],
    draws: Sequence[Draw],
    *more: str,
) -> None:
    shot.send_block()
    into.viewport = rect
    shot.gpu.state(into, moderngl.DEPTH_TEST, write_depth=True)
    into.clear(NOTHING_THERE, viewport=rect)
    shot.batch.measure(draws, [*shot.block.only("LOG_DEPTH"), *((name, 1) for name in ("DISTANCE", *more))])


def depth_texture(shot: CameraPass) -> moderngl.Texture:
    """Of the solid things. It is drawn when it is first asked for, which leaves another framebuffer bound."""
    if not shot.has_depth:
        _measure(shot, shot.target.depth, shot.rect, shot.batch.list.solid)
        shot.has_depth = True
    return shot.target.depth.color_attachments[0]  # type: ignore[return-value]


def read_depth_and_entities(shot: CameraPass) -> dict[str, Array]:
    size, own = shot.target.size, shot.batch.list
    into = shot.store.get(("entities", size), lambda: depth_buffer(shot.gpu.context, size, 4))
    _measure(
        shot, into, shot.rect, own.solid + [d for d in own.see_through if d.key.alpha == "blend"], "ENTITIES"
    )
    found = np.frombuffer(into.read(components=4, dtype="f4"), np.float32).reshape(*size[::-1], 4)[::-1]
    ids = found[..., 1].astype(np.int64) + found[..., 2].astype(np.int64) * ID_HALF
    return {
        "depth": np.where(found[..., 0] < NOTHING_THERE / 2, found[..., 0], np.float32(np.inf)),
        "entity": ids,
    }


def draw_occlusion(shot: CameraPass) -> None:
    """At half the size: depth; how much of what is near each point stands over it; and a blur of that."""
    if not (shot.environment.occlusion > 0 and shot.quality.occlusion):
        return
    gpu, context, size = shot.gpu, shot.gpu.context, ((shot.rect[2] + 1) // 2, (shot.rect[3] + 1) // 2)

    def plain() -> moderngl.Framebuffer:
        texture = context.texture(size, 1)
        texture.repeat_x = texture.repeat_y = False
        return context.framebuffer(texture)

    depth, rough, smooth = shot.store.get(
        ("occlusion", size), lambda: (depth_buffer(context, size, 1), plain(), plain())
    )
    _measure(shot, depth, (0, 0, *size), shot.batch.list.solid)
    depth.color_attachments[0].use(UNITS["scene_depth"])  # type: ignore[union-attr]
    for into, defines in ((rough, []), (smooth, [("BLUR", 1)])):
        gpu.state(into, moderngl.NOTHING, write_depth=False)
        gpu.programs.named("occlusion", defines, vertex="fullscreen").cover(radius=shot.environment.occlusion)
        into.color_attachments[0].use(UNITS["occlusion_picture"])  # type: ignore[union-attr]
    gpu.draw_calls += 2
    shot.block.defines["OCCLUSION"] = 1
