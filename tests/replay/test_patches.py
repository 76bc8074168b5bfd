"""A save opens after the game's code has changed, or is refused with the class and field named."""

import enum
import io
import shutil
import warnings
from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from save_files import editing_save, replace_in_save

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
    Trail,
    Transform,
    load_model,
    tween,
)
from support import close, python, write


def define(name, base, fields):
    """A dataclass or a column component. `fields` has each one's annotation and default."""
    if base == "dataclass":
        return make_dataclass(name, [(key, *pair) for key, pair in fields.items()])
    namespace = {key: default for key, (_, default) in fields.items()}
    namespace["__annotations__"] = {key: annotation for key, (annotation, _) in fields.items()}
    return type(ColumnComponent)(name, (ColumnComponent,), namespace)


def save_hero(*components, version=1):
    app = App(version=version)
    app.world.spawn(*components, name="hero")
    app.save_game("slot.save")


def patched(*classes, version=1):
    """A later build of the game, which has these classes."""
    app = App(version=version)
    app.world.register(*classes)
    return app


def load_hero(app, cls):
    """Load the save, and return one of the hero's components."""
    app.load_game("slot.save")
    return app.world.get(app.world.find("hero"), cls)


class FieldType(NamedTuple):
    annotation: object
    default: object
    saved: object
    """A value that is not the default."""


TYPES = {
    "int": FieldType(int, 0, 7),
    "float": FieldType(float, 0.5, 2.25),
    "whole float": FieldType(float, 0.5, 3.0),
    "bool": FieldType(bool, False, True),
    "str": FieldType(str, "", "seven"),
    "entity": FieldType(Entity | None, None, 1),
    "enum": FieldType(None, "B", "C"),  # each version has an enum of its own, so these are members' names
}
BASES = st.sampled_from(["dataclass", "column"])
FIELDS = st.dictionaries(
    st.sampled_from(["hp", "gold", "luck", "mood"]), st.sampled_from([*TYPES]), min_size=1
)


def stats_class(base, fields, members):
    """A class, and a value for each of its fields that is not the default."""
    mood = enum.Enum("Mood", members)
    types = TYPES | {"enum": FieldType(mood, mood.B, getattr(mood, "C", None))}
    declared = {key: (types[kind].annotation, types[kind].default) for key, kind in fields.items()}
    return define("Stats", base, declared), {key: types[kind].saved for key, kind in fields.items()}


def edited_at_random(fields, data):
    """The fields in another order, with some added, retyped or removed."""
    edited = dict(data.draw(st.permutations([*fields.items()])))
    for key, kind in data.draw(FIELDS).items():
        change = data.draw(st.sampled_from(["none", "none", "set", "remove"]))
        if change == "set":
            edited[key] = kind
        elif change == "remove":
            edited.pop(key, None)
    return edited


def check_refusal(message, old_fields, fields, members):
    """It must blame a field that was retyped or may have been renamed, or the enum that lost a member."""
    blamed = set()
    for key in old_fields.keys() & fields.keys():
        if TYPES[old_fields[key]].annotation != TYPES[fields[key]].annotation:
            blamed.add(key)
    if fields.keys() - old_fields.keys():
        blamed |= old_fields.keys() - fields.keys()
    names_a_field = "Stats" in message and any(key in message for key in blamed)
    has_lost_member = "enum" in old_fields.values() and ("C" not in members or "enum" not in fields.values())
    assert names_a_field or (has_lost_member and "Mood" in message), message
    assert "damaged" not in message


def check_values(stats, old_fields, fields):
    """A new field has its default, and any other has the saved value in its present type."""
    for key, kind in fields.items():
        value = getattr(stats, key)
        plain_value = getattr(value, "name", value)
        if key not in old_fields:
            assert plain_value == TYPES[kind].default
            continue
        assert plain_value == TYPES[old_fields[key]].saved
        assert (kind == "entity") == (old_fields[key] == "entity")
        if kind not in ("entity", "enum"):
            assert isinstance(value, TYPES[kind].annotation)


@settings(max_examples=150)
@given(BASES, BASES, FIELDS, st.data())
def test_a_class_that_changed_at_random_gives_the_right_values_or_a_named_refusal(
    old_base, base, old_fields, data
):
    fields = edited_at_random(old_fields, data)
    members = data.draw(st.sampled_from(["A B C", "C B A", "Z A B C", "A B"]))
    old_class, values = stats_class(old_base, old_fields, "A B C")
    new_class, _ = stats_class(base, fields, members)
    save_hero(old_class(**values))
    app = patched(new_class)
    before = app.checksum()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            stats = load_hero(app, new_class)
        except EngineError as error:
            check_refusal(str(error), old_fields, fields, members)
            assert app.checksum() == before
            return
    for lost in old_fields.keys() - fields.keys():
        assert any(lost in str(warning.message) for warning in caught)
    check_values(stats, old_fields, fields)


Metal = enum.Enum("Metal", "LEAD ORE GOLD")


@pytest.fixture(params=["dataclass", "column"])
def wallet(request):
    """The class that the Purse in a save of version 2 has become by version 4."""
    coin = enum.Enum("Coin", "GOLD TIN")
    purse = define("Purse", request.param, {"gold": (int, 0), "kind": (coin, coin.GOLD), "lint": (int, 0)})
    curse = make_dataclass("Curse", [])
    save_hero(purse(25, coin.TIN, 3), curse(), version=2)
    fields = {"cents": (int, 0), "kind": (Metal, Metal.GOLD), "owner": (str, "me")}
    return define("Wallet", request.param, fields)


@pytest.fixture
def version_4(wallet):
    """A game with the migrations for that, which it declares out of order."""
    app = patched(wallet, version=4)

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

    return app


def test_migrations_run_in_the_order_of_their_versions(version_4, wallet):
    loaded = load_hero(version_4, wallet)
    assert (loaded.cents, loaded.kind, loaded.owner) == (2500, Metal.ORE, "me")


def test_a_migration_to_the_saves_own_version_does_not_run(version_4):
    calls = []
    version_4.saves.migration(2)(calls.append)
    version_4.load_game("slot.save")
    assert calls == []


def test_the_game_hears_once_which_version_wrote_the_save(version_4):
    heard = []
    version_4.add_system(lambda world, dt: heard.extend(world.events(GameLoaded)))
    version_4.load_game("slot.save")
    version_4.step(3)
    assert heard == [GameLoaded(2)]


def test_a_migrated_game_that_is_saved_again_is_not_migrated_again(version_4, wallet):
    version_4.load_game("slot.save")
    version_4.save_game("slot.save")
    assert load_hero(version_4, wallet).cents == 2500


def test_a_save_from_a_later_version_is_refused():
    save_hero(version=4)
    with pytest.raises(EngineError, match="version 4 of the game"):
        App().load_game("slot.save")


def test_a_class_that_is_gone_is_named():
    save_hero(make_dataclass("Purse", [("gold", int)])(1))
    with pytest.raises(EngineError, match=r"Purse.*migration"):
        App().load_game("slot.save")


def test_a_migration_that_fails_is_named():
    purse = make_dataclass("Purse", [("gold", int)])
    save_hero(purse(1))
    app = patched(purse, version=2)
    app.saves.migration(2)(lambda save: save.change("Purse", lambda fields: fields["silver"]))
    with pytest.raises(EngineError, match=r"migration of Purse failed.*silver"):
        app.load_game("slot.save")


@pytest.fixture(params=["dataclass", "column"])
def footprints(request):
    """The new name of a game's own Trail, which a save holds from before the engine refused that name."""
    cls = define("Footprints", request.param, {"steps": (int, 0)})
    save_hero(cls(7), Trail())
    replace_in_save("slot.save", '"Footprints"', '"Trail"')
    return cls


def test_a_class_that_had_a_built_in_name_opens_once_it_is_renamed(footprints):
    app = patched(footprints, version=2)
    app.saves.migration(2)(lambda save: save.rename("Trail", "Footprints"))
    assert load_hero(app, footprints).steps == 7
    assert app.world.has(app.world.find("hero"), Trail)


def test_a_class_that_had_a_built_in_name_is_not_taken_for_the_built_in(footprints):
    with pytest.raises(EngineError, match=r"holds a Trail.*add a migration"):
        patched(footprints).load_game("slot.save")


def test_a_new_field_with_no_default_is_named():
    save_hero(NamedTuple("Stats", [("level", int)])(7))
    app = patched(NamedTuple("Stats", [("level", int), ("luck", int)]))
    with pytest.raises(EngineError, match="Stats has gained the field luck"):
        app.load_game("slot.save")


def test_a_new_field_gets_what_its_factory_makes():
    save_hero(NamedTuple("Stats", [("level", int)])(7))
    stats = make_dataclass("Stats", [("level", int), ("bag", list, field(default_factory=list))])
    assert load_hero(patched(stats), stats) == stats(7, [])


def test_a_component_that_is_newly_required_is_added():
    save_hero(NamedTuple("Stats", [("level", int)])(7))
    app = patched(make_dataclass("Stats", [("level", int)], namespace={"__requires__": (Transform,)}))
    app.load_game("slot.save")
    assert app.world.has(app.world.find("hero"), Transform)


def test_a_removed_field_gets_a_warning():
    save_hero(make_dataclass("Stats", [("level", int), ("luck", int)])(7, 1))
    stats = make_dataclass("Stats", [("level", int)])
    with pytest.warns(EngineWarning, match="Stats no longer has the field luck"):
        assert load_hero(patched(stats), stats).level == 7


@pytest.mark.parametrize("old_order", ["sr", "rs", "oors", "oosr"])
@pytest.mark.parametrize("order", ["sr", "rs", "oors", "osor"])
def test_a_pending_event_is_seen_once_however_the_systems_have_changed(old_order, order):
    """An order has a letter for each system: s sends, r receives, and o is any other."""
    prize = make_dataclass("Prize", [])
    seen = []

    def send(world, dt):
        if world.tick == 0:
            world.emit(prize())

    def receive(world, dt):
        seen.extend(world.events(prize))

    def game(order):
        app = patched(prize)
        for letter in order:
            app.add_system({"s": send, "r": receive}.get(letter, lambda world, dt: None))
        return app

    before = game(old_order)
    before.step()
    before.save_game("slot.save")
    after = game(order)
    after.load_game("slot.save")
    after.step(3)
    assert len(seen) == 1


@pytest.mark.parametrize("fault", ["another version", "other bytes"])
def test_physics_goes_on_from_the_components_when_rapiers_snapshot_cannot_be_read(app, world, fault):
    world.spawn(Transform((0, -0.5, 0), scale=(50, 1, 50)), Collider())
    crate = world.spawn(Transform((9, 0.5, 0)), Collider(), RigidBody())
    ball = world.spawn(Transform((0, 40, 0)), Collider("sphere"), RigidBody(velocity=(2, 0, 0)))
    app.step(30)
    app.save_game("slot.save")
    with editing_save("slot.save") as (document, members):
        physics = dict(document["states"])["physics"]  # ["tuple", version, ["bytes", array]]
        if fault == "another version":
            physics[1] = "0.1"
        else:
            junk = io.BytesIO()
            np.save(junk, np.arange(99, dtype=np.uint8))
            members[f"{physics[2][1]}.npy"] = junk.getvalue()

    other = App()
    contacts = []
    other.add_system(lambda world, dt: contacts.extend(world.events(ContactBegan)))
    other.load_game("slot.save")
    other.step(30)
    close(other.world.get(ball, Transform).position, (2, 40 - 9.81 / 2, 0), 0.05)
    close(other.world.get(crate, Transform).position, (9, 0.5, 0), 0.01)
    assert not contacts


def test_a_save_opens_without_the_engines_private_fields(app, world):
    target = world.spawn(Transform((1, 2, 3)))
    camera = world.spawn(Follow(target, offset=(0, 1, 5)))
    app.step(5)
    app.save_game("slot.save")
    replace_in_save("slot.save", '"_', '"_former_')
    other = App()
    other.load_game("slot.save")
    other.step(5)
    close(other.world.get(camera, Transform).position, (1, 3, 8), 1e-6)


TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


def test_a_menu_that_never_loaded_the_level_finds_its_models():
    write("levels/mine/ore.obj", TRIANGLE)
    first = App()
    first.load_scene(write("levels/mine/mine.toml", '[entities.hero]\nMesh = { model = "ore.obj" }'))
    first.save_game("slot.save")
    menu = App()
    menu.load_scene(write("menus/title.toml", "[entities.title]"))
    assert load_model(load_hero(menu, Mesh).model).triangle_count == 1


@pytest.mark.parametrize(
    "level", ["app.load_scene(here / 'art/a.toml')", "app.world.spawn(Mesh(here / 'art/ore.obj'))"]
)
def test_a_slot_follows_the_game_to_a_new_folder(level):
    write("old/art/ore.obj", TRIANGLE)
    write("old/art/a.toml", '[entities.hero]\nMesh = { model = "ore.obj" }')
    code = f"""
        from pathlib import Path
        from engine import App, Mesh
        here = Path(__file__).parent
        app = App("Mine")
        if app.saves.list():
            app.saves.load("quick")
            print(app.world.get(1, Mesh).model)
        else:
            {level}
            app.saves.save("quick", thumbnail=False)
        """
    python(write("old/main.py", code))
    shutil.move("old", "new place")
    model = python(Path("new place/main.py").absolute()).strip()
    assert Path(model) == Path("new place/art/ore.obj").absolute()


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

    loaded = load_hero(app, wallet)
    app.step(20)
    close(loaded.coins, 30)


@dataclass
class Gauge:
    """It shows one field of another component."""

    shows: tuple[str, str] | None

    def __migrate__(self, current):
        self.shows = current(*self.shows)


@pytest.mark.parametrize(("shown", "expected"), [("gold", ("Wallet", "coins")), ("lint", None)])
def test_a_class_that_holds_the_names_of_fields_hears_what_became_of_them(shown, expected):
    purse = make_dataclass("Purse", [("gold", int), ("lint", int)])
    save_hero(purse(1, 2), Gauge(("Purse", shown)))
    app = patched(make_dataclass("Wallet", [("coins", int)]), Gauge, version=2)

    @app.saves.migration(2)
    def second(save):
        save.rename("Purse.gold", "coins")
        save.drop("Purse.lint")
        save.rename("Purse", "Wallet")

    assert load_hero(app, Gauge).shows == expected
