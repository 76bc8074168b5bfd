"""Translated text is drawn just as the translation itself would be, in today's language."""

import numpy as np
import pytest

from catalogues import GERMAN, app_in, write_catalogue
from engine import App, EngineWarning, ItemStack, ItemType, Span, Text, tr
from support import write

SIZE = (320, 180)


@pytest.fixture
def app():
    write_catalogue("de.po", GERMAN)
    return app_in("en")


def picture_of(words):
    plain = App()
    plain.world.spawn(Text(words, size=60))
    return plain.screenshot(SIZE)


def pays():
    return tr("{name} pays {price:.2f}", name=Span(tr("Open the door"), "gold"), price=1)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: tr("Close", context="verb"), "Schließen"),
        (pays, "1.00 zahlt " + Span("Öffne die Tür", "gold")),
        (lambda: tr("Open the door") + Span("!", "red"), "Öffne die Tür" + Span("!", "red")),
        (lambda: Span(pays(), "red"), Span("1.00 zahlt ", "red") + Span("Öffne die Tür", "gold")),
    ],
    ids=["plain", "styled value", "styled part", "styled value in a span"],
)
def test_a_text_follows_the_language_also_after_a_load(app, make, expected):
    app.world.spawn(Text(make(), size=60))
    app.save_game("game.save")
    app.load_game("game.save")
    in_english = app.screenshot(SIZE)
    app.languages.current = "de"
    in_german = app.screenshot(SIZE)
    assert np.array_equal(in_german, picture_of(expected))
    assert not np.array_equal(in_german, in_english)


@pytest.mark.parametrize(("translate", "expected"), [("true", "Öffne die Tür"), ("false", "Open the door")])
def test_a_scenes_text_is_translated_unless_it_says_not(app, translate, expected):
    scene = f'[entities.sign]\nText = {{ text = "Open the door", size = 60, translate = {translate} }}'
    app.load_scene(write("scene.toml", scene))
    app.languages.current = "de"
    assert np.array_equal(app.screenshot(SIZE), picture_of(expected))


def test_widgets_follow_the_language_though_their_text_was_made_once(app):
    def show(app, words, name):
        @app.screen
        def menu(ui, world):
            ui.label(words)
            ui.toggle(name, True)
            ui.slider(name, 0.5)
            ui.choice(name, name, [name])
            ui.tabs(name, [name])
            ui.bar(0.5, text=name)

        app.screens.open("menu")
        return app.screenshot(SIZE)

    expected = show(App(), "1.00 zahlt " + Span("Öffne die Tür", "gold"), "Öffne die Tür")
    show(app, pays(), tr("Open the door"))
    app.languages.current = "de"
    assert np.array_equal(app.screenshot(SIZE), expected)


def screen_of(app, show):
    app.hud(lambda ui, world: show(ui))
    app.advance(1 / 60)
    return app.screenshot(SIZE)


def test_an_item_with_no_picture_has_its_name_translated(app):
    def slot_of(name):
        return lambda ui: ui.slots("bag", [ItemStack(name)], {name: ItemType()}, size=400)

    screen_of(app, slot_of("Open the door"))
    app.languages.current = "de"
    assert np.array_equal(app.screenshot(SIZE), screen_of(App(), slot_of("Öffne die Tür")))


def test_a_choice_keeps_the_style_of_its_value():
    value = Span("MMM", "#00ff00", bold=True)
    red, green, _ = screen_of(App(), lambda ui: ui.choice("", value, [value])).astype(int).T
    assert (green - red).max() > 150


def test_a_translated_tab_is_known_by_its_source(app):
    pages = []
    app.languages.current = "de"
    screen_of(app, lambda ui: pages.append(ui.tabs("Open the door", [tr("Map"), tr("Open the door")])))
    assert pages[0] == "Open the door"


@pytest.mark.parametrize(
    ("plural", "form"),
    [("{count coins", "{count.real}"), ("{count} coins", "{count}" * 99)],
    ids=["brace", "many"],
)
def test_a_plural_entry_that_could_not_be_drawn_falls_back(app, plural, form):
    entry = f'msgid "{{count}} coin"\nmsgid_plural "{plural}"\nmsgstr[0] "{form}"\nmsgstr[1] "{form}"'
    write_catalogue("de.po", entry)
    with pytest.warns(EngineWarning, match="de.po:4"):
        app.languages.current = "de"
    assert str(tr("{count} coin", "{count} coins", count=3)) == "3 coins"
