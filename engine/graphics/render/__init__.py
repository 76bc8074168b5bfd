"""The renderer. It draws with OpenGL 3.3, through moderngl, and shades each pixel in one forward pass.

One frame goes through these files:

1. The App describes the picture that it wants in a RenderJob (`job.py`), and gives that to a Renderer
   (`renderer.py`), which has one OpenGL context (`context.py`).
2. The Renderer finds the cameras to draw: first those that fill textures, and then those on the screen.
   Each gets a CameraPass (`camera_pass.py`), which holds all that is known of that camera's view, and goes
   through the list `CAMERA_PASSES`. Steps 3 to 6 are that list.
3. `sources/gathering.py` asks each source what to draw. They cull what is out of view, and pack the rest
   into rows of instance data (`instances.py`), grouped into draws. They use no OpenGL.
4. `passes/lighting.py`, `sky.py` and `lamps.py` write the lights into the ViewBlock (`view_block.py`), the
   uniform block that the 3D shaders share. They also choose defines, so an unused feature costs nothing.
5. `passes/lamp_shadows.py` and `shadows.py` draw shadow maps, asking the sources again for what each light
   sees. `passes/depth.py` draws ambient occlusion.
6. `passes/surfaces.py` and `sky.py` draw the scene into a RenderTarget (`target.py`), and then come a game's
   own scene passes (`passes/custom_passes.py`) and `passes/lines.py`. Every mesh is drawn by an InstanceBatch
   (`instance_batch.py`). For each draw, that turns the material into defines and uniforms
   (`material_binding.py`), gets a shader for those defines (`programs.py`), and binds the GPU's copies of the
   geometry and textures (`gpu.py`, `skins.py`).
7. After the last camera come `passes/bloom.py` and a game's own post passes, which get a RenderFrame
   (`custom.py`). A window's picture is then copied to the screen.
8. `passes/overlays.py` draws the HUD (`passes/hud.py`) and the menus on top, and the frame's Stats
   (`stats.py`) are filled in.

Framebuffers and shadow maps last from one frame to the next in a ResourceCache (`resource_cache.py`).
`cutouts.py` and `sky_light.py` prepare textures on the CPU. The GLSL is in `shaders/`, whose `__init__.py`
explains every define.

Positions on the GPU are relative to the camera, so float32 is precise enough far from the origin too.
"""
