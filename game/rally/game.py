"""Putting `rally` together, and its menu."""

from engine import App, EngineError, Ui, World, shown_players
from game.rally import props
from game.rally.cars import Driver
from game.rally.driving import drive, show_speed
from game.rally.hud import show_hud
from game.rally.race import MOST_PLAYERS, LeftMatch, Restart, admit_players, run_clock, start_race, time_laps
from game.rally.track import FILES

MODES = ("Time trial", "Race for 2", "Race for 3", "Race for 4")


def share_screen(app: App, players: int) -> None:
    """Give so many players the keyboard, on which each has their own keys, and a pad if there is one."""
    for player in range(MOST_PLAYERS):
        if player < players:
            app.input.assign(player, "keyboard", "pad")
        else:
            app.input.assign(player)


def restart_when_match_ends(app: App) -> None:
    """A guest is then player 0 again, and so would otherwise race on in the host's car."""
    was_guest = False

    @app.system(phase="frame")
    def notice_end_of_match(world: World, dt: float) -> None:
        nonlocal was_guest
        is_guest = 0 not in shown_players(world)
        if was_guest and not is_guest:
            app.input.send(LeftMatch())
        was_guest = is_guest


def pause(ui: Ui, world: World) -> None:
    app = world.resource(App)
    ui.label("Rally", 44)
    if ui.button("Resume"):
        app.screens.close()
    if ui.button("Restart"):
        app.input.send(Restart())
        app.screens.close()
    if app.net.state in ("offline", "lost"):
        mode = MODES[len(world.query(Driver)) - 1]
        chosen = ui.choice("On this screen", mode, MODES)
        if chosen != mode:
            share_screen(app, MODES.index(chosen) + 1)
            app.input.send(Restart())
    for screen in ("online", "settings"):
        if ui.button(screen.title()):
            app.screens.open(screen)
    if ui.button("Quit"):
        app.quit()


def setup(app: App, players: int = 1) -> None:
    """A game: race up to three friends, in split screen or online, or your own ghost, over a rope bridge."""
    if not 1 <= players <= MOST_PLAYERS:
        raise EngineError(f"rally is for 1 to {MOST_PLAYERS} players, not {players}")
    app.load_scene(FILES / "rally.toml")
    props.build_start(app.world)
    props.build_gate(app.world)
    props.build_crates(app.world)
    props.build_bridge(app.world)
    if players > 1:
        share_screen(app, players)
    start_race(app.world, list(range(players)))
    app.world.register(Restart)
    app.add_system(admit_players)
    app.add_system(drive)
    app.add_system(time_laps, "late")
    app.add_system(run_clock, "late")
    app.add_system(show_speed, "late")
    app.add_system(show_hud, "frame")
    restart_when_match_ends(app)
    app.screen(pause, pauses=True, keys=["escape", "p", "pad start"])
    app.screens.add_settings()
    app.screens.add_online()
