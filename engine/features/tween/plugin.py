"""Installing tweens."""

from engine import App
from engine.plugin import add_movers, declare, on_resource_reset

from .angles import TweenedAngles
from .tweens import Tweens, advance_tweens, end_resource_tweens, moved_by_tweens


def install(app: App) -> None:
    declare(app.world, Tweens, TweenedAngles, component=False, in_scenes=False)
    on_resource_reset(app.world, end_resource_tweens)
    add_movers(app.world, moved_by_tweens)
    app.add_system(advance_tweens, "motion", while_any=[Tweens])
