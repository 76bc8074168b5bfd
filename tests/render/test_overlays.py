"""Text, gizmos and particles."""

import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Bar,
    Camera,
    Emitter,
    EngineError,
    Gizmos,
    Particles,
    Picture,
    Text,
    Texture,
    Transform,
    camera_view,
)
from engine.assets.library import LIBRARY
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


# The HUD is kept from one picture to the next.

HUD_SIZE = (320, 180)


def hud_scene():
    app = stage()
    world = app.world
    unit = world.spawn(Transform((1, 0, 0)))
    texture = Texture(np.full((40, 60, 3), 200), changing=True)
    scene = SimpleNamespace(app=app, world=world, unit=unit, texture=texture, loose=[Text("loose", 60)])
    scene.label = world.spawn(Text("label", 80, anchor="center"))
    scene.bar = world.spawn(Bar(0.5, (200, 60), follow=unit))
    scene.picture = world.spawn(Picture(texture, anchor="bottom left"))
    app.add_system(lambda world, dt: [Gizmos(world).hud(item) for item in scene.loose], "frame")
    return scene


def renumber(scene):
    crowd = scene.world.spawn_many(3000, Transform())
    unit = scene.world.spawn(Transform((-2, 1, 0)))
    scene.world.get(scene.bar, Bar).follow = unit
    scene.app.screenshot(HUD_SIZE)
    scene.world.despawn_many(crowd)
    scene.app.step(2)


def restore(scene):
    scene.world.get(scene.label, Text).text = "saved"
    saved = scene.app.snapshot()
    scene.world.get(scene.label, Text).text = "later"
    scene.app.screenshot(HUD_SIZE)
    scene.app.restore(saved)


HUD_EDITS = {
    "text": lambda scene: setattr(scene.world.get(scene.label, Text), "text", "ñew glyphs"),
    "color": lambda scene: setattr(scene.world.get(scene.label, Text), "color", "red"),
    "hidden": lambda scene: setattr(scene.world.get(scene.label, Text), "visible", False),
    "value": lambda scene: setattr(scene.world.get(scene.bar, Bar), "value", 0.9),
    "replaced": lambda scene: scene.world.add(scene.label, Text("other", 80)),
    "added": lambda scene: scene.world.add(scene.unit, Text("under", 200, "blue", anchor="center")),
    "despawned": lambda scene: scene.world.despawn(scene.label),
    "followed moves": lambda scene: setattr(scene.world.get(scene.unit, Transform), "position", (-1, 1, 0)),
    "followed goes": lambda scene: scene.world.despawn(scene.unit),
    "texture's pixels": lambda scene: scene.texture.update(np.full((40, 60, 3), 90)),
    "texture's size": lambda scene: scene.texture.update(np.full((90, 90, 3), 200)),
    "loose edited": lambda scene: setattr(scene.loose[0], "text", "edited"),
    "loose of another kind": lambda scene: scene.loose.insert(0, Bar(1, (300, 200))),
    "loose gone": lambda scene: scene.loose.clear(),
    "renumbered": renumber,
    "restored": restore,
}


@pytest.mark.parametrize("edit", HUD_EDITS)
def test_a_hud_that_was_drawn_before_shows_an_edit(edit):
    kept = hud_scene()
    before = kept.app.screenshot(HUD_SIZE)
    HUD_EDITS[edit](kept)
    fresh = hud_scene()
    HUD_EDITS[edit](fresh)
    fresh.app.screenshot((64, 64))  # nothing of the HUD is kept through another size
    after = kept.app.screenshot(HUD_SIZE)
    assert (after == fresh.app.screenshot(HUD_SIZE)).all()
    assert (after != before).any()


def test_a_text_keeps_its_glyphs_while_new_ones_come_in_frame_after_frame():
    app = stage()
    label = Text("", 151)
    app.world.spawn(label)
    pictures = {}
    for letter in "ABCDEFG":
        label.text = letter
        pictures[letter] = app.screenshot(HUD_SIZE)
    for letter, picture in pictures.items():
        label.text = letter
        assert picture.any()
        assert (app.screenshot(HUD_SIZE) == picture).all()


def test_a_picture_shows_its_reloaded_file(tmp_path):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "icon.png")
    app = stage()
    app.world.spawn(Picture(tmp_path / "icon.png", anchor="center"))
    app.screenshot(HUD_SIZE)
    Image.new("RGB", (400, 400), "blue").save(tmp_path / "icon.png")
    LIBRARY.refresh()
    close(at(app.screenshot(HUD_SIZE), (190, 90)), (0, 0, 255))


def test_the_hud_recovers_from_a_picture_whose_file_is_missing():
    scene = hud_scene()
    before = scene.app.screenshot(HUD_SIZE)
    scene.world.get(scene.label, Text).text = "other"
    scene.loose.append(Picture("missing.png"))
    with pytest.raises(EngineError, match="missing"):
        scene.app.screenshot(HUD_SIZE)
    scene.loose.pop()
    scene.world.get(scene.label, Text).text = "label"
    assert (scene.app.screenshot(HUD_SIZE) == before).all()


def test_the_hud_lets_go_of_a_texture_that_it_no_longer_shows():
    scene = hud_scene()
    scene.app.screenshot(HUD_SIZE)
    texture = weakref.ref(vars(scene).pop("texture"))
    scene.world.despawn(scene.picture)
    scene.app.step(3)
    scene.app.screenshot(HUD_SIZE)
    gc.collect()
    assert texture() is None


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Text("a", color="reed"), EngineError, "Text.color"),
        (lambda: Text("a", colour="red"), TypeError, "colour"),
        (lambda: Text("a", text="b"), TypeError, "multiple values"),
        (lambda: Bar(1, (1, 1), "red", "blue"), TypeError, "positional"),
        (lambda: Picture(size=(1, 1)), TypeError, "texture"),
    ],
)
def test_a_hud_items_constructor_says_what_is_wrong(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_a_hud_item_has_the_same_fields_as_one_of_a_subclass():
    class Label(Text):
        pass

    assert list(vars(Text("a", 3, anchor="top")).items()) == list(vars(Label("a", 3, anchor="top")).items())
