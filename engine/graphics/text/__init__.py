"""Text is drawn as rectangles from one atlas of glyphs, so changing a string rasterises nothing new."""
