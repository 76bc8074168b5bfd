"""Running a list of commands. This is the only place that draws, binds, sets state, clears or refills.

A command is a tuple: an operation's name, and then its arguments, which are GPU objects, numbers and arrays.
`execute` shows them all. Objects are made elsewhere, with their first contents, before the list runs.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import moderngl

Command: TypeAlias = tuple[Any, ...]


def execute(context: moderngl.Context, commands: Sequence[Command]) -> None:
    """Make the OpenGL calls, in order. The commonest operations come first."""
    for command in commands:
        match command:
            case ("draw", vertex_array, mode, vertices, instances):
                vertex_array.render(mode, vertices, 0, instances)
            case ("set_uniform", uniform, data):
                uniform.write(data)
            case ("bind_texture", unit, texture):
                texture.use(unit)
            case ("bind_sampler", unit, sampler):
                sampler.use(unit)
            case ("unbind_sampler", unit, sampler):
                sampler.clear(unit)
            case ("enable_only", flags):
                context.enable_only(flags)
            case ("enable", capability):
                context.enable_direct(capability)
            case ("disable", capability):
                context.disable_direct(capability)
            case ("use_framebuffer", framebuffer, viewport, writes_depth):
                framebuffer.viewport = viewport
                framebuffer.depth_mask = writes_depth
                framebuffer.use()
            case ("fill_buffer", buffer, size, data, offset):
                buffer.orphan(size)
                buffer.write(data, offset)
            case ("bind_block", buffer):
                buffer.bind_to_uniform_block(0)
            case ("clear", framebuffer, color, rect):
                framebuffer.clear(*color, viewport=rect)
            case ("set_front_face", winding):
                context.front_face = winding
            case ("set_depth_bias", bias):
                context.polygon_offset = bias
            case ("point_input", vertex_array, location, buffer, offset, stride):
                vertex_array.bind(location, "f", buffer, "4f", offset, stride, divisor=1)
            case ("write_texture", texture, data, rect, level):
                texture.write(data, rect, level)
            case ("build_mipmaps", texture, last_level):
                texture.build_mipmaps(0, last_level)
            case ("copy", source, into):
                context.copy_framebuffer(into, source)
            case ("set_scissor", framebuffer, rect):
                framebuffer.scissor = rect
            case ("set_functions",):
                context.depth_func = "<="
                context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA  # for premultiplied alpha
            case _:
                raise ValueError(f"there is no command {command[0]!r} with {len(command) - 1} arguments")
