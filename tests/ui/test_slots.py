"""Slots: moving stacks between them with each device, and the events that this sends."""

import gc
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from pointer import Pointer

from engine import App, EngineError, ItemStack, ItemType, SlotMove, Texture
from support import tap, write

ITEMS = {
    "sword": ItemType(Texture(np.full((4, 4, 3), (255, 0, 255))), "Sharp", tags=("hand",)),
    "axe": ItemType(tags=("hand",)),
    "potion": ItemType(limit=10),
}
SWORD = ItemStack("sword")
AXE = ItemStack("axe")


def potions(count):
    return ItemStack("potion", count)


START = [SWORD, potions(7), potions(6), AXE, None, None]


@dataclass
class Pack:
    bag: list[ItemStack | None]
    worn: list[ItemStack | None]


def add_inventory(app, *, pauses=False):
    """A bag of three columns and two rows, and to the right of it a slot for a hand."""
    app.world.add_resource(Pack(list(START), [None]))
    game = SimpleNamespace(app=app, mouse=Pointer(app), uses=[])
    game.pack = lambda: app.world.resource(Pack)

    @app.screen(pauses=pauses, keys="i")
    def inventory(ui, world):
        with ui.row():
            game.bag = ui.slots("bag", game.pack().bag, ITEMS, columns=3)
            game.worn = ui.slots("worn", game.pack().worn, ITEMS, accepts="hand")
        for use in ("pressed", "right_clicked"):
            if getattr(game.bag, use) is not None:
                game.uses.append((use, getattr(game.bag, use)))

    @app.system
    def rearrange(world, dt):
        for move in world.events(SlotMove):
            move.apply(bag=game.pack().bag, worn=game.pack().worn)

    return game


def opened(app, **options):
    game = add_inventory(app, **options)
    tap(app, "i")
    return game


@pytest.fixture
def game(app):
    return opened(app)


def drag(game, start, end):
    game.mouse.drag(start, end)
    game.app.advance(1 / 60)


@pytest.mark.parametrize(
    ("start", "end", "bag"),
    [
        (0, 5, [None, potions(7), potions(6), AXE, None, SWORD]),
        (0, 1, [potions(7), SWORD, potions(6), AXE, None, None]),
        (1, 2, [SWORD, potions(3), potions(10), AXE, None, None]),
        (4, 0, START),
    ],
    ids=["moves", "swaps", "stacks to the limit", "from an empty slot"],
)
def test_a_drag(game, start, end, bag):
    drag(game, game.bag.rect(start), game.bag.rect(end))
    assert game.pack().bag == bag


@pytest.mark.parametrize(("start", "worn"), [(0, SWORD), (1, None)])
def test_a_slot_takes_only_what_it_accepts(game, start, worn):
    drag(game, game.bag.rect(start), game.worn.rect(0))
    assert game.pack().worn == [worn]


@pytest.mark.parametrize(("end", "worn"), [(3, AXE), (1, SWORD)])
def test_a_swap_must_suit_both_slots(game, end, worn):
    drag(game, game.bag.rect(0), game.worn.rect(0))
    drag(game, game.worn.rect(0), game.bag.rect(end))
    assert game.pack().worn == [worn]


def test_a_drag_that_ends_on_no_slot_is_cancelled(game):
    drag(game, game.bag.rect(0), (5, 5))
    game.mouse.click(game.bag.rect(5))
    assert game.pack().bag == START


def test_a_drag_within_one_frame_counts(game):
    game.mouse.move_to(game.bag.rect(0))
    game.app.input.press("mouse left")
    game.app.input.move_mouse(0, 70)
    game.app.input.release("mouse left")
    game.app.advance(1 / 60)
    game.app.advance(1 / 60)
    assert game.pack().bag[3] == SWORD


def test_a_dragged_icon_follows_the_pointer(game):
    game.mouse.move_to(game.bag.rect(0))
    game.mouse.press()
    game.mouse.move_to((200, 100))
    assert tuple(game.app.screenshot((640, 360))[50, 100]) == (255, 0, 255)


def test_a_drag_goes_from_a_screen_to_a_hud(app):
    game = add_inventory(app)

    @app.hud
    def hud(ui, world):
        with ui.row(anchor="bottom"):
            game.belt = ui.slots("belt", [None], ITEMS)

    tap(app, "i")
    game.mouse.drag(game.bag.rect(0), game.belt.rect(0))
    assert game.belt.stacks == (SWORD,)


@pytest.mark.parametrize(("prefix", "press"), [("", "return"), ("pad ", "pad a")])
def test_keys_or_a_pad_pick_up_and_put_down(game, prefix, press):
    tap(game.app, press, *[prefix + "right"] * 3, press)
    assert game.pack().worn == [SWORD]


def test_a_refused_stack_stays_in_the_hand(game):
    tap(game.app, "right", "return", "right", "right", "return", "left", "down", "return")
    assert game.pack().bag[5] == potions(7)


@pytest.mark.parametrize("back", ["escape", "pad b"])
def test_back_cancels_a_move_and_leaves_the_screen_open(game, back):
    tap(game.app, "return", "right", back, "down", "return")
    assert game.app.screens.current == "inventory"
    assert game.pack().bag == START


def test_closing_the_screen_cancels_a_move(game):
    tap(game.app, "return", "i", "i", "down", "right", "return")
    assert game.pack().bag == START


def test_x_puts_down_one_at_a_time(game):
    tap(game.app, "pad right", "pad a", "pad down", "pad x", "pad x", "pad right", "pad a")
    assert game.pack().bag == [SWORD, None, potions(6), AXE, potions(2), potions(5)]


def test_a_stack_that_the_game_takes_away_leaves_the_hand(game):
    tap(game.app, "return")
    game.pack().bag[0] = potions(1)
    tap(game.app, "right", "down", "return")
    assert game.pack().bag[4] is None


def test_clicks_give_their_slot(game):
    game.mouse.click(game.bag.rect(2))
    game.mouse.click(game.bag.rect(0), "right")
    assert game.uses == [("pressed", 2), ("right_clicked", 0)]


def test_the_pointer_gives_its_slot(game):
    game.mouse.move_to(game.bag.rect(4))
    assert (game.bag.hovered, game.worn.hovered) == (4, None)


def test_a_paused_clock_shows_the_moves_that_the_next_tick_makes(app):
    app.clock.paused = True
    game = opened(app, pauses=True)
    tap(app, "return", "right", "return", "return", "down", "return")
    moved = [potions(7), None, potions(6), AXE, SWORD, None]
    assert list(game.bag.stacks) == moved
    assert game.pack().bag == START
    app.step()
    assert game.pack().bag == moved


def test_a_screen_that_pauses_gets_one_tick_for_each_move(app):
    game = opened(app, pauses=True)
    before = app.tick
    tap(app, "return", "right", "return", "return", "down", "return")
    assert game.pack().bag == [potions(7), None, potions(6), AXE, SWORD, None]
    assert app.tick == before + 2


def test_the_last_potion_is_drunk_once_in_a_screen_that_pauses(app):
    bag = [potions(1)]
    drunk = []

    @app.screen(pauses=True, keys="i")
    def inventory(ui, world):
        slot = ui.slots("bag", bag, ITEMS).right_clicked
        if slot is not None and bag[slot]:
            app.input.send(bag[slot])

    @app.system
    def drink(world, dt):
        for potion in world.events(ItemStack):
            drunk.append(potion)
            bag[0] = None

    tap(app, "i", "pad x", "pad x")
    assert (drunk, app.screens.current) == ([potions(1)], "inventory")


def test_a_slider_that_sends_in_every_frame_of_a_pause_gets_a_tick_only_when_let_go(app):
    seen = {}

    @app.screen(pauses=True, keys="i")
    def options(ui, world):
        app.input.send(potions(ui.slider("", 1, 0, 9, step=1)))
        seen["rect"] = ui.last.rect

    tap(app, "i")
    before = app.tick
    mouse = Pointer(app)
    mouse.drag(seen["rect"], (700, 360))
    mouse.move_to((5, 5))
    mouse.move_to((9, 9))
    assert app.tick == before + 1


def test_a_button_that_sends_and_closes_leaves_the_game_running(app):
    @app.screen(pauses=True, keys="i")
    def shop(ui, world):
        if ui.button("Buy"):
            app.input.send(SWORD)
            app.screens.close()

    tap(app, "i", "return")
    assert not app.clock.paused


def test_what_is_sent_behind_the_title_waits_for_the_game(app):
    app.screens.add_title("Game")

    @app.screen(pauses=True)
    def gifts(ui, world):
        if ui.button("Start with a sword"):
            app.input.send(SWORD)

    app.screens.open("title")
    app.screens.open("gifts")
    tap(app, "return", "return")
    assert app.tick == 0


def test_the_shift_of_a_right_click_never_reaches_the_game(game):
    held = []
    game.app.add_system(lambda world, dt: held.append(game.app.input.held("left shift")))
    game.app.input.press("left shift")
    tap(game.app, "return")
    assert game.uses == [("right_clicked", 0)]
    assert held == [False, False]


@pytest.mark.parametrize("go_back", [lambda app: app.load_game("a.save"), lambda app: app.rewind(12)])
def test_a_drag_is_cancelled_when_time_goes_back_to_before_its_stack_was_there(game, go_back):
    game.app.keep_history()
    game.app.save_game("a.save")
    game.app.step(9)
    tap(game.app, "return", "down", "return")  # the sword and the axe swap
    game.mouse.move_to(game.bag.rect(0))
    game.mouse.press()
    go_back(game.app)
    game.mouse.move_to(game.bag.rect(5))
    game.mouse.release()
    game.app.advance(1 / 60)
    assert game.pack().bag == START


def test_a_list_scrolls_to_the_focused_slot(app):
    seen = {}

    @app.screen
    def chest(ui, world):
        with ui.scroll(200) as seen["list"]:
            seen["slots"] = ui.slots("chest", [None] * 20, ITEMS, columns=2)

    app.screens.open("chest")
    app.advance(1 / 60)
    tap(app, *["down"] * 7)
    _, list_top, _, list_height = seen["list"].rect
    _, top, _, height = seen["slots"].rect(14)
    assert seen["slots"].focused == 14
    assert list_top <= top <= list_top + list_height - height


def test_slots_run_from_the_right_in_arabic(game):
    game.app.languages.current = "ar"
    game.app.advance(1 / 60)
    tap(game.app, "left")
    assert game.bag.focused == 1
    assert game.worn.rect(0)[0] < game.bag.rect(1)[0] < game.bag.rect(0)[0]


@pytest.fixture(params=[False, True], ids=["running", "paused"])
def played(request):
    with App() as app:
        game = add_inventory(app, pauses=request.param)
        app.record("a.rec")
        app.keep_history()
        tap(app, "i", "return", "right", "return", "right", "return", "left", "left", "return", "i", "w")
        assert game.pack().bag[:3] == [potions(10), SWORD, potions(3)]
    return game


def test_moves_replay(played, app):
    game = add_inventory(app)
    app.step(app.replay("a.rec"))
    assert game.pack() == played.pack()


def test_moves_outlast_a_rewind(played):
    bag = list(played.pack().bag)
    played.app.rewind(5)
    played.app.rewind(-5)
    assert played.pack().bag == bag


def test_a_game_saved_in_a_pause_has_the_moves_made_in_it(app):
    app.clock.paused = True
    opened(app, pauses=True)
    tap(app, "return", "down", "return")
    app.save_game("a.save")
    with App() as later:
        game = add_inventory(later)
        later.load_game("a.save")
        later.step()
        assert game.pack().bag[3] == SWORD


@pytest.mark.parametrize(
    "bag", [[potions(1), None], [potions(2), SWORD], [potions(2), potions(9)], [AXE, None], [potions(2)]]
)
def test_a_move_that_no_longer_fits_changes_nothing(bag):
    before = list(bag)
    assert not SlotMove("bag", 0, "bag", 1, potions(2), limit=10).apply(bag=bag)
    assert bag == before


def test_a_move_names_the_list_that_it_was_not_given():
    with pytest.raises(EngineError, match="no list named 'worn'"):
        SlotMove("bag", 0, "worn", 0, SWORD).apply(bag=[SWORD])


@pytest.mark.parametrize(
    ("stacks", "options", "message"),
    [
        ([ItemStack("swrod")], {}, "'bag' hold 'swrod'.*sword"),
        (["sword"], {}, "an ItemStack or None, not 'sword'"),
        ([None], {"accepts": ["head", "hand"]}, "`accepts` has 2"),
    ],
)
def test_a_mistake_in_slots_is_named(app, stacks, options, message):
    app.hud(lambda ui, world: ui.slots("bag", stacks, ITEMS, **options))
    with pytest.raises(EngineError, match=message):
        app.advance(1 / 60)


def test_a_scene_file_fills_slots(app):
    seen = []
    app.world.register(Pack)
    stacks = '[{ item = "potion", count = 3 }, { item = "", count = 0 }]'
    app.load_scene(write("level.toml", f"[entities.hero]\nPack = {{ bag = {stacks}, worn = [] }}"))
    ((_, (pack,)),) = app.world.query(Pack)
    app.hud(lambda ui, world: seen.extend(ui.slots("bag", pack.bag, ITEMS).stacks))
    app.advance(1 / 60)
    assert [stack or None for stack in seen] == [potions(3), None]


def calls_in_a_still_frame(count):
    with App() as app:
        stacks = [SWORD, potions(3)] * (count // 2)
        app.hud(lambda ui, world: ui.slots("chest", stacks, ITEMS, columns=25))
        for _ in range(3):
            app.advance(1 / 60)
        gc.collect()  # or what other tests have left may be finalised meanwhile
        calls = []
        sys.setprofile(lambda frame, event, argument: calls.append(event))
        app.advance(1 / 60)
        sys.setprofile(None)
    return calls.count("call")


def test_more_slots_take_no_more_calls_in_a_still_frame():
    assert calls_in_a_still_frame(500) == calls_in_a_still_frame(2)
