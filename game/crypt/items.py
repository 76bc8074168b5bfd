"""What the hero carries and wears, and the inventory screen."""

from dataclasses import dataclass, field
from typing import NamedTuple

from engine import App, ItemStack, ItemType, Mesh, SlotMove, Span, Ui, World, play_sound, tr
from game.crypt import FILES, SOUNDS, effects
from game.crypt.moves import Fighter
from game.crypt.story import Cue

PLACES = ("head", "hand", "arm")
"""Where things are worn, in the order of `Pack.worn`."""
BAG_SIZE = 12
BARE_HANDED_POWER = 0.4
HEALING = 50


class Item(NamedTuple):
    """One that is worn has the name of its node in the hero's model."""

    title: str
    description: str
    place: str = ""
    power: float = 0.0
    armour: float = 0.0


ITEMS = {
    "sword": Item(tr("Old sword"), tr("Good enough for old bones."), "hand", power=1.0),
    "runeblade": Item(tr("Runeblade"), tr("It strikes harder, and cuts any hide."), "hand", power=1.6),
    "helmet": Item(tr("Plumed helmet"), tr("It stops a fifth of each blow."), "head", armour=0.2),
    "shield": Item(tr("Kite shield"), tr("It stops a quarter of each blow."), "arm", armour=0.25),
    "potion": Item(tr("Potion"), tr("It restores half of your health.")),
}
ITEM_TYPES = {
    name: ItemType(
        FILES / "icons" / f"{name}.png",
        Span(item.title, "gold", bold=True) + "\n" + item.description,
        limit=1 if item.place else 9,
        tags=(item.place,) if item.place else (),
    )
    for name, item in ITEMS.items()
}


@dataclass
class Pack:
    bag: list[ItemStack | None] = field(default_factory=lambda: [None] * BAG_SIZE)
    worn: list[ItemStack | None] = field(default_factory=lambda: [None, ItemStack("sword"), None])

    @property
    def is_armed(self) -> bool:
        return self.worn[PLACES.index("hand")] is not None

    def count(self, item: str) -> int:
        return sum(stack.count for stack in self.bag if stack and stack.item == item)

    def find(self, item: str) -> int | None:
        return next((slot for slot, stack in enumerate(self.bag) if stack and stack.item == item), None)

    def add(self, item: str) -> None:
        """The bag has a slot for every item in the crypt, so there is always room."""
        slot = self.find(item)
        if slot is None or ITEMS[item].place:
            self.bag[self.bag.index(None)] = ItemStack(item)
        elif stack := self.bag[slot]:
            self.bag[slot] = ItemStack(item, stack.count + 1)


@dataclass
class UseItem:
    """An event from the inventory: wear or drink what is in this slot of the bag."""

    slot: int


def give(world: World, items: tuple[str, ...]) -> None:
    """Whatever has an empty place is put on at once."""
    pack = world.resource(Pack)
    for name in items:
        place = ITEMS[name].place
        if place and not pack.worn[PLACES.index(place)]:
            pack.worn[PLACES.index(place)] = ItemStack(name)
        else:
            pack.add(name)
    dress(world)
    play_sound(world, SOUNDS / "found.ogg")


def drink(world: World) -> bool:
    """Drink a potion, if there is one and it would do any good."""
    pack = world.resource(Pack)
    hero = world.find("hero")
    fighter = world.get(hero, Fighter)
    slot = pack.find("potion")
    if slot is None or not 0 < fighter.health < fighter.max_health:
        return False
    if stack := pack.bag[slot]:
        pack.bag[slot] = ItemStack("potion", stack.count - 1) if stack.count > 1 else None
    fighter.health = min(fighter.health + HEALING, fighter.max_health)
    effects.flash(world, hero, "#20a040", seconds=0.8)
    return True


def dress(world: World) -> None:
    """Make the hero's looks and numbers match what is worn."""
    worn = [stack.item for stack in world.resource(Pack).worn if stack]
    hero = world.find("hero")
    hidden = [name for name, item in ITEMS.items() if item.place and name not in worn]
    if "helmet" in worn:
        hidden.append("hair")
    world.get(hero, Mesh).hide = tuple(hidden)
    fighter = world.get(hero, Fighter)
    fighter.power = max([BARE_HANDED_POWER, *(ITEMS[name].power for name in worn)])
    fighter.armour = sum(ITEMS[name].armour for name in worn)
    for name in worn:
        world.emit(Cue(f"wears {name}"))


def rearrange(world: World, dt: float) -> None:
    """Carry out what the player does in the inventory."""
    pack = world.resource(Pack)
    for move in world.events(SlotMove):
        move.apply(bag=pack.bag, worn=pack.worn)
        dress(world)
    for use in world.events(UseItem):
        stack = pack.bag[use.slot]
        if stack and ITEMS[stack.item].place:
            place = PLACES.index(ITEMS[stack.item].place)
            pack.bag[use.slot] = pack.worn[place]
            pack.worn[place] = stack
            dress(world)
        elif stack:
            drink(world)


def inventory(ui: Ui, world: World) -> None:
    """It stands to one side, so that the hero is seen to change."""
    app = world.resource(App)
    pack = world.resource(Pack)
    fighter = world.get(world.find("hero"), Fighter)
    with ui.panel(anchor="right", width=400):
        ui.label(tr("Inventory"), 32)
        with ui.row(gap=24):
            labels = [tr("Head"), tr("Hand"), tr("Arm")]
            ui.slots("worn", pack.worn, ITEM_TYPES, columns=1, accepts=PLACES, labels=labels)
            bag = ui.slots("bag", pack.bag, ITEM_TYPES, columns=4)
        ui.label(
            tr("Attack {power:.0%}   Armour {armour:.0%}", power=fighter.power, armour=fighter.armour), 20
        )
        ui.label(tr("Drag an item to wear it. A right click, or the pad's X, uses it."), 16, color="#b0a490")
        if ui.button(tr("Close")):
            app.screens.close()
    if bag.right_clicked is not None:
        app.input.send(UseItem(bag.right_clicked))
