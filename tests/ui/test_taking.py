"""What a screen or a HUD takes never reaches the game, and the rest does."""

from types import SimpleNamespace

import pytest
from pointer import Pointer

from support import tap

BUTTONS = ("left", "middle", "right", "back", "forward")
WATCHED = (
    *(f"mouse {button}" for button in BUTTONS),
    *("wheel up", "return", "escape", "pad x", "pad right shoulder", "pad left stick down"),
)
OUTSIDE = (20, 20)


def add_panel(app, kind, *, has_tabs=True, keys=()):
    """`heard` gathers what the game's ticks and frames see, from the moment that the panel is shown."""
    game = SimpleNamespace(app=app, mouse=Pointer(app), heard=set())

    def panel(ui, world):
        with ui.panel() as game.panel:
            if ui.button("Close"):
                app.screens.close()
            game.button = ui.last
            if has_tabs:
                ui.tabs("A", "AB")
            ui.space(200)

    def listen(world, dt):
        game.heard |= {name for name in WATCHED if app.input.axis(name) or app.input.released(name)}
        if any(app.input.mouse_motion):
            game.heard.add("motion")
        if app.input.wheel:
            game.heard.add("wheel")

    app.add_system(listen)
    app.add_system(lambda world, dt: listen(world, dt), "frame")
    if kind == "hud":
        app.hud(panel)
    else:
        app.screen(panel, pauses=kind == "pausing", keys=keys)
        app.screens.open("panel")
    app.advance(1 / 60)
    game.mouse.move_to(game.panel.rect)
    game.heard.clear()
    return game


@pytest.fixture(params=["hud", "screen", "pausing"])
def game(request, app):
    return add_panel(app, request.param)


def test_no_drag_that_begins_on_a_background_reaches_the_game(game):
    for button in BUTTONS:
        game.mouse.press(button)
        game.mouse.move_to(OUTSIDE)
        game.mouse.move_to(game.panel.rect)
        game.mouse.release(button)
    assert game.heard == set()


def test_nothing_done_with_the_mouse_during_such_a_drag_reaches_the_game(game):
    game.mouse.press()
    game.mouse.click(OUTSIDE, "right")
    game.mouse.scroll(1)
    assert game.heard == set()


def test_the_wheel_over_a_panel_never_reaches_the_game(game):
    game.mouse.scroll(1)
    tap(game.app, "wheel up")
    assert game.heard == set()


def test_the_game_knows_where_the_pointer_is_during_a_drag(app):
    game = add_panel(app, "hud")
    game.mouse.press()
    game.mouse.move_to(OUTSIDE)
    assert app.input.mouse_position == OUTSIDE


@pytest.mark.parametrize("kind", ["hud", "screen"])
def test_the_games_own_drag_goes_on_over_a_panel(app, kind):
    game = add_panel(app, kind)
    game.mouse.move_to(OUTSIDE)
    game.mouse.press()
    game.heard.clear()
    game.mouse.move_to(game.panel.rect)
    assert game.heard == {"mouse left", "motion"}


def test_a_game_that_captures_the_mouse_gets_no_motion_while_a_screen_has_the_pointer(app):
    game = add_panel(app, "screen")
    app.input.capture_mouse = True
    game.mouse.move_to(OUTSIDE)
    assert game.heard == set()


def test_a_hud_takes_no_click_of_a_captured_mouse(app):
    game = add_panel(app, "hud")
    app.input.capture_mouse = True
    game.mouse.press()
    assert game.heard == {"mouse left"}


@pytest.mark.parametrize("kind", ["screen", "pausing"])
@pytest.mark.parametrize("key", ["return", "escape", "mouse back"])
def test_the_press_that_closes_a_screen_never_reaches_the_game(app, kind, key):
    game = add_panel(app, kind, keys="mouse back")
    app.input.press(key)
    app.advance(0.1)
    app.advance(0.1)
    app.input.release(key)
    app.advance(0.1)
    assert app.screens.current is None
    assert game.heard == set()


def test_no_part_of_a_sticks_push_reaches_the_game(app):
    game = add_panel(app, "pausing")
    for strength in (0.3, 1.0):
        app.input.press("pad left stick down", strength)
        app.advance(0.1)
    app.screens.close()
    for strength in (0.4, 0.2):
        app.input.press("pad left stick down", strength)
        app.advance(0.1)
    assert game.heard == set()


@pytest.mark.parametrize(("has_tabs", "heard"), [(True, {"pad x"}), (False, {"pad x", "pad right shoulder"})])
def test_the_game_keeps_the_buttons_that_a_screen_has_no_use_for(app, has_tabs, heard):
    game = add_panel(app, "screen", has_tabs=has_tabs)
    tap(app, "pad x", "pad right shoulder")
    assert game.heard == heard


def test_bare_text_over_a_panel_makes_no_hole_in_it(app):
    @app.hud
    def hud(ui, world):
        with ui.panel(anchor="center"):
            ui.label("Under")
        with ui.column(anchor="center"):
            ui.label("Over")

    mouse = Pointer(app)
    mouse.move_to((640, 360))
    mouse.press()
    assert not app.input.held("mouse left")
