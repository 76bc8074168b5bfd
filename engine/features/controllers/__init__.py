"""Ready-made players: a Character, a camera and the controls, in one component."""
