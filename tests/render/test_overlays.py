"""Text, gizmos and particles."""

from types import SimpleNamespace

import numpy as np
import pytest

from engine import App, Camera, Emitter, Gizmos, Particles, Text, Transform, camera_view
from support import at, close, stage

ANCHOR_PIXELS = {"top left": (0, 0), "center": (640, 360), "bottom right": (1280, 720)}


def inked_box(picture):
    """The left, top, right and bottom of what is bright."""
    rows, columns = np.nonzero(picture.max(axis=2) > 100)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def softness(picture):
    """How much of the ink is grey edges."""
    return ((picture > 20) & (picture < 235)).sum() / (picture > 127).sum()


@pytest.fixture(scope="module", params=ANCHOR_PIXELS)
def anchored_text(request):
    """The same text in a picture of 1280x720, and in one twice as large."""
    app = stage()
    app.world.spawn(Text("Hж", 40, anchor=request.param))
    small = app.screenshot((1280, 720))
    large = app.screenshot((2560, 1440))
    return SimpleNamespace(anchor=request.param, small=small, large=large, small_box=inked_box(small))


def test_text_sits_at_its_anchor(anchored_text):
    center = anchored_text.small_box.reshape(2, 2).mean(axis=0)
    close(center, ANCHOR_PIXELS[anchored_text.anchor], 55)


def test_text_scales_with_the_picture(anchored_text):
    close(inked_box(anchored_text.large), 2 * anchored_text.small_box, 5)


def test_text_is_sharper_in_a_larger_picture(anchored_text):
    assert softness(anchored_text.large) < 0.7 * softness(anchored_text.small)


def test_any_text_can_be_shown():
    app = stage()
    label = Text()
    app.world.spawn(label)
    pictures = set()
    for text in ("", "é", "e\u0301", "Ω", "\0\ud800\u200b🙂\t\n资"):
        label.text = text
        pictures.add(app.screenshot((640, 360)).tobytes())
    assert len(pictures) == 4  # the two ways to write é look the same


@pytest.fixture
def line_under_camera():
    """An app whose first tick has drawn a red line, from far ahead of the camera to behind it."""

    def draw_once(world, dt):
        if world.tick == 0:
            Gizmos(world).line((0, -1, -20), (0, -1, 50), "red")

    app = stage()
    app.add_system(draw_once)
    app.step()
    return app


def test_a_line_that_passes_the_camera_shows_in_every_frame_of_its_tick(line_under_camera):
    for _ in range(2):
        reds_below_middle = line_under_camera.screenshot((721, 720))[420:, 360, 0]
        assert (reds_below_middle > 100).all()


def test_the_next_tick_clears_a_ticks_gizmos(line_under_camera):
    assert line_under_camera.screenshot().max() > 0
    line_under_camera.step()
    assert line_under_camera.screenshot().max() == 0


def test_a_frustum_shows_in_other_cameras():
    app = stage(height=10)
    lens = Camera(fov=np.pi / 2, near=1, far=3, active=False)
    other = app.world.spawn(Transform(rotation={"yaw": -np.pi / 2}), lens)
    app.add_system(lambda world, dt: Gizmos(world).frustum(other), "frame")
    box = inked_box(app.screenshot((720, 720)))
    left, top = camera_view(app.world, size=(720, 720)).world_to_screen((1, 3, 0))
    close(box, (left, top, 576, 576), 2)


@pytest.fixture(scope="module")
def fountain():
    """A world in which 30 particles a second have left toward -X for two seconds, each to live for one."""
    emitter = Emitter(rate=30, lifetime=1, variation=0, spread=0, velocity=(0, 0, -2), gravity=(0, -10, 0))
    with App() as app:
        app.world.spawn(Transform((1, 0, 0), {"yaw": np.pi / 2}), emitter)
        app.step(121)
        yield app.world


def test_the_count_of_particles_is_their_rate_times_their_life(fountain):
    assert len(fountain.resource(Particles)) == 30


def test_particles_are_not_entities(fountain):
    assert len(fountain) == 1


def test_a_particle_falls_from_where_its_emitter_threw_it(fountain):
    ticks = 59
    x = 1 - 2 * ticks / 60
    y = -10 * ticks * (ticks + 1) / 2 / 60**2
    close(fountain.resource(Particles).positions[0], (x, y, 0))


@pytest.fixture(scope="module")
def half_spent_burst():
    """An app with one particle, halfway from red to blue, from an emitter that fires once."""
    app = stage()
    app.world.spawn(
        Emitter(burst=1, once=True, spread=0, variation=0, size=3, end_size=3, color="red", end_color="blue")
    )
    app.step(31)
    return app


def test_an_emitter_that_fires_once_despawns(half_spent_burst):
    assert len(half_spent_burst.world) == 1  # the camera


def test_a_particle_changes_color_after_its_emitter_has_gone(half_spent_burst):
    close(at(half_spent_burst.screenshot(), (100, 100)), (128, 0, 128), 2)
