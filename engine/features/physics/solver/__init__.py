"""The work of a physics tick. It is imported, and Rapier with it, when a world first needs it.

The components are the truth, and Rapier holds a copy of them. `simulation.py` has the order of a tick, and
`scene.py` finds Rapier's object for an entity. A tick goes like this:

1. Tell Rapier what the game has edited. Queries do this step too.
   - `edits.py` lists the rows that may have changed, `states.py` finds those that did, and `rapier_sync.py`
     updates their bodies and colliders, with shapes from `shapes.py` and masses from `masses.py`.
   - `carried_bodies.py` stops a body that its parent has carried into a wall.
   - `terrains.py` lifts whatever stood on ground that has risen.
   - `internal_edges.py` flags the scenery that lies flush, by the geometry in `tiles.py`.
   - `joints.py` updates the joints that `joint_states.py` finds changed, as `joint_data.py` builds them.
2. Move what Rapier doesn't.
   - `poses.py` moves the kinematic bodies that have a velocity. That comes just before step 1.
   - `characters.py` walks each Character, with the shape casts of `character_mover.py`.
3. Push what Rapier does move.
   - `forces.py` applies forces and impulses, and `vehicles.py` adds those of the tyres.
   - `fast_bodies.py` brings together the bodies that would otherwise pass through each other.
4. Rapier steps. It calls back into `internal_edges.py` to smooth the contacts with tiles and terrain.
5. Take the results.
   - `contacts.py` sends the contact events, and `rolling_balls.py` lifts balls that have sunk.
   - `poses.py` writes the poses and velocities into the components.
   - `terrains.py` and `thin_bodies.py` put back whatever has gone through the ground.
   - `joints.py` breaks the joints that were pulled too hard.

`triangles.py` is no part of a tick. It describes the colliders to other features, such as navigation.
"""
