"""Lists of fonts, the theme's font, and characters that no font has."""

import warnings

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from engine import App, EngineError, EngineWarning, Text, Theme
from support import cases, red_ink, stage, write

SUN = "\u65e5"
MOON = "\u6708"


def block_font(path, characters, *, height=500, ascent=800):
    """A font of 1000 units in which each character is a block 800 wide that stands on the baseline."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in (100, height), (900, height), (900, 0):
        pen.lineTo(corner)
    pen.closePath()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "block"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 100)})
    builder.setupHorizontalHeader(ascent=ascent, descent=-200)
    builder.setupNameTable({"familyName": "Block", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    path.parent.mkdir(exist_ok=True)
    builder.save(path)
    return str(path)


@pytest.fixture
def low(tmp_path):
    return block_font(tmp_path / "low.ttf", SUN, height=300)


@pytest.fixture
def tall(tmp_path):
    return block_font(tmp_path / "tall.ttf", SUN + MOON, height=700, ascent=1400)


def ink(text, app=None, **settings):
    """At this size, a font's 1000 units are 50 pixels."""
    app = app or stage(quality="low")
    app.world.spawn(Text(text, 100, "red", **settings))
    return red_ink(app, (640, 360))


def block_rows(mask):
    """The top and the bottom of each block, from the left."""
    lefts = np.flatnonzero(np.diff(mask.any(axis=0)))[::2] + 5
    return [tuple(np.flatnonzero(mask[:, left])[[0, -1]]) for left in lefts]


def test_each_character_comes_from_the_first_font_that_has_it(low, tall):
    heights = [bottom - top + 1 for top, bottom in block_rows(ink(SUN + MOON, font=(low, tall)))]
    assert heights == [15, 35]


def test_fonts_with_different_ascents_share_a_baseline(low, tall):
    (_, first), (_, second) = block_rows(ink(SUN + MOON, font=(low, tall)))
    assert first == second


def test_the_default_font_comes_last(low):
    assert ink("Hello", font=low).sum() == ink("Hello").sum() > 0


def test_a_word_from_a_later_font_is_shaped_as_that_font_shapes_it(low, dejavu):
    word = "\u0633\u0644\u0627\u0645"
    assert ink(word, font=(low, dejavu)).sum() == ink(word, font=dejavu).sum()


def test_text_follows_the_theme_as_it_changes(low, tall):
    app = stage(quality="low")
    app.screens.theme = Theme(font=low)
    assert ink(SUN, app).sum() == 40 * 15
    app.screens.theme.font = [tall, low]
    assert red_ink(app, (640, 360)).sum() == 40 * 35


def test_a_texts_own_font_comes_before_the_themes(low, tall):
    app = stage(quality="low")
    app.screens.theme = Theme(font=tall)
    assert ink(SUN + MOON, app, font=low).sum() == 40 * (15 + 35)


def test_a_missing_character_is_reported_once_by_name(low):
    with pytest.warns(EngineWarning, match=r"U\+3042 HIRAGANA LETTER A.*low\.ttf.*Theme") as reports:
        ink("\u3042\u3042", font=low)
        ink("again \u3042", font=low, width=900)
    assert len(reports) == 1


def test_many_missing_characters_do_not_flood_the_log(low):
    with pytest.warns(EngineWarning) as reports:
        ink("".join(map(chr, range(0x3041, 0x3090))), font=low)
    assert len(reports) == 8


def test_a_missing_character_does_not_raise_where_warnings_do(low, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ink("\u3042", font=low)
    assert "HIRAGANA LETTER A" in capsys.readouterr().err


def test_a_scenes_fonts_are_found_from_its_folder(tmp_path):
    paths = [block_font(tmp_path / "level" / name, SUN) for name in ("a.ttf", "b.ttf")]
    scene = write(tmp_path / "level/scene.toml", '[entities.sign]\nText = { font = ["a.ttf", "b.ttf"] }')
    app = App()
    app.load_scene(scene)
    assert app.world.get(app.world.find("sign"), Text).font == tuple(paths)


def test_a_scene_names_the_font_of_a_list_that_is_missing(tmp_path, low):
    scene = write(tmp_path / "scene.toml", '[entities.sign]\nText = { font = ["low.ttf", "gone.ttf"] }')
    with pytest.raises(EngineError, match=r"there is no file 'gone\.ttf'"):
        App().load_scene(scene)


@cases("content", empty=b"", text=b"junk" * 500, cut_short=b"\0\1\0\0\0\x0a")
@cases("step", first=-1, later=1)
def test_a_file_that_is_no_font_is_refused_before_it_is_needed(tmp_path, low, content, step):
    junk = tmp_path / "junk.ttf"
    junk.write_bytes(content)
    with pytest.raises(EngineError, match=r"junk\.ttf: this is not a TTF or OTF font"):
        ink(SUN, font=(low, junk)[::step])
