"""A small stage for cut-scenes, and the events that they send."""

from dataclasses import dataclass

from engine import (
    Agent,
    Animator,
    App,
    Camera,
    Collider,
    CutsceneEnded,
    Entity,
    Mesh,
    Transform,
    bake_navigation,
    current_cutscene,
)
from game import ASSETS

LONGEST_TICKS = 3000


@dataclass
class Line:
    text: str = ""
    speaker: Entity | None = None


@dataclass
class Answer:
    number: int = 0


class Theatre:
    """A floor with a wall from (0, -2) to (0, 2), two actors, a prop and two cameras."""

    def __init__(self):
        self.app = App()
        self.world = world = self.app.world
        self.heard = []
        self.endings = []
        world.spawn(Transform(scale=16), Mesh("plane"), Collider())
        world.spawn(Transform((0, 1, 0), scale=(0.5, 2, 4)), Mesh("cube"), Collider())
        bake_navigation(world)
        figure = Mesh(ASSETS / "figure.glb")
        self.hero = world.spawn(Transform((-3, 0, 0)), figure, Animator("Idle"), Agent(6), name="hero")
        self.extra = world.spawn(Transform((-6, 0, 6)), Mesh(figure.model), Animator("Idle"), name="extra")
        self.prop = world.spawn(Transform((0, 5, 0)), Mesh("cube"), name="prop")
        self.cameras = [world.spawn(Transform((x, 2, 9)), Camera()) for x in (0, 4)]
        self.app.add_system(self.listen)

    def listen(self, world, dt):
        self.heard += [line.text for line in world.events(Line)]
        self.endings += world.events(CutsceneEnded)

    def pose(self, entity):
        return self.world.get(entity, Transform)

    def play_to_end(self):
        """Returns how many ticks it took. One more is run, in which the last events are heard."""
        for ticks in range(LONGEST_TICKS):
            if not current_cutscene(self.world):
                self.app.step()
                return ticks
            self.app.step()
        raise AssertionError("it never ends")
