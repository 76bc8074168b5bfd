"""Sprites, particles and decals: each is a picture on a simple shape."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.assets.loading import resolve_model, resolve_texture
from engine.assets.material import Material
from engine.ecs.base_world import column_table, internals
from engine.graphics.components.mesh import MAX_LODS, Decal, Sprite
from engine.graphics.components.particles import STYLE, particles_of
from engine.graphics.render.instances import GLOW, WINDOW
from engine.graphics.render.sources.culling import LINEAR, LODS, MATERIAL, MIRRORED, pack_particles, part_of
from engine.graphics.render.sources.draw_key import Draw, Look, soft_spot
from engine.graphics.render.sources.draws import Draws, list_of

_QUAD_SPHERE, _CUBE_SPHERE = (np.array([[0.0, 0.0, 0.0, radius, radius]]) for radius in (0.71, 0.87))


def _billboard(texture: Any, alpha: str) -> Look:
    material = Material(texture=texture or soft_spot(), unlit=True, wrap="clamp")
    return Look(resolve_model("quad").parts[0][0], material, alpha, billboard=True)


def draw_sprites(draws: Draws) -> None:
    own, table = list_of(draws), column_table(draws.world, Sprite)
    if draws.for_shadows or not table.count:
        return
    textures, alphas = table.pools["texture"].values, table.pools["alpha"].values
    columns, limits = (
        (np.zeros(table.end, np.int32), table["texture"], table["alpha"]),
        np.zeros((1 + len(alphas), MAX_LODS + 1)),
    )
    for key, run in own.visible(table, (table["visible"],) * 2, columns, _QUAD_SPHERE, limits):
        look, slots = (
            _billboard(textures[part_of(key, MATERIAL)], alphas[part_of(key, LODS)]),
            table.slots(own.rows[run]),
        )
        roll, sheet = table["roll"][slots], np.nan_to_num(table["sheet"][slots]).round().clip(1)
        if roll.any() or (sheet > 1).any():
            frame = np.floor(table["frame"][slots] + 1e-9) % sheet.prod(axis=1)
            cell = np.column_stack([frame % sheet[:, 0], frame // sheet[:, 0]])
            inset = (
                0.5
                / np.array(resolve_texture(look.material.texture or soft_spot()).pixels.shape[1::-1])
                * (sheet > 1)
            )
            own.extra[run, WINDOW : WINDOW + 4] = np.hstack([1 / sheet - 2 * inset, cell / sheet + inset])
            own.extra[run, GLOW + 3], look = roll, look._replace(uses=("WINDOWED",))
        own.add(Draw(look, run.start, len(slots)))


def draw_particles(draws: Draws) -> None:
    own, pool = list_of(draws), particles_of(draws.world)
    if draws.for_shadows or not pool or not own.request.sees(0):
        return
    styles, lag = pool.rows[:, STYLE].astype(np.int32), pool.dt * (1 - internals(draws.world).alpha)
    for number, style in enumerate(pool.styles):
        if len(chosen := np.flatnonzero(styles == number)):
            start = own.reserve(len(chosen))
            pack_particles(pool.rows, chosen, lag, own.request.volume.eye, LINEAR, own.placed[start:])
            own.add(Draw(_billboard(*style), start, len(chosen)))


def draw_decals(draws: Draws) -> None:
    own, table = list_of(draws), column_table(draws.world, Decal)
    if draws.for_shadows or not table.count or not own.request.sees(0):
        return
    textures, materials = table.pools["texture"].values, table.pools["material"].values
    columns, limits = (
        (np.zeros(table.end, np.int32), table["texture"], table["material"]),
        np.zeros((1 + len(materials), MAX_LODS + 1)),
    )
    for key, run in own.visible(table, (table["visible"],) * 2, columns, _CUBE_SPHERE, limits):
        material = materials[part_of(key, LODS)] or Material(roughness=1)
        texture = textures[part_of(key, MATERIAL)] or material.texture or soft_spot()
        material = replace(material, texture=texture, wrap="clamp", vertex_shader=None, double_sided=False)
        look = Look(resolve_model("cube").parts[0][0], material, "decal", bool(part_of(key, MIRRORED)))
        own.add(Draw(look, run.start, run.stop - run.start))
