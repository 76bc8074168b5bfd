"""The passes that shade things: first solid ones, then the decals on those, then what can be seen through."""

from collections.abc import Sequence

import moderngl
import numpy as np

from engine.ecs.world import World
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.gpu import GL_DEPTH_CLAMP
from engine.graphics.render.passes.depth import depth_texture
from engine.graphics.render.programs import UNITS, Defines
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.target import BLACK
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View


def gather(camera_pass: CameraPass) -> None:
    """Ask the sources of draws for what the camera sees."""
    batch = camera_pass.batch
    batch.gather(camera_pass.world, camera_pass.request)
    camera_pass.job.stats.drawn += batch.draw_list.drawn
    camera_pass.job.stats.culled += batch.draw_list.culled


def is_quad_in_view(world: World, entity: int, view: View) -> bool:
    """Whether any of a unit quad on the entity might be seen, judged by the sphere around it."""
    matrix = world.drawn_matrix(entity)
    planes = ViewBlock(view, time=0.0).volume.planes
    distances_inside = planes[:, :3] @ (matrix[3, :3] - view.position) + planes[:, 3]
    radius = np.linalg.norm(matrix[:2, :3]) / 2
    return bool(distances_inside.min() > -radius)


def draw_solids(camera_pass: CameraPass) -> None:
    """Clear the viewport, and draw what is opaque or masked. The block is complete by now."""
    target = camera_pass.target
    rect = camera_pass.rect
    background = camera_pass.environment.background
    camera_pass.upload_block()
    if camera_pass.is_overlay:
        target.clear_depth(rect)
    else:
        target.clear(background if isinstance(background, tuple) else BLACK, rect)
    target.scene.viewport = rect
    target.scene_without_glow.viewport = rect
    camera_pass.gpu.state(target.scene, moderngl.DEPTH_TEST, write_depth=True)
    _shade(camera_pass, camera_pass.batch.draw_list.solid)


def draw_decals(camera_pass: CameraPass) -> None:
    """Draw the inside of each decal's box. Each pixel finds from the scene's depth what it is painting."""
    decals = camera_pass.batch.draw_list.decals
    if not decals:
        return
    gpu = camera_pass.gpu
    depth_texture(camera_pass).use(UNITS["scene_depth"])
    gpu.state(camera_pass.target.scene, moderngl.BLEND, write_depth=False)
    gpu.context.enable_direct(GL_DEPTH_CLAMP)  # so that the far plane doesn't cut a box
    _shade(camera_pass, decals)
    gpu.context.disable_direct(GL_DEPTH_CLAMP)


def draw_see_through(camera_pass: CameraPass) -> None:
    """Draw what is blended, from far to near, and then what is additive."""
    camera_pass.gpu.state(camera_pass.target.scene, moderngl.DEPTH_TEST | moderngl.BLEND, write_depth=False)
    _shade(camera_pass, camera_pass.batch.draw_list.see_through)


def _shade(camera_pass: CameraPass, draws: Sequence[Draw]) -> None:
    block = camera_pass.block
    lit: Defines = [*block.defines.items()]
    unlit: Defines = [("SUNS", 0), *block.defines_among("LOG_DEPTH", "FOG", "BLOOM")]
    camera_pass.batch.shade(draws, lit, unlit, camera_pass.quality.anisotropy)
