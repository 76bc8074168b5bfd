"""What a newcomer gets wrong in an `each` function, and what they are told."""

import re
import runpy

import numpy as np
import pytest

from engine import EngineError, Transform
from rules import Ball, Rules
from support import write

PROGRAM = """\
import math, random, time
import numpy as np
from engine import *
from rules import Ball, Burst, Mood, Rules, Tag
SCORE, TABLE, NAMES = 0, np.zeros(10), []
class Spare: pass
def deep(n): return deep(n - 1) if n > 0 else 0
def plugin(app):
    @app.each
    def rule({parameters}):
        {body}
"""
LINE_OF_DEEP = 7
LINE_OF_RULE = 9
LINE_OF_BODY = 11
USUAL_PARAMETERS = (
    "entity: Entity, transform: Transform, ball: Ball, balls: Others[Ball], rules: Rules, commands: Commands"
)


def attempt(app, body="pass", parameters=USUAL_PARAMETERS):
    """Write a game whose rule has this body and these parameters, and run it for one tick."""
    app.world.add_resource(Rules())
    app.world.spawn_many(3, Transform(), Ball())
    indented_body = body.replace("\n", "\n        ")
    path = write("game.py", PROGRAM.format(parameters=parameters, body=indented_body))
    runpy.run_path(path)["plugin"](app)
    app.step()


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("ball.velocty[1] = 0", "Ball has no field 'velocty'; did you mean 'velocity'"),
        ("transform.position.y += 1", r"write \[1\]"),
        ("transform.x = 1", r"write position\[0\]"),
        ("ball.bounce = ball.velocity.length()", "maths.length"),
        ("ball.bounce = random.random()", "`random: Random`"),
        ("ball.bounce = np.random.normal()", "`random: Random`"),
        ("ball.bounce = time.time()", "`tick: int`"),
        ("global SCORE; SCORE += 1", "can't set a global.*emit an event"),
        ("rules.most = 1", "rules is read-only.*emit an event"),
        ("TABLE[0] = 1", "can't change the array TABLE"),
        ("NAMES.append(entity)", "fixed once made"),
        ("balls[3].bounce = 0", "another entity is read-only"),
        ("balls[3].velocity[0] = 0", "another entity is read-only"),
        ("ball.bounce = balls.nearest(transform.position, 9).bounce", r"others\[entity\]"),
        ("for other in balls.within(transform.position): pass", "within can't take"),
        ("for other, theirs in balls.within(transform.position, 1): pass", "3 values, for 2 names"),
        ("if transform.position < 0: pass", "neither true nor false"),
        ("ball.bounce = ball.velocity", "Ball.bounce: expected a number.*maths.length"),
        ("ball.hits = ball.bounce / 2", r"Ball.hits: .*put int\(\) around"),
        ("ball.velocity = (1, 2)", "Ball.velocity: expected 3 numbers"),
        ("ball.velocity += (0, 1, 0) * ball.bounce", r"put np.array\(\) around"),
        ("transform.rotation = (0, 1.5, 0)", "maths.yaw_pitch_roll"),
        ("transform.forward = ball.velocity", "can't be set; use look_at"),
        ("transform.world_position[1] = 2", "assign a whole new value"),
        ("transform.move((1, 0, 0), 'global')", "space can't be 'global'"),
        ("ball.team = 'green'", "'green' is not a choice"),
        ("ball.tint = 'goldd'", "did you mean 'gold'"),
        ("ball.bounce = Ball.bounce", "Ball is the class"),
        ("ball.bounce = gravity", "'gravity' is not defined"),
        ("ball.bounce = math.sqr(2)", "did you mean 'sqrt'"),
        ("ball.bounce = np.median(ball.velocity)", "has no np.median"),
        ("ball.bounce = [x for x in ball.velocity if x][0]", "straight to sum.* or a for loop"),
        ("ball.hits = deep(ball.hits)", "deep calls itself"),
        ("commands.load(Ball())", "emit an event, and act on it in a plain system"),
        ("commands.despawn(ball)", "`entity: Entity`"),
        ("commands.emit(Burst)", "not its class"),
        ("commands.emit(Burst(entity, sise=2))", "did you mean 'size'"),
        ("commands.add(entity)", r"write commands.add\(entity, tag\)"),
        ("commands.remove(entity, Tag())", r"with no \(\) after it"),
        ("ball.velocity = Vec3(1, 2, 3)", r"np.array\(\(x, y, z"),
        ("ball.hits = len(balls.within((0, 0, 0), 1))", "in a for loop"),
        ("ball.bounce = rules.heights[: ball.bounce, 0].sum()", r"a slice takes whole.*put int\(\)"),
        ("ball.bounce = rules.heights[:2].sum(axis=0)[0]", "no axis; loop over the rows"),
        ("ball.bounce = rules.heights[[0, 1]]", r"as in grid\[x, z\]"),
        ("ball.bounce = TABLE[entity:].std()", "a slice of TABLE has no .std.*loop over it"),
        ("ball.bounce = maths.length(TABLE[entity:])", "known only at run time.*unpack it"),
        ("part = TABLE[entity:]; part += 1", "can't change a slice of TABLE"),
        ("ball.velocity[entity:] = 0", "needs constant ends"),
        ("if ball.friend == 0: pass", "None, and never 0"),
        ("for k in range(ball.bounce): pass", "range takes whole numbers"),
        ("try: ball.hits = 1 // ball.hits\nexcept Exception: pass", "can't use `try`"),
    ],
)
def test_what_cannot_be_compiled_names_the_line_and_the_remedy(app, body, remedy):
    with pytest.raises(EngineError, match=remedy) as caught:
        attempt(app, body)
    message = str(caught.value)
    line = LINE_OF_DEEP if "deep" in body else LINE_OF_BODY
    assert re.search(rf"game.py:{line}: in rule, ", message)
    _, _, after_the_path = message.partition("game.py")
    assert len(after_the_path) < 330


@pytest.mark.parametrize(
    ("parameters", "remedy"),
    [
        ("transform, dt", "'transform' needs an annotation"),
        ("world: World, dt: float", "@app.system"),
        ("ball: Ball, delta: float", "only `dt: float`"),
        ("ball: Ball, balls: Others", r"Others\[Transform\]"),
        ("ball: Ball | None", "no component to run for"),
        ("ball: Ball, dice: random.Random", "import Random from engine"),
        ("ball: Ball, tag: Tag", r"add_resource\(Tag\(\)\).*compiled=False.*having=\[Tag\]"),
        ("dt: float", "no component to run for"),
    ],
)
def test_a_bad_parameter_names_the_function(app, parameters, remedy):
    with pytest.raises(EngineError, match=rf"game.py:{LINE_OF_RULE}: in rule, .*{remedy}"):
        attempt(app, parameters=parameters)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("ball.velocity[entity + 1] = 1", IndexError, "index 3 is out of range for 3"),
        ("ball.bounce = TABLE[entity * -7]", IndexError, "index -14"),
        ("ball.bounce = rules.heights[0, 10 ** (9 * entity - 9)]", IndexError, "index 1000000000"),
        (
            "ball.bounce = balls[entity * 3].bounce",
            EngineError,
            "entity 6 has no Ball.*`if entity in others`",
        ),
        ("ball.bounce = 1 / (entity - 2)", ZeroDivisionError, "division by zero"),
        ("ball.bounce = math.sqrt(1.5 - entity)", ValueError, "domain|nonnegative"),
        ("ball.hits = (entity - 1) * 2**62 * 4", OverflowError, "64 bits"),
        ("if entity > 1: raise KeyError(f'lost {entity}')", KeyError, "lost 2"),
        ("assert entity < 2, 'too high'", AssertionError, "too high"),
        ("if entity > 1: ball.hits = ball.friend + 1", TypeError, "None"),
        ("while entity == 2: ball.hits += 1", RuntimeError, "never to end"),
    ],
)
def test_a_fault_at_run_time_is_an_ordinary_exception(app, world, body, kind, words):
    with pytest.raises(kind, match=words) as caught:
        attempt(app, body)
    assert re.search(rf"in the system rule, for entity 2, at .*game.py:{LINE_OF_BODY}", str(caught.value))
    # An index out of range must not have written to the memory beside its vector.
    assert all(np.array_equal(pose.scale, (1, 1, 1)) for _, (pose,) in world.query(Transform))
    assert not world.get(2, Ball).velocity.any()
