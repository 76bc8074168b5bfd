"""What the player is told, and the last screens."""

from dataclasses import dataclass
from functools import lru_cache

from engine import (
    App,
    Bar,
    Gizmos,
    Input,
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
from game.crypt import FILES, effects
from game.crypt.items import Pack
from game.crypt.moves import Fighter
from game.crypt.story import CAPTIONS, CHECKPOINT_SLOT, Story, present_goal
from game.crypt.things import VERBS, InReach, Usable

PANEL = "#100c14c0"
GOLD = "#ffc860"
RED = "#e04038"
POTION = FILES / "icons/potion.png"
LANTERN = FILES / "icons/lantern.png"
GUIDE_DISTANCE = 5.0
CONTROLS = {"attack": tr("Attack"), "roll": tr("Roll"), "drink": tr("Drink"), "inventory": tr("Inventory")}
LOW_HEALTH = 0.4
"""Below this share, the player is reminded to drink."""
STICK = ("pad left stick up", "pad left stick down", "pad left stick left", "pad left stick right")


@dataclass
class Prompts:
    """A resource: prompts name the controls of the device that last moved the hero."""

    for_pad: bool = False


def notice_device(world: World, dt: float) -> None:
    keys = world.resource(Input)
    if keys.axis("move") or keys.axis("strafe"):
        world.resource(Prompts).for_pad = any(keys.axis(control) for control in STICK)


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
    health = fighter.health / fighter.max_health
    potions = world.resource(Pack).count("potion")
    foes = sum(map(story.standing.count, goal.bands))
    for item in status(health, potions, goal.text, foes):
        show(item)
    if potions and 0 < health < LOW_HEALTH:
        show(Text(prompt(app, "drink", CONTROLS["drink"]), 20, background=PANEL, offset=(340, -4)))
    if thing := world.resource(InReach).thing:
        verb = VERBS[world.get(thing, Usable).verb]
        show(Text(prompt(app, "use", verb), 20, background=PANEL, follow=thing, lift=(0, 2.4, 0)))
    elif goal.marker:
        show(guide(world, world.find(goal.marker)))
    if "risen beaten" not in story.cues or goal.cue == "wears runeblade":
        show(legend(tuple(control_name(app, action) for action in CONTROLS)))


def guide(world: World, goal: int) -> Picture:
    """A lantern that hangs over the goal. While that is far off, it floats ahead of the hero."""
    hero = world.find("hero")
    way = world.get(goal, Transform).position - world.get(hero, Transform).position
    way *= GUIDE_DISTANCE / max(float(maths.length(way)), GUIDE_DISTANCE)
    return Picture(LANTERN, (40, 40), follow=hero, lift=tuple(way + (0, 2.2, 0)))


@lru_cache(maxsize=4)
def status(health: float, potions: int, goal: str, foes: int) -> tuple[Bar, Text, Text]:
    """It is nearly always the same as in the last frame, so it is kept."""
    task = Span(picture=LANTERN) + " " + goal
    if foes:
        task += "  " + Span(tr("{count} left", count=foes), "white")
    return (
        Bar(health, (260, 20), RED, background=PANEL),
        Text(Span(picture=POTION) + f" {potions}", 26, offset=(270, -6)),
        Text(task, 20, GOLD, PANEL, offset=(0, 34)),
    )


@lru_cache(maxsize=4)
def caption(cue: str) -> Text:
    return Text(
        CAPTIONS[cue], 24, background=PANEL, anchor="bottom", offset=(0, -70), width=860, align="center"
    )


@lru_cache(maxsize=4)
def legend(controls: tuple[str, ...]) -> Text:
    """What each control does, given their names in the order of CONTROLS."""
    lines = [Span(name, GOLD) + "  " + text for name, text in zip(controls, CONTROLS.values(), strict=True)]
    return Text(effects.one_a_line(lines), 18, background=PANEL, anchor="bottom left")


def control_name(app: App, action: str) -> str:
    return app.screens.control_name(action, pad=app.world.resource(Prompts).for_pad)


def prompt(app: App, action: str, text: str) -> StyledText:
    """Such as "E  Talk", with the control that the player has chosen."""
    return Span(control_name(app, action), GOLD) + "  " + text


def lost(ui: Ui, world: World) -> None:
    """A checkpoint has the hero at full health. The player's own save may be a moment from this death."""
    app = world.resource(App)
    ui.label(tr("You have fallen"), 56, color=RED)
    if ui.button(tr("Try again")):
        app.screens.close_all()
        if any(save.name == CHECKPOINT_SLOT and not save.problem for save in app.saves.list()):
            app.saves.load(CHECKPOINT_SLOT)
        else:
            fade_to(world, "new game")
    if ui.button(tr("Load")):
        app.screens.open("load")
    if ui.button(tr("Quit")):
        app.quit()


def won(ui: Ui, world: World) -> None:
    """It stands to one side of the hero and the lantern."""
    app = world.resource(App)
    minutes, seconds = divmod(round(world.resource(Story).seconds), 60)
    with ui.panel(anchor="right"):
        ui.picture(LANTERN)
        ui.label(tr("Dawn"), 56, color=GOLD)
        ui.label(tr("You carry the lantern up the stairs, and the sun comes up with you."), width=400)
        ui.label(tr("Your time: {minutes}:{seconds:02}", minutes=minutes, seconds=seconds))
        if ui.button(tr("Play again")):
            app.screens.close_all()
            fade_to(world, "new game")
        if ui.button(tr("Quit")):
            app.quit()
