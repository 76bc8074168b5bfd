"""`tr` gives what the catalogues say, and falls back where they say nothing fit."""

import codecs
from pathlib import Path

import pytest

from catalogues import GERMAN, JAPANESE, app_in, po_text, write_catalogue
from engine import App, EngineError, EngineWarning, tr
from engine.plugin import shown_text
from support import python


def coins(count):
    return tr("{count} coin", "{count} coins", count=count)


@pytest.fixture
def german():
    write_catalogue("de.po", GERMAN)
    write_catalogue("ja.po", JAPANESE)
    return app_in("de")


def test_with_no_catalogue_it_fills_in_the_source(app):
    assert [coins(0), coins(1), coins(1.5)] == ["0 coins", "1 coin", "1.5 coins"]
    assert tr("{{{name}}}", name="{a.b}") == "{{a.b}}"


def test_a_game_with_no_catalogue_imports_nothing_of_babel():
    python("""
import sys
from engine import App, tr
app = App()
app.screens.add_settings()
app.screens.open("settings")
app.advance(0.1)
assert tr("Back") == "Back"
assert not any(name.startswith(("babel", "engine.languages.shelf")) for name in sys.modules)
""")


def test_messages_plurals_and_contexts_are_translated(german):
    assert tr("Open the door") == "Öffne die Tür"
    assert [coins(1), coins(3), coins(0.5)] == ["Eine Münze", "3 Münzen", "0.5 Münzen"]
    assert [tr("Close", context="verb"), tr("Close")] == ["Schließen", "Close"]


def test_a_translation_reorders_placeholders_and_keeps_their_formats(german):
    assert tr("{name} pays {price:.2f}", name="Ada", price=3) == "3.00 zahlt Ada"


def test_text_that_was_made_earlier_follows_the_language(german):
    text = tr("{name} pays {price:.2f}", name=coins(2), price=1)
    german.languages.current = "ja"
    assert f"{text}" == "コイン2枚 pays 1.00"


def test_each_app_has_its_own_language(german):
    other = app_in("ja")
    assert coins(2) == "コイン2枚"
    german.step()
    assert coins(2) == "2 Münzen"
    assert other.languages.current == "ja"


def test_arabic_has_six_forms():
    forms = "".join(f'msgstr[{index}] "form {index}"\n' for index in range(6))
    write_catalogue("ar.po", f'msgid "{{count}} coin"\nmsgid_plural "{{count}} coins"\n{forms}')
    app = app_in("ar")
    assert [str(shown_text(coins(count)))[-1] for count in (0, 1, 2, 3, 11, 100)] == list("012345")
    assert app.languages.is_right_to_left


def test_a_region_falls_back_to_its_language_and_then_the_source():
    write_catalogue("pt-br/LC_MESSAGES/messages.po", 'msgid "Train"\nmsgstr "Trem"\nmsgid "Car"\nmsgstr ""')
    write_catalogue("pt.po", 'msgid "Train"\nmsgstr "Comboio"\nmsgid "Car"\nmsgstr "Carro"')
    app = app_in("PT-br")
    assert app.languages.current == "pt_BR"
    assert [tr("Train"), tr("Car"), tr("Ship")] == ["Trem", "Carro", "Ship"]


def test_fuzzy_and_obsolete_entries_fall_back():
    entries = (
        '#, fuzzy\nmsgid "A"\nmsgstr "x"\n\n#, fuzzy\n#~ msgid "B"\n#~ msgstr "x"\n\nmsgid "C"\nmsgstr "c"'
    )
    write_catalogue("de.po", entries)
    with app_in("de"):
        assert [tr("A"), tr("B"), tr("C")] == ["A", "B", "c"]


def test_the_games_entry_overrides_the_engines_and_an_empty_one_does_not():
    write_catalogue("de.po", 'msgid "Quit"\nmsgstr "Tschüss"\nmsgid "Back"\nmsgstr ""')
    app = app_in("de")
    assert [tr("Quit"), tr("Back")] == ["Tschüss", "Zurück"]
    assert app.languages.available == {"en": "English", "de": "Deutsch"}


@pytest.mark.parametrize(
    ("system", "expected"),
    [("ja_JP.UTF-8", "ja"), ("fr:de_AT", "de"), ("fr_FR", "en"), ("en_GB:ja", "en"), ("C", "en")],
)
def test_at_first_it_is_the_systems_language_if_the_game_has_it(german, monkeypatch, system, expected):
    monkeypatch.setenv("LANGUAGE", system)
    app = App()
    app.languages.add("locale")
    assert app.languages.current == expected


@pytest.mark.parametrize(
    "translation",
    [
        "{name.__class__}",
        "{name[0]}",
        "{name!r}",
        "{name:>999999999999}",
        "{name:{name}}",
        "{}",
        "{other} {name}",
        "no name",
        "{name",
        'a " quote {name}',
        "{name}" * 5000,
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_entry_falls_back_and_costs_no_other(translation):
    write_catalogue("de.po", f'msgid "Hi {{name}}"\nmsgstr "{translation}"\n{GERMAN}')
    with pytest.warns(EngineWarning, match=r"de\.po:[45]: "):
        app = app_in("de")
    with app:
        assert [tr("Hi {name}", name="Ada"), coins(2)] == ["Hi Ada", "2 Münzen"]


@pytest.mark.parametrize(
    "rule",
    [
        "nplurals=2; plural=open('ran', 'w');",
        "nplurals=2; plural=9**9**9**9;",
        "nplurals=2; plural=1/(n-5);",
        "nplurals=2; plural=n;",
        "nplurals=999999999999; plural=0;",
        "nplurals=2; plural=" + "(" * 400 + "n" + ")" * 400,
        "nplurals=2; plural=" + "n*" * 100_000 + "n",
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_plural_rule_costs_only_the_plurals(rule):
    write_catalogue("de.po", po_text(GERMAN, plural_forms=rule).encode())
    with pytest.warns(EngineWarning, match="de.po:1: the header's Plural-Forms"):
        app = app_in("de")
    with app:
        assert [coins(5), tr("Open the door")] == ["5 coins", "Öffne die Tür"]
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("language", "charset", "encoding", "line_end"),
    [
        ("ja", "UTF-8", "utf-8-sig", "\r\n"),
        ("ja", "UTF-8", "utf-8", "\r"),
        ("ja", "Shift_JIS", "shift_jis", "\r\n"),  # where the last letter's second byte is a backslash
        ("ja", "EUC-JP", "euc_jp", "\n"),
        ("ja", "UTF-8", "utf-16", "\r\n"),
        ("ja", "CHARSET", "utf-8", "\n"),
        ("de", "ISO-8859-1", "latin-1", "\n"),
        ("de", "ISO-8859-1", "utf-8", "\n"),
    ],
)
def test_a_catalogue_reads_the_same_however_it_was_saved(language, charset, encoding, line_end):
    entries, expected = {"de": (GERMAN, "Öffne die Tür"), "ja": (JAPANESE, "ドアを開ける表")}[language]
    write_catalogue(f"{language}.po", po_text(entries, charset).replace("\n", line_end).encode(encoding))
    with app_in(language):
        assert tr("Open the door") == expected


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (po_text(GERMAN).encode("latin-1"), r"de\.po:6: this is not utf-8 text"),
        (po_text(GERMAN, "rot13").encode("latin-1"), "no known encoding"),
        (po_text(GERMAN).encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        (codecs.BOM_UTF8 + b"#" * (9 << 20), "over the limit of 8 MiB"),
        (b"msgid x\n" * 1000, "can't be a gettext catalogue"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_names_the_cause(contents, cause):
    write_catalogue("de.po", contents)
    with pytest.warns(EngineWarning, match=cause):
        app = app_in("de")
    with app:
        assert tr("Open the door") == "Open the door"


def test_a_saved_catalogue_is_reloaded(german):
    write_catalogue("de.po", GERMAN.replace("Öffne die Tür", "Tür auf"))
    assert german.runtime.language.reload() == []
    assert tr("Open the door") == "Tür auf"


def test_a_catalogue_that_is_saved_unreadable_keeps_its_last_good_version(german):
    write_catalogue("de.po", b"\0")
    assert "de.po:1" in german.runtime.language.reload()[0]
    assert tr("Open the door") == "Öffne die Tür"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda app: tr("{a} and {b}", a=1), "needs the keyword `b`"),
        (lambda app: tr("{a.b}", a=1), "is not a placeholder"),
        (lambda app: tr("coin", "coins"), "needs a number as `count`"),
        (lambda app: app.languages.add("nowhere"), "no such folder"),
        (lambda app: setattr(app.languages, "current", "Japanese"), "by its code"),
    ],
)
def test_a_wrong_call_says_what_to_do(app, call, message):
    with pytest.raises(EngineError, match=message):
        call(app)
