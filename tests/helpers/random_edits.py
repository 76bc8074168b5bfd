"""A level with something of every feature, and seeded random edits of every kind to it."""

from contextlib import suppress

import numpy as np

from engine import (
    Agent,
    AmbientLight,
    AnimationLayer,
    Animator,
    App,
    Bar,
    Boom,
    Camera,
    Character,
    Collider,
    ColumnComponent,
    Decal,
    DirectionalLight,
    Emitter,
    EngineError,
    Environment,
    FeetOnGround,
    Fog,
    Follow,
    Geometry,
    Joint,
    JointTurn,
    LookAt,
    Material,
    Mesh,
    Navigation,
    Obstacle,
    Orbit,
    Others,
    Physics,
    Picture,
    PointLight,
    Quality,
    Random,
    Reach,
    RigidBody,
    Sky,
    Socket,
    SpotLight,
    Sprite,
    Terrain,
    TerrainPaint,
    Text,
    Texture,
    Trail,
    Transform,
    Vehicle,
    Wheel,
    tween,
)
from support import ROOT

FIGURE = str(ROOT / "assets/figure.glb")
QUALITIES = [
    Quality(samples=1, shadow_size=256),
    Quality(samples=1, shadow_size=128, shadow_cascades=2, shadow_softness=1),
]
COLORS = ["red", "gold", "teal", "white", "#4060ff", "#ff800080"]
CHECKS = Texture(np.array([[[255, 255, 255], [40, 40, 40]], [[40, 40, 40], [255, 255, 255]]], np.uint8))
STRIPES = Texture(np.array([[[255, 0, 0], [0, 0, 255]]], np.uint8))
WEDGE = Geometry([(-1, 0, 0), (1, 0, 0), (0, 1.5, 0), (0, 0, 1)], [(0, 1, 2), (0, 2, 3), (1, 3, 2)])
MATERIALS = [None, Material(texture=CHECKS), Material(metallic=1, roughness=0.2), Material(unlit=True)]
BOTH = [False, True]


class Wandering(ColumnComponent):
    speed: float = 1.0


def wander(transform: Transform, wandering: Wandering, others: Others[Wandering], random: Random, dt: float):
    transform.position[0] += random.uniform(-1, 1) * wandering.speed * dt
    for _, position, _ in others.within(transform.position, 3):
        transform.position[2] += (transform.position[2] - position[2]) * dt


VALUES = {
    Mesh: {
        "glow": ["black", "red"],
        "model": ["cube", "sphere", "cone", WEDGE],
        "color": COLORS,
        "material": MATERIALS,
        "visible": BOTH,
        "shadows": BOTH,
        "layer": [0, 1],
        "lods": [(), [(10, "cube")]],
    },
    Sprite: {"texture": [None, CHECKS], "color": COLORS, "roll": [0, 1], "visible": BOTH},
    Decal: {"texture": [CHECKS, STRIPES], "color": COLORS, "visible": BOTH},
    Trail: {
        "width": [0.1, 0.6],
        "color": COLORS,
        "seconds": [0.2, 1],
        "tip": [(0, 0, 0), (0, 1, 0)],
        "emitting": [True, False],
    },
    Emitter: {"rate": [0, 200], "color": COLORS, "size": [0.1, 0.5], "texture": [None, CHECKS]},
    Text: {
        "text": ["", "one", "two words", "12\n345"],
        "size": [60, 90],
        "color": COLORS,
        "background": [None, "black"],
        "anchor": ["top left", "center"],
        "offset": [(0, 0), (80, 40)],
        "visible": BOTH,
    },
    Bar: {"value": [0, 0.3, 1], "color": COLORS, "size": [(200, 40), (400, 80)], "visible": BOTH},
    Picture: {"texture": [CHECKS, STRIPES], "angle": [0, 0.5], "color": COLORS},
    AmbientLight: {"intensity": [0.1, 0.4], "color": COLORS},
    DirectionalLight: {"intensity": [0.4, 1], "shadows": BOTH, "shadow_distance": [25, 60]},
    PointLight: {"color": COLORS, "intensity": [0, 20, 60], "range": [5, 15], "shadows": BOTH},
    SpotLight: {"intensity": [30, 90], "angle": [0.4, 0.9], "shadows": BOTH},
    Camera: {"fov": [0.7, 1.1], "far": [25, 500], "layers": [None, (0,)]},
    Boom: {"length": [9, 15], "yaw": [0, 1], "pitch": [-0.3, -0.8], "shoulder": [0, 1]},
    Follow: {"offset": [(0, 6, 12), (8, 4, 8)], "half_life": [0, 0.2]},
    Orbit: {"speed": [0, 3], "axis": [(0, 1, 0), (1, 1, 0)]},
    Wandering: {"speed": [0, 30]},
    Collider: {"size": [0.6, 1, 1.5], "center": [(0, 0, 0), (0, 0.3, 0)], "sensor": BOTH, "layer": [0, 2]},
    RigidBody: {
        "mass": [1, 300],
        "friction": [0, 1],
        "bounce": [0, 0.8],
        "gravity_scale": [0, 1],
        "drag": [0, 2],
        "no_turn": ["", "xz"],
        "velocity": [(0, 0, 0), (2, 4, 0), (0, -40, 0)],
    },
    Character: {"velocity": [(0, 0, 0), (3, 0, 1)], "step_height": [0.1, 0.5]},
    Joint: {"break_force": [None, 5.0]},
    Vehicle: {"throttle": [-1, 0, 1], "steering": [-1, 0, 1], "grip": [0.5, 1.2], "travel": [0.2, 0.4]},
    Wheel: {"radius": [0.3, 0.45], "steers": BOTH, "drives": BOTH},
    Terrain: {
        "height": [0.5, 1],
        "visible": BOTH,
        "paints": [[TerrainPaint("tan")], [TerrainPaint("green")]],
    },
    Agent: {"speed": [1, 5], "destination": [(6, 0, 6), (-6, 0, 2)]},
    Obstacle: {"active": BOTH, "size": [1, 3]},
    Animator: {"clip": ["", "Walk", "Run"], "speed": [0, 1, -2], "time": [0, 0.4], "loop": BOTH},
    AnimationLayer: {"weight": [0, 0.5, 1], "clip": ["Walk", "Run"]},
    JointTurn: {"limit": [0.2, 1.2]},
    FeetOnGround: {"weight": [0, 0.5, 1], "feet": [(), ("foot.l",), ("foot.l", "foot.r")]},
    Reach: {"weight": [0, 0.5, 1], "joints": [1, 2, 3], "joint": ["hand.l", "hand.r"]},
    Socket: {"joint": ["head", "chest"]},
}
"""The values that an edit may give to each field."""
EXTRAS = [Trail, Emitter, PointLight, Sprite]
"""Components that any entity may gain and lose."""


def new_app():
    app = App(quality=QUALITIES[0])
    app.each(wander)

    @app.hud
    def show_count(ui, world):
        ui.label(f"{world.count(Mesh)} meshes")

    return app


class RandomEdits:
    """Fills an App with a level, and edits it. The methods whose names begin with `edit_` are the kinds."""

    def __init__(self, app, random):
        self.app = app
        self.world = app.world
        self.random = random
        self.snapshot = None
        self.lasting = self._spawn_stage()
        """The entities that no edit moves or despawns, so that there is always something to see."""
        for spawn in self._methods("spawn_"):
            spawn()
        self.edit_camera()

    def edit(self, *, in_system):
        """Make one edit, and return its name."""
        edits = self._methods("edit_") + [self.edit_field] * 12
        if not in_system:
            edits += self._methods("between_ticks_")
        edit = self.random.choice(edits)
        return f"{edit.__name__} {edit() or ''}"

    # What a level has

    def _spawn_stage(self):
        world = self.world
        world.add_resource(Navigation())
        return {
            world.spawn(Transform((0, -0.5, 0), scale=(24, 1, 24)), Mesh("cube", "grey"), Collider()),
            world.spawn(Transform((0, 1, 0)), name="middle"),
            world.spawn(Transform((0, 6, 14), {"pitch": -0.4}), Camera(), name="eye"),
            world.spawn(Transform(rotation={"pitch": -1.0, "yaw": 0.5}), DirectionalLight(), name="sun"),
            world.spawn(AmbientLight()),
        }

    def spawn_prop(self):
        return self.world.spawn(self._pose(0.5), self._mesh(), Collider("box"), Obstacle())

    def spawn_ornaments(self):
        parent = self.world.spawn(self._pose(2), self._mesh(), Wandering())
        self.world.spawn(Transform((1.5, 0, 0), scale=0.5), self._mesh(), Orbit(), Trail(), parent=parent)
        self.world.spawn(self._pose(1), self._mesh(), Wandering())

    def spawn_body(self):
        kind = self.random.choice(["dynamic", "dynamic", "kinematic"])
        return self.world.spawn(self._pose(1.5), self._mesh(), Collider("sphere"), RigidBody(kind))

    def spawn_pendulum(self):
        bob = self.world.spawn(self._pose(3), self._mesh(), Collider("box"), RigidBody())
        self.world.spawn(Transform(self.world.get(bob, Transform).position + (1, 1, 0)), Joint("ball", bob))

    def spawn_character(self):
        self.world.spawn(self._pose(1), Mesh("capsule"), Collider("capsule", (0.6, 1.8, 0.6)), Character())

    def spawn_car(self):
        body = Collider("box", (1.6, 0.5, 3))
        car = self.world.spawn(self._pose(0.8), Mesh(), body, RigidBody(mass=500), Vehicle(throttle=0.5))
        for x in (-0.8, 0.8):
            for z in (-1, 1):
                self.world.spawn(Transform((x, -0.3, z), scale=0.6), Mesh("sphere"), Wheel(), parent=car)

    def spawn_figure(self):
        turn = JointTurn("head", target=self.world.find("middle"))
        layer = AnimationLayer("Run", joint="chest", loop=True)
        figure = self.world.spawn(self._pose(0), Mesh(FIGURE), Animator("Walk"), layer, turn)
        self.world.add(figure, FeetOnGround(("foot.l", "foot.r")), Reach("hand.r", self.world.find("middle")))
        self.world.spawn(Transform(scale=0.4), self._mesh(), Socket("head"), parent=figure)

    def spawn_agent(self):
        self.world.spawn(self._pose(0), Mesh(FIGURE), Animator("Run"), Agent(destination=self._place(0)))

    def spawn_terrain(self):
        self.world.spawn(self._pose(0), Terrain(np.eye(9) + 0.1, size=(5, 5)), Collider())

    def spawn_lamps(self):
        self.world.spawn(self._pose(3), PointLight(shadows=True))
        self.world.spawn(Transform(self._place(5), {"pitch": -1.2}), SpotLight(shadows=True))

    def spawn_effects(self):
        self.world.spawn(self._pose(1), Emitter(100), Sprite(CHECKS))
        self.world.spawn(Transform(self._place(0), {"pitch": -np.pi / 2}, 3), Decal(STRIPES))

    def spawn_hud(self):
        self.world.spawn(Text("label", 70))
        self.world.spawn(Text("name", 70, follow=self.spawn_body()))
        self.world.spawn(Bar(0.5, (200, 40), follow=self.spawn_body()))
        self.world.spawn(Picture(CHECKS, (120, 120), anchor="bottom right"))

    # The edits

    def edit_field(self):
        cls = self.random.choice(list(VALUES))
        name, values = self.random.choice(list(VALUES[cls].items()))
        value = self.random.choice(values)
        entity = self._one(cls, without=[Animator] if cls is Mesh else [], may_be_lasting=cls is not Collider)
        if entity:
            setattr(self.world.get(entity, cls), name, value)
        return f"{entity} {cls.__name__}.{name} = {value!r}"

    def edit_spawn(self):
        spawn = self.random.choice(self._methods("spawn_"))
        spawn()
        return spawn.__name__

    def edit_despawn(self):
        self.world.despawn(self._one(self.random.choice([Transform, *VALUES])))

    def edit_pose_through_a_view(self):
        if entity := self._one(Transform):
            self.world.get(entity, Transform).position[self.random.randrange(3)] += 0.7
        return entity

    def edit_turn_and_scale(self):
        if entity := self._one(Mesh):
            transform = self.world.get(entity, Transform)
            transform.yaw += 0.6
            transform.scale = self.random.choice([0.6, 1, 1.4])
        return entity

    def edit_sun(self):
        self.world.get(self.world.find("sun"), Transform).yaw += 0.4

    def edit_teleport(self):
        if entity := self._one(Transform):
            self.world.teleport(entity, self._place(2))
        return entity

    def edit_columns(self):
        with self.world.columns(Transform, Mesh, having=[Wandering]) as (transforms, meshes):
            transforms.position[:, 1] += 0.2
            meshes.color[:, 0] = self.random.random()

    def edit_parent(self):
        child = self._one(Mesh, without=[Wheel, Socket, Agent, Vehicle, Character])
        parent = self._one(Wandering) or None
        with suppress(EngineError):  # it would make a circle, or a shear
            self.world.set_parent(child, self.random.choice([parent, None]))
        return child, parent

    def edit_membership(self):
        cls = self.random.choice(EXTRAS)
        if entity := self._one(Mesh):
            if self.world.has(entity, cls):
                self.world.remove(entity, cls)
            else:
                self.world.add(entity, cls())
        return entity, cls.__name__

    def edit_body_membership(self):
        if entity := self._one(Obstacle):
            if self.world.has(entity, RigidBody):
                self.world.remove(entity, RigidBody)
            else:
                self.world.add(entity, RigidBody())

    def edit_replace_mesh(self):
        if entity := self._one(Mesh, without=[Animator]):
            self.world.add(entity, self._mesh())

    def edit_impulse(self):
        if entity := self._one(RigidBody):
            self.world.get(entity, RigidBody).apply_impulse((1, 3, 0))

    def edit_clip(self):
        if entity := self._one(Animator):
            self.world.get(entity, Animator).play(self.random.choice(["Walk", "Run"]))

    def edit_sockets_parent(self):
        entity = self._one(Socket)
        figure = self._one(Animator)
        if entity and figure:
            self.world.set_parent(entity, figure)
        return entity, figure

    def edit_terrain_cell(self):
        if entity := self._one(Terrain):
            terrain = self.world.get(entity, Terrain)
            heights = terrain.heights.copy()
            heights[self.random.randrange(9), self.random.randrange(9)] += 1
            terrain.heights = heights

    def edit_tween(self):
        if entity := self._one(Wandering):
            tween(self.world, entity, Transform, seconds=0.2, position=self._place(2))

    def edit_camera(self):
        eye = self.world.find("eye")
        self.world.remove_many([eye], Boom, Follow, LookAt)
        middle = self.world.find("middle")
        rigs = [Boom(middle, length=13, pitch=-0.5), Follow(middle, (0, 6, 12)), LookAt(middle)]
        self.world.add(eye, self.random.choice(rigs))

    def edit_environment(self):
        name, values = self.random.choice(
            [
                ("background", ["black", Sky(), Sky("purple", "orange")]),
                ("fog", [None, Fog(5, 40)]),
                ("exposure", [0.7, 1]),
                ("bloom", [0, 0.5]),
                ("occlusion", [0, 1]),
            ]
        )
        setattr(self.world.resource(Environment), name, self.random.choice(values))
        return name

    def edit_gravity(self):
        self.world.resource(Physics).gravity = self.random.choice([(0, -9.81, 0), (1, -4, 0)])

    def edit_crowd(self):
        """So many come and go that the arrays are replaced, and then the rows are renumbered."""
        crowd = self.world.spawn_many(3000, Transform((0, -50, 0)), Mesh())
        self.spawn_prop()
        self.world.despawn_many(crowd)

    def between_ticks_snapshot(self):
        self.snapshot = self.app.snapshot()

    def between_ticks_restore(self):
        if self.snapshot:
            self.app.restore(self.snapshot)

    def between_ticks_rollback(self):
        start = self.app.snapshot()
        self.edit_field()
        self.app.step(2)
        self.app.screenshot((64, 36))
        self.app.restore(start)

    def between_ticks_quality(self):
        self.app.quality = self.random.choice(QUALITIES)

    # Choosing

    def _methods(self, prefix):
        return [getattr(self, name) for name in vars(RandomEdits) if name.startswith(prefix)]

    def _one(self, cls, without=(), may_be_lasting=False):
        """An entity that has the component, or 0."""
        entities = [entity for entity, _ in self.world.query(cls, without=without)]
        if not may_be_lasting:
            entities = [entity for entity in entities if entity not in self.lasting]
        return self.random.choice(entities or [0])

    def _place(self, height):
        return self.random.uniform(-6, 6), height, self.random.uniform(-6, 6)

    def _pose(self, height):
        return Transform(self._place(height), {"yaw": self.random.uniform(0, 6)})

    def _mesh(self):
        model = self.random.choice(VALUES[Mesh]["model"])
        return Mesh(model, self.random.choice(COLORS), self.random.choice(MATERIALS))
