from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from engine import App, Audio, EngineError, EngineWarning, Mesh, Text, Texture, Theme, Vec3
from support import ecliptic, stage, tap, write


@dataclass
class Buy:
    what: str
    where: Vec3 = (0.0, 0.0, 0.0)


def point(app, x, y):
    pointer = app.__dict__.setdefault("pointer", [0, 0])
    app.input.move_mouse(x - pointer[0], y - pointer[1])
    pointer[:] = x, y
    app.advance(1 / 60)


def focus_box(app):
    """Where the accent colour is."""
    rows, columns = np.nonzero((app.screenshot() == (255, 193, 77)).all(axis=2))
    return columns.min(), rows.min(), columns.max(), rows.max()


def shop(app):
    state = {"level": 0.5, "on": False, "mode": "a", "name": "", "bought": [], "calls": 0}

    @app.screen(pauses=True, keys="escape")
    def pause(ui, world):
        state["calls"] += 1
        ui.label("Paused", size=48)
        if ui.button("Resume"):
            app.screens.close()
        ui.button("Sold out", enabled=False)
        if ui.button("Buy"):
            app.input.send(Buy("tower", np.array([1.0, 2, 3])))
        state["level"] = ui.slider("Music", state["level"])
        state["on"] = ui.toggle("On", state["on"])
        state["mode"] = ui.choice("Mode", state["mode"], "abc")
        state["name"] = ui.text_field("Name", state["name"], limit=4)
        if ui.button("Cheat"):
            world.spawn(Mesh())
            world.state = "cheated"

    @app.system
    def sell(world, dt):
        for event in world.events(Buy):
            state["bought"].append(event.what)
            world.spawn(Mesh())

    return state


def test_a_screen_opens_on_its_first_control_pauses_and_keeps_its_keys_from_the_game(app):
    state, leaked = shop(app), []
    app.add_system(lambda world, dt: leaked.append(app.input.held("return")))
    app.screens.open("pause")
    app.input.press("return")
    app.advance(0.1)
    assert (app.tick, app.screens.current, state["calls"]) == (0, None, 1)
    app.advance(0.1)
    assert app.tick == 6 and not any(leaked)
    with pytest.raises(EngineError, match="'pause'"):
        app.screens.open("paws")


@pytest.mark.parametrize(
    ("prefix", "press", "back"),
    [("", "return", "escape"), ("pad ", "pad a", "pad b"), ("pad left stick ", "pad a", "pad b")],
)
def test_keys_or_a_pad_work_every_control(app, prefix, press, back):
    state, (up, down, left, right) = shop(app), (prefix + way for way in ("up", "down", "left", "right"))
    tap(app, "escape", down, press, down, right, right, down, press, down, left, down)
    tap(app, *([press, right, up, right, press] if prefix else ["b", "x", "backspace", "a"]))
    assert not state["bought"]
    tap(app, down, down, back)
    assert [state[key] for key in ("bought", "level", "on", "mode", "name")] == [
        ["tower"],
        0.6,
        True,
        "c",
        "ba",
    ]
    assert app.screens.current is None and app.tick > 0


def test_the_mouse_points_clicks_and_drags(app):
    state = shop(app)
    tap(app, "escape", "down")
    left, top, right, _ = focus_box(app)
    tap(app, "up")
    point(app, left + 30, top + 10)
    assert focus_box(app)[1] == top
    tap(app, "mouse left")
    point(app, right - 150, top + 80)
    app.input.press("mouse left")
    point(app, 0, 0)
    app.input.release("mouse left")
    tap(app, "escape", "w")
    assert (state["bought"], state["level"]) == (["tower"], 0)


def test_a_hud_takes_only_the_clicks_on_its_widgets(app):
    built, shots = [], []

    @app.hud
    def bar(ui, world):
        with ui.row(anchor="bottom"):
            built.extend(name for name in ("wall", "tower") if ui.button(name, width=100))

    app.add_system(
        lambda world, dt: shots.extend(k for k in ("mouse left", "return") if app.input.pressed(k))
    )
    for x, y in ((690, 680), (640, 300), (590, 680)):
        point(app, x, y)
        tap(app, "mouse left")
    tap(app, "return")
    assert (built, shots) == (["tower", "wall"], ["mouse left", "return"]) and app.tick == 11


def test_a_list_scrolls_to_the_focus_and_a_grid_is_walked_both_ways(app):
    chosen = []

    @app.screen
    def menu(ui, world):
        with ui.scroll(200), ui.grid(3):
            chosen.extend(number for number in range(60) if ui.button(number))
        chosen.extend(["last"] * ui.button("Last"))

    app.screens.open("menu")
    app.advance(0)
    tap(app, *["down"] * 15, "right", "return")
    _, top, _, bottom = focus_box(app)
    assert 200 < top < bottom < 480 and bottom - top > 40
    tap(app, *["down"] * 5, "return", "down", "return")
    assert chosen == [46, "last", 1]


def test_frame_systems_hear_input_while_the_clock_is_paused(app):
    seen = []
    app.add_system(lambda world, dt: seen.append((app.input.pressed("p"), app.input.held("p"))), "frame")
    app.clock.paused = True
    app.input.press("p")
    app.advance(0.1)
    app.advance(0.1)
    assert seen == [(True, True), (False, True)]


def test_what_menus_did_replays_rewinds_and_saves():
    with App() as app:
        shop(app)
        app.record("a.rec")
        app.keep_history()
        tap(
            app,
            "w",
            "escape",
            "down",
            "return",
            "return",
            "escape",
            "w",
            "escape",
            "up",
            "return",
            "escape",
            "w",
        )
        wanted = app.checksum()
    assert (len(app.world), app.world.state) == (3, "cheated")
    app.rewind(5)
    app.rewind(-5)
    assert app.checksum() == wanted
    state = shop(other := App())
    other.step(other.replay("a.rec"))
    assert (other.checksum(), state["bought"]) == (wanted, ["tower"] * 2)
    app.input.send(Buy("gate"))
    app.save_game("a.save")
    other.load_game("a.save")
    other.step()
    assert state["bought"][-1] == "gate"


def with_settings():
    app = App("Kept")
    app.screens.add_settings()
    app.load_scene(
        write("s.toml", 'actions = { fire = "space", jump = "j" }\nresources.Audio.volumes.music = 0.5')
    )
    return app


def test_settings_are_kept_and_outlast_a_scene():
    app = with_settings()
    app.screens.open("settings")
    tap(
        app,
        "down",
        "left",
        "down",
        "return",
        *["down"] * 4,
        "left",
        "down",
        "down",
        "right",
        "down",
        "return",
    )
    assert app.screens.current == "controls"
    calm = app.screenshot()
    tap(app, "return", "j")
    assert (
        not (calm == (255, 122, 112)).all(axis=2).any()
        and (app.screenshot() == (255, 122, 112)).all(axis=2).any()
    )
    app.settings["hard"] = True
    app = with_settings()
    app.advance(0)
    app.load_scene("s.toml", replace=True)
    app.advance(0)
    assert (app.window.size, app.window.vsync, app.input.sensitivity) == ((960, 540), False, 1.1)
    assert app.world.resource(Audio).volumes == {"music": 0.45} and app.settings.get("hard", False)
    assert app.input.bindings["fire"] == (("j",), None) and app.settings.get("hard", "text") == "text"


@pytest.mark.parametrize("text", ["", "size = [", "size = [0, 1]", "volumes = 3", "actions.fire = 'nope'"])
def test_a_damaged_settings_file_gives_the_defaults_and_is_not_lost(text):
    app = with_settings()
    path = write(app.settings.path, text)
    with pytest.warns(EngineWarning, match=r"settings.toml.*default settings"):
        app.advance(0)
    assert app.window.size == (1280, 720)
    app.settings["a"] = 1
    assert Path(path.with_suffix(".damaged.toml")).read_text() == text


def test_the_ready_made_screens_save_and_continue():
    def build():
        app = App("Slots")
        app.screens.add_title("Slots", state="playing")
        app.screens.add_pause()
        app.screens.add_saves(summary=lambda world: f"tick {world.tick}")
        app.screens.open("title")
        return app

    app = build()
    tap(app, "return", "w", "escape", "down", "return", "down", "return")
    assert [(each.name, each.summary) for each in app.saves.list()] == [("Slot 2", "tick 3")]
    tap(app := build(), "return")
    assert (app.world.state, app.tick, app.screens.current) == ("playing", 4, None)


def test_a_nine_slice_keeps_its_border_at_any_size():
    pixels = np.full((30, 30, 3), (255, 0, 0))
    pixels[10:20, 10:20] = 0, 0, 255
    app = stage()
    app.screens.theme = Theme(panel_picture=Texture(pixels), border=10)
    app.screen(lambda ui, world: ui.label(" ", width=500))
    app.screens.open("<lambda>")
    for height in (360, 1440):
        row = app.screenshot((height * 2, height))[height // 2]
        assert (row[:, 0] > 127).sum() == pytest.approx(20 * height / 720, abs=2)
        assert row.any(axis=1).sum() == pytest.approx(556 * height / 720, abs=2)


def inked(text, **more):
    app = stage()
    app.world.spawn(Text(text, 40, **more))
    return app.screenshot((1280, 720))[..., 0] > 127


def test_text_wraps_and_aligns():
    rows, columns = np.nonzero(inked("many words that wrap around i", width=200))
    assert columns.max() <= 216 and rows.max() > 200
    last = inked("a long first line\nii", align="right")
    assert np.nonzero(last[70:])[1].min() > np.nonzero(last)[1].max() - 30


def test_right_to_left_text_is_ordered_and_joined(dejavu):
    font = dejavu

    def runs(ink):
        return np.diff(np.flatnonzero(np.diff(ink.any(axis=0)))).tolist()[::2]

    narrow, wide = "\u05d5", "\u05e9"
    assert runs(inked(f"{narrow} {wide} 1m", font=font))[-1] < 8  # the first letter is on the right
    assert (
        runs(inked(f"m {narrow} {wide}", font=font))[-1] < 8 < runs(inked(f"m {narrow} {wide}", font=font))[0]
    )
    assert len(runs(inked("\u0633\u0644\u0645", font=font))) == 1


def test_a_screen_opens_and_closes_with_its_state_and_stops_the_frames_ticks(app, world):
    @app.screen(during="lost", pauses=True)
    def game_over(ui, world):
        ui.button("Again")

    @app.system
    def lose(world, dt):
        world.state = "lost" if world.tick >= 1 else ""

    before = app.snapshot()
    app.advance(0.12)
    tap(app, "escape")
    assert (app.tick, app.screens.current) == (2, "game_over")
    after = app.snapshot()
    for snapshot, screen in ((before, None), (after, "game_over")):
        app.restore(snapshot)
        app.advance(0)
        assert (app.screens.current, app.clock.paused) == (screen, bool(screen))


def test_settings_say_which_of_the_games_own_they_hold(app):
    app.settings["hard"] = True
    assert ("hard" in app.settings, "easy" in app.settings, [*app.settings]) == (True, False, ["hard"])


def test_new_game_on_a_reopened_title_enters_its_state_afresh(app, world):
    entered = []
    app.on_enter("playing", lambda world: entered.append(world.tick))
    app.screens.add_title("Golf", state="playing")
    for _ in range(2):
        app.screens.open("title")
        tap(app, "return")
        app.step(5)
    assert len(entered) == 2


def test_the_command_presses_play_on_a_title_and_its_recording_replays():
    code = """
        from engine import Transform
        def plugin(app):
            app.screens.add_title("Golf", state="playing")
            app.on_enter("playing", lambda world: world.spawn(Transform(), name="ball"))
    """
    game = "run", write("s.toml", "format = 1"), "--plugin", write("golf.py", code)
    printed = ecliptic(*game, "--ticks", 3, "--record", "a.rec").stdout
    assert "ball" in printed
    assert ecliptic(*game, "--replay", "a.rec").stdout == printed
