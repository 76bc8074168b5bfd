"""Installing sound."""

from typing import TYPE_CHECKING

from engine import App, World
from engine.plugin import AppHooks, add_hooks, declare, effects, service

from .sound import Audio, Listener, OneShotQueue, Sound
from .starts import SoundStarts

if TYPE_CHECKING:
    from engine.plugin import SoundOutput

    from .mixer import Mixer


def install(app: App) -> None:
    """Declare the components of sound, and have the App play them."""
    world = app.world
    declare(world, Sound, Listener, cosmetic=True)
    declare(world, Audio, component=False)
    effects(world).protect(lambda: world.resource(Audio), "music", "fade", shared_as="Audio")
    effects(world).protect(lambda: world.resource(Audio), "volumes")
    starts = SoundStarts(world)
    effects(world).add_hooks(starts)
    add_hooks(app, AudioHooks(world, starts))


class AudioHooks(AppHooks):
    """Gives each output a mixer once there is first something to hear, and no device opens before that."""

    def __init__(self, world: World, starts: SoundStarts) -> None:
        self._world = world
        self._starts = starts
        self._mixers: dict[SoundOutput, Mixer] = {}

    def on_start(self, *, has_player: bool) -> None:
        """Load the decoder and the kernels now, so that the first sound has only the device to wait for."""
        if has_player:
            from .mixer import preload

            preload()

    def mix_sound(self, output: "SoundOutput", seconds: float) -> None:
        if output not in self._mixers:
            if not self._has_sound():
                return
            from .mixer import Mixer

            self._mixers[output] = Mixer(self._world, output, self._starts)
        self._mixers[output].update(seconds, paused=self._world.resource(App).clock.paused)

    def volumes(self) -> dict[str, float]:
        return self._world.resource(Audio).volumes

    def _has_sound(self) -> bool:
        world = self._world
        return bool(world.count(Sound) or world.resource(Audio).music or service(world, OneShotQueue))
