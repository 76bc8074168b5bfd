"""What a user's own render pass is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from engine.camera.view import View
from engine.core.files import PathLike
from engine.errors import require
from engine.transform.world import World

if TYPE_CHECKING:
    import moderngl

    from engine.render.gpu import Gpu
    from engine.render.target import Target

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

    @property
    def context(self) -> "moderngl.Context":
        """The moderngl context. Objects that Python drops are deleted after the frame."""
        return self._gpu.context

    def program(self, vertex: PathLike, fragment: PathLike) -> "moderngl.Program":
        """The program from two GLSL files: compiled once, and again when either is saved."""
        return self._gpu.programs.from_files(vertex, fragment).gl

    def post_process(self, fragment: PathLike, **uniforms: Any) -> None:
        """Redraw the picture through a fragment shader with `in vec2 uv` and `sampler2D picture`."""
        from engine.render.programs import built_in

        require(self._stage == "post", 'post_process is for passes added with stage="post"')
        self.context.copy_framebuffer(self._target.spare, self._target.picture)
        self._target.spare.color_attachments[0].use(0)  # type: ignore[union-attr]
        self._target.picture.use()
        self.context.enable_only(self.context.NOTHING)
        self._gpu.programs.from_files(built_in("fullscreen.vert"), fragment).cover(**uniforms)


RenderPass: TypeAlias = Callable[[RenderFrame], object]
