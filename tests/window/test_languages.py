"""A catalogue that is saved shows at once in a running game, even a paused one."""

import numpy as np

from catalogues import write_catalogue
from support import write

CODE = """
def prepare(app):
    app.languages.add("locale")
    app.languages.current = "de"
    app.clock.paused = True
"""


def test_a_saved_catalogue_changes_the_text_of_a_paused_game(window):
    def ink():
        return np.count_nonzero((window.screen()[:180, :320] == (255, 0, 0)).all(axis=2))

    write_catalogue("de.po", 'msgid "Sign"\nmsgstr "I"')
    write("scene.toml", '[entities.sign]\nText = { text = "Sign", size = 100, color = "red" }')
    window.play("scene.toml", "--size", "320x180", code=CODE)
    window.until(lambda _: ink() > 0, 10)
    one_letter = ink()
    write_catalogue("de.po", 'msgid "Sign"\nmsgstr "I I I"')
    window.until(lambda _: ink() > 2.5 * one_letter, 10)
