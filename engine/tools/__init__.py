"""Programs for a game's developer: the command, the editor, the inspector, the build and the doctor."""
