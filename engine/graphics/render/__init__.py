"""The OpenGL 3.3 renderer: one file and one shader pair for each pass."""
