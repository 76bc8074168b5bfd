"""A save opens after the game's code has changed, or is refused with the class and field named."""

import enum
import json
import shutil
import warnings
import zipfile
from dataclasses import field, make_dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import (
    App,
    Collider,
    ColumnComponent,
    ContactBegan,
    EngineError,
    EngineWarning,
    Entity,
    Follow,
    GameLoaded,
    Mesh,
    RigidBody,
    Transform,
    load_model,
    tween,
)
from support import close, python, write


def define(name, base, fields):
    """`fields` has each one's annotation and default."""
    if base == "dataclass":
        return make_dataclass(name, [(key, *pair) for key, pair in fields.items()])
    namespace = {key: default for key, (_, default) in fields.items()}
    namespace["__annotations__"] = {key: kind for key, (kind, _) in fields.items()}
    return type(ColumnComponent)(name, (ColumnComponent,), namespace)


def saved(*components, version=1):
    app = App(version=version)
    app.world.spawn(*components, name="hero")
    app.save_game("slot.save")


def patched(*classes, version=1):
    app = App(version=version)
    app.world.register(*classes)
    return app


def hero(app, cls):
    app.load_game("slot.save")
    return app.world.get(app.world.find("hero"), cls)


BASES = st.sampled_from(["dataclass", "column"])
TYPES = {
    "int": (int, 0, 7),
    "float": (float, 0.5, 2.25),
    "whole float": (float, 0.5, 3.0),
    "bool": (bool, False, True),
    "str": (str, "", "seven"),
    "entity": (Entity | None, None, 1),
    "enum": (None, "B", "C"),
}
FIELDS = st.dictionaries(
    st.sampled_from(["hp", "gold", "luck", "mood"]), st.sampled_from([*TYPES]), min_size=1
)


def version_of(base, fields, members):
    """A class, and a value for each of its fields that is not the default."""
    mood = enum.Enum("Mood", members)
    kinds = TYPES | {"enum": (mood, mood.B, getattr(mood, "C", None))}
    cls = define("Stats", base, {key: kinds[kind][:2] for key, kind in fields.items()})
    return cls, {key: kinds[kind][2] for key, kind in fields.items()}


@settings(max_examples=150)
@given(BASES, BASES, FIELDS, st.data())
def test_a_class_that_changed_at_random_gives_the_right_values_or_a_named_refusal(old_base, base, was, data):
    now = dict(data.draw(st.permutations([*was.items()])))
    for key, kind in data.draw(FIELDS).items():
        change = data.draw(st.sampled_from(["none", "none", "set", "remove"]))
        now |= {key: kind} if change == "set" else {}
        now = {k: v for k, v in now.items() if k != key or change != "remove"}
    members = data.draw(st.sampled_from(["A B C", "C B A", "Z A B C", "A B"]))
    old, values = version_of(old_base, was, "A B C")
    new, _ = version_of(base, now, members)
    saved(old(**values))
    app = patched(new)
    lost, gained = was.keys() - now.keys(), now.keys() - was.keys()
    retyped = {key for key in was.keys() & now.keys() if TYPES[was[key]][0] != TYPES[now[key]][0]}
    before = app.checksum()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            stats = hero(app, new)
        except EngineError as error:
            has_no_member = "enum" in was.values() and ("C" not in members or "enum" not in now.values())
            blamed = retyped | (lost if gained else set())
            named = "Stats" in str(error) and any(key in str(error) for key in blamed)
            assert named or (has_no_member and "Mood" in str(error)), error
            assert "damaged" not in str(error) and app.checksum() == before
            return
    assert all(any(key in str(each.message) for each in caught) for key in lost)
    for key, kind in now.items():
        value = getattr(stats, key)
        if key in gained:
            assert getattr(value, "name", value) == TYPES[kind][1]
        else:
            assert getattr(value, "name", value) == TYPES[was[key]][2]
            assert (kind == "entity") == (was[key] == "entity")
            assert kind in ("entity", "enum") or isinstance(value, TYPES[kind][0] if kind != "int" else int)


@pytest.mark.parametrize("base", ["dataclass", "column"])
def test_migrations_run_in_order_from_the_saves_version(base):
    old_coin, coin = enum.Enum("Coin", "GOLD TIN"), enum.Enum("Metal", "LEAD ORE GOLD")
    purse = define("Purse", base, {"gold": (int, 0), "kind": (old_coin, old_coin.GOLD), "lint": (int, 0)})
    wallet = define("Wallet", base, {"cents": (int, 0), "kind": (coin, coin.GOLD), "owner": (str, "me")})
    saved(purse(25, old_coin.TIN, 3), make_dataclass("Curse", [])(), version=2)
    app, ran, heard = patched(wallet, version=4), [], []

    @app.saves.migration(4)
    def later(save):
        save.rename("Wallet.gold", "cents")
        save.change("Wallet", lambda fields: fields.update(cents=fields["cents"] * 100))

    @app.saves.migration(3)
    def earlier(save):
        save.rename("Purse", "Wallet")
        save.rename("Coin.TIN", "ORE")
        save.rename("Coin", "Metal")
        save.drop("Wallet.lint")
        save.drop("Curse")

    app.saves.migration(2)(ran.append)
    app.add_system(lambda world, dt: heard.extend(world.events(GameLoaded)))
    found = hero(app, wallet)
    assert (found.cents, found.kind, found.owner, ran) == (2500, coin.ORE, "me", [])
    app.step(3)
    assert heard == [GameLoaded(2)]
    app.save_game("slot.save")
    assert hero(app, wallet).cents == 2500
    with pytest.raises(EngineError, match="version 4 of the game"):
        patched(wallet).load_game("slot.save")


def test_a_class_that_is_gone_and_a_migration_that_fails_are_named():
    saved(make_dataclass("Purse", [("gold", int)])(1))
    with pytest.raises(EngineError, match=r"Purse.*migration"):
        App().load_game("slot.save")
    app = patched(make_dataclass("Purse", [("gold", int)]), version=2)
    app.saves.migration(2)(lambda save: save.change("Purse", lambda fields: fields["silver"]))
    with pytest.raises(EngineError, match=r"migration of Purse failed.*silver"):
        app.load_game("slot.save")


def test_new_fields_and_requirements():
    saved(NamedTuple("Stats", [("level", int)])(7))
    with pytest.raises(EngineError, match="Stats has gained the field luck"):
        patched(NamedTuple("Stats", [("level", int), ("luck", int)])).load_game("slot.save")
    fields = [("level", int), ("bag", list, field(default_factory=list))]
    new = make_dataclass("Stats", fields, namespace={"__requires__": (Transform,)})
    app = patched(new)
    assert hero(app, new) == new(7, []) and app.world.has(1, Transform)


def test_a_removed_field_gets_a_warning():
    saved(make_dataclass("Stats", [("level", int), ("luck", int)])(7, 1))
    new = make_dataclass("Stats", [("level", int)])
    with pytest.warns(EngineWarning, match="Stats no longer has the field luck"):
        assert hero(patched(new), new).level == 7


@pytest.mark.parametrize("then", ["sr", "rs", "oors", "oosr"])
@pytest.mark.parametrize("now", ["sr", "rs", "oors", "osor"])
def test_a_pending_event_is_seen_once_however_the_systems_have_changed(then, now):
    prize, seen = make_dataclass("Prize", []), []

    def send(world, dt):
        return world.tick or world.emit(prize())

    def receive(world, dt):
        seen.extend(world.events(prize))

    before, after = patched(prize), patched(prize)
    for app, order in ((before, then), (after, now)):
        for letter in order:
            app.add_system({"s": send, "r": receive}.get(letter, lambda world, dt: None))
    before.step()
    before.save_game("slot.save")
    after.load_game("slot.save")
    after.step(3)
    assert len(seen) == 1


def repacked(edit):
    """`edit` gets the save's document, and its other members by name."""
    with zipfile.ZipFile("slot.save") as old:
        members = {name: old.read(name) for name in old.namelist()}
    document = json.loads(members.pop("state.json"))
    edit(document, members)
    with zipfile.ZipFile("slot.save", "w") as new:
        for name, data in (members | {"state.json": json.dumps(document)}).items():
            new.writestr(name, data)


@pytest.mark.parametrize("fault", ["another version", "other bytes"])
def test_physics_goes_on_from_the_components_when_rapiers_snapshot_cannot_be_read(app, world, fault):
    world.spawn(Transform((0, -0.5, 0), scale=(50, 1, 50)), Collider())
    crate = world.spawn(Transform((9, 0.5, 0)), Collider(), RigidBody())
    ball = world.spawn(Transform((0, 40, 0)), Collider("sphere"), RigidBody(velocity=(2, 0, 0)))
    app.step(30)
    app.save_game("slot.save")
    app.step(30)

    def spoil(document, members):
        physics = dict(document["states"])["physics"]
        if fault == "another version":
            physics[1] = "0.1"
        else:
            np.save("junk.npy", np.arange(99, dtype=np.uint8))
            members[f"{physics[2][1]}.npy"] = Path("junk.npy").read_bytes()

    repacked(spoil)
    other, began = App(), []
    other.add_system(lambda world, dt: began.extend(world.events(ContactBegan)))
    other.load_game("slot.save")
    other.step(30)
    close(other.world.get(ball, Transform).position, (2, 40 - 9.81 / 2, 0), 0.05)
    close(other.world.get(crate, Transform).position, (9, 0.5, 0), 0.01)
    assert not began


def test_a_save_opens_without_the_engines_private_fields(app, world):
    target = world.spawn(Transform((1, 2, 3)))
    camera = world.spawn(Follow(target, offset=(0, 1, 5)))
    app.step(5)
    app.save_game("slot.save")

    def refactor(document, members):
        text = json.dumps(document)
        assert '"_' in text
        document.update(json.loads(text.replace('"_', '"_former_')))

    repacked(refactor)
    other = App()
    other.load_game("slot.save")
    other.step(5)
    close(other.world.get(camera, Transform).position, (1, 3, 8), 1e-6)


TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def test_a_menu_that_never_loaded_the_level_finds_its_models():
    write("levels/mine/ore.obj", TRIANGLE)
    first, menu = App(), App()
    first.load_scene(write("levels/mine/mine.toml", '[entities.hero]\nMesh = { model = "ore.obj" }'))
    first.save_game("slot.save")
    menu.load_scene(write("menus/title.toml", "[entities.title]"))
    assert load_model(hero(menu, Mesh).model).triangle_count == 1


@pytest.mark.parametrize(
    "level", ["app.load_scene(here / 'art/a.toml')", "app.world.spawn(Mesh(here / 'art/ore.obj'))"]
)
def test_a_slot_follows_the_game_to_a_new_folder(level):
    write("old/art/ore.obj", TRIANGLE)
    write("old/art/a.toml", '[entities.hero]\nMesh = { model = "ore.obj" }')
    code = f"""
        from pathlib import Path
        from engine import App, Mesh
        here, app = Path(__file__).parent, App("Mine")
        if app.saves.list():
            app.saves.load("quick")
            print(app.world.get(1, Mesh).model)
        else:
            {level}
            app.saves.save("quick", thumbnail=False)
        """
    python(write("old/main.py", code))
    shutil.move("old", "new place")
    assert (
        Path(python(Path("new place/main.py").absolute()).strip()) == Path("new place/art/ore.obj").absolute()
    )


@pytest.mark.parametrize("base", ["dataclass", "column"])
def test_a_running_tween_follows_its_field_through_a_migration(base):
    purse = define("Purse", base, {"gold": (float, 0.0), "lint": (float, 0.0)})
    wallet = define("Wallet", base, {"coins": (float, 0.0)})
    app = App()
    tween(app.world, app.world.spawn(purse(), name="hero"), purse, gold=60, lint=5, seconds=1)
    app.step(10)
    app.save_game("slot.save")
    app = patched(wallet, version=2)

    @app.saves.migration(2)
    def second(save):
        save.rename("Purse.gold", "coins")
        save.drop("Purse.lint")
        save.rename("Purse", "Wallet")

    found = hero(app, wallet)
    app.step(20)
    close(found.coins, 30)
