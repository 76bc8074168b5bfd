"""The surface pass: lit and unlit meshes, sprites and particles."""

import moderngl

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_model
from engine.render.draw_list import Draw
from engine.render.gpu import Gpu
from engine.render.materials import recipe_of
from engine.render.view_block import ViewBlock
from engine.visuals.quality import Quality

WELD_FROM = 64
"""Instances of a flat-shaded mesh at which it pays to share its corners and find normals per pixel."""
RELAY_UP_TO = 12_000
"""Vertices in a draw up to which shaders/relay.glsl pays on a software renderer."""
_CUBE = resolve_model("cube").parts[0][0]
_NEAR_FACES = Geometry(_CUBE.positions, _CUBE.indices[_CUBE.normals[_CUBE.indices[:, 0]].sum(axis=1) > 0])
"""A crowd of cubes needs only the three faces that can be seen: see shaders/instance.glsl."""


def draw_surfaces(gpu: Gpu, draws: list[Draw], block: ViewBlock, quality: Quality) -> None:
    context = gpu.context
    lit, unlit = list(block.defines.items()), [("SUNS", 0), *block.only("LOG_DEPTH", "FOG", "BLOOM")]
    for (geometry, material, alpha, mirrored, billboard), start, count in draws:
        recipe = recipe_of(material)
        colored = geometry.colors is not None
        welded = (
            count >= WELD_FROM
            and not (recipe.needs_vertices or colored or block.parallel)
            and geometry._is_flat
        )
        halved = welded and geometry is _CUBE and alpha == "opaque" and not material.double_sided
        switches = (
            ("NEAR_FACES", halved),
            ("FACETED", welded),
            ("VERTEX_COLORS", colored),
            ("RELAYED", gpu.software and count * len(geometry.positions) <= RELAY_UP_TO),
            ("BILLBOARD", billboard),
            (f"ALPHA_{alpha.upper()}", True),
        )
        defines = [
            *(unlit if material.unlit else lit),
            *recipe.defines,
            *((name, 1) for name, on in switches if on),
        ]
        program = gpu.programs.named("surface", defines)
        program.set(recipe.uniforms | {"finish": (*recipe.finish, -1 if mirrored else 1)})
        recipe.bind_maps(gpu, quality.anisotropy)
        context.front_face = "cw" if mirrored else "ccw"
        (context.disable if material.double_sided or halved else context.enable)(moderngl.CULL_FACE)
        gpu.mesh(_NEAR_FACES if halved else geometry, welded).draw(program, gpu.instances, start, count)
    gpu.draw_calls += len(draws)
    context.disable(moderngl.CULL_FACE)
    context.clear_samplers(0, 5)
