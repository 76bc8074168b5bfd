"""Random spawns, bulk calls, esper calls, filters and restores against a model that is one dict."""

import copy
from dataclasses import dataclass

import esper
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from engine import App, ColumnComponent, Transform


class A(ColumnComponent):
    value: int = -1


class B(ColumnComponent):
    value: int = -1


@dataclass
class P:
    value: int = -1


CLASSES = (A, B, P)
FILTERS = [
    ((A,), (), ()),
    ((A, P), (), ()),
    ((B,), (A,), ()),
    ((A,), (), (P,)),
    ((P, B), (), (A,)),
    ((B,), (P,), (A,)),
]
classes = st.sampled_from(CLASSES)
picks = st.integers(0, 10_000)
sets = st.lists(classes, unique=True)
strides = st.tuples(st.integers(0, 40), st.sampled_from([1, 2, 3, 50, 700]), st.sampled_from([1, 30, 10_000]))


@dataclass
class Model:
    values: dict  # {entity: {class: value}}
    parents: dict
    last: int
    gained: dict  # since the watcher last ran, by class
    lost: dict


class Membership(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.app = App()
        self.stamp = 0
        self.saved = None
        self.held = []  # entities, each with a component that must stay its own
        self.seen = None
        self.world = self.app.world
        self.model = Model({}, {}, 0, {cls: set() for cls in CLASSES}, {cls: set() for cls in CLASSES})
        self.queued = []
        self.app.add_system(lambda world, dt: [self.queued.pop()() for _ in self.queued.copy()])
        self.app.add_system(self.watch, when=lambda world: world.tick % 3 != 1)

    def watch(self, world, dt):
        self.seen = {cls: (world.added(cls), world.removed(cls)) for cls in CLASSES}

    def some(self, stride):
        start, step, most = stride
        return list(self.model.values)[start::step][:most]

    def one(self, pick):
        return list(self.model.values)[pick % len(self.model.values)]

    def fresh(self, count=1):
        self.stamp += count
        return np.arange(self.stamp - count, self.stamp)

    def gain(self, entity, cls, value):
        if cls not in self.model.values[entity]:
            self.model.gained[cls].add(entity)
        self.model.values[entity][cls] = int(value)

    def lose(self, entity, cls):
        if self.model.values[entity].pop(cls, None) is not None:
            self.model.lost[cls].add(entity)

    def born(self, entities, parent=None):
        assert entities == list(range(self.model.last + 1, self.model.last + 1 + len(entities)))
        self.model.last += len(entities)
        for entity in entities:
            self.model.values[entity] = {}
            self.model.parents[entity] = parent

    def die(self, entities):
        doomed = set(entities)
        for entity in list(self.model.values):  # a parent is older than its children
            if entity in doomed or self.model.parents[entity] in doomed:
                doomed.add(entity)
                for cls in CLASSES:
                    self.lose(entity, cls)
                del self.model.values[entity]

    @rule(types=sets, through_esper=st.booleans(), under=st.none() | picks)
    def spawn(self, types, through_esper, under):
        parent = self.one(under) if under is not None and self.model.values and not through_esper else None
        made = [cls(int(self.fresh()[0])) for cls in types]
        entity = esper.create_entity(*made) if through_esper else self.world.spawn(*made, parent=parent)
        self.born([entity], parent)
        for component in made:
            self.gain(entity, type(component), component.value)
        self.held = [*self.held[-5:], *((entity, component) for component in made)]

    @rule(types=sets, count=st.sampled_from([0, 3, 40, 1300]), under=st.none() | picks)
    def spawn_many(self, types, count, under):
        parent = self.one(under) if under is not None and self.model.values else None
        values = self.fresh(count)
        made = [P(7) if cls is P else cls.many(value=values) for cls in types]
        entities = self.world.spawn_many(count, *made, parent=parent)
        self.born(entities, parent)
        for cls in types:
            for entity, value in zip(entities, values, strict=True):
                self.gain(entity, cls, 7 if cls is P else value)

    @precondition(lambda self: self.model.values)
    @rule(pick=picks, cls=classes, through_esper=st.booleans(), adding=st.booleans())
    def add_or_remove(self, pick, cls, through_esper, adding):
        entity = self.one(pick)
        self.held = [(holder, component) for holder, component in self.held if holder != entity]
        if adding:
            value = int(self.fresh()[0])
            add = esper.add_component if through_esper else self.world.add
            add(entity, cls(value))
            self.gain(entity, cls, value)
        elif cls in self.model.values[entity]:
            removed = (esper.remove_component if through_esper else self.world.remove)(entity, cls)
            assert removed.value == self.model.values[entity][cls]
            self.lose(entity, cls)

    @rule(stride=strides, cls=classes, manner=st.sampled_from(["each", "default", "remove"]))
    def add_or_remove_many(self, stride, cls, manner):
        entities = self.some(stride)[::-1]
        self.held = []
        values = self.fresh(len(entities)) if manner == "each" and cls is not P else [-1] * len(entities)
        if manner == "remove":
            self.world.remove_many(entities, cls)
        else:
            self.world.add_many(
                np.array(entities, int), cls() if manner == "default" or cls is P else cls.many(value=values)
            )
        for entity, value in zip(entities, values, strict=True):
            if manner == "remove":
                self.lose(entity, cls)
            else:
                self.gain(entity, cls, value)

    @rule(stride=strides, manner=st.sampled_from(["singly", "many", "esper", "in a system", "esper later"]))
    def despawn(self, stride, manner):
        entities = self.some(stride)[: None if manner in ("many", "in a system") else 30]
        self.die(entities)
        if manner == "many":
            self.world.despawn_many(entities + entities[:2])
        elif manner == "in a system":
            self.queued.append(lambda: self.world.despawn_many(entities))
        elif manner == "singly":
            for entity in entities:
                self.world.despawn(entity)
        else:
            for entity in filter(self.world.exists, entities):
                esper.delete_entity(entity, immediate=manner == "esper")
        if manner in ("in a system", "esper later"):
            self.step()

    @rule(cls=st.sampled_from([A, B]), without=st.sampled_from([(), (P,)]))
    def edit_columns(self, cls, without):
        with self.world.columns(cls, without=without) as (columns,):
            columns.value += 1_000_000
        for components in self.model.values.values():
            if cls in components and not components.keys() & set(without):
                components[cls] += 1_000_000

    @rule()
    def step(self):
        runs = self.app.tick % 3 != 1
        model = self.model
        self.seen = None
        self.app.step()
        if runs:
            having = {
                cls: {entity for entity, components in model.values.items() if cls in components}
                for cls in CLASSES
            }
            assert self.seen == {
                c: (sorted(model.gained[c] & having[c]), sorted(model.lost[c])) for c in CLASSES
            }
            model.gained = {cls: set() for cls in CLASSES}
            model.lost = {cls: set() for cls in CLASSES}
        else:
            assert self.seen is None

    @rule(on_disk=st.booleans())
    def snapshot(self, on_disk):
        self.saved = (
            self.app.save_game("m.save") if on_disk else self.app.snapshot(),
            copy.deepcopy(self.model),
        )

    @precondition(lambda self: self.saved)
    @rule()
    def restore(self):
        snapshot, model = self.saved
        if snapshot:
            self.app.restore(snapshot)
        else:
            self.app.load_game("m.save")
        self.model = copy.deepcopy(model)
        self.held = []

    @invariant()
    def agrees(self):
        world = self.world
        values = self.model.values
        assert world.entities() == list(esper.get_entities()) == list(values)
        for wanted, having, without in FILTERS:
            needs = {*wanted, *having}
            bars = set(without)
            chosen = [
                entity
                for entity, components in values.items()
                if needs <= components.keys() and not bars & components.keys()
            ]
            found = world.query(*wanted, having=having, without=without)
            assert [(entity, components[0].value) for entity, components in found] == [
                (entity, values[entity][wanted[0]]) for entity in chosen
            ]
            assert world.count(*wanted, having=having, without=without) == len(chosen)
            if wanted[0] is not P:
                with world.columns(wanted[0], having=wanted[1:] + having, without=without) as (columns,):
                    assert columns.entities.tolist() == chosen
                    assert columns.value.tolist() == [values[entity][wanted[0]] for entity in chosen]
        assert [(entity, b.value) for entity, b in esper.get_component(B)] == [
            (entity, components[B]) for entity, components in values.items() if B in components
        ]
        for entity in [*list(values)[:3], *list(values)[-3:]]:
            components = {
                type(c): c.value for c in esper.components_for_entity(entity) if type(c) is not Transform
            }
            assert (components, world.parent_of(entity)) == (values[entity], self.model.parents[entity])
            assert world.children_of(entity) == [
                child for child in values if self.model.parents[child] == entity
            ]
        for entity, component in self.held:
            assert entity not in values or world.get(entity, type(component)) is component


TestMembership = Membership.TestCase
TestMembership.settings = settings(max_examples=60, stateful_step_count=30)
