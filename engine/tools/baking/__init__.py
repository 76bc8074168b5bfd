"""Baking a level's bounced light into a grid of probes, on the CPU. Read the files in this order.

`level.py` takes from a world all that bears on its light: the surfaces that the renderer's sources draw
(`surfaces.py`), the lights (`lights.py`), and where the probes go. After that, nothing touches the world.
`bake.py` runs the steps: `triangles.py` puts the surfaces in a tree for rays, `placing.py` gets the probes
out of walls, `tracing.py` sends rays from each, `regions.py` finds the empty space that each may light,
`bounces.py` passes the light on, and `gaps.py` finds who lights what is left between those spaces.
`files.py` writes the result beside its scene.
"""
