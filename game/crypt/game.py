"""Putting `crypt` together."""

from engine import App, Theme, World, tr
from game import ASSETS
from game.crypt import FILES, combat, dialogue, effects, foes, hero, hud, items, layout, story, things

THEME = Theme(
    panel="#18121cf0",
    widget="#382c3c",
    radius=4,
    move_sound=ASSETS / "move.wav",
    press_sound=ASSETS / "press.wav",
)
RULES = (
    hero.control_hero,
    things.use_things,
    items.rearrange,
    items.free_hands,
    foes.hunt,
    combat.carry_out_moves,
    hero.show_motion,
    hero.die,
    foes.fall,
    foes.show_health,
    story.watch_zones,
    story.skip_cutscenes,
    foes.wake,
    foes.follow_the_king,
    dialogue.start_talking,
    story.follow_cues,
    effects.sweep_up,
)
"""They run in this order, in each tick."""


def begin(world: World) -> None:
    """Start a new game."""
    world.resource(App).load_scene(FILES / "crypt.toml", replace=True)
    layout.lay_out(world)
    world.add_resource(story.Story())
    world.add_resource(items.Pack())
    world.state = "playing"


def open_inventory(world: World, dt: float) -> None:
    app = world.resource(App)
    if not app.input.pressed("inventory"):
        return
    if app.screens.current == "inventory":
        app.screens.close()
    elif not app.screens.current and story.is_in_control(world):
        app.screens.open("inventory")


def plugin(app: App) -> None:
    """The rules, without the level, which is how the editor takes them."""
    app.languages.add(FILES / "locale")
    app.world.register(items.Pack, dialogue.Conversation)
    for rule in RULES:
        app.add_system(rule, while_any=[story.Story])
    app.add_system(dialogue.converse, when="talking")
    app.each(effects.flicker, every=3)
    for system in (hud.show_hud, story.choose_music, open_inventory):
        app.add_system(system, "frame", while_any=[story.Story])
    app.on_enter("new game", begin)

    app.screens.theme = THEME
    app.screen(items.inventory, panel=False)
    app.screen(dialogue.dialogue, during="talking", panel=False)
    app.screen(hud.lost, during="lost", pauses=True)
    app.screen(hud.won, during="won", pauses=True)
    app.screens.add_pause()
    app.screens.add_settings()
    app.screens.add_saves(summary=story.summary)


def setup(app: App) -> None:
    """A five-minute action RPG: fight down through a crypt, and bring back the dawn."""
    app.add_plugin(plugin)
    app.screens.add_title(tr("Crypt"), tr("Bring back the Dawn Lantern"))
    app.world.state = "new game"
    app.step(0)
