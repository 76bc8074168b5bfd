"""Orthographic views, matching a camera with the view, and what is drawn beside the scene, with no window."""

import math

import numpy as np
import pytest
from editor_yard import matrix, open_file, open_yard, saved_world

from engine import Emitter, Navigation, Particles, Transform
from engine.ecs.extensions import find_resource, service
from engine.ecs.reflect.kinds import rgba
from engine.graphics.components.gizmos import ImmediateDrawing, ImmediateDrawings
from engine.tools.editor.camera import AXIS_VIEWS, OrbitCamera, project
from engine.tools.editor.camera_preview import align_to_view, look_through
from engine.tools.editor.drag import HandleDrag
from engine.tools.editor.handles import SIZE_PIXELS, TransformHandles
from engine.tools.editor.navigation_overlay import NavigationOverlay
from engine.tools.editor.overlays import grid_color
from engine.tools.editor.particle_preview import ParticlePreview
from engine.tools.editor.surfaces import first_hit, spot_along, terrain_corners
from support import close, write

RECT = (200, 50, 800, 600)


def camera_along(name):
    camera = OrbitCamera()
    camera.look_along_axis(name)
    return camera


@pytest.mark.parametrize("name", AXIS_VIEWS)
def test_depth_moves_nothing_in_a_view_along_an_axis(name):
    camera = camera_along(name)
    points = np.array([1.0, 2, 3]) + np.outer([-50, 0, 50], camera.axes[2])
    pixels, depths = project(camera.view(RECT), points)
    close(pixels, [camera.view(RECT).world_to_screen((1, 2, 3))] * 3, 1e-6)
    assert (depths > 0).all()


def test_switching_the_projection_keeps_the_size_of_what_is_at_the_focus():
    flat = OrbitCamera(pitch=0.0, is_orthographic=True).view(RECT)
    close(flat.world_to_screen((3, 2, 0)), OrbitCamera(pitch=0.0).view(RECT).world_to_screen((3, 2, 0)), 1e-6)


def test_orbiting_away_from_an_axis_brings_perspective_back():
    camera = camera_along("Top")
    camera.orbit(5, 5)
    assert not camera.is_orthographic


def test_a_ray_from_above_meets_what_is_above_the_orbit_too():
    session = open_yard()
    camera = camera_along("Top")
    camera.distance = 1.0
    camera.focus = np.array([1.0, 0, -2])
    view = camera.view(RECT)
    hit = first_hit(session.world, *view.screen_to_ray(view.world_to_screen((1.1, 0, -2))))
    assert session.preview.keys[hit.entity] == "flag"


def test_something_dropped_on_nothing_in_a_front_view_lands_level_with_the_focus():
    camera = camera_along("Front")
    view = camera.view(RECT)
    ray = view.screen_to_ray(view.world_to_screen((-4, 5, 0)))
    close(spot_along(open_yard().world, *ray, camera.setback), (-4, 5, 0), 1e-6)


@pytest.mark.parametrize(("background", "level"), [("black", 0), ("white", 1)])
def test_the_grid_shows_against_the_background(background, level):
    session = open_file(write("level.toml", f"background = '{background}'"))
    assert abs(rgba(grid_color(session.world))[1] - level) > 0.5


def test_a_terrain_is_framed_by_its_whole_size():
    hills = "Transform.position = [5, 0, 0]\nTerrain = { heights = [[0, 0], [0, 1]], size = [40, 20] }"
    session = open_file(write("level.toml", f"[entities.hills]\n{hills}"))
    close(terrain_corners(session.world, [session.preview.ids["hills"]]).max(axis=0), (25, 0, 10), 1e-9)


def cart_handles(name, tool):
    session = open_yard()
    view = camera_along(name).view(RECT)
    return TransformHandles(session.world, [session.preview.ids["cart"]], view, tool, local=False)


def test_an_orthographic_arrow_has_its_usual_length():
    handles = cart_handles("Top", "move")
    close(handles.shown[0].outline[-1] - handles.pivot_pixel, (SIZE_PIXELS, 0), 1e-6)


@pytest.mark.parametrize(
    ("name", "kind", "axis", "motion", "expected"),
    [
        ("Front", "arrow", 0, (2, 1, 0), (3, 0.5, -2)),
        ("Right", "arrow", 1, (0, 2, 1), (1, 2.5, -2)),
        ("Top", "plane", 1, (2, 0, -1), (3, 0.5, -3)),
    ],
)
def test_an_orthographic_handle_follows_the_pointer(name, kind, axis, motion, expected):
    handles = cart_handles(name, "move")
    handle = next(each for each in handles.shown if (each.kind, each.axis) == (kind, axis))
    drag = HandleDrag(handles, handle, handles.view.world_to_screen(handles.pivot + 0.5))
    drag.follow(handles.view.world_to_screen(handles.pivot + 0.5 + motion), None)
    ((position, _, _),) = drag.finish()
    close(position, expected, 1e-6)


def test_an_orthographic_ring_turns_by_the_angle_that_shows():
    handles = cart_handles("Top", "turn")
    drag = HandleDrag(handles, handles.shown[1], handles.pivot_pixel + (90, 0))
    drag.follow(handles.pivot_pixel + (60, -60), None)
    assert drag.readout == "+45°"


def test_a_camera_under_a_turned_and_scaled_parent_is_aligned_to_the_view():
    session = open_yard()
    session.reparent(["the camera"], "cart")
    session.select(["the camera"])
    align_to_view(session, OrbitCamera(yaw=math.pi / 2, pitch=-math.pi / 6, distance=10))
    saved = matrix(saved_world(session), "the camera")
    close(saved[3, :3], (10 * math.cos(math.pi / 6), 5, 0), 1e-3)
    close(saved[2, :3], (math.cos(math.pi / 6), 0.5, 0), 1e-3)


def test_looking_through_an_entity_takes_its_pose():
    session = open_yard()
    session.select(["cart"])
    camera = camera_along("Top")
    look_through(session, camera)
    close(camera.view(RECT).position, (1, 0.5, -2), 1e-6)
    close(camera.axes[2], (1, 0, 0), 1e-6)


FLOOR = """
[entities.floor]
Transform = { scale = [10, 1, 10] }
Mesh = { model = "plane" }
Collider = {}
"""


def outline_of_surface(session, overlay):
    drawing = service(session.world, ImmediateDrawings).frame = ImmediateDrawing()
    overlay.draw(session.preview, may_bake=True)
    return np.concatenate([segments for segments, _ in drawing.lines]).reshape(-1, 3)


def test_the_navigation_surface_keeps_the_scenes_radius_from_the_edge():
    session = open_file(write("level.toml", "[resources]\nNavigation = { radius = 1 }\n" + FLOOR))
    close(outline_of_surface(session, NavigationOverlay())[:, 0].max(), 4, 0.3)


def test_the_navigation_surface_follows_an_edit():
    session = open_file(write("level.toml", FLOOR))
    overlay = NavigationOverlay()
    outline_of_surface(session, overlay)
    session.select(["floor"])
    session.set_fields(Transform, {"position": np.array([20.0, 0, 0])})
    close(outline_of_surface(session, overlay)[:, 0].max(), 24.6, 0.2)


def test_showing_the_surface_gives_the_scene_no_resource():
    session = open_file(write("level.toml", FLOOR))
    outline_of_surface(session, NavigationOverlay())
    assert find_resource(session.world, Navigation) is None


def test_with_nothing_to_walk_on_the_overlay_says_so():
    overlay = NavigationOverlay()
    overlay.draw(open_file("level.toml").preview, may_bake=True)
    assert "nothing to walk on" in overlay.problem


FIRE = """
[entities.fire]
Transform.position = [5, 0, 0]
Emitter = { rate = 30, lifetime = 2, variation = 0, velocity = [0, 1, 0], spread = 0 }
"""


def particles_in(text):
    session = open_file(write("level.toml", text))
    particles = ParticlePreview(session)
    particles.update(0.0, is_shown=True)
    return session, particles


def positions_after(session, particles, seconds):
    particles.update(seconds, is_shown=True)
    pool = find_resource(session.world, Particles)
    return pool.positions if pool else np.zeros((0, 3))


def test_an_emitter_shows_as_it_is_once_it_has_run_for_a_lifetime():
    positions = positions_after(*particles_in(FIRE), 0.0)
    close(len(positions), 60, 2)
    close(positions.max(axis=0), (5, 2, 0), 0.1)


def test_a_burst_shows_and_is_not_used_up():
    session, particles = particles_in("[entities.bang]\nEmitter = { burst = 12, once = true }")
    assert len(positions_after(session, particles, 0.0)) == 12
    assert session.world.get(session.world.find("bang"), Emitter).burst == 12


def test_particles_stand_still_while_no_emitter_is_selected():
    session, particles = particles_in(FIRE)
    assert (positions_after(session, particles, 0.05) == positions_after(session, particles, 0.05)).all()


def test_a_selected_emitter_plays_for_a_while_and_then_rests():
    session, particles = particles_in(FIRE)
    still = positions_after(session, particles, 0.0).tolist()
    session.select(["fire"])
    played = positions_after(session, particles, 60).tolist()
    assert played != still
    assert positions_after(session, particles, 0.05).tolist() == played


def test_particles_follow_an_edit():
    session, particles = particles_in(FIRE)
    session.select(["fire"])
    session.set_fields(Transform, {"position": np.array([-3.0, 0, 0])})
    assert (positions_after(session, particles, 0.0)[:, 0] == -3).all()


def test_a_hidden_emitter_has_no_particles():
    session, particles = particles_in(FIRE)
    session.set_hidden(["fire"])
    assert not len(positions_after(session, particles, 0.0))
