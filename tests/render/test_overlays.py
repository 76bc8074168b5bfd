import numpy as np
import pytest

from engine import Camera, Emitter, Gizmos, Particles, Text, Transform, camera_view
from support import at, close, stage


def inked(picture):
    rows, columns = np.nonzero(picture.max(axis=2) > 100)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


@pytest.mark.parametrize(
    ("anchor", "centre"), [("top left", (0, 0)), ("center", (640, 360)), ("bottom right", (1280, 720))]
)
def test_text_sits_at_its_anchor_and_is_drawn_afresh_at_twice_the_size(anchor, centre):
    app = stage()
    app.world.spawn(Text("Hж", 40, anchor=anchor))
    small, large = app.screenshot((1280, 720)), app.screenshot((2560, 1440))
    close(inked(small).reshape(2, 2).mean(axis=0), centre, 55)
    close(inked(large), 2 * inked(small), 5)
    soft = [((picture > 20) & (picture < 235)).sum() / (picture > 127).sum() for picture in (small, large)]
    assert soft[1] < 0.7 * soft[0]


def test_any_text_can_be_shown():
    app, text = stage(), Text()
    app.world.spawn(text)
    pictures = set()
    for text.text in ("", "é", "e\u0301", "Ω", "\0\ud800\u200b🙂\t\n资"):
        pictures.add(app.screenshot((640, 360)).tobytes())
    assert len(pictures) == 4


def test_a_ticks_gizmos_last_until_the_next_tick_and_clip_at_the_camera():
    app = stage()
    app.add_system(lambda world, dt: world.tick == 0 and Gizmos(world).line((0, -1, -20), (0, -1, 50), "red"))
    app.step()
    for _ in range(2):
        assert (app.screenshot((721, 720))[420:, 360, 0] > 100).all()
    app.step()
    assert app.screenshot().max() == 0


def test_a_frustum_shows_in_other_cameras():
    app = stage(height=10)
    other = app.world.spawn(
        Transform(rotation={"yaw": -np.pi / 2}), Camera(fov=np.pi / 2, near=1, far=3, active=False)
    )
    app.add_system(lambda world, dt: Gizmos(world).frustum(other), "frame")
    close(
        inked(app.screenshot((720, 720))),
        (*camera_view(app.world, size=(720, 720)).world_to_screen((1, 3, 0)), 576, 576),
        2,
    )


def test_particles_keep_their_rate_life_and_path_without_entities(app, world):
    world.spawn(
        Transform((1, 0, 0), {"yaw": np.pi / 2}),
        Emitter(rate=30, lifetime=1, variation=0, spread=0, velocity=(0, 0, -2), gravity=(0, -10, 0)),
    )
    app.step(121)
    assert (len(world.resource(Particles)), len(world)) == (30, 1)
    close(world.resource(Particles).positions[0], (1 - 2 * 59 / 60, -10 * 59 * 60 / 2 / 3600, 0))


def test_a_burst_outlives_its_emitter_and_changes_colour():
    app = stage()
    app.world.spawn(
        Emitter(burst=1, once=True, spread=0, variation=0, size=3, end_size=3, color="red", end_color="blue")
    )
    app.step(31)
    assert len(app.world) == 1
    close(at(app.screenshot(), (100, 100)), (128, 0, 128), 2)
