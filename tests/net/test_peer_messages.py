"""A player sends only the game's own messages, with the fields that their annotations promise."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from fuzz import arena

from engine import App, ContactBegan, EngineError, File, GameLoaded, Geometry, Texture, Transform, Vec3, tr
from engine.features.net.errors import PeerError
from engine.features.net.messages import pack_messages, unpack_messages


@dataclass(frozen=True)
class Buy:
    what: str
    count: int = 1
    at: Vec3 = (0.0, 0.0, 0.0)
    pace: Literal["slow", "fast"] = "slow"

    def __post_init__(self):
        if self.count == 0:
            raise ValueError("nothing to buy")


@dataclass
class Note:
    anything: object


@dataclass
class Avatar:
    picture: File


@dataclass
class RoundTaken:
    player: int


@dataclass
class RoundThrown:
    player: int


@dataclass
class Cheer:
    __message__ = True


@dataclass
class Secret:
    __message__ = False


@dataclass
class Reset:
    pass


def referee(world, dt):
    world.emit(RoundTaken(0))
    event = RoundThrown(1)
    world.emit(event)
    world.emit(Cheer())
    world.emit(Reset())


def menu(app):
    app.input.send(Reset())


def new_world():
    app = App()
    app.add_system(referee)
    return app.world


def through(*messages):
    return unpack_messages(new_world(), pack_messages(new_world(), messages))


def forged(name, **fields):
    return json.dumps([["value", name, fields]]).encode()


def forged_buy(**fields):
    return forged("Buy", **{"what": "tower", "count": 1, "at": ["tuple", 0, 0, 0], "pace": "slow"} | fields)


def test_a_games_message_arrives_at_a_machine_that_has_never_met_its_class():
    assert through(Buy("tower"), Buy("wall", 2, (1, 2, 3))) == (Buy("tower"), Buy("wall", 2, (1, 2, 3)))


@pytest.mark.parametrize("message", arena.MESSAGES, ids=lambda message: type(message).__name__)
def test_every_plain_value_arrives_with_its_type(message):
    (arrived,) = unpack_messages(arena.plain().world, pack_messages(arena.plain().world, [message]))
    assert repr(arrived) == repr(message)


def test_translated_text_stays_translatable():
    (note,) = through(Note(tr("Hello, {name}", name="Ada")))
    assert note.anything.source.text == "Hello, {name}"


def test_an_event_that_a_system_emits_and_a_menu_sends_is_a_message():
    assert through(Reset()) == (Reset(),)


def test_an_emitted_event_may_be_declared_a_message():
    assert unpack_messages(new_world(), forged("Cheer"))[0].__class__ is Cheer


@pytest.mark.parametrize("cls", [RoundTaken, RoundThrown])
def test_an_event_that_only_systems_emit_is_refused_at_both_ends(cls):
    with pytest.raises(EngineError, match="put `__message__ = True` in its class"):
        pack_messages(new_world(), [cls(1)])
    with pytest.raises(PeerError, match="only systems emit"):
        unpack_messages(new_world(), forged(cls.__name__, player=1))


@pytest.mark.parametrize("cls", [ContactBegan, GameLoaded, Transform])
def test_the_engines_own_events_are_refused(cls):
    world = new_world()
    world.register(cls)
    with pytest.raises(PeerError, match="no class of the game's"):
        unpack_messages(world, forged(f"engine.{cls.__name__}"))


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("text", "one of the game's dataclasses"),
        (Secret(), "no message"),
        (Buy(3), r"Buy.what holds 3"),
        (Note(float("nan")), "not finite"),
        (Note(np.array([np.inf])), "not finite"),
        (Note(1 << 70), "64 bits"),
        (Note(Path("a.png")), "can't name a file"),
        (Avatar("a.png"), "names a file"),
        (Note(Geometry(np.eye(3))), "not plain data"),
        (Note(Texture(np.zeros((1, 1, 3), np.uint8))), "not plain data"),
        (Note(GameLoaded()), "can't hold a GameLoaded"),
        (Note([[[[[[[[[[]]]]]]]]]]), "nested"),
        (Note("long" * 2000), "at most 4096 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_sender_is_told_what_cannot_travel(message, reason):
    with pytest.raises(EngineError, match=reason):
        pack_messages(new_world(), [message])


def repeating_phrase(depth):
    inner = repeating_phrase(depth - 1) if depth else "word"
    return ["{a}" * 20, None, "", None, [["a", "", inner]]]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (forged_buy(count="many"), "Buy.count"),
        (forged_buy(count=1.5), "Buy.count"),
        (forged_buy(count=0), "nothing to buy"),
        (forged_buy(what=None), "Buy.what"),
        (forged_buy(what="\ud800"), "damaged"),
        (forged_buy(at=["tuple", 1, 2]), "Buy.at"),
        (forged_buy(at=["tuple", 1, 2, float("inf")]), "not finite"),
        (forged_buy(pace="instant"), "Buy.pace"),
        (forged_buy(__class__=1), "other fields"),
        (forged("Note", anything=["file", "a.png"]), "unknown value"),
        (forged("Note", anything=["fixture", "world"]), "unknown value"),
        (forged("Note", anything=["value", "engine.Geometry", {}]), "can't hold a Geometry"),
        (forged("Note", anything=["phrase", repeating_phrase(12)]), "too long"),
        (forged("Path"), "no class named"),
        (json.dumps([["value", "Reset", {}]] * 33).encode(), "at most 32 messages"),
        (b"[" * 4000, "damaged"),
        (b" " * 5000, "at most 4096 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_forged_message_is_refused(data, reason):
    with pytest.raises(PeerError, match=reason):
        unpack_messages(new_world(), data)
