"""The surface pass: lit and unlit meshes, sprites and particles."""

import moderngl

from engine.render.draw_list import Draw, DrawList
from engine.render.gpu import Gpu
from engine.render.materials import recipe_of
from engine.render.view_block import ViewBlock
from engine.visuals.quality import Quality

RELAY_UP_TO = 12_000
"""Vertices in a draw up to which shaders/relay.glsl pays on a software renderer."""


def draw_surfaces(gpu: Gpu, drawn: DrawList, draws: list[Draw], block: ViewBlock, quality: Quality) -> None:
    context = gpu.context
    lit, unlit = list(block.defines.items()), [("SUNS", 0), *block.only("LOG_DEPTH", "FOG", "BLOOM")]
    for draw in draws:
        (geometry, material, alpha, mirrored, billboard, *_), _, count = draw
        recipe, (mesh, own) = recipe_of(material), drawn.shape_of(gpu, draw.look)
        switches = (
            ("VERTEX_COLORS", geometry.colors is not None),
            ("RELAYED", gpu.software and count * len(geometry.positions) <= RELAY_UP_TO),
            ("BILLBOARD", billboard),
            (f"ALPHA_{alpha.upper()}", True),
        )
        defines = [
            *(unlit if material.unlit else lit),
            *recipe.defines,
            *own,
            *((name, 1) for name, on in switches if on),
        ]
        program = gpu.programs.named("surface", defines)
        program.set(recipe.uniforms | {"finish": (*recipe.finish, -1 if mirrored else 1)})
        recipe.bind_maps(gpu, quality.anisotropy)
        context.front_face = "cw" if mirrored else "ccw"
        (context.disable if material.double_sided else context.enable)(moderngl.CULL_FACE)
        drawn.render(mesh, program, draw)
    gpu.draw_calls += len(draws)
    context.disable(moderngl.CULL_FACE)
    context.clear_samplers(0, 5)
