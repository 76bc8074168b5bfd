"""One description of each class, read from its annotations, for all that stores or shows it."""
