import pytest

from engine import App, Bar, Controllable, EngineError, Gizmos, Input, Transform
from support import close, place, stage


def two_players(app):
    return [app.world.spawn(Controllable(player=number)) for number in range(3)]


def test_each_player_has_their_own_controls_and_bindings_and_all_replay():
    with App() as app:
        movers = two_players(app)
        app.input.player(2).bind_axis("move", "up", "down")
        app.record("a.rec")
        app.input.press("w")
        app.input.press("pad left stick down", 0.5, player=1)
        app.input.press("w", player=2)
        app.step(30)
        app.input.press("up", player=2)
        app.step(30)
    close([place(app.world, each)[2] for each in movers], [-6, 3, -3])
    assert [app.input.player(number).held("w") for number in range(4)] == [True, False, True, False]
    assert (app.input.bindings["move"][0][0], app.input.player(2).bindings["move"]) == (
        "w",
        (("up",), ("down",)),
    )
    two_players(other := App())
    other.step(other.replay("a.rec"))
    assert other.checksum() == app.checksum()
    with pytest.raises(EngineError, match="0 to 3"):
        app.input.player(4)


def test_a_compiled_system_reads_a_players_input(app, world):
    @app.each
    def hop(transform: Transform, own: Controllable, keys: Input) -> None:
        transform.position[1] += keys.player(own.player).pressed("space")

    movers = two_players(app)
    app.input.press("space", player=1)
    app.step(2)
    assert [place(world, each)[1] for each in movers] == [0, 1, 0]


def test_the_pointer_converts_to_the_huds_units():
    app = stage()
    app.window.size = 640, 480
    Gizmos(app.world).hud(Bar(size=(20, 20), color="red", offset=app.input.to_hud((300, 100))))
    lit = app.screenshot()[..., 0].nonzero()
    assert (lit[1].min(), lit[0].min()) == (300, 100)
    close(app.input.from_hud(app.input.to_hud((3, 4))), (3, 4))
