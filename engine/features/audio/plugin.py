"""Installing sound. The window's loop plays it."""

from engine import App
from engine.ecs.base_world import internals
from engine.features.audio.sound import Audio, Listener, Sound
from engine.plugin import declare


def install(app: App) -> None:
    declare(app.world, Sound, Listener)
    declare(app.world, Audio, component=False)
    internals(app.world).effects.protect(lambda: app.world.resource(Audio), "music", "volumes", "fade")
