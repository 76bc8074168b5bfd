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
from support import ROOT, close, ecliptic, place, write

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
        self.level, self.title = level, title


def mistakes(app, text, name="s.toml"):
    before = app.checksum()
    with pytest.raises(EngineError) as caught:
        app.load_scene(write(name, text))
    assert app.checksum() == before
    return str(caught.value).replace(f"{Path.cwd()}{os.sep}", "").splitlines()


def test_entities_refer_to_each_other_in_any_order(app, world):
    app.load_scene(write("s.toml", SCENE))
    app.step()
    close([place(world, world.find(name)) for name in ("moon", "camera")], [(0, 1, -2), (4, 2.5, 0)])
    assert world.get(world.find("camera"), Camera).fov == math.pi / 6
    assert world.resource(Environment).fog == Fog(end=90)


def test_a_byte_order_mark_crlf_and_letter_case_change_nothing():
    shouted = SCENE
    for word in (
        "format",
        "background",
        "cornflowerblue",
        "entities",
        "Camera",
        "fov",
        "deg",
        "parent",
        "Transform",
        "yaw",
        "cube",
        "yellow",
    ):
        shouted = shouted.replace(word, word.upper())
    Path("b.toml").write_bytes(b"\xef\xbb\xbf" + shouted.replace("\n", "\r\n").encode())
    one, two = App(), App()
    one.load_scene(write("a.toml", SCENE))
    two.load_scene("b.toml")
    assert one.checksum() == two.checksum()
    assert one.world.resource(Environment) == two.world.resource(Environment)


def test_the_users_own_components_and_resources(app, world):
    world.register(Patrol, Spin, Old)
    app.load_scene(
        write(
            "s.toml",
            """
        resources.Physics.gravity = [0, -1.6, 0]
        [entities.guard]
        Patrol = { stops = [{ at = [1, 2, 3], wait = 2 }], mood = "angry", chases = "guard", notes.a = 1 }
        Spin = { rate = "180deg" }
        Old = { level = 3 }
    """,
        )
    )
    guard = world.find("guard")
    assert world.get(guard, Patrol) == Patrol([Stop((1, 2, 3), 2)], Mood.ANGRY, guard, {"a": 1})
    assert (world.get(guard, Spin).rate, world.get(guard, Old).level, world.resource(Physics).gravity[1]) == (
        math.pi,
        3,
        -1.6,
    )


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
    assert mistakes(
        app,
        """\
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
    """,
    ) == [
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
def test_refusals(app, text, words):
    assert words in mistakes(app, text)[0]


def test_limits(app):
    for level in range(20):
        write(f"deep{level}.toml", f'[entities.a]\nprefab = "deep{level + 1}.toml"')
        write(
            f"wide{level}.toml",
            "format = 1\n"
            + "".join(f'[entities.e{i}]\nprefab = "wide{level + 1}.toml"\n' for i in range(50 * (level < 9))),
        )
    assert "limit of 16" in mistakes(app, '[entities.a]\nprefab = "deep0.toml"')[0]
    assert "1,000,000 entities" in mistakes(app, '[entities.a]\nprefab = "wide0.toml"')[0]
    assert "32 MiB" in mistakes(app, "#" * (33 << 20))[0]


def test_a_prefab_is_placed_many_times_with_overrides(app, world):
    write("parts/car.toml", CAR)
    app.load_scene(
        write(
            "s.toml",
            """
        [entities.one]
        prefab = "parts/car.toml"
        [entities.two]
        prefab = 'Parts\\Car.toml'
        Transform.position = [10, 0, 0]
        Mesh.color = "blue"
        overrides.wheel.Transform.scale = 2
    """,
        )
    )
    three = spawn_prefab(
        world,
        "parts/car.toml",
        Transform((0, 5, 0)),
        name="three",
        overrides={"wheel": {"Mesh": {"color": "lime"}}},
    )
    nameless = [spawn_prefab(world, "parts/car.toml", parent=three) for _ in range(2)]
    for car, color, wheel in (
        ("one", (1, 0, 0), (1, 0, 0)),
        ("two", (0, 0, 1), (11, 0, 0)),
        ("three", (1, 0, 0), (1, 5, 0)),
    ):
        assert world.get(world.find(car), Mesh).model == "cone"
        assert world.get(world.find(f"{car}/eye"), Boom).target == world.find(f"{car}/wheel")
        close(
            [world.get(world.find(car), Mesh).color[:3], place(world, world.find(f"{car}/wheel"))],
            [color, wheel],
        )
    close(world.get(world.find("two/wheel"), Transform).scale, 2)
    close(world.get(world.find("three/wheel"), Mesh).color, (0, 1, 0, 1))
    assert [len(world.children_of(car)) for car in nameless] == [2, 2]


def test_a_system_can_change_level(app, world):
    app.load_scene(write("a.toml", SCENE))
    app.add_system(
        lambda world, dt: world.tick == 1 and app.load_scene(write("b.toml", "[entities.ship]"), replace=True)
    )
    app.step(3)
    assert world.resource(App) is app
    assert world.entities() == [world.find("ship")]
    assert world.resource(Environment) == Environment()


def test_the_published_schema_is_current_and_knows_good_from_bad():
    schema = json.loads(ecliptic("schema").stdout)
    assert schema == json.loads((ROOT / "docs/scene.schema.json").read_text())
    for text in (
        SCENE,
        CAR,
        *(
            (ROOT / f"assets/{name}.toml").read_text()
            for name in ("matrices", "freelook", "swarm", "pipeline")
        ),
    ):
        jsonschema.validate(tomllib.loads(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(SCENE.replace("length", "lenght")), schema)
