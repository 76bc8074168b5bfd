"""A model of how a saved game follows its level, written from the manual, with no use of the engine.

Poses are whole-numbered positions. An entity is a `Tag`, since a name that comes back may be another entity.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Tag(NamedTuple):
    name: str
    number: int


@dataclass
class Thing:
    """In a file, its parent and a Lever's `opens` are names. In the model they are Tags."""

    parent: object = None
    position: tuple = (0, 0, 0)
    parts: dict = field(default_factory=dict)
    """Each component's fields, by its class's name."""

    def translated(self, translate):
        thing = deepcopy(self)
        thing.parent = translate(self.parent) if self.parent else None
        if thing.parts.get("Lever", {}).get("opens"):
            thing.parts["Lever"]["opens"] = translate(self.parts["Lever"]["opens"])
        return thing


def ancestors(things, key):
    found = []
    while key in things and things[key].parent:
        key = things[key].parent
        found.append(key)
    return found


def place_of(things, key):
    chain = [things[each].position for each in [key, *ancestors(things, key)]] if key else []
    return tuple(sum(position[axis] for position in chain) for axis in range(3))


class Model:
    def __init__(self, level):
        self.hits = Counter()
        """How often each rule has decided something."""
        self.count = 0
        self.tags = {name: self.new_tag(name) for name in level}
        """Those that a file's names mean, even if the file has lost them."""
        self.given = {self.tags[name]: thing.translated(self.tags.get) for name, thing in level.items()}
        """Each as its file last gave it."""
        self.in_file = set(self.given)
        self.world = deepcopy(self.given)

    def new_tag(self, name):
        self.count += 1
        return Tag(name, self.count)

    def children(self, tag):
        return [child for child, thing in self.world.items() if thing.parent == tag]

    def despawn(self, tag):
        for child in self.children(tag):
            self.despawn(child)
        del self.world[tag]

    def put_at(self, tag, place):
        origin = place_of(self.world, self.world[tag].parent)
        self.world[tag].position = tuple(a - b for a, b in zip(place, origin, strict=True))

    def follow(self, level):
        """Load the saved `world`, now that the files give this level."""
        for name in level:
            if name not in self.tags:
                self.tags[name] = self.new_tag(name)
        now = {self.tags[name]: thing.translated(self.tags.get) for name, thing in level.items()}
        saved = deepcopy(self.world)
        leaving = self.leaving([tag for tag in self.in_file if tag not in now and tag in saved])
        staying = [tag for tag in now if tag in self.given and tag in saved]
        for tag in now.keys() & self.given.keys():
            when = "" if tag in self.in_file else "put back, "
            self.hits[when + ("staying" if tag in saved else "despawned stays gone")] += 1

        self.gain(now)
        moving = [tag for tag in staying if saved[tag].parent == self.given[tag].parent != now[tag].parent]
        refused = self.reparent(moving, now)
        for tag in staying:
            has_plays_parent = saved[tag].parent != self.given[tag].parent
            self.hits["play's parent stays"] += has_plays_parent
            self.merge(tag, now[tag], keeps_pose=has_plays_parent or tag in refused)
        for tag in sorted(set(moving) - refused, key=lambda tag: len(ancestors(self.world, tag))):
            if saved[tag].position != self.given[tag].position:
                self.hits["new parent, same place"] += 1
                self.put_at(tag, place_of(saved, tag))
        self.given |= now
        self.in_file = set(now)
        self.remove(leaving)

    def is_changed(self, tag):
        has_new_child = any(
            each not in self.given or self.given[each].parent != tag for each in self.children(tag)
        )
        return has_new_child or self.world[tag] != self.given[tag]

    def leaving(self, lost):
        kept = [tag for tag in lost if self.is_changed(tag)]
        self.hits["lost but changed stays"] += len(kept)
        for tag in kept:
            kept += [child for child in self.children(tag) if child in lost and child not in kept]
        return [tag for tag in lost if tag not in kept]

    def gain(self, now):
        gained = {tag: thing for tag, thing in now.items() if tag not in self.given}
        for tag, thing in gained.items():
            if all(each in gained or each in self.world for each in ancestors(gained, tag)):
                self.hits["gained is there"] += 1
                self.world[tag] = deepcopy(thing)
            else:
                self.hits["gained under a despawned one"] += 1

    def reparent(self, moving, now):
        """Returns those whose new parents are gone or would make a cycle. The file's order decides."""
        refused = set()
        while True:
            trial = {tag: replace(thing) for tag, thing in self.world.items()}
            trying = [tag for tag in moving if tag not in refused]
            for tag in trying:
                trial[tag].parent = None
            for tag in trying:
                parent = now[tag].parent
                if parent and (parent not in trial or tag in ancestors(trial, parent)):
                    self.hits["new parent refused"] += 1
                    refused.add(tag)
                    break
                trial[tag].parent = parent
            else:
                self.hits["new parent"] += len(trying)
                self.world = trial
                return refused

    def merge(self, tag, now, keeps_pose):
        was = self.given[tag]
        thing = self.world[tag]
        if not keeps_pose:
            thing.position = self.choose("position", was.position, thing.position, now.position)
        for name, fields in now.parts.items():
            if name not in was.parts:
                thing.parts.setdefault(name, dict(fields))
            elif name in thing.parts:
                for key, value in fields.items():
                    thing.parts[name][key] = self.choose(
                        name, was.parts[name][key], thing.parts[name][key], value
                    )
        for name in was.parts.keys() - now.parts.keys():
            if thing.parts.get(name) == was.parts[name]:
                del thing.parts[name]

    def choose(self, what, was, saved, now):
        if now != saved and now != was:
            self.hits[f"{what} from the {'file' if saved == was else 'save'}"] += 1
        return now if saved == was else saved

    def remove(self, leaving):
        for tag, thing in self.world.items():
            if tag not in leaving and thing.parent in leaving:
                self.hits["outlives its parent"] += 1
                place = place_of(self.world, tag)
                is_unmoved = thing.position == self.given[tag].position
                thing.parent = next(
                    (each for each in ancestors(self.world, tag) if each not in leaving), None
                )
                self.put_at(tag, place)
                if tag not in self.in_file:
                    position = thing.position if is_unmoved else self.given[tag].position
                    self.given[tag] = replace(self.given[tag], parent=thing.parent, position=position)
        for tag in leaving:
            self.hits["lost is gone"] += 1
            del self.world[tag]
            del self.given[tag]
            del self.tags[tag.name]
