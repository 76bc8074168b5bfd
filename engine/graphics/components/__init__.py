"""What is to be drawn, as data. The render package draws it."""
