"""Where the focus goes when the player moves it, and when the screen changes under it."""

import random
from itertools import product

import pytest

from support import cases, red_ink, tap


def open_shop(app, stock, bought, purse):
    @app.screen(pauses=True)
    def shop(ui, world):
        for name, price in stock.items():
            with ui.row():
                ui.label(name)
                if ui.button("Buy", enabled=purse[0] >= price):
                    purse[0] -= price
                    bought.append(name)

    app.screens.open("shop")
    app.advance(1 / 60)


@cases("gold", control=100, first_becomes_too_dear=10)
def test_the_focus_stays_on_its_button_when_another_is_disabled(app, gold):
    """Pressing twice buys two potions, and not a potion and then the thing below it."""
    bought = []
    open_shop(app, {"sword": 10, "potion": 1, "bomb": 2}, bought, [gold])
    tap(app, "down", "return", "return")
    assert bought == ["potion", "potion"]


@cases("beside", control="button", slider="slider")
def test_a_pad_reaches_every_control(app, beside):
    """Some series of up to three moves lands on a button that shares a row with a slider."""
    pressed = set()

    @app.screen(pauses=True)
    def sound(ui, world):
        ui.button("Defaults")
        with ui.row():
            if beside == "slider":
                ui.slider("Music", 0.5)
            else:
                ui.button("Music")
            if ui.button("Test"):
                pressed.add("Test")
        ui.button("Back")

    for count in range(4):
        for moves in product(("pad up", "pad down", "pad left", "pad right"), repeat=count):
            app.screens.close_all()
            app.screens.open("sound")
            app.advance(1 / 60)
            tap(app, *moves, "pad a")
    assert pressed == {"Test"}


@cases("widget", control="button", labels="label")
def test_a_pad_scrolls_to_the_end_of_a_text(app, widget):
    """The last line of the credits, which is red, can be brought into view with no mouse."""

    @app.screen(pauses=True)
    def credits(ui, world):
        with ui.scroll(200):
            for i in range(12):
                getattr(ui, widget)("Thank you", color="red" if i == 10 else None)
        ui.button("Back")

    app.screens.open("credits")
    app.advance(1 / 60)
    assert not red_ink(app, (480, 360)).any()
    for key in ["pad down"] * 12 + ["pad right stick down"] * 6:
        tap(app, key)
        if red_ink(app, (480, 360)).any():
            return
    pytest.fail("the text never scrolled")


def test_pressing_a_button_that_has_become_disabled_buys_nothing_else(app):
    bought = []
    open_shop(app, {"sword": 10, "potion": 1}, bought, [15])
    tap(app, "return", "return")
    assert bought == ["sword"]
    tap(app, "down", "return")
    assert bought == ["sword", "potion"]


@cases("frames", later=2, in_the_same_frame=0)
def test_the_focus_stays_on_its_row_when_one_above_is_sold_out(app, frames):
    stock = {"sword": 1, "potion": 1, "bomb": 1}
    bought = []
    open_shop(app, stock, bought, [9])
    tap(app, "down")
    del stock["sword"]
    for _ in range(frames):
        app.advance(1 / 60)
    tap(app, "return")
    assert bought == ["potion"]


def test_the_focus_stays_on_a_button_that_swaps_its_text_with_another(app):
    worn = [1]

    @app.screen(pauses=True)
    def wardrobe(ui, world):
        for number in range(2):
            if ui.button("Worn" if worn[-1] == number else "Wear"):
                worn.append(number)

    app.screens.open("wardrobe")
    app.advance(1 / 60)
    tap(app, "return", "return")
    assert worn == [1, 0, 0]


def test_the_focus_follows_one_of_several_alike_when_the_labels_above_them_swap(app):
    """No control's own name changes, so only the labels show that they have moved."""
    stock = ["sword", "potion"]
    bought = []

    @app.screen(pauses=True)
    def shop(ui, world):
        for name in stock:
            ui.label(name)
            if ui.button("Buy"):
                bought.append(name)

    app.screens.open("shop")
    app.advance(1 / 60)
    stock.reverse()
    app.advance(1 / 60)
    tap(app, "return")
    assert bought == ["sword"]


def test_a_button_whose_text_changes_in_every_frame_can_be_pressed(app):
    frames = iter(range(1000))
    pressed = []

    @app.screen(pauses=True)
    def countdown(ui, world):
        if ui.button(f"Go on ({next(frames)})"):
            pressed.append(True)

    app.screens.open("countdown")
    app.advance(1 / 60)
    tap(app, "return")
    assert pressed == [True]


@pytest.mark.parametrize("seed", range(6))
def test_a_pad_reaches_every_control_of_any_layout(app, seed):
    dice = random.Random(seed)
    containers = [
        lambda ui: ui.row(),
        lambda ui: ui.column(),
        lambda ui: ui.grid(2),
        lambda ui: ui.scroll(80),
        lambda ui: ui.row(anchor="top left"),
        lambda ui: ui.column(anchor="right"),
    ]
    groups = [(each, dice.choices(["button", "toggle"], k=3)) for each in dice.sample(containers, 3)]
    pressed = []

    @app.screen(pauses=True)
    def jumble(ui, world):
        for group, (container, kinds) in enumerate(groups):
            with container(ui):
                for place, kind in enumerate(kinds):
                    text = f"{group}{place}"
                    was_pressed = ui.button(text) if kind == "button" else ui.toggle(text, False)
                    if was_pressed:
                        pressed.append(text)

    routes = {}
    waiting = [[]]
    while waiting:
        route = waiting.pop(0)
        app.screens.close_all()
        app.screens.open("jumble")
        app.advance(1 / 60)
        tap(app, *route, "pad a")
        if pressed[-1] not in routes:
            routes[pressed[-1]] = route
            waiting += [[*route, f"pad {way}"] for way in ("up", "down", "left", "right")]
    assert len(routes) == 9


@cases("key", pad="pad down", stick="pad right stick down", keyboard="page down")
def test_a_text_with_no_control_at_all_scrolls(app, key):
    @app.screen(pauses=True)
    def credits(ui, world):
        with ui.scroll(200):
            for i in range(12):
                ui.label("Thank you", color="red" if i == 11 else None)

    app.screens.open("credits")
    app.advance(1 / 60)
    tap(app, *[key] * 8)
    assert red_ink(app, (480, 360)).any()
