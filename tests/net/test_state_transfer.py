"""The host's state loads bit for bit on a guest, which refuses whatever is damaged, too large or foreign."""

import getpass
import os
import shutil
import sys
import zlib
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
import rapier3d
from fuzz import arena

import busy
import kept
import yard
from engine import (
    App,
    Collider,
    Emitter,
    EngineError,
    File,
    Mesh,
    Particles,
    RigidBody,
    Scatter,
    Sound,
    Transform,
    Transient,
)
from engine.features.net.errors import PeerError
from engine.features.net.state_transfer import hold_parts, load_state, pack_state
from engine.persistence.peers import limits
from engine.persistence.peers.envelope import SIGNATURE, seal, unseal
from engine.plugin import RawInput
from game import ASSETS
from support import ROOT, forked_python, write


@dataclass
class Stash:
    things: object = None


@dataclass
class Portrait:
    picture: File = ""


@dataclass(frozen=True)
class Pair:
    left: object
    right: object


@dataclass
class Heard:
    numbers: list = field(default_factory=list)


def idle(world, dt):
    """It makes this file's folder the game's."""


def game(*components, resource=None):
    app = App()
    app.add_system(idle)
    app.world.spawn(Transform((1, 2, 3)), *components, name="thing")
    if resource:
        app.world.add_resource(resource)
    return app


def sample(name):
    app = App()
    entry_points(group="ecliptic.samples")[name].load()(app)
    return app


def full_yard():
    app = App()
    yard.fill(app)
    return app


def tampered(app, edit):
    """Its state, after `edit(document, arrays)`."""
    envelope = unseal(pack_state(app), {})
    edit(*envelope)
    return seal(envelope)


def stashing(packed, **more):
    """A state in which a Stash holds this packed value."""

    def edit(document, arrays):
        document["resources"] = [["Stash", ["object", "Stash", {"things": packed}]]]
        document.update(more)

    return tampered(game(resource=Stash()), edit)


def with_stream(stream):
    return SIGNATURE + zlib.compress(stream, 1)


def with_text(text):
    return with_stream(len(text).to_bytes(4, "little") + text)


def assert_refused(data, match):
    guest = game(RigidBody(), Collider())
    guest.step(2)
    before = guest.checksum()
    with pytest.raises(PeerError, match=match):
        load_state(guest, data)
    assert guest.checksum() == before


def column_of(document, arrays, table, name):
    (columns,) = [columns for cls, _, columns, _ in document["tables"] if cls == table]
    return arrays[columns[name]]


# What arrives


@pytest.mark.parametrize("make", [busy.build, kept.guards, full_yard, arena.plain, arena.physical])
def test_a_guest_goes_on_exactly_as_the_host_does(make):
    host, guest = make(), make()
    host.step(25)
    load_state(guest, pack_state(host))
    assert guest.checksum() == host.checksum()
    host.step(10)
    guest.step(10)
    assert guest.checksum() == host.checksum()


def test_transient_entities_are_sent():
    guest = game()
    load_state(guest, pack_state(game(Transient())))
    assert guest.world.has(guest.world.find("thing"), Transient)


def test_the_hosts_waiting_input_and_own_bindings_stay_with_it():
    host, guest = game(), game()
    host.input.bind("jump", "j")
    guest.input.bind("jump", "k")
    host.input.send(Stash(1))
    guest.input.send(Stash(2))
    guest.add_system(
        lambda world, dt: world.resource(Heard).numbers.extend(e.things for e in world.events(Stash))
    )
    load_state(guest, pack_state(host))
    guest.input.press("k")
    guest.step()
    assert guest.world.resource(Heard).numbers == [2]
    assert guest.input.pressed("jump")


def test_what_a_tick_of_a_match_has_bound_reaches_a_guest():
    host, guest = game(), game()
    host.add_system(lambda world, dt: host.input.bind("dash", "q"))
    host.step()
    RawInput(host.world).own_seat = 0
    RawInput(guest.world).own_seat = 1
    load_state(guest, pack_state(host))
    RawInput(guest.world).own_seat = None
    guest.input.press("q")
    guest.step()
    assert guest.input.held("dash")


def test_the_triangles_that_a_guest_has_are_left_out():
    host, guest = sample("rally"), sample("rally")
    host.step(2)
    data = pack_state(host, hold_parts(guest))
    assert len(data) < len(pack_state(host)) / 5
    load_state(guest, data)
    assert guest.checksum() == host.checksum()
    with pytest.raises(PeerError, match="a part that this machine doesn't have"):
        load_state(App(), data)


def test_a_state_tells_nothing_of_the_hosts_folders_and_holds_no_scene():
    host = sample("target")
    host.world.spawn(Mesh(ASSETS / "rock.glb"), Portrait(str(ASSETS / "grid.png")))
    host.step()
    text = zlib.decompress(pack_state(host)[len(SIGNATURE) :]).decode("latin-1")
    assert "rock.glb" in text
    for private in (ROOT.as_posix(), ASSETS.as_posix(), f"/{getpass.getuser()}/", "SceneTexts"):
        assert private not in text


GAME = """
import sys
from pathlib import Path
from engine import App, Collider, Mesh
from engine.features.net.state_transfer import load_state, pack_state
from parts import Badge

HERE = Path(__file__).parent
def play(world, dt):
    world.spawn(Mesh(HERE / "art/rock.glb"), Collider(), Badge(str(HERE / "art/grid.png")))

app = App()
app.add_system(play)
if sys.argv[1] == "host":
    app.step(2)
    Path("state").write_bytes(pack_state(app))
else:
    load_state(app, Path("state").read_bytes())
app.step(2)
print(app.checksum(), {Path(badge.picture).parents[1].name for _, (badge,) in app.world.query(Badge)})
"""
PARTS = """
from dataclasses import dataclass
from engine import File

@dataclass
class Badge:
    picture: File
"""


def test_a_copy_in_another_folder_finds_its_own_files_and_classes_that_it_has_not_met():
    for folder in ("one", "other/copy"):
        os.makedirs(f"{folder}/art")
        write(f"{folder}/main.py", GAME)
        write(f"{folder}/parts.py", PARTS)
        for name in ("rock.glb", "grid.png"):
            shutil.copy(ASSETS / name, f"{folder}/art")
    checksum, folders = forked_python(Path("one/main.py").absolute(), "host").split()
    assert folders == "{'one'}"
    shutil.rmtree("one")
    assert forked_python(Path("other/copy/main.py").absolute(), "guest").split() == [checksum, "{'copy'}"]


# Files


def test_a_host_is_told_of_a_file_outside_its_game(tmp_path):
    shutil.copy(ASSETS / "grid.png", tmp_path)
    with pytest.raises(EngineError, match=r"Portrait of entity 1.*grid.png, which is outside the game"):
        pack_state(game(Portrait(tmp_path / "grid.png")))


ROUTES = [
    "../a.png",
    "a/../../b",
    "/a.png",
    "C:/a.png",
    "c:a",
    "//share/a",
    "\\\\share\\a",
    "a\\..\\b",
    "NUL",
]


@pytest.mark.parametrize("route", [*ROUTES, "con.png", ".git/config", "a.png:stream", "a./b", "a\0", "", 3])
def test_a_route_out_of_the_game_is_refused(route):
    assert_refused(stashing(["file", {"package engine": route}]), "outside the game")
    assert_refused(stashing(["path", {"": route}]), "outside the game")


def test_a_whole_path_is_refused(tmp_path):
    assert_refused(stashing(["file", str(tmp_path / "a.png")]), "outside the game")


def test_a_file_in_the_guests_current_folder_is_refused():
    write("diary.png", "private")
    assert_refused(stashing(["file", {"": "diary.png"}]), "outside the game")


@pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")
def test_a_link_out_of_the_game_is_refused(tmp_path):
    os.mkdir("game")
    write("game/level.toml", "[entities.a]\nTransform = {}")
    write("diary.png", "private")
    os.symlink(tmp_path / "diary.png", "game/a.png")
    guest = game()
    guest.load_scene("game/level.toml")
    load_state(guest, stashing(["file", {"scene level.toml": "level.toml"}]))
    with pytest.raises(PeerError, match="outside the game"):
        load_state(guest, stashing(["file", {"scene level.toml": "a.png"}]))


@pytest.mark.parametrize(
    "record",
    [
        ["object", "Portrait", {"picture": "PATH"}],
        ["object", "engine.Sound", {"file": "PATH"}],
        ["value", "engine.Material", {"shader": "PATH"}],
        ["value", "engine.Material", {"uniforms": ["tuple", ["tuple", "map", "PATH"]]}],
        ["value", "engine.Mesh", {"lods": ["tuple", ["tuple", 9, "PATH"]]}],
        ["fields", "engine.Mesh", {"model": "PATH"}],
    ],
    ids=lambda record: f"{record[1]}.{min(record[2])}",
)
def test_text_in_a_field_for_a_file_is_checked_as_a_path(record, tmp_path):
    def with_path(value):
        if isinstance(value, dict):
            return {name: with_path(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(with_path, value))
        return (tmp_path / "a.glb").as_posix() if value == "PATH" else value

    assert_refused(stashing(with_path(record), plugins={"engine.Sound": "audio"}), "outside the game")


def test_text_in_a_column_for_a_file_is_checked_as_a_path(tmp_path):
    def edit(document, arrays):
        (pools,) = [pools for cls, _, _, pools in document["tables"] if cls == "engine.Mesh"]
        pools["model"] = [str(tmp_path / "a.glb")]

    assert_refused(tampered(game(Mesh()), edit), "outside the game")


def test_a_file_of_the_samples_may_be_named():
    guest = game()
    load_state(guest, pack_state(game(Sound(ASSETS / "press.wav"))))
    assert Path(guest.world.get(1, Sound).file) == ASSETS / "press.wav"


def test_the_text_of_a_scene_is_refused():
    assert_refused(stashing(None, states=[["origins", ["list"]]]), "text of a scene")


# Classes


@pytest.mark.parametrize(
    "name", ["this.Zen", "Popen", "Path", "engine.App", "engine.Input", "engine.Nothing"]
)
def test_a_class_that_the_game_has_not_declared_is_refused_and_imports_nothing(name):
    data = stashing(["object", name, {}])
    assert_refused(stashing(["nonsense"]), "damaged")
    modules = set(sys.modules)
    assert_refused(data, "hasn't registered")
    assert set(sys.modules) == modules


def test_an_event_of_another_class_than_it_says_is_refused():
    assert_refused(stashing(None, events=[["Stash", ["list", ["tuple", 0, "text"]]]]), "is none")


def test_presses_for_the_guests_own_devices_are_refused():
    assert_refused(stashing(None, waiting=[["escape", 1.0]]), "input for this machine")


# Limits and damage


def arrays_of(dtype, shape):
    return with_text(f'{{"arrays":[["{dtype}",{list(shape)},[0]]]}}'.encode())


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"", "not a game's state"),
        (lambda: SIGNATURE + bytes(limits.MAX_PACKED_BYTES), "MiB, packed"),
        (lambda: with_stream(b"\xff" * 4), "outside columns and arrays"),
        (lambda: with_text(b"[" * (limits.MAX_VALUES + 1)), "values outside columns"),
        (lambda: with_text(b"[" * 100_000), "damaged"),
        (lambda: arrays_of("<f8", [1 << 30]), "MiB, unpacked"),
        (lambda: arrays_of("<f8", [0, 1 << 40]), "MiB, unpacked"),
        (lambda: arrays_of("<f8", [-1]), "no such shape"),
        (lambda: arrays_of("<f8", [0] * 9), "dimensions"),
        (lambda: arrays_of("|O", [0]), "not plain data"),
        (lambda: pack_state(game())[:-1], "damaged"),
        (lambda: pack_state(game()) + b"more", "damaged"),
        (lambda: stashing(None, last_id=1 << 50), "run out"),
        (lambda: stashing(None, tick=1 << 70), "run out"),
        (lambda: stashing(["array", 0]), "damaged"),
        (lambda: stashing(["set", *range(0, 100 * (2**61 - 1), 2**61 - 1)]), "one hash"),
    ],
)
def test_what_is_damaged_or_over_a_limit_is_refused(make, reason):
    assert_refused(make(), reason)


def test_values_that_are_nested_too_deep_are_refused():
    branches = [["tuple", ["branch", number + 1]] for number in range(2000)]
    assert_refused(stashing(["branch", 0], branches=[*branches, 1]), "nested more than")


def test_a_few_values_that_stand_for_very_many_are_refused(monkeypatch):
    """Hashing the last would visit 2 ** 60 of them."""
    monkeypatch.setattr(limits, "MAX_VISITS", 10_000)
    pairs = [["object", "Pair", {"left": 0, "right": 0}]]
    pairs += [["object", "Pair", {"left": ["again", n], "right": ["again", n]}] for n in range(1, 61)]
    assert_refused(stashing(["tuple", *pairs, ["frozenset", ["again", 61]]]), "too often")


def test_a_host_is_told_when_its_state_is_over_a_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ENTITIES", 0)
    with pytest.raises(EngineError, match="can't be sent to other players: it has over 0 entities"):
        pack_state(game())


@pytest.mark.parametrize("index", [-1, 1])
def test_an_index_outside_its_pool_is_refused(index):
    def edit(document, arrays):
        column_of(document, arrays, "engine.Mesh", "model")[0] = index

    assert_refused(tampered(game(Mesh()), edit), "Mesh.model has another type")


def test_a_bool_that_is_neither_is_refused():
    def edit(document, arrays):
        column_of(document, arrays, "engine.Mesh", "visible").view(np.uint8)[0] = 2

    assert_refused(tampered(game(Mesh()), edit), "neither true nor false")


def test_physics_that_cannot_be_read_is_refused():
    def edit(document, arrays):
        max(arrays, key=lambda array: array.size * (array.dtype == np.uint8))[20:] = 255

    host = game(RigidBody(), Collider())
    host.step(3)
    assert_refused(tampered(host, edit), "physics can't be read")


def physical_host():
    host = arena.physical()
    host.step(20)
    return host


@pytest.mark.parametrize("column", ["_next", "_corners"])
def test_an_agent_beyond_its_route_is_refused(column):
    def edit(document, arrays):
        column_of(document, arrays, "engine.Agent", column)[0] = 1 << 30

    assert_refused(tampered(physical_host(), edit), "beyond the end of its route")


def test_a_bake_whose_triangles_lack_their_points_is_refused():
    def edit(document, arrays):
        _, _, (_, (_, _, bake)), *_ = dict(document["states"])["navigation"]
        arrays[bake["triangles"][1]][0, 0] = 1 << 30

    assert_refused(tampered(physical_host(), edit), "triangles of its navigation")


def test_a_host_does_not_choose_how_often_rapier_iterates():
    def edit(document, arrays):
        number = dict(document["states"])["physics"][2][1]
        space = rapier3d.PhysicsWorld.restore(arrays[number].tobytes())
        space.integration_parameters.num_solver_iterations = 1
        arrays[number] = np.frombuffer(space.snapshot(), np.uint8)

    host, guest = physical_host(), arena.physical()
    load_state(guest, tampered(host, edit))
    host.step(3)
    guest.step(3)
    assert guest.checksum() == host.checksum()


@pytest.mark.parametrize("padded", [False, True])
def test_physics_that_counts_soft_bodies_is_refused(padded):
    def edit(document, arrays):
        number = dict(document["states"])["physics"][2][1]
        sound = arrays[number]
        damaged = sound.copy()
        damaged[-4] = 127
        arrays[number] = np.concatenate([damaged, sound[-100:]]) if padded else damaged

    host = game(RigidBody(), Collider())
    host.step(3)
    assert_refused(tampered(host, edit), "physics can't be read")


def test_an_absurd_burst_makes_no_more_particles_than_the_limit():
    def edit(document, arrays):
        column_of(document, arrays, "engine.Emitter", "burst")[0] = 1 << 60

    guest = game()
    load_state(guest, tampered(game(Emitter()), edit))
    guest.step()
    assert len(guest.world.resource(Particles)) == 200_000


def test_an_absurd_density_is_refused():
    scatter = Scatter()
    object.__setattr__(scatter, "density", 1e12)
    assert_refused(pack_state(game(scatter)), "density")


def test_a_shared_attribute_names_no_file_outside_the_game(tmp_path):
    def edit(document, arrays):
        document["shared"] = [["Audio", "music", (tmp_path / "a.ogg").as_posix()]]

    assert_refused(tampered(game(), edit), "outside the game")


def test_a_panic_in_rapiers_step_is_an_ordinary_error(monkeypatch):
    def panic(*arguments, **options):
        raise type("PanicException", (BaseException,), {})("index out of bounds")

    monkeypatch.setattr("engine.features.physics.solver.adapter.RapierWorld.step", panic)
    with pytest.raises(EngineError, match=r"Rapier has failed.*index out of bounds"):
        game(RigidBody(), Collider()).step()
