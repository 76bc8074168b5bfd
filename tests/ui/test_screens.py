"""Screens: opening them, working their controls, and what they keep from the game."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest

from engine import App, EngineError, Mesh, Texture, Theme, Vec3
from support import cases, ecliptic, stage, tap, write

ACCENT = (255, 193, 77)


@dataclass
class Buy:
    what: str
    where: Vec3 = (0.0, 0.0, 0.0)


@dataclass
class Shop:
    """What the player has done on the screen that `add_shop` makes."""

    level: float = 0.5
    is_on: bool = False
    mode: str = "a"
    name: str = ""
    bought: list[str] = field(default_factory=list)
    calls: int = 0


def add_shop(app):
    shop = Shop()

    @app.screen(pauses=True, keys="escape")
    def pause(ui, world):
        shop.calls += 1
        ui.label("Paused", size=48)
        if ui.button("Resume"):
            app.screens.close()
        ui.button("Sold out", enabled=False)
        if ui.button("Buy"):
            app.input.send(Buy("tower", np.array([1.0, 2, 3])))
        shop.level = ui.slider("Music", shop.level)
        shop.is_on = ui.toggle("On", shop.is_on)
        shop.mode = ui.choice("Mode", shop.mode, "abc")
        shop.name = ui.text_field("Name", shop.name, limit=4)
        if ui.button("Cheat"):
            world.spawn(Mesh())
            world.state = "cheated"

    @app.system
    def sell(world, dt):
        for event in world.events(Buy):
            shop.bought.append(event.what)
            world.spawn(Mesh())

    return shop


@pytest.fixture
def shop(app):
    return add_shop(app)


class Mouse:
    def __init__(self, app):
        self.app = app
        self.x = 0
        self.y = 0

    def move_to(self, x, y):
        self.app.input.move_mouse(x - self.x, y - self.y)
        self.x = x
        self.y = y
        self.app.advance(1 / 60)


def focused_box(app):
    """The edges of what has the accent colour."""
    rows, columns = np.nonzero((app.screenshot() == ACCENT).all(axis=2))
    return SimpleNamespace(left=columns.min(), top=rows.min(), right=columns.max(), bottom=rows.max())


# Opening and closing


def press_resume(app):
    app.screens.open("pause")
    app.input.press("return")
    app.advance(0.1)


def test_a_screen_opens_on_its_first_control(app, shop):
    press_resume(app)
    assert app.screens.current is None
    assert shop.calls == 1


def test_a_screen_pauses_the_game_until_it_closes(app, shop):
    press_resume(app)
    assert app.tick == 0
    app.advance(0.1)
    assert app.tick == 6


def test_a_key_that_a_screen_took_never_reaches_the_game(app, shop):
    held = []
    app.add_system(lambda world, dt: held.append(app.input.held("return")))
    press_resume(app)
    app.advance(0.1)
    assert held == [False] * 6


def test_an_unknown_screen_gets_the_nearest_name(app, shop):
    with pytest.raises(EngineError, match="'pause'"):
        app.screens.open("paws")


# Keys, pads and the mouse


@cases(
    "prefix, press, back, spelling",
    keyboard=("", "return", "escape", ["b", "x", "backspace", "a"]),
    pad=("pad ", "pad a", "pad b", ["pad a", "pad right", "pad up", "pad right", "pad a"]),
    stick=(
        "pad left stick ",
        "pad a",
        "pad b",
        ["pad a", "pad left stick right", "pad left stick up", "pad left stick right", "pad a"],
    ),
)
def test_keys_or_a_pad_work_every_control(app, shop, prefix, press, back, spelling):
    down, left, right = (prefix + direction for direction in ("down", "left", "right"))
    tap(app, "escape")
    paused_at = app.tick
    tap(app, down, press)  # Buy
    tap(app, down, right, right)  # Music
    tap(app, down, press)  # On
    tap(app, down, left)  # Mode
    tap(app, down, *spelling)  # Name
    assert app.tick == paused_at + 1, "the game is still paused, apart from the purchase's tick"
    tap(app, down, down, back)
    assert (shop.bought, shop.level, shop.is_on, shop.mode, shop.name) == (["tower"], 0.6, True, "c", "ba")
    assert app.screens.current is None
    assert app.tick > paused_at + 1


def test_a_program_types_into_a_text_field(app, shop):
    tap(app, "escape", "up", "up")
    app.input.type_text("Zoë Ann")
    app.advance(1 / 60)
    assert shop.name == "Zoë "


@pytest.fixture(scope="module")
def mouse_session():
    """The mouse points at Buy and clicks it, and then drags the slider below it off to the left."""
    app = App()
    shop = add_shop(app)
    mouse = Mouse(app)
    tap(app, "escape", "down")
    buy = focused_box(app)
    tap(app, "up")
    mouse.move_to(buy.left + 30, buy.top + 10)
    pointed_at = focused_box(app)
    tap(app, "mouse left")
    mouse.move_to(buy.right - 150, buy.top + 80)
    app.input.press("mouse left")
    mouse.move_to(0, 0)
    app.input.release("mouse left")
    tap(app, "escape", "w")
    return SimpleNamespace(shop=shop, buy=buy, pointed_at=pointed_at)


def test_pointing_at_a_control_gives_it_the_focus(mouse_session):
    assert mouse_session.pointed_at.top == mouse_session.buy.top


def test_a_click_presses_a_button(mouse_session):
    assert mouse_session.shop.bought == ["tower"]


def test_a_drag_moves_a_slider(mouse_session):
    assert mouse_session.shop.level == 0


def test_a_hud_takes_only_the_clicks_on_its_widgets(app):
    built = []
    reached_game = []

    @app.hud
    def bar(ui, world):
        with ui.row(anchor="bottom"):
            built.extend(name for name in ("wall", "tower") if ui.button(name, width=100))

    @app.system
    def listen(world, dt):
        reached_game.extend(key for key in ("mouse left", "return") if app.input.pressed(key))

    mouse = Mouse(app)
    for x, y in ((690, 680), (640, 300), (590, 680)):
        mouse.move_to(x, y)
        tap(app, "mouse left")
    tap(app, "return")
    assert built == ["tower", "wall"]
    assert reached_game == ["mouse left", "return"]
    assert app.tick == 11


@pytest.fixture(scope="module")
def long_grid():
    """The focus goes 15 rows down a scrolling grid of 20, then off its end, and then round to its start."""
    app = App()
    pressed = []

    @app.screen
    def menu(ui, world):
        with ui.scroll(200), ui.grid(3):
            pressed.extend(number for number in range(60) if ui.button(number))
        if ui.button("Last"):
            pressed.append("last")

    app.screens.open("menu")
    app.advance(0)
    tap(app, *["down"] * 15, "right", "return")
    box = focused_box(app)
    tap(app, *["down"] * 5, "return", "down", "return")
    return SimpleNamespace(box=box, pressed=pressed)


def test_a_list_scrolls_to_the_focus(long_grid):
    box = long_grid.box
    assert 200 < box.top < box.bottom < 480
    assert box.bottom - box.top > 40


def test_the_arrows_walk_a_grid_both_ways(long_grid):
    assert long_grid.pressed == [46, "last", 1]


def test_frame_systems_hear_input_while_the_clock_is_paused(app):
    seen = []
    app.add_system(lambda world, dt: seen.append((app.input.pressed("p"), app.input.held("p"))), "frame")
    app.clock.paused = True
    app.input.press("p")
    app.advance(0.1)
    app.advance(0.1)
    assert seen == [(True, True), (False, True)]


# Replays, rewinds and saves


@pytest.fixture
def shopper():
    """An app in which two towers were bought with events, and then a menu edited the world itself."""
    with App() as app:
        add_shop(app)
        app.record("a.rec")
        app.keep_history()
        tap(app, "w", "escape", "down", "return", "return", "escape")
        tap(app, "w", "escape", "up", "return", "escape")
        tap(app, "w")
    return app


def test_a_menu_changes_the_world(shopper):
    assert len(shopper.world) == 3
    assert shopper.world.state == "cheated"


def test_what_menus_did_outlasts_a_rewind(shopper):
    checksum = shopper.checksum()
    shopper.rewind(5)
    shopper.rewind(-5)
    assert shopper.checksum() == checksum


def test_what_menus_did_replays(shopper, app, shop):
    app.step(app.replay("a.rec"))
    assert app.checksum() == shopper.checksum()
    assert shop.bought == ["tower", "tower"]


def test_a_save_holds_an_event_that_no_tick_has_had(shopper, app, shop):
    app.step(app.replay("a.rec"))
    shopper.input.send(Buy("gate"))
    shopper.save_game("a.save")
    app.load_game("a.save")
    app.step()
    assert shop.bought[-1] == "gate"


# Screens that go with a state


@pytest.fixture
def lost_game(app):
    """A game that is lost in its second tick, with snapshots from before and after."""

    @app.screen(during="lost", pauses=True)
    def game_over(ui, world):
        ui.button("Again")

    @app.system
    def lose(world, dt):
        world.state = "lost" if world.tick >= 1 else ""

    before = app.snapshot()
    app.advance(0.12)
    tap(app, "escape")
    return SimpleNamespace(before=before, after=app.snapshot())


def test_a_screen_opens_with_its_state(app, lost_game):
    assert app.screens.current == "game_over"


def test_a_screen_that_pauses_stops_the_rest_of_the_frames_ticks(app, lost_game):
    assert app.tick == 2


def test_a_screen_follows_its_state_through_a_restore(app, lost_game):
    app.restore(lost_game.before)
    app.advance(0)
    assert (app.screens.current, app.clock.paused) == (None, False)
    app.restore(lost_game.after)
    app.advance(0)
    assert (app.screens.current, app.clock.paused) == ("game_over", True)


# The ready-made screens


def game_at_its_title():
    app = App("Slots")
    app.screens.add_title("Slots", state="playing")
    app.screens.add_pause()
    app.screens.add_saves(summary=lambda world: f"tick {world.tick}")
    app.screens.open("title")
    return app


@pytest.fixture(scope="module")
def saved_and_continued():
    first = game_at_its_title()
    tap(first, "return", "w")  # Play
    tap(first, "escape", "down", "return")  # Save
    tap(first, "down", "return")  # Slot 2
    second = game_at_its_title()
    tap(second, "return")  # Continue
    return SimpleNamespace(games=first.saves.list(), app=second)


def test_the_save_screen_fills_the_chosen_slot(saved_and_continued):
    assert [(game.name, game.summary) for game in saved_and_continued.games] == [("Slot 2", "tick 3")]


def test_continue_loads_the_latest_game(saved_and_continued):
    app = saved_and_continued.app
    assert (app.world.state, app.tick, app.screens.current) == ("playing", 4, None)


def test_new_game_on_a_reopened_title_enters_its_state_afresh(app):
    entered = []
    app.on_enter("playing", lambda world: entered.append(world.tick))
    app.screens.add_title("Golf", state="playing")
    for _ in range(2):
        app.screens.open("title")
        tap(app, "return")
        app.step(5)
    assert len(entered) == 2


@pytest.fixture(scope="module")
def run_with_a_title():
    code = """
        from engine import Transform
        def plugin(app):
            app.screens.add_title("Golf", state="playing")
            app.on_enter("playing", lambda world: world.spawn(Transform(), name="ball"))
    """
    command = "run", write("s.toml", "format = 1"), "--plugin", write("golf.py", code)
    recorded = ecliptic(*command, "--ticks", 3, "--record", "a.rec").stdout
    replayed = ecliptic(*command, "--replay", "a.rec").stdout
    return SimpleNamespace(recorded=recorded, replayed=replayed)


def test_the_command_presses_play_on_a_title(run_with_a_title):
    assert "ball" in run_with_a_title.recorded


def test_a_recording_in_which_the_command_pressed_play_replays(run_with_a_title):
    assert run_with_a_title.replayed == run_with_a_title.recorded


# Themes


@pytest.mark.parametrize("height", [360, 1440])
def test_a_nine_slice_keeps_its_border_at_any_size(height):
    pixels = np.full((30, 30, 3), (255, 0, 0))
    pixels[10:20, 10:20] = 0, 0, 255
    app = stage()
    app.screens.theme = Theme(panel_picture=Texture(pixels), border=10)
    app.screen(lambda ui, world: ui.label(" ", width=500))
    app.screens.open("<lambda>")
    row = app.screenshot((height * 2, height))[height // 2]
    assert (row[:, 0] > 127).sum() == pytest.approx(20 * height / 720, abs=2)
    assert row.any(axis=1).sum() == pytest.approx(556 * height / 720, abs=2)
