"""What the hero can use: the sexton, chests, the lever and the lantern."""

from dataclasses import dataclass

from engine import Entity, Input, Mesh, Reach, Transform, World, maths, tr, tween
from game.crypt import effects
from game.crypt.items import ITEMS, dress, give
from game.crypt.story import Cue, Story

REACH = 2.6
VERBS = {"talk": tr("Talk"), "open": tr("Open"), "pull": tr("Pull"), "take": tr("Take")}


@dataclass
class Usable:
    """Using it sends its cue. Only someone to talk to can be used again."""

    verb: str = "open"
    cue: str = ""
    after: str = ""
    """A cue that must have come first."""


@dataclass
class Chest:
    items: tuple[str, ...] = ()


@dataclass
class InReach:
    """A resource: what the hero could use now."""

    thing: Entity | None = None


def find_thing_in_reach(world: World, dt: float) -> None:
    here = world.get(world.find("hero"), Transform).position
    cues = ("", *world.resource(Story).cues)
    in_reach = world.resource(InReach)
    in_reach.thing = None
    for entity, (usable, place) in world.query(Usable, Transform):
        if usable.after in cues and maths.distance(place.position, here) < REACH:
            in_reach.thing = entity


def use_things(world: World, dt: float) -> None:
    in_reach = world.resource(InReach)
    entity = in_reach.thing
    if entity is None or not world.resource(Input).pressed("use"):
        return
    in_reach.thing = None
    usable = world.get(entity, Usable)
    if usable.cue:
        world.emit(Cue(usable.cue))
    if usable.verb != "talk":
        world.remove(entity, Usable)
    if world.has(entity, Chest):
        open_chest(world, entity)


def open_chest(world: World, chest: int) -> None:
    (lid,) = world.children_of(chest)
    tween(world, lid, Transform, pitch=-1.5, seconds=0.5, ease="back_out")
    items = world.get(chest, Chest).items
    give(world, items)
    effects.sparks(world, chest, "gold")
    titles = effects.one_a_line([ITEMS[item].title for item in items])
    effects.float_text(world, chest, titles, "gold", seconds=2.0)


def work_the_lever(world: World, dt: float) -> None:
    """The hero puts sword and shield away, and a hand follows the knob while the cut-scene moves that."""
    for cue in world.events(Cue):
        hero = world.find("hero")
        if cue.name == "lever":
            mesh = world.get(hero, Mesh)
            mesh.hide = tuple(sorted({*mesh.hide, "sword", "runeblade", "shield"}))
        elif cue.name == "grip":
            world.add(hero, Reach("hand.l", target=world.find("knob"), weight=0))
            tween(world, hero, Reach, weight=1, seconds=0.4, ease="in_out")
        elif cue.name == "let go":
            tween(world, hero, Reach, weight=0, seconds=0.4, ease="in_out")
        elif cue.name == "lever pulled":
            world.remove(hero, Reach)
            dress(world)
