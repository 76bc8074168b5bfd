import json
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import make_dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import busy
from engine import App, ColumnComponent, EngineError, EngineWarning, Particles, Transform
from support import ROOT


def state(app):
    """The state as users see it, apart from the checksum."""
    world = app.world
    described = [
        (e, world.name_of(e), world.parent_of(e), repr(world.components(e))) for e in world.entities()
    ]
    return (
        app.tick,
        described,
        world.resource(Particles).positions.tobytes(),
        repr(world.resource(busy.Tally)),
        app.checksum(),
    )


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(0, 120), st.integers(1, 90))
def test_a_restored_world_reaches_the_same_state(seed, before, after):
    app = busy.build(seed)
    app.input.press("w")
    app.step(before)
    saved = app.snapshot()
    app.save_game("game.save")
    app.step(after)
    wanted = state(app)
    app.input.release("w")
    app.step(7)
    for other, restore in (
        (app, lambda a: a.restore(saved)),
        (app, lambda a: a.restore(saved)),
        (busy.build(), lambda a: a.load_game("game.save")),
    ):
        restore(other)
        other.step(after)
        assert state(other) == wanted


@settings(max_examples=3)
@given(st.integers(1, 150))
def test_a_save_goes_on_the_same_in_a_new_process(before):
    app = busy.build(before)
    app.input.press("a")
    app.step(before)
    app.save_game("game.save")
    app.step(80)
    assert (
        subprocess.check_output([sys.executable, busy.__file__, "game.save", "80"], text=True).strip()
        == app.checksum()
    )


def test_references_that_the_game_holds_survive_a_restore():
    app = busy.build()
    pose, tally = app.world.get(app.world.find("hero"), Transform), app.world.resource(busy.Tally)
    saved = app.snapshot()
    app.input.press("w")
    app.step(100)
    newcomer = app.world.get(app.world.entities()[-1], Transform)
    app.restore(saved)
    assert (pose.position[2], tally.dead, tally is app.world.resource(busy.Tally)) == (3, [], True)
    with pytest.raises(EngineError, match="gone"):
        _ = newcomer.position


def test_bad_saves_leave_the_world_alone():
    app = busy.build()
    app.step(40)
    app.save_game("good")
    data, wanted = Path("good").read_bytes(), state(app)
    with zipfile.ZipFile("newer", "w") as newer:
        newer.writestr("state.json", json.dumps({"ecliptic": "save", "format": 99}))
    Path("cut").write_bytes(data[:-99])
    Path("flipped").write_bytes(data[:200] + bytes([data[200] ^ 1]) + data[201:])
    Path("foreign").write_bytes(b"\x80\x04cos\nsystem\n")
    for name, words in {
        "newer": "newer Ecliptic",
        "cut": "damaged",
        "flipped": "damaged",
        "foreign": "not an Ecliptic",
        "absent": "can't read",
    }.items():
        with pytest.raises(EngineError, match=f"{name}: .*{words}"):
            app.load_game(name)
    assert state(app) == wanted
    with pytest.raises(EngineError, match="hasn't registered"):
        App().load_game("good")


@pytest.mark.parametrize("held", [print, threading.Lock(), busy])
def test_what_cannot_be_saved_is_named_at_save_time(app, world, held):
    world.spawn(busy.Died(held), name="odd")
    with pytest.raises(EngineError, match=r"Died of entity 1 \('odd'\)"):
        app.save_game("game.save")
    assert not list(Path().iterdir())


def test_components_that_have_gained_fields_still_load(app, world):
    def versions(*extra):
        plain = make_dataclass("Gun", [("ammo", int), *((name, int, 7) for name in extra)])
        namespace = {"__annotations__": dict.fromkeys(("heat", *extra), float), **dict.fromkeys(extra, 7.0)}
        return plain, type(ColumnComponent)("Engine", (ColumnComponent,), namespace)

    entity = world.spawn(*(cls(3) for cls in versions()))
    app.save_game("game.save")
    later, (gun, engine) = App(), versions("added")
    later.world.register(gun, engine)
    later.load_game("game.save")
    assert later.world.get(entity, gun) == gun(3, 7)
    assert (later.world.get(entity, engine).heat, later.world.get(entity, engine).added) == (3, 7)


def test_a_kill_during_a_save_leaves_the_old_one_whole():
    app = busy.build()
    app.step(10)
    app.save_game("game.save")
    code = (
        "import busy, os, time; os.fsync = lambda _: time.sleep(99); app = busy.build(); "
        "app.step(50); app.save_game('game.save')"
    )
    with subprocess.Popen(
        [sys.executable, "-c", f"import sys; sys.path.append({str(ROOT / 'tests/helpers')!r}); {code}"]
    ) as process:
        while (
            not any(draft.stat().st_size for draft in Path().glob(".game.save*")) and process.poll() is None
        ):
            time.sleep(0.01)
        process.kill()
    again = busy.build()
    again.load_game("game.save")
    assert process.returncode == (1 if sys.platform == "win32" else -9)
    assert state(again) == state(app)


def test_references_to_the_generator_and_to_despawned_handles_are_kept(app, world):
    target = world.spawn(pose := Transform())
    holder = world.spawn(busy.Tally(dead=[world.random, pose]))
    world.despawn(target)
    app.save_game("game.save")
    app.load_game("game.save")
    generator, handle = world.get(holder, busy.Tally).dead
    assert generator is world.random
    with pytest.raises(EngineError, match="gone"):
        handle.move((1, 0, 0))


def test_holding_a_live_view_gets_a_warning(app, world):
    world.spawn(pose := Transform())
    world.spawn(died := busy.Died(pose.position))
    vars(died).update(dict.fromkeys(vars(died), pose.position))
    with pytest.warns(EngineWarning, match=r"Died of entity 2.*copy"):
        app.snapshot()
