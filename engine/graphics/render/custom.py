"""What a user's own render pass is given."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.ecs.files import PathLike
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.view import View

if TYPE_CHECKING:
    import moderngl

    from engine.graphics.render.gpu import Gpu
    from engine.graphics.render.target import Target

Stage: TypeAlias = Literal["scene", "post"]


@dataclass(frozen=True, eq=False)
class RenderFrame:
    """The frame being drawn. Its framebuffer is bound, and holds sRGB colours.

    At the "scene" stage, a pass runs for each camera, with the depth test on. At "post", it runs
    once, on the finished picture, under the HUD. Blending expects premultiplied alpha.
    """

    world: World
    view: View
    _gpu: "Gpu"
    _target: "Target"
    _stage: Stage
    _depth: Callable[[], "moderngl.Texture"]

    @property
    def depth(self) -> "moderngl.Texture":
        """The solid things' metres along the camera's forward, for each pixel; 1e30 where there is none."""
        return self._depth()

    @property
    def context(self) -> "moderngl.Context":
        """The moderngl context. Objects that Python drops are deleted after the frame."""
        return self._gpu.context

    def program(self, vertex: PathLike, fragment: PathLike) -> "moderngl.Program":
        """The program from two GLSL files: compiled once, and again when either is saved."""
        return self._gpu.programs.from_files(vertex, fragment).gl

    def post_process(self, fragment: PathLike, **uniforms: Any) -> None:
        """Redraw the picture through a fragment shader with `in vec2 uv` and `sampler2D picture`.

        It may declare `sampler2D depth` too, and a uniform may be a Texture or a picture's path.
        """
        from engine.graphics.render.programs import built_in

        require(self._stage == "post", 'post_process is for passes added with stage="post"')
        program = self._gpu.programs.from_files(built_in("fullscreen.vert"), fragment)
        images = {n: v for n, v in uniforms.items() if isinstance(v, Texture | str | os.PathLike)}
        textures = {
            name: self._gpu.texture(resolve_texture(each), srgb=False) for name, each in images.items()
        }
        textures |= {"depth": self.depth} if "depth" in program.uniforms.keys() - uniforms.keys() else {}
        self.context.copy_framebuffer(self._target.spare, self._target.picture)
        for unit, (name, texture) in enumerate(textures.items(), 1):
            texture.use(unit)
            uniforms[name] = unit
        self._target.spare.color_attachments[0].use(0)  # type: ignore[union-attr]
        self._target.picture.use()
        self.context.enable_only(self.context.NOTHING)
        program.cover(**uniforms)


RenderPass: TypeAlias = Callable[[RenderFrame], object]
