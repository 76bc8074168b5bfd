"""A seat's ticks as bytes."""

import math
import random
from dataclasses import dataclass

import pytest

from engine import EngineError, Input, World
from engine.features.net.errors import PeerError
from engine.features.net.input_codec import MAX_RUN_TICKS, MAX_TICK_BYTES, InputCodec
from engine.plugin import ActionState, RawInput, SeatInput

REPEATED_TICKS = 15


@dataclass
class Chat:
    text: str


def read_everything(world: World, dt: float) -> None:
    keys = world.resource(Input)
    world.events(Chat)
    for name in ("move", "turn", "strafe", "jump", "k"):
        keys.axis(name)


@pytest.fixture
def codec(app):
    app.add_system(read_everything)
    app.step()
    codec = InputCodec(app.world)
    RawInput(app.world).own_seat = 1
    RawInput(app.world).limit_messages(codec.fit_messages)
    return codec


def take(app):
    return RawInput(app.world).take_seat_input(1)


def random_run(rng):
    def pixels():
        return tuple(rng.choice([0, 1, rng.randint(-(2**17), 2**17)]) / 4 for _ in range(2))

    def seat():
        actions = {}
        for name in rng.sample(
            ["move", "jump", "k", "tir\N{LATIN SMALL LETTER E WITH ACUTE}"], rng.randint(0, 4)
        ):
            axis = rng.choice([1, -1, rng.randint(1, 128) / 128])
            actions[name] = ActionState(axis, *(rng.random() < 0.5 for _ in range(3)))
        screen = (rng.choice([1, 32768]), 720)
        return SeatInput(actions, pixels(), rng.choice([0, -256, 1 / 64]), pixels(), screen)

    run = [seat()]
    for _ in range(rng.choice([0, 3, 20, MAX_RUN_TICKS - 1])):
        run.append(rng.choices([None, run[-1], seat()], [1, 10, 3])[0])
    return run


def test_a_run_comes_back_as_it_was(codec):
    rng = random.Random(1)
    for run in [[], [None], *(random_run(rng) for _ in range(60))]:
        assert codec.decode(codec.encode(run)) == run


def test_what_the_devices_give_is_already_rounded(app, codec):
    app.input.press("pad left stick up", 0.499)
    app.input.move_mouse(1e9, math.nan, wheel=0.3)
    seat = take(app)
    assert codec.decode(codec.encode([seat])) == [seat]
    assert not seat.actions["move"].held


def test_a_steady_tick_takes_about_a_byte(app, codec):
    app.input.press("w")
    app.input.move_mouse(640, 360)
    take(app)
    assert len(codec.encode([take(app) for _ in range(REPEATED_TICKS)])) <= 22


def test_a_moving_mouse_and_stick_take_few_bytes(app, codec):
    rng = random.Random(2)
    run = []
    for tick in range(REPEATED_TICKS + 1):
        app.input.move_mouse(12 + rng.randint(-3, 3), rng.randint(-3, 3))
        app.input.press("pad left stick up", math.cos(tick / 15))
        app.input.press("pad left stick left", math.sin(tick / 15))
        run.append(take(app))
    assert len(codec.encode(run[1:])) <= 70


def test_an_agreed_name_is_not_spelt_out(app):
    run = [SeatInput({"handbrake": ActionState(1.0, True)})]
    agreed = InputCodec(app.world, ["handbrake"])
    assert agreed.decode(agreed.encode(run)) == run
    assert len(agreed.encode(run)) <= len(InputCodec(app.world).encode(run)) - 8


def test_messages_ride_with_their_ticks(app, codec):
    app.input.send(Chat("hello"))
    run = [take(app), take(app)]
    assert [seat.messages for seat in codec.decode(codec.encode(run))] == [(Chat("hello"),), ()]


def noise(length, seed=0):
    return random.Random(seed).randbytes(length // 2).hex()


def test_messages_that_do_not_fit_wait_for_later_ticks(app, codec):
    sent = [Chat(noise(200, number)) for number in range(5)]
    for message in sent:
        app.input.send(message)
    run = [take(app) for _ in sent]
    assert [message for seat in run for message in seat.messages] == sent
    assert len(run[0].messages) < len(sent)


def test_a_message_that_can_never_fit_is_refused_when_it_is_sent(app, codec):
    with pytest.raises(EngineError, match="Chat"):
        app.input.send(Chat(noise(900)))
    assert take(app).messages == ()


def test_the_fullest_tick_fits_a_datagram(codec):
    names = [f"{number:020}" for number in range(SeatInput.MAX_ACTIONS)]
    actions = dict.fromkeys(names, ActionState(-1.0, False, True, True))
    far = (32768.0, 32768.0)
    empty = len(codec.encode([SeatInput(actions, far, 256.0, far, (32768, 32768))]))
    assert empty + 400 + 3 <= MAX_TICK_BYTES


def test_a_run_is_cut_to_fit(codec):
    rng = random.Random(3)
    run = [seat for _ in range(20) for seat in random_run(rng)]
    data, count = codec.encode_within(run, 200)
    assert len(data) <= 200
    assert count > 0
    assert codec.decode(data) == run[:count]


@pytest.mark.parametrize(
    "seat",
    [
        SeatInput({"move": ActionState(2.0)}),
        SeatInput({str(number): ActionState(1.0) for number in range(25)}),
        SeatInput({"x" * 21: ActionState(1.0)}),
        SeatInput(motion=(1e5, 0)),
        SeatInput(pointer=(4e4, 0)),
        SeatInput(wheel=300),
        SeatInput(screen=(0, 1)),
    ],
)
def test_what_is_out_of_range_is_refused(codec, seat):
    with pytest.raises(PeerError):
        codec.decode(codec.encode([seat]))


def test_damaged_bytes_are_refused_or_give_input_that_can_be_passed_on(codec):
    rng = random.Random(4)
    refused = 0
    for _ in range(40):
        good = codec.encode(random_run(rng)[:6])
        for _ in range(25):
            data = bytearray(good[: rng.choice([len(good), len(good), rng.randint(1, len(good))])])
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
            try:
                run = codec.decode(bytes(data))
            except PeerError:
                refused += 1
            else:
                assert codec.decode(codec.encode(run)) == run
    assert 0 < refused < 1000
