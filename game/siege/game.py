"""Putting `siege` together."""

from dataclasses import dataclass

from engine import (
    AmbientLight,
    App,
    DirectionalLight,
    Environment,
    Sky,
    Theme,
    Transform,
    World,
    play_sound,
    tween,
)
from game import ASSETS
from game.siege import attackers, hud, keep, waves, weapons
from game.siege.state import FILES, OPENING_TICKS, Arms, Gate, Hinge, Night, Plan, Ward

PLAYING = ("", "playing")
"""The states in which the night goes on. A level that is played from the editor has no state."""


@dataclass
class Curtain:
    """An event: it is time for the last screen."""


def begin(world: World) -> None:
    """Start a new night."""
    world.resource(App).load_scene(FILES / "keep.toml", replace=True)
    world.add_resource(Arms())
    world.add_resource(Night(news_until=world.tick + OPENING_TICKS))
    beacon = world.get(world.find("beacon"), Transform)
    world.add_resource(Plan(tuple(beacon.position)))


def dawn(world: World) -> None:
    """The player has won, so the moon becomes the sun."""
    moon = world.find("moon")
    world.resource(Environment).background = Sky("#4a78c8", "#ffc890", "#a88868")
    tween(world, moon, DirectionalLight, color="#ffd8a8", intensity=1.4, seconds=3)
    tween(world, moon, AmbientLight, color="#ffe0d0", intensity=0.5, seconds=3)
    play_sound(world, ASSETS / "flight/win.wav")
    world.emit(Curtain(), after=3.5)


def draw_the_curtain(world: World, dt: float) -> None:
    if world.events(Curtain):
        world.state = "over"


def plugin(app: App) -> None:
    """The rules, without the level, which is how the editor takes them."""
    app.world.register(Ward, Gate, Hinge)
    for resource in (Arms(), Night(), Plan()):
        app.world.add_resource(resource)

    app.add_system(waves.run_the_night, when=PLAYING)
    app.add_system(weapons.use_arms, when=PLAYING)
    app.add_system(weapons.strike_scenery)
    for rule in (weapons.fly, weapons.burn_out, *attackers.RULES):
        app.each(rule)
    app.add_system(weapons.show_blows)
    app.add_system(keep.work_gates)
    app.add_system(keep.keep_watch, when=PLAYING)
    app.add_system(draw_the_curtain)
    app.add_system(hud.show_hud, "frame")

    app.on_enter("playing", begin)
    app.on_enter("won", dawn)
    app.on_enter("lost", lambda world: world.emit(Curtain(), after=1.5))

    app.screen(hud.ending, pauses=True, during="over")
    app.screens.theme = Theme(move_sound=ASSETS / "move.wav", press_sound=ASSETS / "press.wav")
    app.screens.add_pause()
    app.screens.add_settings()
    app.screens.add_saves(summary=lambda world: f"Wave {max(world.resource(Night).wave, 1)}")


def setup(app: App) -> None:
    """A whole game: hold a torch-lit keep against waves that grow to a thousand."""
    app.add_plugin(plugin)
    app.screens.add_title("Siege", "Keep the beacon alight until dawn")
    app.world.state = "playing"
    app.step(0)
