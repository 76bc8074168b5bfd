"""Running the passes that a game adds with `App.add_render_pass`."""

import moderngl

from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import DrawState, Rect
from engine.graphics.render.custom import RenderFrame, Stage
from engine.graphics.render.passes.depth import depth_texture

IN_SCENE = DrawState(tests_depth=True, writes_depth=True, blends=True)
_ON_PICTURE = DrawState(writes_depth=True, blends=True)


def run_scene_passes(camera_pass: CameraPass) -> None:
    """Run those that draw into one camera's scene."""
    if camera_pass.job.passes:
        _run([camera_pass], "scene", camera_pass.target.scene_without_glow, camera_pass.rect, IN_SCENE)


def run_post_passes(camera_passes: list[CameraPass]) -> None:
    """Run those that work on the picture that these cameras have finished."""
    main = camera_passes[0]
    if main.job.passes:
        _run(camera_passes, "post", main.target.picture, main.target.whole, _ON_PICTURE)


def _run(
    camera_passes: list[CameraPass],
    stage: Stage,
    into: moderngl.Framebuffer,
    viewport: Rect,
    state: DrawState,
) -> None:
    """Run a stage's passes. They call OpenGL themselves, so the commands so far are run before each."""
    main, *others = camera_passes

    def hand_over() -> None:
        main.commands.draw_into(into, viewport, state)
        main.commands.run()

    def draw_depth() -> moderngl.Texture:
        texture = depth_texture(main)
        for other in others:
            if not other.is_overlay:
                depth_texture(other)  # fills its own viewport of the same texture
        hand_over()
        return texture

    for pass_stage, render_pass in main.job.passes:
        if pass_stage == stage:
            hand_over()
            render_pass(RenderFrame(main.world, main.view, main.gpu, main.target, stage, draw_depth))
