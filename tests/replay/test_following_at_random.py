"""Chains of random play and random patches, against a model of the manual's rules.

The levels have hierarchies, instances of a prefab with overrides, references and bodies.
"""

import json
import random
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass

from level_model import Model, Thing, ancestors, place_of

from engine import App, Collider, ColumnComponent, Entity, RigidBody, Transform, overlap_sphere
from support import HAS_SHORT_SWEEPS, write

SEEDS = range(8 if HAS_SHORT_SWEEPS else 30)
PATCHES = 5
NAMES = "abcdefghijkl"
INSTANCES = "mn"
PARTS = "xyz"
RULES = [
    *(
        f"{what} from the {source}"
        for what in ("Chest", "Dial", "Lever", "RigidBody", "position")
        for source in ("file", "save")
    ),
    "gained is there",
    "lost is gone",
    "lost but changed stays",
    "despawned stays gone",
    "put back, staying",
    "put back, despawned stays gone",
    "gained under a despawned one",
    "new parent",
    "new parent, same place",
    "new parent refused",
    "play's parent stays",
    "outlives its parent",
]


@dataclass
class Chest:
    gold: int = 0
    lock: int = 0


class Dial(ColumnComponent):
    gold: int = 0
    lock: int = 0


@dataclass
class Lever:
    opens: Entity | None = None


CLASSES = {"Chest": Chest, "Dial": Dial, "Lever": Lever, "RigidBody": RigidBody}
DEFAULTS = {"Chest": {"gold": 0, "lock": 0}, "Dial": {"gold": 0, "lock": 0}, "Lever": {"opens": None}}
BODIES = "abcmx"
"""These have a body, and a collider that meets nothing."""


def random_position(chance):
    return tuple(chance.randrange(-3, 4) for _ in range(3))


def change_parts(parts, chance, targets):
    """Add, edit or remove one component. Returns its name."""
    name = chance.choice([*DEFAULTS, *parts, *parts])
    if name == "RigidBody":
        parts[name]["mass"] = chance.randint(1, 4)
    elif name in parts and chance.random() < 0.2:
        del parts[name]
    else:
        fields = parts.setdefault(name, dict(DEFAULTS[name]))
        fields[chance.choice(list(fields))] = (
            chance.choice(targets) if name == "Lever" else chance.randrange(4)
        )
    return name


def is_fit_parent(things, child, parent):
    return parent is None or child not in [parent, *ancestors(things, parent)]


class Files:
    """A scene, and the prefab that some of its entities place."""

    def __init__(self, chance):
        self.chance = chance
        self.scene = {}
        self.prefab = {}
        self.overrides = {name: {} for name in INSTANCES}
        """For each instance, the gold in some parts' Chests."""
        self.patch(gain=0.9)

    def patch(self, gain=0.5):
        self.patch_file(self.scene, NAMES + INSTANCES, gain)
        self.patch_file(self.prefab, PARTS, gain)
        for instance, golds in self.overrides.items():
            golds[self.chance.choice(PARTS)] = self.chance.randrange(4)
            self.overrides[instance] = {part: gold for part, gold in golds.items() if part in self.prefab}
        write("prefab.toml", text_of(self.prefab, {}))
        keeper = "[resources]\nPhysics.gravity = [0, 0, 0]\n[entities.keeper]\nTransform = {}\n"
        write("level.toml", keeper + text_of(self.scene, self.overrides))

    def patch_file(self, things, names, gain):
        chance = self.chance
        for name in names:
            if name in things and chance.random() < 0.2:
                del things[name]
            elif name not in things and chance.random() < gain:
                things[name] = Thing(chance.choice([None, None, *things]), random_position(chance))
                things[name].parts = {"RigidBody": {"mass": 1}} if name in BODIES else {}
        for name, thing in things.items():
            parent = chance.choice([None, *things])
            if thing.parent not in things:
                thing.parent = None
            if chance.random() < 0.25 and is_fit_parent(things, name, parent):
                thing.parent = parent
            if chance.random() < 0.3:
                thing.position = random_position(chance)
            for _ in range(chance.randrange(4)):
                change_parts(thing.parts, chance, list(things))
            if "Lever" in thing.parts and thing.parts["Lever"]["opens"] not in things:
                thing.parts["Lever"]["opens"] = None

    def level(self):
        """What a fresh load would make, in its order."""
        level = {"keeper": Thing()}
        for name, thing in self.scene.items():
            level[name] = deepcopy(thing)
            for part, original in self.prefab.items() if name in INSTANCES else ():
                placed = original.translated(f"{name}/{{}}".format)
                placed.parent = placed.parent or name
                if part in self.overrides[name]:
                    placed.parts.setdefault("Chest", dict(DEFAULTS["Chest"]))["gold"] = self.overrides[name][
                        part
                    ]
                level[f"{name}/{part}"] = placed
        return level


def text_of(things, overrides):
    lines = ["# A file may not be empty."]
    for name, thing in things.items():
        lines += [f"[entities.{name}]", f"Transform.position = {list(thing.position)}"]
        if thing.parent:
            lines.append(f'parent = "{thing.parent}"')
        if name in BODIES:
            lines.append('Collider = { shape = "sphere", ignores = [0] }')
        for cls, fields in thing.parts.items():
            given = ", ".join(f"{key} = {json.dumps(value)}" for key, value in fields.items() if value)
            lines.append(f"{cls} = {{ {given} }}")
        if name in overrides:
            lines.append('prefab = "prefab.toml"')
            lines += [f"overrides.{part}.Chest.gold = {gold}" for part, gold in overrides[name].items()]
    return "\n".join(lines)


def play(app, model, chance):
    """Do the same things to the world and to the model."""
    world = app.world

    def entity_of(tag):
        return world.find(tag.name) if tag else None

    made = model.new_tag(f"made{model.count}")
    model.world[made] = Thing(chance.choice(list(model.world)))
    world.spawn(Transform(), name=made.name, parent=entity_of(model.world[made].parent))
    for tag, thing in list(model.world.items()):
        if tag not in model.world or tag.name == "keeper":
            continue
        entity = entity_of(tag)
        action = chance.random()
        parent = chance.choice([None, *model.world])
        if action < 0.03:
            model.despawn(tag)
            world.despawn(entity)
        elif action < 0.08 and is_fit_parent(model.world, tag, parent):
            thing.parent = parent
            world.set_parent(entity, entity_of(parent))
        elif action < 0.22:
            thing.position = random_position(chance)
            world.get(entity, Transform).position = thing.position
        elif action < 0.6:
            before = deepcopy(thing.parts)
            name = change_parts(thing.parts, chance, list(model.world))
            if name not in thing.parts:
                world.remove(entity, CLASSES[name])
                continue
            if name not in before:
                world.add(entity, CLASSES[name]())
            for key, value in thing.parts[name].items():
                if value != before.get(name, {}).get(key):
                    setattr(
                        world.get(entity, CLASSES[name]), key, entity_of(value) if name == "Lever" else value
                    )
    app.step(2)


def things_in(world):
    things = {}
    for entity in world.entities():
        parts = {}
        for component in world.components(entity):
            name = type(component).__name__
            if name in CLASSES:
                parts[name] = {key: getattr(component, key) for key in DEFAULTS.get(name, ["mass"])}
        thing = Thing(world.parent_of(entity), tuple(world.get(entity, Transform).position.tolist()), parts)
        name = world.name_of(entity)
        assert name not in things
        things[name] = thing.translated(lambda other: world.name_of(other) if world.exists(other) else None)
    return things


def check(world, model):
    def name_of(tag):
        return tag.name if tag in model.world else None

    assert things_in(world) == {tag.name: thing.translated(name_of) for tag, thing in model.world.items()}
    for tag in model.world:
        if world.has(world.find(tag.name), Collider):
            assert world.find(tag.name) in overlap_sphere(world, place_of(model.world, tag), 0.1)


def game():
    app = App(plugins=["physics"])
    app.world.register(Chest, Dial, Lever)
    return app


def rules_hit_by_chain(seed):
    chance = random.Random(seed)
    files = Files(chance)
    model = Model(files.level())
    app = game()
    app.load_scene("level.toml")
    for _ in range(PATCHES):
        play(app, model, chance)
        check(app.world, model)
        app.save_game("slot.save")
        files.patch()
        model.follow(files.level())
        app = game()
        app.load_game("slot.save")
        check(app.world, model)
    return model.hits


def test_random_play_and_random_patches_follow_every_rule():
    hits = sum(map(rules_hit_by_chain, SEEDS), Counter())
    assert [rule for rule in RULES if not hits[rule]] == []
