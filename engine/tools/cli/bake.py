"""`ecliptic bake`: working out the light that bounces about a scene."""

from engine.tools.cli import options


def bake(scene: options.Scene, plugin: options.Plugins = None) -> None:
    """Bake a scene's bounced light into a file beside it, and have its LightProbes name that file."""
    from engine.tools.cli.scene_baking import bake_scene

    print(f"wrote {bake_scene(scene, plugin)}")
