"""Sound in 3D, on the pygame mixer. It plays only while a window is open."""
