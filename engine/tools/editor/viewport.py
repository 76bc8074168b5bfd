"""The mouse in the scene: looking around, selecting, and dragging the handles."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from slimgui import imgui

from engine import Transform, View
from engine.ecs.devices.controls import SCANCODES
from engine.ecs.extensions import service
from engine.graphics.components.gizmos import FrameGizmos, ImmediateDrawing, ImmediateDrawings
from engine.maths.vec import Array
from engine.tools.editor import colors, overlays
from engine.tools.editor.camera import OrbitCamera, in_rect, metres_per_pixel, project
from engine.tools.editor.drag import HandleDrag, SnapSettings
from engine.tools.editor.handles import Handle, Tool, TransformHandles
from engine.tools.editor.icons import SceneIcons
from engine.tools.editor.marks import unseen
from engine.tools.editor.navigation_overlay import NavigationOverlay
from engine.tools.editor.overlays import Pixel
from engine.tools.editor.particle_preview import ParticlePreview
from engine.tools.editor.session import EditSession
from engine.tools.editor.surfaces import first_hit, mesh_boxes, spline_outlines, spot_along, terrain_corners
from engine.tools.editor.toolbox import Toolbox
from engine.tools.editor.viewport_tool import ToolCanvas, ToolPointer
from engine.tools.inspector import Rect

_Gesture: TypeAlias = Literal["select", "drag", "stroke", "orbit", "pan", "fly"]

_MAX_CLICK_PIXELS = 4
"""If the pointer moves further while the button is down, it selects with a box."""
_UNSNAPPED_METRES = 0.01
_FLYING_KEYS = (("d", "a"), ("e", "q"), ("s", "w"))
"""For right, up and back: the key that goes that way, and the one that goes the other."""
_FLYING_BOOST = 3
_MAX_FLYING_STEP_SECONDS = 0.2
_READOUT_OFFSET = 17
_CAPTION_MARGIN = 11
_CAPTION_SPACING = 21
_GROUND_SIZE_RATIO = 4
"""A mesh this many times larger than the spread of all the meshes is taken for the ground."""


class _SelectedEntities(NamedTuple):
    """The selection as entities. That is slow to work out for thousands, so it is kept while it holds."""

    keys: list[str]
    state: object
    """All else that the lists depend on."""
    selected: list[int]
    movable: list[int]
    outlined: list[int]
    """The selected ones and their descendants, but for what is hidden."""


class Viewport:
    """The part of the window that shows the scene."""

    def __init__(self, session: EditSession, toolbox: Toolbox, snap: SnapSettings) -> None:
        self.camera = OrbitCamera()
        self.rect = Rect(0.0, 0.0, 1.0, 1.0)
        self.tool: Tool = "move"
        self.snap = snap
        self.uses_local_axes = False
        self.shows_grid = True
        self.shows_fog = False
        self.shows_navigation = False
        self.shows_particles = True
        self.held_scancodes: set[int] = set()
        self.drag: HandleDrag | None = None
        self._session = session
        self._toolbox = toolbox
        self._icons = SceneIcons()
        self._navigation = NavigationOverlay()
        self._particles = ParticlePreview(session)
        self._cached_entities: _SelectedEntities | None = None
        self._pointer: Array = np.zeros(2)
        self._gesture: _Gesture | None = None
        # These three describe the press that began the gesture.
        self._button = imgui.MouseButton.LEFT
        self._pressed_at = self._pointer
        self._is_double_click = False
        self._has_flown = False
        """Whether the right button has moved the camera since it went down. If not, it is a click."""
        self._right_click: Pixel | None = None

    @property
    def view(self) -> View:
        return self.camera.view(self.rect)

    @property
    def is_busy(self) -> bool:
        """Whether a button that went down in the scene is still held."""
        return self._gesture is not None

    def drop_point(self, pixel: Pixel | None = None) -> Array:
        """Where in the world something goes that is put at a pixel, or by default, at the middle."""
        if pixel is None:
            pixel = (self.rect.left + self.rect.width / 2, self.rect.top + self.rect.height / 2)
        origin, direction = self.view.screen_to_ray(pixel)
        x, y, z = spot_along(self._session.world, origin, direction, self.camera.setback)
        step = self.snap.metres if self.snap.on and self.snap.metres > 0 else _UNSNAPPED_METRES
        return np.array([round(x / step) * step, y, round(z / step) * step])

    def take_right_click(self) -> Pixel | None:
        """Where the right button has just been clicked, if it has. Each click is given once."""
        pixel = self._right_click
        self._right_click = None
        return pixel

    def frame_selection(self) -> None:
        """Look at the selection. With none, look at everything but the ground."""
        session = self._session
        world = session.world
        keys = session.preview.with_descendants(session.selection) or self._shown_keys()
        entities = [entity for entity in session.preview.entities_of(keys) if world.has(entity, Transform)]
        if not entities:
            return
        corners = mesh_boxes(world, entities).corners
        points = world.world_matrices(entities)[:, 3, :3]
        if len(corners) > 1 and not session.selection:
            points = corners.mean(axis=1)
            sizes = np.ptp(corners, axis=1).max(axis=1)
            spread = max(np.ptp(points, axis=0).max(), sizes.min())
            corners = corners[sizes <= _GROUND_SIZE_RATIO * spread]
        points = np.vstack([points, *spline_outlines(world, entities)])
        if session.selection or not len(corners):
            points = np.vstack([points, terrain_corners(world, entities)])
        self.camera.frame(np.vstack([points, corners.reshape(-1, 3)]))

    def _shown_keys(self) -> list[str]:
        session = self._session
        return [key for key, entity in session.preview.ids.items() if entity not in session.hidden_entities]

    def update(self, seconds: float) -> None:
        """Respond to the mouse, and draw the overlays. Call it inside the viewport's own ImGui window."""
        io = imgui.get_io()
        last_pointer = self._pointer
        if imgui.is_mouse_pos_valid():
            self._pointer = np.array(imgui.get_mouse_pos())
        self._toolbox.draw_buttons()
        has_pointer = (imgui.is_window_hovered() and not imgui.is_any_item_hovered()) or self.is_busy
        if has_pointer and self.drag is None and io.mouse_wheel:
            self._turn_wheel(io.mouse_wheel)
        self._move_camera(self._pointer - last_pointer, seconds)
        if self.drag:
            is_snapping = self.snap.on != io.key_ctrl
            self.drag.follow(self._pointer, self.snap if is_snapping else None)
        self._particles.update(seconds, is_shown=self.shows_particles)

        view = self.view
        handles = self._handles(view)
        active_handle = None
        if self.drag:
            active_handle = self.drag.handle
        elif handles and has_pointer:
            active_handle = handles.handle_at(self._pointer)
        self._draw_overlays(view, handles, active_handle, has_pointer)

        if has_pointer and not self.is_busy:
            self._begin_gesture(handles, active_handle)
        if self.is_busy:
            self._continue_gesture()

    def _tool_pointer(self) -> ToolPointer:
        io = imgui.get_io()
        view = self.view
        origin, direction = view.screen_to_ray(self._pointer)
        return ToolPointer(
            self._pointer, origin, direction, view, io.key_shift, io.key_ctrl, self._is_double_click
        )

    def _turn_wheel(self, notches: float) -> None:
        tool = self._toolbox.active
        if not (tool and tool.wheel(self._tool_pointer(), notches)):
            self.camera.zoom(notches)

    def _entities(self) -> _SelectedEntities:
        session = self._session
        cached = self._cached_entities
        preview = session.preview
        state = (preview, preview.version, session.marks.hidden, session.marks.locked)
        if cached and cached.keys is session.selection and cached.state == state:
            return cached
        family = preview.entities_of(preview.with_descendants(session.selection))
        self._cached_entities = _SelectedEntities(
            keys=session.selection,
            state=state,
            selected=preview.entities_of(session.selection),
            movable=preview.entities_of(session.draggable_selection()),
            outlined=[entity for entity in family if entity not in session.hidden_entities],
        )
        return self._cached_entities

    def _handles(self, view: View) -> TransformHandles | None:
        movable = self._entities().movable
        if not movable or self.tool == "select" or self._toolbox.active:
            return None
        return TransformHandles(self._session.world, movable, view, self.tool, local=self.uses_local_axes)

    def _move_camera(self, motion: Array, seconds: float) -> None:
        right, down = motion
        if self._gesture == "orbit":
            self.camera.orbit(right, down)
        elif self._gesture == "pan":
            self.camera.pan(right, down, self.rect.height)
        elif self._gesture == "fly":
            direction = np.array([self._is_held(plus) - self._is_held(minus) for plus, minus in _FLYING_KEYS])
            if direction.any() or np.linalg.norm(self._pointer - self._pressed_at) > _MAX_CLICK_PIXELS:
                self._has_flown = True
            if not self._has_flown:  # a click must not leave an orthographic view
                return
            self.camera.look(right, down)
            if imgui.get_io().key_shift:
                direction *= _FLYING_BOOST
            self.camera.fly(direction, min(seconds, _MAX_FLYING_STEP_SECONDS))

    def _is_held(self, key: str) -> bool:
        return SCANCODES[key] in self.held_scancodes

    # Drawing

    def _draw_overlays(
        self, view: View, handles: TransformHandles | None, active: Handle | None, has_pointer: bool
    ) -> None:
        world = self._session.world
        entities = self._entities()
        canvas = imgui.get_window_draw_list()
        # The preview runs no frames, so nothing else clears the last one's gizmos.
        service(world, ImmediateDrawings).frame = ImmediateDrawing()
        gizmos = FrameGizmos(world)
        if self.shows_grid:
            overlays.draw_grid(gizmos, self.camera, overlays.grid_color(world))
        one_pixel = metres_per_pixel(view, self.camera.distance)
        if not self._toolbox.active:
            overlays.draw_outlines(world, gizmos, entities.outlined, margin=one_pixel)
        overlays.draw_details(world, gizmos, entities.selected)
        if self.shows_navigation:
            is_editing = self._gesture in ("drag", "stroke") or self._session.gesture is not None
            self._navigation.draw(self._session.preview, may_bake=not is_editing)
        self._draw_captions(canvas)
        self._icons.update(self._session.preview, view, self._session.hidden_entities)
        self._icons.draw(world, canvas, gizmos, set(entities.selected))
        is_pointing = has_pointer and self._gesture in (None, "stroke") and self._toolbox.active
        pointer = self._tool_pointer() if is_pointing else None
        self._toolbox.draw_overlays(ToolCanvas(view, gizmos, canvas, pointer))
        if handles:
            overlays.draw_handles(canvas, handles, active)
        if self.drag:
            overlays.draw_label(canvas, self._pointer + _READOUT_OFFSET, self.drag.readout)
        elif self._gesture == "select":
            self._draw_selection_box(canvas)

    def _draw_captions(self, canvas: imgui.DrawList) -> None:
        """Say in the top right corner how the picture differs from the usual one."""
        captions = []
        if self.camera.is_orthographic:
            captions.append(f"{self.camera.axis_view or 'Free'}, orthographic (5)")
        if self._session.marks.hidden:
            captions.append(f"{len(self._session.marks.hidden):,} hidden (Alt+H shows all)")
        if self.shows_navigation:
            captions.append(self._navigation.problem.partition(", from")[0] or "Navigation surface (N)")
        for index, caption in enumerate(captions):
            width, _ = imgui.calc_text_size(caption)
            left = self.rect.left + self.rect.width - width - _CAPTION_MARGIN
            top = self.rect.top + _CAPTION_MARGIN + index * _CAPTION_SPACING
            overlays.draw_label(canvas, np.array([left, top]), caption)

    def _draw_selection_box(self, canvas: imgui.DrawList) -> None:
        box = self._selection_box()
        top_left = (box.left, box.top)
        bottom_right = (box.left + box.width, box.top + box.height)
        canvas.add_rect_filled(top_left, bottom_right, colors.packed(colors.SELECTED, 0.15))
        canvas.add_rect(top_left, bottom_right, colors.packed(colors.SELECTED))

    def _selection_box(self) -> Rect:
        left, top = np.minimum(self._pressed_at, self._pointer)
        width, height = abs(self._pointer - self._pressed_at)
        return Rect(left, top, width, height)

    # Gestures

    def _begin_gesture(self, handles: TransformHandles | None, hovered: Handle | None) -> None:
        """Begin one if a button has just gone down."""
        buttons = (imgui.MouseButton.LEFT, imgui.MouseButton.RIGHT, imgui.MouseButton.MIDDLE)
        pressed = [button for button in buttons if imgui.is_mouse_clicked(button)]
        if not pressed:
            return
        io = imgui.get_io()
        self._button = pressed[0]
        self._pressed_at = self._pointer
        self._is_double_click = imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT)
        if self._button == imgui.MouseButton.RIGHT:
            self._gesture = "fly"
            self._has_flown = False
        elif self._button == imgui.MouseButton.MIDDLE or io.key_alt:
            self._gesture = "pan" if io.key_shift else "orbit"
        elif self._toolbox.active and self._toolbox.active.press(self._tool_pointer()):
            self._gesture = "stroke"
        elif handles and hovered:
            self._gesture = "drag"
            self.drag = HandleDrag(handles, hovered, self._pointer)
        else:
            self._gesture = "select"

    def _continue_gesture(self) -> None:
        if not imgui.is_mouse_down(self._button):
            self._end_gesture()
        elif imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
            self._cancel_gesture()
        elif self._gesture == "stroke" and self._toolbox.active:
            self._toolbox.active.drag(self._tool_pointer())

    def _cancel_gesture(self) -> None:
        if self.drag:
            self.drag.finish()
        gesture = self._gesture
        self._gesture = None
        self.drag = None
        if gesture == "stroke":
            self._toolbox.end_stroke(None)

    def _end_gesture(self) -> None:
        # The gesture is over even if the edit below is refused.
        gesture = self._gesture
        drag = self.drag
        self._gesture = None
        self.drag = None
        if drag:
            poses = dict(zip(self._session.draggable_selection(), drag.finish(), strict=True))
            if drag.has_moved:
                self._session.set_poses(self.tool.capitalize(), poses)
        elif gesture == "stroke":
            self._toolbox.end_stroke(self._tool_pointer())
        elif gesture == "select":
            self._select()
        elif gesture == "fly" and not (self._has_flown or self._toolbox.active):
            x, y = self._pointer.tolist()
            self._right_click = (x, y)

    def _select(self) -> None:
        """With Shift or Ctrl, a box adds to the selection, and a click adds or takes away."""
        session = self._session
        io = imgui.get_io()
        is_click = np.linalg.norm(self._pointer - self._pressed_at) <= _MAX_CLICK_PIXELS
        keys = self._keys_under_pointer() if is_click else self._keys_in_box()
        if not (io.key_shift or io.key_ctrl):
            session.select(keys)
        elif is_click and keys and keys[0] in session.selection:
            session.select(key for key in session.selection if key != keys[0])
        else:
            session.select([*session.selection, *keys])

    def _keys_under_pointer(self) -> list[str]:
        """At most one. A click takes a prefab's whole instance, and a double click takes the very part."""
        preview = self._session.preview
        entity = next(filter(self._session.is_reachable, self._icons.entities_at(self._pointer)), None)
        if entity is None:
            with unseen(preview.world, also=self._session.locked_entities):
                hit = first_hit(preview.world, *self.view.screen_to_ray(self._pointer))
            entity = hit.entity if hit else None
        if entity is None or entity not in preview.keys or not self._session.is_reachable(entity):
            return []
        key = preview.keys[entity]
        return [key if self._is_double_click else preview.owners[key]]

    def _keys_in_box(self) -> list[str]:
        """Only what lies wholly inside the box, so that the floor stays out of it."""
        preview = self._session.preview
        box = self._selection_box()
        meshes = mesh_boxes(preview.world, list(preview.keys))
        pixels, depths = project(self.view, meshes.corners)
        boxed_meshes = meshes.entities[(in_rect(pixels, box) & (depths > 0)).all(axis=1)]
        boxed_icons = self._icons.entities[in_rect(self._icons.pixels, box)]
        boxed = filter(self._session.is_reachable, sorted([*boxed_meshes, *boxed_icons]))
        return [preview.owners[preview.keys[entity]] for entity in boxed]
