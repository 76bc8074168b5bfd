"""The games behind tests/data/formats/. `python kept.py FOLDER` writes their files with the present release.

A release that raises a format's number adds its files in a new folder. The old ones never change.
"""

import enum
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

import busy
import engine
from engine import App, ColumnComponent, Entity, Environment, Fog, Sky, Text, Transform
from game import freelook, matrices, swarm, target
from game.flight import game as flight


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"


class Guard(ColumnComponent):
    mood: Mood = Mood.CALM
    watching: None | Entity = None  # noqa: RUF036
    alert: float = 0.0


@dataclass
class Alarm:
    tick: int


@dataclass
class Heard:
    early: list[int] = field(default_factory=list)
    late: list[int] = field(default_factory=list)


def guards():
    """Events are pending at every tick's end, for one system and not for another."""
    app = App(background=Sky("navy"))
    world = app.world
    world.resource(Environment).fog = Fog(5, 50)
    thief = world.spawn(Transform((1, 2, 3)), name="thief")
    world.spawn(Guard(Mood.ANGRY, thief, 0.5), Text("halt"), name="captain", parent=thief)
    world.spawn(Guard(), name="recruit")
    app.add_system(lambda world, dt: world.resource(Heard).early.extend(e.tick for e in world.events(Alarm)))
    app.add_system(lambda world, dt: world.emit(Alarm(world.tick)))
    app.add_system(lambda world, dt: world.resource(Heard).late.extend(e.tick for e in world.events(Alarm)))
    return app


def one_of_each():
    """An entity for each built-in component that needs no file."""
    app = App(background=Sky("navy"))
    world = app.world
    hero = world.spawn(Transform((1, 2, 3), {"yaw": 0.5}, (1, 2, 1)), name="hero")
    for component in (
        engine.AmbientLight("red", 0.5),
        engine.Bar(0.3, follow=hero),
        engine.Boom(hero, length=7, zoom=(1, 9)),
        engine.Camera(height=4, viewport=(0, 0, 0.5, 1)),
        engine.Character(max_slope=0.6),
        engine.Collider("sphere", layer=3, ignores=[1, 2]),
        engine.Controllable(space="world", up_axis="rise"),
        engine.DirectionalLight(shadows=False),
        engine.Emitter(rate=5, alpha="add"),
        engine.Follow(hero, aim=None),
        engine.FreeLook(pitch_limit=None),
        engine.Listener(),
        engine.LookAt(hero),
        engine.Mesh("cone", "teal", engine.Material(uniforms={"glow": (1, 2, 3)}), lods=[(9, "cube")]),
        engine.Orbit(2, center=hero),
        engine.PointLight(range=3),
        engine.RigidBody("kinematic", velocity=(1, 0, 0)),
        engine.Shake(0.5),
        engine.SpotLight(angle=0.2),
        engine.Sprite(alpha="mask"),
        engine.Text('é\n"hi"', background="black"),
        engine.Turntable(hero, spin=1),
    ):
        world.spawn(component, name=type(component).__name__, parent=hero)
    return app


def sample(module, *options):
    """A function that builds the sample."""

    def build():
        app = App()
        module.setup(app, *options)
        return app

    return build


GAMES = {
    "busy": busy.build,
    "flight": sample(flight),
    "freelook": sample(freelook),
    "guards": guards,
    "matrices": sample(matrices),
    "swarm": sample(swarm, 200),
    "target": sample(target),
}
RECORDED = ("busy", "flight", "freelook", "matrices", "target")


def places(app):
    """The positions of the first 40 entities that have one, by id, ready for JSON."""
    world = app.world
    posed = [entity for entity, _ in world.query(Transform)][:40]
    positions = world.world_matrices(posed)[:, 3, :3].round(9).tolist()
    return dict(zip(map(str, posed), positions, strict=True))


def write_files(folder):
    """Play each game, and write its recording, its save, and what a later release must get from them."""
    expected = {}
    for name, build in GAMES.items():
        app = build()
        app.keep_history()
        app.record(folder / f"{name}.rec" if name in RECORDED else None)
        for key in ("w", "space", "a"):
            app.input.press(key)
            app.step(45)
        if name == "busy":
            app.rewind(20)
            app.step(10)
        app.record(None)
        if name == "freelook":  # its thousands of stars would make a large save
            continue
        app.save_game(folder / f"{name}.save")
        expected[name] = {"tick": app.tick, "entities": len(app.world), "saved": places(app)}
        app.step(30)
        expected[name]["later"] = places(app)
    one_of_each().save_scene(folder / "one-of-each.toml")
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write_files(Path(sys.argv[1]).absolute())
