"""A physics of someone else's meets the engine's features, with the built-in physics left out."""

import numpy as np
import pytest

from engine import (
    Agent,
    App,
    Boom,
    Camera,
    Collider,
    ColumnComponent,
    Controllable,
    EngineError,
    Hit,
    Obstacle,
    Orbit,
    RigidBody,
    Terrain,
    Transform,
    bake_navigation,
    overlap_sphere,
    pick,
    raycast,
    raycast_many,
    sphere_cast,
    tween,
)
from engine.kernels import table_of
from engine.plugin import Bodies, Solids, Triangles, add_bodies, add_solids, all_heightfields, declare_role
from support import cases, place, python

DOWN = (0, -1, 0)
LOOKING_DOWN = {"pitch": -np.pi / 2}


class Floor(ColumnComponent):
    """The plane y = 0."""


class Floors(Solids):
    def cast_ray(self, world, ray, only):
        return self._cast(world, ray, only, 0.0)

    def cast_shape(self, world, shape, ray, only):
        return self._cast(world, ray, only, shape.dimensions[0])

    def overlap(self, world, shape, center, only):
        return [entity for entity, _ in world.query(Floor) if center[1] <= shape.dimensions[0]]

    def scenery(self, world, only):
        corners = np.array([(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9)])
        return Triangles(corners, np.array([(0, 1, 2), (0, 2, 3)]), np.full(2, Triangles.OPEN))

    def _cast(self, world, ray, only, radius):
        if ray.direction[1] >= 0:
            return None
        distance = (radius - ray.origin[1]) / ray.direction[1]
        for entity, _ in world.query(Floor):
            if only.allows(entity) and distance <= ray.distance:
                point = np.add(ray.origin, np.multiply(ray.direction, distance)) * (1, 0, 1)
                return Hit(entity, point, np.array((0.0, 1.0, 0.0)), distance)
        return None


class Sledge(ColumnComponent):
    """A body that goes half as far as it is asked to."""

    times_held: int = 0


class Sledges(Bodies):
    component = Sledge

    def are_simulated(self, world, rows):
        return table_of(world, Sledge).slot_of[rows] != 0

    def ask_to_walk(self, world, rows, offsets):
        table = table_of(world, Sledge)
        self.asked = table.row_of[table.slots(rows)], offsets / 2

    def hold(self, world, rows):
        table = table_of(world, Sledge)
        table["times_held"][table.slots(rows)] += 1

    def step(self, world, dt):
        rows, offsets = vars(self).pop("asked", ([], 0))
        table_of(world, Transform)["position"][rows] += offsets


def toy_physics(app):
    sledges = Sledges()
    add_solids(app.world, Floors())
    add_bodies(app.world, sledges)
    app.add_system(sledges.step, "physics")
    app.world.spawn(Floor(), name="floor")


FLOOR = 1


def toy_app(*plugins):
    return App(plugins=[*plugins, toy_physics])


def test_a_ray_hits_a_plugins_solids():
    hit = raycast(toy_app().world, (1, 5, 2), DOWN)
    assert (hit.entity, hit.distance, hit.point.tolist()) == (FLOOR, 5, [1, 0, 2])


@cases("options", ignored={"ignore": FLOOR}, on_another_layer={"layers": [3]}, too_far={"distance": 4})
def test_a_plugins_solids_are_told_what_counts(options):
    assert raycast(toy_app().world, (1, 5, 2), DOWN, **options) is None


def test_many_rays_need_only_cast_ray():
    hits = raycast_many(toy_app().world, (0, 5, 0), [DOWN, (0, 1, 0)])
    assert hits.entity.tolist() == [FLOOR, 0]
    assert hits.distance.tolist() == [5, np.inf]


def test_a_swept_ball_hits_a_plugins_solids():
    assert sphere_cast(toy_app().world, (0, 5, 0), DOWN, radius=1).distance == 4


def test_an_overlap_finds_a_plugins_solids():
    assert overlap_sphere(toy_app().world, (0, 0.5, 0), 1) == [FLOOR]


def test_pick_hits_a_plugins_solids():
    world = toy_app("camera").world
    world.spawn(Transform((0, 5, 0), LOOKING_DOWN), Camera())
    assert pick(world, (640, 360)).entity == FLOOR


def test_a_boom_stops_at_a_plugins_solids():
    app = toy_app("camera")
    target = app.world.spawn(Transform((0, 1, 0)))
    camera = app.world.spawn(Camera(), Boom(target, length=10, pitch=1.0, clearance=0.25))
    app.step()
    assert place(app.world, camera)[1] == pytest.approx(0.25)


@cases("height, is_box_nearer", box_above=(2, True), box_below=(-2, False))
def test_the_nearer_of_two_plugins_solids_is_hit(height, is_box_nearer):
    world = toy_app("physics").world
    box = world.spawn(Transform((0, height, 0)), Collider("box"))
    expected = box if is_box_nearer else FLOOR
    assert raycast(world, (0, 5, 0), DOWN).entity == expected
    assert raycast_many(world, (0, 5, 0), DOWN).entity.tolist() == [expected]


def test_a_ray_hits_nothing_in_an_app_with_no_plugins():
    assert raycast(App(plugins=[]).world, (0, 5, 0), DOWN) is None


def test_a_ray_hits_an_agent_with_no_physics():
    world = App(plugins=["navigation"]).world
    agent = world.spawn(Transform(), Agent())
    assert raycast(world, (0, 5, 0), DOWN).entity == agent


def test_a_terrain_with_a_collider_is_solid_with_no_other_plugin_named():
    world = App(plugins=["terrain"]).world
    ground = world.spawn(Terrain(np.ones((2, 2))), Collider())
    assert raycast(world, (1, 5, 2), DOWN).entity == ground


def test_any_plugin_can_read_the_shape_of_a_terrain(world):
    ground = world.spawn(Terrain(np.ones((2, 2)), height=3))
    assert all_heightfields(world)[ground].heights.tolist() == [[3, 3], [3, 3]]


@cases("body", bare=[], on_a_plugins_body=[Sledge])
def test_an_agent_walks_on_a_plugins_scenery(body):
    app = toy_app("navigation")
    bake_navigation(app.world)
    agent = app.world.spawn(Transform(), Agent(destination=(3, 0, 0)), *(cls() for cls in body))
    app.step(300)
    assert place(app.world, agent) == pytest.approx((3, 0, 0), abs=0.3)


def test_a_controllable_asks_a_plugins_body_to_walk():
    app = toy_app("movement")
    free = app.world.spawn(Controllable(speed=6))
    sledge = app.world.spawn(Controllable(speed=6), Sledge())
    app.input.press("w")
    app.step(60)
    assert place(app.world, free)[2] == pytest.approx(-6)
    assert place(app.world, sledge)[2] == pytest.approx(-3)


def test_a_controllable_is_moved_once_if_physics_wakes_later(app, world):
    crate = world.spawn(Controllable(speed=6))
    app.input.press("w")
    app.step(30)
    world.add(crate, RigidBody("kinematic"))
    app.step(30)
    assert place(world, crate)[2] == pytest.approx(-6)


def test_a_tween_holds_a_plugins_body():
    app = toy_app("tween")
    sledge = app.world.spawn(Transform(), Sledge())
    tween(app.world, sledge, Transform, seconds=1, position=(0, 5, 0))
    app.step(3)
    assert app.world.get(sledge, Sledge).times_held == 3


def test_a_plugins_component_can_refuse_a_role():
    app = toy_app("movement")
    declare_role(app.world, Sledge, "sledge", refuses=["placer"])
    entity = app.world.spawn(Orbit())
    app.step()
    app.world.add(entity, Sledge())
    with pytest.raises(EngineError, match="has Sledge and Orbit, which can't both say where it is"):
        app.step()


@cases("rival, words", agent=(Agent, "Agent and Sledge"), body=(RigidBody, "Sledge and a dynamic RigidBody"))
def test_a_plugins_placer_is_refused_by_the_built_in_components(app, world, rival, words):
    declare_role(world, Sledge, "placer")
    world.spawn(Sledge(), rival())
    with pytest.raises(EngineError, match=words):
        app.step()


def test_an_orbiting_body_is_refused_when_it_becomes_dynamic(app, world):
    entity = world.spawn(Orbit(), RigidBody("kinematic"))
    app.step(2)
    world.get(entity, RigidBody).kind = "dynamic"
    with pytest.raises(EngineError, match="Orbit and a dynamic RigidBody"):
        app.step()


def test_an_agent_with_an_obstacle_is_refused_with_navigation_alone():
    app = App(plugins=["navigation"])
    app.world.spawn(Agent(), Obstacle())
    with pytest.raises(EngineError, match="flee for ever"):
        app.step()


@cases(
    "plugins, component, features",
    orbit_in_a_default_app=(None, "Orbit()", "movement"),
    movement=(["movement"], "Controllable()", "movement"),
    navigation=(["navigation"], "Agent()", "navigation"),
    camera=(["camera"], "Boom(1)", "camera"),
    physics=(["physics"], "Character()", "physics"),
    terrain=(["terrain"], "Terrain(numpy.ones((2, 2)))", "physics terrain"),
    controllers=(["controllers"], "ThirdPerson()", "camera controllers physics"),
    tween=(["tween"], "Transform()", "tween"),
)
def test_a_feature_imports_only_those_that_it_needs(plugins, component, features):
    code = f"""
import sys, numpy, engine
app = engine.App(plugins={plugins})
app.world.spawn(engine.Transform())
entity = app.world.spawn(engine.{component})
if {plugins == ["tween"]}:
    engine.tween(app.world, entity, engine.Transform, seconds=1, position=(0, 5, 0))
app.step(2)
print(*sorted({{name.split(".")[2] for name in sys.modules if name.startswith("engine.features.")}}))
"""
    assert python(code).strip() == features
