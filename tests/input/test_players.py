"""Several players, each with their own controls and bindings."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from engine import App, Bar, Controllable, EngineError, Gizmos, Input, Transform
from support import close, place, stage


def spawn_movers(app):
    """An entity for each of three players."""
    return [app.world.spawn(Controllable(player=number)) for number in range(3)]


@pytest.fixture(scope="module")
def match():
    """A recorded second. Player 2 has rebound "move", and tries the standard key before their own."""
    recording = Path("a.rec").absolute()
    with App() as app:
        movers = spawn_movers(app)
        app.input.player(2).bind_axis("move", "up", "down")
        app.record(recording)
        app.input.press("w")
        app.input.press("pad left stick down", 0.5, player=1)
        app.input.press("w", player=2)
        app.step(30)
        app.input.press("up", player=2)
        app.step(30)
    return SimpleNamespace(app=app, movers=movers, recording=recording)


def test_each_player_moves_their_own_entity(match):
    close([place(match.app.world, mover)[2] for mover in match.movers], [-6, 3, -3])


def test_each_player_has_their_own_controls(match):
    assert [match.app.input.player(number).held("w") for number in range(4)] == [True, False, True, False]


def test_a_players_binding_is_theirs_alone(match):
    positive, _ = match.app.input.bindings["move"]
    assert positive[0] == "w"
    assert match.app.input.player(2).bindings["move"] == (("up",), ("down",))


def test_every_players_input_replays(match, app):
    spawn_movers(app)
    app.step(app.replay(match.recording))
    assert app.checksum() == match.app.checksum()


def test_there_is_no_fifth_player(app):
    with pytest.raises(EngineError, match="0 to 3"):
        app.input.player(4)


def test_a_compiled_system_reads_a_players_input(app, world):
    @app.each
    def hop(transform: Transform, mover: Controllable, keys: Input) -> None:
        transform.position[1] += keys.player(mover.player).pressed("space")

    movers = spawn_movers(app)
    app.input.press("space", player=1)
    app.step(2)
    assert [place(world, each)[1] for each in movers] == [0, 1, 0]


def test_the_pointer_converts_to_the_huds_units():
    app = stage()
    app.window.size = 640, 480
    Gizmos(app.world).hud(Bar(size=(20, 20), color="red", offset=app.input.to_hud((300, 100))))
    rows, columns = app.screenshot()[..., 0].nonzero()
    assert (columns.min(), rows.min()) == (300, 100)


def test_from_hud_undoes_to_hud(app):
    app.window.size = 640, 480
    close(app.input.from_hud(app.input.to_hud((3, 4))), (3, 4))
