"""Random cut-scenes end the same skipped, saved, rewound or replayed as when they are watched."""

import itertools
import random

import numpy as np
import pytest
from theatre import Answer, Line, Theatre

from engine import Animator, Camera, Cutscene, Environment, Input, Mesh, Step, Transform, current_cutscene


class Playwright:
    """Writes a random cut-scene. Each actor has a side of the stage, so that neither pushes the other."""

    def __init__(self, theatre, seed):
        self.theatre = theatre
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def steps(self, count, depth=0):
        return [step for _ in range(count) for step in self.some_steps(depth)]

    def some_steps(self, depth):
        choose = self.random.choice
        uniform = self.random.uniform
        theatre = self.theatre
        seconds = choose([0, uniform(0, 0.5), uniform(0, 0.5)])
        actor = choose([theatre.hero, theatre.extra])
        match choose(
            [
                "wait",
                "send",
                "send",
                "tween",
                "tween",
                "play",
                "camera",
                "walk",
                "ask",
                "together",
                "together",
            ]
        ):
            case "together" if depth < 2:
                return [Step(together=[self.steps(choose([0, 1, 3]), depth + 1) for _ in range(3)])]
            case "tween":
                goals, entity = choose(
                    [
                        ({Transform: {"position": (uniform(-5, 5), 5, 0)}}, theatre.prop),
                        ({Transform: {"yaw": uniform(-9, 9), "scale": uniform(1, 2)}}, theatre.prop),
                        ({Transform: {"rotation": {"pitch": uniform(-1, 1)}}}, theatre.prop),
                        ({Mesh: {"color": choose(["red", "blue"])}}, theatre.prop),
                        ({Environment: {"exposure": uniform(1, 2)}}, None),
                    ]
                )
                return [Step(tween=goals, on=entity, seconds=seconds, ease=choose(["linear", "back_out"]))]
            case "play":
                return [Step(play=choose(["Walk", "Strike"]), on=actor, once=choose([False, True]))]
            case "camera":
                return [Step(camera=choose(theatre.cameras), seconds=seconds)]
            case "walk":
                z = uniform(-4, 1) if actor == theatre.hero else uniform(4, 7)
                face = choose([None, theatre.prop, (0, 0, 0)])
                return [
                    Step(walk=actor, to=(choose([-3, 2]), 0, z), face=face, speed=6, reach=choose([0, 0.5]))
                ]
            case "ask" if depth == 0:
                return [Step(send=Line("?")), Step(wait_for=Answer)]
            case "ask":
                signal = Line(f"signal {next(self.numbers)}")
                return [Step(together=[Step(wait_for=signal), [Step(wait=seconds), Step(send=signal)]])]
            case "send":
                return [Step(send=Line(f"line {next(self.numbers)}"))]
        return [Step(wait=seconds)]


@pytest.fixture(scope="module")
def empty_stage():
    theatre = Theatre()
    theatre.app.input.bind("skip", "enter")

    @theatre.app.system
    def audience(world, dt):
        cutscene = current_cutscene(world)
        if cutscene and world.resource(Input).pressed("skip"):
            cutscene.skip()
        if Line("?") in world.events(Line) and not cutscene.skipping:
            world.emit(Answer(), after=0.1)

    theatre.app.step()
    return theatre, theatre.app.snapshot()


def staged(empty_stage, seed):
    theatre, start = empty_stage
    theatre.app.restore(start)
    theatre.heard.clear()
    theatre.world.spawn(Cutscene(Playwright(theatre, seed).steps(6)))
    return theatre


def end_state(theatre):
    """The lines, the clips and the camera; and the numbers."""
    world = theatre.world
    animators = [world.get(actor, Animator) for actor in (theatre.hero, theatre.extra)]
    facts = [*theatre.heard, *((each.clip, each.finished) for each in animators)]
    facts += [world.get(camera, Camera).active for camera in theatre.cameras]
    numbers = [theatre.pose(each).matrix.ravel() for each in (theatre.hero, theatre.extra, theatre.prop)]
    numbers += [world.get(theatre.prop, Mesh).color, [world.resource(Environment).exposure]]
    return facts, np.concatenate(numbers)


@pytest.mark.parametrize("seed", range(12))
def test_a_skip_from_any_point_ends_as_watching_does(empty_stage, seed):
    theatre = staged(empty_stage, seed)
    moments = []
    while current_cutscene(theatre.world):
        if theatre.app.tick % 23 == 1:
            moments.append((theatre.app.snapshot(), list(theatre.heard)))
        theatre.app.step()
    theatre.app.step()
    facts, numbers = end_state(theatre)
    for snapshot, heard in moments:
        theatre.app.restore(snapshot)
        theatre.heard[:] = heard
        current_cutscene(theatre.world).skip()
        assert theatre.play_to_end() < 40
        skipped_facts, skipped_numbers = end_state(theatre)
        assert skipped_facts == facts
        assert skipped_numbers == pytest.approx(numbers, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("skips", [False, True])
def test_a_save_from_the_middle_goes_on_exactly(empty_stage, seed, skips):
    app = staged(empty_stage, seed).app
    app.step(20)
    if skips:
        current_cutscene(app.world).skip()
    app.step()
    app.save_game("middle.save")
    app.step(60)
    expected = app.checksum()
    app.load_game("middle.save")
    app.step(60)
    assert app.checksum() == expected


def test_a_recording_with_a_skip_replays(empty_stage):
    theatre = staged(empty_stage, 1)
    app = theatre.app
    theatre.endings.clear()
    app.record("skip.replay")
    app.step(20)
    app.input.press("enter")
    app.step(30)
    app.input.release("enter")
    app.record(None)
    expected = app.checksum()
    assert theatre.endings[0].skipped
    app.step(app.replay("skip.replay"))
    assert app.checksum() == expected
