"""The engine's catalogues cover its screens, and the settings screen offers the game's languages."""

import calendar
import tomllib

import pytest

from catalogues import GERMAN, JAPANESE, write_catalogue
from engine import App, Ui, tr
from engine.app.help import help_hint, help_text
from engine.ecs.devices.bindings import STANDARD
from engine.ecs.devices.controls import CONTROLS
from engine.features.net.transport import codes, link
from engine.languages.catalogue import Catalogue
from engine.languages.translator import Translator
from engine.plugin import RawInput, shown_text
from engine.tools.cli.messages import messages_in
from support import ROOT, tap, write

HOTKEYS = {"f1": "this help", "f3": "inspector", "f11": "full screen", "escape": "quit", "p": "pause"}


@pytest.fixture(scope="module")
def standard_messages(new_folder):
    """Those in the code of the menus and the help, and the names of controls, months and standard actions."""
    paths = [*(ROOT / "engine/features/ui").glob("*.py"), ROOT / "engine/app/help.py"]
    keys = {message.key for path in paths for message in messages_in(path.name, path.read_bytes())}
    keys |= {
        ("", reason) for reason in (link.HOST_LEFT, link.HOST_SILENT, codes.MISTYPED, codes.OTHER_VERSION)
    }
    keys |= {("month", name) for name in calendar.month_abbr[1:]}
    with new_folder(), pytest.MonkeyPatch.context() as patch:
        app = App()
        for control in CONTROLS:
            label = RawInput(app.world).label(control)
            if label.replace(" ", "").isalpha() and len(label) > 1:
                keys.add(("pad" if control.startswith("pad ") else "key", label))
        asked = []
        patch.setattr(Translator, "find", lambda self, key, count=None: asked.append(key))
        app.languages.current = "de"
        app.screens.add_settings()
        app.screens.open("controls")
        app.advance(0)
        help_text(STANDARD, HOTKEYS.items(), str)
    return keys | {key for key in asked if key.context == "action"}


@pytest.mark.parametrize("language", ["ja", "ar", "de"])
def test_the_engines_catalogue_has_every_message_of_the_standard_screens(language, standard_messages):
    catalogue = Catalogue(ROOT / f"engine/languages/locale/{language}.po", language)
    assert len(standard_messages) > 120
    assert catalogue.faults == []
    assert set(catalogue.translated) == standard_messages


def game():
    app = App("Towers")
    app.languages.add("locale")
    app.screens.add_title("Towers")
    app.screens.add_pause()
    app.screens.add_settings()
    app.screens.add_saves()
    app.screens.add_online()
    return app


@pytest.fixture
def app():
    write_catalogue("de.po", GERMAN)
    write_catalogue("ja.po", JAPANESE)
    return game()


def test_no_standard_screen_shows_text_that_bypasses_the_catalogues(app, monkeypatch):
    shown = []
    for name in ("label", "button", "toggle", "slider", "choice", "key"):
        original = getattr(Ui, name)

        def noting(ui, text, *arguments, widget=original, **keywords):
            shown.append(str(shown_text(text)))
            return widget(ui, text, *arguments, **keywords)

        monkeypatch.setattr(Ui, name, noting)
    app.saves.save("Slot 1", thumbnail=False)
    app.languages.current = "de"
    monkeypatch.setattr(Translator, "find", lambda self, key, count=None: "#")
    for screen in ("title", "pause", "settings", "controls", "save", "load", "online"):
        app.screens.open(screen)
        app.advance(0)
    assert {"".join(filter(str.isalpha, text)) for text in shown} == {"", "Towers"}


def test_the_players_choice_is_kept(app):
    app.screens.open("settings")
    tap(app, "right")
    assert tomllib.loads(app.settings.path.read_text("utf-8")) == {"format": 1, "language": "de"}
    second = game()
    second.advance(0)
    assert tr("Settings") == "Einstellungen"


@pytest.mark.filterwarnings("ignore::engine.EngineWarning")  # The default font lacks some of their names.
@pytest.mark.parametrize(
    ("key", "expected"),
    [("right", "ar de he ja en"), ("return", "ar de he ja en"), ("left", "ja he de ar en")],
)
def test_one_key_goes_through_all_the_languages_though_some_mirror_the_screen(app, key, expected):
    write_catalogue("ar.po", "")
    write_catalogue("he.po", "")
    app.languages.add("locale")
    app.screens.open("settings")
    chosen = []
    for _ in range(5):
        tap(app, key)
        chosen.append(app.languages.current)
    assert chosen == expected.split()


def test_a_kept_language_that_the_game_lacks_is_passed_over(app):
    write(app.settings.path, 'format = 1\nlanguage = "ar"')
    app.advance(0)
    assert app.languages.current == "en"


def test_each_language_goes_by_its_own_name(app):
    assert list(app.languages.available.values()) == ["English", "Deutsch", "日本語"]


def test_a_slots_file_has_one_name_in_every_language(app):
    app.languages.current = "de"
    app.screens.open("save")
    tap(app, "return")
    assert [game.name for game in app.saves.list()] == ["Slot 1"]


def test_the_help_is_in_the_players_language(app):
    app.languages.current = "de"
    lines = help_text(STANDARD, HOTKEYS.items(), str).splitlines()
    assert lines[0] == "\tTastatur und Maus\tGamepad"
    assert {"Springen\tLeertaste\tA", "Diese Hilfe\tF1", "Beenden\tEsc"} <= set(lines)
    assert help_hint() == "F1  Steuerung"


def test_no_word_of_the_help_bypasses_the_catalogues(app, monkeypatch):
    app.languages.current = "de"
    monkeypatch.setattr(Translator, "find", lambda self, key, count=None: "#")
    assert not any(map(str.isalpha, help_text(STANDARD, HOTKEYS.items(), str)))


def test_a_hotkeys_label_from_tr_follows_a_change_of_language(app):
    label = tr("Settings")
    app.languages.current = "de"
    assert help_text({}, [("f2", label)], str).endswith("Einstellungen\tF2")


def test_a_hotkeys_label_is_extracted_as_an_action():
    (message,) = messages_in("game.py", b'app.hotkey("m", show, "open map")')
    assert message.key == ("action", "Open map")
