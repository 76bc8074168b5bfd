"""`Scenery`: the ground and whatever stands still on it, for rules that ask about them many times a tick.

docs/scenery.md is the manual. Read the modules in this order:

1. `scenery` has the resource. It is all that a game which asks nothing imports.
2. `index` packs every plugin's `StillShapes` into the arrays of `records`, and keeps them current.
3. `questions` answers from those arrays. Python and compiled systems run the same code.
4. `rays` has what the shapes share. `convex`, `meshes` and `grids` each meet a ray with one family of shapes,
   and `box_tree` finds the solids or the triangles that are worth trying.

An answer depends only on the solids. It never depends on their order, or on the shape of a tree.
"""
