"""The framebuffers that a picture is drawn into."""

from functools import cached_property

import moderngl
import numpy as np

from engine.maths.vec import Array


def picture_buffer(
    context: moderngl.Context, size: tuple[int, int], dtype: str = "f1"
) -> moderngl.Framebuffer:
    texture = context.texture(size, 4, dtype=dtype)
    texture.repeat_x = texture.repeat_y = False
    return context.framebuffer(texture)


def depth_buffer(context: moderngl.Context, size: tuple[int, int], channels: int) -> moderngl.Framebuffer:
    texture = context.texture(size, channels, dtype="f4")
    texture.filter, texture.repeat_x, texture.repeat_y = (moderngl.NEAREST, moderngl.NEAREST), False, False
    return context.framebuffer(texture, context.depth_renderbuffer(size))


def depth_only(
    context: moderngl.Context, depth: moderngl.Texture | moderngl.Renderbuffer
) -> moderngl.Framebuffer:
    """Until OpenGL 4.1, one with no colour needs glReadBuffer(GL_NONE), which moderngl doesn't call."""
    if context.version_code >= 410 or "GL_ARB_ES2_compatibility" in context.extensions:
        return context.framebuffer(depth_attachment=depth)
    return context.framebuffer(context.renderbuffer(depth.size, 1, samples=depth.samples), depth)


class Target:
    """Colours are stored as sRGB bytes, so plain ones come out exactly. Glow has its own attachment."""

    def __init__(self, context: moderngl.Context, size: tuple[int, int], samples: int, glows: bool) -> None:
        self.size = size
        self._context = context
        self.picture = picture_buffer(context, size)
        self.glow = picture_buffer(context, size, "f2") if glows else None
        self._resolved = [buffer for buffer in (self.picture, self.glow) if buffer]
        colors = [buffer.color_attachments[0] for buffer in self._resolved]
        self._sampled = []
        if samples > 1:
            colors = [context.renderbuffer(size, 4, samples=samples, dtype=color.dtype) for color in colors]
            self._sampled = [context.framebuffer(color) for color in colors]
        depth = context.depth_renderbuffer(size, samples=samples if samples > 1 else 0)
        self.scene = context.framebuffer(colors, depth)
        self.scene_without_glow = context.framebuffer(colors[0], depth) if glows else self.scene
        self._depth_alone = depth_only(context, depth)
        self._glow_alone = context.framebuffer(colors[1]) if glows else None

    @cached_property
    def spare(self) -> moderngl.Framebuffer:
        """For a post-processing pass to read from."""
        return picture_buffer(self._context, self.size)

    @cached_property
    def depth(self) -> moderngl.Framebuffer:
        """Metres along each camera's forward."""
        return depth_buffer(self._context, self.size, 1)

    @cached_property
    def _pixels(self) -> Array:
        return np.empty((*self.size[::-1], 3), np.uint8)

    def clear_depth(self, rect: tuple[int, int, int, int]) -> None:
        self._depth_alone.clear(viewport=rect)

    def clear(self, color: tuple[float, ...], rect: tuple[int, int, int, int]) -> None:
        self.scene_without_glow.depth_mask = True
        viewport = None if rect[2:] == self.size else rect
        self.scene_without_glow.clear(color[0], color[1], color[2], 1.0, viewport=viewport)
        if self._glow_alone:
            self._glow_alone.clear(viewport=rect)

    def resolve(self) -> None:
        for resolved, sampled in zip(self._resolved, self._sampled, strict=False):
            self._context.copy_framebuffer(resolved, sampled)

    def read(self) -> Array:
        self.picture.read_into(self._pixels)
        return self._pixels[::-1].copy()
