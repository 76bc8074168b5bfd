"""The framebuffers that a picture is drawn into."""

from functools import cached_property
from typing import NamedTuple

import moderngl
import numpy as np

from engine.graphics.render.commands import SOLID, TRANSPARENT, CommandList
from engine.graphics.render.gpu import clamp_to_edges
from engine.maths.vec import Array

BLACK = (0.0, 0.0, 0.0)


class PixelRect(NamedTuple):
    """A part of a framebuffer. As in OpenGL, rows count from the bottom."""

    left: int
    bottom: int
    width: int
    height: int


class RenderTarget:
    """The framebuffers for one picture. Passes draw into `scene`, which resolves to `picture` and `glow`.

    Colours are stored as sRGB bytes, so plain ones come out exactly. Since those stop at white, what is
    brighter goes into a second attachment, for the bloom.
    """

    def __init__(
        self, context: moderngl.Context, size: tuple[int, int], samples: int, has_bloom: bool
    ) -> None:
        self.size = size
        self.whole = PixelRect(0, 0, *size)
        self._context = context
        self.picture = color_framebuffer(context, size)
        """The finished colours."""
        self.glow = color_framebuffer(context, size, dtype="f2") if has_bloom else None
        """What is brighter than white."""

        # Without MSAA, the scene is drawn straight into those two, and there is nothing to resolve.
        outputs = [self.picture, self.glow] if self.glow else [self.picture]
        attachments: list[moderngl.Texture | moderngl.Renderbuffer] = []
        self._to_resolve: list[tuple[moderngl.Framebuffer, moderngl.Framebuffer]] = []
        for output in outputs:
            texture = color_texture(output)
            if samples > 1:
                multisampled = context.renderbuffer(size, 4, samples=samples, dtype=texture.dtype)
                attachments.append(multisampled)
                self._to_resolve.append((context.framebuffer(multisampled), output))
            else:
                attachments.append(texture)

        depth = context.depth_renderbuffer(size, samples=samples if samples > 1 else 0)
        self.scene = context.framebuffer(attachments, depth)
        self.scene_without_glow = context.framebuffer(attachments[0], depth) if has_bloom else self.scene
        """The same, for a shader that has only one output."""
        self._scene_depth_only = depth_only_framebuffer(context, depth)
        self._scene_glow_only = context.framebuffer(attachments[1]) if has_bloom else None

    @cached_property
    def spare(self) -> moderngl.Framebuffer:
        """Room for a copy of `picture`, which a post-processing pass reads."""
        return color_framebuffer(self._context, self.size)

    @cached_property
    def depth(self) -> moderngl.Framebuffer:
        """Each pixel's depth in metres, for shaders to read. `passes/depth.py` draws it when it is needed."""
        return distance_framebuffer(self._context, self.size, channels=1)

    @cached_property
    def _read_buffer(self) -> Array:
        width, height = self.size
        return np.empty((height, width, 3), np.uint8)

    def clear(self, commands: CommandList, color: tuple[float, ...], rect: PixelRect) -> None:
        """Fill a part of the scene with a colour, and clear its depth and its glow."""
        if self._scene_glow_only:
            commands.draw_into(self._scene_glow_only, rect, SOLID)
            commands.clear(TRANSPARENT, rect)
        red, green, blue = color[:3]
        commands.draw_into(self.scene_without_glow, rect, SOLID)
        commands.clear((red, green, blue, 1.0), None if rect == self.whole else rect)

    def clear_depth(self, commands: CommandList, rect: PixelRect) -> None:
        """Clear a part of the scene's depth buffer, and keep its colours."""
        commands.draw_into(self._scene_depth_only, rect, SOLID)
        commands.clear(TRANSPARENT, rect)

    def resolve(self, commands: CommandList) -> None:
        """Average each pixel's samples into `picture` and `glow`."""
        for multisampled, output in self._to_resolve:
            commands.copy(multisampled, into=output)

    def read(self) -> Array:
        """The pixels of `picture`, as rows of RGB bytes from the top down. Run the commands first."""
        self.picture.read_into(self._read_buffer)
        return self._read_buffer[::-1].copy()


def color_framebuffer(
    context: moderngl.Context, size: tuple[int, int], channels: int = 4, dtype: str = "f1"
) -> moderngl.Framebuffer:
    """A framebuffer of one texture, with no depth buffer. A channel of "f1" is a byte, of "f2" a float16."""
    texture = context.texture(size, channels, dtype=dtype)
    clamp_to_edges(texture)
    return context.framebuffer(texture)


def distance_framebuffer(
    context: moderngl.Context, size: tuple[int, int], channels: int
) -> moderngl.Framebuffer:
    """A framebuffer of unfiltered floats, with a depth buffer, for the output of shaders/depth.frag."""
    texture = context.texture(size, channels, dtype="f4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    clamp_to_edges(texture)
    return context.framebuffer(texture, context.depth_renderbuffer(size))


def depth_only_framebuffer(
    context: moderngl.Context, depth: moderngl.Texture | moderngl.Renderbuffer
) -> moderngl.Framebuffer:
    """A framebuffer around a depth buffer.

    Until OpenGL 4.1, one with no colour needs glReadBuffer(GL_NONE), which moderngl doesn't call. So there
    it gets a colour attachment that nothing reads.
    """
    if context.version_code >= 410 or "GL_ARB_ES2_compatibility" in context.extensions:
        return context.framebuffer(depth_attachment=depth)
    return context.framebuffer(context.renderbuffer(depth.size, 1, samples=depth.samples), depth)


def color_texture(framebuffer: moderngl.Framebuffer) -> moderngl.Texture:
    """The texture that a framebuffer draws into."""
    texture = framebuffer.color_attachments[0]
    assert isinstance(texture, moderngl.Texture)
    return texture
