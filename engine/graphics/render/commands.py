"""The command list, in which the passes write down what a frame does.

Nothing happens until the list is run, at the end of the frame. So an array that a command is given must stay
as it is until then. The list knows the state that its commands will leave, and drops those that would change
nothing.

No command waits for the GPU. A buffer gets fresh storage whenever it is filled. A texture can't, so one that
is written in frame after frame must be one of several that take turns, as in a TextureRing.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import moderngl

from engine.graphics.render.executor import Command, execute
from engine.graphics.render.programs import PackedUniforms, ShaderProgram
from engine.maths.vec import Array

Rect: TypeAlias = tuple[int, int, int, int]
"""Left, bottom, width and height, in pixels."""
AnyTexture: TypeAlias = moderngl.Texture | moderngl.TextureArray | moderngl.TextureCube

ALL_MIPMAPS = 1000
TRANSPARENT = (0.0, 0.0, 0.0, 0.0)
_VEC4_BYTES = 16
_NO_BIAS = (0.0, 0.0)
# moderngl has no names for these.
_GL_DEPTH_CLAMP = 0x864F
_GL_CLIP_DISTANCES = (0x3000, 0x3001, 0x3002, 0x3003)


class DrawState(NamedTuple):
    """How a pass's draws meet what is already in the framebuffer."""

    tests_depth: bool = False
    writes_depth: bool = False
    blends: bool = False
    """Blending expects premultiplied alpha."""
    clamps_depth: bool = False
    """Whether what lies past the near or the far plane is flattened onto it, and not cut off."""
    clips_to_tiles: bool = False
    """Whether the vertex shader writes four clip distances."""
    depth_bias: tuple[float, float] = _NO_BIAS
    """For glPolygonOffset: the factor of a triangle's slope, and the constant steps."""


REPLACING = DrawState()
BLENDING = DrawState(blends=True)
SOLID = DrawState(tests_depth=True, writes_depth=True)


class CommandList:
    """The commands for one context that have yet to be run."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._commands: list[Command] = []
        self.draw_calls = 0
        """The count of draws since it was last set to 0."""
        self._state = REPLACING
        self._samplers: dict[int, moderngl.Sampler] = {}
        self._forget_state()

    def run(self) -> None:
        """Execute the commands and empty the list. Other code may then use OpenGL as it likes."""
        for unit, sampler in self._samplers.items():
            self._commands.append(("unbind_sampler", unit, sampler))
        self._samplers = {}
        self._set_rare_state(REPLACING)
        commands = self._commands
        self._commands = []
        self._forget_state()
        execute(self._context, commands)

    def _forget_state(self) -> None:
        """Samplers and the rarer parts of a DrawState are taken to be off, and nothing else is known."""
        self._target: tuple[moderngl.Framebuffer, Rect, bool] | None = None
        self._pass_flags = moderngl.NOTHING
        self._flags: int | None = None
        self._front_face: str | None = None
        self._block: moderngl.Buffer | None = None
        self._textures: dict[int, AnyTexture] = {}

    # Framebuffers and state

    def draw_into(self, framebuffer: moderngl.Framebuffer, viewport: Rect, state: DrawState) -> None:
        """Choose where and how the next draws go. Both sides of triangles show, until `set_faces`."""
        if self._target is None:
            self._commands.append(("set_functions",))
        target = framebuffer, viewport, state.writes_depth
        if target != self._target:
            self._target = target
            self._commands.append(("use_framebuffer", *target))
        self._pass_flags = moderngl.NOTHING
        if state.tests_depth:
            self._pass_flags |= moderngl.DEPTH_TEST
        if state.blends:
            self._pass_flags |= moderngl.BLEND
        self.set_faces(culls_backs=False, front_face="ccw")
        self._set_rare_state(state)

    def _set_rare_state(self, state: DrawState) -> None:
        before = self._state
        self._state = state
        if state.clamps_depth != before.clamps_depth:
            self._commands.append(("enable" if state.clamps_depth else "disable", _GL_DEPTH_CLAMP))
        if state.clips_to_tiles != before.clips_to_tiles:
            operation = "enable" if state.clips_to_tiles else "disable"
            self._commands += [(operation, capability) for capability in _GL_CLIP_DISTANCES]
        if state.depth_bias != before.depth_bias:
            self._commands.append(("set_depth_bias", state.depth_bias))

    def set_faces(self, culls_backs: bool, front_face: str) -> None:
        """`front_face` is the winding of a triangle's front: "ccw" or "cw"."""
        flags = self._pass_flags | moderngl.CULL_FACE if culls_backs else self._pass_flags
        if flags != self._flags:
            self._flags = flags
            self._commands.append(("enable_only", flags))
        if front_face != self._front_face:
            self._front_face = front_face
            self._commands.append(("set_front_face", front_face))

    def set_scissor(self, framebuffer: moderngl.Framebuffer, rect: Rect) -> None:
        """From now on, nothing is drawn into that framebuffer outside the rect."""
        self._commands.append(("set_scissor", framebuffer, rect))

    def clear(self, color: tuple[float, float, float, float], rect: Rect | None = None) -> None:
        """Fill the framebuffer of `draw_into`, or a part. Its depth is cleared if the state writes that."""
        assert self._target
        self._commands.append(("clear", self._target[0], color, rect))

    def copy(self, source: moderngl.Framebuffer, into: moderngl.Framebuffer) -> None:
        """Copy a framebuffer to another of its size, averaging each pixel's samples."""
        self._commands.append(("copy", source, into))

    # Uploads

    def fill_buffer(self, buffer: moderngl.Buffer, data: Array, offset: int = 0) -> None:
        """Give a buffer new storage, with a contiguous array `offset` bytes in. Past draws keep the old."""
        self._commands.append(("fill_buffer", buffer, offset + data.nbytes or _VEC4_BYTES, data, offset))

    def write_texture(
        self, texture: moderngl.Texture, data: Array, rect: Rect | None = None, level: int = 0
    ) -> None:
        """Write a contiguous array into a texture that no recent draw has read."""
        self._commands.append(("write_texture", texture, data, rect, level))
        self._note_upload()

    def build_mipmaps(self, texture: moderngl.Texture, last_level: int = ALL_MIPMAPS) -> None:
        self._commands.append(("build_mipmaps", texture, last_level))
        self._note_upload()

    def _note_upload(self) -> None:
        """moderngl uploads through the last texture unit, so what was bound there is bound again."""
        unit = self._context.default_texture_unit
        if unit in self._textures:
            self._commands.append(("bind_texture", unit, self._textures[unit]))

    # Bindings

    def bind_texture(self, unit: int, texture: AnyTexture, sampler: moderngl.Sampler | None = None) -> None:
        """With no sampler, the texture's own filtering and wrapping apply."""
        if unit not in self._textures or self._textures[unit] is not texture:
            self._textures[unit] = texture
            self._commands.append(("bind_texture", unit, texture))
        if sampler is None:
            if unit in self._samplers:
                self._commands.append(("unbind_sampler", unit, self._samplers.pop(unit)))
        elif unit not in self._samplers or self._samplers[unit] is not sampler:
            self._samplers[unit] = sampler
            self._commands.append(("bind_sampler", unit, sampler))

    def bind_block(self, buffer: moderngl.Buffer) -> None:
        """Choose the buffer of the shaders' uniform block."""
        if buffer is not self._block:
            self._block = buffer
            self._commands.append(("bind_block", buffer))

    def set_uniforms(self, program: ShaderProgram, values: Mapping[str, object]) -> None:
        """Set uniforms by name. Those that the program lacks are ignored."""
        self.set_packed_uniforms(program, program.packed(values))

    def set_packed_uniforms(self, program: ShaderProgram, uniforms: PackedUniforms) -> None:
        """As `set_uniforms`, for values that were packed once and kept."""
        written = program.written
        for uniform, data in uniforms:
            if written[uniform] != data:
                written[uniform] = data
                self._commands.append(("set_uniform", uniform, data))

    def point_inputs(
        self,
        vertex_array: moderngl.VertexArray,
        locations: Sequence[int],
        buffer: moderngl.Buffer,
        first: int,
    ) -> None:
        """Have instances read rows of vec4s, one for each location, from row `first` of a buffer on.

        OpenGL 3.3 can't start a draw at an instance other than 0. The vertex array remembers this.
        """
        stride = _VEC4_BYTES * len(locations)
        self._commands += [
            ("point_input", vertex_array, location, buffer, first * stride + index * _VEC4_BYTES, stride)
            for index, location in enumerate(locations)
        ]

    # Draws

    def draw(
        self,
        vertex_array: moderngl.VertexArray,
        vertices: int,
        instances: int,
        mode: int = moderngl.TRIANGLES,
    ) -> None:
        """Draw with the vertex array's program."""
        self._commands.append(("draw", vertex_array, mode, vertices, instances))
        self.draw_calls += 1

    def draw_fullscreen(self, program: ShaderProgram, *, counted: bool = True) -> None:
        """Draw one triangle over the viewport. The vertex shader makes its corners from gl_VertexID."""
        self._commands.append(("draw", program.no_vertices, moderngl.TRIANGLES, 3, 1))
        if counted:
            self.draw_calls += 1
