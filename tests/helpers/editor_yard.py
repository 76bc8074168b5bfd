"""A small scene with a prefab in it, and helpers that edit it with no window.

What the editor saves is read by tomllib, and loaded as a game would load it.
"""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path

from engine import App, Entity
from engine.tools.editor.document import Document
from engine.tools.editor.session import EditSession
from support import write

SCENE = """\
# A yard.
format = 1
background = "navy"  # night

[resources]
Goal = { entity = "cart" }

# The ground.
[entities.floor]
Transform = { scale = 30 }
mesh = { model = "plane" }

# It is pushed about.
[entities.cart]
Transform = { position = [1.0, 0.5, -2], rotation = { yaw = "90deg" }, scale = 2 }  # by the wall
Mesh = { model = "cube", color = "Tomato", material = { roughness = 0.30 } }

[entities.flag]
parent = "cart"
Transform.position = [0, 1, 0]  # on top
Mesh = { model = "cone" }

[entities."the camera"]
Camera = { fov = "50deg" }
Follow = { target = "cart" }

[entities.lamp]
prefab = "lamp.toml"
Transform = { position = [4, 0, 0] }
overrides.bulb.PointLight = { color = "red" }
"""
LAMP = """
[entities.root]
Mesh = { model = "cylinder" }
[entities.bulb]
Transform = { position = [0, 1, 0] }
PointLight = { intensity = 4 }
LookAt = { target = "cart" }
[entities.shade]
parent = "bulb"
Mesh = { model = "cone" }
"""


@dataclass
class Goal:
    entity: Entity | None = None


def new_app():
    app = App()
    app.world.register(Goal)
    return app


def open_file(name):
    return EditSession(Document(Path(name).absolute()), new_app().world)


def open_yard(text=SCENE):
    write("pyproject.toml", "")  # so that other tests' folders don't count as part of this game
    write("lamp.toml", LAMP)
    Path("yard.toml").write_bytes(text.encode())
    return open_file("yard.toml")


def saved_text(session):
    assert session.document.save()
    return Path("yard.toml").read_bytes().decode()


def saved_entities(session):
    return tomllib.loads(saved_text(session))["entities"]


def changed_lines(session):
    """How the saved file differs from SCENE. Each line starts with "+ " or "- "."""
    lines = difflib.ndiff(SCENE.splitlines(), saved_text(session).splitlines())
    return [line for line in lines if line[0] in "+-"]


def added_lines(session):
    return [line.removeprefix("+ ") for line in changed_lines(session) if line[0] == "+"]


def saved_world(session):
    saved_text(session)
    app = new_app()
    app.load_scene("yard.toml")
    return app.world


def matrix(world, name):
    return world.world_matrix(world.find(name))


def component(world, name, cls):
    return world.get(world.find(name), cls)
