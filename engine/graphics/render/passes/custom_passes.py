"""Running the passes that a game adds with `App.add_render_pass`."""

import moderngl

from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.custom import RenderFrame, Stage
from engine.graphics.render.passes.depth import depth_texture


def run_scene_passes(camera_pass: CameraPass) -> None:
    """Run those that draw into one camera's scene."""
    _run([camera_pass], "scene", camera_pass.target.scene_without_glow, moderngl.BLEND | moderngl.DEPTH_TEST)


def run_post_passes(camera_passes: list[CameraPass]) -> None:
    """Run those that work on the picture that these cameras have finished."""
    _run(camera_passes, "post", camera_passes[0].target.picture, moderngl.BLEND)


def _run(camera_passes: list[CameraPass], stage: Stage, into: moderngl.Framebuffer, flags: int) -> None:
    """Run a stage's passes. Whatever they change, `into` is left bound with `flags` for what follows."""
    main, *others = camera_passes

    def restore_state() -> None:
        main.gpu.state(into, flags, write_depth=True)

    def draw_depth() -> moderngl.Texture:
        texture = depth_texture(main)
        for other in others:
            if not other.is_overlay:
                depth_texture(other)  # fills its own viewport of the same texture
        restore_state()
        return texture

    restore_state()
    for pass_stage, render_pass in main.job.passes:
        if pass_stage == stage:
            render_pass(RenderFrame(main.world, main.view, main.gpu, main.target, stage, draw_depth))
            restore_state()
