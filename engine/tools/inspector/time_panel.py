"""The inspector's bottom panel: pausing, stepping and rewinding, the free camera's switch, and saving."""

from slimgui import imgui

from engine import App
from engine.ecs.extensions import find_resource
from engine.features.navigation import Navigation
from engine.tools.inspector.status import StatusMessage

_LOGARITHMIC = imgui.SliderFlags.LOGARITHMIC


class TimePanel:
    """Its public attributes are switches, which the rest of the inspector reads."""

    def __init__(self, app: App, status: StatusMessage) -> None:
        self.uses_free_camera = False
        self.flying_speed = 8.0
        self.shows_paths = True
        self._app = app
        self._status = status
        self._scene_path = "inspected.toml"

    def draw(self) -> None:
        if self._app.runtime.driver:
            self._draw_match()
        else:
            self._draw_time()
        self._draw_save_row()

    def _draw_match(self) -> None:
        """All machines keep the same time, so there is nothing to pause or rewind."""
        stats = self._app.net.stats
        imgui.text(f"online, tick {self._app.tick}")
        self._draw_view_switches()
        imgui.text(
            f"ping {stats.ping * 1000:.0f} ms, delay {stats.delay}, "
            f"{stats.corrections} rollbacks, {stats.repairs} repairs"
        )

    def _draw_time(self) -> None:
        wanted_tick = self._draw_playback_controls()
        self._draw_view_switches()
        app = self._app
        past = app.history or range(app.tick, app.tick + 1)
        imgui.set_next_item_width(-1)
        was_moved, tick = imgui.slider_int("##timeline", app.tick, past[0], past[-1], "tick %d")
        if was_moved:
            wanted_tick = tick
        if wanted_tick is not None:
            self._go_to(wanted_tick, latest=past[-1])

    def _draw_playback_controls(self) -> int | None:
        """Return the tick that a step button has just asked for, if any."""
        clock = self._app.clock
        if imgui.button("Play###pause" if clock.paused else "Pause###pause", (60, 0)):
            clock.paused = not clock.paused
        wanted_tick = None
        for label, step in (("<", -1), (">", 1)):
            imgui.same_line()
            if imgui.button(label, (30, 0)):
                wanted_tick = self._app.tick + step
        imgui.same_line()
        imgui.set_next_item_width(130)
        _, speed = imgui.slider_float("speed", clock.scale, 0.05, 4, "%.2fx", _LOGARITHMIC)
        clock.scale = max(0.0, speed)  # a typed number can be outside the slider's range
        return wanted_tick

    def _draw_view_switches(self) -> None:
        imgui.same_line()
        _, self.uses_free_camera = imgui.checkbox("free camera", self.uses_free_camera)
        if find_resource(self._app.world, Navigation) is not None:
            imgui.same_line()
            _, self.shows_paths = imgui.checkbox("paths", self.shows_paths)
        if self.uses_free_camera:
            imgui.same_line()
            imgui.set_next_item_width(-1)
            _, self.flying_speed = imgui.slider_float(
                "##fly", self.flying_speed, 0.1, 1e4, "%.1f m/s", _LOGARITHMIC
            )

    def _go_to(self, tick: int, latest: int) -> None:
        """Pause at a tick of the history. Going past its end runs one new tick."""
        app = self._app
        app.clock.paused = True
        if tick > latest:
            app.clock.step()
        elif app.history:
            app.rewind(app.tick - tick)

    def _draw_save_row(self) -> None:
        if imgui.button("Save as scene"):
            with self._status.showing_errors():
                self._app.save_scene(self._scene_path)
                self._status.text = "saved"
        imgui.same_line()
        imgui.set_next_item_width(150)
        _, self._scene_path = imgui.input_text("##path", self._scene_path)
        imgui.same_line()
        imgui.text_wrapped(self._status.text)
