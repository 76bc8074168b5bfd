"""What to tell a player whose machine can't give the engine an OpenGL context."""

REMEDY = (
    "Ecliptic needs OpenGL 3.3. Update the graphics driver; on Debian or Ubuntu, "
    "`apt install libegl1 libgl1 libgl1-mesa-dri` gives a software one"
)
