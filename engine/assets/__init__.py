"""Geometry, materials, textures and models: data, with no OpenGL in it."""
