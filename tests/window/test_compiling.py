"""Compiling before the first frame, and swapping systems in a running game."""

import pytest

from support import ROOT, write

WATCH = """
from engine.ecs.each.codegen import code_cache
at_first = []
def loaded():
    return set(code_cache._loaded)
def prepare(app):
    playing = lambda world: app.runtime.input.devices.live and not at_first
    app.add_system(lambda world, dt: at_first.append(loaded()), "settle", when=playing)
def report(app):
    return {"late": sorted(loaded() - at_first[0])}
"""


@pytest.mark.long
def test_with_an_empty_cache_no_frame_of_any_sample_waits_for_the_compiler(window, tmp_path):
    """Loading from the cache counts too, so the samples can share one."""
    for sample in (
        "pipeline",
        "target",
        "matrices",
        "freelook",
        "swarm",
        "flock",
        "crowd",
        "flight",
        "rally",
        "siege",
    ):
        options = {"flight": ["--input", ROOT / "assets/flight/win.toml"], "swarm": ["--count", 3000]}.get(
            sample, []
        )
        window.play(sample, "--size", "320x180", *options, code=WATCH, ECLIPTIC_CACHE=str(tmp_path / "cache"))
        window.keys(*["Return"] * (sample == "siege"))
        window.xdo("keydown", "w", "keydown", "a", "keydown", "space", "keydown", "c")
        goal = window.state()["tick"] + {"flight": 300, "siege": 480}.get(sample, 40)
        assert window.until(lambda state, goal=goal: state["tick"] > goal)["late"] == [], sample
        window.xdo("keyup", "w", "keyup", "a", "keyup", "space", "keyup", "c")
        window.kill()


GAME = """
from engine import *
from tuning import gain
class Meter(ColumnComponent):
    total: float = 0.0
    rate: float = 0.0{field}
def plugin(app):
    meter = app.world.get(app.world.spawn(Meter(), name="meter"), Meter)
    @app.each
    def climb(meter: Meter):
        meter.rate = {rate}
        meter.total += 1
    @app.system
    def publish(world, dt):
        app.window.title = f"{{meter.rate}} {{meter.total - app.tick}} {{len(app.world)}}"
"""


@pytest.mark.parametrize("broken", ["gain(", "meter.totl", "1 / (meter.total - meter.total)"])
def test_saving_a_file_swaps_its_systems_and_a_broken_edit_changes_nothing(window, broken):
    def shows(rate):
        window.until(lambda state: state["title"] == f"{rate} 1.0 2")

    write("s.toml", 'background = "blue"\n[entities.c]\nCamera = {}')
    write("tuning.py", "def gain(): return 1")
    write("rules.py", GAME.format(rate="gain()", field=""))
    window.play(
        "s.toml",
        "--plugin",
        "rules.py",
        "--size",
        "640x360",
        code="report = lambda app: {'title': app.window.title}",
    )
    shows(1.0)
    write("tuning.py", "def gain(): return 2")
    shows(2.0)
    write("rules.py", GAME.format(rate=broken, field=""))
    window.until(lambda state: "rules.py" in window.errors)
    assert (abs(window.picture()[:60, :640].astype(int) - (160, 24, 24)).max(axis=2) < 30).any()
    shows(2.0)
    write("rules.py", GAME.format(rate="gain() + meter.extra", field="\n    extra: float = 5.0"))
    shows(7.0)
    assert not (window.picture()[:60, :640, 0] > 100).any()
    window.quit()
