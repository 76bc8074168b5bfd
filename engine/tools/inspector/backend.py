"""Connects Dear ImGui to the engine: its input comes from pygame, and moderngl draws its triangles."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from string import ascii_lowercase, digits

import moderngl
import pygame
from slimgui import imgui

from engine.graphics.render.commands import BLENDING
from engine.graphics.render.gpu import Gpu
from engine.maths.vec import Array
from engine.platform.shortcuts import shortcut_key


def _imgui_keys() -> dict[int, imgui.Key]:
    """ImGui's key for each of pygame's that a text field or a shortcut uses."""
    keys = {
        pygame.K_PAGEUP: imgui.Key.KEY_PAGE_UP,
        pygame.K_PAGEDOWN: imgui.Key.KEY_PAGE_DOWN,
        pygame.K_RETURN: imgui.Key.KEY_ENTER,
        pygame.K_KP_ENTER: imgui.Key.KEY_ENTER,
    }
    keys[pygame.K_LEFTBRACKET] = imgui.Key.KEY_LEFT_BRACKET
    keys[pygame.K_RIGHTBRACKET] = imgui.Key.KEY_RIGHT_BRACKET
    function_keys = [f"F{number}" for number in range(1, 13)]
    for name in ("TAB", "HOME", "END", "DELETE", "BACKSPACE", "ESCAPE", "COMMA", "PERIOD", *function_keys):
        keys[getattr(pygame, f"K_{name}")] = imgui.Key[f"KEY_{name}"]
    for direction in ("LEFT", "RIGHT", "UP", "DOWN"):
        keys[getattr(pygame, f"K_{direction}")] = imgui.Key[f"KEY_{direction}_ARROW"]
    for character in ascii_lowercase + digits:
        keys[ord(character)] = imgui.Key[f"KEY_{character.upper()}"]
    for digit in digits:
        keys[getattr(pygame, f"K_KP{digit}")] = imgui.Key[f"KEY_{digit}"]
    return keys


_KEYS = _imgui_keys()
_MODIFIERS = {
    pygame.KMOD_CTRL: imgui.Key.MOD_CTRL,
    pygame.KMOD_SHIFT: imgui.Key.MOD_SHIFT,
    pygame.KMOD_ALT: imgui.Key.MOD_ALT,
    pygame.KMOD_GUI: imgui.Key.MOD_SUPER,
}
_BUTTONS = {pygame.BUTTON_LEFT: 0, pygame.BUTTON_RIGHT: 1, pygame.BUTTON_MIDDLE: 2}
_LINE_HEIGHT = 16
_SHORTEST_FRAME_SECONDS = 1e-4
"""ImGui refuses a frame in which no time passes."""


class ImguiBackend:
    """One ImGui context, and the textures that it draws with."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._context = imgui.create_context()
        imgui.set_current_context(self._context)
        self._io = imgui.get_io()
        self._io.ini_filename = None
        self._io.config_drag_click_to_input_text = True
        self._io.backend_flags |= imgui.BackendFlags.RENDERER_HAS_TEXTURES
        style = imgui.get_style()
        style.window_rounding = 5
        style.frame_rounding = 3
        self._textures: dict[int, moderngl.Texture] = {}
        self._composing = ""
        """The text that an input method has yet to commit."""
        self._last_click = (0, 0)

    @property
    def wants_text(self) -> bool:
        """Whether the user is typing into a field."""
        return self._io.want_text_input

    @property
    def wants_mouse(self) -> bool:
        """Whether the pointer is on a panel, or dragging something in one."""
        return self._io.want_capture_mouse

    def add_picture(self, pixels: Array) -> int:
        """Upload an RGB picture, and return the id by which ImGui can show it."""
        texture_id = self._new_texture_id()
        self.replace_picture(texture_id, pixels)
        return texture_id

    def replace_picture(self, texture_id: int, pixels: Array) -> None:
        height, width = pixels.shape[:2]
        self._textures[texture_id] = self._gpu.context.texture((width, height), 3, pixels.tobytes())

    def _new_texture_id(self) -> int:
        return max(self._textures, default=0) + 1

    def close(self) -> None:
        imgui.set_current_context(self._context)
        imgui.destroy_context(self._context)

    def set_focus(self, has_focus: bool) -> None:
        """Take the keyboard, or give it up. Either way, ImGui forgets which keys are held."""
        imgui.set_current_context(self._context)
        self._io.clear_input_keys()
        if has_focus:
            pygame.key.start_text_input()
        else:
            pygame.key.stop_text_input()
        self._io.add_focus_event(has_focus)

    def feed(self, event: pygame.event.Event) -> None:
        """Queue one of the window's events for ImGui's next frame."""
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
        elif event.type == pygame.TEXTINPUT and self.wants_text:
            self._composing = ""
            io.add_input_characters_utf8(event.text)
        elif event.type == pygame.TEXTEDITING:
            self._composing = event.text
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            for mask, modifier in _MODIFIERS.items():
                io.add_key_event(modifier, bool(event.mod & mask))
            key = shortcut_key(event)
            if key in _KEYS:
                io.add_key_event(_KEYS[key], event.type == pygame.KEYDOWN)

    @contextmanager
    def frame(self, size: tuple[int, int], drawable: tuple[int, int], seconds: float) -> Iterator[None]:
        """Lay out panels inside this. `size` is in the window's own pixels, and `drawable` in real ones."""
        self._io.display_size = size
        self._io.delta_time = max(seconds, _SHORTEST_FRAME_SECONDS)
        self._io.display_framebuffer_scale = (drawable[0] / size[0], drawable[1] / size[1])
        imgui.new_frame()  # type: ignore[no-untyped-call]
        yield
        if self._composing and self.wants_text:
            x, y = self._last_click
            imgui.set_next_window_pos((x, y - 2 * _LINE_HEIGHT))
            imgui.set_tooltip(self._composing)
        imgui.render()

    def contents(self) -> list[object]:
        """What `draw` would show, as values to compare with another frame's."""
        contents: list[object] = []
        for draw_list in imgui.get_draw_data().commands_lists:
            if draw_list.idx_buffer_size:
                contents += _vertices_and_indices(draw_list)
                contents += [(command.clip_rect, command.elem_count) for command in draw_list.commands]
        return [contents, len(self._textures)]

    def draw(self, size: tuple[int, int]) -> None:
        """Draw the last frame's panels into the window. `size` is in real pixels."""
        draw_data = imgui.get_draw_data()
        self._upload_textures(draw_data)
        draw_data.scale_clip_rects(draw_data.framebuffer_scale)
        program = self._gpu.programs.named("inspector")
        program.set({"size": self._io.display_size})
        screen = self._gpu.context.screen
        whole_window = (0, 0, *size)
        screen.scissor = whole_window
        self._gpu.commands.draw_into(screen, whole_window, BLENDING)
        self._gpu.commands.run()
        for draw_list in draw_data.commands_lists:
            if draw_list.idx_buffer_size:
                self._render(draw_list, program.gl, window_height=size[1])
        screen.scissor = whole_window

    def _upload_textures(self, draw_data: imgui.DrawData) -> None:
        """ImGui adds to its font's texture as new characters are shown."""
        for image in draw_data.textures or ():
            if image.status in (imgui.TextureStatus.WANT_CREATE, imgui.TextureStatus.WANT_UPDATES):
                texture_id = image.get_tex_id() or self._new_texture_id()
                size = (image.width, image.height)
                self._textures[texture_id] = self._gpu.context.texture(size, 4, image.get_pixels())
                image.set_tex_id(texture_id)
                image.set_status(imgui.TextureStatus.OK)

    def _render(self, draw_list: imgui.DrawList, program: moderngl.Program, window_height: int) -> None:
        context = self._gpu.context
        vertices, indices = _vertices_and_indices(draw_list)
        layout = [(context.buffer(vertices), "2f 2f 4f1", "position", "uv", "color")]
        vertex_array = context.vertex_array(program, layout, context.buffer(indices), imgui.INDEX_SIZE)
        for command in draw_list.commands:
            left, top, right, bottom = map(int, command.clip_rect)
            width = max(0, right - left)
            height = max(0, bottom - top)
            context.screen.scissor = (left, window_height - bottom, width, height)
            self._textures[command.tex_ref.get_tex_id()].use(0)
            vertex_array.render(vertices=command.elem_count, first=command.idx_offset)


def _vertices_and_indices(draw_list: imgui.DrawList) -> tuple[bytes, bytes]:
    vertices = ctypes.string_at(draw_list.vtx_buffer_data, draw_list.vtx_buffer_size * imgui.VERTEX_SIZE)
    indices = ctypes.string_at(draw_list.idx_buffer_data, draw_list.idx_buffer_size * imgui.INDEX_SIZE)
    return vertices, indices
