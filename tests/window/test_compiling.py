"""Compiling before the first frame, and swapping systems in a running game."""

import numpy as np
import pytest

from support import ROOT, cases, write

REPORT_LATE_CODE = """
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
"""Reports the systems whose machine code was compiled or loaded after the first frame began."""


@pytest.fixture(scope="module")
def empty_cache(tmp_path_factory):
    """Loading from the cache counts as waiting too, so the samples can share one."""
    return str(tmp_path_factory.mktemp("cache"))


@pytest.mark.long
@cases(
    ("sample", "options", "ticks"),
    pipeline=("pipeline", [], 40),
    target=("target", [], 40),
    matrices=("matrices", [], 40),
    freelook=("freelook", [], 40),
    swarm=("swarm", ["--count", 3000], 40),
    flock=("flock", [], 40),
    colony=("colony", ["--count", 1000], 200),
    crowd=("crowd", [], 40),
    flight=("flight", ["--input", ROOT / "assets/flight/win.toml"], 300),
    rally=("rally", [], 40),
    siege=("siege", [], 480),
    crypt=("crypt", [], 120),
)
def test_with_an_empty_cache_no_frame_waits_for_the_compiler(window, empty_cache, sample, options, ticks):
    window.play(sample, "--size", "320x180", *options, code=REPORT_LATE_CODE, ECLIPTIC_CACHE=empty_cache)
    if sample in ("siege", "crypt"):
        window.keys("Return")  # to leave the title screen
    window.xdo("keydown", "w", "keydown", "a", "keydown", "space", "keydown", "c")
    goal = window.state()["tick"] + ticks
    assert window.until(lambda state: state["tick"] > goal)["late"] == []


RULES = """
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
PANEL_COLOR = (160, 24, 24)


@cases(
    "broken",
    syntax_error="gain(",
    compile_error="meter.totl",
    error_when_run="1 / (meter.total - meter.total)",
)
def test_saving_a_file_swaps_its_systems_unless_the_edit_is_broken(window, broken):
    def wait_for_rate(rate):
        """The rest of the title shows that no tick was lost, and that `plugin` has spawned only once."""
        window.until(lambda state: state["title"] == f"{rate} 1.0 2")

    def top_of_window():
        return window.picture()[:60, :640].astype(int)

    write("s.toml", 'background = "blue"\n[entities.camera]\nCamera = {}')
    write("tuning.py", "def gain(): return 1")
    write("rules.py", RULES.format(rate="gain()", field=""))
    code = "def report(app): return {'title': app.window.title}"
    window.play("s.toml", "--plugin", "rules.py", "--size", "640x360", code=code)
    wait_for_rate(1.0)

    write("tuning.py", "def gain(): return 2")
    wait_for_rate(2.0)

    write("rules.py", RULES.format(rate=broken, field=""))
    window.until(lambda _: "rules.py" in window.errors)
    assert (np.abs(top_of_window() - PANEL_COLOR).max(axis=2) < 30).any()
    wait_for_rate(2.0)

    write("rules.py", RULES.format(rate="gain() + meter.extra", field="\n    extra: float = 5.0"))
    wait_for_rate(7.0)
    assert not (top_of_window()[..., 0] > 100).any()
    window.quit()
