"""GLSL 330 core, named after the render passes. It ships as `engine.shaders`."""
