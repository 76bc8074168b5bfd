"""The language is no part of checksums, saves or recordings, and what they hold is shown in today's."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest

from catalogues import GERMAN, JAPANESE, app_in, write_catalogue
from engine import ColumnComponent, EngineError, Span, Text, tr
from engine.plugin import shown_text
from support import tap


@dataclass
class Said:
    words: str


@dataclass
class Diary:
    lines: list[str] = field(default_factory=list)
    letters: int = 0


class Label(ColumnComponent):
    words: str = ""


@pytest.fixture(autouse=True)
def catalogues(own_folders):
    write_catalogue("de.po", GERMAN)
    write_catalogue("ja.po", JAPANESE)


def game_in(language):
    app = app_in(language)
    app.world.register(Said, Diary)
    app.world.spawn(Text(tr("Open the door")), name="sign")
    app.world.spawn(Text(), name="purse")

    @app.system
    def write_things_down(world, dt):
        purse = world.get(world.find("purse"), Text)
        purse.text = tr("{count} coin", "{count} coins", count=world.tick)
        diary = world.resource(Diary)
        diary.lines.append(f"{tr('Open the door')}!")
        diary.letters += len(text_of(app, "sign")) + (text_of(app, "sign") in {tr("Open the door")})
        diary.letters += len(purse.text) + sum(len(said.words) for said in world.events(Said))

    return app


def text_of(app, name):
    return app.world.get(app.world.find(name), Text).text


def test_a_recording_made_in_japanese_replays_in_german():
    with game_in("ja") as first:
        first.record("run.rec")
        first.step(3)
        first.input.send(Said(tr("Open the door")))
        first.step(3)
    second = game_in("de")
    second.step(second.replay("run.rec"))
    assert second.checksum() == first.checksum()
    assert second.world.resource(Diary).lines == ["Open the door!"] * 6


def test_a_loaded_save_shows_todays_language():
    first = game_in("ja")
    first.step(3)
    first.saves.save(
        "Slot 1", tr("{name} pays {price:.2f}", name=tr("Open the door"), price=2), thumbnail=False
    )
    second = game_in("de")
    second.saves.load("Slot 1")
    assert [str(text_of(second, name)) for name in ("sign", "purse")] == ["Öffne die Tür", "2 Münzen"]
    assert str(second.saves.list()[0].summary) == "2.00 zahlt Öffne die Tür"
    assert second.checksum() == first.checksum()


def test_a_rewind_leaves_the_language_alone():
    app = game_in("ja")
    app.add_system(lambda world, dt: setattr(app.languages, "current", "ja"))
    app.keep_history()
    app.step(8)
    app.languages.current = "de"
    app.rewind(3)
    assert str(text_of(app, "purse")) == "4 Münzen"


def test_a_saved_scene_has_the_source():
    app = game_in("de")
    app.save_scene("level.toml")
    with open("level.toml", encoding="utf-8") as file:
        assert '"Open the door"' in file.read()


def test_a_column_keeps_what_tr_made_through_a_save():
    first = game_in("ja")
    entity = first.world.spawn(Label(tr("Open the door")))
    first.save_game("game.save")
    second = game_in("de")
    second.world.register(Label)
    second.load_game("game.save")
    assert str(second.world.get(entity, Label).words) == "Öffne die Tür"
    assert second.checksum() == first.checksum()


def test_changing_the_language_in_a_menu_puts_no_state_in_a_recording():
    def states_recorded(keys):
        with game_in("ja") as app:
            app.screens.add_settings()
            app.record("run.rec")
            app.step(2)
            app.screens.open("settings")
            tap(app, *keys)
            app.screens.close()
            app.step(2)
        return Path("run.rec").read_text("utf-8").count('{"state"')

    assert states_recorded(["down"]) == states_recorded(["left"])


WAYS_TO_MAKE_TEXT = [
    lambda text: f"{text}: 5",
    lambda text: f"{text!s:>30}",
    lambda text: text + "!",
    lambda text: "* " + text,
    lambda text: ", ".join([text, text]),
    lambda text: text.upper(),
    lambda text: text[:4],
    lambda text: str(len(text)),
    lambda text: str(Span(text) + "!"),
    lambda text: tr("Hi {name}", name=f"{text}?"),
    str,
    repr,
]


@pytest.mark.parametrize("place", ["setup", "menu"])
def test_nothing_that_is_made_from_a_tr_puts_the_language_into_the_checksum(place):
    def checksum_in(language):
        app = app_in(language)

        def write_down(ui, world):
            world.resource(Diary).lines = [make(tr("Open the door")) for make in WAYS_TO_MAKE_TEXT]

        if place == "menu":
            app.screen(write_down)
            app.screens.open("write_down")
            app.advance(0.02)
        else:
            write_down(None, app.world)
        assert len(app.world.resource(Diary).lines) == len(WAYS_TO_MAKE_TEXT)
        return app.checksum()

    assert checksum_in("de") == checksum_in("ja") == checksum_in("en")


def test_text_that_was_added_to_a_tr_is_translated_after_a_save():
    first = game_in("ja")
    entity = first.world.spawn(Said("{" + tr("Open the door") + "} " + "* " + tr("Close", context="verb")))
    first.save_game("game.save")
    second = game_in("de")
    second.load_game("game.save")
    assert shown_text(second.world.get(entity, Said).words) == "{Öffne die Tür} * Schließen"


@pytest.mark.parametrize(
    ("text", "german"),
    [
        (tr("Close", context="verb"), "Schließen"),
        (tr("{count} coin", "{count} coins", count=3), "3 Münzen"),
        (tr("{count} coin", "{count} coins", count=1.0), "Eine Münze"),
        (
            tr("{name} pays {price:.2f}", name=Span(tr("Close", context="verb"), "red"), price=2),
            "2.00 zahlt Schließen",
        ),
        (tr("Open the door") + "!", "Öffne die Tür!"),
    ],
    ids=range(5),
)
def test_a_scene_keeps_all_of_a_tr(text, german):
    first = app_in("ja")
    first.world.spawn(Text(text), Said(text), Label(text), name="plain")
    first.world.spawn(Text(Span(text, "gold")), name="styled")
    first.save_scene("level.toml")
    second = app_in("de")
    second.world.register(Said, Label)
    second.load_scene("level.toml")
    entity = second.world.find("plain")
    loaded = [text_of(second, "plain"), text_of(second, "styled").text]
    loaded += [second.world.get(entity, cls).words for cls in (Said, Label)]
    assert loaded == [text] * 4
    assert [str(shown_text(each)) for each in loaded] == [german] * 4


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('{ tr = "a", contxt = "b" }', "context"),
        ("{ tr = 1 }", "`tr` is text"),
        ('{ tr = "a", plural = "b" }', "needs a number as `count`"),
        ('{ tr = "{a}", values = { b = 1 } }', "needs the keyword `a`"),
        ('{ tr = "{a}", values = { a = { Transform = {} } } }', "a Span or a StyledText"),
    ],
)
def test_a_wrong_tr_in_a_scene_names_the_cause(app, table, cause):
    Path("level.toml").write_text(f"[entities.sign]\nText = {{ text = {table} }}\n")
    with pytest.raises(EngineError, match=cause):
        app.load_scene("level.toml")
