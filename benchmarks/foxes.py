"""1,000 of the glTF sample Fox, running in different phases. It is not ours, so it is read from outside."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
from timing import timed

FOX = Path(os.environ.get("FOX", Path(__file__).parents[2] / "shared/models/gltf/Fox.gltf"))
COUNT = 1000
SCALE = 0.012
SECONDS = 1.158
SIZE = (1280, 720)
EYE = (0, 34, 52)
FEET = ("b_LeftFoot02_018", "b_RightFoot02_022", "b_LeftHand_011", "b_RightHand_08")
PLACES = [(i % 40 * 1.3 - 26, 0, i // 40 * 2.0 - 20) for i in range(COUNT)]
PHASES = np.random.default_rng(0).uniform(0, SECONDS, COUNT)


def ecliptic(drawn, hills=False, feet=False):
    from engine import (
        Animator,
        App,
        Camera,
        DirectionalLight,
        FeetOnGround,
        Mesh,
        Quality,
        Scenery,
        Terrain,
        Transform,
        load_model,
    )
    from engine.ecs.tables import members
    from engine.features.animation.deformer import animated_pose

    app = App(background="black", quality=Quality(samples=1, shadow_cascades=0, bloom=False, anisotropy=1))
    world = app.world
    model = load_model(FOX)
    places = np.array(PLACES)
    if hills:
        z, x = np.mgrid[:81, :81]
        world.spawn(Terrain(1.5 * np.sin(x / 5) * np.cos(z / 5)))
        places[:, 1] = world.resource(Scenery).height(places)
    components = [
        Transform.many(position=places, scale=SCALE),
        Mesh(FOX),
        Animator.many(clip="Run", time=PHASES),
    ]
    if feet:
        components.append(FeetOnGround(FEET))
    world.spawn_many(COUNT, *components)
    world.get(world.spawn(Transform(EYE), Camera()), Transform).look_at((0, 0, 0))
    world.spawn(Transform(rotation={"yaw": 0.5, "pitch": -0.9}), DirectionalLight())

    def iterate():
        app.advance(1 / 60)
        if drawn:
            return app.screenshot(SIZE)
        rows = members(world, Animator).rows
        return animated_pose(world, rows, model, 0.5).joint_matrices  # as the renderer poses them

    return iterate, lambda: app.stats.draw_calls


def panda3d(drawn):
    import gltf
    from panda3d import core
    from with_panda3d import SETTINGS

    skinning = "hardware-animated-vertices true\nbasic-shaders-only false"
    core.loadPrcFileData("", SETTINGS.replace("y-up-right", "z-up-right") + skinning)
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase

    base = ShowBase()
    base.setBackgroundColor(0, 0, 0)
    base.camera.setPos(EYE[0], -EYE[2], EYE[1])
    base.camera.lookAt(0, 0, 0)
    base.camLens.setMinFov(45)
    document = json.loads(FOX.read_text())
    actors = []
    # Its loader takes no stride on keys, where Fox has no gaps anyway.
    for view in document["bufferViews"][3:]:
        view.pop("byteStride", None)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(FOX.parent, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        Path(folder, FOX.name).write_text(json.dumps(document))
        first = Actor(core.NodePath(gltf.load_model(str(Path(folder, FOX.name)))))
    shader = core.ShaderAttrib.make(core.Shader.make(core.Shader.SL_GLSL, SKINNING, SHADING))
    base.render.setAttrib(shader.setFlag(core.ShaderAttrib.F_hardware_skinning, True))
    clock = core.ClockObject.getGlobalClock()
    clock.setMode(clock.MNonRealTime)
    clock.setDt(1 / 60)
    for (x, _, z), phase in zip(PLACES, PHASES, strict=True):
        actor = Actor(other=first)
        actors.append(actor)
        actor.reparentTo(base.render)
        actor.setPosHprScale((x, -z, 0), (0, 0, 0), (SCALE,) * 3)
        actor.setBlend(frameBlend=True)
        actor.pose("Run", phase * actor.getFrameRate("Run"))
        actor.loop("Run", restart=False)
    bundles = [actor.getPartBundle("modelRoot") for actor in actors]

    def iterate():
        if drawn:
            base.graphicsEngine.renderFrame()
            return np.frombuffer(base.win.getScreenshot().getRamImageAs("RGB"), np.uint8).reshape(
                -1, SIZE[0], 3
            )
        clock.tick()
        assert sum(bundle.update() for bundle in bundles) > COUNT / 2  # the clip holds still for a moment
        return clock.getFrameCount()

    return iterate, lambda: len(actors)


SKINNING = """#version 330
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[24];
in vec4 p3d_Vertex, transform_weight;
in vec3 p3d_Normal;
in vec2 p3d_MultiTexCoord0;
in uvec4 transform_index;
out vec2 uv;
out vec3 normal;
void main() {
    mat4 m = mat4(0);
    for (int k = 0; k < 4; k++) m += p3d_TransformTable[transform_index[k]] * transform_weight[k];
    gl_Position = p3d_ModelViewProjectionMatrix * (m * p3d_Vertex);
    uv = p3d_MultiTexCoord0;
    normal = mat3(m) * p3d_Normal;
}"""
SHADING = """#version 330
uniform sampler2D p3d_Texture0;
in vec2 uv;
in vec3 normal;
out vec4 color;
void main() { color = texture(p3d_Texture0, uv) * (0.3 + 0.7 * max(normalize(normal).z, 0.0)); }"""


def foxes(side, case):
    """A case is "pose" or "frame", alone or followed by "on hills" or "with feet", which is on hills too."""
    what, _, where = case.partition(" ")
    options = {"hills": True, "feet": where == "with feet"} if where else {}
    iterate, draw_calls = globals()[side](what == "frame", **options)
    result = {"ms": float(np.median(timed(iterate)))}
    assert not np.array_equal(np.copy(iterate()), iterate()), "they stand still"
    if case == "frame":
        result |= {"coverage": float((iterate().max(axis=2) > 0).mean()), "draws": draw_calls()}
    return result
