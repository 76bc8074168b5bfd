import json
import math

import numpy as np
import pytest

from engine import Animator, App, Orbit, Transform, camera_view, maths
from game import crowd, flock, freelook, matrices, pipeline, swarm, target
from support import DATA, at, close, pixel_of, place

SAMPLES = {"matrices": matrices, "freelook": freelook, "target": target}
TRACES = sorted(path.name.removesuffix(".input.toml") for path in (DATA / "traces").glob("*.input.toml"))


def scripted(trace):
    app = App()
    SAMPLES[trace.split("-")[0]].setup(app)
    app.input.play_script(DATA / f"traces/{trace}.input.toml")
    return app


@pytest.mark.parametrize("trace", TRACES)
def test_reference_traces(trace):
    app, expected = scripted(trace), json.loads((DATA / f"traces/{trace}.expected.json").read_text())
    for tick, named in expected["after_ticks"].items():
        app.step(int(tick) - app.tick)
        for name, matrix in named.items():
            ours = (
                camera_view(app.world).matrix
                if name == "view"
                else app.world.world_matrix(app.world.find(name))
            )
            close(ours, matrix, expected["tolerance"])


@pytest.mark.parametrize("frames", [[1 / 30], [1 / 60], [1 / 144], [0.001, 0.09, 0.0, 0.017, 0.033]])
def test_one_script_gives_one_state_at_any_frame_rate(frames):
    app, steady = scripted("matrices-drive"), scripted("matrices-drive")
    while app.tick < 200:
        for seconds in frames:
            app.advance(seconds)
    steady.step(app.tick)
    assert app.checksum() == steady.checksum()
    assert (
        app.world.world_matrices(app.world.entities()) == steady.world.world_matrices(app.world.entities())
    ).all()


def test_the_cubes_and_the_sphere_are_drawn_where_the_matrices_say(app, world):
    matrices.setup(app)
    app.input.press("c")
    app.step(65)
    picture, view = app.screenshot((640, 360)), np.linalg.inv(world.world_matrix(world.find("camera")))
    colors = [
        at(picture, pixel_of(place(world, world.find(name)) + lift, view, (640, 360)))
        for name, lift in (("cube", (0, 0.4, 0)), ("other_cube", 0), ("sphere", 0))
    ]
    for red, green, blue in colors[:2]:
        assert min(red, green) > 130 and abs(red - green) < 40 and blue < 70
    assert colors[2][2] > 130 and max(colors[2][:2]) < 70
    close(picture[0, 0], (100, 149, 237))
    x, y = pixel_of(place(world, world.find("sphere")), view, (640, 360))
    ids = app.capture(size=(640, 360), channels=["entity"])["entity"]
    rows, columns = np.nonzero(ids == world.find("sphere"))
    close((columns.mean() + 0.5, rows.mean() + 0.5), (x, y), 1)


@pytest.mark.parametrize("left_handed", [True, False])
@pytest.mark.parametrize(
    ("corner", "color"), [((1, 1, 0), (0, 0, 255)), ((0, 1, 0), (255, 255, 0)), ((1, 0, 0), (255, 0, 0))]
)
def test_pipeline_finds_the_corner_at_the_traced_pixel(app, world, left_handed, corner, color):
    pipeline.setup(app)
    app.remove_system(pipeline.explain)
    for key in ["h"] * (not left_handed) + ["space"] * ((pipeline.CORNERS.index(corner) - 6) % 8):
        app.input.press(key)
        app.input.release(key)
    app.input.press("t")
    app.step(10)
    _, trace = pipeline.follow_corner(world, (1280, 720))
    close(trace.model, corner)
    assert (trace.pixel[0] > 640) == (left_handed == (trace.world[0] > 0))
    x, y = trace.pixel.astype(int)
    around = app.screenshot((1280, 720))[y - 3 : y + 4, x - 3 : x + 4].reshape(-1, 3)
    assert np.abs(around - np.array(color)).max(axis=1).min() < 50


def test_target_stops_and_resets(app, world):
    target.setup(app)
    app.step(60)
    app.input.press("space")
    app.step(60)
    close(math.dist(place(world, world.find("camera")), (-5, 7, 14)), 3)
    app.input.press("r")
    app.step()
    close(place(world, world.find("camera")), (-5, 7, 14))


@pytest.mark.parametrize("count", [1, 9, 3000])
def test_swarm_has_the_count_asked_for_in_a_few_draw_calls(app, world, count):
    swarm.setup(app, count)
    app.step(2)
    assert len(world) - 5 == count
    assert app.screenshot((320, 180)).max() > 100
    assert app.stats.draw_calls < 30
    assert count < 3000 or world.has(world.parent_of(world.parent_of(world.entities()[-1])), Orbit)


def test_the_flock_aligns_keeps_apart_and_parts_before_the_hawk(app, world):
    flock.setup(app, 1500)
    hawk = world.get(world.find("hawk"), Transform)
    with world.columns(flock.Bird) as (birds,):
        birds.velocity = world.random.normal(0, 7, (1500, 3))
    app.step(240)
    with world.columns(Transform, flock.Bird) as (poses, birds):
        places, headings = poses.position.copy(), maths.normalize(birds.velocity)
    apart = maths.distance(places[:, None], places) + 1e9 * np.eye(1500)
    assert maths.dot(headings, headings[apart.argmin(axis=1)]).mean() > 0.95
    assert 0.4 < np.median(apart.min(axis=1)) < 3
    middle = (apart < 6).sum(axis=1).argmax()
    hawk.position, hawk.rotation = places[middle], maths.facing(headings[middle])
    app.step(45)
    with world.columns(Transform, flock.Bird) as (poses, birds):
        assert (maths.distance(poses.position, hawk.position) < 6).sum() < (apart[middle] < 6).sum() / 10
    yaw = hawk.yaw
    app.input.press("a")
    app.step(30)
    assert math.sin(hawk.yaw - yaw) > 0.1


def test_a_click_sends_the_crowd_over_the_bridge_and_up_the_stairs(app, world):
    crowd.setup(app, 60)
    app.step(30)
    app.input.move_mouse(
        *np.subtract(camera_view(world).world_to_screen((0, 3, -41)), app.input.mouse_position)
    )
    app.input.press("mouse left")
    app.step(1400)
    with world.columns(Transform, having=[crowd.Stroller]) as (poses,):
        close(place(world, world.find("flag")), (0, 3, -41), 0.1)
        close(poses.position, [(0, 3, -41)] * 60, 4.5)
        assert np.median(poses.position[:, 1]) == 3


def test_the_crowds_hero_idles_walks_runs_and_jumps_and_the_rest_give_way(app, world):
    crowd.setup(app, 100)
    animator = world.get(world.find("figure"), Animator)
    for key, clip in ((None, "Idle"), ("w", "Walk"), ("left shift", "Run"), ("space", "Jump")):
        app.input.press(key) if key else None
        app.step(20 if key == "space" else 70)
        assert animator.clip == clip
    with world.columns(Transform, Animator, having=[crowd.Stroller]) as (poses, animators):
        gaps = np.linalg.norm((poses.position - place(world, world.find("hero")))[:, ::2], axis=1)
        assert gaps.min() > 0.3 and len(np.unique(animators.time)) > 30
