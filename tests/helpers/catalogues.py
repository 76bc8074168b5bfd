"""Small gettext catalogues for tests. Their translations were made by a model."""

from pathlib import Path

from engine import App

GERMAN = """
msgid "Open the door"
msgstr "Öffne die Tür"

msgid "{count} coin"
msgid_plural "{count} coins"
msgstr[0] "Eine Münze"
msgstr[1] "{count} Münzen"

msgctxt "verb"
msgid "Close"
msgstr "Schließen"

msgid "{name} pays {price:.2f}"
msgstr "{price} zahlt {name}"
"""
JAPANESE = """
msgid "Open the door"
msgstr "ドアを開ける表"

msgid "{count} coin"
msgid_plural "{count} coins"
msgstr[0] "コイン{count}枚"
"""


def po_text(entries, charset="UTF-8", plural_forms=None):
    """A whole file. Without `plural_forms`, its header is three lines long."""
    header = f'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset={charset}\\n"\n'
    if plural_forms:
        header += f'"Plural-Forms: {plural_forms}\\n"\n'
    return header + entries


def write_catalogue(name, contents):
    """Write a file under locale/. Text is taken as its entries, and bytes as all of it."""
    path = Path("locale", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents if isinstance(contents, bytes) else po_text(contents).encode())
    return path


def app_in(language, title="Translated"):
    """An app with the catalogues that have been written."""
    app = App(title)
    app.languages.add("locale")
    app.languages.current = language
    return app
