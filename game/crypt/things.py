"""What the hero can use: the sexton, chests, the lever and the lantern."""

from dataclasses import dataclass

from engine import Input, Transform, World, maths, tr, tween
from game.crypt import effects
from game.crypt.items import ITEMS, give
from game.crypt.story import Cue, Story, is_in_control

REACH = 2.2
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


def thing_in_reach(world: World) -> int | None:
    here = world.get(world.find("hero"), Transform).position
    with world.columns(Transform, having=[Usable]) as (places,):
        near = places.entities[maths.distance(places.position, here) < REACH].tolist()
    cues = ("", *world.resource(Story).cues)
    return next((entity for entity in near if world.get(entity, Usable).after in cues), None)


def use_things(world: World, dt: float) -> None:
    if not world.resource(Input).pressed("use") or not is_in_control(world):
        return
    entity = thing_in_reach(world)
    if entity is None:
        return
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
    effects.float_text(world, chest, ITEMS[items[0]].title, "gold", seconds=2.0)
