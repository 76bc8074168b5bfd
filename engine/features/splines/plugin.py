"""Installing splines."""

from engine import App
from engine.plugin import add_draws, add_solids, declare, declare_role, mark_derived, on_remove

from .components import Fence, FollowSpline, Road, Spline
from .derived import forget_roads_and_fences
from .drawing import draw_roads_and_fences
from .following import follow_splines, place_new_followers, set_by_following
from .placed import forget_curves
from .solids import RoadsAndFences


def install(app: App) -> None:
    world = app.world
    declare(world, Spline, FollowSpline, Road, Fence)
    declare_role(world, FollowSpline, "placer", refuses=["placer"])
    mark_derived(world, set_by_following)
    on_remove(world, Spline, forget_curves)
    on_remove(world, Road, forget_roads_and_fences)
    on_remove(world, Fence, forget_roads_and_fences)
    add_solids(world, RoadsAndFences())
    add_draws(world, draw_roads_and_fences)
    app.add_system(place_new_followers, "settle", while_any=[FollowSpline])
    app.add_system(follow_splines, "motion", while_any=[FollowSpline])
