"""A game can be tested with no window. Run with: pytest"""

from main import Coin, build


def test_driving_forward_collects_the_first_coin(tmp_path):
    app = build()
    app.saves.folder = tmp_path  # so that a test never touches your own saves
    assert len(app.world.query(Coin)) == 3
    app.input.press("w")
    app.step(60)
    assert len(app.world.query(Coin)) == 2
