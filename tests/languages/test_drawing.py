"""Translated text is drawn just as the translation itself would be, in today's language."""

import numpy as np
import pytest

from catalogues import GERMAN, app_in, write_catalogue
from engine import App, Span, Text, tr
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
    ],
    ids=["plain", "styled value", "styled part"],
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
