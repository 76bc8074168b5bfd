"""The work of a physics tick. It is imported, and Rapier with it, when a world first needs it.

The components are the truth, and Rapier holds a copy of them. A write to a component calls nothing: edits are
found later, by comparing it with what Rapier was last told. `simulation.py` has the order of a tick,
`scene.py` has what its parts share, and all of them reach Rapier through `adapter`. A tick goes like this:

1. Turn requests for motion into edits of the components.
   - `poses.py` moves the Transform of each kinematic body that has a velocity.
   - `forces.py` adds the walks that other features asked for to the velocities of dynamic bodies.
2. Tell Rapier what has been edited. This also runs as a tick begins, between ticks, and for queries.
   - `edits.py` finds the bodies and colliders that have changed, by the comparisons in `states.py`.
   - `rapier_sync.py` updates those, with shapes from `shapes.py` and masses from `masses.py`.
   - `carried_bodies.py` stops a body that its parent has carried into a wall.
   - `terrains.py` lifts whatever stood on ground that has risen.
   - `internal_edges.py` flags the scenery that lies flush, by the geometry in `tiles.py`.
   - `joints.py` updates the joints that `joint_states.py` finds changed, as `joint_data.py` builds them.
3. `characters.py` walks each Character, with the shape casts of `character_mover.py`. Rapier is told of those
   moves, and the bodies that they carry are stopped as in step 2.
4. Push the dynamic bodies.
   - `forces.py` applies forces and impulses, and `vehicles.py` adds those of the tyres. `wheels.py` aims
     their rays, and `tyres.py` works out their pushes with the mechanics of `impulses.py`.
   - `fast_bodies.py` brings together the bodies that would otherwise pass through each other.
5. Rapier steps. It calls back into `internal_edges.py` to smooth the contacts with tiles and terrain.
6. Take the results.
   - `contacts.py` sends the contact events, and `rolling_balls.py` lifts balls that have sunk.
   - `poses.py` writes the poses and velocities into the components.
   - `terrains.py` and `thin_bodies.py` put back whatever has gone through the ground.
   - `joints.py` breaks the joints that were pulled too hard.

Each stage begins with one kernel, which lists the bodies that it has work for. So a stage with none costs a
few calls. `columns.py` keeps the arrays that they share from tick to tick, and `float32.py` rounds as
Rapier does.

Three files are no part of a tick. `game_queries.py` answers rays and overlaps, with `terrain_edges.py`, and
`triangles.py` describes the colliders to other features, such as navigation.
"""
