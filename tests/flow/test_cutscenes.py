"""Playing cut-scenes that are written in code."""

import math
import sys
import types
from dataclasses import dataclass

import pytest
from animated import animated_arm
from theatre import Answer, Line, Theatre

from engine import (
    Agent,
    Animator,
    App,
    Camera,
    Cutscene,
    CutsceneEnded,
    EngineError,
    EngineWarning,
    Environment,
    Mesh,
    Obstacle,
    Ragdoll,
    Step,
    ThirdPerson,
    Transform,
    current_cutscene,
    load_model,
    skip_tweens,
    tween,
)
from game import ASSETS
from support import python


@pytest.fixture
def theatre():
    return Theatre()


def say(text):
    return Step(send=Line(text))


def ticks_of_lines(app, ticks):
    """The tick in which each Line is sent."""
    sent = {}
    for tick in range(ticks):
        app.step()
        sent |= {line.text: tick for line in app.world.events(Line)}
    return sent


def test_steps_play_in_order_and_side_by_side(app, world):
    slow = [Step(wait=0.5), say("slow")]
    quick = [Step(wait=0.25), say("quick")]
    world.spawn(Cutscene([say("first"), Step(wait=0.1), Step(together=[slow, quick]), say("last")]))
    assert ticks_of_lines(app, 50) == {"first": 0, "quick": 21, "slow": 36, "last": 36}


def test_a_tween_ends_as_the_next_step_starts(app, world):
    box = world.spawn(Transform())
    moves = [Step(tween={Transform: {"position": (x, 0, 0)}}, on=box, seconds=0.5) for x in (6, 0)]
    world.spawn(Cutscene(moves))
    places = []
    for _ in range(4):
        app.step(15)
        places.append(world.get(box, Transform).position[0])
    assert places == pytest.approx([3, 6, 3, 0])


def test_a_tween_with_no_entity_is_of_a_resource(app, world):
    world.spawn(Cutscene([Step(tween={Environment: {"exposure": 3}}, seconds=0.1)]))
    app.step(6)
    assert world.resource(Environment).exposure == 3


def test_a_wait_takes_only_an_event_with_its_values_and_uses_it_once(app, world):
    wait = Step(wait_for={Answer: {"number": 2}})
    world.spawn(Cutscene([wait, say("one"), wait, say("two")]))
    world.emit(Answer(1), after=0.05)
    world.emit(Answer(2), after=0.1)
    world.emit(Answer(2), after=0.2)
    assert ticks_of_lines(app, 20) == {"one": 6, "two": 12}


def test_one_with_start_on_starts_only_the_first_time(theatre):
    theatre.world.spawn(Cutscene([say("hello")], start_on=Answer))
    theatre.app.step(3)
    assert theatre.heard == []
    for _ in range(2):
        theatre.world.emit(Answer())
        theatre.app.step(5)
    assert theatre.heard == ["hello"]


def test_play_starts_it_each_time(theatre):
    cutscene = Cutscene([say("hello")], autoplay=False)
    entity = theatre.world.spawn(cutscene)
    assert current_cutscene(theatre.world) is None
    for _ in range(2):
        cutscene.play()
        theatre.play_to_end()
    assert theatre.heard == ["hello", "hello"]
    assert theatre.endings == [CutsceneEnded(entity, skipped=False)] * 2


def test_one_in_the_background_is_not_current(app, world):
    cutscene = Cutscene([Step(wait=1)], background=True)
    world.spawn(cutscene)
    app.step()
    assert cutscene.playing
    assert current_cutscene(world) is None


def test_a_clip_played_once_lasts_its_length_each_time(theatre):
    strike = Step(play="Strike", on=theatre.hero, once=True)
    theatre.world.spawn(Cutscene([strike, strike]))
    ticks = math.ceil(load_model(ASSETS / "figure.glb").clips["Strike"] * 60 - 1e-7)
    theatre.app.step(ticks + 3)
    assert theatre.world.get(theatre.hero, Animator).time == pytest.approx(3 / 60)
    assert theatre.play_to_end() == ticks - 2


@pytest.mark.parametrize("actor", ["hero", "extra"])
def test_a_walk_goes_round_a_wall_and_ends_on_its_mark(theatre, actor):
    walker = theatre.world.find(actor)
    theatre.world.teleport(walker, (-3, 0, -1))
    theatre.world.spawn(Cutscene([Step(walk=walker, to=(3, 0, -1), face=(3, 0, 5), speed=5)]))
    pose = theatre.pose(walker)
    while current_cutscene(theatre.world):
        x, _, z = before = pose.position.copy()
        theatre.app.step()
        assert math.dist(before, pose.position) < 5.5 / 60
        assert abs(x) > 0.25 or abs(z) > 2
    assert pose.position == pytest.approx((3, 0, -1), abs=1e-5)
    assert pose.forward == pytest.approx((0, 0, 1), abs=1e-5)
    assert theatre.world.get(theatre.hero, Agent).speed == 6


def test_a_giants_mark_is_as_far_from_a_wall_as_it_needs(theatre):
    theatre.world.get(theatre.hero, Agent).radius = 1.2
    theatre.world.spawn(Cutscene([Step(walk=theatre.hero, to=(-0.8, 0, 0))]))
    assert theatre.play_to_end() < 90
    assert theatre.pose(theatre.hero).position[0] <= -0.25 - 1.2


def test_a_walk_stops_its_reach_short(theatre):
    mark = theatre.world.spawn(Transform((-3, 0, -5)))
    theatre.world.spawn(Cutscene([Step(walk=theatre.hero, to=mark, reach=2)]))
    theatre.play_to_end()
    assert theatre.pose(theatre.hero).position == pytest.approx((-3, 0, -3), abs=1e-5)


@pytest.mark.parametrize("skips", [False, True])
def test_an_inactive_player_is_walked_whatever_is_pressed(theatre, skips):
    world = theatre.world
    player = world.spawn(Transform((3, 1, 4)), Mesh("capsule"), ThirdPerson(active=False))
    theatre.app.input.press("d")
    theatre.app.step(10)
    height = theatre.pose(player).position[1]
    world.spawn(cutscene := Cutscene([Step(walk=player, to=(3, 0, 1))]))
    theatre.app.step(31)
    assert theatre.pose(player).position == pytest.approx((3, height, 2.5), abs=0.1)
    if skips:
        cutscene.skip()
    assert theatre.play_to_end() < 55
    theatre.app.step(5)
    assert theatre.pose(player).position == pytest.approx((3, height, 1), abs=0.03)


@pytest.mark.parametrize("skips", [False, True])
def test_a_goal_that_cant_be_reached_is_given_up(theatre, skips):
    theatre.world.spawn(cutscene := Cutscene([Step(walk=theatre.hero, to=(90, 0, 0)), say("after")]))
    if skips:
        cutscene.skip()
    with pytest.warns(EngineWarning, match=r"steps\[0\]: there is no way there, so .*'hero'"):
        theatre.play_to_end()
    assert theatre.heard == ["after"]
    assert theatre.pose(theatre.hero).position == pytest.approx((-3, 0, 0), abs=1e-5)


def test_a_walker_that_is_held_up_is_put_on_its_mark(theatre):
    theatre.world.spawn(Cutscene([Step(walk=theatre.hero, to=(-3, 0, -6))]))
    theatre.app.step(3)
    theatre.world.spawn(Transform((0, 1, -3), scale=(20, 2, 1)), Obstacle())
    theatre.play_to_end()
    assert theatre.pose(theatre.hero).position == pytest.approx((-3, 0, -6), abs=1e-5)


@pytest.mark.parametrize("opens", ["by a tween", "by the game"])
def test_a_skip_walks_through_a_gate_that_an_earlier_step_opens(theatre, opens):
    gate = theatre.world.spawn(Transform((0, 1, -3), scale=(20, 2, 1)), Obstacle())

    @theatre.app.system
    def open_gate(world, dt):
        if world.events(Answer):
            world.despawn(gate)

    lift = Step(tween={Transform: {"position": (0, 9, -3)}}, on=gate, seconds=2)
    opening = lift if opens == "by a tween" else Step(send=Answer())
    theatre.world.spawn(cutscene := Cutscene([opening, Step(walk=theatre.hero, to=(-3, 0, -6))]))
    cutscene.skip()
    assert theatre.play_to_end() <= 3
    assert theatre.pose(theatre.hero).position == pytest.approx((-3, 0, -6), abs=1e-5)


@pytest.mark.parametrize("ticks", [0, 10])
def test_the_steps_of_entities_that_have_gone_are_passed_over(theatre, ticks):
    hero = theatre.hero
    steps = [
        Step(walk=hero, to=(5, 0, 0)),
        Step(play="Strike", on=hero, once=True),
        Step(tween={Transform: {"scale": 2}}, on=hero, seconds=9),
        Step(camera=theatre.cameras[1], seconds=9),
        Step(walk=theatre.extra, to=hero, face=hero),
        say("after"),
    ]
    theatre.world.spawn(Cutscene(steps))
    theatre.app.step(ticks)
    theatre.world.despawn(hero)
    theatre.world.despawn(theatre.cameras[1])
    assert theatre.play_to_end() < 30
    assert theatre.heard == ["after"]


def test_a_despawn_stops_its_walker(theatre):
    entity = theatre.world.spawn(Cutscene([Step(walk=theatre.hero, to=(-3, 0, -7), speed=2)]))
    theatre.app.step(20)
    theatre.world.despawn(entity)
    place = theatre.pose(theatre.hero).position.copy()
    theatre.app.step(20)
    assert theatre.pose(theatre.hero).position == pytest.approx(place, abs=1e-5)
    assert theatre.world.get(theatre.hero, Agent).speed == 6
    assert theatre.endings == []


def test_the_world_can_be_cleared_in_the_middle(theatre):
    theatre.world.spawn(Cutscene([Step(walk=theatre.hero, to=(-3, 0, -7))]))
    theatre.app.step(5)
    theatre.world.clear()
    theatre.app.step()
    assert current_cutscene(theatre.world) is None


@pytest.mark.parametrize("skips", [False, True])
def test_a_sound_is_heard_only_when_watching(app, world, skips):
    world.spawn(cutscene := Cutscene([Step(wait=0.05), Step(sound=ASSETS / "press.wav")]))
    if skips:
        cutscene.skip()
    assert app.listen(0.2).any() != skips


def test_the_picture_is_black_only_during_a_skip(app, world):
    world.resource(Environment).background = "white"
    world.spawn(cutscene := Cutscene([say("one"), Step(wait=5)]))
    cutscene.skip()
    app.step()
    assert not app.screenshot((32, 18))[..., :3].any()
    app.step()
    assert app.screenshot((32, 18))[..., :3].all()


def test_systems_see_that_its_last_event_is_from_a_skip(app, world):
    seen = []

    @app.system
    def note(world, dt):
        seen.extend(current_cutscene(world).skipping for _ in world.events(Line))

    world.spawn(cutscene := Cutscene([Step(wait=5), say("last")]))
    cutscene.skip()
    app.step(3)
    assert seen == [True]


def test_a_skip_carries_a_clip_with_root_motion_as_far_as_watching_does():
    def end_of(skips):
        app = App()
        hopper, _ = animated_arm(app.world, root_motion=True, speed=0.5)
        hop = Step(play="Hop", on=hopper)
        app.world.spawn(cutscene := Cutscene([hop, Step(wait=1.5), Step(play="Hop", on=hopper, once=True)]))
        if skips:
            cutscene.skip()
        while cutscene.playing:
            app.step()
        assert (app.tick < 40) == skips
        return [*app.world.get(hopper, Transform).position, app.world.get(hopper, Animator).speed]

    watched = end_of(skips=False)
    assert watched[2] < -3
    assert end_of(skips=True) == pytest.approx(watched)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "a step needs one of wait, "),
        ({"wait": 1, "camera": 3}, "put wait and camera in steps of their own"),
        ({"wait": 1, "seconds": 3}, "seconds doesn't go with wait"),
        ({"wait": -1}, "wait is 0 or more"),
        ({"play": "Run"}, "play needs `on`"),
        ({"walk": 3}, "walk needs `to`"),
        ({"send": "Line"}, "expected a class, an object of one"),
        ({"send": CutsceneEnded}, "CutsceneEnded needs entity"),
        ({"tween": {Transform: {"positon": 1}}}, "did you mean 'position'"),
        ({"tween": {Camera: {"active": True}}}, "Camera.active can't be tweened"),
        ({"together": [[1]]}, "expected a Step, not 1"),
    ],
)
def test_a_faulty_step_is_refused(fields, message):
    with pytest.raises(EngineError, match=message):
        Step(**fields)


def test_a_misspelt_clip_is_refused_before_it_plays(theatre):
    steps = [Step(wait=9), Step(together=[[Step(play="Strik", on=theatre.hero)]])]
    theatre.world.spawn(Cutscene(steps, autoplay=False), name="intro")
    with pytest.raises(EngineError, match=r"'intro'.*steps\[1\].together\[0\]\[0\]: .*'Strike'"):
        theatre.app.step(0)


def test_a_step_that_fails_names_itself_and_gives_control_back(app, world):
    world.spawn(Cutscene([Step(wait=0.05), Step(camera=world.spawn(Transform()))]))
    with pytest.warns(EngineWarning, match="has no Camera yet"):
        app.step()
    with pytest.raises(EngineError, match=r"steps\[1\]: .*Camera"):
        app.step(5)
    assert current_cutscene(world) is None


def test_it_imports_no_feature_that_its_steps_dont_use():
    code = """
import sys
from engine import App, Cutscene, Step
app = App()
app.world.spawn(cutscene := Cutscene([Step(wait=1), Step(wait=1)]))
app.step(2)
cutscene.skip()
app.step(2)
print({name.split(".")[2] for name in sys.modules if name.startswith("engine.features.")})
"""
    assert "{'cutscenes'}" in str(python(code))


def test_a_save_follows_a_renamed_event():
    @dataclass
    class Bell:
        times: int

    @dataclass
    class Gong:
        count: int

    old = App()
    old.world.spawn(Cutscene([Step(wait=0.1), Step(send=Bell(3))]))
    old.step(2)
    old.save_game("old.save")
    new = App(version=2)
    new.world.register(Gong)

    @new.saves.migration(2)
    def rename(save):
        save.rename("Bell", "Gong")
        save.rename("Gong.times", "count")

    new.load_game("old.save")
    new.step(5)
    assert new.world.events(Gong) == [Gong(3)]


def test_the_steps_of_a_class_that_a_migration_drops_are_passed_over(app, world):
    world.spawn(Cutscene([Step(wait=0.1), Step(wait_for=Answer), Step(send=Answer(1)), say("after")]))
    world.spawn(Cutscene([say("never")], start_on=Answer))
    app.step(2)
    app.save_game("old.save")
    new = App(version=2)
    new.world.register(Line)
    new.saves.migration(2)(lambda save: save.drop("Answer"))
    new.load_game("old.save")
    new.save_game("again.save")
    new.load_game("again.save")
    assert ticks_of_lines(new, 9) == {"after": 4}


def test_steps_follow_classes_that_are_defined_again(app, world, monkeypatch):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    cell = "from dataclasses import dataclass\n@dataclass\nclass Fuel:\n    litres: float = 0.0"
    exec(cell, vars(notebook))
    tank = world.spawn(notebook.Fuel())
    fill = Step(tween={notebook.Fuel: {"litres": 5}}, on=tank, seconds=1)
    echo = Step(together=[Step(wait_for=notebook.Fuel(2)), Step(send=notebook.Fuel(2))])
    world.spawn(cutscene := Cutscene([Step(wait=0.1), echo, fill]))
    app.step()
    exec(cell + "\n    cans: int = 0", vars(notebook))
    world.register(notebook.Fuel)
    app.save_game("after.save")
    app.step(37)
    assert world.get(tank, notebook.Fuel).litres == pytest.approx(5 * 31 / 60)
    cutscene.skip()
    app.step()
    assert world.get(tank, notebook.Fuel).litres == 5


@pytest.mark.parametrize("skips", [False, True])
def test_a_walker_under_a_moving_parent_ends_on_its_mark_in_the_world(theatre, skips):
    cart = theatre.world.spawn(Transform((1, 0, 0), {"yaw": 1}))
    theatre.world.set_parent(theatre.hero, cart)
    theatre.pose(theatre.hero).world_position = (-3, 0, 0)
    roll = Step(tween={Transform: {"position": (1, 0, -1)}}, on=cart, seconds=0.3)
    theatre.world.spawn(
        cutscene := Cutscene([Step(together=[roll, Step(walk=theatre.hero, to=(-3, 0, -5))])])
    )
    if skips:
        cutscene.skip()
    theatre.play_to_end()
    assert theatre.pose(theatre.hero).world_position == pytest.approx((-3, 0, -5), abs=1e-5)


def test_skip_tweens_moves_only_that_entitys_component(app, world):
    one, other = (world.spawn(Transform()) for _ in range(2))
    tween(world, [one, other], Transform, position=(4, 0, 0), seconds=1, then=Answer())
    skip_tweens(world, one, Transform, 0.25)
    assert [world.get(each, Transform).position[0] for each in (one, other)] == [1, 0]
    skip_tweens(world, one, Transform, 5)
    assert world.events(Answer) == []
    skip_tweens(world, other, Transform, 5)
    assert world.events(Answer) == [Answer()]


@pytest.mark.parametrize("is_skipped", [False, True])
@pytest.mark.parametrize("who", ["agent", "no_agent", "parent_of_the_figure"])
def test_a_walker_that_falls_as_a_ragdoll_stays_where_it_lies(theatre, who, is_skipped):
    world = theatre.world
    figure = walker = theatre.hero if who == "agent" else theatre.extra
    if who == "parent_of_the_figure":
        walker = world.spawn(Transform((-3, 0, 4)))
        figure = world.spawn(Mesh(ASSETS / "figure.glb"), Animator("Idle"), parent=walker)
    start = theatre.pose(walker).position.copy()
    world.spawn(Cutscene([Step(walk=walker, to=(6, 0, 6), speed=1)]))
    theatre.app.step(10)
    world.add(figure, Ragdoll())
    theatre.app.step()
    if is_skipped:
        current_cutscene(world).skip()
    assert theatre.play_to_end() <= 2
    assert math.dist(theatre.pose(walker).position, start) < 1
