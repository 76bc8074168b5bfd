"""Colours, bold and pictures in a text, and revealing it."""

import numpy as np
import pytest
from PIL import Image

from engine import App, EngineError, Span, StyledText, Text, Texture
from support import cases, stage, write

SIZE = (640, 360)
RED, GREEN, BLUE = range(3)
ARABIC = "\u0633\u0644\u0645"
ALEF, BET, GIMEL = "\u05d0\u05d1\u05d2"
WIDE_ICON = Texture(np.full((8, 16, 4), (0, 255, 0, 255)))


def on_hud(text, *, font=None, **settings):
    app = stage(quality="low")
    app.world.spawn(Text(text, 60, "red", background="black", font=font, **settings))
    return app.screenshot(SIZE)


def in_label(text, *, font=None, **settings):
    app = stage(quality="low")
    app.screens.theme.font = font
    app.hud(lambda ui, world: ui.label(text, 60, color="red", **settings))
    return app.screenshot(SIZE)


everywhere = cases("show", hud=on_hud, label=in_label)


def ink(picture, channel):
    return (picture[..., channel] > 127) & (picture.sum(axis=2) < 300)


def columns(picture, channel):
    return np.flatnonzero(ink(picture, channel).any(axis=0))


@everywhere
def test_a_span_has_its_own_colour(show):
    picture = show("one " + Span("two", "blue"))
    assert columns(picture, RED).max() < columns(picture, BLUE).min()


@everywhere
def test_colours_move_no_letter_of_a_wrapped_text(show):
    styled = show("many wo" + Span("rds that (wrap) a", "blue") + "round\nit", width=330)
    plain = show("many words that (wrap) around\nit", width=330)
    assert np.array_equal(ink(styled, RED) | ink(styled, BLUE), ink(plain, RED))


def test_bold_has_more_ink():
    assert ink(on_hud(Span("word", bold=True)), RED).sum() > 1.1 * ink(on_hud("word"), RED).sum()


@everywhere
def test_a_picture_is_sized_to_the_line_and_set_between_its_words(show):
    picture = show("a" + Span(picture=WIDE_ICON) + Span("b", "blue"))
    assert ink(picture, GREEN).sum() == 36 * 72
    assert columns(picture, RED).max() < columns(picture, GREEN).min() < columns(picture, BLUE).min()


def test_parts_run_from_the_right_in_hebrew(dejavu):
    picture = on_hud(f"{ALEF} " + Span(picture=WIDE_ICON) + Span(f" ({BET})", "blue"), font=dejavu)
    assert columns(picture, BLUE).max() < columns(picture, GREEN).min() < columns(picture, RED).min()


def test_an_arabic_word_stays_joined_across_colours(dejavu):
    styled = on_hud(Span(ARABIC[0], "blue") + ARABIC[1:], font=dejavu)
    assert np.array_equal(ink(styled, RED) | ink(styled, BLUE), ink(on_hud(ARABIC, font=dejavu), RED))
    assert columns(styled, RED).max() < columns(styled, BLUE).min()


@everywhere
def test_revealed_letters_are_where_they_will_stay(show):
    half = show("abcd\nefgh", reveal=0.75, align="center")
    marked = show("abcd\nef" + Span("gh", "blue"), align="center")
    assert np.array_equal(ink(half, RED), ink(marked, RED))


def test_hebrew_is_revealed_in_reading_order(dejavu):
    half = on_hud(f"{ALEF}{BET}{GIMEL} 12", font=dejavu, reveal=2 / 6)
    marked = on_hud(ALEF + BET + Span(f"{GIMEL} 12", "blue"), font=dejavu)
    assert np.array_equal(ink(half, RED), ink(marked, RED))
    assert columns(half, RED).min() > columns(marked, BLUE).max()


def test_a_letter_is_revealed_with_its_marks(dejavu):
    letter = "x\u0302\u0323"
    assert np.array_equal(on_hud(letter + "y", font=dejavu, reveal=0.5), on_hud(letter, font=dejavu))


@everywhere
def test_a_picture_waits_for_its_turn(show):
    assert not ink(show("a" + Span(picture=WIDE_ICON), reveal=0.5), GREEN).any()


@cases("on_a_label", hud=False, label=True)
def test_a_picture_follows_its_texture_when_that_is_resized(on_a_label):
    icon = Texture(np.full((8, 8, 4), (0, 255, 0, 255)), changing=True)
    app = stage(quality="low")
    if on_a_label:
        app.hud(lambda ui, world: ui.label(Span(picture=icon), 60))
    else:
        app.world.spawn(Text(Span(picture=icon), 60))
    assert ink(app.screenshot(SIZE), GREEN).sum() == 36 * 36
    icon.update(WIDE_ICON.pixels)
    assert ink(app.screenshot(SIZE), GREEN).sum() == 36 * 72


def test_a_focused_button_draws_its_spans_in_its_own_colour():
    app = stage(quality="low")
    app.screens.theme.on_accent = "red"

    @app.screen
    def menu(ui, world):
        ui.button(Span("Open", "blue"), size=60)

    app.screens.open("menu")
    app.advance(1 / 60)
    picture = app.screenshot(SIZE)
    assert ink(picture, RED).any()
    assert not ink(picture, BLUE).any()


def test_a_part_of_another_type_is_refused():
    with pytest.raises(EngineError, match="a string or a Span, not 3"):
        StyledText(["coins: ", 3])


SCENE = """
    [entities.hint.Text]
    text.parts = ["Press ", { picture = "a.png" }, { text = "now", color = "red", bold = true }]
"""


@pytest.fixture
def hint(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.png")
    return "Press " + Span(picture=tmp_path / "a.png") + Span("now", "red", bold=True)


def hint_in(app):
    return app.world.get(app.world.find("hint"), Text).text


def test_a_scene_holds_styled_text(tmp_path, hint):
    app = App()
    app.load_scene(write(tmp_path / "scene.toml", SCENE))
    assert hint_in(app) == hint


def test_a_written_scene_keeps_styled_text(tmp_path, hint):
    app = App()
    app.world.spawn(Text(hint), name="hint")
    app.save_scene(tmp_path / "scene.toml")
    other = App()
    other.load_scene(tmp_path / "scene.toml")
    assert hint_in(other) == hint


def test_a_save_keeps_styled_text(tmp_path, hint):
    app = App()
    app.world.spawn(Text(hint), name="hint")
    app.save_game(tmp_path / "game.save")
    other = App()
    other.load_game(tmp_path / "game.save")
    assert hint_in(other) == hint
