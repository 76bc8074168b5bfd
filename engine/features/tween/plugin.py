"""Installing tweens."""

from engine import App
from engine.plugin import declare, on_resource_reset

from .angles import TweenedAngles
from .tweens import Tweens, advance_tweens, end_resource_tweens


def install(app: App) -> None:
    declare(app.world, Tweens, TweenedAngles, component=False, in_scenes=False)
    on_resource_reset(app.world, end_resource_tweens)
    app.add_system(advance_tweens, "motion", while_any=[Tweens])
