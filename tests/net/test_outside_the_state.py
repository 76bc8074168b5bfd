"""What frames, music and lasting effects come to through rollbacks, repairs and late joins."""

from dataclasses import dataclass

import pytest

from engine import Audio, Input, Mesh, Text, Transform
from engine.plugin import effects
from game import ASSETS
from matches import FRAME, Jumped, Table, Tally, tally, walkers
from support import write

SLOW_LINE = (0.06, 0.0, 0.0)


@dataclass
class Spark:
    until: int = 0


def with_system(system, phase="update"):
    """A function that makes a game of walkers, with one more system and a label."""

    def make():
        app = walkers()
        app.world.spawn(Transform(), Text("ready"), Mesh("cube"), name="label")
        app.add_system(system, phase)
        return app

    return make


def jump(table, app):
    app.input.press("space")
    table.run(2 * FRAME)
    app.input.release("space")


def set_the_scene(world, dt):
    if world.tick == 5:
        world.resource(Audio).music = ASSETS / "press.wav"
        world.resource(Input).capture_mouse = True


@pytest.fixture
def begun():
    table = Table(3, guests=1, make=with_system(set_the_scene))
    table.host.net.start()
    table.run(0.5)
    return table


def join_late(table):
    late = table.add_guest()
    table.run_until(lambda: late.net.state == "playing")
    return late


def test_a_late_joiner_gets_the_music_that_a_tick_has_set(begun):
    begun.host.world.resource(Audio).music = None
    assert str(join_late(begun).world.resource(Audio).music).endswith("press.wav")


def test_music_from_outside_the_game_keeps_nobody_out():
    write("mine.ogg", "")
    table = Table(guests=0)
    table.host.world.resource(Audio).music = "mine.ogg"
    assert join_late(table).world.resource(Audio).music is None


def test_a_late_joiner_s_mouse_is_captured_as_a_tick_has_asked(begun):
    assert join_late(begun).input.capture_mouse


def test_a_later_state_leaves_the_music_that_a_player_has_turned_off(begun):
    begun.guest.world.resource(Audio).music = None
    begun.host.restore(begun.host.snapshot())
    begun.run(0.6)
    assert begun.guest.world.resource(Audio).music is None


def test_what_frames_hear_of_added_and_removed_adds_up_to_what_is_there():
    shown = {}

    def sparkle(world, dt):
        for _ in world.events(Jumped):
            world.spawn(Spark(world.tick + 10))
        for entity, (spark,) in world.query(Spark):
            if spark.until == world.tick:
                world.despawn(entity)

    def follow(world, dt):
        known = shown.setdefault(id(world), set())
        removed = set(world.removed(Spark))
        added = set(world.added(Spark))
        assert removed <= known
        known -= removed
        assert not added & known
        known |= added
        assert known == {entity for entity, _ in world.query(Spark)}

    def make():
        app = with_system(sparkle)()
        app.add_system(follow, "frame")
        return app

    table = Table(line=SLOW_LINE, make=make)
    table.run(2, restless=True)
    assert min(tally(table.host).jumps[:2]) > 1
    assert table.host.net.stats.corrections > 1


def test_frames_hear_that_what_a_wrong_guess_spawned_is_removed():
    heard = []

    def nag(world, dt):
        if world.tick == 32 and not world.resource(Input).player(1).held("right"):
            world.spawn(Spark())

    def listen(world, dt):
        heard.extend(["added"] * len(world.added(Spark)) + ["removed"] * len(world.removed(Spark)))

    table = Table(line=(0.1, 0.0, 0.0), make=with_system(nag))
    table.host.add_system(listen, "frame")
    table.run_until(lambda: table.guest.tick >= 30)
    table.guest.input.press("d")
    table.run(0.5)
    assert heard == ["added", "removed"]


FRAME_SPAWNS = {
    "spawns an entity": lambda world: world.spawn(Spark()),
    "despawns an entity": lambda world: world.despawn(world.find("label")),
    "adds Spark to an entity": lambda world: world.add(world.find("label"), Spark()),
    "removes Text from an entity": lambda world: world.remove(world.find("label"), Text),
}


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("change", FRAME_SPAWNS)
def test_a_frame_system_that_spawns_or_the_like_is_named_with_the_remedy(change, seat, capsys):
    def decorate(world, dt):
        FRAME_SPAWNS[change](world)

    table = Table(make=with_system(set_the_scene))
    table.apps[seat].add_system(decorate, "frame")
    table.run(FRAME)
    report = capsys.readouterr().err
    assert f"The frame system `decorate` {change} in a match." in report
    assert "Make the change in a tick system" in report


def test_a_frame_system_that_keeps_spawning_is_named_once(capsys):
    table = Table()
    table.guest.add_system(lambda world, dt: world.spawn(Spark()), "frame")
    table.run(5 * FRAME)
    assert capsys.readouterr().err.count("The frame system") == 1


def test_a_frame_system_may_replace_a_text_though_ticks_spawn(capsys):
    def relabel(world, dt):
        world.add(world.find("label"), Text(f"tick {world.tick}"))

    Table(line=SLOW_LINE, make=with_system(relabel, "frame")).run(0.3, restless=True)
    assert capsys.readouterr().err == ""


def announce(world, dt):
    if any(jumped.seat == 0 for jumped in world.events(Jumped)):
        label = world.find("label")
        world.get(label, Text).text = "hop"
        world.get(label, Mesh).model = "sphere"
        world.get(label, Mesh).visible = False


def test_what_a_frame_writes_once_to_a_cosmetic_outlasts_a_rollback():
    table = Table(line=SLOW_LINE, make=with_system(announce, "frame"))
    table.run(0.3)
    table.guest.input.press("d")
    jump(table, table.host)
    table.run(0.5)
    assert table.host.net.stats.corrections > 0
    for app in table.apps:
        label = app.world.find("label")
        assert app.world.get(label, Text).text == "hop"
        assert app.world.get(label, Mesh).model == "sphere"
        assert not app.world.get(label, Mesh).visible


def test_what_a_wrong_guess_wrote_to_a_cosmetic_is_taken_back():
    def nag(world, dt):
        if world.tick == 32 and not world.resource(Input).player(1).held("right"):
            world.get(world.find("label"), Text).text = "move"

    def make():
        app = with_system(nag)()
        app.add_system(announce, "frame")
        return app

    table = Table(line=(0.1, 0.0, 0.0), make=make)
    table.run_until(lambda: table.guest.tick >= 30)
    table.guest.input.press("d")
    label = table.host.world.get(table.host.world.find("label"), Text)
    table.run_until(lambda: label.text == "move")
    table.run(0.5)
    assert label.text == "ready"


def test_ticks_that_a_repair_replaces_have_no_lasting_effects():
    lasted = []

    def note(world, dt):
        tick = world.tick
        if world.resource(Tally).said:
            effects(world).lasting(lambda: lasted.append(tick))

    table = Table(guests=1, line=SLOW_LINE, make=with_system(note))
    table.run_until(lambda: table.guest.tick > 20)
    while not table.host.net.stats.repairs:
        tally(table.guest).said = [1]
        table.run(FRAME)
    table.run(0.06)  # the host's last word from before the report arrives
    before = list(lasted)
    table.run_until(lambda: table.guest.net.stats.repairs)
    assert before
    assert lasted == before


def test_a_tap_of_a_computed_key_counts_though_a_rollback_is_first_to_ask():
    def listen(world, dt):
        if world.resource(Tally).jumps[0] and world.resource(Input).player(1).pressed(str(len("seven.."))):
            world.spawn(Spark())

    table = Table(guests=1, line=(0.1, 0.0, 0.0), make=with_system(listen))
    table.run_until(lambda: table.guest.tick > 30)
    jump(table, table.host)
    table.run(FRAME)
    table.guest.input.press("7")
    table.run(FRAME)
    table.guest.input.release("7")
    table.run(0.6)
    assert [app.world.count(Spark) for app in table.apps] == [1, 1]
