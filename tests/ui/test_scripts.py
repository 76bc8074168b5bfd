"""Line breaking, mixed directions and typing, in many scripts."""

import numpy as np

from engine import Text
from support import cases, red_ink, stage, write


def ink_of(app, text, **settings):
    entity = app.world.spawn(Text(text, color="red", **settings))
    ink = red_ink(app)
    app.world.despawn(entity)
    return ink


def white_ink(text, **settings):
    """A mask of the pixels of some large text on black."""
    app = stage()
    app.world.spawn(Text(text, 40, **settings))
    return app.screenshot((1280, 720))[..., 0] > 127


def letter_widths(ink):
    """The width of each stretch of columns that have ink, from the left."""
    edges = np.flatnonzero(np.diff(ink.any(axis=0)))
    return np.diff(edges).tolist()[::2]


NARROW_HEBREW = "\u05d5"
WIDE_HEBREW = "\u05e9"


def test_text_wraps_at_its_width():
    rows, columns = np.nonzero(white_ink("many words that wrap around i", width=200))
    assert columns.max() <= 216
    assert rows.max() > 200


def test_a_short_line_can_be_aligned_right():
    ink = white_ink("a long first line\nii", align="right")
    _, all_columns = np.nonzero(ink)
    _, last_line_columns = np.nonzero(ink[70:])
    assert last_line_columns.min() > all_columns.max() - 30


def test_the_first_letter_of_a_hebrew_line_is_on_the_right(dejavu):
    widths = letter_widths(white_ink(f"{NARROW_HEBREW} {WIDE_HEBREW} 1m", font=dejavu))
    assert widths[-1] < 8


def test_a_latin_line_starts_on_the_left_though_hebrew_follows(dejavu):
    widths = letter_widths(white_ink(f"m {NARROW_HEBREW} {WIDE_HEBREW}", font=dejavu))
    assert widths[-1] < 8 < widths[0]


def test_arabic_letters_are_joined(dejavu):
    assert len(letter_widths(white_ink("\u0633\u0644\u0645", font=dejavu))) == 1


@cases("text", control="welcome to our game and have a good time", thai="ยินดีต้อนรับสู่เกมของเราขอให้สนุกกับการผจญภัย")
def test_text_keeps_within_its_width(app, text):
    """Thai has no spaces between its words. Like any other text, it wraps where it must."""
    columns = np.flatnonzero(ink_of(app, text, width=150).any(axis=0))
    assert np.ptp(columns) <= 150


@cases("gap", control=" ", zero_width_space="\u200b")
def test_a_line_breaks_at_a_zero_width_space(app, gap):
    """Translators mark the ends of Thai, Khmer and Japanese words with it."""
    expected = ink_of(app, "mmmm\nwwwwww", width=150)
    assert (ink_of(app, f"mmmm{gap}wwwwww", width=150) != expected).sum() == 0


@cases("after", control="", then_a_number=" 30")
def test_brackets_stay_round_a_latin_word_in_hebrew(app, after):
    """By Unicode's rule N0 they take the line's direction, so a right-to-left mark changes nothing."""
    expected = ink_of(app, f"\u05d0\u05d1 (km)\u200f{after}")
    assert (ink_of(app, f"\u05d0\u05d1 (km){after}") != expected).sum() == 0


@cases(
    "text, lines",
    no_closing_mark_begins_a_line=("あああー", "ああ\nあー"),
    no_opening_bracket_ends_one=("ああ「ああ", "ああ\n「ああ"),
)
def test_japanese_breaks_only_where_it_may(app, text, lines):
    three = np.ptp(np.flatnonzero(ink_of(app, "あああ").any(axis=0)))
    assert (ink_of(app, text, width=int(three * 1.25)) == ink_of(app, lines)).all()


def test_a_line_does_not_break_at_a_no_break_space(app):
    assert (ink_of(app, "mmm 10\xa0wwww", width=150) == ink_of(app, "mmm\n10\xa0wwww", width=150)).all()


def test_hebrew_words_in_a_latin_line_run_leftward(app, dejavu):
    """The expected line has its letters in the order in which they show, kept so by left-to-right marks."""
    shown = ink_of(app, "a \u05d1\u200e \u05d0\u200e z", font=dejavu)
    assert (ink_of(app, "a \u05d0 \u05d1 z", font=dejavu) == shown).all()


@cases("text", japanese_space="山田\u3000花子", persian_non_joiner="\u0645\u06cc\u200c\u0631\u0648\u0645")
def test_a_text_field_takes_what_is_typed(window, text):
    code = f"""
        import pygame
        typed = [""]
        def prepare(app):
            @app.screen()
            def entry(ui, world):
                typed.append(ui.text_field("Name", typed[-1]))
                if len(typed) == 4:
                    pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text={text!a}))
            app.screens.open("entry")
        def report(app):
            return dict(text=typed[-1])
    """
    window.play(write("level.toml", "format = 1"), "--size", "320x240", code=code)
    assert window.until(lambda state: state["text"])["text"] == text
