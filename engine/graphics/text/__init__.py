"""Text as rectangles over one atlas of glyphs, so that changing it rasterises nothing."""
