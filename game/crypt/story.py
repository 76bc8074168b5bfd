"""The course of the game. Whatever happens sends a Cue, which wakes foes, opens gates and meets goals."""

from dataclasses import dataclass, field
from typing import NamedTuple

from engine import (
    Animator,
    App,
    Audio,
    Character,
    Input,
    Sound,
    Transform,
    World,
    current_cutscene,
    maths,
    play_sound,
    tr,
)
from game.crypt import SOUNDS
from game.crypt.moves import Fighter


@dataclass
class Cue:
    """An event: something has happened that the level may answer."""

    name: str


@dataclass
class Zone:
    """Sends its cue, once, when the hero comes within `radius`."""

    cue: str
    radius: float = 3.0


@dataclass
class Story:
    cues: list[str] = field(default_factory=list)
    """All that there have been."""
    caption: str = ""
    """The cue whose caption shows."""
    caption_seconds: float = 0.0
    seconds: float = 0.0
    """How long the game has lasted."""
    standing: list[str] = field(default_factory=list)
    """The band of each foe that has yet to fall."""


class Goal(NamedTuple):
    cue: str
    """The cue that meets it."""
    text: str
    marker: str = ""
    """The name of the entity to point out."""
    bands: tuple[str, ...] = ()
    """The foes to count down."""


GOALS = (
    Goal("talked", tr("Speak to the sexton"), "sexton"),
    Goal("hall", tr("Go down into the crypt"), "hall"),
    Goal("guards beaten", tr("Lay the dead to rest"), bands=("risen", "restless", "guards")),
    Goal("gaol", tr("Go deeper"), "gaol"),
    Goal("armoury", tr("Escape through the small door"), "small_door"),
    Goal("watch beaten", tr("Clear the armoury"), bands=("watch",)),
    Goal("blade found", tr("Open the old knight's chest"), "blade_chest"),
    Goal("wears runeblade", tr("Take up the runeblade, in your inventory")),
    Goal("lever pulled", tr("Pull the lever"), "lever"),
    Goal("gaoler beaten", tr("Slay the gaoler")),
    Goal("stairs", tr("Go through the open gate"), "stairs"),
    Goal("throne", tr("Climb to the throne room"), "throne"),
    Goal("king beaten", tr("Defeat the Hollow King")),
    Goal("lantern", tr("Take the lantern"), "lantern"),
)
CAPTIONS = {
    "hall": tr("The floor turns red where a blow will land. Roll away!"),
    "restless beaten": tr("The last of them stir."),
    "gaoler wakes": tr("The gaoler! No common blade will bite on that hide."),
    "armoury": tr("He is too big for the door. But you are not alone in here."),
    "lever pulled": tr("Far off, a gate grinds open."),
    "gaoler beaten": tr("The gaoler's seal breaks, and the last gate sinks."),
    "king speaks": tr("“Three hundred years of dark, and you grudge me one lamp?”"),
    "king wakes": tr("“Then stay, and share the dark with me.”"),
    "rally 2": tr("“Rise, my court!”"),
    "rally 1": tr("“All of you! Rise!”"),
    "lantern": tr("It is warm, like a stone in the sun."),
}
CAPTION_SECONDS = 4.5
CHECKPOINTS = ("talked", "guards beaten", "watch beaten", "lever pulled", "gaoler beaten")
"""These cues heal the hero and save the game."""
CHECKPOINT_SLOT = "Autosave"
BOSSES = {"gaoler wakes": "gaoler beaten", "king wakes": "king beaten"}
"""The cues between which the music is for battle."""
BATTLE_MUSIC = SOUNDS / "battle.ogg"
QUIET_MUSIC = SOUNDS / "vault.ogg"
STATES = {"cut-scene": "watching", "play on": "playing", "lost": "lost", "won": "won"}
"""The cues that change `world.state`. The player has the hero only while it is "playing"."""


def present_goal(world: World) -> Goal:
    cues = world.resource(Story).cues
    return next((goal for goal in GOALS if goal.cue not in cues), GOALS[-1])


def stand_still(world: World) -> None:
    hero = world.find("hero")
    world.get(hero, Fighter).move = ""
    world.get(hero, Character).walk((0, 0, 0))
    animator = world.get(hero, Animator)
    animator.play("Idle", fade=0.2)
    animator.speed = 1.0


def watch_zones(world: World, dt: float) -> None:
    if world.state != "playing":
        return
    here = world.get(world.find("hero"), Transform).position
    for entity, (zone, place) in world.query(Zone, Transform):
        if maths.distance(place.position, here) < zone.radius:
            world.emit(Cue(zone.cue))
            world.remove(entity, Zone)


def follow_cues(world: World, dt: float) -> None:
    story = world.resource(Story)
    story.seconds += dt
    story.caption_seconds -= dt
    for cue in world.events(Cue):
        if cue.name in STATES:
            world.state = STATES[cue.name]
        if cue.name in story.cues:
            continue
        if cue.name == present_goal(world).cue:
            play_sound(world, Sound(SOUNDS / "goal.ogg", volume=0.4))
        story.cues.append(cue.name)
        if cue.name in CAPTIONS:
            story.caption = cue.name
            story.caption_seconds = CAPTION_SECONDS
        if cue.name in CHECKPOINTS:
            save_checkpoint(world)


def save_checkpoint(world: World) -> None:
    fighter = world.get(world.find("hero"), Fighter)
    if fighter.health > 0:
        fighter.health = fighter.max_health
        world.resource(App).saves.save(CHECKPOINT_SLOT, summary(world))


def summary(world: World) -> str:
    return present_goal(world).text


def skip_cutscenes(world: World, dt: float) -> None:
    if world.resource(Input).pressed("skip") and (cutscene := current_cutscene(world)):
        cutscene.skip()


def choose_music(world: World, dt: float) -> None:
    """Saves don't hold the music, so it is worked out from the story."""
    cues = world.resource(Story).cues
    is_battle = any(start in cues and end not in cues for start, end in BOSSES.items())
    world.resource(Audio).music = BATTLE_MUSIC if is_battle else QUIET_MUSIC
