"""Running a game's own passes."""

import moderngl

from engine.graphics.render.custom import RenderFrame, Stage
from engine.graphics.render.passes.depth import depth_texture
from engine.graphics.render.shot import CameraPass


def run_scene_passes(shot: CameraPass) -> None:
    _run([shot], "scene", shot.target.scene_without_glow, moderngl.BLEND | moderngl.DEPTH_TEST)


def run_post_passes(shots: list[CameraPass]) -> None:
    _run(shots, "post", shots[0].target.picture, moderngl.BLEND)


def _run(shots: list[CameraPass], stage: Stage, into: moderngl.Framebuffer, flags: int) -> None:
    """`into` is left bound, whatever they changed."""
    first = shots[0]

    def depth() -> moderngl.Texture:
        textures = [depth_texture(shot) for shot in shots if shot is first or not shot.is_overlay]
        first.gpu.state(into, flags, write_depth=True)
        return textures[0]

    first.gpu.state(into, flags, write_depth=True)
    for render_pass in (each for at, each in first.job.passes if at == stage):
        render_pass(RenderFrame(first.world, first.view, first.gpu, first.target, stage, depth))
        first.gpu.state(into, flags, write_depth=True)
