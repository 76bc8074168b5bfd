"""The plugins that `App()` has. Within a phase, their systems run in this order.

They are declared here, and not in their own packages, so that an App imports only those that a game uses.
`engine` and `engine.systems` find their names through this list, and so does a build.
"""

from engine.app.plugins import Plugin


def _feature(
    name: str, names: str, *, needs: tuple[str, ...] = (), libraries: tuple[str, ...] = ()
) -> Plugin:
    return Plugin(name, f"engine.features.{name}", needs=needs, libraries=libraries, wakes_on=names.split())


STANDARD_PLUGINS = (
    # A fade comes first, so that the state changes in the tick in which the picture is covered.
    _feature("fade", "fade_to", needs=("states",)),
    Plugin("states", "engine.app.states", wakes_on=["OnlyIn", "GameState", "Timers"]),
    # A cut-scene comes before the features that its steps use, so that each starts in the same tick.
    _feature("cutscenes", "Cutscene CutsceneEnded Step current_cutscene play_cutscenes"),
    _feature("tween", "tween skip_tweens advance_tweens"),
    _feature("movement", "Controllable Orbit control orbit"),
    _feature(
        "splines",
        """
        Fence FollowSpline Road Spline follow_splines
        spline_direction spline_length spline_nearest spline_point
        """,
    ),
    _feature("controllers", "FirstPerson ThirdPerson control_people", needs=("camera", "physics")),
    _feature(
        "navigation",
        """
        Agent Navigation NavigationArea NavigationLink Obstacle move_agents
        bake_navigation draw_navigation find_path is_walk_clear nearest_walkable random_walkable
        """,
        libraries=("rapier3d",),  # to sweep boxes and capsules against agents
    ),
    _feature(
        "animation",
        """
        AnimationLayer Animator ClipEnded ClipMarker FeetOnGround JointTurn PoseOverride Reach
        SkeletonPose Socket animate node_matrix skeleton_pose
        """,
    ),
    # Only a Collider makes a Terrain solid.
    _feature("terrain", "Scatter Terrain TerrainPaint scatter_matrices terrain_height", needs=("physics",)),
    _feature("tiles", "TilePiece Tiles"),
    _feature(
        "physics",
        """
        Character Collider Joint Physics RigidBody Vehicle Wheel ContactBegan ContactEnded JointBroke
        draw_colliders step_physics
        """,
        libraries=("rapier3d",),
    ),
    _feature("ragdoll", "RagdollLimb Ragdoll", needs=("animation", "physics")),
    _feature(
        "camera",
        """
        Boom Follow FreeLook LookAt Shake Turntable
        aim fly follow_targets shake swing_booms turn_tables
        """,
    ),
    _feature("audio", "Audio Listener Sound play_sound"),
    _feature(
        "ui", "Area ItemStack ItemType Screens SlotMove SlotsState Theme Ui WidgetState", needs=("audio",)
    ),
    _feature("net", "Net NetStats", libraries=("aioquic",)),
)


def package_of(name: str) -> str | None:
    """The package of the standard plugin that offers a name."""
    for plugin in STANDARD_PLUGINS:
        if name in plugin.wakes_on:
            return plugin.package
    return None
