"""A car and a staircase, with real keys."""

import pytest

from support import write

STAIRS = """
    [entities.floor]
    Transform.scale = 40
    Mesh.model = "plane"
    Collider = {}
    [entities.player]
    Transform.position = [0, 0.02, 3]
    FirstPerson = {}
    """
STEP = """
    [entities.step{i}]
    Transform = {{ position = [0, {y}, {z}], scale = [3, 0.2, 40] }}
    Mesh = {{}}
    Collider = {{}}
    """


def test_walking_up_a_staircase(window):
    steps = "".join(STEP.format(i=i, y=0.1 + 0.2 * i, z=-20 - 0.3 * i) for i in range(10))
    code = """
        def report(app):
            x, y, z = app.world.get(app.world.find("player"), Transform).position
            return {"y": y, "z": z}
        """
    window.play(write("stairs.toml", STAIRS + steps), "--size", "320x180", code=code)
    window.xdo("keydown", "w")
    at_the_top = window.until(lambda state: state["z"] < -4)
    assert abs(at_the_top["y"] - 2) < 0.03


@pytest.mark.long
def test_the_car_drives_off_and_then_reverses(window):
    code = 'def report(app): return {"speed": app.world.get(app.world.find("car"), Vehicle).speed}'
    window.play("rally", "--size", "320x180", code=code)
    window.xdo("keydown", "Up")
    window.until(lambda state: state["speed"] > 10)
    window.xdo("keyup", "Up", "keydown", "Down")
    window.until(lambda state: state["speed"] < -2)
    assert "Traceback" not in window.errors
