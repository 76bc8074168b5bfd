"""What is drawn, and the renderer that draws it."""
