"""Each machine's input as one seat of a match. The machines here run in step, with no network."""

from dataclasses import dataclass
from itertools import pairwise

import pytest

from engine import App, Controllable, EngineError, Input, Transform, World
from engine.plugin import ActionState, Interceptor, RawInput, SeatInput, mouse_turn
from support import write


@dataclass
class Order:
    item: str


class Table:
    """Two machines with one game."""

    def __init__(self, apps):
        self.host, self.guest = self.apps = apps
        self.seats = [None, None]
        for seat, app in enumerate(apps):
            RawInput(app.world).own_seat = seat

    def each_does(self, action):
        return [action(app) for app in self.apps]

    def log(self, read, phase="update"):
        """For each machine, a list that gets `read(input)` in each tick or frame."""
        logs = ([], [])
        for app, log in zip(self.apps, logs, strict=True):
            app.add_system(lambda world, dt, log=log: log.append(read(world.resource(Input))), phase)
        return logs

    def step(self, ticks=1, *, frames=False):
        for _ in range(ticks):
            before = self.seats
            self.seats = [RawInput(app.world).take_seat_input(seat) for seat, app in enumerate(self.apps)]
            for app in self.apps:
                RawInput(app.world).give_seats(self.seats, before)
                if frames:
                    app.advance(1 / 60)
                else:
                    app.step()


@pytest.fixture
def table():
    with App() as host, App(size=(800, 600)) as guest:
        yield Table((host, guest))


def answers(player, name):
    return player.pressed(name), player.held(name), player.released(name), player.axis(name)


def tap(app, key):
    app.input.press(key)
    app.input.release(key)


@pytest.mark.parametrize("name", ["fire", "jump", "move", "k", "a very long name for an action, and more"])
def test_a_seat_reads_everywhere_as_the_same_devices_do_offline(table, app, name):
    offline = []
    app.add_system(lambda world, dt: offline.append(answers(app.input, name)))
    logs = table.log(lambda keys: answers(keys.player(1), name))
    for machine in (app, *table.apps):
        machine.input.bind("fire", "k", "space")
        machine.input.bind("a very long name for an action, and more", "k")
    changes = [{"k": 1, "w": 1}, {"space": 1}, {"k": 0, "s": 1}, {"space": 0, "w": 0}, {"s": 0}, {}]
    for change in [*changes, {"pad left stick up": 0.25}, {"pad left stick up": 0.75}, "k", {}]:
        for machine in (app, table.guest):
            if isinstance(change, str):
                tap(machine, change)
            else:
                for control, strength in change.items():
                    machine.input.press(control, strength)
        app.step()
        table.step()
    assert logs == (offline, offline)
    assert any(pressed for pressed, *_ in offline)


def test_a_machine_presses_only_for_its_own_seat(table):
    logs = table.log(lambda keys: [keys.player(number).held("jump") for number in range(3)])
    table.each_does(lambda app: app.input.assign(2, "keyboard"))
    table.guest.input.press("space", player=2)
    table.step()
    assert logs == ([[False, True, False]],) * 2


def test_a_script_plays_its_own_seat(table):
    logs = table.log(lambda keys: (keys.player(0).held("jump"), keys.player(1).held("jump")))
    table.guest.input.play_script(write("a.toml", 'hold = [{ ticks = [1, 2], keys = ["space"] }]'))
    table.step(3)
    assert logs[0] == [(False, False), (False, True), (False, False)]


@pytest.mark.parametrize(("key", "axis"), [("w", 1), ("up", 1), ("down", 0)])
def test_a_guest_has_player_0s_controls_and_the_free_ones_of_its_seat(table, key, axis):
    table.each_does(lambda app: app.input.player(1).bind_axis("move", "up", "down"))
    table.each_does(lambda app: app.input.player(0).bind("duck", "down"))
    table.guest.input.press(key)
    table.step()
    assert table.host.input.player(1).axis("move") == axis


@pytest.mark.parametrize(("key", "held"), [("j", [False, True]), ("space", [True, False])])
def test_rebinding_is_one_players_own(table, key, held):
    logs = table.log(lambda keys: [keys.player(number).held("jump") for number in range(2)])
    RawInput(table.guest.world).player_bindings = {"jump": (("j",), None)}
    table.each_does(lambda app: app.input.press(key))
    table.step()
    assert logs == ([held], [held])


def test_the_controls_screen_rebinds_a_guests_seat(table):
    guest = table.guest
    for app in table.apps:
        for number, key in enumerate(("x", "y")):
            app.input.assign(number, "keyboard")
            app.input.player(number).bind("fire", key)
    table.step()
    guest.screens.add_settings()
    guest.screens.open("controls")
    for key in ("return", "j"):
        guest.advance(0)
        tap(guest, key)
        guest.advance(0)
    guest.screens.close()
    guest.advance(0)
    guest.input.press("j")
    table.step()
    assert table.host.input.player(1).held("fire")


def test_compiled_systems_read_every_seat(table):
    def rise(transform: Transform, keys: Input) -> None:
        transform.position[1] += keys.player(1).axis("u")

    table.each_does(lambda app: app.each(rise))
    movers = table.each_does(lambda app: app.world.spawn(Controllable(player=1)))
    table.guest.input.press("w")
    table.guest.input.press("u")
    table.step(10)
    for app, mover in zip(table.apps, movers, strict=True):
        assert tuple(app.world.get(mover, Transform).position) == pytest.approx((0, 10, -1), abs=1e-5)


def test_an_unknown_name_raises_as_it_does_offline(table):
    table.step()
    with pytest.raises(EngineError, match="no action, axis or key is named 'jmup'"):
        table.host.input.player(1).held("jmup")


def test_presence_follows_the_seats(app):
    log = []
    second = app.input.player(1)
    app.add_system(lambda world, dt: log.append((second.joined, second.present, second.departed)))
    stream = [None, None, SeatInput(), SeatInput(), None, None]
    for before, now in pairwise(stream):
        RawInput(app.world).give_seats([SeatInput(), now], [SeatInput(), before])
        app.step()
    assert log == [(0, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)]


@pytest.mark.parametrize("now", [None, SeatInput()])
def test_a_player_who_leaves_or_falls_silent_releases_what_they_held(app, now):
    RawInput(app.world).give_seats([now], [SeatInput({"jump": ActionState(1.0, held=True)})])
    app.step()
    assert answers(app.input, "jump") == (False, False, True, 0.0)


def test_a_prediction_repeats_only_what_stays_held():
    actions = {"jump": ActionState(1.0, True, True), "tap": ActionState(1.0, True, True, True)}
    seat = SeatInput(actions, motion=(1, 2), wheel=1, pointer=(3, 4), messages=(Order("a"),))
    assert seat.predicted() == SeatInput({"jump": ActionState(1.0, True)}, pointer=(3, 4))


# What is sent


def test_keys_that_the_game_does_not_read_are_not_sent(table):
    table.log(lambda keys: keys.held("k"))
    for key in "kpw":
        table.guest.input.press(key)
    table.step()
    assert set(table.seats[1].actions) == {"k"}


SECRET_KEYS = {"cheat": "n"}


def is_cheating(keys):
    return keys.pressed("m") and keys.held(SECRET_KEYS["cheat"])


def test_a_key_that_the_code_mentions_works_the_first_time_that_it_is_read(table):
    logs = table.log(lambda keys: is_cheating(keys.player(1)))
    table.guest.input.press("n")
    table.step()
    table.guest.input.press("m")
    table.step()
    assert logs[0] == [False, True]


def test_a_compiled_systems_keys_are_sent_before_it_has_run(table):
    def rise(transform: Transform, keys: Input) -> None:
        transform.position[1] += keys.axis("u")

    table.guest.each(rise, when=lambda world: False)
    table.guest.input.press("u")
    table.step()
    assert "u" in table.seats[1].actions


def test_a_tap_of_a_key_whose_name_is_computed_is_not_lost(table):
    logs = table.log(lambda keys: keys.player(1).pressed(str(len("seven.."))))
    tap(table.guest, "7")
    table.step(3)
    assert logs[0].count(True) == 1


def test_typing_is_not_sent(table):
    class Console(Interceptor):
        def text_box(self):
            return (0, 0, 10, 10)

    table.log(lambda keys: keys.held("k"))
    RawInput(table.guest.world).intercept(Console())
    table.guest.input.press("k")
    table.step(2)
    assert not table.seats[1].actions


# The mouse, rumble and frames


def test_each_player_has_their_own_mouse(table):
    def mice(keys):
        players = map(keys.player, range(2))
        return [(one.mouse_motion, one.mouse_position, one.wheel, one.screen_size) for one in players]

    logs = table.log(mice)
    table.guest.input.move_mouse(30, 4, wheel=2)
    table.step()
    assert logs == ([[((0, 0), (0, 0), 0, (1280, 720)), ((30, 4), (30, 4), 2, (800, 600))]],) * 2


def test_rounding_loses_none_of_a_slow_mouses_motion(table):
    logs = table.log(lambda keys: keys.player(1).mouse_motion[0])
    for _ in range(20):
        table.guest.input.move_mouse(0.05, 0)
        table.step()
    assert sum(logs[0]) == 1


def test_offline_the_mouse_is_that_of_the_players_with_the_keyboard(app):
    app.input.assign(0, "pad")
    app.input.assign(1, "keyboard")
    app.input.move_mouse(3, 4)
    app.step()
    motions = [keys.mouse_motion for keys in (app.input, app.input.player(0), app.input.player(1))]
    assert motions == [(3, 4), (0, 0), (3, 4)]


def test_a_rig_captures_only_its_own_players_mouse(table):
    table.log(lambda keys: mouse_turn(keys.player(1), "captured", 1.0))
    table.step()
    assert table.each_does(lambda app: RawInput(app.world).game_captures_mouse) == [False, True]


def test_a_player_captures_only_their_own_mouse(table):
    for app in table.apps:
        app.input.player(1).capture_mouse = True
    assert table.each_does(lambda app: RawInput(app.world).game_captures_mouse) == [False, True]


def test_rumble_reaches_only_that_players_machine(table):
    table.log(lambda keys: keys.player(1).rumble())
    table.step()
    assert table.each_does(lambda app: len(app.runtime.input.rumbles)) == [0, 1]


def test_frame_systems_see_this_machines_devices_and_the_other_seats(table):
    table.log(lambda keys: keys.held("jump"))
    logs = table.log(lambda keys: (keys.pressed("p"), keys.player(0).pressed("jump")), "frame")
    table.guest.input.press("p")
    table.host.input.press("space")
    table.step(2, frames=True)
    assert logs == ([(False, True), (False, False)], [(True, True), (False, False)])


# Messages


def orders(keys):
    return [keys.player(number).sent(Order) for number in range(2)]


def test_a_message_names_the_machine_that_sent_it(table):
    logs = table.log(orders)
    table.guest.input.player(0).send(Order("tower"))
    table.step(2)
    assert logs == ([[[], [Order("tower")]], [[], []]],) * 2


def test_what_a_tick_sends_arrives_once(table):
    def send_at_first(world: World, dt: float) -> None:
        if world.tick == 0:
            world.resource(Input).send(Order("gift"))

    table.each_does(lambda app: app.add_system(send_at_first))
    logs = table.log(orders)
    table.step(3)
    assert logs == ([[[], []], [[Order("gift")], []], [[], []]],) * 2


def test_offline_a_menus_message_is_from_the_player_who_worked_it(app):
    log = []
    app.add_system(lambda world, dt: log.extend(orders(app.input)[1]))

    @app.screen
    def shop(ui, world):
        if ui.button("Buy"):
            app.input.send(Order("tower"))

    app.screens.open("shop")
    app.advance(1 / 60)
    app.input.press("pad a", player=1)
    app.input.release("pad a", player=1)
    for _ in range(3):
        app.advance(1 / 60)
    assert log == [Order("tower")]


def test_a_waiting_messages_sender_is_saved(app):
    app.input.player(1).send(Order("tower"))
    app.save_game("a.save")
    app.step()
    app.load_game("a.save")
    app.step()
    assert orders(app.input) == [[], [Order("tower")]]


# Snapshots, saves and recordings


def bind_dash_in_tick_1(world: World, dt: float) -> None:
    if world.tick == 1:
        world.resource(Input).bind("dash", "x")


def test_a_binding_that_a_tick_adds_works(table):
    table.each_does(lambda app: app.add_system(bind_dash_in_tick_1))
    table.step(2)
    table.guest.input.press("x")
    table.step()
    assert table.host.input.player(1).pressed("dash")


def test_a_rollback_undoes_a_ticks_binding(table):
    table.host.add_system(bind_dash_in_tick_1)
    snapshot = table.host.snapshot()
    table.step(2)
    table.host.restore(snapshot)
    assert "dash" not in table.host.input.bindings


def test_a_late_joiner_learns_what_ticks_have_bound_and_keeps_its_own_keys(table):
    table.each_does(lambda app: app.input.bind("fire", "f"))
    table.guest.input.bind("fire", "g")
    table.host.add_system(bind_dash_in_tick_1)
    table.host.step(2)
    table.host.save_game("a.save")
    table.guest.load_game("a.save")
    assert RawInput(table.guest.world).game_bindings == {"fire": (("g",), None), "dash": (("x",), None)}


def test_a_rollback_leaves_this_machines_devices_and_messages_alone(table):
    table.log(lambda keys: keys.held("jump"))
    table.step()
    snapshot = table.guest.snapshot()
    table.guest.input.press("space")
    table.guest.input.send(Order("tower"))
    table.guest.restore(snapshot)
    table.step()
    assert table.seats[1].actions["jump"].pressed
    assert table.seats[1].messages == (Order("tower"),)


def test_a_save_of_a_match_goes_on_offline_with_local_input(table, app):
    table.log(lambda keys: keys.held("jump"))
    table.each_does(lambda app: app.input.press("space"))
    table.step()
    table.host.save_game("a.save")
    app.load_game("a.save")
    app.input.press("w")
    app.step()
    assert (app.input.axis("move"), app.input.held("jump"), app.input.player(1).present) == (1, False, False)


def test_a_recording_of_a_match_replays_offline_with_every_seat(table, app):
    def read(keys):
        second = keys.player(1)
        return answers(second, "jump"), second.mouse_motion, second.joined, second.present, orders(keys)

    logs = table.log(read)
    table.host.record("a.rec")
    table.step()
    table.guest.input.press("space")
    table.guest.input.move_mouse(1.5, 2)
    table.guest.input.send(Order("tower"))
    table.step(3)
    table.host.record(None)
    replayed = []
    app.add_system(lambda world, dt: replayed.append(read(app.input)))
    app.step(app.replay("a.rec"))
    assert replayed == logs[0]
    assert replayed[1] == ((True, True, False, 1), (1.5, 2), False, True, [[], [Order("tower")]])


def test_leaving_a_match_gives_the_devices_back(table):
    table.step()
    RawInput(table.guest.world).own_seat = None
    table.guest.input.press("space", player=2)
    table.guest.step()
    assert [table.guest.input.player(number).held("jump") for number in range(3)] == [False, False, True]
