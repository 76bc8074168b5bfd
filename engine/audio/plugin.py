"""Installing sound. The window's loop plays it."""

from engine.audio.sound import Audio, Listener, Sound
from engine.core.world import internals
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, Sound, Listener)
    declare(app.world, Audio, component=False)
    internals(app.world).effects.protect(lambda: app.world.resource(Audio), "music", "volumes", "fade")
