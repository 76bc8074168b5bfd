"""`ecliptic build`: a game, a Python and their libraries in one folder."""
