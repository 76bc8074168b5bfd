"""Transform, and the matrices that follow from each entity's pose and its ancestors'.

- `transform`: the component, and the scratch columns that the rest fill.
- `ancestors`: kernels that answer for one row, by walking up to its root.
- `placement`: the same answers for an entity. `poses` gives a plugin's kernels the arrays.
- `sweep`: visiting every row, parents first, and the leaves in blocks.
- `propagation`: the sweep that stores the world matrices in each tick.
- `interpolation`: the sweep that stores the drawn matrices in each frame.
- `corrections`: the offsets that hide a rollback's corrections in those.
- `plugin`: adding the systems to a schedule.
"""
