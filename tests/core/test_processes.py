"""Threads, forks, Ctrl-C, memory, and the kernel cache."""

import compileall
import gc
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from textwrap import dedent

import esper
import numpy as np
import pytest
from PIL import Image

import busy
import engine
from engine import App, Emitter, Input, Mesh, Orbit, Texture, Transform, World, load_model
from support import write


@dataclass
class Bag:
    items: list = field(default_factory=list)


def python(code, **options):
    done = subprocess.run(
        [sys.executable, "-c", dedent(code)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_apps_on_two_threads_end_as_they_would_alone():
    def play(seed, results):
        app = busy.build(seed)
        app.step(40)
        results[seed] = app.checksum(), app.screenshot((48, 27)).tobytes()

    alone, together, interval = {}, {}, sys.getswitchinterval()
    threads = [threading.Thread(target=play, args=(seed, together)) for seed in (1, 2)]
    for seed in (1, 2):
        play(seed, alone)
    sys.setswitchinterval(1e-5)
    try:
        for act in (threading.Thread.start, threading.Thread.join):
            for thread in threads:
                act(thread)
    finally:
        sys.setswitchinterval(interval)
    assert together == alone


@pytest.mark.posix
def test_a_forked_child_ticks_and_is_told_what_it_cannot_do():
    said = python("""
    import os, signal
    from engine import *
    crowd, bodies = App(), App()
    crowd.world.spawn_many(50_000, Orbit())
    bodies.world.spawn(Collider(), RigidBody())
    work = crowd.step, bodies.step, lambda: bodies.screenshot((8, 8))
    for each in work:
        each()
    if not os.fork():
        signal.alarm(60)
        for each in work:
            try:
                each()
                print("worked", flush=True)
            except EngineError as error:
                print('"spawn"' in str(error), flush=True)
        os._exit(0)
    os.wait()
    """)
    assert said.split() == ["worked", "True", "True"]


ACTS = {
    "spawn": lambda app, ids: app.world.spawn(Mesh(), Bag(), parent=ids[0], name="new"),
    "spawn_many": lambda app, ids: app.world.spawn_many(3, Mesh(), Bag(), parent=ids[1]),
    "despawn": lambda app, ids: app.world.despawn(ids[0]),
    "despawn_many": lambda app, ids: app.world.despawn_many(ids[:2]),
    "add": lambda app, ids: app.world.add(ids[0], Orbit(), Mesh("cone"), Bag([1])),
    "remove_many": lambda app, ids: app.world.remove_many(ids, Orbit),
    "set_parent": lambda app, ids: app.world.set_parent(ids[2], ids[1]),
    "restore": lambda app, ids: app.restore(ids.saved),
}


@pytest.mark.parametrize("act", ACTS)
def test_ctrl_c_at_any_call_leaves_a_whole_world_that_plays_on(act):
    class Ids(list):
        saved = None

    def interrupted(moment):
        app, calls = App(), iter(range(10**9))
        ids = Ids(app.world.spawn_many(2, Mesh(), Bag()))
        ids.saved = app.snapshot()
        ids += app.world.spawn_many(2, Mesh(), Bag(), Orbit(), parent=ids[:2])
        app.world.query(Mesh, Bag)
        gc.collect(0)
        sys.settrace(lambda *_: signal.raise_signal(signal.SIGINT) if next(calls) == moment else None)
        try:
            ACTS[act](app, ids)
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        return app if next(calls) > moment else None

    interrupted(-1).step()
    handler, moment = signal.signal(signal.SIGINT, signal.default_int_handler), 0
    try:
        while app := interrupted(moment):
            world = app.world
            with world.columns(Transform, Mesh) as (transforms, _):
                assert (
                    transforms.entities.tolist() == [e for e, _ in world.query(Mesh, Bag)] == world.entities()
                )
            links = {(world.parent_of(e), e) for e in world.entities() if world.parent_of(e)}
            assert links == {(e, child) for e in world.entities() for child in world.children_of(e)}
            assert world.spawn() not in transforms.entities and len(world) == len(transforms) + 1
            app.step()
            moment += 1 + moment // 60
    finally:
        signal.signal(signal.SIGINT, handler)
    assert moment > 5


def test_a_plain_component_is_copied_whole_for_a_second_entity(world):
    lock, pose = threading.Lock(), Transform()
    bag = Bag([[], pose, world])
    first, second = world.spawn(bag, pose), world.spawn(bag)
    copied = world.get(second, Bag).items
    assert world.get(first, Bag) is bag and copied[0] is not bag.items[0]
    assert copied[1] is pose and copied[2] is world
    world.add(first, shared := Bag([lock]))
    world.add(second, shared)
    assert world.get(second, Bag) is not shared and world.get(second, Bag).items[0] is lock


def test_namesakes_each_count_in_the_checksum(app, world):
    parts = [make_dataclass("Twin", [("value", int, 0)])() for _ in range(4)]
    world.spawn(*parts[:2])
    sums = {app.checksum()}
    for resource in parts[2:]:
        world.add_resource(resource)
    for number, part in enumerate(parts, 1):
        part.value = number
        sums.add(app.checksum())
    assert len(sums) == 5


def test_a_dropped_app_is_freed_whatever_refers_to_it_from_inside():
    class Keeper(esper.Processor):
        def process(self, dt): ...

    gc.unfreeze()
    app, keeper = App(), Keeper()
    app.world.spawn_many(25_000, Transform())
    app.world.spawn(Bag([app]))
    keeper.app = app
    esper.add_processor(keeper)
    app.step()
    dropped, name = weakref.ref(app.world), esper.current_world
    del app, keeper
    gc.collect()
    assert (dropped(), gc.get_freeze_count(), name in esper.list_worlds()) == (None, 0, False)
    assert esper.entity_exists(esper.create_entity()) and len(World()) == 0


def test_the_assets_of_a_level_stay_while_it_does_and_then_go(app, world):
    def level(number):
        Image.new("RGB", (2048, 2048), (number, 0, 0)).save(f"{number}.png", compress_level=1)
        write(f"{number}.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        fields = f'model = "{number}.obj", material = {{ texture = "{number}.png" }}'
        return write(f"{number}.toml", f"[entities.wall]\nMesh = {{ {fields} }}"), f"{number}.obj"

    other, models = App(), []
    for number in range(12):
        scene, model = level(number)
        (app if number else other).load_scene(scene, replace=True)
        models.append(weakref.ref(load_model(model)))
        app.step()
    gc.collect()
    assert [models[number]() is not None for number in (0, 1, 2, 11)] == [True, False, False, True]


def test_the_textures_of_dead_particles_go_though_they_were_drawn(app, world):
    textures = []
    for shade in range(80):
        textures.append(weakref.ref(texture := Texture(np.full((2, 2, 3), shade))))
        world.spawn(Emitter(burst=1, lifetime=0.03, variation=0, texture=texture, once=True))
        app.step()
        app.screenshot((16, 16))
    gc.collect()
    assert sum(each() is not None for each in textures) < 40


@pytest.mark.parametrize("frames", [15, 60, 240])
def test_a_frame_system_gets_each_press_release_and_motion_once(app, frames):
    keys, log = app.input, []
    app.add_system(
        lambda world, dt: log.append((keys.pressed("x"), keys.released("x"), keys.wheel, *keys.mouse_motion)),
        "frame",
    )
    for frame in range(frames):
        if frame % (frames // 3) == 0:
            keys.press("x")
            keys.release("x")
            keys.move_mouse(2, 3, wheel=1)
        app.advance(1 / frames)
    assert np.sum(log, axis=0).tolist() == [3, 3, 3, 6, 9] and app.world.resource(Input) is keys


def test_the_engine_runs_from_bytecode_alone():
    frozen = shutil.copytree(
        Path(engine.__file__).parent, "frozen/engine", ignore=shutil.ignore_patterns("__pycache__")
    )
    compileall.compile_dir(frozen, legacy=True, quiet=1)
    for source in list(Path(frozen).rglob("*.py")):
        source.unlink()
    assert (
        python("import engine; engine.App().step(); print(engine.__file__)", cwd="frozen")
        .strip()
        .endswith(".pyc")
    )
