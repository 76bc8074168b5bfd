"""Physics goes on bit for bit after a restore or a load."""

import pytest
from tracing import trace

import yard
from engine import App, Collider, Joint, RigidBody, Terrain, Transform, Transient, raycast
from support import close, place, python


def played(ticks, system=None):
    app = App()
    yard.fill(app)
    if system:
        app.add_system(system, "frame")
    for _ in range(ticks):
        app.advance(1 / 60 + 1e-9)
    return app


@pytest.mark.parametrize("ticks", [0, 1, 25, 130])
def test_every_joint_a_vehicle_and_terrain_restore_bit_for_bit(ticks):
    app = played(ticks)
    moment = app.snapshot()
    sums = trace(app, app.checksum, 120).tolist()
    assert {joint.broken for _, (joint,) in app.world.query(Joint)} == {False, True}
    app.restore(moment)
    assert trace(app, app.checksum, 120).tolist() == sums


def test_also_through_a_file_in_a_new_process():
    app = played(40)
    app.save_game("yard.save")
    app.step(200)
    code = (
        "import engine; app = engine.App(); app.load_game('yard.save'); app.step(200); print(app.checksum())"
    )
    assert python(code).strip() == app.checksum()


def test_looking_from_a_frame_changes_nothing():
    def look(world, dt):
        assert raycast(world, (3, 50, 3), (0, -1, 0))

    assert played(100, look).checksum() == played(100).checksum()


def test_a_save_without_its_transient_ground_goes_on_from_the_components(app, world):
    world.spawn(Terrain(yard.hills(), (120, 120)), Collider(), Transient())
    weight = world.spawn(Transform((2, 9, 0)), Collider("sphere"), RigidBody())
    world.spawn(Transform((0, 9, 0)), Joint("hinge", weight, axis=(0, 0, 1), limits=(-1, 0)))
    app.step(20)
    app.save_game("swing.save")
    app.load_game("swing.save")
    app.step(120)
    assert not world.count(Terrain)
    close(world.get(weight, Transform).roll, -1, 0.02)
    close(place(world, weight)[:2], (1.081, 9 - 1.683), 0.03)
