"""Spawning and despawning, handles, resources and events."""

from dataclasses import dataclass
from typing import Any

import pytest

from engine import App, ColumnComponent, EngineError, Mesh, Orbit, Transform, World
from support import cases, close, place


@dataclass
class Count:
    value: int = 0


@pytest.fixture
def generations(app, world):
    """The survivors of some entities, and the later ones that took the rows of the rest."""
    first = [world.spawn(Count(), Transform()) for _ in range(50)]
    for entity in first[::2]:
        world.despawn(entity)
    app.step()
    return first[1::2], [world.spawn(Count(), Transform()) for _ in range(50)]


def test_ids_are_never_reused(generations):
    survivors, later = generations
    assert min(later) > max(survivors)


def test_a_query_is_in_id_order_after_rows_are_reused(world, generations):
    survivors, later = generations
    assert [entity for entity, _ in world.query(Transform, Count)] == survivors + later


@cases(
    ("mistake", "words"),
    missing_component=(lambda world, sun: world.get(sun, Orbit), r"'sun'.*no Orbit"),
    misspelt_name=(lambda world, sun: world.find("snu"), "did you mean 'sun'"),
    name_for_entity=(lambda world, sun: world.get("sun", Mesh), "world.find"),
    class_for_component=(lambda world, sun: world.spawn(Transform), r"write Transform\(\)"),
    taken_name=(lambda world, sun: world.spawn(Mesh(), name="sun"), "already"),
    two_of_a_type=(lambda world, sun: world.spawn(Count(), Count()), "one Count"),
    needed_component=(lambda world, sun: world.remove(sun, Transform), "remove the Mesh first"),
    misspelt_shape=(lambda world, sun: Mesh("cubbe"), "did you mean 'cube'"),
    color_in_bytes=(lambda world, sun: Mesh(color=(255, 0, 0)), "Mesh.color.*0 to 1"),
    misspelt_field=(lambda world, sun: Transform(postion=(0, 0, 0)), "did you mean 'position'"),
)
def test_an_error_says_how_to_mend_the_mistake(world, mistake, words):
    sun = world.spawn(Mesh(), name="sun")
    with pytest.raises(EngineError, match=words):
        mistake(world, sun)
    assert world.entities() == [sun]


def test_a_despawn_in_a_loop_skips_no_other_entity(app, world):
    a, b, c = (world.spawn(Count()) for _ in range(3))

    @app.system
    def count(world, dt):
        for entity, (counter,) in world.query(Count):
            counter.value += 1
            if entity == b:
                world.despawn(entity)
                assert world.exists(entity)

    app.step()
    assert [(entity, counter.value) for entity, (counter,) in world.query(Count)] == [(a, 1), (c, 1)]


def test_despawning_again_is_harmless(app, world):
    bullet = world.spawn(Transform())
    other = world.spawn(Transform())
    for _ in range(2):
        app.add_system(lambda world, dt: (world.despawn(bullet), world.despawn(bullet)))
    app.step(3)
    assert world.entities() == [other]


def test_a_despawned_handle_raises_after_its_row_is_reused(app, world):
    entity = world.spawn(Transform((1, 2, 3)))
    handle = world.get(entity, Transform)
    world.despawn(entity)
    app.step()
    world.spawn(Transform((7, 7, 7)))
    for use in (
        lambda: handle.position,
        lambda: handle.forward,
        lambda: setattr(handle, "scale", 2),
        lambda: world.spawn(handle),
    ):
        with pytest.raises(EngineError, match=f"entity {entity}"):
            use()


def test_a_component_given_twice_is_copied(world):
    orbit = Orbit(speed=2)
    first = world.spawn(orbit)
    second = world.spawn(orbit)
    orbit.speed = 3
    assert (world.get(first, Orbit).speed, world.get(second, Orbit).speed) == (3, 2)


def test_a_removed_component_keeps_its_values(world):
    orbit = Orbit(speed=2)
    giver = world.spawn(orbit)
    taker = world.spawn(orbit)
    orbit.speed = 3
    world.add(taker, world.remove(giver, Orbit))
    assert not world.has(giver, Orbit)
    assert world.get(taker, Orbit).speed == 3


def test_replacing_a_transform_keeps_the_hierarchy(app, world):
    parent = world.spawn(Transform((1, 0, 0)))
    child = world.spawn(parent=parent)
    world.add(child, Transform((0, 2, 0)))
    world.add(parent, Transform((5, 0, 0)))
    app.step()
    close(place(world, child), (5, 2, 0))


def test_a_system_may_reuse_the_name_of_what_it_despawned(app, world):
    old = world.spawn(name="boss")
    app.add_system(lambda world, dt: (world.despawn(world.find("boss")), world.spawn(name="boss")))
    app.step(2)
    assert world.entities() == [world.find("boss")] == [old + 2]


def test_worlds_are_independent():
    one = World()
    two = App().world
    a = one.spawn(Count(1))
    b = two.spawn(Count(2))
    one.despawn(one.spawn(Count(9)))
    assert (one.get(a, Count).value, two.get(b, Count).value, len(one), len(two)) == (1, 2, 1, 1)


def test_a_resource_is_made_on_first_use(world):
    world.resource(Count).value += 1
    assert world.resource(Count) == Count(1)


def test_a_resource_that_needs_arguments_must_be_added(world):
    @dataclass
    class Needy:
        size: int

    with pytest.raises(EngineError, match="add_resource"):
        world.resource(Needy)
    assert world.add_resource(Needy(3)) is world.resource(Needy)


def test_each_system_sees_each_event_once(app, world):
    seen = {"before": [], "after": []}
    app.add_system(
        lambda world, dt: seen["before"].extend((world.tick, e.value) for e in world.events(Count))
    )
    app.add_system(lambda world, dt: world.tick == 1 and world.emit(Count(1)))
    app.add_system(lambda world, dt: seen["after"].extend((world.tick, e.value) for e in world.events(Count)))
    world.emit(Count(0))
    app.step(5)
    assert seen == {"before": [(0, 0), (2, 1)], "after": [(0, 0), (1, 1)]}


def test_a_refused_spawn_or_add_changes_nothing(app, world):
    class Bag(ColumnComponent):
        items: Any = ()

    entity = world.spawn()
    for call in (
        lambda: world.spawn(Bag([1])),
        lambda: world.add(entity, Count(), Orbit.many()),
        lambda: world.despawn([entity]),
        lambda: world.despawn("name"),
    ):
        with pytest.raises(EngineError):
            call()
    app.step()
    assert (world.entities(), world.components(entity)) == ([entity], [])


def test_a_subclass_of_a_built_in_component_is_refused(world):
    class Fancy(Transform):
        pass

    with pytest.raises(EngineError):
        world.spawn(Fancy())


def test_a_column_component_refuses_to_be_a_dataclass():
    class Fancy(Transform):
        pass

    with pytest.raises(EngineError):
        dataclass(Fancy)


def generator(world, dt):
    yield


@cases("system", generator=generator, no_dt=lambda world: 0)
def test_a_function_that_cannot_be_a_system_is_refused(app, system):
    with pytest.raises(EngineError):
        app.add_system(system)


def test_adding_a_component_to_its_own_entity_keeps_it_live(world):
    entity = world.spawn(pose := Transform())
    world.add(entity, pose)
    pose.position[0] = 3
    close(place(world, entity), (3, 0, 0))


@pytest.mark.parametrize("frames", [20, 240])
def test_each_event_comes_once_at_any_frame_rate_though_a_system_leaves(app, world, frames):
    seen = {"late": [], "frame": []}

    @app.system
    def once(world, dt):
        app.remove_system(once)

    app.add_system(lambda world, dt: world.emit(Count(world.tick)))
    app.add_system(lambda world, dt: seen["late"].extend(e.value for e in world.events(Count)))
    app.add_system(lambda world, dt: seen["frame"].extend(e.value for e in world.events(Count)), "frame")
    for _ in range(frames):
        app.advance(1 / frames)
    assert seen["late"] == seen["frame"] == list(range(60))
