"""A screen's layout and picture are kept from one frame to the next."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine import Texture
from engine.plugin import Canvas
from support import stage, tap

SIZE = (400, 300)


def menu_scene():
    app = stage()
    texture = Texture(np.full((30, 30, 3), 200), changing=True)
    scene = SimpleNamespace(app=app, texture=texture, score=0, name="Bo", is_in_row=False, is_enabled=True)

    @app.screen(pauses=True)
    def menu(ui, world):
        ui.key("Jump")
        scene.name = ui.text_field("Name", scene.name)
        ui.label(f"score {scene.score}")
        with ui.row():
            ui.picture(texture, (40, 40))
            if scene.is_in_row:
                ui.button("Buy", enabled=scene.is_enabled)
        if not scene.is_in_row:
            ui.button("Buy", enabled=scene.is_enabled)
        with ui.scroll(100):
            for number in range(6):
                ui.button(f"item {number}")

    app.screens.open("menu")
    app.advance(0)
    return scene


def move_caret(scene):
    tap(scene.app, "down")
    scene.app.screenshot(SIZE)
    tap(scene.app, "left")


EDITS = {
    "a label": lambda scene: setattr(scene, "score", 1),
    "a widget's container": lambda scene: setattr(scene, "is_in_row", True),
    "a control's state": lambda scene: setattr(scene, "is_enabled", False),
    "the focus": lambda scene: tap(scene.app, "down"),
    "the caret": move_caret,
    "a wait for a key": lambda scene: tap(scene.app, "return"),
    "scrolling": lambda scene: tap(scene.app, "page down"),
    "the theme": lambda scene: setattr(scene.app.screens.theme, "size", 30),
    "a texture's size": lambda scene: scene.texture.update(np.indices((60, 60, 3))[0] * 4),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_screen_that_was_drawn_before_shows_a_change(edit):
    kept = menu_scene()
    before = kept.app.screenshot(SIZE)
    EDITS[edit](kept)
    fresh = menu_scene()
    EDITS[edit](fresh)
    fresh.app.screenshot((64, 64))  # nothing is kept through another size
    after = kept.app.screenshot(SIZE)
    assert (after == fresh.app.screenshot(SIZE)).all()
    assert (after != before).any()


def test_only_a_text_that_has_changed_is_laid_out_again(monkeypatch):
    scene = menu_scene()
    texts = set()
    lay_out = Canvas.lay_out

    def note(canvas, text, *arguments, **keywords):
        texts.add(text)
        return lay_out(canvas, text, *arguments, **keywords)

    monkeypatch.setattr(Canvas, "lay_out", note)
    scene.app.advance(0)
    scene.score = 1
    scene.app.advance(0)
    assert texts == {"score 1"}
