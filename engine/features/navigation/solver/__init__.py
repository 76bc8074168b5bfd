"""The kernels of navigation, which are imported when a world first has a surface."""
