"""`ecliptic edit`. The scene's document is the truth, and a world that is never ticked shows it."""
