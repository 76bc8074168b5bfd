from dataclasses import dataclass
from typing import Any

import pytest

from engine import App, ColumnComponent, EngineError, Mesh, Orbit, Transform, World
from support import close, place


@dataclass
class Count:
    value: int = 0


def test_ids_are_never_reused_and_queries_are_in_id_order(app, world):
    first = [world.spawn(Count(), Transform()) for _ in range(50)]
    for entity in first[::2]:
        world.despawn(entity)
    app.step()
    later = [world.spawn(Count(), Transform()) for _ in range(50)]
    assert min(later) > max(first)
    assert [entity for entity, _ in world.query(Transform, Count)] == first[1::2] + later


def test_errors_name_the_entity_the_component_and_the_remedy(world):
    sun = world.spawn(Mesh(), name="sun")
    for call, words in [
        (lambda: world.get(sun, Orbit), r"'sun'.*no Orbit"),
        (lambda: world.find("snu"), "did you mean 'sun'"),
        (lambda: world.get("sun", Mesh), "world.find"),
        (lambda: world.spawn(Transform), r"write Transform\(\)"),
        (lambda: world.spawn(Mesh(), name="sun"), "already"),
        (lambda: world.spawn(Count(), Count()), "one Count"),
        (lambda: world.remove(sun, Transform), "remove the Mesh first"),
        (lambda: Mesh("cubbe"), "did you mean 'cube'"),
        (lambda: Mesh(color=(255, 0, 0)), "Mesh.color.*0 to 1"),
        (lambda: Transform(postion=(0, 0, 0)), "did you mean 'position'"),
    ]:
        with pytest.raises(EngineError, match=words):
            call()
    assert world.entities() == [sun]


def test_the_second_of_three_despawns_itself_and_the_third_still_updates(app, world):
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


def test_despawning_twice_in_a_tick_and_again_in_the_next_is_harmless(app, world):
    bullet, other = world.spawn(Transform()), world.spawn(Transform())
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


def test_a_component_given_twice_is_copied_and_a_removed_one_keeps_its_values(world):
    orbit = Orbit(speed=2)
    a, b = world.spawn(orbit), world.spawn(orbit)
    orbit.speed = 3
    assert (world.get(a, Orbit).speed, world.get(b, Orbit).speed) == (3, 2)
    world.add(b, world.remove(a, Orbit))
    assert not world.has(a, Orbit)
    assert world.get(b, Orbit).speed == 3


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
    one, two = World(), App().world
    a, b = one.spawn(Count(1)), two.spawn(Count(2))
    one.despawn(one.spawn(Count(9)))
    assert (one.get(a, Count).value, two.get(b, Count).value, len(one), len(two)) == (1, 2, 1, 1)


def test_resources(world):
    @dataclass
    class Needy:
        size: int

    world.resource(Count).value += 1
    assert world.resource(Count) == Count(1)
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


def test_mistakes_that_would_otherwise_pass_silently(app, world):
    class Fancy(Transform):
        pass

    def generator(world, dt):
        yield

    for call in (
        lambda: world.spawn(Fancy()),
        lambda: app.add_system(generator),
        lambda: app.add_system(lambda world: 0),
        lambda: dataclass(Fancy),
    ):
        with pytest.raises(EngineError):
            call()


def test_adding_a_component_to_its_own_entity_keeps_it_live(world):
    entity = world.spawn(pose := Transform())
    world.add(entity, pose)
    pose.position[0] = 3
    close(place(world, entity), (3, 0, 0))


@pytest.mark.parametrize("frames", [20, 240])
def test_events_come_once_to_frame_systems_and_when_a_system_leaves(app, world, frames):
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
