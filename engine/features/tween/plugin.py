"""Installing tweens."""

from engine import App
from engine.features.tween.angles import TweenedAngles
from engine.features.tween.tweens import Tweens, advance_tweens, end_tweens
from engine.plugin import declare, on_resource_reset


def install(app: App) -> None:
    declare(app.world, Tweens, TweenedAngles, component=False, in_scenes=False)
    on_resource_reset(app.world, end_tweens)
    app.add_system(advance_tweens, "motion")
