"""The passes that shade things: solid ones, decals on those, and what can be seen through."""

from collections.abc import Sequence

import moderngl
import numpy as np

from engine.ecs.world import World
from engine.graphics.render.passes.depth import depth_texture
from engine.graphics.render.programs import UNITS
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View

GL_DEPTH_CLAMP = 0x864F


def gather(shot: CameraPass) -> None:
    shot.batch.gather(shot.world, shot.request)
    shot.job.stats.drawn += shot.batch.list.drawn
    shot.job.stats.culled += shot.batch.list.culled


def is_in_view(world: World, entity: int, view: View) -> bool:
    """Whether any of a quad on the entity might be."""
    matrix, planes = world.drawn_matrix(entity), ViewBlock(view, 0.0).volume.planes
    depths = planes[:, :3] @ (matrix[3, :3] - view.position) + planes[:, 3]
    return bool(depths.min() > -np.linalg.norm(matrix[:2, :3]) / 2)


def draw_solids(shot: CameraPass) -> None:
    target, background = shot.target, shot.environment.background
    shot.send_block()
    if shot.is_overlay:
        target.clear_depth(shot.rect)
    else:
        target.clear(background if isinstance(background, tuple) else (0.0, 0.0, 0.0), shot.rect)
    target.scene.viewport = target.scene_without_glow.viewport = shot.rect
    shot.gpu.state(target.scene, moderngl.DEPTH_TEST, write_depth=True)
    _shade(shot, shot.batch.list.solid)


def draw_decals(shot: CameraPass) -> None:
    """The inside of each box is drawn, and each pixel finds from the depth what it is painting."""
    if shot.batch.list.decals:
        depth_texture(shot).use(UNITS["scene_depth"])
        shot.gpu.state(shot.target.scene, moderngl.BLEND, write_depth=False)
        shot.gpu.context.enable_direct(GL_DEPTH_CLAMP)
        _shade(shot, shot.batch.list.decals)
        shot.gpu.context.disable_direct(GL_DEPTH_CLAMP)


def draw_see_through(shot: CameraPass) -> None:
    shot.gpu.state(shot.target.scene, moderngl.DEPTH_TEST | moderngl.BLEND, write_depth=False)
    _shade(shot, shot.batch.list.see_through)


def _shade(shot: CameraPass, draws: Sequence[Draw]) -> None:
    unlit = [("SUNS", 0), *shot.block.only("LOG_DEPTH", "FOG", "BLOOM")]
    shot.batch.shade(draws, [*shot.block.defines.items()], unlit, shot.quality.anisotropy)
