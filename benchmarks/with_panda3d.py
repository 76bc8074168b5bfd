"""The workloads in Panda3D: ordinary scene nodes, no transform cache, setPos in a loop."""

import math
from collections import deque

import forest as scenes
import numpy as np
from panda3d import core

TURNING = False
"""Its bodies only circle, which spares it a call for each."""
SETTINGS = """
transform-cache false
coordinate-system y-up-right
load-display p3headlessgl
aux-display pandagl
window-type offscreen
win-size 1280 720
framebuffer-multisample false
sync-video false
gl-finish false
audio-library-name null
notify-level fatal
"""


def cube():
    model = core.NodePath("cube")
    card = core.CardMaker("face")
    card.setFrame(-0.5, 0.5, -0.5, 0.5)
    card.setHasUvs(False)
    for heading, pitch in ((0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, -90)):
        face = model.attachNewNode(card.generate())
        face.setHpr(heading, pitch, 0)
        face.setZ(face, 0.5)
    model.flattenStrong()
    return model.find("**/+GeomNode")


class Side:
    """One workload, set up. `iterate` does one round of it, and `positions` shows what that did."""

    def __init__(self, workload, count):
        workload = workload.partition(", ")[0]  # it has no bulk calls, and its world is always fresh
        core.loadPrcFileData("", SETTINGS)
        self.root = core.NodePath("root")
        self.cube = cube()
        self.time = 0.0
        self.drawn = workload in ("frame", "static")
        if workload in ("orbits", "frame", "static"):
            self.plant(scenes.forest(count), moving=workload != "static")
            self.iterate = self.orbit
            return
        positions, velocities = scenes.scatter(count).tolist()
        self.places = deque(positions)
        self.velocities = [core.Vec3(*v) for v in velocities]
        self.nodes = deque(self.spawn(self.root, place, workload == "churn") for place in positions)
        self.iterate = self.churn if workload == "churn" else self.script

    def spawn(self, parent, place, drawn):
        node = self.cube.copyTo(parent) if drawn else parent.attachNewNode("n")
        node.setPos(*place)
        return node

    def plant(self, forest, moving):
        if self.drawn:
            self.open(forest.height)
        self.nodes = []
        self.orbits = []
        for parent, (x, y, z), speed in zip(
            forest.parents.tolist(), forest.offsets.tolist(), forest.speeds.tolist(), strict=True
        ):
            self.nodes.append(
                self.spawn(self.nodes[parent] if parent >= 0 else self.root, (x, y, z), self.drawn)
            )
            if moving and speed:
                self.orbits.append((self.nodes[-1], math.hypot(x, z), math.atan2(z, x), speed))

    def open(self, height):
        from direct.showbase.ShowBase import ShowBase

        self.base = ShowBase()
        self.root = self.base.render
        self.base.setBackgroundColor(0, 0, 0)
        self.base.camera.setPosHpr(0, height, 0, 0, -90, 0)
        self.base.camLens.setMinFov(scenes.FOV)
        self.base.camLens.setNearFar(1, 2 * height)
        sun = self.root.attachNewNode(core.DirectionalLight("sun"))
        sun.setHpr(30, -50, 0)
        self.root.setLight(sun)

    def orbit(self):
        self.time += scenes.DT
        time, sin, cos = self.time, math.sin, math.cos  # locals are quicker in the loop
        for node, radius, start, speed in self.orbits:
            angle = start - speed * time
            node.setPos(radius * cos(angle), 0, radius * sin(angle))
        self.finish()

    def churn(self):
        for _ in range(scenes.CHURN):
            self.nodes.popleft().removeNode()
            self.nodes.append(self.spawn(self.root, self.places[0], True))
            self.places.rotate(-1)
        self.finish()

    def script(self):
        dt = scenes.DT
        for node, velocity in zip(self.nodes, self.velocities, strict=True):
            node.setPos(node.getPos() + velocity * dt)
        self.finish()

    def finish(self):
        if self.drawn:
            self.base.graphicsEngine.renderFrame()
            self.picture = self.base.win.getScreenshot()
        else:
            for node in self.nodes:
                node.getNetTransform().getMat()

    def positions(self):
        return np.array([tuple(node.getNetTransform().getPos()) for node in self.nodes])

    def pixels(self):
        return np.frombuffer(self.picture.getRamImageAs("RGB"), np.uint8).reshape(*scenes.SIZE[::-1], 3)[::-1]
