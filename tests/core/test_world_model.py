"""Random calls against a model made of dicts and plain matrix products."""

import esper
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from engine import App, EngineError, Mesh, Orbit, Transform
from support import close, turn_y

picks = st.integers(0, 50)


class WorldAgainstModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.app = App()
        self.world = self.app.world
        self.local = {}  # the local matrix of each living entity
        self.parent = {}
        self.extras = {}  # the classes that each has besides Transform
        self.ever = []  # every entity, dead or alive

    def pick(self, number):
        return self.ever[number % len(self.ever)] if self.ever else 99

    def ancestors(self, entity):
        return [] if entity is None else [entity, *self.ancestors(self.parent[entity])]

    @rule(
        x=st.integers(-3, 3),
        yaw=st.integers(0, 5),
        scale=st.sampled_from([1, 2, -1]),
        under=st.none() | picks,
        through_esper=st.booleans(),
    )
    def spawn(self, x, yaw, scale, under, through_esper):
        parent = self.pick(under) if under is not None and self.pick(under) in self.local else None
        pose = Transform((x, 1, 0), {"yaw": yaw}, scale)
        entity = (
            esper.create_entity(pose)
            if through_esper and parent is None
            else self.world.spawn(pose, parent=parent)
        )
        assert entity not in self.ever
        self.ever.append(entity)
        self.parent[entity] = parent
        self.extras[entity] = set()
        self.local[entity] = np.eye(4)
        self.local[entity][:3, :3] = scale * turn_y(yaw)
        self.local[entity][3, :3] = (x, 1, 0)

    @rule(number=picks, through_esper=st.booleans())
    def despawn(self, number, through_esper):
        entity = self.pick(number)
        if through_esper and entity in self.local:
            esper.delete_entity(entity, immediate=True)
        else:
            self.world.despawn(entity)
        for gone in [e for e in self.local if entity in self.ancestors(e)]:
            del self.local[gone]

    @rule(a=picks, b=st.none() | picks)
    def reparent(self, a, b):
        child = self.pick(a)
        parent = None if b is None else self.pick(b)
        if child in self.local and (
            parent is None or (parent in self.local and child not in self.ancestors(parent))
        ):
            self.world.set_parent(child, parent)
            self.parent[child] = parent
        else:
            with pytest.raises(EngineError):
                self.world.set_parent(child, parent)

    @rule(number=picks, cls=st.sampled_from([Mesh, Orbit]))
    def add_or_remove(self, number, cls):
        if (entity := self.pick(number)) in self.local:
            if cls in self.extras[entity]:
                self.world.remove(entity, cls)
            else:
                self.world.add(entity, cls())
            self.extras[entity] ^= {cls}

    @rule(number=picks)
    def nudge(self, number):
        if (entity := self.pick(number)) in self.local:
            self.world.get(entity, Transform).position[2] += 1
            self.local[entity][3, 2] += 1

    @rule(ticks=st.integers(1, 3))
    def step(self, ticks):
        self.app.step(ticks)
        for entity, matrix in self.local.items():
            if Orbit in self.extras[entity]:
                matrix[:, :3] = matrix[:, :3] @ turn_y(ticks / 60)

    @invariant()
    def agrees(self):
        alive = list(self.local)
        assert self.world.entities() == alive
        for cls in (Mesh, Orbit):
            assert [e for e, _ in self.world.query(cls)] == [e for e in alive if cls in self.extras[e]]
        for entity, stored in zip(alive, self.world.world_matrices(alive), strict=True):
            expected = np.linalg.multi_dot([np.eye(4), *(self.local[e] for e in self.ancestors(entity))])
            close(stored, expected)
            close(self.world.world_matrix(entity), expected)
            assert self.world.children_of(entity) == [e for e in alive if self.parent[e] == entity]


TestWorld = WorldAgainstModel.TestCase
TestWorld.settings = settings(max_examples=80, stateful_step_count=40)
