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
    code = (
        'def report(app): return {"at": app.world.get(app.world.find("player"), Transform).position.tolist()}'
    )
    window.play(write("stairs.toml", STAIRS + steps), "--size", "320x180", code=code)
    window.xdo("keydown", "w")
    assert abs(window.until(lambda state: state["at"][2] < -4)["at"][1] - 2) < 0.03


@pytest.mark.long
def test_driving_off_the_line(window):
    code = 'def report(app): return {"speed": app.world.get(app.world.find("car"), Vehicle).speed}'
    window.play("rally", "--size", "320x180", code=code)
    window.xdo("keydown", "Up")
    window.until(lambda state: state["speed"] > 10)
    window.xdo("keyup", "Up", "keydown", "Down")
    assert window.until(lambda state: state["speed"] < -2) and not window.errors.count("Traceback")
