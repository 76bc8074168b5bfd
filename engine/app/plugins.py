"""The plugins that every App has. Within a phase, their systems run in this order."""

from collections.abc import Callable

from engine.assets import plugin as assets
from engine.ecs.each import random
from engine.ecs.hierarchy import plugin as transform
from engine.ecs.input import plugin as input_
from engine.ecs.schedule import run_esper_processors
from engine.ecs.transient import Transient
from engine.features.animation import plugin as animation
from engine.features.audio import plugin as audio
from engine.features.camera import plugin as camera
from engine.features.controllers import plugin as controllers
from engine.features.movement import plugin as motion
from engine.features.navigation import plugin as navigation
from engine.features.physics import plugin as physics
from engine.features.states import plugin as flow
from engine.features.terrain import plugin as terrain
from engine.graphics.components import plugin as visuals
from engine.graphics.render import plugin as render
from engine.persistence.saves.transient import GameLoaded
from engine.persistence.scenes import origins as scene
from engine.plugin import Host, declare


def _install_core(app: Host) -> None:
    declare(app.world, Transient)
    declare(app.world, GameLoaded, component=False, in_checksum=False)
    app.add_system(run_esper_processors)


STANDARD_PLUGINS: tuple[Callable[[Host], None], ...] = (
    _install_core,
    *(
        each.install
        for each in (
            random,
            flow,
            scene,
            transform,
            input_,
            assets,
            motion,
            controllers,
            navigation,
            animation,
            terrain,
            physics,
            camera,
            visuals,
            audio,
            render,
        )
    ),
)
