"""The scene editor, which `ecliptic edit` opens.

The editor edits the scene's TOML, and not a world. The world that it shows is only a preview of that data,
and is never ticked. So comments, spellings and components that it doesn't know all survive a save.

From a drag in the viewport to the saved file:

1. `editor.py` runs the window's loop, and `layout.py` draws the panels. A frame that would show nothing
   new is laid out, but not drawn.
2. `viewport.py` sees the button go down on one of the `handles.py`, and starts a drag (`drag.py`). The drag
   moves the preview's Transforms directly, so it is quick however many are selected.
3. When the button comes up, the drag puts the Transforms back, and hands the new poses to the `EditSession`
   (`session.py`), which has a method for each thing that the user can do.
4. That opens a `Transaction` (`transaction.py`), which writes the poses into copies of the entities' tables
   (`tables.py`), with numbers as a person would type them (`formatting.py`). A part of a prefab gets an
   override.
5. The result is a new, immutable `Revision`. The `ScenePreview` (`preview.py`) rebuilds the entities whose
   tables differ. Unless that shows a new mistake, the `Document` (`document.py`) takes it as one undo step.
6. Ctrl+S patches the file's original text wherever the revision differs from it. Until then, `autosave.py`
   keeps a copy that outlives a crash.

An entity is known by its *key*, which is its name in the scene. A part of a prefab has one too, such as
"lamp/bulb". A key's *owner* is the entity whose table describes it: itself, or the prefab's instance.

The other edits are in `clipboard.py`, `prefabs.py`, `palette.py` and `surfaces.py`, with `references.py` and
`prefab_usage.py` to keep names and paths true. The other panels are `outliner.py`, `properties.py`,
`browser.py` (with `asset_listing.py` and `thumbnails.py`), `status_bar.py`, `dialogs.py` and `menus.py`.
`camera.py`, `overlays.py`, `icons.py`, `camera_preview.py`, `navigation_overlay.py` and `particle_preview.py`
serve the viewport. The widgets of fields are the inspector's. `playing.py` sets up the game that Play runs.

What is hidden, locked or open in the tree (`marks.py`, `view_menu.py`) is no part of the document. It is kept
with the camera in the user's data folder (`workspace.py`).

A *viewport tool* is a mode that edits one kind of component with the pointer, such as a brush. To add one,
subclass `ViewportTool` (`viewport_tool.py`), and put it in `TOOLS` (`toolbox.py`).

- It is offered while the last selected entity has its `component`. Its button in the viewport, or B, enters
  it, and Escape leaves it.
- While it is active, it has a panel, draws overlays, and gets the left button, the wheel and its own keys
  before the editor does. The camera keeps the other buttons and Alt.
- A *stroke* is `press`, `drag` in each frame, and then `release` or `cancel`. `drag` may write to the
  preview's components, and `release` commits one undo step. What isn't committed leaves the preview.
- Active or not, it may add to the Create menu, put a notice in the status bar, draw, and do a long job in
  slices. Its `ToolContext` has the session, and thumbnails.

`terrain_tool.py` is such a tool. Its strokes (`brush_strokes.py`) apply `brushes.py` to copies of a Terrain's
pictures, and `terrain_edits.py` commits those as the contents of PNG files, which a Revision holds beside its
tables. Until they are saved, `picture_files.py` has them read in place of the disk's.
"""
