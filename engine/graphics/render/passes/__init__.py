"""The steps that draw a picture. `renderer.py` lists them in order."""
