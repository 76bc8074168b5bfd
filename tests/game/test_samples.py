"""The smaller samples do what their descriptions say."""

import json
import math
from types import SimpleNamespace

import numpy as np
import pytest

from engine import Animator, App, Orbit, Transform, camera_view, maths
from game import crowd, flock, freelook, matrices, pipeline, swarm, target
from support import DATA, at, close, pixel_of, place, python

SAMPLES = {"matrices": matrices, "freelook": freelook, "target": target}
TRACES = sorted(path.name.removesuffix(".input.toml") for path in (DATA / "traces").glob("*.input.toml"))
SIZE = (640, 360)


def scripted(trace):
    """The sample that a trace is named for, about to play the trace's input."""
    app = App()
    SAMPLES[trace.split("-")[0]].setup(app)
    app.input.play_script(DATA / f"traces/{trace}.input.toml")
    return app


def matrix_named(world, name):
    if name == "view":
        return camera_view(world).matrix
    return world.world_matrix(world.find(name))


@pytest.mark.parametrize("trace", TRACES)
def test_a_sample_follows_its_reference_trace(trace):
    app = scripted(trace)
    expected = json.loads((DATA / f"traces/{trace}.expected.json").read_text())
    for tick, named in expected["after_ticks"].items():
        app.step(int(tick) - app.tick)
        for name, matrix in named.items():
            close(matrix_named(app.world, name), matrix, expected["tolerance"])


@pytest.mark.parametrize("frames", [[1 / 30], [1 / 60], [1 / 144], [0.001, 0.09, 0.0, 0.017, 0.033]])
def test_one_script_gives_one_state_at_any_frame_rate(frames):
    app = scripted("matrices-drive")
    while app.tick < 200:
        for seconds in frames:
            app.advance(seconds)
    steady = scripted("matrices-drive")
    steady.step(app.tick)
    entities = app.world.entities()
    assert app.checksum() == steady.checksum()
    assert (app.world.world_matrices(entities) == steady.world.world_matrices(entities)).all()


@pytest.fixture(scope="module")
def drawn():
    """A picture of `matrices` with its entity ids, and a way to find an entity's pixel by geometry."""
    with App() as app:
        world = app.world
        matrices.setup(app)
        app.input.press("c")
        app.step(65)
        view = np.linalg.inv(world.world_matrix(world.find("camera")))
        yield SimpleNamespace(
            picture=app.screenshot(SIZE),
            is_sphere=app.capture(size=SIZE, channels=["entity"])["entity"] == world.find("sphere"),
            pixel=lambda name, lift=0: pixel_of(place(world, world.find(name)) + (0, lift, 0), view, SIZE),
        )


@pytest.mark.parametrize(("name", "lift"), [("cube", 0.4), ("other_cube", 0)])
def test_a_yellow_cube_is_drawn_where_its_matrix_says(drawn, name, lift):
    red, green, blue = at(drawn.picture, drawn.pixel(name, lift))
    assert min(red, green) > 130
    assert abs(red - green) < 40
    assert blue < 70


def test_the_blue_sphere_is_drawn_where_its_matrix_says(drawn):
    red, green, blue = at(drawn.picture, drawn.pixel("sphere"))
    assert blue > 130
    assert max(red, green) < 70


def test_the_spheres_pixels_are_centered_on_its_position(drawn):
    rows, columns = np.nonzero(drawn.is_sphere)
    close((columns.mean() + 0.5, rows.mean() + 0.5), drawn.pixel("sphere"), 1)


def test_the_sky_is_cornflower_blue(drawn):
    close(drawn.picture[0, 0], (100, 149, 237))


def tap_before_the_tick(app, key):
    app.input.press(key)
    app.input.release(key)


@pytest.mark.parametrize("left_handed", [True, False])
@pytest.mark.parametrize(
    ("corner", "color"), [((1, 1, 0), (0, 0, 255)), ((0, 1, 0), (255, 255, 0)), ((1, 0, 0), (255, 0, 0))]
)
def test_pipeline_finds_the_corner_at_the_traced_pixel(app, world, left_handed, corner, color):
    first_corner = 6
    pipeline.setup(app)
    app.remove_system(pipeline.explain)
    if not left_handed:
        tap_before_the_tick(app, "h")
    for _ in range((pipeline.CORNERS.index(corner) - first_corner) % 8):
        tap_before_the_tick(app, "space")
    app.input.press("t")
    app.step(10)

    _, trace = pipeline.follow_corner(world, (1280, 720))
    close(trace.model, corner)
    is_on_the_right = trace.pixel[0] > 640
    assert is_on_the_right == (left_handed == (trace.world[0] > 0))
    x, y = trace.pixel.astype(int)
    around = app.screenshot((1280, 720))[y - 3 : y + 4, x - 3 : x + 4].reshape(-1, 3)
    assert np.abs(around - np.array(color)).max(axis=1).min() < 50


TARGET_START = (-5, 7, 14)


@pytest.fixture
def stopped_target(app):
    """The `target` sample has run for a second, and been stopped for one."""
    target.setup(app)
    app.step(60)
    app.input.press("space")
    app.step(60)
    return app


def test_space_stops_targets_camera(stopped_target, world):
    close(math.dist(place(world, world.find("camera")), TARGET_START), 3)


def test_r_resets_targets_camera(stopped_target, world):
    stopped_target.input.press("r")
    stopped_target.step()
    close(place(world, world.find("camera")), TARGET_START)


@pytest.mark.parametrize("count", [1, 9, 3000])
def test_swarm_has_the_count_asked_for_in_a_few_draw_calls(app, world, count):
    swarm.setup(app, count)
    app.step(2)
    assert len(world) - 5 == count
    assert app.screenshot((320, 180)).max() > 100
    assert app.stats.draw_calls < 30


def test_a_large_swarm_is_three_levels_deep(app, world):
    swarm.setup(app, 3000)
    app.step(2)
    moon = world.entities()[-1]
    assert world.has(world.parent_of(world.parent_of(moon)), Orbit)


def test_a_swarm_is_the_same_at_any_thread_count():
    code = """
        from engine import App
        from game import swarm
        app = App()
        swarm.setup(app, 90_000)
        app.step(5)
        matrices = app.world.world_matrices(app.world.entities()[5:])
        print(app.checksum(), hash(tuple(matrices.ravel())))
        """
    assert len({python(code, ECLIPTIC_THREADS=count) for count in ("1", "2", "4")}) == 1


@pytest.fixture(scope="module")
def birds():
    """A scrambled flock settles. Then the hawk is put where it is densest, and then steered left."""
    count = 1500
    seen = SimpleNamespace()
    with App() as app:
        world = app.world
        flock.setup(app, count)
        with world.columns(flock.Bird) as (birds,):
            birds.velocity = world.random.normal(0, 7, (count, 3))
        app.step(240)
        with world.columns(Transform, flock.Bird) as (poses, birds):
            positions = poses.position.copy()
            seen.headings = maths.normalize(birds.velocity)
        seen.distances = maths.distance(positions[:, None], positions)
        np.fill_diagonal(seen.distances, np.inf)

        neighbours = (seen.distances < 6).sum(axis=1)
        densest = neighbours.argmax()
        hawk = world.get(world.find("hawk"), Transform)
        hawk.position = positions[densest]
        hawk.rotation = maths.facing(seen.headings[densest])
        seen.near_hawk_at_first = neighbours[densest]
        app.step(45)
        with world.columns(Transform, flock.Bird) as (poses, _):
            seen.near_hawk_later = (maths.distance(poses.position, hawk.position) < 6).sum()

        yaw = hawk.yaw
        app.input.press("a")
        app.step(30)
        seen.hawk_turn = hawk.yaw - yaw
    return seen


def test_each_bird_aligns_with_its_nearest_neighbour(birds):
    nearest = birds.distances.argmin(axis=1)
    assert maths.dot(birds.headings, birds.headings[nearest]).mean() > 0.95


def test_the_birds_keep_close_but_apart(birds):
    assert 0.4 < np.median(birds.distances.min(axis=1)) < 3


def test_the_flock_parts_before_the_hawk(birds):
    assert birds.near_hawk_later < birds.near_hawk_at_first / 10


def test_a_key_turns_the_hawk(birds):
    assert math.sin(birds.hawk_turn) > 0.1


def test_a_click_sends_the_crowd_over_the_bridge_and_up_the_stairs(app, world):
    terrace = (0, 3, -41)
    crowd.setup(app, 60)
    app.step(30)
    app.input.move_mouse(*np.subtract(camera_view(world).world_to_screen(terrace), app.input.mouse_position))
    app.input.press("mouse left")
    app.step(1400)
    close(place(world, world.find("flag")), terrace, 0.1)
    with world.columns(Transform, having=[crowd.Stroller]) as (poses,):
        close(poses.position, [terrace] * 60, 4.5)
        assert np.median(poses.position[:, 1]) == 3


@pytest.fixture(scope="module")
def square():
    """The hero of `crowd` stands, walks, runs and jumps among a hundred strollers."""
    with App() as app:
        crowd.setup(app, 100)
        animator = app.world.get(app.world.find("figure"), Animator)
        app.step(70)
        clips = [animator.clip]
        for key, ticks in (("w", 70), ("left shift", 70), ("space", 20)):
            app.input.press(key)
            app.step(ticks)
            clips.append(animator.clip)
        yield SimpleNamespace(world=app.world, clips=clips)


def test_the_heros_clip_follows_the_keys(square):
    assert square.clips == ["Idle", "Walk", "Run", "Jump"]


def test_the_strollers_give_way_to_the_hero(square):
    world = square.world
    with world.columns(Transform, having=[crowd.Stroller, Animator]) as (poses,):
        offsets = poses.position - place(world, world.find("hero"))
    assert np.linalg.norm(offsets[:, ::2], axis=1).min() > 0.3


def test_the_strollers_are_out_of_step(square):
    with square.world.columns(Animator, having=[crowd.Stroller]) as (animators,):
        assert len(np.unique(animators.time)) > 30
