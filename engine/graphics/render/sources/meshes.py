"""Meshes, and the poses of those that have skins."""

from typing import TYPE_CHECKING

import numpy as np

from engine.ecs.base_world import column_table, internals
from engine.ecs.extensions import service
from engine.graphics.components.mesh import Mesh, ShaderValues
from engine.graphics.render.instances import FINISH, MARKS, TINT, VALUES
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.draw_keys import Looks
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.draws import Draws, list_of

if TYPE_CHECKING:
    from engine.features.animation.rig import Rig


def draw_meshes(draws: Draws) -> None:
    own, table, looks = list_of(draws), column_table(draws.world, Mesh), service(draws.world, Looks)
    if not table.count:
        return
    flags = table["visible"], table["shadows" if draws.for_shadows else "visible"]
    materials = (
        table["material"] if looks.materials is None else looks.materials[table["material"][: table.end]]
    )
    for key, run in own.visible(
        table, flags, (looks.models, materials, table["lods"]), looks.spheres, looks.limits, looks.displacing
    ):
        uses = {name for look in looks.of_mesh(key) for name in look.uses}
        if "VALUES" in uses:
            values = column_table(draws.world, ShaderValues)
            own.extra[run, VALUES : VALUES + 4] = values["values"][values.slots_of(own.rows[run])]
        if "VARIED" in uses:
            numbers = looks.numbers[table["material"][table.slots(own.rows[run])]]
            own.placed[run, TINT:] *= numbers[:, :4]
            own.extra[run, FINISH:MARKS] = numbers[:, 4:]
        if "POSED" in uses and (rig := looks.rig_of(key)):
            _pose(own, rig, run)
        for look in looks.of_mesh(key):
            own.add(Draw(look, run.start, run.stop - run.start))


def _pose(own: DrawList, rig: "Rig", run: slice) -> None:
    from engine.features.animation.batches import RigBatch
    from engine.features.animation.posing import pose

    rows = own.rows[run]
    posed = pose(own.world, RigBatch(rig, rows, rows), rig.body.bones, internals(own.world).alpha)
    bones = own.texels + np.arange(len(rows)) * (posed.rows.shape[1] // 4)
    own.extra[run, MARKS], own.extra[run, MARKS + 1] = bones, bones + 3 * posed.bones
    own.poses.append(posed.rows)
    own.texels += posed.rows.size // 4
