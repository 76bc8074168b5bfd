"""Dear ImGui's input from pygame, and its triangles through moderngl."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from string import ascii_lowercase, digits

import moderngl
import pygame
from slimgui import imgui

from engine.graphics.render.gpu import Gpu
from engine.maths.vec import Array
from engine.platform.shortcuts import shortcut_key

_KEYS = {
    **{
        getattr(pygame, f"K_{name}"): getattr(imgui.Key, f"KEY_{name}")
        for name in ("TAB", "HOME", "END", "DELETE", "BACKSPACE", "ESCAPE")
    },
    **{
        getattr(pygame, f"K_{name}"): getattr(imgui.Key, f"KEY_{name}_ARROW")
        for name in ("LEFT", "RIGHT", "UP", "DOWN")
    },
    **{ord(each): getattr(imgui.Key, f"KEY_{each.upper()}") for each in ascii_lowercase + digits},
    **{getattr(pygame, f"K_F{n}"): getattr(imgui.Key, f"KEY_F{n}") for n in range(1, 13)},
    **{getattr(pygame, f"K_KP{n}"): getattr(imgui.Key, f"KEY_{n}") for n in range(10)},
    pygame.K_PAGEDOWN: imgui.Key.KEY_PAGE_DOWN,
    pygame.K_RETURN: imgui.Key.KEY_ENTER,
    pygame.K_KP_ENTER: imgui.Key.KEY_ENTER,
}
_MODIFIERS = {
    pygame.KMOD_CTRL: imgui.Key.MOD_CTRL,
    pygame.KMOD_SHIFT: imgui.Key.MOD_SHIFT,
    pygame.KMOD_ALT: imgui.Key.MOD_ALT,
    pygame.KMOD_GUI: imgui.Key.MOD_SUPER,
}
_BUTTONS = {1: 0, 3: 1, 2: 2}
_LINE_HEIGHT = 16


class Backend:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = imgui.get_io()
        self._io.ini_filename = None
        self._io.config_drag_click_to_input_text = True
        self._io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        imgui.get_style().window_rounding, imgui.get_style().frame_rounding = 5, 3
        self._textures: dict[int, moderngl.Texture] = {}
        self._composing = ""
        self._last_click = (0, 0)

    def add_picture(self, pixels: Array) -> int:
        """The number by which ImGui can show an RGB picture."""
        number = max(self._textures, default=0) + 1
        self._textures[number] = self._gpu.context.texture(pixels.shape[1::-1], 3, pixels.tobytes())
        return number

    @property
    def typing(self) -> bool:
        return self._io.want_text_input

    @property
    def pointing(self) -> bool:
        """Whether the pointer is on a panel, or dragging something in one."""
        return self._io.want_capture_mouse

    def close(self) -> None:
        imgui.set_current_context(self._context)
        imgui.destroy_context(self._context)

    def listen(self, on: bool) -> None:
        imgui.set_current_context(self._context)
        self._io.clear_input_keys()
        (pygame.key.start_text_input if on else pygame.key.stop_text_input)()
        self._io.add_focus_event(on)

    def feed(self, event: pygame.event.Event) -> None:
        io = self._io
        if event.type == pygame.MOUSEMOTION:
            io.add_mouse_pos_event(*event.pos)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in _BUTTONS:
            io.add_mouse_button_event(_BUTTONS[event.button], event.type == pygame.MOUSEBUTTONDOWN)
            # Typing starts with a click, so an input method's candidates go beside that.
            self._last_click = event.pos
            pygame.key.set_text_input_rect((*event.pos, 1, _LINE_HEIGHT))
        elif event.type == pygame.MOUSEWHEEL:
            io.add_mouse_wheel_event(event.precise_x, event.precise_y)
        elif event.type == pygame.TEXTINPUT and self.typing:
            self._composing = ""
            io.add_input_characters_utf8(event.text)
        elif event.type == pygame.TEXTEDITING:
            self._composing = event.text
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            for mask, modifier in _MODIFIERS.items():
                io.add_key_event(modifier, bool(event.mod & mask))
            if shortcut_key(event) in _KEYS:
                io.add_key_event(_KEYS[shortcut_key(event)], event.type == pygame.KEYDOWN)

    @contextmanager
    def frame(self, size: tuple[int, int], drawable: tuple[int, int], seconds: float) -> Iterator[None]:
        self._io.display_size, self._io.delta_time = size, max(seconds, 1e-4)
        self._io.display_framebuffer_scale = drawable[0] / size[0], drawable[1] / size[1]
        imgui.new_frame()  # type: ignore[no-untyped-call]
        yield
        if self._composing and self.typing:
            imgui.set_next_window_pos((self._last_click[0], self._last_click[1] - 2 * _LINE_HEIGHT))
            imgui.set_tooltip(self._composing)
        imgui.render()

    def draw(self, size: tuple[int, int]) -> None:
        """Draw the last frame's panels into the window."""
        data, context = imgui.get_draw_data(), self._gpu.context
        for image in data.textures or ():
            if image.status in (imgui.TextureStatus.WANT_CREATE, imgui.TextureStatus.WANT_UPDATES):
                number = image.get_tex_id() or max(self._textures, default=0) + 1
                self._textures[number] = context.texture((image.width, image.height), 4, image.get_pixels())
                image.set_tex_id(number)
                image.set_status(imgui.TextureStatus.OK)
        data.scale_clip_rects(data.framebuffer_scale)
        program, target = self._gpu.programs.named("inspector"), context.screen
        program.set({"size": self._io.display_size})
        target.viewport = target.scissor = 0, 0, *size
        self._gpu.state(target, moderngl.BLEND, write_depth=False)
        for batch in data.commands_lists:
            if not batch.idx_buffer_size:
                continue
            vertices = context.buffer(
                ctypes.string_at(batch.vtx_buffer_data, batch.vtx_buffer_size * imgui.VERTEX_SIZE)
            )
            indices = context.buffer(
                ctypes.string_at(batch.idx_buffer_data, batch.idx_buffer_size * imgui.INDEX_SIZE)
            )
            array = context.vertex_array(
                program.gl, [(vertices, "2f 2f 4f1", "position", "uv", "color")], indices, imgui.INDEX_SIZE
            )
            for command in batch.commands:
                left, top, right, bottom = map(int, command.clip_rect)
                target.scissor = left, size[1] - bottom, max(0, right - left), max(0, bottom - top)
                self._textures[command.tex_ref.get_tex_id()].use(0)
                array.render(vertices=command.elem_count, first=command.idx_offset)
        target.scissor = 0, 0, *size
