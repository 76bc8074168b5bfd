"""What the player is told, and the last screens."""

from functools import lru_cache

from engine import (
    App,
    Bar,
    Gizmos,
    Picture,
    Span,
    StyledText,
    Text,
    Transform,
    Ui,
    World,
    fade_to,
    maths,
    tr,
)
from game.crypt import FILES
from game.crypt.items import Pack
from game.crypt.moves import Fighter
from game.crypt.story import CAPTIONS, Story, present_goal
from game.crypt.things import VERBS, InReach, Usable

PANEL = "#100c14c0"
GOLD = "#ffc860"
RED = "#e04038"
POTION = FILES / "icons/potion.png"
LANTERN = FILES / "icons/lantern.png"
GUIDE_DISTANCE = 5.0
CONTROLS = {"attack": tr("Attack"), "roll": tr("Roll"), "drink": tr("Drink"), "inventory": tr("Inventory")}


def show_hud(world: World, dt: float) -> None:
    app = world.resource(App)
    if app.screens.current not in (None, "inventory"):
        return
    show = Gizmos(world).hud
    story = world.resource(Story)
    if story.caption_seconds > 0:
        show(caption(story.caption))
    if world.state == "watching":
        show(Text(prompt(app, "skip", tr("Skip")), 18, background=PANEL, anchor="bottom right"))
        return

    goal = present_goal(world)
    fighter = world.get(world.find("hero"), Fighter)
    for item in status(fighter.health / fighter.most_health, world.resource(Pack).count("potion"), goal.text):
        show(item)
    if thing := world.resource(InReach).thing:
        verb = VERBS[world.get(thing, Usable).verb]
        show(Text(prompt(app, "use", verb), 20, background=PANEL, follow=thing, lift=(0, 2.4, 0)))
    elif goal.marker:
        show(guide(world, world.find(goal.marker)))
    if "risen beaten" not in story.cues or goal.cue == "wears runeblade":
        lines = [prompt(app, action, text) + "\n" for action, text in CONTROLS.items()]
        show(Text(StyledText(lines), 18, anchor="bottom left"))


def guide(world: World, goal: int) -> Picture:
    """A lantern that hangs over the goal. While that is far off, it floats ahead of the hero."""
    hero = world.find("hero")
    way = world.get(goal, Transform).position - world.get(hero, Transform).position
    way *= GUIDE_DISTANCE / max(float(maths.length(way)), GUIDE_DISTANCE)
    return Picture(LANTERN, (40, 40), follow=hero, lift=tuple(way + (0, 2.2, 0)))


@lru_cache(maxsize=4)
def status(health: float, potions: int, goal: str) -> tuple[Bar, Text, Text]:
    """It is nearly always the same as in the last frame, so it is kept."""
    return (
        Bar(health, (260, 20), RED, background=PANEL),
        Text(Span(picture=POTION) + f" {potions}", 26, offset=(270, -6)),
        Text(Span(picture=LANTERN) + " " + goal, 20, GOLD, PANEL, offset=(0, 34)),
    )


@lru_cache(maxsize=4)
def caption(cue: str) -> Text:
    return Text(
        CAPTIONS[cue], 24, background=PANEL, anchor="bottom", offset=(0, -60), width=760, align="center"
    )


def prompt(app: App, action: str, text: str) -> StyledText:
    """Such as "E / A  Talk", with the controls that the player has chosen."""
    keys = app.screens.control_name(action) + " / " + app.screens.control_name(action, pad=True)
    return Span(keys, GOLD) + "  " + text


def lost(ui: Ui, world: World) -> None:
    app = world.resource(App)
    ui.label(tr("You have fallen"), 56, color=RED)
    if ui.button(tr("Try again")):
        app.screens.close_all()
        if saves := app.saves.list():
            app.saves.load(saves[0].name)
        else:
            fade_to(world, "new game")
    if ui.button(tr("Load")):
        app.screens.open("load")
    if ui.button(tr("Quit")):
        app.quit()


def won(ui: Ui, world: World) -> None:
    app = world.resource(App)
    minutes, seconds = divmod(round(world.resource(Story).seconds), 60)
    ui.picture(LANTERN)
    ui.label(tr("Dawn"), 56, color=GOLD)
    ui.label(tr("You carry the lantern up the stairs, and the sun comes up with you."), width=480)
    ui.label(tr("Your time: {minutes}:{seconds:02}", minutes=minutes, seconds=seconds))
    if ui.button(tr("Play again")):
        app.screens.close_all()
        fade_to(world, "new game")
    if ui.button(tr("Quit")):
        app.quit()
