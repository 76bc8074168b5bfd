"""The passes that shade things: first solid ones, then the decals on those, then what can be seen through."""

from collections.abc import Sequence

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.graphics.components.cutaway import Cutaway
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import SOLID, DrawState
from engine.graphics.render.draw_calls import DrawStyle
from engine.graphics.render.passes.depth import depth_and_layer_texture, depth_texture
from engine.graphics.render.passes.shadows import refit_cascades
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.volumes import CAMERA
from engine.graphics.render.target import BLACK
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View

_PAINTING = DrawState(blends=True, clamps_depth=True)
"""For decals. The clamp keeps the far plane from cutting their boxes."""
_SEE_THROUGH = DrawState(tests_depth=True, blends=True)


def gather(camera_pass: CameraPass) -> None:
    """Ask the sources of draws for what the camera, its cascades and its lamps see."""
    batch = camera_pass.batch
    batch.gather(camera_pass.world, camera_pass.volumes)
    if camera_pass.block.is_orthographic and refit_cascades(camera_pass):
        batch.gather(camera_pass.world, camera_pass.volumes)
    camera_pass.job.stats.drawn += batch.draw_list.drawn
    camera_pass.job.stats.culled += batch.draw_list.culled
    cutaways = internals(camera_pass.world).store.tables.get(Cutaway)
    if cutaways is not None and cutaways.count:
        from engine.graphics.render.passes.cutaway import set_cutaway

        set_cutaway(camera_pass)


def send_block(camera_pass: CameraPass) -> None:
    """The ViewBlock is complete by now, and nothing has been drawn with it."""
    camera_pass.commands.fill_buffer(camera_pass.kept.block_buffer, camera_pass.block.array)
    camera_pass.bind_block()


def is_quad_in_view(world: World, entity: int, view: View) -> bool:
    """Whether any of a unit quad on the entity might be seen, judged by the sphere around it."""
    matrix = world.drawn_matrix(entity)
    planes = ViewBlock(view, time=0.0).volumes.records["planes"][CAMERA]
    distances_inside = planes[:, :3] @ (matrix[3, :3] - view.position) + planes[:, 3]
    radius = np.linalg.norm(matrix[:2, :3]) / 2
    return bool(distances_inside.min() > -radius)


def draw_solids(camera_pass: CameraPass) -> None:
    """Clear the viewport, and draw what is opaque or masked."""
    target = camera_pass.target
    background = camera_pass.environment.background
    if camera_pass.is_overlay:
        target.clear_depth(camera_pass.commands, camera_pass.rect)
    else:
        color = background if isinstance(background, tuple) else BLACK
        target.clear(camera_pass.commands, color, camera_pass.rect)
    _shade(camera_pass, camera_pass.batch.draw_list.solid, SOLID)


def draw_decals(camera_pass: CameraPass) -> None:
    """Draw the inside of each decal's box. Each pixel finds from the scene's depth what it is painting."""
    decals = camera_pass.batch.draw_list.decals
    if decals:
        needs_layers = any("LAYERED" in draw.key.defines for draw in decals)
        depths = depth_and_layer_texture(camera_pass) if needs_layers else depth_texture(camera_pass)
        camera_pass.commands.bind_texture(UNITS["scene_depth"], depths)
        _shade(camera_pass, decals, _PAINTING)


def draw_see_through(camera_pass: CameraPass) -> None:
    """Draw what is blended, from far to near, and then what is additive."""
    draws = camera_pass.batch.draw_list.see_through
    if draws:
        _shade(camera_pass, draws, _SEE_THROUGH)


def _shade(camera_pass: CameraPass, draws: Sequence[Draw], state: DrawState) -> None:
    camera_pass.commands.draw_into(camera_pass.target.scene, camera_pass.rect, state)
    style = DrawStyle("surface", tuple(camera_pass.block.defines.items()), camera_pass.quality.anisotropy)
    camera_pass.batch.draw(draws, style)
