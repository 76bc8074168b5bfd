"""Daylight: the hour, and the sky and light that follow from it."""

import math

import moderngl
import numpy as np
import pytest

from engine import (
    App,
    Daylight,
    DirectionalLight,
    EngineError,
    Environment,
    Fog,
    Material,
    Mesh,
    Transform,
    tween,
)
from support import at, close, linear, stage, write

MATTE = Material(roughness=1)
DOWN = {"pitch": -math.pi / 2}
MIDDLE = (100, 100)


def with_daylight(app, *arguments, **fields):
    return app.world.get(app.world.spawn(Daylight(*arguments, **fields), name="sky"), Daylight)


def daylight_of(app):
    return app.world.get(app.world.find("sky"), Daylight)


def yard(hour, **fields):
    """A grey floor from above, 10 m across, with +X to the right. A cube floats 2 m over its middle."""
    app = stage(position=(0, 20, 0), rotation=DOWN, height=10)
    app.world.spawn(Transform(scale=40), Mesh("plane", "#c0c0c0", MATTE))
    app.world.spawn(Transform((0, 2, 0)), Mesh("cube", material=MATTE))
    with_daylight(app, hour, noon_height=math.pi / 2, **fields)
    return app


def light_at(app, pixel=(100, 20)):
    return linear(at(app.screenshot(), pixel))


@pytest.mark.parametrize(
    ("typed", "hour"),
    [
        ("18.5", 18.5),
        ("7", 7),
        ('"18:30"', 18.5),
        ('"06:15:36"', 6.26),
        ("18:30:00", 18.5),
        ('"6:30 PM"', 18.5),
        ('"6pm"', 18),
        ('"12 a.m."', 0),
        ('"12:30pm"', 12.5),
        ('"18h30"', 18.5),
        ('" Noon "', 12),
    ],
)
def test_an_hour_is_read_as_people_type_it(app, typed, hour):
    write("level.toml", f"[entities.sky]\nDaylight.hour = {typed}")
    app.load_scene("level.toml")
    close(daylight_of(app).hour, hour)


@pytest.mark.parametrize(
    "field",
    [
        *[
            f"hour = {typed}"
            for typed in ("1830", "-1", "nan", "true", '"6.30"', '"18:75"', '"13 pm"', '"25:00"')
        ],
        "day_seconds = -5",
        "noon_height = 60",
        "moonlight = -1",
    ],
)
def test_a_mistake_is_refused_by_line(app, field):
    write("level.toml", f"[entities.sky]\nDaylight.{field}")
    with pytest.raises(EngineError, match=rf"level.toml:2.*{field.split()[0]}"):
        app.load_scene("level.toml")


def test_the_hour_advances_past_midnight(app):
    daylight = with_daylight(app, 23, day_seconds=12)
    app.step(60)
    close(daylight.hour, 1)


def test_a_tween_may_pass_midnight(app):
    daylight = with_daylight(app, 22)
    tween(app.world, app.world.find("sky"), Daylight, hour=30, seconds=0.5)
    app.step(15)
    assert 0 < daylight.hour < 6
    app.step(25)
    close(daylight.hour, 6)


def test_a_rewind_takes_the_hour_back(app):
    with_daylight(app, 8, day_seconds=24)
    app.keep_history()
    app.step(60)
    app.rewind(30)
    close(daylight_of(app).hour, 8.5)


def test_a_save_keeps_the_hour(app):
    with_daylight(app, 8, day_seconds=24)
    app.step(30)
    app.saves.save("morning", thumbnail=False)
    app.step(30)
    app.saves.load("morning")
    close(daylight_of(app).hour, 8.5)


def test_an_hour_past_midnight_is_written_within_the_day(app):
    with_daylight(app, 22).hour += 8
    app.save_scene("level.toml")
    with App() as other:
        other.load_scene("level.toml")
        assert daylight_of(other).hour == 6


@pytest.mark.parametrize(("hour", "shadow_x"), [(9, -2), (15, 2), (21, -2), (3, 2)])
def test_shadows_fall_away_from_the_sun_or_the_moon(hour, shadow_x):
    """Either is then 45 degrees up."""
    app = yard(hour)
    assert light_at(app, (100 + 20 * shadow_x, 100))[1] < 0.7 * light_at(app, (100 - 20 * shadow_x, 100))[1]


def test_the_sun_shows_where_its_light_comes_from():
    app = stage(rotation={"yaw": -math.pi / 2, "pitch": math.pi / 4})
    with_daylight(app, 9, noon_height=math.pi / 2)
    picture = app.screenshot()
    assert min(at(picture, MIDDLE)) > 250 > 200 > at(picture, (140, 100))[0]


def test_the_night_is_dim_and_blue_but_not_black():
    red, green, blue = light_at(yard("midnight"))
    assert red < blue
    assert 0.05 < green < light_at(yard("noon"))[1] / 3


def test_only_the_night_has_stars():
    app = stage(rotation={"pitch": 1.0})
    daylight = with_daylight(app, "midnight")
    assert (np.diff(app.screenshot()[..., 0].astype(int)) > 40).sum() > 20
    daylight.hour = "noon"
    assert np.diff(app.screenshot()[..., 0].astype(int)).max() < 5


def test_a_wall_that_faces_the_sunset_sees_no_jump_and_no_sun_after_it():
    app = stage(position=(-5, 0, 0), rotation={"yaw": -math.pi / 2}, quality="low")
    app.world.spawn(Mesh("cube", material=MATTE))
    daylight = with_daylight(app, shadow_distance=0)
    reds = []
    for hour in np.linspace(17.7, 18.3, 25):
        daylight.hour = hour
        reds.append(linear(app.screenshot((8, 8))[4, 4, 0]))
    assert np.abs(np.diff(reds)).max() < 0.12
    assert reds[0] > 0.8 > 0.2 > max(reds[12:])


def test_shadows_hold_still_between_two_frames_of_a_long_day():
    app = yard(9, day_seconds=1200)
    before = app.screenshot().astype(int)
    app.step(5)
    assert np.abs(app.screenshot() - before).max() <= 1


@pytest.mark.parametrize("hour", ["noon", "midnight"])
def test_fog_has_the_colour_of_the_horizon(hour):
    app = stage()
    app.world.resource(Environment).fog = Fog(0, 1)
    app.world.spawn(Mesh("cube"))
    with_daylight(app, hour)
    picture = app.screenshot()
    close(at(picture, MIDDLE), at(picture, (10, 110)), 3)


def test_fog_with_its_own_colour_is_dark_at_night():
    app = yard("midnight")
    app.world.resource(Environment).fog = Fog(0, 1, color="white")
    assert max(light_at(app)) < 0.05


def test_a_directional_light_adds_to_it():
    app = yard("midnight")
    before = light_at(app)
    app.world.spawn(Transform(rotation=DOWN), DirectionalLight(intensity=0.5))
    close(light_at(app) - before, [0.5 * linear(0xC0)] * 3, 0.01)


def test_a_day_makes_no_shader_and_no_texture(monkeypatch):
    app = yard(9)
    app.world.resource(Environment).sky_light = 0.7
    app.screenshot()
    for name in ("program", "texture"):
        monkeypatch.setattr(moderngl.Context, name, lambda *_, **__: pytest.fail("it made one"))
    greens = []
    for hour in (12, 18, 19, 0, 6):
        daylight_of(app).hour = hour
        greens.append(light_at(app)[1])
    assert greens[0] == max(greens)
