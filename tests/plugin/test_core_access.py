"""The functions with which a plugin reaches poses, the game's classes, its state and its own files."""

from dataclasses import dataclass, field

import numpy as np
import pytest

from engine import App, Color, EngineError, File, Transform, Vec3
from engine.kernels import cached_columns, poses_by_row, row_of, table_of, teleport_count, teleports_by_row
from engine.plugin import (
    classes_in_use,
    enter_state,
    field_kinds,
    have_component,
    load_array,
    remove_resource,
    storable,
    stored_name,
)
from support import close, place, write


@dataclass
class Lamp:
    color: Color = "white"
    watts: float | None = None
    label: str = ""


@dataclass
class Flash:
    position: Vec3


@dataclass
class Outbox:
    events: list = field(default_factory=list)


@dataclass
class Profile:
    file: File


def test_writing_a_pose_by_row_moves_the_entity(world):
    parent = world.spawn(Transform((1, 0, 0)))
    child = world.spawn(parent=parent)
    poses_by_row(world).position[row_of(world, child)] = (0, 2, 0)
    close(place(world, child), (1, 2, 0))


def test_a_teleport_of_a_parent_counts_for_its_child(world):
    parent = world.spawn(Transform())
    child = world.spawn(parent=parent)
    world.teleport(parent, (5, 0, 0))
    counts = teleports_by_row(world).counts
    assert teleport_count(poses_by_row(world).parent, counts, row_of(world, child)) == 1


def test_a_jump_that_is_not_interpolated_is_drawn_where_it_lands(app, world):
    entity = world.spawn(Transform())
    app.step(2)

    def jump(world, dt):
        row = row_of(world, entity)
        poses_by_row(world).position[row] = (9, 0, 0)
        teleports_by_row(world).interpolates[row] = False

    app.add_system(jump)
    app.advance(1.5 / 60)
    close(world.drawn_matrix(entity)[3, :3], (9, 0, 0))


def test_each_field_has_a_kind_or_none():
    kinds = field_kinds(Lamp)
    assert kinds["color"].name == "color"
    assert kinds["watts"].name == "number"
    assert kinds["label"] is None


def test_a_class_is_found_by_its_stored_name(world):
    world.spawn(Lamp())
    world.add_resource(Outbox())
    for cls in (Transform, Lamp, Outbox):
        assert classes_in_use(world)[stored_name(cls)] is cls


def test_the_classes_in_use_follow_the_resources(world):
    @dataclass
    class Tide:
        height: float = 0.0

    assert "Tide" not in classes_in_use(world)
    world.add_resource(Tide())
    assert classes_in_use(world)["Tide"] is Tide
    remove_resource(world, Tide)
    assert "Tide" not in classes_in_use(world)


def test_a_cached_view_of_a_column_follows_the_table_as_it_grows(world):
    def heights(table):
        return table["position"][:, 1]

    transforms = table_of(world, Transform)
    assert transforms.cached(heights) is transforms.cached(heights)
    *_, last = world.spawn_many(3000, Transform((0, 7, 0)))
    assert transforms.cached(heights)[row_of(world, last)] == 7


def positions_and_count(world):
    return poses_by_row(world).position, table_of(world, Transform).count


def test_cached_columns_are_kept_through_edits_and_ticks(app, world):
    entity = world.spawn(Transform())
    app.step()
    kept = cached_columns(world, positions_and_count)
    world.get(entity, Transform).position = (1, 2, 3)
    app.step()
    assert cached_columns(world, positions_and_count) is kept
    close(kept[0][row_of(world, entity)], (1, 2, 3))


@pytest.mark.parametrize("spawned", [1, 3000])
def test_cached_columns_follow_spawns_at_once(world, spawned):
    cached_columns(world, positions_and_count)
    *_, last = world.spawn_many(spawned, Transform((0, 7, 0)))
    positions, count = cached_columns(world, positions_and_count)
    assert (count, positions[row_of(world, last), 1]) == (spawned, 7)


def test_cached_columns_follow_a_renumbering(app, world):
    *others, last = world.spawn_many(3000, Transform((0, 7, 0)))
    world.despawn_many(others)
    app.snapshot()
    cached_columns(world, positions_and_count)
    app.step(2)
    world.get(last, Transform).position = (0, 8, 0)
    assert cached_columns(world, positions_and_count)[0][row_of(world, last), 1] == 8


def test_cached_columns_follow_a_restore(app, world):
    world.spawn(Transform())
    snapshot = app.snapshot()
    world.spawn(Transform())
    app.step()
    cached_columns(world, positions_and_count)
    app.restore(snapshot)
    assert cached_columns(world, positions_and_count)[1] == 1


def test_cached_columns_have_the_edits_of_an_open_columns_block(app, world):
    first = world.spawn(Transform(), Lamp())
    world.spawn_many(3, Transform())
    world.spawn_many(2, Transform(), Lamp())
    app.step()
    cached_columns(world, positions_and_count)
    with world.columns(Transform, having=Lamp) as (transforms,):
        for height in (1, 2):
            transforms.position[:, 1] = height
            assert cached_columns(world, positions_and_count)[0][row_of(world, first), 1] == height


def test_which_entities_have_a_plain_component(world):
    entities = np.array([world.spawn(Lamp()), world.spawn(), world.spawn(Lamp())])
    world.despawn(entities[2])
    assert have_component(world, entities, Lamp).tolist() == [True, False, False]
    assert have_component(world, entities, Flash).tolist() == [False, False, False]


def test_a_storable_event_does_not_follow_the_entity_whose_position_it_was_given(world):
    transform = world.get(world.spawn(Transform((1, 2, 3))), Transform)
    event = storable(world, Flash(transform.position))
    transform.position = (9, 9, 9)
    close(event.position, (1, 2, 3))


def test_a_storable_event_goes_through_a_save(app, world):
    world.resource(Outbox).events.append(storable(world, Flash((1, 2, 3))))
    app.save_game("outbox.save")
    app.load_game("outbox.save")
    assert world.resource(Outbox).events == [Flash((1, 2, 3))]


def test_the_present_state_can_be_entered_afresh():
    app = App(plugins=["states"])
    entered = []
    app.on_enter("level", lambda world: entered.append(world.state))
    for _ in range(2):
        enter_state(app.world, "level")
        app.step()
    assert entered == ["level", "level"]


def decode_numbers(contents, path):
    return np.array(contents.split(), float)


def test_a_file_is_decoded_once():
    profile = Profile(write("profile.txt", "1 2 3"))
    numbers = load_array(profile.file, decode_numbers)
    assert numbers.tolist() == [1, 2, 3]
    assert load_array(profile.file, decode_numbers) is numbers


def test_a_missing_file_is_named():
    with pytest.raises(EngineError, match=r"nowhere\.txt"):
        load_array("nowhere.txt", decode_numbers)
