"""Loading scenes and prefabs, and the mistakes that a load reports."""

import enum
import json
import math
import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import jsonschema
import pytest
from typing_extensions import TypeAliasType

from engine import (
    App,
    Boom,
    Camera,
    ColumnComponent,
    EngineError,
    Entity,
    Environment,
    Fog,
    Mesh,
    Physics,
    Transform,
    Vec3,
    spawn_prefab,
)
from support import ROOT, cases, close, ecliptic, place, write

SCENE = """
format = 1
background = "cornflowerblue"
fog = { end = 90 }

[entities.camera]
Camera = { fov = "30deg" }
Boom = { target = "ship", mount = [0, 1.5, 0], length = 4 }

[entities.moon]
parent = "ship"
Transform = { position = [2, 0, 0], scale = 0.5 }

[entities.ship]
Transform = { position = [0, 1, 0], rotation = { yaw = "90deg" } }
Mesh = { model = "cube", color = "yellow" }
"""
CAR = """
[entities.root]
Mesh = { color = "red", model = "cone" }
[entities.wheel]
Transform = { position = [1, 0, 0] }
Mesh = { model = "torus" }
[entities.eye]
Boom = { target = "wheel" }
"""


class Mood(enum.Enum):
    CALM = 1
    ANGRY = 2


@dataclass
class Stop:
    at: Vec3
    wait: float = 0.0


@dataclass
class Patrol:
    stops: list[Stop] = field(default_factory=list)
    mood: Mood = Mood.CALM
    chases: Entity | None = None
    notes: dict[str, int] = field(default_factory=dict)


class Spin(ColumnComponent):
    rate: float = 1.0


class Old:
    def __init__(self, level: int, title="none"):
        self.level = level
        self.title = title


def mistakes(app, text, name="s.toml"):
    """The lines of the error from loading a scene, which must leave the world as it was."""
    before = app.checksum()
    with pytest.raises(EngineError) as caught:
        app.load_scene(write(name, text))
    assert app.checksum() == before
    return str(caught.value).replace(f"{Path.cwd()}{os.sep}", "").splitlines()


def test_entities_refer_to_each_other_in_any_order(app, world):
    app.load_scene(write("s.toml", SCENE))
    app.step()
    close(place(world, world.find("moon")), (0, 1, -2))
    close(place(world, world.find("camera")), (4, 2.5, 0))


def test_an_angle_may_be_given_in_degrees(app, world):
    app.load_scene(write("s.toml", SCENE))
    assert world.get(world.find("camera"), Camera).fov == math.pi / 6


def test_the_environments_fields_stand_at_the_top(app, world):
    app.load_scene(write("s.toml", SCENE))
    assert world.resource(Environment).fog == Fog(end=90)


def test_a_byte_order_mark_crlf_and_letter_case_change_nothing():
    words = "format background cornflowerblue entities Camera fov deg parent Transform yaw cube yellow"
    shouted = SCENE
    for word in words.split():
        shouted = shouted.replace(word, word.upper())
    Path("shouted.toml").write_bytes(b"\xef\xbb\xbf" + shouted.replace("\n", "\r\n").encode())
    plain_app = App()
    plain_app.load_scene(write("plain.toml", SCENE))
    shouted_app = App()
    shouted_app.load_scene("shouted.toml")
    assert plain_app.checksum() == shouted_app.checksum()
    assert plain_app.world.resource(Environment) == shouted_app.world.resource(Environment)


@pytest.fixture
def guard(app, world):
    """An entity with each sort of component that a game may define, from a scene that sets a resource."""
    text = """
        resources.Physics.gravity = [0, -1.6, 0]
        [entities.guard]
        Patrol = { stops = [{ at = [1, 2, 3], wait = 2 }], mood = "angry", chases = "guard", notes.a = 1 }
        Spin = { rate = "180deg" }
        Old = { level = 3 }
        """
    world.register(Patrol, Spin, Old)
    app.load_scene(write("s.toml", text))
    return world.find("guard")


def test_a_games_dataclass_is_read_by_its_annotations(world, guard):
    assert world.get(guard, Patrol) == Patrol([Stop((1, 2, 3), 2)], Mood.ANGRY, guard, {"a": 1})


def test_a_games_column_component_is_loaded(world, guard):
    assert world.get(guard, Spin).rate == math.pi


def test_a_games_plain_class_is_read_by_its_constructor(world, guard):
    assert world.get(guard, Old).level == 3


def test_a_scene_sets_the_fields_of_a_resource(world, guard):
    assert world.resource(Physics).gravity[1] == -1.6


def test_type_aliases_stand_for_what_they_name(app, world):
    item = TypeVar("item")
    spot = TypeAliasType("spot", Vec3)  # type spot = Vec3
    route = TypeAliasType("route", list[item], type_params=(item,))

    class Home(ColumnComponent):
        at: spot = (0, 0, 0)

    @dataclass
    class Tour:
        stops: route[Entity]
        end: spot | None = None

    world.register(Home, Tour)
    text = '[entities.bus]\nHome = { at = [1, 2, 3] }\nTour = { stops = ["bus"], end = ["180deg", 0, 0] }'
    app.load_scene(write("tour.toml", text))
    bus = world.find("bus")
    assert world.get(bus, Tour) == Tour([bus], (math.pi, 0, 0))
    with world.columns(Home) as (homes,):
        assert homes.at.tolist() == [[1, 2, 3]]


def test_every_mistake_is_reported_at_once_with_its_place(app, world):
    world.spawn(name="taken")
    text = """\
        backgrond = "red"
        [entities.a]
        Mesh = { modle = "cube", color = "yelow" }
        Orbitt = {}
        parent = "bb"
        [entities.b.Camera]
        near = 1
        far = "far"
        [entities.taken]
        Boom = {}
        """
    assert mistakes(app, text) == [
        "s.toml:1: backgrond: a scene has no 'backgrond'; did you mean 'background'?",
        "s.toml:3: entity 'a', Mesh.color: 'yelow' is not a colour; did you mean 'yellow'?",
        "s.toml:3: entity 'a', Mesh.modle: Mesh has no field 'modle'; did you mean 'model'?",
        "s.toml:4: entity 'a', Orbitt: no component is named 'Orbitt'; did you mean 'Orbit'?",
        "s.toml:5: entity 'a', parent: no entity is named 'bb'; did you mean 'b'?",
        (
            "s.toml:8: entity 'b', Camera.far: expected a finite number, "
            "or an angle such as \"45deg\", not 'far'"
        ),
        "s.toml:9: entity 'taken': the world has an entity named 'taken' already",
        "s.toml:10: entity 'taken', Boom: Boom needs target",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[entities]\na.parent = "b"\nb.parent = "a"', "cycle: a -> b -> a"),
        ('[entities.a]\nprefab = "s.toml"', "cycle: s.toml -> s.toml"),
        ('[entities.a]\nMesh.model = "gone.glb"', "no file 'gone.glb'"),
        ('[entities.a]\nMesh.model = "models\\ship.glb"', "forward slashes"),
        ('[entities.a]\n"os.system" = { command = "touch x" }', "no component is named"),
        ("[entities.a]\nTransform.position = [nan, 0, 0]", "finite"),
        ("", "is empty"),
        ("format =\xa01", "\\xa0"),
        ("format = 2", "newer Ecliptic"),
    ],
)
def test_a_bad_scene_is_refused_with_its_reason(app, text, words):
    assert words in mistakes(app, text)[0]


def test_prefabs_may_not_nest_too_deep(app):
    for level in range(20):
        write(f"deep{level}.toml", f'[entities.a]\nprefab = "deep{level + 1}.toml"')
    assert "limit of 16" in mistakes(app, '[entities.a]\nprefab = "deep0.toml"')[0]


def test_a_scene_may_not_expand_to_too_many_entities(app):
    for level in range(9):
        tables = [f'[entities.e{number}]\nprefab = "wide{level + 1}.toml"\n' for number in range(50)]
        write(f"wide{level}.toml", "".join(tables))
    write("wide9.toml", "format = 1")
    assert "1,000,000 entities" in mistakes(app, '[entities.a]\nprefab = "wide0.toml"')[0]


def test_a_file_may_not_be_too_large(app):
    assert "32 MiB" in mistakes(app, "#" * (33 << 20))[0]


@pytest.fixture(scope="module")
def cars(new_folder):
    """A world where a scene has placed the cars "one" and "two", and the game "three" and two unnamed."""
    text = """
        [entities.one]
        prefab = "parts/car.toml"
        [entities.two]
        prefab = 'Parts\\Car.toml'
        Transform.position = [10, 0, 0]
        Mesh.color = "blue"
        overrides.wheel.Transform.scale = 2
        """
    with new_folder(), App() as app:
        write("parts/car.toml", CAR)
        app.load_scene(write("s.toml", text))
        overrides = {"wheel": {"Mesh": {"color": "lime"}}}
        three = spawn_prefab(
            app.world, "parts/car.toml", Transform((0, 5, 0)), name="three", overrides=overrides
        )
        for _ in range(2):
            spawn_prefab(app.world, "parts/car.toml", parent=three)
        yield app.world


@pytest.mark.parametrize("car", ["one", "two", "three"])
def test_an_instance_has_the_components_of_its_prefabs_root(cars, car):
    assert cars.get(cars.find(car), Mesh).model == "cone"


@pytest.mark.parametrize("car", ["one", "two", "three"])
def test_a_name_in_a_prefab_means_a_part_of_the_same_instance(cars, car):
    assert cars.get(cars.find(f"{car}/eye"), Boom).target == cars.find(f"{car}/wheel")


@pytest.mark.parametrize(("car", "color"), [("one", (1, 0, 0)), ("two", (0, 0, 1)), ("three", (1, 0, 0))])
def test_an_instances_own_fields_override_those_of_the_root(cars, car, color):
    close(cars.get(cars.find(car), Mesh).color[:3], color)


@pytest.mark.parametrize(("car", "wheel"), [("one", (1, 0, 0)), ("two", (11, 0, 0)), ("three", (1, 5, 0))])
def test_parts_are_placed_relative_to_their_instance(cars, car, wheel):
    close(place(cars, cars.find(f"{car}/wheel")), wheel)


def test_a_scene_overrides_a_part(cars):
    close(cars.get(cars.find("two/wheel"), Transform).scale, 2)


def test_spawn_prefab_overrides_a_part(cars):
    close(cars.get(cars.find("three/wheel"), Mesh).color, (0, 1, 0, 1))


def test_an_unnamed_instance_has_its_parts(cars):
    unnamed = [child for child in cars.children_of(cars.find("three")) if not cars.name_of(child)]
    assert [len(cars.children_of(car)) for car in unnamed] == [2, 2]


def test_a_system_can_change_level(app, world):
    def change_level(world, dt):
        if world.tick == 1:
            app.load_scene(write("b.toml", "[entities.ship]"), replace=True)

    app.load_scene(write("a.toml", SCENE))
    app.add_system(change_level)
    app.step(3)
    assert world.resource(App) is app
    assert world.entities() == [world.find("ship")]
    assert world.resource(Environment) == Environment()


@pytest.fixture(scope="module")
def schema():
    return json.loads(ecliptic("schema").stdout)


def test_the_published_schema_is_current(schema):
    assert schema == json.loads((ROOT / "docs/scene.schema.json").read_text())


@cases("text", scene=SCENE, prefab=CAR)
def test_the_schema_accepts_a_sound_file(schema, text):
    jsonschema.validate(tomllib.loads(text), schema)


@pytest.mark.parametrize("name", ["matrices", "freelook", "swarm", "pipeline"])
def test_the_schema_accepts_a_sample(schema, name):
    text = (ROOT / f"assets/{name}.toml").read_text()
    jsonschema.validate(tomllib.loads(text), schema)


def test_the_schema_refuses_a_mistyped_field(schema):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(SCENE.replace("length", "lenght")), schema)
