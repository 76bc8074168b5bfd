"""The components and resources that say what to draw. They are plain data, which `render` reads."""
