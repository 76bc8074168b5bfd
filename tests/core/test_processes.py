"""Threads, forks, Ctrl-C, memory, and an engine with no sources."""

import compileall
import gc
import itertools
import shutil
import signal
import sys
import threading
import weakref
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from types import SimpleNamespace

import esper
import numpy as np
import pytest
from PIL import Image

import busy
import engine
from engine import App, Emitter, Input, Mesh, Orbit, Texture, Transform, World, load_model
from support import HAS_SHORT_SWEEPS, python, write


@dataclass
class Bag:
    items: list = field(default_factory=list)


def test_apps_on_two_threads_end_as_they_would_alone():
    def play(seed, results):
        app = busy.build(seed)
        app.step(40)
        results[seed] = app.checksum(), app.screenshot((48, 27)).tobytes()

    alone = {}
    for seed in (1, 2):
        play(seed, alone)

    together = {}
    threads = [threading.Thread(target=play, args=(seed, together)) for seed in (1, 2)]
    usual_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(usual_interval)
    assert together == alone


@pytest.mark.posix
def test_a_forked_child_ticks_and_is_told_what_it_cannot_do():
    printed = python("""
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
    assert printed.split() == ["worked", "True", "True"]


CHANGES = {
    "spawn": lambda app, ids, _: app.world.spawn(Mesh(), Bag(), parent=ids[0], name="new"),
    "spawn_many": lambda app, ids, _: app.world.spawn_many(3, Mesh(), Bag(), parent=ids[1]),
    "despawn": lambda app, ids, _: app.world.despawn(ids[0]),
    "despawn_many": lambda app, ids, _: app.world.despawn_many(ids[:2]),
    "add": lambda app, ids, _: app.world.add(ids[0], Orbit(), Mesh("cone"), Bag([1])),
    "remove_many": lambda app, ids, _: app.world.remove_many(ids, Orbit),
    "set_parent": lambda app, ids, _: app.world.set_parent(ids[2], ids[1]),
    "restore": lambda app, ids, snapshot: app.restore(snapshot),
}


def interrupted(change, moment):
    """An app that got Ctrl-C at a change's call number `moment`. None if the change makes fewer calls."""
    app = App()
    ids = list(app.world.spawn_many(2, Mesh(), Bag()))
    snapshot = app.snapshot()
    ids += app.world.spawn_many(2, Mesh(), Bag(), Orbit(), parent=ids[:2])
    app.world.query(Mesh, Bag)
    calls = itertools.count()

    def on_call(*_):
        if next(calls) == moment:
            signal.raise_signal(signal.SIGINT)

    gc.collect(0)  # so that no finalizer takes the interrupt
    sys.settrace(on_call)
    try:
        change(app, ids, snapshot)
    except KeyboardInterrupt:  # `suppress` would make calls of its own, and be interrupted
        pass
    finally:
        sys.settrace(None)
    return app if next(calls) > moment else None


def assert_whole(world):
    """Its columns, its queries and its hierarchy agree, and it can still spawn."""
    entities = world.entities()
    with world.columns(Transform, Mesh) as (transforms, _):
        assert transforms.entities.tolist() == entities
        assert [entity for entity, _ in world.query(Mesh, Bag)] == entities
    upward = {(world.parent_of(child), child) for child in entities if world.parent_of(child)}
    downward = {(parent, child) for parent in entities for child in world.children_of(parent)}
    assert upward == downward
    assert world.spawn() not in transforms.entities
    assert len(world) == len(transforms) + 1


@pytest.fixture
def ctrl_c_raises():
    """A shell's `&` makes its jobs ignore Ctrl-C."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize("name", CHANGES)
def test_ctrl_c_at_any_call_leaves_a_whole_world_that_plays_on(name, ctrl_c_raises):
    """It tries each of the first calls, and then ever fewer of the later ones."""
    first_calls = 10 if HAS_SHORT_SWEEPS else 60
    interrupted(CHANGES[name], -1).step()  # so that nothing is left to import or load
    moment = 0
    while app := interrupted(CHANGES[name], moment):
        assert_whole(app.world)
        app.step()
        moment += 1 + moment // first_calls
    assert moment > 5


def test_a_plain_component_is_copied_deeply_for_a_second_entity(world):
    bag = Bag([[]])
    first = world.spawn(bag)
    second = world.spawn(bag)
    assert world.get(first, Bag) is bag
    assert world.get(second, Bag).items[0] is not bag.items[0]


def test_a_copied_component_still_refers_to_the_world_and_its_components(world):
    pose = Transform()
    bag = Bag([pose, world])
    world.spawn(bag, pose)
    copied = world.get(world.spawn(bag), Bag)
    assert copied.items[0] is pose
    assert copied.items[1] is world


def test_a_copied_component_shares_what_cannot_be_copied(world):
    lock = threading.Lock()
    first = world.spawn(Bag())
    second = world.spawn(Bag())
    bag = Bag([lock])
    world.add(first, bag)
    world.add(second, bag)
    assert world.get(second, Bag) is not bag
    assert world.get(second, Bag).items[0] is lock


def test_namesakes_each_count_in_the_checksum(app, world):
    twins = [make_dataclass("Twin", [("value", int, 0)])() for _ in range(4)]
    world.spawn(*twins[:2])
    checksums = {app.checksum()}
    for resource in twins[2:]:
        world.add_resource(resource)
    for number, twin in enumerate(twins, 1):
        twin.value = number
        checksums.add(app.checksum())
    assert len(checksums) == 5


@pytest.fixture(scope="module")
def dropped():
    """What is left of a large app that a component and an esper processor referred to."""

    class Keeper(esper.Processor):
        def process(self, dt): ...

    gc.unfreeze()  # conftest.py has frozen the modules, which would hide any freezing by the engine
    gc.collect()
    frozen_by_python = gc.get_freeze_count()  # 3.12 keeps its immortal objects there
    app = App()
    app.world.spawn_many(25_000, Transform())
    app.world.spawn(Bag([app]))
    keeper = Keeper()
    keeper.app = app
    esper.add_processor(keeper)
    app.step()
    reference = weakref.ref(app.world)
    esper_name = esper.current_world
    del app, keeper
    gc.collect()
    left = SimpleNamespace(
        world=reference(),
        frozen_objects=gc.get_freeze_count() - frozen_by_python,
        is_known_to_esper=esper_name in esper.list_worlds(),
        does_esper_work=esper.entity_exists(esper.create_entity()),
        entities_in_next_world=len(World()),
    )
    gc.freeze()
    return left


def test_a_dropped_app_is_freed_whatever_refers_to_it_from_inside(dropped):
    assert dropped.world is None
    assert dropped.frozen_objects == 0


def test_esper_forgets_a_dropped_app_but_goes_on_working(dropped):
    assert not dropped.is_known_to_esper
    assert dropped.does_esper_work
    assert dropped.entities_in_next_world == 0


def test_the_assets_of_a_level_stay_only_while_some_app_has_it(app):
    def load_level(player, number):
        """Returns a weak reference to its model."""
        Image.new("RGB", (2048, 2048), (number, 0, 0)).save(f"{number}.png", compress_level=1)
        write(f"{number}.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
        fields = f'model = "{number}.obj", material = {{ texture = "{number}.png" }}'
        player.load_scene(write(f"{number}.toml", f"[entities.wall]\nMesh = {{ {fields} }}"), replace=True)
        model = weakref.ref(load_model(f"{number}.obj"))
        app.step()
        return model

    other = App()
    in_other_app = load_level(other, 0)
    models = [load_level(app, number) for number in range(1, 12)]
    gc.collect()
    assert in_other_app() is not None
    assert models[0]() is None
    assert models[1]() is None
    assert models[-1]() is not None


def test_the_textures_of_dead_particles_go_though_they_were_drawn(app, world):
    references = []
    for shade in range(80):
        texture = Texture(np.full((2, 2, 3), shade))
        references.append(weakref.ref(texture))
        world.spawn(Emitter(burst=1, lifetime=0.03, variation=0, texture=texture, once=True))
        app.step()
        app.screenshot((16, 16))
    gc.collect()
    assert sum(reference() is not None for reference in references) < 40


@pytest.mark.parametrize("frames", [15, 60, 240])
def test_a_frame_system_gets_each_press_release_and_motion_once(app, frames):
    keys = app.input
    log = []

    def note(world, dt):
        log.append((keys.pressed("x"), keys.released("x"), keys.wheel, *keys.mouse_motion))

    app.add_system(note, "frame")
    for frame in range(frames):
        if frame % (frames // 3) == 0:
            keys.press("x")
            keys.release("x")
            keys.move_mouse(2, 3, wheel=1)
        app.advance(1 / frames)
    assert np.sum(log, axis=0).tolist() == [3, 3, 3, 6, 9]
    assert app.world.resource(Input) is keys


def test_the_engine_runs_from_bytecode_alone():
    shutil.copytree(Path(engine.__file__).parent, "engine", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir("engine", legacy=True, quiet=1)
    for source in list(Path("engine").rglob("*.py")):
        source.unlink()
    assert python("import engine; engine.App().step(); print(engine.__file__)").endswith(".pyc\n")
