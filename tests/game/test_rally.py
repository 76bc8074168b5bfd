import numpy as np
import pytest

from driver import keys_for
from engine import Joint, Mesh, Transform, Vehicle
from game.rally import game
from game.rally.land import BRIDGE, CRATES, GATE, ROAD
from game.rally.props import Crate
from game.rally.race import Race
from support import close, place


def drive(app, until):
    world, car = app.world, app.world.find("car")
    while not until(race := world.resource(Race)):
        pose = world.get(car, Transform)
        for key, down in keys_for(
            race.mark, pose.position, pose.forward, world.get(car, Vehicle).speed
        ).items():
            (app.input.press if down else app.input.release)(key)
        app.step()
        assert app.tick < 4000 and race.stuck_for < 1
    return race


@pytest.mark.long
def test_a_lap_opens_the_gate_scatters_crates_crosses_the_bridge_and_leaves_a_ghost(app, world):
    game.setup(app)
    drive(app, lambda race: race.mark >= GATE + 3)
    assert max(abs(world.get(j.b, Transform).yaw) for _, (j,) in world.query(Joint) if j.stiffness) > 0.5
    drive(app, lambda race: race.ticks == 601)
    then = place(world, world.find("car"))
    drive(app, lambda race: race.mark >= CRATES + 30)

    def scattered():
        return sum(
            np.linalg.norm(pose.position - c.home) > 1 for _, (c, pose) in world.query(Crate, Transform)
        )

    assert scattered() > 4
    drive(app, lambda race: race.mark >= BRIDGE)
    assert -1 < place(world, world.find("car"))[1] - ROAD[BRIDGE, 1] < 1
    race = drive(app, lambda race: race.times and race.ticks == 60)
    assert 25 < race.times[0] < 40 and not scattered()
    drive(app, lambda race: race.ticks == 601)
    assert world.get(world.find("ghost"), Mesh).visible
    close(place(world, world.find("ghost")), then)


def test_a_short_cut_or_a_swim_puts_the_car_back(app, world):
    game.setup(app)
    world.teleport(world.find("car"), ROAD[300] + (0, 1, 0))
    app.step(150)
    assert world.resource(Race).mark == -6
    close(place(world, world.find("car")), ROAD[-6] + (0, 0.6, 0), 0.3)
