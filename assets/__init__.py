"""The samples' scenes, models, textures and sounds. It ships as `game.assets`."""
