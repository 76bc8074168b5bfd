"""RenderFrame, which a game's own render pass is given. Importing this doesn't import moderngl."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.ecs.files import PathLike
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.view import View

if TYPE_CHECKING:
    import moderngl

    from engine.graphics.render.gpu import Gpu
    from engine.graphics.render.target import RenderTarget

Stage: TypeAlias = Literal["scene", "post"]


@dataclass(frozen=True, eq=False)
class RenderFrame:
    """The frame being drawn. Its framebuffer is bound, and holds sRGB colours.

    At the "scene" stage, a pass runs for each camera, with the depth test on. At "post", it runs
    once, on the finished picture, under the HUD. Blending expects premultiplied alpha.
    """

    world: World
    """The world that is being drawn."""
    view: View
    """The view of the camera that is being drawn, or at the "post" stage that of the main camera."""
    _gpu: "Gpu"
    _target: "RenderTarget"
    _stage: Stage
    _draw_depth: Callable[[], "moderngl.Texture"]

    @property
    def depth(self) -> "moderngl.Texture":
        """The depth of each pixel's solid thing, in metres along the camera's forward, or else 1e30."""
        return self._draw_depth()

    @property
    def context(self) -> "moderngl.Context":
        """The moderngl context. Objects that Python drops are deleted after the frame."""
        return self._gpu.context

    def program(self, vertex: PathLike, fragment: PathLike) -> "moderngl.Program":
        """The program from two GLSL files: compiled once, and again when either is saved."""
        return self._gpu.programs.from_files(vertex, fragment).gl

    def post_process(self, fragment: PathLike, **uniforms: object) -> None:
        """Redraw the picture through a fragment shader with `in vec2 uv` and `sampler2D picture`.

        It may declare `sampler2D depth` too, and a uniform may be a Texture or a picture's path.
        """
        from engine.graphics.render.commands import REPLACING
        from engine.graphics.render.shader_files import SHADERS
        from engine.graphics.render.target import color_texture

        require(self._stage == "post", 'post_process is for passes added with stage="post"')
        program = self._gpu.programs.from_files(SHADERS / "fullscreen.vert", fragment)
        textures = self._upload_images(uniforms)
        if "depth" in program.uniforms and "depth" not in uniforms:
            textures["depth"] = self.depth

        # A shader can't read the texture that it draws into, so it reads a copy, on unit 0.
        commands = self._gpu.commands
        commands.draw_into(self._target.picture, self._target.whole, REPLACING)
        commands.copy(self._target.picture, into=self._target.spare)
        commands.bind_texture(0, color_texture(self._target.spare))
        for unit, (name, texture) in enumerate(textures.items(), start=1):
            commands.bind_texture(unit, texture)
            uniforms[name] = unit
        commands.set_uniforms(program, uniforms)
        commands.draw_fullscreen(program, counted=False)
        commands.run()

    def _upload_images(self, uniforms: dict[str, object]) -> dict[str, "moderngl.Texture"]:
        """The GPU's copy of each uniform that is a Texture or a path."""
        textures = {}
        for name, value in uniforms.items():
            if isinstance(value, Texture | str | os.PathLike):
                textures[name] = self._gpu.texture(resolve_texture(value), srgb=False)
        return textures


RenderPass: TypeAlias = Callable[[RenderFrame], object]
