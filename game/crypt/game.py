"""Putting `crypt` together."""

from engine import App, Theme, World, tr
from game import ASSETS
from game.crypt import FILES, combat, dialogue, effects, foes, hero, hud, items, story, things

THEME = Theme(
    panel="#18121cf0",
    widget="#382c3c",
    backdrop="#08060c60",
    radius=4,
    move_sound=ASSETS / "move.wav",
    press_sound=ASSETS / "press.wav",
)
PLAYER_RULES = (hero.control_hero, things.use_things)
"""They run only while the player has the hero."""
RULES = (
    items.rearrange,
    things.work_the_lever,
    foes.hunt,
    combat.carry_out_moves,
    hero.show_trail_and_steps,
    hero.die,
    foes.fall,
    foes.wake,
    foes.fall_with_the_king,
    dialogue.start_talking,
    story.follow_cues,
    effects.despawn_expired,
)
"""They run in this order, in each tick."""
SLOW_RULES = (
    story.watch_zones,
    things.find_thing_in_reach,
    hero.mind_the_steps,
    foes.show_health,
    hud.notice_device,
)
"""For these, ten times a second is often enough."""
SLOW_TICKS = 6


def begin(world: World) -> None:
    """Start a new game."""
    world.resource(App).load_scene(FILES / "crypt.toml", replace=True)
    world.add_resource(story.Story())
    world.add_resource(items.Pack())
    world.add_resource(things.InReach())
    world.add_resource(hud.Prompts())
    foes.count_foes(world)
    world.state = "playing"


def open_inventory(world: World, dt: float) -> None:
    app = world.resource(App)
    if not app.input.pressed("inventory"):
        return
    if app.screens.current == "inventory":
        app.screens.close()
    elif not app.screens.current and world.state == "playing":
        app.screens.open("inventory")


def plugin(app: App) -> None:
    """The rules, without the level, which is how `ecliptic check` and the editor take them."""
    app.languages.add(FILES / "locale")
    app.world.register(items.Pack, dialogue.Conversation, hud.Prompts)
    for rule in PLAYER_RULES:
        app.add_system(rule, when="playing")
    for rule in RULES:
        app.add_system(rule, while_any=[story.Story])
    for rule in SLOW_RULES:
        app.add_system(rule, when=lambda world: world.tick % SLOW_TICKS == 0, while_any=[story.Story])
    app.add_system(story.skip_cutscenes, when="watching")
    app.add_system(dialogue.converse, when="talking")
    app.each(effects.flicker, every=3)
    for system in (hud.show_hud, story.choose_music, open_inventory):
        app.add_system(system, "frame", while_any=[story.Story])
    app.on_enter("new game", begin)
    app.on_enter("watching", story.stand_still)
    app.on_enter("talking", story.stand_still)

    app.screens.theme = THEME
    app.screen(items.inventory, pauses=True, panel=False)
    app.screen(dialogue.dialogue, during="talking", panel=False)
    app.screen(hud.lost, during="lost", pauses=True)
    app.screen(hud.won, during="won", pauses=True, panel=False)
    app.screens.add_pause()
    app.screens.add_settings()
    app.screens.add_saves(summary=story.summary)


def setup(app: App) -> None:
    """A five-minute action RPG: fight down through a crypt, and bring back the dawn."""
    app.add_plugin(plugin)
    app.screens.add_title(tr("Crypt"), tr("Bring back the Dawn Lantern"))
    app.world.state = "new game"
    app.step(0)
