"""What menus do in each frame: act on their input, call the screens' functions, and draw their widgets."""

from engine import App, File, Sound, play_sound, tr
from engine.plugin import (
    AppHooks,
    Canvas,
    OnlineRefusal,
    RawInput,
    is_replaying,
    new_canvas,
    player_changes,
    set_hud_font,
    show_canvas,
)

from .matches import MatchFollower
from .menu_input import MenuInput
from .picture import ScreenPicture
from .stack import OpenScreen, ScreenStack
from .ui import Ui
from .widget import Widget, WidgetTree

_SCREEN_PADDING = 28
_LONGEST_FRAME_SECONDS = 0.25
"""A slow frame takes no more than this from the wait for a key."""


class ScreenRunner(AppHooks):
    """Runs the top screen and the HUDs, after the frame systems."""

    def __init__(self, app: App, stack: ScreenStack, menu_input: MenuInput) -> None:
        self._app = app
        self._stack = stack
        self._menu_input = menu_input
        self._raw = RawInput(app.world)
        self._match = MatchFollower(app, stack)
        self._last_pointer = self._raw.pointer
        self._is_in_screen_function = False
        """A screen's function may take a screenshot, which must not call that function again."""

    def on_start(self, *, has_player: bool) -> None:
        self._show_first(has_player=has_player)
        if self._stack.is_online:
            self._match.follow(0.0)

    def _show_first(self, *, has_player: bool) -> None:
        stack = self._stack
        if not stack.first:
            return
        if has_player:
            if not stack.screens:
                stack.open_first()
            return
        on_skip = stack.definitions[stack.first].on_skip
        if on_skip and not (is_replaying(self._app) or self._app.tick):
            with player_changes(self._app):
                on_skip()

    def after_tick(self) -> None:
        if not self._match.is_active:  # Online, only a frame's last tick counts, since others may be wrong.
            self._stack.follow_state()

    def after_frame(self, seconds: float, *, for_picture: bool) -> None:
        stack = self._stack
        if (self._match.is_active or stack.ticks.driver) and not for_picture:
            self._match.follow(seconds)
        stack.follow_state()
        if stack.theme.font:
            set_hud_font(self._app.world, stack.theme.font)
        if self._is_in_screen_function or not (stack.screens or stack.huds):
            return
        huds = stack.shown_huds()
        if for_picture:
            self._show_all(huds, is_live=False)
        else:
            self._take_input(seconds)
            if any(screen.focus.has_actions for screen in huds + stack.screens[-1:]):
                # Looking for changes is costly, so it is done only in a frame in which a control is used.
                state = self._app.world.state
                with player_changes(self._app, can_wait=self._is_dragging):
                    self._show_all(huds, is_live=True)
                if stack.is_guest and self._app.world.state != state:  # The next frame undoes it.
                    self._match.tell(tr("Only the host can do that."))
                if self._match.is_active or stack.is_online:  # A button may have begun or ended a match.
                    self._match.follow(0.0)
                self._deliver_sent_events()
            else:
                self._show_all(huds, is_live=True)

    def _deliver_sent_events(self) -> None:
        """A screen that pauses gets one tick for what a control has sent, so that it can show the result.

        A dragged slider sends in every frame, so it gets its tick when it is let go. Behind the title
        the game has not begun, and the systems that are to read the events may not be running yet.
        """
        stack = self._stack
        if self._raw.sent and stack.is_only_pause and not (stack.has_title_open or self._is_dragging()):
            self._app.clock.step()

    def _is_dragging(self) -> bool:
        return any(screen.focus.held for screen in self._stack.screens)

    # Input

    def _take_input(self, seconds: float) -> None:
        pointer = self._raw.pointer
        has_pointer_moved = pointer != self._last_pointer
        self._last_pointer = pointer
        self._menu_input.repeat_held_key(seconds)
        stack = self._stack
        screens = stack.taking_input()
        self._share_out_pointer(screens)
        if self._menu_input.is_left_button_down:
            stack.hand.move_to(pointer)
        for screen in screens:
            focus = screen.focus
            focus.is_mirrored = self._app.languages.is_right_to_left
            number_before = focus.number
            slot_before = focus.slot
            focus.key_wait = max(focus.key_wait - min(seconds, _LONGEST_FRAME_SECONDS), 0.0)
            is_pressing = any(event.verb == "press" for event in screen.events)
            if has_pointer_moved and focus.has_layout and not is_pressing:
                screen.mouse.follow_pointer(lets_go=screen.is_hud)
            self._handle_events(screen)
            if focus.is_pressing:
                self._play(stack.theme.press_sound)
            elif focus.number is not None and (focus.number, focus.slot) != (number_before, slot_before):
                self._play(stack.theme.move_sound)
        if not (self._menu_input.is_left_button_down or any(screen.events for screen in screens)):
            stack.hand.end_drag()
            for screen in screens:
                screen.focus.held = None  # it may have been hidden when the button came up

    def _share_out_pointer(self, screens: list[OpenScreen]) -> None:
        """A screen hides the pointer from those under it. One that is being dragged on keeps it."""
        pointer = self._raw.pointer
        is_hidden = self._menu_input.is_pointer_locked
        for hud in self._stack.huds:
            hud.focus.pointing.pixel = None
        for screen in screens:
            pointing = screen.focus.pointing
            pointing.pixel = None if is_hidden and not screen.focus.held else pointer
            is_hidden = is_hidden or pointing.covers(pointer)

    def _handle_events(self, screen: OpenScreen) -> None:
        """Those that must wait for the next frame stay in the queue."""
        focus = screen.focus
        while screen.events:
            event = screen.events[0]
            if event.verb == "back" and not focus.takes_back:
                if not focus.has_actions:  # or else those come first
                    self._go_back(screen)
                return
            if not screen.handle(event):
                return
            screen.events.popleft()

    def _go_back(self, screen: OpenScreen) -> None:
        screen.events.clear()
        if screen.is_hud:
            screen.focus.number = None
        else:
            self._stack.close()

    def _play(self, file: File | None) -> None:
        if file:
            play_sound(self._app.world, Sound(file, group="interface"))

    # Drawing

    def _show_all(self, huds: list[OpenScreen], *, is_live: bool) -> None:
        world = self._app.world
        stack = self._stack
        if huds:
            canvas = new_canvas(world)
            show_canvas(world, canvas, "hud")
            self._show(huds, canvas, is_live=is_live)
        if stack.top:
            canvas = new_canvas(world)
            if stack.pauses_game:
                canvas.cover(stack.theme.backdrop)
            self._show([stack.top], canvas, is_live=is_live)
            if stack.screens:  # its function may have closed it
                show_canvas(world, canvas, "menu")

    def _show(self, screens: list[OpenScreen], canvas: Canvas, *, is_live: bool) -> None:
        """The cursors and tooltips of all come last, so that no HUD hides another's."""
        stack = self._stack
        for screen in screens:
            tree = self._make_widgets(screen)
            screen.focus.is_mirrored = self._app.languages.is_right_to_left
            if is_live not in screen.pictures:
                screen.pictures[is_live] = ScreenPicture(self._app.world, screen.focus, is_live=is_live)
            canvas.include(screen.pictures[is_live].update(tree, stack.theme, canvas.size, self._raw.density))
        for screen in screens:
            dragged_to = self._raw.pointer if screen is (stack.top or screens[-1]) else None
            canvas.include(screen.pictures[is_live].cursors(stack.theme, dragged_to))

    def _make_widgets(self, screen: OpenScreen) -> WidgetTree:
        """Call a screen's function."""
        has_panel = screen.definition.panel
        tree = WidgetTree(Widget("panel", padding=_SCREEN_PADDING) if has_panel else Widget("column"))
        self._is_in_screen_function = True
        try:
            screen.definition.function(Ui(tree, screen.focus), self._app.world)
        except OnlineRefusal:
            self._match.tell(tr("That can't be done in this match."))
        finally:
            self._is_in_screen_function = False
            screen.focus.drop_actions()
        return tree
