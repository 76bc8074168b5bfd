"""The algorithms of navigation. They are imported only when a world first has a walkable surface.

The design follows Recast and Detour, with rectangles in place of their polygons. These words recur:

- The *navmesh* is where an agent's centre may be, so it stops one radius short of every wall and ledge.
- There is a navmesh for each *size* of agent, as `sizes.py` rounds it. The *usual* one is the Navigation's.
- Seen from above, the level is a fine grid of *cells*, and a *tile* is a square of 64 by 64 cells.
- A *span* is a floor in one cell, with room to stand on it. A cell has one for each storey.
- A *patch* is a rectangle of spans in one tile. It is the navmesh's polygon.
- A *portal* is a stretch of a patch's side that leads into another patch.
- A *link* is an off-mesh link, such as a jump or a ladder. It comes from a NavigationLink.
- An *island* is a set of patches that all lead to each other.
- A *walker* is an agent's working record for one tick.
- A *body* is an agent or a Character as its neighbours see it: an upright cylinder. It is not a RigidBody.
- An agent's *destination* is what it was asked for. Its *goal* is that, or the nearest place it can reach.

`navmesh.py` defines that data, and `records.py` has the helpers for records that all these files use.
`nearest.py` finds the nearest place on a navmesh, and `walks.py` moves over it in straight lines.

A bake, which `surface.py` directs:

1. `shapes.py` turns the scenery and the obstacles into triangles.
2. `tiling.py` chooses the size of the cells, and lists the triangles that bear on each tile.
3. `spans.py` finds a tile's spans, by passing a vertical line through each of its cells.
4. `erosion.py` closes the spans that are within the agents' radius of a wall or a ledge.
5. `patches.py` runs those two steps for each tile, and merges the spans that are still open into patches.
6. `portals.py` joins the patches by portals, and numbers the islands.

When an obstacle or an area changes, only the tiles under it are baked again.

A tick, which `../tick.py` directs, on the records that `agent_state.py` defines:

1. `transform_sync.py` reads each agent's position, and that of its target.
2. `route_requests.py` puts each agent on the navmesh, and queues those that need a new route.
3. `planning.py` serves that queue within a budget, using the A* of `search.py`.
4. `path_following.py` picks each agent's next corner, and the velocity that it would like.
5. `neighbours.py` sorts the agents and the Characters into a spatial hash.
6. `moving.py` moves each agent. It sums the responses to its neighbours, which `avoidance.py` works out
   from the numbers in `avoidance_weights.py`.
7. `transform_sync.py` writes each agent's position and rotation back.

Steps 2 to 4 and step 6 are taken for one size at a time. The hash of step 5 holds every size.

Outside the tick, `queries.py` answers `find_path` and its kin, `string_pulling.py` shortens the paths that
it returns, and `debug_lines.py` outlines the navmesh for `draw_navigation`.
"""
