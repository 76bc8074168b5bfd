"""What is drawn, and the renderer that draws it.

- `components/` describes a scene as data: cameras, meshes, lights, particles and the HUD.
- `view.py` works out what a camera sees, and `quality.py` how much work a picture is worth.
- `canvas.py` and `text/` turn flat shapes and text into rectangles, and `canvas_layers.py` stacks those.
- `render/` draws all of that with OpenGL. Nothing else here needs a GPU.
"""
