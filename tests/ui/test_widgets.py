"""What widgets tell of themselves; tooltips, tabs and areas; and layout for long words and for Arabic."""

from types import SimpleNamespace

import numpy as np
import pytest
from pointer import Pointer, middle

from engine import App, Span, Texture
from support import tap

PINK = "magenta"
SENTENCE = "Ein langer Satz, der mehr als eine Zeile braucht. " * 3


def show(app, function):
    """Open a screen `function(ui, seen)`, which notes what it likes in `seen`."""
    seen = SimpleNamespace(mouse=Pointer(app), events=[], value=None)

    @app.screen(panel=False)
    def screen(ui, world):
        function(ui, seen)

    app.screens.open("screen")
    app.advance(1 / 60)
    app.advance(1 / 60)
    return seen


def pink_pixels(app):
    """Their columns and rows in the window, from a picture of half its size."""
    rows, columns = np.nonzero((abs(app.screenshot((640, 360)).astype(int) - (255, 0, 255)) < 90).all(axis=2))
    return columns * 2, rows * 2


def two_buttons(ui, seen):
    with ui.panel(anchor="top left", width=300) as seen.panel:
        for name in ("first", "second"):
            if ui.button(name):
                seen.events.append(name)
            setattr(seen, name, ui.last)
            if ui.last.right_clicked:
                seen.events.append(f"right {name}")
        ui.tooltip(Span("Hint", color=PINK))


def test_a_rectangle_is_in_the_windows_pixels():
    with App(size=(640, 360)) as app:
        assert show(app, two_buttons).panel.rect[:3] == (8, 8, 150)


def test_a_widget_and_its_container_are_hovered(app):
    seen = show(app, two_buttons)
    seen.mouse.move_to(seen.second.rect)
    assert (seen.panel.hovered, seen.first.hovered, seen.second.hovered) == (True, False, True)


def test_a_right_click_is_told_once_and_is_no_press(app):
    seen = show(app, two_buttons)
    seen.mouse.click(seen.second.rect, "right")
    assert seen.events == ["right second"]


def test_x_and_shift_return_right_click_the_focused_control(app):
    seen = show(app, two_buttons)
    tap(app, "pad x", "down")
    app.input.press("left shift")
    tap(app, "return")
    assert seen.events == ["right first", "right second"]


@pytest.mark.parametrize("device", ["mouse", "pad"])
def test_a_tooltip_shows_under_its_widget_once_that_is_pointed_at(app, device):
    seen = show(app, two_buttons)
    assert not len(pink_pixels(app)[0])
    if device == "mouse":
        seen.mouse.move_to(seen.second.rect)
    else:
        tap(app, "pad down")
    _, top, _, height = seen.second.rect
    assert top + height < pink_pixels(app)[1].min() < top + height + 40


def test_a_picture_alone_makes_a_square_button(app):
    def screen(ui, seen):
        ui.button(picture=Texture(np.full((2, 2, 3), 9)), picture_size=(40, 40))
        seen.button = ui.last

    assert show(app, screen).button.rect[2:] == (64, 64)


def tabs(ui, seen):
    seen.value = ui.tabs(seen.value, ["Bag", "Map", "Log"])
    seen.tabs = ui.last
    ui.button("Back")


@pytest.mark.parametrize(
    ("language", "keys", "page"),
    [
        ("en", ["right"], "Map"),
        ("en", ["down", "pad right shoulder"], "Map"),
        ("en", ["down", "pad left shoulder"], "Log"),
        ("ar", ["left"], "Map"),
        ("ar", ["down", "pad left shoulder"], "Map"),
    ],
)
def test_keys_choose_a_tab(app, language, keys, page):
    app.languages.current = language
    seen = show(app, tabs)
    tap(app, *keys)
    assert seen.value == page


@pytest.mark.parametrize(("language", "page"), [("en", "Log"), ("ar", "Bag")])
def test_a_click_chooses_a_tab(app, language, page):
    app.languages.current = language
    seen = show(app, tabs)
    left, top, width, _ = seen.tabs.rect
    seen.mouse.click((left + width - 10, top + 10))
    assert seen.value == page


def area(ui, seen):
    """It is from (540, 310) to (740, 410)."""
    seen.area = ui.area((200, 100))
    seen.area.box((150, 50, 400, 400), PINK)
    for name in ("pressed", "released"):
        if getattr(seen.area, name):
            seen.events.append((name, seen.area.pointer))
    if any(seen.area.drag):
        seen.events.append(("drag", seen.area.drag))
    if seen.area.wheel:
        seen.events.append(("wheel", seen.area.wheel))


def test_drawing_is_placed_in_its_area_and_cut_to_it(app):
    show(app, area)
    columns, rows = pink_pixels(app)
    edges = columns.min(), rows.min(), columns.max(), rows.max()
    assert edges == pytest.approx((690, 360, 740, 410), abs=4)  # the focus's outline hides a little


def test_a_drag_goes_on_outside_its_area(app):
    seen = show(app, area)
    seen.mouse.drag((550, 330), (500, 335))
    assert seen.events == [("pressed", (10, 20)), ("drag", (-50, 5)), ("released", (-40, 25))]


def test_an_area_gets_the_wheel(app):
    seen = show(app, area)
    seen.mouse.move_to(seen.area.rect)
    seen.mouse.scroll(2)
    assert seen.events == [("wheel", 2)]


def test_a_pad_enters_an_area_clicks_in_it_and_leaves(app):
    seen = show(app, area)
    tap(app, "pad a", "pad right", "pad a", "pad b")
    assert seen.events == [("pressed", (110, 50)), ("released", (110, 50))]
    assert (app.screens.current, seen.area.pointer) == ("screen", None)


@pytest.mark.parametrize("width", [300, 1100])
@pytest.mark.parametrize("beside_a_button", [False, True])
def test_a_label_wraps_at_its_panels_width(app, width, beside_a_button):
    def screen(ui, seen):
        with ui.panel(width=width) as seen.panel, ui.row():
            if beside_a_button:
                ui.button("Go")
            ui.label(SENTENCE, color=PINK, align="left")

    left = show(app, screen).panel.rect[0]
    assert left + width - 130 < pink_pixels(app)[0].max() < left + width - 14


def test_a_long_word_shrinks_and_is_not_broken(app):
    def screen(ui, seen):
        with ui.panel(width=260):
            ui.label("Geschwindigkeitsbegrenzung")
            seen.long = ui.last
            ui.label("Tempo")
            seen.short = ui.last

    seen = show(app, screen)
    assert seen.long.rect[3] <= seen.short.rect[3]


def test_a_fields_long_text_stays_clear_of_its_value(app):
    def screen(ui, seen):
        ui.slider(Span("Mausempfindlichkeit beim Zielen mit Fernrohr", color=PINK), 0.5, width=500)

    show(app, screen)
    assert pink_pixels(app)[0].max() < 640 - 18


def test_an_anchored_row_is_mirrored(app):
    def screen(ui, seen):
        with ui.row(anchor="top left", offset=(30, 0)):
            ui.button("One")
            seen.one = ui.last
            ui.button("Two")
            seen.two = ui.last

    seen = show(app, screen)
    before = [middle(button.rect)[0] for button in (seen.one, seen.two)]
    app.languages.current = "ar"
    app.advance(1 / 60)
    assert [1280 - middle(button.rect)[0] for button in (seen.one, seen.two)] == pytest.approx(before)


def test_a_mirrored_slider_rises_to_the_left(app):
    def screen(ui, seen):
        seen.value = ui.slider("Level", seen.value or 0.5)

    app.languages.current = "ar"
    seen = show(app, screen)
    tap(app, "left")
    assert seen.value == 0.55
    seen.mouse.drag((600, 360), (100, 360))
    assert seen.value == 1
