"""The readers of model files. None is imported until a file of its format is read."""
