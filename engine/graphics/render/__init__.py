"""The renderer. It draws with OpenGL 3.3, through moderngl, and shades each pixel in one forward pass.

The passes make no OpenGL call that draws, binds or sets state. They write to a CommandList (`commands.py`),
which `executor.py` runs at the end of the frame. One frame goes through these files:

1. The App describes the picture that it wants in a RenderJob (`job.py`), and gives that to a Renderer
   (`renderer.py`), which has one OpenGL context (`context.py`).
2. The Renderer finds the cameras to draw: first those that fill textures, and then those on the screen.
   Each gets a CameraPass (`camera_pass.py`), which holds all that is known of that camera's view, and goes
   through the list `CAMERA_PASSES`. Steps 3 to 6 are that list.
3. `passes/lighting.py`, `sky.py`, `probes.py`, `lamps.py` and `shadows.py` write the lights into the
   ViewBlock (`view_block.py`), the uniform block that the 3D shaders share. They choose defines, so an
   unused feature costs nothing, and list the volumes that the cascades and the lamps take in.
4. `sources/gathering.py` asks each source what to draw, for the camera and for all those volumes at once.
   They cull, and pack what is left into rows of instance data (`instances.py`), grouped into draws.
   If the camera has a Cutaway, `passes/cutaway.py` then marks the instances that it spares.
5. `passes/lamp_shadows.py` and `shadows.py` draw the shadow maps, and `passes/depth.py` ambient occlusion.
6. `passes/surfaces.py` and `sky.py` draw the scene into a RenderTarget (`target.py`), and then come a game's
   own scene passes (`passes/custom_passes.py`) and `passes/lines.py`.
7. After the last camera come `passes/bloom.py` and a game's own post passes, which get a RenderFrame
   (`custom.py`). A window's picture is then copied to the screen.
8. `passes/overlays.py` draws the HUD (`passes/hud.py`) and the menus on top, and the frame's Stats
   (`stats.py`) are filled in. Then the commands are run.

Every mesh is drawn by its camera's InstanceBatch (`instance_batch.py`). The first time that a draw is made,
`draw_calls.py` turns its material into defines and uniforms (`material_binding.py`), gets a shader for those
defines (`programs.py`), and finds the GPU's copies of its geometry and textures (`gpu.py`, `skins.py`).
All that is kept, so that an unchanged draw is one command.

Framebuffers, shadow maps and batches last from frame to frame in a ResourceCache (`resource_cache.py`).
A texture that changes often takes turns with others (`texture_ring.py`), so that nothing waits for the GPU.
`cutouts.py` and `sky_light.py` prepare textures on the CPU. The GLSL is in `shaders/`, whose `__init__.py`
explains every define.

A file that few scenes need, such as `passes/lamp_grid.py`, is imported by the first picture that does.

Positions on the GPU are relative to the camera, so float32 is precise enough far from the origin too.
"""
