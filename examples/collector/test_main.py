from engine import Transform
from main import Gem, Level, Score, build


def test_collecting_every_gem_reaches_level_2() -> None:
    app = build()
    world = app.world
    app.input.press("w")
    app.step(60)
    app.input.release("w")
    assert world.resource(Score).points == 10

    for _, (_, transform) in world.query(Gem, Transform):
        world.teleport(world.find("stage/robot"), transform.world_position)
        app.step(5)
    assert world.resource(Level).number == 2
    assert world.resource(Score).points == 40
