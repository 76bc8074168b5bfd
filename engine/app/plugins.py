"""The plugins that every App has. Within a phase, their systems run in this order."""

from collections.abc import Callable

from engine.animation import plugin as animation
from engine.assets import plugin as assets
from engine.audio import plugin as audio
from engine.camera import plugin as camera
from engine.compiled import random
from engine.controllers import plugin as controllers
from engine.core.schedule import run_esper_processors
from engine.core.transient import Transient
from engine.flow import plugin as flow
from engine.input import plugin as input_
from engine.motion import plugin as motion
from engine.navigation import plugin as navigation
from engine.physics import plugin as physics
from engine.plugin import Host, declare
from engine.render import plugin as render
from engine.replay.saves.trimming import GameLoaded
from engine.scene import origins as scene
from engine.terrain import plugin as terrain
from engine.transform import plugin as transform
from engine.visuals import plugin as visuals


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
