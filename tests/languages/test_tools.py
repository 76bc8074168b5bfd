"""Extracting a game's messages with pybabel, checking its catalogues, and building it."""

from pathlib import Path

import pytest
from babel.messages.frontend import CommandLineInterface
from babel.messages.pofile import read_po

from catalogues import GERMAN, app_in, write_catalogue
from engine import EngineError, tr
from engine.tools.cli.catalogue_checks import mistakes_in
from engine.tools.cli.check import check
from support import ecliptic, write

GAME = """from engine import App, tr
app = App()
app.languages.add("locale")
tr("Open the door")
# Translators: gold ones.
tr("{count} coin", "{count} coins", count=3)
tr("Close", context="verb")
tr("{name} pays {price:.2f}", name="Ada", price=1)
app.input.bind("open_map", "m")
"""
SCENE = """[entities.name]
Text = { text = "Ada", translate = false }
[entities.sign]
Text = { size = 30, text = "Keep \\"out\\"" }
"""


def pybabel(line):
    CommandLineInterface().run(["pybabel", "-q", *line.split()])


@pytest.fixture(scope="module")
def template(new_folder):
    with new_folder():
        write("main.py", GAME)
        write("levels/one.toml", SCENE)
        write("babel.cfg", "[ecliptic: **.py]\n[ecliptic: **.toml]\n")
        pybabel("extract -F babel.cfg -c Translators: -o messages.pot .")
        return Path("messages.pot").absolute()


@pytest.fixture(scope="module")
def extracted(template):
    with template.open("rb") as file:
        return read_po(file)


def test_pybabel_extracts_plurals_contexts_and_comments(extracted):
    assert extracted["{count} coin"].id == ("{count} coin", "{count} coins")
    assert extracted["{count} coin"].auto_comments == ["Translators: gold ones."]
    assert extracted.get("Close", "verb").locations == [("main.py", 7)]


def test_pybabel_extracts_a_scenes_texts(extracted):
    assert extracted['Keep "out"'].locations == [("levels/one.toml", 4)]
    assert "Ada" not in extracted


def test_pybabel_extracts_what_the_standard_screens_show(extracted):
    for text, context in [("Full screen", None), ("Space", "key"), ("May", "month"), ("Open map", "action")]:
        assert extracted.get(text, context), text


def test_a_catalogue_that_pybabel_starts_and_updates_is_used(template):
    pybabel(f"init -i {template} -d locale -l pl")
    path = Path("locale/pl/LC_MESSAGES/messages.po")
    text = path.read_text("utf-8")
    for index, form in enumerate(["moneta", "monety", "monet"]):
        text = text.replace(f'msgstr[{index}] ""', f'msgstr[{index}] "{{count}} {form}"')
    path.write_text(text, "utf-8")
    pybabel(f"update -i {template} -d locale")
    with app_in("pl"):
        shown = [tr("{count} coin", "{count} coins", count=count) for count in (1, 22, 25)]
    assert shown == ["1 moneta", "22 monety", "25 monet"]


def mistakes(target="locale"):
    with pytest.raises(EngineError) as raised:
        check(target)
    return [line.strip().replace("\\", "/") for line in str(raised.value).splitlines()[1:]]


@pytest.mark.parametrize("target", [".", "locale", "locale/de.po"])
def test_check_passes_a_whole_catalogue(target, capsys):
    write("main.py", GAME)
    write_catalogue("de.po", GERMAN)
    check(target)
    assert "no mistakes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "start", "problem"),
    [
        ("{price} zahlt", "zahlt", "locale/de.po:17:", "lacks {price}"),
        ("{price} zahlt", "{preis} zahlt", "locale/de.po:17:", "has {preis}"),
        ('msgstr[1] "{count} Münzen"', "", "locale/de.po:8:", "1 plural forms, and nplurals is 2"),
        ('"Öffne die Tür"', '""', "locale/de.po:5:", "empty"),
        ('\nmsgid "Open', '#, fuzzy\nmsgid "Open', "locale/de.po:5:", "fuzzy"),
        ('"Schließen"\n', '"Schließen"\nmsgid "Open the door"\nmsgstr "x"', "locale/de.po:16:", "line 5"),
        ('msgctxt "verb"', "", "main.py:7:", "'Close' in the context 'verb' is missing from locale/de.po"),
        ('"{count} coins"', '"{count} coinz"', "locale/de.po:8:", "main.py:6 has '{count} coins'"),
        ('{name}"\n', '{name}"\nmsgid "A"\nmsgstr "open\n', "locale/de.po:20:", "expected a line"),
    ],
)
def test_check_reports_a_mistake_by_file_and_line(old, new, start, problem):
    write("main.py", GAME)
    write_catalogue("de.po", GERMAN.replace(old, new))
    (mistake,) = mistakes()
    assert mistake.startswith(start)
    assert problem in mistake


@pytest.mark.parametrize("name", ["jp", "japanese"])
def test_check_reports_an_unknown_language(name):
    write_catalogue(f"{name}.po", GERMAN)
    assert mistakes()[0].startswith(f"locale/{name}.po:1: '{name}' is no known language")


def test_check_asks_for_the_standard_screens_only_in_a_language_that_the_engine_lacks():
    write("main.py", 'app.languages.add("locale")\napp.screens.add_pause()')
    write_catalogue("de.po", 'msgid "Resume"\nmsgstr ""')
    write_catalogue("fr.po", "")
    found = mistakes()
    assert "main.py:1: 'Resume' is missing from locale/fr.po" in found
    assert not any("de.po" in mistake for mistake in found)


def test_checking_a_scene_checks_the_catalogues_that_its_plugin_adds():
    write("scene.toml", '[entities.sign]\nText = { text = "Keep out" }')
    write("main.py", 'def plugin(app):\n    app.languages.add("locale")')
    write_catalogue("de.po", GERMAN)
    output = ecliptic("check", "scene.toml", "--plugin", "main.py", status=2).stderr
    assert "scene.toml:2: 'Keep out' is missing" in output


def test_a_catalogue_for_a_region_of_the_sources_language_needs_only_what_differs(capsys):
    write("main.py", GAME + "app.screens.add_pause()")
    write_catalogue("en_GB.po", 'msgid "Open the door"\nmsgstr "Do open the door"')
    check("locale")
    assert "no mistakes" in capsys.readouterr().out


def test_a_tr_in_a_scene_is_extracted_with_its_context_and_plural(own_folders):
    write(
        "one.toml",
        '[entities.a]\nSign = { words = { tr = "oar", plural = "oars", count = 2, context = "boat" } }',
    )
    write("babel.cfg", "[ecliptic: **.toml]\n")
    pybabel("extract -F babel.cfg -o messages.pot .")
    with open("messages.pot", "rb") as file:
        assert [(each.id, each.context) for each in read_po(file) if each.id] == [(("oar", "oars"), "boat")]


def test_check_reports_a_tr_that_is_made_plain_text(own_folders):
    write_catalogue("de.po", GERMAN)
    door = 'tr("Open the door")'
    lines = [
        f"{door} + '!'",
        f"f'{{{door}}}!'",
        f"' '.join([{door}])",
        f"'%s' % {door}",
        f"'{{}}'.format({door})",
    ]
    write("main.py", "\n".join(lines))
    mistakes = mistakes_in([Path("locale").absolute()], Path.cwd())
    assert [each.split(": ")[0] for each in mistakes] == [f"main.py:{line}" for line in (2, 3, 4, 5)]
