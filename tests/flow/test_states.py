"""States that are mistyped, and systems of states that have been left."""

import pytest

from engine import EngineWarning, Mesh


@pytest.mark.parametrize("name", ["playng", "Playing"])
def test_a_mistyped_state_is_not_silent(app, name):
    app.add_system(lambda world, dt: None, when="playing")
    app.world.state = name
    with pytest.warns(EngineWarning, match="did you mean 'playing'"):
        app.step()


@pytest.mark.parametrize("name", ["level 2", "won"])
def test_a_state_needs_no_declaration(app, name):
    app.on_enter("level 1", lambda world: None)
    app.world.state = name
    app.step()
    assert app.world.state == name


@pytest.mark.parametrize("question", ["added", "removed"])
def test_a_system_of_a_state_that_was_left_piles_nothing_up_and_misses_nothing(app, world, question):
    heard = []
    app.add_system(lambda world, dt: heard.extend(getattr(world, question)(Mesh)), when="menu")
    app.add_system(lambda world, dt: world.despawn(world.spawn(Mesh())), when="playing")
    old = world.spawn(Mesh())
    world.state = "menu"
    app.step(2)
    heard.clear()
    world.state = "playing"
    app.step(10)
    world.despawn(old)
    new = world.spawn(Mesh())
    app.step(400)
    early = app.snapshot().nbytes
    app.save_game("slot.save")
    app.load_game("slot.save")
    app.step(1200)
    assert app.snapshot().nbytes < 1.5 * early
    world.state = "menu"
    app.step()
    assert heard == {"added": [new], "removed": [old]}[question]
