"""A Tiles with a Collider."""

import numpy as np
import pytest

from engine import (
    Agent,
    App,
    Character,
    Collider,
    EngineError,
    Obstacle,
    RigidBody,
    Scenery,
    TilePiece,
    Tiles,
    Transform,
    bake_navigation,
    find_path,
    nearest_walkable,
    raycast,
    sphere_cast,
)

FLOOR, WALL, DOORWAY, RAMP, PAVING = range(5)
DOWN = (0, -1, 0)


def level(kit, cells, *components):
    app = App()
    entity = app.world.spawn(Tiles(2, kit, cells), Collider(), *components)
    return app, entity, app.world.get(entity, Tiles)


def corridor(pieces=(FLOOR, PAVING)):
    """It crosses the border of two chunks, and has alcoves, so that its floor is several rectangles."""
    cells = [(x, 0, z, pieces[x % len(pieces)], 90 * (x + z)) for x in range(10, 24) for z in (0, 1)]
    return cells + [(x, 0, -1, FLOOR, 0) for x in range(10, 24, 3)]


def height_at(world, x, z):
    hit = raycast(world, (x, 10, z), DOWN)
    return hit.point[1] if hit else None


def track(app, entity, ticks):
    positions = []
    for _ in range(ticks):
        app.step()
        positions.append(app.world.get(entity, Transform).position.copy())
    return np.array(positions)


@pytest.mark.parametrize("shape", ["sphere", "box"])
@pytest.mark.parametrize(("z", "speed"), [(0.3, 5), (1.0, 10), (0.3, 25)])
def test_a_body_crosses_joins_without_a_bump(kit, shape, z, speed):
    app, _, _ = level(kit, corridor(), RigidBody("fixed", friction=0))
    body = app.world.spawn(Transform((20, 0.25, z)), Collider(shape, 0.5), RigidBody(friction=0))
    app.step(10)
    app.world.get(body, RigidBody).velocity = (speed, 0, 0)
    path = track(app, body, 1200 // speed)
    assert np.ptp(path[:, 1]) < 0.002
    assert path[-1] == pytest.approx((40, 0.25, z), abs=0.1)


def test_a_ball_rolls_over_joins_without_a_bump(kit):
    app, _, _ = level(kit, corridor())
    ball = app.world.spawn(Transform((20, 0.25, 1)), Collider("sphere", 0.5), RigidBody(angular_drag=0))
    app.step(10)
    app.world.get(ball, RigidBody).velocity = (10, 0, 0)
    app.world.get(ball, RigidBody).angular_velocity = (0, 0, -40)
    path = track(app, ball, 120)
    assert np.ptp(path[:, 1]) < 0.002
    assert path[-1, 0] == pytest.approx(40, abs=0.3)


def test_a_character_keeps_its_speed_along_a_wall(kit):
    walls = [(x, 0, 0, WALL, 0) for x in range(10, 24)]
    app, _, _ = level(kit, corridor() + walls)
    hero = app.world.spawn(Transform((20, 0.95, -0.5)), Collider("capsule", (0.6, 1.8, 0.6)), Character())
    app.step(10)
    positions = []
    for _ in range(120):
        app.world.get(hero, Character).velocity[::2] = (9, -2)
        app.step()
        positions.append(app.world.get(hero, Transform).position.copy())
    path = np.array(positions)[10:]
    assert np.diff(path[:, 0]) == pytest.approx(9 / 60, abs=0.003)
    assert np.ptp(path[:, 1]) < 0.002


def test_a_box_slides_across_ramps_in_a_row(kit):
    app, _, _ = level(kit, [(x, 0, 0, RAMP, 0) for x in range(8)], RigidBody("fixed", friction=0))
    slope = np.arctan(0.5)
    up = np.array([0, np.cos(slope), np.sin(slope)])
    pose = Transform((0, 0.8, -0.6) + 0.201 * up, {"pitch": slope})
    box = app.world.spawn(pose, Collider("box", 0.4), RigidBody(velocity=(4, 0, 0), friction=0))
    path = track(app, box, 45)
    assert np.ptp(path @ up) < 0.004
    assert path[-1, 0] == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_sheet_is_solid_from_both_sides(side):
    app, _, _ = level([TilePiece("quad", solid="mesh")], [(0, 0, 0, 0, 0)])
    body = RigidBody(velocity=(0, 0, -2 * side), gravity_scale=0)
    ball = app.world.spawn(Transform((0.1, 0, side)), Collider("sphere", 0.4), body)
    assert track(app, ball, 60)[-1, 2] == pytest.approx(0.2 * side, abs=0.02)


def test_a_turn_is_a_yaw_about_the_pieces_own_origin(kit):
    app, entity, _ = level(kit, [(1, 0, 0, WALL, 90)])
    hit = raycast(app.world, (5, 1, 0), (-1, 0, 0))
    assert hit.entity == entity
    assert hit.point == pytest.approx((1.1, 1, 0), abs=1e-4)


def test_a_piece_is_solid_at_any_angle(kit):
    app, _, _ = level(kit, [(0, 0, 0, WALL, 45)])
    assert raycast(app.world, (0, 1, 0), (-1, 0, -1)).distance == pytest.approx(0.9, abs=1e-3)


def test_a_doorway_stays_open(kit):
    app, _, _ = level(kit, [(0, 0, 0, DOORWAY, 0)])
    assert sphere_cast(app.world, (0, 1, 0), (0, 0, -1), radius=0.6) is None
    assert raycast(app.world, (0, 2.5, 0), (0, 0, -1)).distance == pytest.approx(0.9)


@pytest.mark.parametrize(("solid", "height"), [("fit", 0.75), ("mesh", 0.75), ("box", 1), ("none", None)])
def test_a_piece_chooses_its_solid_form(kit, solid, height):
    app, _, _ = level([TilePiece(kit[RAMP], solid=solid)], [(0, 0, 0, 0, 0)])
    assert height_at(app.world, 0.2, -0.5) == pytest.approx(height)


def test_random_edits_leave_solid_just_the_cells_that_are_filled():
    random = np.random.default_rng(3)
    app, _, tiles = level(["cube"], [])
    tiles.cell = 1
    filled = set()
    for _ in range(12):
        for x, y, z in random.integers((13, -2, -3), (19, 2, 3), (12, 3)).tolist():
            if (x, y, z) in filled:
                tiles.erase(x, y, z)
            else:
                tiles.place(x, y, z, 0)
            filled ^= {(x, y, z)}
        for x, z in random.integers((13, -3), (19, 3), (10, 2)).tolist():
            top = max((y + 0.5 for y in range(-2, 2) if (x, y, z) in filled), default=None)
            assert height_at(app.world, x + 0.1, z + 0.2) == pytest.approx(top, abs=1e-4)


def test_a_sleeping_body_falls_when_its_floor_is_erased(kit):
    app, _, tiles = level(kit, [(0, 0, 0, FLOOR, 0)])
    box = app.world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    app.step(180)
    tiles.erase(0, 0, 0)
    app.step(40)
    assert app.world.get(box, Transform).position[1] < -1


def test_a_restore_goes_on_bit_for_bit_through_an_edit(kit):
    app, entity, _ = level(kit, corridor())
    ball = app.world.spawn(Transform((20, 0.3, 0)), Collider("sphere", 0.5), RigidBody(velocity=(8, 0, 0)))

    @app.system
    def build_a_wall(world, dt):
        if world.tick == 10:
            world.get(entity, Tiles).place(12, 0, 0, WALL, 90)

    app.step(5)
    snapshot = app.snapshot()
    first = track(app, ball, 40)
    app.restore(snapshot)
    assert raycast(app.world, (22, 1, 0), (1, 0, 0)) is None
    assert np.array_equal(track(app, ball, 40), first)
    assert first[-1, 0] < 23


def test_it_carries_a_body_under_a_moving_parent(kit):
    app, entity, _ = level(kit, [(0, 0, 0, FLOOR, 0)])
    lift = app.world.spawn(Transform(), RigidBody("kinematic", velocity=(0, 1, 0)))
    app.world.set_parent(entity, lift)
    box = app.world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    app.step(60)
    assert app.world.get(box, Transform).position[1] == pytest.approx(1.5, abs=0.03)


def test_a_dynamic_body_is_refused(kit):
    app, _, _ = level(kit, corridor(), RigidBody())
    with pytest.raises(EngineError, match="a Tiles has no hull"):
        app.step()


def test_scenery_follows_its_cells_and_its_pose(kit):
    app, entity, tiles = level(kit, [(0, 0, 0, FLOOR, 0)], Transform((0, 3, 0), scale=2))
    seen = []

    @app.each(compiled=False)
    def look(transform: Transform, scenery: Scenery) -> None:
        seen.append((scenery.height((1.5, 0, 1)), scenery.height((4, 0, 0))))

    app.step()
    tiles.place(1, 1, 0, FLOOR)
    app.step()
    app.world.remove(entity, Collider)
    app.step()
    assert np.allclose(seen, [(3, np.nan), (3, 7), (np.nan, np.nan)], equal_nan=True)


def test_a_path_goes_round_by_the_doorway(kit):
    floors = [(x, 0, z, FLOOR, 0) for x in range(4) for z in (-1, 0)]
    app, _, _ = level(kit, floors + [(x, 0, 0, DOORWAY if x == 3 else WALL, 0) for x in range(4)])
    bake_navigation(app.world, radius=0.3)
    path = np.array(find_path(app.world, (0, 0, 0), (0, 0, -2)))
    assert 5.3 < path[:, 0].max() < 6.7
    assert path[-1] == pytest.approx((0, 0, -2), abs=0.05)


def test_nothing_is_walkable_inside_a_block():
    floors = [(x, 0, z, 0, 0) for x in range(-1, 2) for z in range(-1, 2)]
    app, _, tiles = level(["cube"], [*floors, (0, 1, 0, 0, 0), (0, 2, 0, 0, 0)], Transform(scale=3))
    tiles.cell = 1
    bake_navigation(app.world)
    assert abs(nearest_walkable(app.world, (0, 1.5, 0))[::2]).max() > 1.5


def two_rooms(kit):
    floors = [(x, 0, z, FLOOR, 0) for x in range(12) for z in (-1, 0)]
    app, _, tiles = level(kit, floors + [(x, 0, 0, DOORWAY if x == 11 else WALL, 0) for x in range(12)])
    bake_navigation(app.world, radius=0.3)
    return app, tiles


@pytest.mark.parametrize("radius", [None, 0.2])
def test_a_path_takes_an_opened_wall_as_after_a_whole_bake(kit, radius):
    paths = []
    for is_baked_before in (True, False):
        app, tiles = two_rooms(kit)
        app.world.spawn(Transform((2, 0, -2)), Obstacle(size=0.5))
        assert find_path(app.world, (0, 0, 0), (0, 0, -2), radius=radius)[:, 0].max() > 20
        tiles.cells = [
            (*cell[:3], DOORWAY, 0) if cell == [2, 0, 0, WALL, 0] else cell for cell in tiles.cells.tolist()
        ]
        if not is_baked_before:
            bake_navigation(app.world, radius=0.5)
            bake_navigation(app.world, radius=0.3)
        paths.append(find_path(app.world, (0, 0, 0), (0, 0, -2), radius=radius))
    assert paths[0][:, 0].max() < 5
    assert np.array_equal(*paths)


def test_an_agent_takes_an_opened_wall_alike_after_a_rewind(kit):
    app, _ = two_rooms(kit)
    world = app.world
    agent = world.spawn(Transform(), Agent(destination=(0, 0, -2)))
    app.step(5)
    saved = app.snapshot()
    checksums = []
    for _ in range(2):
        app.restore(saved)
        app.step(5)
        ((_, (tiles,)),) = world.query(Tiles)
        tiles.cells = [cell for cell in tiles.cells.tolist() if cell != [1, 0, 0, WALL, 0]]
        app.step(150)
        assert world.get(agent, Agent).arrived
        checksums.append(app.checksum())
    assert checksums[0] == checksums[1]


def test_a_baked_level_may_be_emptied_and_laid_again(kit):
    app, tiles = two_rooms(kit)
    floors = [cell for cell in tiles.cells.tolist() if cell[3] == FLOOR]
    tiles.cells = []
    app.step()
    tiles.cells = floors
    assert len(find_path(app.world, (0, 0, 0), (0, 0, -2))) == 2


def test_an_edit_bakes_only_the_navmesh_tiles_near_it(monkeypatch):
    from engine.features.navigation.solver import surface

    counts = []
    bake_tiles = surface.bake_tiles

    def counted(tiles, *others):
        counts.append(bake_tiles(tiles, *others))
        return counts[-1]

    monkeypatch.setattr(surface, "bake_tiles", counted)
    app, _, tiles = level(["cube"], [(x, 0, z, 0, 0) for x in range(64) for z in range(64)])
    tiles.cell = 1
    bake_navigation(app.world)
    whole = sum(counts)
    counts.clear()
    tiles.place(40, 1, 40, 0)
    app.step()
    assert 0 < sum(counts) < whole / 3


def test_a_loaded_game_keeps_the_navmesh_that_it_was_saved_with(kit, tmp_path):
    app, _ = two_rooms(kit)
    app.world.spawn(Transform((6, 1, 0), scale=(1, 2, 4)), Collider())  # No bake has seen it.
    app.step()
    app.save_game(tmp_path / "rooms.save")
    loaded = App()
    loaded.load_game(tmp_path / "rooms.save")
    loaded.step()
    assert len(find_path(loaded.world, (0, 0, 0), (10, 0, 0))) == 2
