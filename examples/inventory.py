"""A bag and equipment. Drag with the mouse, or pick up and put down with Return or a pad's A."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from engine import App, Camera, ItemStack, ItemType, LookAt, Mesh, SlotMove, Texture, Transform, Ui, World


def icon(*polygons: tuple[str, str]) -> Texture:
    """Each polygon is a colour, and the corners of its right half on a grid of 32 by 32."""
    image = Image.new("RGBA", (512, 512))
    for color, corners in polygons:
        right = np.array(corners.split(), float).reshape(-1, 2) * 16 + (256, 0)
        outline = np.vstack([right, (right * (-1, 1) + (512, 0))[::-1]])
        ImageDraw.Draw(image).polygon(outline.ravel().tolist(), color)
    pixels = np.array(image.resize((128, 128)))
    pixels[:, 64:, :3] = pixels[:, 64:, :3] * 0.82  # the right side is in shade
    return Texture(pixels)


SWORD = icon(("#e4ecf7", "0 0 3 4 3 21"), ("#9a6238", "1.5 23 1.5 29 2.5 31"), ("#ffc14d", "8 20 7 24"))
SHIELD = icon(("#e4ecf7", "0 1 13 5 12 19 7 27 0 31"), ("#3f7be0", "0 4 10 7 9.5 18 5.5 25 0 28"))
HELMET = icon(("#c3cede", "0 3 7 5 12 12 12 26 5 30"), ("#1a2030", "9 14 9 18 2 19 2 30"))
POTION = icon(
    ("#cfe6f2", "4 5 4 12 11 19 11 26 6 31"), ("#f0405a", "8 19 9 20 9 25 5 29"), ("peru", "3 1 3 6")
)
GEM = icon(("#2fd6a0", "8 5 14 13 0 29"), ("#a8ffe2", "4 5 6 13"))
ITEMS = {
    "sword": ItemType(SWORD, "Sword\nIt deals 7 damage.", tags=("hand",)),
    "shield": ItemType(SHIELD, "Shield\nIt stops arrows.", tags=("hand",)),
    "helmet": ItemType(HELMET, "Helmet\nIt gives 2 armour.", tags=("head",)),
    "potion": ItemType(POTION, "Potion\nRight-click, Shift+Return or X drinks it.", limit=10),
    "gem": ItemType(GEM, "Gem\nIt is worth 50 coins.", limit=99),
}


@dataclass
class Hero:
    bag: list[ItemStack | None]
    worn: list[ItemStack | None]
    health: float = 0.4


@dataclass
class Drink:
    slot: int


app = App("Inventory")
loot = [ItemStack("sword"), ItemStack("helmet"), ItemStack("potion", 7), ItemStack("potion", 6)]
loot += [ItemStack("shield"), ItemStack("gem", 24)]
app.world.add_resource(Hero(bag=[*loot, *[None] * 12], worn=[None] * 3))
app.world.spawn(Transform(scale=400), Mesh("plane", "#6a9c58"))
app.world.spawn(Transform((0, 1, 0)), Mesh("capsule", "orange"))
app.world.spawn(Transform((4.5, 1.6, 10)), Camera(), LookAt(point=(4.5, 1.2, 0)))


@app.screen(keys=["i", "pad y"], first=True, closable=True)
def inventory(ui: Ui, world: World) -> None:
    hero = world.resource(Hero)
    ui.label("Inventory", 34)
    with ui.row(gap=28):
        places = ["head", "hand", "hand"]
        ui.slots("worn", hero.worn, ITEMS, columns=1, accepts=places, labels=["Head", "Hand", "Hand"])
        bag = ui.slots("bag", hero.bag, ITEMS, columns=6)
    with ui.row():
        ui.bar(hero.health, text="Health", color="#f0405a")
        if ui.button("Close", width=134):
            app.screens.close()
    if bag.right_clicked is not None:
        app.input.send(Drink(bag.right_clicked))


@app.hud
def bag_button(ui: Ui, world: World) -> None:
    with ui.row(anchor="top right"):
        if ui.button(picture=GEM, picture_size=(40, 40)):
            app.screens.open("inventory")
        ui.tooltip("Inventory (I, or the pad's Y)")


@app.system
def use_items(world: World, dt: float) -> None:
    hero = world.resource(Hero)
    for move in world.events(SlotMove):
        move.apply(bag=hero.bag, worn=hero.worn)
    for drink in world.events(Drink):
        stack = hero.bag[drink.slot]
        if stack and stack.item == "potion":
            hero.bag[drink.slot] = ItemStack("potion", stack.count - 1)
            hero.health = min(hero.health + 0.2, 1)


app.run()
