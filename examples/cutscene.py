"""A cut-scene: a figure strikes a gong, and walks through the gate that opens. Enter skips it."""

import math
from dataclasses import dataclass

from engine import (
    Animator,
    App,
    Camera,
    Collider,
    Cutscene,
    Input,
    LookAt,
    Mesh,
    Obstacle,
    Step,
    Text,
    Transform,
    World,
    bake_navigation,
    current_cutscene,
)
from game import ASSETS


@dataclass
class Say:
    line: str


app = App()
app.input.bind("skip", "enter", "pad a")
world = app.world

world.spawn(Transform(scale=60), Mesh("plane", "#7fa868"), Collider())
for x in (-15.75, 15.75):
    world.spawn(Transform((x, 2, -5), scale=(28.5, 4, 1)), Mesh("cube", "tan"), Collider())
gate = world.spawn(Transform((0, 1.5, -5), scale=(3, 3, 0.3)), Mesh("cube", "saddlebrown"), Obstacle())
world.spawn(Transform((3, 0.5, -2), scale=(0.15, 1, 0.15)), Mesh("cylinder", "dimgray"))
gong = world.spawn(Transform((3, 1.35, -2), scale=(0.9, 0.9, 0.15)), Mesh("sphere", "gold"))
bake_navigation(world)

hero = world.spawn(Transform((0, 0, 3)), Mesh(ASSETS / "figure.glb"), Animator("Idle"), name="hero")
wide = world.spawn(Transform((-2, 3, 9)), Camera(), LookAt(point=(0.5, 1.2, -2)))
close = world.spawn(Transform((7, 1.8, 2)), Camera(), LookAt(point=(1.5, 1.4, -2.5)))
caption = world.spawn(Text("", anchor="bottom"))

ring = [
    Step(wait=0.45),
    Step(sound=ASSETS / "siege/horn.wav", on=gong),
    Step(tween={Transform: {"yaw": 2 * math.tau}}, on=gong, seconds=1.5, ease="out"),
]
steps = [
    Step(send=Say("The gate is shut.")),
    Step(play="Walk", on=hero),
    Step(together=[Step(camera=close, seconds=3), Step(walk=hero, to=(3, 0, -1), face=gong, speed=1.5)]),
    Step(together=[[Step(play="Strike", on=hero, once=True), Step(play="Idle", on=hero)], ring]),
    Step(send=Say("Someone has heard.")),
    Step(tween={Transform: {"position": (0, -1.6, -5)}}, on=gate, seconds=2, ease="in_out"),
    Step(play="Walk", on=hero),
    Step(together=[Step(camera=wide, seconds=2), Step(walk=hero, to=(0, 0, -7), speed=1.5)]),
    Step(play="Idle", on=hero),
    Step(send=Say("The end.")),
]
world.spawn(Cutscene(steps))


@app.system
def direct(world: World, dt: float) -> None:
    for said in world.events(Say):
        world.get(caption, Text).text = said.line
    cutscene = current_cutscene(world)
    if cutscene and world.resource(Input).pressed("skip"):
        cutscene.skip()


app.run()
