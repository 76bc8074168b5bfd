"""The readers of model files. They are imported when the first one is read."""
